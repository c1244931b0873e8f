//! The facts that a profile is built from. As JSON lines they are also gclab's raw trace.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Heap occupancy around a collection, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Occupancy {
    /// In use before.
    pub before: u64,
    /// In use after.
    pub after: u64,
    /// Committed after, if known.
    pub capacity: Option<u64>,
}

/// One fact about a run. `end_ns` counts from the start of the run, and is `None` in a log
/// without timestamps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's line describes its fields")]
pub enum Entry<'a> {
    /// The run started `epoch_ns` after 1970.
    Clock { epoch_ns: u64 },
    /// The VM started with this collector, and a heap of at most `max_heap_bytes`.
    Start { collector: Cow<'a, str>, max_heap_bytes: u64 },
    /// A phase of the pause that follows.
    Phase { name: Cow<'a, str>, ns: u64 },
    /// The pause that follows moved `bytes` to the old generation.
    Promoted { bytes: u64 },
    /// The program was stopped. `what` is described as in the log: `Young (Allocation Failure)`.
    Pause { what: Cow<'a, str>, end_ns: Option<u64>, ns: u64 },
    /// A collection changed the heap's occupancy, or it was sampled.
    Heap { end_ns: Option<u64>, occupancy: Occupancy },
    /// A concurrent cycle ended, which freed `reclaimed` bytes and moved `promoted` to the old generation.
    Cycle { end_ns: u64, occupancy: Occupancy, reclaimed: u64, promoted: u64 },
    /// A phase ran beside the program.
    Concurrent { name: Cow<'a, str>, end_ns: Option<u64>, ns: u64 },
    /// A thread waited or worked for the collector outside a pause.
    Stall { end_ns: Option<u64>, ns: u64 },
    /// Stopping the threads took `ns`.
    ToSafepoint { ns: u64 },
    /// The last pause used `ns` of CPU time.
    Cpu { ns: u64 },
    /// The concurrent phases of the whole run used `ns` of CPU time.
    ConcurrentCpu { ns: u64 },
    /// One of the collector's counters rose by `value`.
    Counter { name: Cow<'a, str>, value: u64 },
    /// A lock transition happened `count` times, which took `ns` in all.
    Lock { name: Cow<'a, str>, count: u64, ns: u64 },
    /// The run lasted until `end_ns` at least, and had allocated `allocated` bytes if that is known.
    End { end_ns: u64, allocated: Option<u64> },
}

/// The kind of a pause, from its description: `Young (Mixed) (G1 Evacuation Pause)` is `Mixed`.
pub fn pause_kind(what: &str) -> &str {
    if what.starts_with("Young (Mixed)") {
        return "Mixed";
    }
    memchr::memchr(b'(', what.as_bytes()).map_or(what, |cause| what[..cause].trim_ascii_end())
}
