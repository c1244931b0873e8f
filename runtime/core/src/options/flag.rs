//! Declaring `-XX:` flags.

use std::marker::PhantomData;

/// What values a flag takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagKind {
    /// `-XX:+Name` or `-XX:-Name`.
    Switch,
    /// A whole number in a range, which may end in k, m, g or t.
    Number {
        /// The least value.
        min: i64,
        /// The greatest value.
        max: i64,
    },
    /// A number of bytes, which may end in k, m, g or t.
    Size,
    /// Any text.
    Text,
}

/// A flag, whatever its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlagSpec {
    /// What follows `-XX:`.
    pub name: &'static str,
    /// What values it takes.
    pub kind: FlagKind,
    /// Its value unless given. A switch is 0 or 1.
    pub default: i64,
    /// One sentence on what it does.
    pub help: &'static str,
}

/// A flag whose values have type `T`. Declare one as a `static`, list its [`spec`](Self::spec) among the
/// collector's flags, and read it with [`Options::get`](crate::Options::get).
#[derive(Debug)]
pub struct Flag<T> {
    /// The declaration.
    pub spec: FlagSpec,
    value: PhantomData<fn() -> T>,
}

impl<T> Flag<T> {
    const fn new(name: &'static str, kind: FlagKind, default: i64, help: &'static str) -> Self {
        Self { spec: FlagSpec { name, kind, default, help }, value: PhantomData }
    }
}

impl Flag<bool> {
    /// A flag that is on or off.
    pub const fn switch(name: &'static str, default: bool, help: &'static str) -> Self {
        Self::new(name, FlagKind::Switch, default as i64, help)
    }
}

impl Flag<usize> {
    /// A count from `min` to `max`.
    pub const fn number(name: &'static str, default: u32, min: u32, max: u32, help: &'static str) -> Self {
        Self::new(name, FlagKind::Number { min: min as i64, max: max as i64 }, default as i64, help)
    }

    /// A number of bytes.
    pub const fn size(name: &'static str, default: usize, help: &'static str) -> Self {
        Self::new(name, FlagKind::Size, default as i64, help)
    }
}

impl Flag<i64> {
    /// A number from `min`, which may be negative, to `max`.
    pub const fn signed(name: &'static str, default: i64, min: i64, max: i64, help: &'static str) -> Self {
        Self::new(name, FlagKind::Number { min, max }, default, help)
    }
}

impl Flag<String> {
    /// Text, empty unless given.
    pub const fn text(name: &'static str, help: &'static str) -> Self {
        Self::new(name, FlagKind::Text, 0, help)
    }
}

/// A type that flags can have.
pub trait FlagValue {
    /// Converts a flag's value, which is either a number or text.
    fn convert(number: i64, text: &str) -> Self;
}

impl FlagValue for bool {
    fn convert(number: i64, _: &str) -> Self {
        number != 0
    }
}

impl FlagValue for usize {
    fn convert(number: i64, _: &str) -> Self {
        number as usize
    }
}

impl FlagValue for i64 {
    fn convert(number: i64, _: &str) -> Self {
        number
    }
}

impl FlagValue for String {
    fn convert(_: i64, text: &str) -> Self {
        text.to_owned()
    }
}

/// Declares `static` flags, and a slice of all their specs to pass to
/// [`CollectorSpec::with_flags`](crate::CollectorSpec::with_flags). The help text is the documentation.
///
/// ```
/// gclab_core::declare_flags! {
///     pub ALL;
///     NURSERY: usize = size("NurserySize", 1 << 20; "The size of the nursery.");
/// }
/// assert_eq!(ALL[0].name, "NurserySize");
/// ```
#[macro_export]
macro_rules! declare_flags {
    ($visibility:vis $all:ident; $($flag:ident: $type:ty = $make:ident($($argument:expr),*; $help:literal);)*) => {
        $(
            #[doc = $help]
            $visibility static $flag: $crate::options::Flag<$type> =
                $crate::options::Flag::<$type>::$make($($argument,)* $help);
        )*
        /// Every flag declared here.
        $visibility static $all: &[&$crate::options::FlagSpec] = &[$(&$flag.spec),*];
    };
}
