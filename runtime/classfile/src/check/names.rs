//! The grammar of names (JVMS 4.2) and of the class names inside descriptors.

use rustc_hash::FxHashSet;

use crate::descriptor::{FieldType, MethodDescriptor};
use crate::error::{Result, malformed, require};
use crate::{Name, Version};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Class,
    Field,
    Method,
}

/// Checks names and descriptors by the rules of one class file version.
pub(super) struct Grammar<'a> {
    version: Version,
    /// The long names that have passed, so that mentioning one many times does not multiply the work.
    passed: FxHashSet<(Role, &'a Name)>,
}

/// The length from which [`Grammar::passed`] is cheaper than a second look.
const LONG_NAME: usize = 256;

impl<'a> Grammar<'a> {
    pub fn new(version: Version) -> Self {
        Grammar { version, passed: FxHashSet::default() }
    }

    /// Checks the name in a `Class` constant.
    pub fn class(&mut self, name: &'a Name) -> Result<()> {
        let legal = if name.is_array() {
            FieldType::parse(name).is_some_and(|array| self.is_legal_type(array))
        } else {
            self.is_legal(Role::Class, name)
        };
        require!(legal, "Illegal class name {name:?}");
        Ok(())
    }

    fn field_name(&mut self, name: &'a Name) -> Result<()> {
        require!(self.is_legal(Role::Field, name), "Illegal field name {name:?}");
        Ok(())
    }

    pub fn field(&mut self, name: &'a Name, descriptor: &'a Name) -> Result<FieldType<'a>> {
        self.field_name(name)?;
        FieldType::parse(descriptor)
            .filter(|&parsed| self.is_legal_type(parsed))
            .ok_or_else(|| malformed!("Field {name:?} has illegal signature {descriptor:?}"))
    }

    pub fn method(&mut self, name: &'a Name, descriptor: &'a Name) -> Result<MethodDescriptor<'a>> {
        let initialiser = name == Name::INIT || name == Name::CLINIT;
        require!(initialiser || self.is_legal(Role::Method, name), "Illegal method name {name:?}");
        let parsed = self.method_descriptor(descriptor)?;
        require!(!initialiser || parsed.return_type().is_none(), "Method {name} does not return void");
        require!(
            name != Name::CLINIT || self.version.major < Version::JAVA_7 || parsed.parameter_slots() == 0,
            "Method <clinit> has parameters"
        );
        Ok(parsed)
    }

    pub fn method_descriptor(&mut self, descriptor: &'a Name) -> Result<MethodDescriptor<'a>> {
        MethodDescriptor::parse(descriptor)
            .filter(|parsed| parsed.parameters().chain(parsed.return_type()).all(|t| self.is_legal_type(t)))
            .ok_or_else(|| malformed!("Illegal method signature {descriptor:?}"))
    }

    fn is_legal_type(&mut self, of: FieldType<'a>) -> bool {
        of.innermost().1.class_name().is_none_or(|name| self.is_legal(Role::Class, name))
    }

    fn is_legal(&mut self, role: Role, name: &'a Name) -> bool {
        let bytes = name.as_bytes();
        // An illegal name ends the checking, so it does no harm to record it too.
        if bytes.len() >= LONG_NAME && !self.passed.insert((role, name)) {
            return true;
        }
        if self.version.major < Version::JAVA_5 {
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
        if role == Role::Class {
            bytes.split(|&byte| byte == b'/').all(unqualified)
        } else {
            unqualified(bytes)
        }
    }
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
