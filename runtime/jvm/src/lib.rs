//! A Java virtual machine on any gclab collector.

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
mod process;
mod reflect;
mod release;
mod stderr;
mod strings;
mod thread;
mod vm;

pub use launcher::{
    LaunchError, find_jdk, invoked_as_java, is_inert, main, make_home, split_argument_file, validate,
};
