//! The primitives that concurrent protocols are written against.
//!
//! A protocol's file imports nothing else from this crate, so that a loom model can compile that same
//! file beside a `sync` module of its own.

pub(crate) use std::sync::atomic::{AtomicIsize, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering};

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

/// Asks `ready` once for each of `rounds`, after a spin that doubles from round to round up to some
/// microseconds, so that whoever is in the way keeps its cache lines meanwhile. Returns whether it came true.
pub(crate) fn back_off_until(mut rounds: std::ops::Range<u32>, mut ready: impl FnMut() -> bool) -> bool {
    rounds.any(|round| {
        (0..32 << round.min(4)).for_each(|_| std::hint::spin_loop());
        ready()
    })
}
