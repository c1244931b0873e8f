//! Rationing: a mutator pays for memory with a fixed *quantum* of work. What depends on the cycle is how much memory it
//! gets for that, and never how long it is held up.
//!
//! ```text
//! allocate(wanted):
//!     if the ration has less than `wanted` left:       is_short
//!         work for one quantum                         work_until
//!         wanted = what the ration has left by now     grant
//!     take `wanted` bytes
//! ```

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gclab_core::{Concurrent, Request, Step, WORD};

use super::Engine;

/// The units of work between two looks at the clock. At a cache miss for each, that is some tens of microseconds.
pub(super) const UNITS_PER_LOOK: usize = 384;
/// A quantum that has found no work still gets this fraction of the free memory. The cycle is then waiting for
/// another thread, which should not stop this one.
const ALMS: usize = 256;

impl Engine {
    fn ration(&self) -> usize {
        let pacer = self.driver.pacer();
        if !pacer.is_pacing() {
            return usize::MAX;
        }
        // The ends of pages that objects leave unfilled use up room, and are not counted as allocated.
        self.pacing.ration(pacer, self.allocated.load(Relaxed)).min(self.spendable_bytes() / 8)
    }

    /// Whether a thread must work before it takes `bytes`: to earn them, or to start a cycle that is wanted.
    pub(super) fn is_short(&self, bytes: usize) -> bool {
        self.is_wanted.load(Relaxed) && !self.is_in_cycle() || self.ration() < bytes
    }

    /// What a thread gets of its request after a quantum. An object that is larger than that is an advance on the ration.
    pub(super) fn grant(&self, request: Request) -> Request {
        let allowed = self.ration().max(self.spendable_bytes() / ALMS) / WORD * WORD;
        Request { wanted: allowed.clamp(request.bytes, request.wanted), ..request }
    }

    /// Takes steps until `end` by the clock, or until there is nothing to do but wait.
    pub(super) fn work_until(
        &self,
        concurrent: &Concurrent<'_>,
        end: Duration,
        mut step: impl FnMut() -> Step,
    ) -> Step {
        loop {
            let last = step();
            if last != Step::Worked || concurrent.should_yield() || self.events().now() >= end {
                return last;
            }
        }
    }
}
