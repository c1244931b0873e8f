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
///
/// A collector that wants another default for a flag, be it the runtime's or one that it shares, lists a changed
/// copy among its own. [`Options::get`](crate::Options::get) and `--list-flags` then go by that.
///
/// ```
/// use gclab_core::options::{FlagSpec, flags::USE_BIASED_LOCKING};
///
/// static NO_BIAS: FlagSpec = USE_BIASED_LOCKING.spec.with_default(0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlagSpec {
    /// What follows `-XX:`.
    pub name: &'static str,
    /// What values it takes.
    pub kind: FlagKind,
    /// Its value unless given. A switch is 0 or 1.
    pub default: i64,
    /// Whether it has no fixed default. That is shown as `auto`, and the help says what it means.
    pub is_auto: bool,
    /// Its default under `-XX:+ClassicPolicies`, if that is another.
    pub classic: Option<i64>,
    /// One sentence on what it does.
    pub help: &'static str,
}

impl FlagSpec {
    /// The same flag with another default.
    pub const fn with_default(self, default: i64) -> Self {
        Self { default, is_auto: false, ..self }
    }

    /// The same flag with no fixed default, and `help` that says what holds unless it is given.
    pub const fn with_auto(self, help: &'static str) -> Self {
        Self { default: 0, is_auto: true, help, ..self }
    }

    /// The same flag with another default under `-XX:+ClassicPolicies`.
    pub const fn with_classic(self, classic: i64) -> Self {
        Self { classic: Some(classic), ..self }
    }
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
        Self::of(FlagSpec { name, kind, default, is_auto: false, classic: None, help })
    }

    const fn auto(name: &'static str, kind: FlagKind, help: &'static str) -> Self {
        Self::of(Self::new(name, kind, 0, help).spec.with_auto(help))
    }

    const fn of(spec: FlagSpec) -> Self {
        Self { spec, value: PhantomData }
    }
}

impl Flag<bool> {
    /// A flag that is on or off.
    pub const fn switch(name: &'static str, default: bool, help: &'static str) -> Self {
        Self::new(name, FlagKind::Switch, default as i64, help)
    }

    /// A switch whose default is worked out. Read it with [`Options::get_or`](crate::Options::get_or).
    pub const fn auto_switch(name: &'static str, help: &'static str) -> Self {
        Self::auto(name, FlagKind::Switch, help)
    }

    /// The switch of a decision that the textbook collector does not make. It is on, but off under
    /// `-XX:+ClassicPolicies`.
    pub const fn heuristic(name: &'static str, help: &'static str) -> Self {
        Self::of(Self::switch(name, true, help).spec.with_classic(0))
    }
}

impl Flag<usize> {
    /// A count from `min` to `max`.
    pub const fn number(name: &'static str, default: u32, min: u32, max: u32, help: &'static str) -> Self {
        Self::new(name, FlagKind::Number { min: min as i64, max: max as i64 }, default as i64, help)
    }

    /// A count whose default is `classic` under `-XX:+ClassicPolicies`.
    pub const fn tuned(
        name: &'static str,
        default: u32,
        classic: u32,
        min: u32,
        max: u32,
        help: &'static str,
    ) -> Self {
        Self::of(Self::number(name, default, min, max, help).spec.with_classic(classic as i64))
    }

    /// A count whose default is worked out. Read it with [`Options::get_or`](crate::Options::get_or).
    pub const fn auto_number(name: &'static str, min: u32, max: u32, help: &'static str) -> Self {
        Self::auto(name, FlagKind::Number { min: min as i64, max: max as i64 }, help)
    }

    /// A number of bytes whose default is worked out. Read it with [`Options::get_or`](crate::Options::get_or).
    pub const fn auto_size(name: &'static str, help: &'static str) -> Self {
        Self::auto(name, FlagKind::Size, help)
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

    /// Text whose default is worked out. Read it with [`Options::get_or`](crate::Options::get_or).
    pub const fn auto_text(name: &'static str, help: &'static str) -> Self {
        Self::auto(name, FlagKind::Text, help)
    }
}

/// A type that flags can have.
pub trait FlagValue: ToString {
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
