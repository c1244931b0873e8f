//! Concurrent sweep and reset, and what is reported of them.

use std::sync::atomic::Ordering::Release;

use gclab_core::{CARD, Concurrent, Heap, Level, Step, World};

use super::Cms;
use super::cycle::{Cycle, Phase};
use super::space::Census;

/// How many bytes of heap have their marks cleared in one unit of work.
const RESET_PER_UNIT: usize = 4 * CARD;

impl Cms {
    /// Step 6. An allocation that cannot wait sweeps for itself, so there may be nothing left.
    pub(super) fn sweep(&self, concurrent: &Concurrent<'_>) -> Step {
        let cycle = &mut *self.cycle.write();
        cycle.announce(&self.events);
        let mut budget = concurrent.budget();
        while budget != 0 && !concurrent.should_yield() {
            let Some(done) = self.old().sweep(concurrent.heap(), budget, &|gap| concurrent.freed(gap)) else {
                self.end_sweep(concurrent.heap(), cycle);
                break;
            };
            budget = budget.saturating_sub(done);
        }
        Step::Worked
    }

    fn end_sweep(&self, heap: Heap<'_>, cycle: &mut Cycle) {
        let (old, events, id) = (self.old(), &self.events, Some(cycle.id));
        cycle.enter(Phase::Reset);
        self.generations.resize_after_cycle(events, cycle.id);
        let capacity = self.generations.old_capacity();
        old.set_capacity(capacity);
        old.release_surplus(capacity, |span| self.generations.release(heap, span));

        let (before, freed) = (cycle.at_remark.used, old.released() - cycle.at_remark.released);
        let Census { bytes, pieces, largest, hole_bytes } = old.census(capacity);
        events.count("bytes swept", freed as u64);
        events.count("bytes free after sweeps", bytes as u64);
        events.count("bytes in small holes after sweeps", hole_bytes as u64);
        events.note("gc,heap", Level::Info, id, || {
            format!("Old: {}K->{}K({}K)", before >> 10, (before - freed) >> 10, capacity >> 10)
        });
        events.note("gc,freelist", Level::Info, id, || {
            let fragmentation = (bytes - largest) as f64 * 100.0 / bytes.max(1) as f64;
            let [bytes, largest, hole_bytes] = [bytes, largest, hole_bytes].map(|bytes| bytes >> 10);
            format!(
                "Free: {bytes}K in {pieces} blocks, largest {largest}K, {hole_bytes}K in small holes, \
                 fragmentation {fragmentation:.1}%"
            )
        });
    }

    /// Step 7.
    pub(super) fn reset(&self, concurrent: &Concurrent<'_>) -> Step {
        let cycle = &mut *self.cycle.write();
        cycle.announce(&self.events);
        match cycle.marked.pop() {
            Some(span) => {
                let (now, later) =
                    span.split(span.len().min(concurrent.budget().saturating_mul(RESET_PER_UNIT)));
                self.marker().marks().clear(now);
                cycle.marked.extend((!later.is_empty()).then_some(later));
            }
            None => self.end_cycle(cycle),
        }
        Step::Worked
    }

    /// Clears what marks are left, and goes idle.
    pub(super) fn end_cycle(&self, cycle: &mut Cycle) {
        cycle.marked.drain(..).for_each(|span| self.marker().marks().clear(span));
        cycle.enter(Phase::Idle);
        cycle.is_awaited = false;
        self.finished.fetch_add(1, Release);
    }

    /// Sweeps in a pause until there is `enough`. If there never is, the cycle ends, so that the next can start.
    pub(super) fn sweep_until(&self, world: &World<'_>, cycle: &mut Cycle, enough: impl Fn(&Cycle) -> bool) {
        if cycle.phase < Phase::Sweep || enough(cycle) {
            return;
        }
        let _phase = world.phase("Sweep");
        while self.old().sweep(world.heap(), usize::MAX, &|gap| world.freed(gap)).is_some() {
            if enough(cycle) {
                return;
            }
        }
        if cycle.phase == Phase::Sweep {
            self.end_sweep(world.heap(), cycle);
        }
        self.end_cycle(cycle);
    }
}
