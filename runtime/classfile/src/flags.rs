//! Access and property flags (JVMS 4.1, 4.5 and 4.6).

/// The flags of a class, field or method. Some bits mean different things on each.
///
/// The parser clears the bits that have no meaning where they stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Flags(u16);

macro_rules! flags {
    ($($constant:ident $test:ident $bit:literal;)+) => {
        impl Flags {$(
            #[doc = concat!("`ACC_", stringify!($constant), "`.")]
            pub const $constant: Flags = Flags($bit);

            #[doc = concat!("Whether `ACC_", stringify!($constant), "` is set.")]
            #[inline]
            pub const fn $test(self) -> bool {
                self.0 & $bit != 0
            }
        )+}
    };
}

flags! {
    PUBLIC is_public 0x0001;
    PRIVATE is_private 0x0002;
    PROTECTED is_protected 0x0004;
    STATIC is_static 0x0008;
    FINAL is_final 0x0010;
    SUPER is_super 0x0020;
    SYNCHRONIZED is_synchronized 0x0020;
    VOLATILE is_volatile 0x0040;
    BRIDGE is_bridge 0x0040;
    TRANSIENT is_transient 0x0080;
    VARARGS is_varargs 0x0080;
    NATIVE is_native 0x0100;
    INTERFACE is_interface 0x0200;
    ABSTRACT is_abstract 0x0400;
    STRICT is_strict 0x0800;
    SYNTHETIC is_synthetic 0x1000;
    ANNOTATION is_annotation 0x2000;
    ENUM is_enum 0x4000;
    MODULE is_module 0x8000;
}

impl Flags {
    pub(crate) const OF_CLASS: Flags = Flags(0x7631);
    pub(crate) const OF_INNER_CLASS: Flags = Flags(0x763f);
    pub(crate) const OF_FIELD: Flags = Flags(0x50df);
    pub(crate) const OF_METHOD: Flags = Flags(0x1dff);

    /// Flags as a class file stores them.
    pub const fn from_bits(bits: u16) -> Flags {
        Flags(bits)
    }

    /// The flags as a class file stores them.
    pub const fn bits(self) -> u16 {
        self.0
    }
}

impl std::ops::BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Flags {
    type Output = Flags;

    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}

impl std::fmt::Debug for Flags {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#06x}", self.0)
    }
}
