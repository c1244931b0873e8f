//! A Java 17 virtual machine on any gclab collector.

mod boot;
mod class;
mod code;
mod interpreter;
mod invoke;
mod jni;
mod late;
mod loader;
mod natives;
mod reflect;
mod strings;
mod thread;
mod vm;
mod exports;
mod launcher;
mod management;

pub use launcher::{LaunchError, find_jdk, main, validate};
