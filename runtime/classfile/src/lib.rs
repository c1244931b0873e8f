//! Reads and verifies Java class files, up to version 61 (Java 17).
//!
//! [`ClassFile::parse`] borrows from the bytes it is given: names, code and tables are slices that are
//! decoded when asked for. [`descriptor`] takes types apart, and [`bytecode`] decodes instructions.
//! [`verify`] proves a class's code type-safe.
//! Section numbers refer to the Java Virtual Machine Specification (JVMS), Java SE 17 edition.

#![deny(unsafe_code)]

mod annotations;
pub mod bytecode;
mod check;
mod class;
mod code;
pub mod descriptor;
mod error;
mod flags;
mod input;
mod name;
mod parse;
mod pool;
mod table;
mod verify;

pub use annotations::Annotations;
pub use class::{
    Accepted, BootstrapMethod, ClassFile, EnclosingMethod, Field, InnerClass, Method, Parameter,
    RecordComponent, Trust, Version,
};
pub use code::{Code, Handler, LineNumber, LocalVariable};
pub use error::FormatError;
pub use flags::Flags;
pub use name::Name;
pub use pool::{Constant, DynamicRef, HandleKind, MemberRef, Pool};
pub use table::{Row, Table};
pub use verify::{Hierarchy, VerifyFailure, verify};
