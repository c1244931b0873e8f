//! What a line of the log says, once its decorations are off.

use super::decorations::{Line, integer, scaled};
use crate::profile::Occupancy;

/// The messages that carry a measure. Durations are in nanoseconds.
#[derive(Debug, PartialEq)]
pub(super) enum Message<'a> {
    /// The JVM has started with this collector.
    Banner(&'static str),
    Version(&'a str),
    RegionSize(u64),
    PauseBegins,
    Pause {
        what: &'a str,
        heap: Option<Occupancy>,
        ns: u64,
    },
    Concurrent {
        name: &'a str,
        heap: Option<Occupancy>,
        ns: u64,
    },
    Phase {
        name: &'a str,
        ns: u64,
    },
    Heap(Occupancy),
    /// The old generation grew by so many bytes.
    OldBytes(u64),
    /// The old generation grew by so many regions.
    OldRegions(u64),
    Cpu(u64),
    Stall(u64),
    ToSafepoint(u64),
    /// A pause that has lost part of its figures.
    Damaged,
    /// Anything else.
    Other,
}

impl<'a> Message<'a> {
    pub fn parse(line: &Line<'a>) -> Self {
        match line.id {
            Some(_) => of_collection(line),
            None if line.message.starts_with("Pause Safepoint (") => {
                Some(pause(&line.message["Pause ".len()..]))
            }
            None if line.message.starts_with("Pause ") && line.tags == Some("gc") => Some(Self::Damaged),
            None => of_vm(line.message),
        }
        .unwrap_or(Self::Other)
    }
}

/// A message that follows `GC(n)`.
fn of_collection<'a>(line: &Line<'a>) -> Option<Message<'a>> {
    // Generational ZGC marks each line with its generation.
    let text = match line.message.as_bytes() {
        [b'Y' | b'y' | b'O' | b'o', b':', b' ', ..] => &line.message[3..],
        _ => line.message,
    };
    if let Some(rest) = text.strip_prefix("Pause ") {
        return Some(pause(rest));
    }
    if let Some((rest, ns)) = split_duration(text) {
        let (name, heap) = split_heap(rest);
        return if is_stall(name) {
            stall(name, ns)
        } else if line.detailed {
            None
        } else if name.starts_with("Concurrent ") {
            // G1's steps of a cycle run inside the cycle's own line, so they would count twice.
            let name = name.split(" (").next()?;
            (line.tags != Some("gc,marking")).then_some(Message::Concurrent { name, heap, ns })
        } else {
            let top_level = !name.starts_with("   ") && line.tags.is_none_or(|tags| tags == "gc,phases");
            top_level.then(|| Message::Phase { name: name.trim_ascii().trim_end_matches(':'), ns })
        };
    }
    if let Some(rest) = text.strip_prefix("User=") {
        let (user, rest) = scaled(rest, 1_000_000_000)?;
        return Some(Message::Cpu(user + scaled(rest.strip_prefix("s Sys=")?, 1_000_000_000)?.0));
    }
    if ["Garbage Collection (", "Major Collection (", "Minor Collection ("]
        .iter()
        .any(|p| text.starts_with(p))
    {
        return text.rsplit(' ').take(2).find_map(occupancy).map(Message::Heap);
    }
    match text.split_once(':')? {
        ("Tenured" | "ParOldGen" | "PSOldGen" | "CMS", sizes) => {
            occupancy(sizes.split_ascii_whitespace().next()?)
                .map(|old| Message::OldBytes(old.after.saturating_sub(old.before)))
        }
        ("Old regions", counts) => {
            let (before, rest) = integer(counts.trim_ascii_start())?;
            Some(Message::OldRegions(integer(rest.strip_prefix("->")?)?.0.saturating_sub(before)))
        }
        _ => None,
    }
}

/// What follows `Pause `: a description alone as the pause begins, and with figures as it ends.
fn pause(text: &str) -> Message<'_> {
    let has_figures =
        |text: &str| text.rsplit(')').next().is_some_and(|end| end.bytes().any(|b| b.is_ascii_digit()));
    match split_duration(text) {
        Some((rest, ns)) => match split_heap(rest) {
            (what, None) if what.contains("->") => Message::Damaged,
            (what, heap) => Message::Pause { what, heap, ns },
        },
        None if text.contains("->") || has_figures(text) => Message::Damaged,
        None => Message::PauseBegins,
    }
}

/// A message that belongs to no collection.
fn of_vm(text: &str) -> Option<Message<'_>> {
    let after = |marker: &str| text.split_once(marker).map(|(_, rest)| rest);
    if let Some(name) = text.strip_prefix("Using ") {
        let collector = match name {
            "Serial" => "serial",
            "ParNew" => "parnew",
            "Parallel" => "parallel",
            "Concurrent Mark Sweep" => "cms",
            "G1" => "g1",
            "Epsilon" => "epsilon",
            "Shenandoah" => "shenandoah",
            "The Z Garbage Collector" => "zgc",
            _ => return None,
        };
        Some(Message::Banner(collector))
    } else if text.starts_with("Safepoint \"") {
        Some(Message::ToSafepoint(integer(after("Reaching safepoint: ")?)?.0))
    } else if text.starts_with("Total time for which") {
        Some(Message::ToSafepoint(scaled(after("Stopping threads took: ")?, 1_000_000_000)?.0))
    } else if is_stall(text) {
        stall(text, split_duration(text)?.1)
    } else if text.starts_with("Heap: ") {
        // Epsilon: "Heap: 400M reserved, 376M (94.15%) committed, 102M (25.64%) used".
        let (capacity, used) = (size(after("reserved, ")?)?.0, size(after("committed, ")?)?.0);
        Some(Message::Heap(Occupancy { before: used, after: used, capacity: Some(capacity) }))
    } else if let Some(rest) =
        text.strip_prefix("Heap Region Size: ").or(text.strip_prefix("Heap region size: "))
    {
        Some(Message::RegionSize(size(rest)?.0))
    } else {
        text.strip_prefix("Version: ").map(Message::Version)
    }
}

fn is_stall(text: &str) -> bool {
    text.starts_with("Allocation Stall")
        || text.starts_with("Mutator Stall")
        || text.starts_with("Relocation Stall")
}

/// ZGC's own workers report stalls too, which do not hold the program up.
fn stall(text: &str, ns: u64) -> Option<Message<'static>> {
    (!text.contains("(ZWorker")).then_some(Message::Stall(ns))
}

/// Splits off the last word.
fn last_word(text: &str) -> Option<(&str, &str)> {
    let space = text.bytes().rposition(|byte| byte == b' ' || byte == b'\t')?;
    Some((text[..space].trim_ascii_end(), &text[space + 1..]))
}

/// Splits off a final `7.265ms`.
fn split_duration(text: &str) -> Option<(&str, u64)> {
    let (rest, number) = last_word(text.strip_suffix("ms")?.trim_ascii_end())?;
    scaled(number, 1_000_000).filter(|(_, unit)| unit.is_empty()).map(|(ns, _)| (rest, ns))
}

/// Splits off a final `17M->4M(61M)`, and the `(0.1s, 0.2s)` that JDK 9 prints after it.
fn split_heap(mut text: &str) -> (&str, Option<Occupancy>) {
    if text.ends_with("s)")
        && let Some((rest, times)) = text.rsplit_once(" (")
        && times.starts_with(|c: char| c.is_ascii_digit())
    {
        text = rest;
    }
    last_word(text).and_then(|(rest, word)| Some((rest, Some(occupancy(word)?)))).unwrap_or((text, None))
}

/// `17M->4M(61M)`, `17K(20K)->4K(20K)`, or ZGC's `12M(25%)->6M(12%)`.
fn occupancy(word: &str) -> Option<Occupancy> {
    let (before, rest) = size(word)?;
    let arrow = rest.bytes().position(|byte| byte == b'>')?;
    let (after, rest) = size(&rest[arrow + 1..])?;
    let capacity = rest.strip_prefix('(').and_then(size).map(|(bytes, _)| bytes);
    Some(Occupancy { before, after, capacity })
}

/// A leading `17M` in bytes, and the rest.
fn size(text: &str) -> Option<(u64, &str)> {
    let (count, rest) = integer(text)?;
    let shift = 10 * b"BKMGT".iter().position(|unit| rest.as_bytes().first() == Some(unit))?;
    Some((count.checked_mul(1 << shift)?, &rest[1..]))
}
