//! The free regions, and the memory behind them.
//!
//! Low regions are taken first, which keeps the touched memory small and leaves runs at the top for humongous
//! objects. The heap's capacity is only a count: any region may be the one that is left out.
//!
//! A free region is *warm* if it has memory behind it, and *cold* if its first use will fault pages in. Eden takes
//! cold regions rather than the last warm ones, so that the faults fall on mutators and not on a pause.

use std::collections::BTreeSet;
use std::ops::Range;

use gclab_core::{Concurrent, Span};
use parking_lot::Mutex;

use super::regions::{Regions, State};

/// The side tables' memory goes back for this much heap at a time, which has whole pages in each of them.
const TABLE_STRETCH: usize = 16 << 20;

/// What the latest pause allows mutators to take, in regions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limits {
    /// The heap's size.
    pub(super) capacity: usize,
    pub(super) eden: usize,
    /// What the next pause may need for copies.
    pub(super) copies: usize,
    /// How many of those should be warm.
    pub(super) warm: usize,
    /// The tenured regions beyond which a cycle starts, if one can.
    pub(super) marking_threshold: Option<usize>,
}

pub(super) struct Pool {
    warm: BTreeSet<usize>,
    cold: BTreeSet<usize>,
    total: usize,
    pub(super) eden: Vec<usize>,
    pub(super) survivors: Vec<usize>,
    pub(super) limits: Limits,
}

impl Pool {
    pub(super) fn new(regions: Range<usize>) -> Self {
        let (warm, eden, survivors, limits) = Default::default();
        Self { total: regions.len(), cold: regions.collect(), warm, eden, survivors, limits }
    }

    /// The free regions of the largest heap.
    pub(super) fn free(&self) -> usize {
        self.warm.len() + self.cold.len()
    }

    pub(super) fn in_use(&self) -> usize {
        self.total - self.free()
    }

    pub(super) fn tenured(&self) -> usize {
        self.in_use() - self.eden.len() - self.survivors.len()
    }

    fn resident(&self) -> usize {
        self.total - self.cold.len()
    }

    /// Takes an empty region for a role. The heap grows if it must.
    pub(super) fn take(&mut self, regions: &Regions, state: State) -> Option<usize> {
        let spares_warm = state == State::EDEN
            && self.warm.len() <= self.limits.warm
            && self.resident() < self.limits.capacity;
        let region = *self.warm.first().filter(|_| !spares_warm).or(self.cold.first())?;
        self.claim(region);
        regions.assign(region, state, regions.span(region).start);
        match state {
            State::EDEN => self.eden.push(region),
            State::SURVIVOR => self.survivors.push(region),
            _ => {}
        }
        Some(region)
    }

    /// The lowest run of `count` adjacent free regions.
    pub(super) fn find_run(&self, count: usize) -> Option<Range<usize>> {
        let mut run = 0..0;
        self.warm.union(&self.cold).find(|&&region| {
            run = if region == run.end { run.start } else { region }..region + 1;
            run.len() == count
        })?;
        Some(run)
    }

    /// Takes that run, to whose regions the caller gives their roles.
    pub(super) fn take_run(&mut self, count: usize) -> Option<Range<usize>> {
        let run = self.find_run(count)?;
        run.clone().for_each(|region| self.claim(region));
        Some(run)
    }

    /// Takes a given region, if it is free.
    pub(super) fn claim(&mut self, region: usize) {
        if !self.warm.remove(&region) {
            self.cold.remove(&region);
        }
        self.limits.capacity = self.limits.capacity.max(self.in_use());
    }

    /// Frees a region, unless it is free.
    pub(super) fn give_back(&mut self, regions: &Regions, region: usize) {
        if regions.state(region) != State::FREE {
            regions.assign(region, State::FREE, regions.span(region).start);
            self.warm.insert(region);
        }
    }

    /// Whether the next pause is near, and would have to copy into cold regions.
    pub(super) fn wants_warming(&self) -> bool {
        let Limits { eden, warm, capacity, .. } = self.limits;
        self.warm.len() < warm && self.eden.len() * 2 >= eden && self.resident() < capacity
    }

    /// The stretch of heap that holds `region`, if all its regions are cold.
    fn cold_stretch(&self, regions: &Regions, region: usize) -> Option<Span> {
        let count = (TABLE_STRETCH / regions.bytes()).max(1);
        let first = (region / count * count).max(regions.all().start);
        let end = (region + 1).next_multiple_of(count).min(regions.all().end);
        let is_cold = (first..end).all(|region| self.cold.contains(&region));
        is_cold.then(|| Span::new(regions.span(first).start, regions.span(end - 1).end))
    }

    /// Gives one region's memory back to the system if the heap has shrunk, or warms one. Returns whether there was
    /// either to do. `discard_tables` hears of stretches of cold regions. A pause may run meanwhile.
    pub(super) fn tend_memory(
        pool: &Mutex<Self>,
        regions: &Regions,
        concurrent: &Concurrent<'_>,
        discard_tables: impl FnOnce(Span),
    ) -> bool {
        let mut pool = pool.lock();
        if pool.resident() > pool.limits.capacity
            && let Some(region) = pool.warm.pop_last()
        {
            pool.cold.insert(region);
            // The lock is held, so nobody takes the region while its contents vanish.
            concurrent.heap().discard(regions.span(region));
            if let Some(stretch) = pool.cold_stretch(regions, region) {
                // A huge page brings in the neighbours of a small region, though those count as cold.
                concurrent.heap().discard(stretch);
                discard_tables(stretch);
            }
            return true;
        }
        let Some(region) = pool.wants_warming().then(|| pool.cold.pop_first()).flatten() else {
            return false;
        };
        pool.warm.insert(region);
        drop(pool);
        // The region may be taken meanwhile. Faulting a page in changes none of its bytes.
        concurrent.populate(regions.span(region));
        true
    }
}
