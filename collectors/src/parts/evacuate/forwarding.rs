//! The race to move one object.
//!
//! ```text
//!                 install (the worker that wins)
//!   unclaimed ──────────────────────────────────▶ forwarded to a copy, or pinned in place
//! ```
//!
//! Each worker that finds the object unclaimed makes a whole copy first, and then tries to install its
//! verdict in the header. The losers take their copies back and follow the winner. Nobody waits, and nobody
//! can see a copy that is half made.

use crate::sync::{AtomicU64, Ordering};

/// Reads a header. If it is forwarded, the copy is visible.
#[inline(always)]
pub(crate) fn read(header: &AtomicU64) -> u64 {
    header.load(Ordering::Acquire)
}

/// Replaces the header `unclaimed` with `verdict`, or returns the verdict of the worker that was first.
/// Without `SHARED`, the caller must be the only worker.
#[inline(always)]
pub(crate) fn install<const SHARED: bool>(
    header: &AtomicU64,
    unclaimed: u64,
    verdict: u64,
) -> Result<(), u64> {
    if SHARED {
        header.compare_exchange(unclaimed, verdict, Ordering::AcqRel, Ordering::Acquire).map(drop)
    } else {
        header.store(verdict, Ordering::Relaxed);
        Ok(())
    }
}
