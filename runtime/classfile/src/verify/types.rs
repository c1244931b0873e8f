//! Verification types (JVMS 4.10.1.2).

use crate::bytecode::{Element, Kind};

/// A class or interface name, numbered by the `Lattice`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Symbol(pub u32);

/// The names that the rules mention, which have the first symbols.
pub(super) const WELL_KNOWN: [&str; 8] = [
    "java/lang/Object",
    "java/lang/Cloneable",
    "java/io/Serializable",
    "java/lang/Throwable",
    "java/lang/String",
    "java/lang/Class",
    "java/lang/invoke/MethodType",
    "java/lang/invoke/MethodHandle",
];

impl Symbol {
    pub const OBJECT: Symbol = Symbol(0);

    /// Whether this is `Object`, `Cloneable` or `Serializable`, the supertypes of every array.
    pub fn holds_arrays(self) -> bool {
        self.0 <= 2
    }
}

/// What a slot holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    /// Nothing usable.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a `Long` or `Double`.
    Upper,
    Null,
    /// A constructor's receiver, before it calls another constructor.
    UninitialisedThis,
    /// The result of the `new` at this bci, before its constructor is called.
    Uninitialised(u16),
    /// Where to return to from the subroutine that starts at this bci.
    ReturnAddress(u16),
    /// A class or interface, under this many array dimensions.
    Class(u8, Symbol),
    /// A primitive type, under one or more array dimensions.
    Primitives(u8, Element),
}

impl Type {
    pub const OBJECT: Type = Type::Class(0, Symbol::OBJECT);
    pub const THROWABLE: Type = Type::Class(0, Symbol(3));
    pub const STRING: Type = Type::Class(0, Symbol(4));
    pub const CLASS: Type = Type::Class(0, Symbol(5));
    pub const METHOD_TYPE: Type = Type::Class(0, Symbol(6));
    pub const METHOD_HANDLE: Type = Type::Class(0, Symbol(7));

    /// The most general type of a kind.
    pub fn of(kind: Kind) -> Type {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::OBJECT,
        }
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    /// The one or two slots that a value takes.
    #[inline]
    pub fn slots(self) -> impl Iterator<Item = Type> {
        [self, Type::Upper].into_iter().take(1 + usize::from(self.is_wide()))
    }

    pub fn is_uninitialised(self) -> bool {
        matches!(self, Type::UninitialisedThis | Type::Uninitialised(_))
    }

    /// Whether this is a reference, initialised or not.
    pub fn is_reference(self) -> bool {
        self.is_uninitialised() || matches!(self, Type::Null | Type::Class(..) | Type::Primitives(..))
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Type::Class(dimensions, _) | Type::Primitives(dimensions, _) => dimensions,
            _ => 0,
        }
    }

    /// An array of this reference type, unless it would have too many dimensions.
    pub fn array(self) -> Option<Type> {
        self.with_dimensions(self.dimensions().checked_add(1)?)
    }

    /// The components' type, if this is an array of references.
    pub fn component(self) -> Option<Type> {
        self.with_dimensions(self.dimensions().checked_sub(1)?)
    }

    fn with_dimensions(self, dimensions: u8) -> Option<Type> {
        match self {
            Type::Class(_, class) => Some(Type::Class(dimensions, class)),
            Type::Primitives(_, element) if dimensions > 0 => Some(Type::Primitives(dimensions, element)),
            _ => None,
        }
    }

    /// The nearest supertype of an initialised reference type that is built on a class: `int[][]` gives
    /// `Object[]`.
    pub fn over_class(self) -> Option<(u8, Symbol)> {
        match self {
            Type::Class(dimensions, class) => Some((dimensions, class)),
            Type::Primitives(dimensions, _) => Some((dimensions - 1, Symbol::OBJECT)),
            _ => None,
        }
    }
}
