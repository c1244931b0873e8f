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
/// A thread that has found no work still gets *alms*, since the cycle is then waiting for another thread. They are this
/// fraction of an advance on half of the room that has not been earned, so they too never use it up.
const ALMS: usize = 256;
const ADVANCE: f64 = 0.5;
/// With less alms than this, a thread waits for work until its quantum is over. Otherwise it would take object after
/// object while another thread follows a long list.
const LEAST_ALMS: usize = 1024;

impl Engine {
    fn left(&self, advance: f64) -> Option<usize> {
        let pacer = self.driver.pacer();
        pacer.is_pacing().then(|| self.pacing.ration(pacer, self.allocated.load(Relaxed), advance))
    }

    fn alms(&self) -> usize {
        self.left(ADVANCE).map_or(usize::MAX, |left| left.min(self.spendable_bytes()) / ALMS)
    }

    fn ration(&self) -> usize {
        // The ends of pages that objects leave unfilled use up room, and are not counted as allocated.
        self.left(0.0).map_or(usize::MAX, |left| left.min(self.spendable_bytes() / 8))
    }

    /// Whether a thread must work before it takes `bytes`: to earn them, or to start a cycle that is wanted.
    pub(super) fn is_short(&self, bytes: usize) -> bool {
        self.is_wanted.load(Relaxed) && !self.is_in_cycle() || self.ration() < bytes
    }

    /// What a thread gets of its request after a quantum. An object that is larger than that is an advance on the ration.
    pub(super) fn grant(&self, request: Request) -> Request {
        let allowed = self.ration().max(self.alms()) / WORD * WORD;
        Request { wanted: allowed.clamp(request.bytes, request.wanted), ..request }
    }

    /// Takes steps until `end` by the clock, or until there is nothing to do and there are alms.
    pub(super) fn work_until(
        &self,
        concurrent: &Concurrent<'_>,
        end: Duration,
        mut step: impl FnMut() -> Step,
    ) -> Step {
        loop {
            let last = step();
            let waits = matches!(last, Step::Idle(_)) && self.alms() < LEAST_ALMS;
            if !(waits || last == Step::Worked) || concurrent.should_yield() || self.events().now() >= end {
                return last;
            }
            if waits {
                std::thread::yield_now();
            }
        }
    }
}
