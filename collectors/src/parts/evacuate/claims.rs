//! Which worker moves an object.
//!
//! ```text
//!          enter (any worker)
//!   free ──────────────────────▶ held: only the holder forwards or pins the objects of the block
//!        ◀──────────────────────
//!          leave (the holder)
//! ```
//!
//! The heap is cut into small blocks, each with a lock. A worker holds one at a time, for as long as it meets
//! objects of that block. So neighbours share one atomic operation, where a compare-and-swap of each header
//! would take as long as the copying.
//!
//! A forwarding address is final, and is followed without the lock. Only the worker that made a copy reads it.

use crate::sync::{AtomicBool, AtomicU64, Ordering, wait_until};

/// Reads a header. If it is forwarded, whatever was done to find room for the copy is visible.
#[inline(always)]
pub(crate) fn read(header: &AtomicU64) -> u64 {
    header.load(Ordering::Acquire)
}

/// Forwards or pins an object. The caller holds its block, or is the only worker.
#[inline(always)]
pub(crate) fn decide(header: &AtomicU64, verdict: u64) {
    header.store(verdict, Ordering::Release);
}

/// The block that a worker holds, if any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Held(usize);

impl Held {
    pub(crate) const NONE: Self = Self(usize::MAX);

    #[inline(always)]
    pub(crate) fn is(self, block: usize) -> bool {
        self.0 == block
    }
}

/// The locks. Distant blocks share one, which keeps the table in the cache.
pub(crate) struct Claims(Box<[AtomicBool]>);

impl Claims {
    /// At least `locks` locks, all free.
    pub(crate) fn new(locks: usize) -> Self {
        Self((0..locks.next_power_of_two()).map(|_| AtomicBool::new(false)).collect())
    }

    #[inline(always)]
    pub(crate) fn lock_of(&self, block: usize) -> &AtomicBool {
        &self.0[block & (self.0.len() - 1)]
    }

    /// Gives up the block that is held, and takes another. Nobody waits while it holds one.
    #[inline(always)]
    pub(crate) fn enter(&self, held: &mut Held, block: usize) {
        self.leave(held);
        let lock = self.lock_of(block);
        if !Self::try_take(lock) {
            Self::contend(lock);
        }
        *held = Held(block);
    }

    #[inline(always)]
    fn try_take(lock: &AtomicBool) -> bool {
        lock.compare_exchange(false, true, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    #[cold]
    #[inline(never)]
    fn contend(lock: &AtomicBool) {
        wait_until(|| !lock.load(Ordering::Relaxed) && Self::try_take(lock));
    }

    #[inline(always)]
    pub(crate) fn leave(&self, held: &mut Held) {
        if *held != Held::NONE {
            self.lock_of(std::mem::replace(held, Held::NONE).0).store(false, Ordering::Release);
        }
    }
}
