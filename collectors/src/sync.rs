//! The atomics that lock-free protocols are written against.
//!
//! A protocol's file imports nothing else, so that a loom model can compile that same file beside a `sync`
//! module of its own.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

/// Waits for something that another thread is about to do.
pub(crate) fn wait_until(mut ready: impl FnMut() -> bool) {
    let backoff = crossbeam::utils::Backoff::new();
    while !ready() {
        backoff.snooze();
    }
}
