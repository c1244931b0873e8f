//! Lists of attributes (JVMS 4.7): which are recognised where, and those that all declarations share.

use super::Parser;
use crate::error::{Result, require};
use crate::input::Input;
use crate::{Annotations, Flags, Name, Version};

/// What a list of attributes belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Class,
    StaticField,
    InstanceField,
    Method,
    Code,
    Component,
}

/// Lists each attribute that the JVM reads, with its first version and the places where it means something.
macro_rules! attributes {
    ($($name:ident $text:literal since $since:ident in $places:pat,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Attribute { $($name,)+ }

        impl Attribute {
            #[inline]
            fn recognise(name: &Name, place: Place, version: Version) -> Option<Attribute> {
                use Place::*;
                let (attribute, since, belongs) = match name.as_bytes() {
                    $($text => (Attribute::$name, Version::$since, matches!(place, $places)),)+
                    _ => return None,
                };
                (belongs && version.major >= since).then_some(attribute)
            }
        }
    };
}

attributes! {
    Code b"Code" since JAVA_1 in Method,
    LineNumberTable b"LineNumberTable" since JAVA_1 in Code,
    LocalVariableTable b"LocalVariableTable" since JAVA_1 in Code,
    LocalVariableTypeTable b"LocalVariableTypeTable" since JAVA_5 in Code,
    StackMapTable b"StackMapTable" since JAVA_6 in Code,
    ConstantValue b"ConstantValue" since JAVA_1 in StaticField,
    Exceptions b"Exceptions" since JAVA_1 in Method,
    MethodParameters b"MethodParameters" since JAVA_1 in Method,
    AnnotationDefault b"AnnotationDefault" since JAVA_5 in Method,
    ParameterAnnotations b"RuntimeVisibleParameterAnnotations" since JAVA_5 in Method,
    InvisibleParameterAnnotations b"RuntimeInvisibleParameterAnnotations" since JAVA_5 in Method,
    SourceFile b"SourceFile" since JAVA_1 in Class,
    SourceDebugExtension b"SourceDebugExtension" since JAVA_1 in Class,
    InnerClasses b"InnerClasses" since JAVA_1 in Class,
    EnclosingMethod b"EnclosingMethod" since JAVA_5 in Class,
    BootstrapMethods b"BootstrapMethods" since JAVA_7 in Class,
    NestHost b"NestHost" since JAVA_11 in Class,
    NestMembers b"NestMembers" since JAVA_11 in Class,
    Record b"Record" since JAVA_16 in Class,
    PermittedSubclasses b"PermittedSubclasses" since JAVA_17 in Class,
    Synthetic b"Synthetic" since JAVA_1 in Class | StaticField | InstanceField | Method,
    Deprecated b"Deprecated" since JAVA_1 in Class | StaticField | InstanceField | Method,
    Signature b"Signature" since JAVA_5 in Class | StaticField | InstanceField | Method | Component,
    Annotations b"RuntimeVisibleAnnotations"
        since JAVA_5 in Class | StaticField | InstanceField | Method | Component,
    InvisibleAnnotations b"RuntimeInvisibleAnnotations"
        since JAVA_5 in Class | StaticField | InstanceField | Method | Component,
    TypeAnnotations b"RuntimeVisibleTypeAnnotations"
        since JAVA_5 in Class | StaticField | InstanceField | Method | Component,
    InvisibleTypeAnnotations b"RuntimeInvisibleTypeAnnotations"
        since JAVA_5 in Class | StaticField | InstanceField | Method | Component,
}

impl Attribute {
    fn may_repeat(self) -> bool {
        use Attribute::*;
        matches!(self, LineNumberTable | LocalVariableTable | LocalVariableTypeTable | Synthetic | Deprecated)
    }
}

/// What the attributes that any declaration may have say.
#[derive(Default)]
pub(super) struct Shared<'a> {
    pub signature: Option<&'a Name>,
    pub annotations: Annotations<'a>,
    /// Flags to add to the declaration's own.
    pub flags: Flags,
}

impl<'a> Parser<'a> {
    /// Reads a list of attributes. `specific` must consume the body of each that is particular to `place`.
    #[inline]
    pub(super) fn attributes(
        &self,
        input: &mut Input<'a>,
        place: Place,
        mut specific: impl FnMut(Attribute, &mut Input<'a>) -> Result<()>,
    ) -> Result<Shared<'a>> {
        let mut shared = Shared::default();
        let mut seen = 0u32;
        for _ in 0..input.u16()? {
            let name = self.utf8(input)?;
            let body = &mut Input(input.block()?);
            let Some(attribute) = Attribute::recognise(name, place, self.version) else { continue };
            let bit = 1 << attribute as u32;
            require!(seen & bit == 0 || attribute.may_repeat(), "Multiple {name} attributes");
            seen |= bit;
            let within = |error: crate::FormatError| error.within(format_args!("the {name} attribute"));
            match attribute {
                Attribute::Signature => shared.signature = Some(self.utf8(body).map_err(within)?),
                Attribute::Annotations => shared.annotations.declaration = Some(body.take_rest()),
                Attribute::TypeAnnotations => shared.annotations.types = Some(body.take_rest()),
                Attribute::InvisibleAnnotations | Attribute::InvisibleTypeAnnotations => continue,
                Attribute::Synthetic => shared.flags = Flags::SYNTHETIC,
                Attribute::Deprecated => {}
                _ => specific(attribute, body).map_err(within)?,
            }
            require!(body.0.is_empty(), "The {name} attribute is {} bytes too long", body.0.len());
        }
        Ok(shared)
    }
}
