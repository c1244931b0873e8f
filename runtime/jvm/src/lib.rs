//! A Java 17 virtual machine on any gclab collector.

mod boot;
mod bus_errors;
mod class;
mod code;
mod compiler;
mod exports;
mod interpreter;
mod invoke;
mod jni;
mod late;
mod launcher;
mod loader;
mod management;
mod natives;
mod platform;
mod reflect;
mod stderr;
mod strings;
mod thread;
mod vm;

pub use launcher::{LaunchError, find_jdk, invoked_as_java, main, split_argument_file, validate};
