//! `jdk.internal.perf.Perf`. The class library keeps counters in these buffers; no other process sees them.

use crate::natives::Builtins;
use crate::thread::{Ref, Result, Thread, Value};

fn create_long(
    t: &mut Thread,
    _: Ref,
    _name: Ref,
    _variability: i32,
    _units: i32,
    value: i64,
) -> Result<Value> {
    let bytes = t.new_primitive_array(gclab_classfile::bytecode::Element::Byte, &value.to_ne_bytes())?;
    t.call_static("java/nio/ByteBuffer", "wrap", "([B)Ljava/nio/ByteBuffer;", &[bytes.into()])
}

pub fn register(table: &mut Builtins) {
    table
        .class("jdk/internal/perf/Perf")
        .ignore(&["registerNatives"])
        .add("createLong", create_long)
        .add("highResCounter", |t: &mut Thread| t.runtime().events().now().as_nanos() as i64)
        .add("highResFrequency", |_: &mut Thread| 1_000_000_000i64);
}
