//! The machine's own messages. `eprintln!` panics when standard error is a full disk or a closed pipe, and that
//! must not end a program that only had a warning coming.

use std::io::Write;

/// Writes to standard error, if it takes the text.
pub fn write(text: std::fmt::Arguments<'_>) {
    let _ = std::io::stderr().write_fmt(text);
}

/// Like `eprintln!`, through [`write`].
macro_rules! tell {
    ($($format:tt)*) => { $crate::stderr::write(format_args!("{}\n", format_args!($($format)*))) };
}
pub(crate) use tell;
