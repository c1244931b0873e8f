//! The functions that the JDK's native libraries import from `libjvm.so`, which the executable stands in for.
//!
//! Most of them only back a Java method that has a built-in, which takes precedence. Those that C code does
//! reach are implemented here. The rest must still exist, because the libraries bind when they are loaded.

mod libraries;
mod management;
mod printing;
mod process;
pub mod signals;
mod unsupported;
