//! The command line, native libraries and the process, as a user meets them.

mod command_lines;
mod jni;
mod process;
mod refusals;
mod support;
