//! Allocation by mutators: in the current eden region, or for a humongous object in regions of its own.

use std::sync::atomic::Ordering::{Acquire, Release};

use gclab_core::{Purpose, Request, Span};

use super::G1;
use super::regions::State;

/// In [`G1::current_eden`]: there is none.
pub(super) const NO_REGION: usize = 0;

impl G1 {
    /// Whether an object of this size gets regions of its own.
    pub(super) fn is_humongous(&self, bytes: usize) -> bool {
        bytes > self.regions().bytes() / 2
    }

    pub(super) fn allocate_in_eden(&self, request: Request) -> Option<Span> {
        let regions = self.regions();
        // No buffer may be large enough to hold a humongous object.
        let wanted = request.wanted.min(regions.bytes() / 2);
        let bump = || {
            let current = Some(self.current_eden.load(Acquire)).filter(|&region| region != NO_REGION)?;
            regions.space(current).allocate(request.bytes, wanted)
        };
        if let Some(span) = bump() {
            return Some(span);
        }
        let mut pool = self.pool.lock();
        // Another thread may have added a region while this one waited for the lock.
        if let Some(span) = bump() {
            return Some(span);
        }
        let is_full = pool.eden.len() >= pool.limits.eden || pool.free() <= pool.limits.copies;
        if is_full && !pool.eden.is_empty() {
            return None;
        }
        let region = pool.take(regions, State::EDEN)?;
        let span = regions.space(region).allocate(request.bytes, wanted);
        self.current_eden.store(region, Release);
        self.cycle.pace.advance(pool.eden.len(), pool.limits.eden);
        if pool.wants_warming() {
            self.shared.waker.wake();
        }
        span
    }

    /// Unless a pause has just run, this asks for one rather than grow the heap, take the room for survivors,
    /// or pass the marking threshold. That pause may reclaim other humongous objects, or start a cycle.
    pub(super) fn allocate_humongous(&self, request: Request) -> Option<Span> {
        let (regions, mut pool) = (self.regions(), self.pool.lock());
        let (count, limits) = (request.bytes.div_ceil(regions.bytes()), pool.limits);
        let needs_pause = pool.in_use() + count > limits.capacity
            || pool.free() < count + limits.copies
            || limits.marking_threshold.is_some_and(|threshold| pool.tenured() + count > threshold);
        if request.purpose == Purpose::Buffer || (needs_pause && !request.after_collection) {
            return None;
        }
        let run = pool.take_run(count)?;
        let object = Span::sized(regions.span(run.start).start, request.bytes);
        for region in run.clone() {
            let state = if region == run.start { State::HUMONGOUS } else { State::CONTINUED };
            regions.assign(region, state, regions.span(region).intersect(object).end);
        }
        regions.set_flag(run.start, State::REMEMBERED, true);
        Some(object)
    }
}
