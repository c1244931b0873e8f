//! The grammar of names (JVMS 4.2) and of the class names inside descriptors.

use rustc_hash::FxHashMap;

use crate::descriptor::{FieldType, MethodDescriptor};
use crate::error::{Result, malformed, require};
use crate::{Name, Version};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Class,
    Field,
    Method,
}

/// What checking a long string gave, by the string's address, so that mentioning it again costs nothing.
struct Memo<T>(FxHashMap<*const u8, T>);

impl<T: Copy> Memo<T> {
    /// The length from which a look-up is cheaper than a second check.
    const LONG: usize = 256;

    fn new() -> Self {
        Memo(FxHashMap::default())
    }

    fn get(&mut self, text: &Name, check: impl FnOnce() -> T) -> T {
        let bytes = text.as_bytes();
        if bytes.len() < Self::LONG { check() } else { *self.0.entry(bytes.as_ptr()).or_insert_with(check) }
    }
}

/// Checks names and descriptors by the rules of one class file version.
pub(super) struct Grammar<'a> {
    version: Version,
    /// One for each [`Role`].
    names: [Memo<bool>; 3],
    fields: Memo<Option<FieldType<'a>>>,
    methods: Memo<Option<MethodDescriptor<'a>>>,
}

impl<'a> Grammar<'a> {
    pub fn new(version: Version) -> Self {
        let names = std::array::from_fn(|_| Memo::new());
        Grammar { version, names, fields: Memo::new(), methods: Memo::new() }
    }

    /// Checks the name in a `Class` constant.
    pub fn class(&mut self, name: &'a Name) -> Result<()> {
        let legal =
            if name.is_array() { self.field_type(name).is_some() } else { self.name(Role::Class, name) };
        require!(legal, "Illegal class name {name:?}");
        Ok(())
    }

    pub fn field(&mut self, name: &Name, descriptor: &'a Name) -> Result<FieldType<'a>> {
        require!(self.name(Role::Field, name), "Illegal field name {name:?}");
        self.field_type(descriptor)
            .ok_or_else(|| malformed!("Field {name:?} has illegal signature {descriptor:?}"))
    }

    pub fn method(&mut self, name: &Name, descriptor: &'a Name) -> Result<MethodDescriptor<'a>> {
        let initialiser = name == Name::INIT || name == Name::CLINIT;
        require!(initialiser || self.name(Role::Method, name), "Illegal method name {name:?}");
        let parsed = self.method_descriptor(descriptor)?;
        require!(!initialiser || parsed.return_type().is_none(), "Method {name} does not return void");
        require!(
            name != Name::CLINIT || self.version.major < Version::JAVA_7 || parsed.parameter_slots() == 0,
            "Method <clinit> has parameters"
        );
        Ok(parsed)
    }

    pub fn method_descriptor(&mut self, descriptor: &'a Name) -> Result<MethodDescriptor<'a>> {
        let legal = |parsed: &MethodDescriptor<'_>| {
            parsed.parameters().chain(parsed.return_type()).all(|each| is_legal_type(each, self.version))
        };
        self.methods
            .get(descriptor, || MethodDescriptor::parse(descriptor).filter(legal))
            .ok_or_else(|| malformed!("Illegal method signature {descriptor:?}"))
    }

    fn field_type(&mut self, descriptor: &'a Name) -> Option<FieldType<'a>> {
        let check = || FieldType::parse(descriptor).filter(|&parsed| is_legal_type(parsed, self.version));
        self.fields.get(descriptor, check)
    }

    fn name(&mut self, role: Role, name: &Name) -> bool {
        self.names[role as usize].get(name, || is_legal_name(role, name, self.version))
    }
}

fn is_legal_type(of: FieldType<'_>, version: Version) -> bool {
    of.innermost().1.class_name().is_none_or(|name| is_legal_name(Role::Class, name, version))
}

fn is_legal_name(role: Role, name: &Name, version: Version) -> bool {
    let bytes = name.as_bytes();
    if version.major < Version::JAVA_5 {
        return is_identifier(bytes, role == Role::Class);
    }
    let unqualified = |part: &[u8]| {
        !part.is_empty()
            && part.iter().all(|byte| match byte {
                b'.' | b';' | b'[' | b'/' => false,
                b'<' | b'>' => role != Role::Method,
                _ => true,
            })
    };
    if role == Role::Class { bytes.split(|&byte| byte == b'/').all(unqualified) } else { unqualified(bytes) }
}

/// Before Java 5, names are Java identifiers. Every character beyond ASCII counts as a letter here.
fn is_identifier(bytes: &[u8], qualified: bool) -> bool {
    let allowed = |&byte: &u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..) || (qualified && byte == b'/')
    };
    bytes.first().is_some_and(|first| !first.is_ascii_digit())
        && bytes.iter().all(allowed)
        && !bytes.windows(2).any(|pair| pair == b"//")
}
