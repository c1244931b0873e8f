//! The command line, native libraries and the process, as a user meets them.

mod children;
mod class_library;
mod command_lines;
mod hotspot_flags;
mod jni;
mod limits;
mod process;
mod refusals;
mod releases;
mod support;
