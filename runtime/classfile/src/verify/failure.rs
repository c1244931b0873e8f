//! Why verification fails.

use crate::bytecode::DecodeError;
use crate::input::Truncated;
use crate::{ClassFile, Method};

/// A class that did not pass the verifier. Messages name the class, the method and the bci.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum VerifyFailure<E> {
    /// A `VerifyError`.
    #[error("{0}")]
    Unsafe(String),
    /// A `ClassFormatError`: a table that goes with the code does not fit it.
    #[error("{0}")]
    Malformed(String),
    /// A class that the verifier needs could not be loaded.
    #[error("{0}")]
    Load(E),
}

/// A failure inside the verifier.
pub(super) enum Failure {
    Unsafe(String),
    /// A table that can be read, and contradicts the code. Like `Unsafe`, it lets a class of version 50
    /// fall back on inference.
    Misfit(String),
    /// Something that cannot be read at all.
    Malformed(String),
    /// The cause waits in the `Adapter`.
    Load,
}

pub(super) type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub(super) fn located(mut self, class: &ClassFile<'_>, method: &Method<'_>, bci: u16) -> Failure {
        if let Failure::Unsafe(message) | Failure::Misfit(message) | Failure::Malformed(message) = &mut self {
            *message =
                format!("{message}, in {}.{}{} at bci {bci}", class.name, method.name, method.descriptor);
        }
        self
    }

    pub(super) fn with_cause<E>(self, cause: Option<E>) -> VerifyFailure<E> {
        match self {
            Failure::Unsafe(message) => VerifyFailure::Unsafe(message),
            Failure::Misfit(message) | Failure::Malformed(message) => VerifyFailure::Malformed(message),
            Failure::Load => {
                VerifyFailure::Load(cause.expect("the adapter keeps the error of a failed load"))
            }
        }
    }
}

/// Bad instructions make a class unsafe.
pub(super) fn undecodable(error: DecodeError) -> Failure {
    Failure::Unsafe(error.fault.to_string())
}

/// The only bytes that the verifier reads for itself are the stack map's.
pub(super) fn truncated(_: Truncated) -> Failure {
    Failure::Malformed("The StackMapTable ends in the middle of a frame".into())
}

/// A [`Failure::Unsafe`] with a formatted message.
macro_rules! reject {
    ($($message:tt)+) => { $crate::verify::failure::Failure::Unsafe(format!($($message)+)) };
}

/// Returns a [`Failure::Unsafe`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::verify::failure::reject!($($message)+));
        }
    };
}

/// Returns a [`Failure::Misfit`] unless the condition holds.
macro_rules! ensure_format {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::verify::failure::Failure::Misfit(format!($($message)+)));
        }
    };
}

pub(super) use {ensure, ensure_format, reject};
