//! What a class file holds (JVMS 4.1 and 4.5 to 4.7).
//!
//! Classes that the JVM resolves on demand are given as constant pool indices, where 0 means "none".

use crate::table::row;
use crate::{Annotations, Code, Flags, FormatError, Name, Pool, Table};

/// How much of a class file to check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// The JDK's own class: only what reading it needs is checked.
    Jdk,
    /// Any other class: every format check of JVMS 4.8 is made.
    Untrusted,
}

/// A class file's version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// 44 plus the Java release.
    pub major: u16,
    /// From Java 12 on it is 0, or 65535 if the class needs preview features.
    pub minor: u16,
}

impl Version {
    pub(crate) const JAVA_1: u16 = 45;
    pub(crate) const JAVA_4: u16 = 48;
    pub(crate) const JAVA_5: u16 = 49;
    pub(crate) const JAVA_6: u16 = 50;
    pub(crate) const JAVA_7: u16 = 51;
    pub(crate) const JAVA_8: u16 = 52;
    pub(crate) const JAVA_9: u16 = 53;
    pub(crate) const JAVA_11: u16 = 55;
    pub(crate) const JAVA_12: u16 = 56;
    pub(crate) const JAVA_16: u16 = 60;
    pub(crate) const JAVA_17: u16 = 61;
}

/// The class files that a machine takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Accepted {
    /// The newest Java release, such as 21.
    pub release: u16,
    /// Whether classes may need that release's preview features.
    pub preview: bool,
}

impl Accepted {
    /// The newest release whose format this crate knows.
    pub const LATEST: Self = Self { release: 25, preview: false };

    /// The version of that release's class files.
    pub fn newest(self) -> Version {
        Version { major: Version::JAVA_1 - 1 + self.release, minor: 0 }
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A class or interface.
#[derive(Debug, Clone)]
pub struct ClassFile<'a> {
    /// The format's version.
    pub version: Version,
    /// The constants.
    pub pool: Pool<'a>,
    /// The flags in the header. A nested class has others in [`ClassFile::inner_classes`].
    pub flags: Flags,
    /// The index of the class's own entry.
    pub this_index: u16,
    /// The internal name, such as `java/lang/String`.
    pub name: &'a Name,
    /// The superclass, which only `java/lang/Object` lacks.
    pub super_name: Option<&'a Name>,
    /// The direct superinterfaces.
    pub interfaces: Vec<&'a Name>,
    /// The declared fields.
    pub fields: Vec<Field<'a>>,
    /// The declared methods.
    pub methods: Vec<Method<'a>>,
    /// The source file's name.
    pub source_file: Option<&'a Name>,
    /// The generic signature.
    pub signature: Option<&'a Name>,
    /// The nested classes that this class is, declares or mentions.
    pub inner_classes: Table<'a, InnerClass>,
    /// Where a local or anonymous class is declared.
    pub enclosing_method: Option<EnclosingMethod>,
    /// What dynamic constants and call sites refer to.
    pub bootstrap_methods: Vec<BootstrapMethod<'a>>,
    /// The index of the class that this one claims as its nest's host.
    pub nest_host: Option<u16>,
    /// The indices of the classes in the nest that this one hosts.
    pub nest_members: Table<'a, u16>,
    /// The components, if there is a `Record` attribute.
    pub record: Option<Vec<RecordComponent<'a>>>,
    /// The indices of the permitted subclasses, if the class is sealed.
    pub permitted_subclasses: Option<Table<'a, u16>>,
    /// The annotations.
    pub annotations: Annotations<'a>,
}

impl<'a> ClassFile<'a> {
    /// Reads a class file. No input makes this, or any accessor of its result, panic.
    pub fn parse(bytes: &'a [u8], trust: Trust) -> Result<ClassFile<'a>, FormatError> {
        Self::parse_within(bytes, trust, Accepted::LATEST)
    }

    /// Like [`parse`](Self::parse), for a machine of some release.
    pub fn parse_within(
        bytes: &'a [u8],
        trust: Trust,
        accepted: Accepted,
    ) -> Result<ClassFile<'a>, FormatError> {
        let class = crate::parse::class(bytes, trust, accepted)?;
        if trust == Trust::Untrusted {
            crate::check::class(&class)?;
        }
        Ok(class)
    }

    /// The row of [`inner_classes`](Self::inner_classes) that describes this class, if it is nested.
    pub fn as_inner_class(&self) -> Option<InnerClass> {
        self.inner_classes.iter().find(|row| self.pool.class_name(row.inner) == Some(self.name))
    }
}

/// A declared field.
#[derive(Debug, Clone)]
pub struct Field<'a> {
    /// The flags.
    pub flags: Flags,
    /// The name.
    pub name: &'a Name,
    /// The field descriptor.
    pub descriptor: &'a Name,
    /// The index of a static field's initial value.
    pub constant_value: Option<u16>,
    /// The generic signature.
    pub signature: Option<&'a Name>,
    /// The annotations.
    pub annotations: Annotations<'a>,
}

/// A declared method.
#[derive(Debug, Clone)]
pub struct Method<'a> {
    /// The flags. A `<clinit>` is always static.
    pub flags: Flags,
    /// The name.
    pub name: &'a Name,
    /// The method descriptor.
    pub descriptor: &'a Name,
    /// The body, unless the method is abstract or native.
    pub code: Option<Code<'a>>,
    /// The indices of the classes in the `throws` clause.
    pub exceptions: Table<'a, u16>,
    /// The generic signature.
    pub signature: Option<&'a Name>,
    /// The annotations.
    pub annotations: Annotations<'a>,
    /// The body of `RuntimeVisibleParameterAnnotations`.
    pub parameter_annotations: Option<&'a [u8]>,
    /// The body of `AnnotationDefault`.
    pub annotation_default: Option<&'a [u8]>,
    /// The rows of `MethodParameters`, which are left for reflection to check.
    pub parameters: Option<Table<'a, Parameter>>,
}

/// A component of a record class.
#[derive(Debug, Clone)]
pub struct RecordComponent<'a> {
    /// The name.
    pub name: &'a Name,
    /// The field descriptor.
    pub descriptor: &'a Name,
    /// The generic signature.
    pub signature: Option<&'a Name>,
    /// The annotations.
    pub annotations: Annotations<'a>,
}

/// An entry of `BootstrapMethods`.
#[derive(Debug, Clone)]
pub struct BootstrapMethod<'a> {
    /// The index of the method handle to call.
    pub handle: u16,
    /// The indices of its static arguments.
    pub arguments: Table<'a, u16>,
}

row! {
    /// A row of `InnerClasses`.
    InnerClass {
        /// The index of the nested class.
        inner,
        /// The index of the class that it is a member of, or 0.
        outer,
        /// The index of its simple name, or 0 if it is anonymous.
        simple_name,
        /// Its flags as stored; see [`InnerClass::flags`].
        flag_bits,
    }
}

impl InnerClass {
    /// The flags that the class has in the source, given the version of the file that holds this row.
    pub fn flags(self, version: Version) -> Flags {
        crate::parse::class_flags(self.flag_bits, Flags::OF_INNER_CLASS, version)
    }
}

row! {
    /// The body of `EnclosingMethod`.
    EnclosingMethod {
        /// The index of the enclosing class.
        class,
        /// The index of the method's `NameAndType`, or 0 in an initialiser.
        method,
    }
}

row! {
    /// A row of `MethodParameters`.
    Parameter {
        /// The index of the name, or 0.
        name,
        /// The flags as stored.
        flag_bits,
    }
}
