//! The files through which a measured process reports to the harness.

pub mod hand_in;
pub mod peer;
pub mod trace;

use std::time::{SystemTime, UNIX_EPOCH};

/// What a VM says of one of its runs, besides the measures. What it does not say is `None`.
#[derive(Debug, Default)]
pub struct Account {
    /// The collector that it ran with.
    pub collector: Option<String>,
    /// The largest size of its heap.
    pub max_heap_bytes: Option<u64>,
    /// What went wrong. gclab tells this as it exits, so a trace without it ends early.
    pub mishaps: Option<Mishaps>,
}

/// What can go wrong in a program without showing in its exit code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mishaps {
    /// Allocations that failed for want of heap.
    pub heap_exhaustions: u64,
    /// Threads that died of an uncaught exception.
    pub uncaught_exceptions: u64,
}

/// The time since 1970, which is the one clock that the harness and any JVM share.
pub fn epoch_ns() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
