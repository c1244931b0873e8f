//! The primitives that concurrent protocols are written against.
//!
//! A protocol's file imports nothing else from this crate, so that a loom model can compile that same
//! file beside a `sync` module of its own.

pub(crate) use std::sync::atomic::{AtomicIsize, AtomicU32, Ordering};

pub(crate) use parking_lot::{Condvar, Mutex};

/// Spins for some microseconds, and returns whether `ready` came true.
pub(crate) fn spin_until(ready: impl Fn() -> bool) -> bool {
    for _ in 0..400 {
        if ready() {
            return true;
        }
        std::hint::spin_loop();
    }
    false
}
