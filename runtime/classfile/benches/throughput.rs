//! Times reading, checking and verifying all of `java.base`: `cargo bench -p gclab-classfile`.

#![allow(dead_code, reason = "the tests use the rest of their modules")]

#[path = "../tests/classfile/jdk.rs"]
mod jdk;
#[path = "../tests/classfile/library.rs"]
mod library;

use std::hint::black_box;
use std::time::Instant;

use gclab_classfile::{ClassFile, Trust};

const ROUNDS: usize = 7;

fn report<T>(task: &str, run: impl Fn(&'static [u8]) -> T) {
    let classes = &*jdk::JAVA_BASE;
    let round = |_| {
        let start = Instant::now();
        classes.iter().for_each(|bytes| drop(black_box(run(bytes))));
        start.elapsed()
    };
    let best = (0..ROUNDS).map(round).min().unwrap_or_default();
    println!("{task}: {best:.1?} for {} classes, {:.1?} each", classes.len(), best / classes.len() as u32);
}

fn main() {
    report("read", |bytes| ClassFile::parse(bytes, Trust::Jdk));
    report("read and check", |bytes| ClassFile::parse(bytes, Trust::Untrusted));
    report("read, check and verify", |bytes| library::BASE.judge(bytes, Trust::Untrusted));
}
