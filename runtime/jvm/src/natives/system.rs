//! `System`, `Runtime`, `Shutdown`, and the JDK's internal questions about its machine.

use std::time::{SystemTime, UNIX_EPOCH};

use super::Builtins;
use crate::thread::{ILLEGAL_ARGUMENT, Known, Ref, Result, Thread};
use crate::vm::vm;

fn nanoseconds_since_epoch() -> i128 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

pub fn current_time_millis() -> i64 {
    (nanoseconds_since_epoch() / 1_000_000) as i64
}

/// The system's own monotonic clock, so that readings agree with the log's and with those of other processes.
pub fn nano_time() -> i64 {
    gclab_core::platform::monotonic_time().as_nanos() as i64
}

/// The nanoseconds from a second of the epoch to now, or -1 if that is 2³² seconds or more away.
fn nano_time_adjustment(_: &mut Thread, second: i64) -> i64 {
    let adjustment = nanoseconds_since_epoch() - i128::from(second) * 1_000_000_000;
    if (adjustment / 1_000_000_000).abs() >> 32 == 0 { adjustment as i64 } else { -1 }
}

fn set_stream(t: &mut Thread, name: &'static str, stream: Option<Ref>) -> Result<()> {
    let system = t.boot_class("java/lang/System")?.mirror(t);
    t.set_field(system, &Known::new("java/lang/System", name), stream);
    Ok(())
}

/// The loader of the innermost frame that is not the JDK's.
fn latest_user_defined_loader(t: &mut Thread) -> Option<Ref> {
    let mut loaders = t.stack.activations().map(|frame| frame.method.class.loader);
    loaders.find(|loader| !loader.is_privileged() && !loader.reflective)?.object(t)
}

/// The memory behind one of the JDK's own performance counters, which nothing reads from outside.
fn counter_buffer(t: &mut Thread, bytes: i32) -> Result<Option<Ref>> {
    Ok(t.call_static("java/nio/ByteBuffer", "allocate", "(I)Ljava/nio/ByteBuffer;", &[bytes.into()])?
        .object())
}

/// Callers take this exception to mean that a JVM publishes no counters.
fn attach_counters(t: &mut Thread) -> Result<()> {
    Err(t.throw(ILLEGAL_ARGUMENT, "gclab does not support reading a JVM's performance counters"))
}

pub(super) fn register(table: &mut Builtins) {
    table
        .class("java/lang/System")
        .ignore(&["registerNatives"])
        .add("currentTimeMillis", |_: &mut Thread| current_time_millis())
        .add("nanoTime", |_: &mut Thread| nano_time())
        .add("identityHashCode", |t: &mut Thread, object: Option<Ref>| {
            object.map_or(0, |object| super::lang::identity_hash(t, object))
        })
        .add("setIn0", |t: &mut Thread, stream: Option<Ref>| set_stream(t, "in", stream))
        .add("setOut0", |t: &mut Thread, stream: Option<Ref>| set_stream(t, "out", stream))
        .add("setErr0", |t: &mut Thread, stream: Option<Ref>| set_stream(t, "err", stream));
    table
        .class("java/lang/Runtime")
        .add("availableProcessors", |_: &mut Thread| gclab_core::platform::processors() as i32)
        .add("freeMemory", |t: &mut Thread| {
            let usage = t.runtime().usage();
            usage.capacity().saturating_sub(usage.used()) as i64
        })
        .add("totalMemory", |t: &mut Thread| t.runtime().usage().capacity() as i64)
        .add("maxMemory", |t: &mut Thread| t.heap().span().len() as i64)
        .add("gc", |t: &mut Thread| {
            t.explicit_collection();
            vm().metaspace.sweep(t);
        });
    table
        .class("java/lang/Shutdown")
        .ignore(&["beforeHalt"])
        .add("halt0", |t: &mut Thread, status: i32| -> Result<()> { crate::process::exit(t, status) });
    table
        .class("jdk/internal/misc/VM")
        .ignore(&["initialize"])
        .add("getNanoTimeAdjustment", nano_time_adjustment)
        .add("latestUserDefinedLoader0", latest_user_defined_loader);
    // No lanes means that the compiler has no vector instructions, and the vector API then runs its plain Java.
    table
        .class("jdk/internal/vm/vector/VectorSupport")
        .ignore(&["registerNatives"])
        .add("getMaxLaneCount", |_: &mut Thread| -1)
        .add("getCPUFeatures", |t: &mut Thread| t.new_string(""));
    table
        .class("jdk/internal/misc/PreviewFeatures")
        .add("isPreviewEnabled", |_: &mut Thread| vm().config.preview);
    // Without continuations, the class library binds each virtual thread to a native one.
    table.class("jdk/internal/vm/ContinuationSupport").ignore(&["isSupported0"]);
    table.class("jdk/internal/vm/Continuation").ignore(&["registerNatives", "pin", "unpin"]);
    table.class("jdk/internal/vm/ForeignLinkerSupport").ignore(&["isSupported0"]);
    // There is no class data archive.
    let archive = [
        "isDumpingClassList0",
        "isDumpingArchive0",
        "isSharingEnabled0",
        "initializeFromArchive",
        "getRandomSeedForDumping",
        "getCDSConfigStatus",
        "needsClassInitBarrier0",
    ];
    table.class("jdk/internal/misc/CDS").ignore(&archive);
    table
        .class("jdk/internal/perf/Perf")
        .ignore(&["registerNatives", "detach"])
        .add("attach(Ljava/lang/String;II", attach_counters)
        .add("attach0", attach_counters)
        .add("createLong", |t: &mut Thread| counter_buffer(t, 8))
        .add("createByteArray", |t: &mut Thread, _: Ref, _: Ref, _: i32, _: i32, _: Ref, bytes: i32| {
            counter_buffer(t, bytes)
        })
        .add("highResCounter", |_: &mut Thread| nano_time())
        .add("highResFrequency", |_: &mut Thread| 1_000_000_000i64);
}
