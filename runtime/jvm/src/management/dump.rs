//! The thread dump that SIGQUIT prints, in the form that tools for HotSpot's read. It allocates nothing in the
//! heap, which may be full.

use std::fmt::{self, Write as _};
use std::io::Write as _;

use super::snapshot::{self, Sample};
use super::threads::ID;
use crate::thread::{Activation, Ref, Status, Thread};

/// What the first line of a thread says of it, and its `Thread.State`.
fn words(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Runnable => ("runnable", "RUNNABLE"),
        Status::Terminated => ("terminated", "TERMINATED"),
        Status::Blocked => ("waiting for monitor entry", "BLOCKED (on object monitor)"),
        Status::Waiting => ("in Object.wait()", "WAITING (on object monitor)"),
        Status::TimedWaiting => ("in Object.wait()", "TIMED_WAITING (on object monitor)"),
        Status::Parked => ("waiting on condition", "WAITING (parking)"),
        Status::TimedParked => ("waiting on condition", "TIMED_WAITING (parking)"),
        Status::Sleeping => ("waiting on condition", "TIMED_WAITING (sleeping)"),
    }
}

fn object(t: &Thread, object: Ref) -> String {
    format!("<{:#018x}> (a {})", gclab_core::ObjRef::encode(object.slot().get()), t.class_of(object))
}

fn place(Activation { method, bci }: Activation) -> String {
    let file = method.class.file().and_then(|file| file.source_file);
    let line = method.bytecode().zip(bci).and_then(|(code, bci)| code.line_at(bci));
    let source = match (file, line) {
        _ if method.flags.is_native() => "Native Method".to_owned(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.to_string(),
        (None, _) => "Unknown Source".to_owned(),
    };
    format!("{}.{}({source})", method.class, method.name)
}

fn write_thread(out: &mut String, t: &Thread, sample: &Sample) -> fmt::Result {
    let (name, id, (doing, state)) =
        (t.name_of_thread(sample.thread), t.field(sample.thread, &ID), words(sample.status));
    let daemon = if sample.peer.daemon { " daemon" } else { "" };
    let millis = sample.peer.tally.processor_time(false).unwrap_or_default().as_secs_f64() * 1e3;
    writeln!(
        out,
        "\n\"{name}\" #{id}{daemon} cpu={millis:.2}ms {doing}\n   java.lang.Thread.State: {state}"
    )?;
    let locked_in = |out: &mut String, frame| {
        let mut taken = sample.monitors.iter().filter(|&&(_, depth)| depth == frame);
        taken.try_for_each(|&(monitor, _)| writeln!(out, "\t- locked {}", object(t, monitor)))
    };
    for (depth, &frame) in sample.frames.iter().enumerate() {
        writeln!(out, "\tat {}", place(frame))?;
        if let (0, Some(awaited)) = (depth, sample.awaited) {
            let how = match sample.status {
                Status::Blocked => "waiting to lock",
                _ if sample.is_parked() => "parking to wait for ",
                _ => "waiting on",
            };
            writeln!(out, "\t- {how} {}", object(t, awaited))?;
        }
        locked_in(out, Some(depth))?;
    }
    locked_in(out, None)
}

fn write_dump(out: &mut String, t: &Thread, samples: &[Sample]) -> fmt::Result {
    writeln!(out, "Full thread dump gclab ({}, {}):", env!("CARGO_PKG_VERSION"), t.runtime().spec().name)?;
    samples.iter().try_for_each(|sample| write_thread(out, t, sample))?;
    for cycle in snapshot::deadlocks(samples, true) {
        writeln!(out, "\nFound one Java-level deadlock:\n=============================")?;
        for sample in cycle.into_iter().map(|index| &samples[index]) {
            let (lock, owner) =
                sample.awaited.zip(sample.owner).expect("a deadlocked thread awaits a held lock");
            let [name, owner] = [sample, &samples[owner]].map(|sample| t.name_of_thread(sample.thread));
            writeln!(
                out,
                "\"{name}\":\n  waiting to lock {},\n  which is held by \"{owner}\"",
                object(t, lock)
            )?;
        }
    }
    writeln!(out, "\nHeap")?;
    let mut spaces = t.runtime().usage().spaces.into_iter();
    spaces.try_for_each(|space| {
        writeln!(out, " {} total {}K, used {}K", space.name, space.capacity >> 10, space.used >> 10)
    })
}

pub fn print_thread_dump(t: &mut Thread) {
    let (samples, mut text) = (snapshot::take(t, false), String::new());
    write_dump(&mut text, t, &samples).expect("a string takes any text");
    // There is nothing to do about a closed standard output.
    let _ = t.blocking(|| writeln!(std::io::stdout(), "{text}"));
}
