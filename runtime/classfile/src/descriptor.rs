//! Field and method descriptors (JVMS 4.3), taken apart without allocation.

use crate::Name;
use crate::bytecode::{Element, Kind};

/// The most dimensions that an array type may have.
pub const MAX_DIMENSIONS: usize = 255;

/// The type of a field, parameter or result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FieldType<'a> {
    /// `Z`.
    Boolean,
    /// `B`.
    Byte,
    /// `C`.
    Char,
    /// `S`.
    Short,
    /// `I`.
    Int,
    /// `J`.
    Long,
    /// `F`.
    Float,
    /// `D`.
    Double,
    /// A class or interface, by its internal name: `java/lang/String`.
    Object(&'a Name),
    /// An array, by its whole descriptor, which is also its class's name: `[I`.
    Array(&'a Name),
}

impl<'a> FieldType<'a> {
    /// Reads a field descriptor.
    pub fn parse(descriptor: &'a Name) -> Option<FieldType<'a>> {
        let mut rest = descriptor.as_bytes();
        FieldType::next(&mut rest).filter(|_| rest.is_empty())
    }

    /// The type that a `Class` constant with this name denotes.
    pub fn of_class(name: &'a Name) -> FieldType<'a> {
        if name.is_array() { FieldType::Array(name) } else { FieldType::Object(name) }
    }

    /// How a value of this type is stored.
    pub const fn element(self) -> Element {
        match self {
            FieldType::Boolean => Element::Boolean,
            FieldType::Byte => Element::Byte,
            FieldType::Char => Element::Char,
            FieldType::Short => Element::Short,
            FieldType::Int => Element::Int,
            FieldType::Long => Element::Long,
            FieldType::Float => Element::Float,
            FieldType::Double => Element::Double,
            FieldType::Object(_) | FieldType::Array(_) => Element::Reference,
        }
    }

    /// Takes one type off the front of `rest`.
    #[inline]
    fn next(rest: &mut &'a [u8]) -> Option<FieldType<'a>> {
        let whole = *rest;
        let dimensions = whole.iter().take_while(|&&byte| byte == b'[').count();
        let (&letter, mut tail) = whole[dimensions..].split_first()?;
        let innermost = match letter {
            b'Z' => FieldType::Boolean,
            b'B' => FieldType::Byte,
            b'C' => FieldType::Char,
            b'S' => FieldType::Short,
            b'I' => FieldType::Int,
            b'J' => FieldType::Long,
            b'F' => FieldType::Float,
            b'D' => FieldType::Double,
            b'L' => {
                let end = memchr::memchr(b';', tail).filter(|&end| end > 0)?;
                let name = Name::from_bytes(&tail[..end]);
                tail = &tail[end + 1..];
                FieldType::Object(name)
            }
            _ => return None,
        };
        *rest = tail;
        match dimensions {
            0 => Some(innermost),
            1..=MAX_DIMENSIONS => {
                Some(FieldType::Array(Name::from_bytes(&whole[..whole.len() - tail.len()])))
            }
            _ => None,
        }
    }

    /// The type of an array's components.
    pub fn component(self) -> Option<FieldType<'a>> {
        let FieldType::Array(name) = self else { return None };
        FieldType::parse(Name::from_bytes(name.as_bytes().get(1..)?))
    }

    /// The number of array dimensions, and the type left without them.
    pub fn innermost(self) -> (usize, FieldType<'a>) {
        let FieldType::Array(name) = self else { return (0, self) };
        let dimensions = name.as_bytes().iter().take_while(|&&byte| byte == b'[').count();
        (dimensions, FieldType::next(&mut &name.as_bytes()[dimensions..]).unwrap_or(self))
    }

    /// The name of a reference type's class.
    pub fn class_name(self) -> Option<&'a Name> {
        match self {
            FieldType::Object(name) | FieldType::Array(name) => Some(name),
            _ => None,
        }
    }

    /// What a value of this type is on the operand stack.
    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            FieldType::Long => Kind::Long,
            FieldType::Float => Kind::Float,
            FieldType::Double => Kind::Double,
            FieldType::Object(_) | FieldType::Array(_) => Kind::Reference,
            _ => Kind::Int,
        }
    }

    /// How many local variable or stack slots a value takes.
    #[inline]
    pub fn slots(self) -> usize {
        self.kind().slots()
    }
}

/// A method's parameter and return types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MethodDescriptor<'a> {
    parameters: &'a [u8],
    parameter_slots: usize,
    return_type: Option<FieldType<'a>>,
}

impl<'a> MethodDescriptor<'a> {
    /// Reads a method descriptor.
    pub fn parse(descriptor: &'a Name) -> Option<MethodDescriptor<'a>> {
        let inside = descriptor.as_bytes().strip_prefix(b"(")?;
        let (mut rest, mut parameter_slots) = (inside, 0);
        while *rest.first()? != b')' {
            parameter_slots += FieldType::next(&mut rest)?.slots();
        }
        let return_type = match &rest[1..] {
            b"V" => None,
            result => Some(FieldType::parse(Name::from_bytes(result))?),
        };
        Some(MethodDescriptor {
            parameters: &inside[..inside.len() - rest.len()],
            parameter_slots,
            return_type,
        })
    }

    /// The parameter types from left to right, without the receiver.
    pub fn parameters(&self) -> impl Iterator<Item = FieldType<'a>> + Clone + use<'a> {
        let mut rest = self.parameters;
        std::iter::from_fn(move || FieldType::next(&mut rest))
    }

    /// The slots that the parameters take, without the receiver.
    pub fn parameter_slots(&self) -> usize {
        self.parameter_slots
    }

    /// The return type, or `None` for `void`.
    pub fn return_type(&self) -> Option<FieldType<'a>> {
        self.return_type
    }
}
