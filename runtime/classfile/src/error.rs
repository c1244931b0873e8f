//! Why a class file is refused before verification.

/// A class file that cannot be read. The message does not name the class, which the caller knows.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// A `ClassFormatError`.
    #[error("{0}")]
    Malformed(String),
    /// An `UnsupportedClassVersionError`.
    #[error("{0}")]
    UnsupportedVersion(String),
    /// A `NoClassDefFoundError`.
    #[error("not a class, because ACC_MODULE is set")]
    Module,
}

impl FormatError {
    /// The internal name of the Java error to throw.
    pub fn java_class(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "java/lang/ClassFormatError",
            Self::UnsupportedVersion(_) => "java/lang/UnsupportedClassVersionError",
            Self::Module => "java/lang/NoClassDefFoundError",
        }
    }

    /// Says in which part of the file the fault lies.
    #[cold]
    pub(crate) fn within(self, part: std::fmt::Arguments<'_>) -> Self {
        match self {
            Self::Malformed(message) => Self::Malformed(format!("{message}, in {part}")),
            other => other,
        }
    }
}

pub(crate) type Result<T, E = FormatError> = std::result::Result<T, E>;

/// A [`FormatError::Malformed`] with a formatted message.
macro_rules! malformed {
    ($($message:tt)+) => { $crate::FormatError::Malformed(format!($($message)+)) };
}

/// Returns a [`FormatError::Malformed`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::malformed!($($message)+).into());
        }
    };
}

pub(crate) use {malformed, require};
