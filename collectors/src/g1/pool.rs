//! The free regions, and the memory behind them.
//!
//! The lowest free region is always taken first. That keeps the touched memory small, and leaves runs at the
//! top for humongous objects. The heap's capacity is only a count: any region may be the one that is left out.

use std::collections::BTreeSet;
use std::ops::Range;

use gclab_core::Heap;
use parking_lot::Mutex;

use super::regions::{Regions, State};

/// What the latest pause allows mutators to take, in regions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limits {
    /// The heap's size.
    pub(super) capacity: usize,
    pub(super) eden: usize,
    /// What the next pause may need for copies.
    pub(super) copies: usize,
    /// How many of those should have their pages faulted in beforehand.
    pub(super) prefaulted: usize,
    /// The tenured regions beyond which a cycle starts, if one can.
    pub(super) marking_threshold: Option<usize>,
}

pub(super) struct Pool {
    free: BTreeSet<usize>,
    total: usize,
    /// The regions that have memory behind them.
    resident: BTreeSet<usize>,
    pub(super) eden: Vec<usize>,
    pub(super) survivors: Vec<usize>,
    pub(super) limits: Limits,
}

impl Pool {
    pub(super) fn new(regions: Range<usize>) -> Self {
        let (resident, eden, survivors, limits) = Default::default();
        Self { total: regions.len(), free: regions.collect(), resident, eden, survivors, limits }
    }

    /// The free regions of the largest heap.
    pub(super) fn free(&self) -> usize {
        self.free.len()
    }

    pub(super) fn in_use(&self) -> usize {
        self.total - self.free.len()
    }

    pub(super) fn tenured(&self) -> usize {
        self.in_use() - self.eden.len() - self.survivors.len()
    }

    /// Takes an empty region for a role. The heap grows if it must.
    pub(super) fn take(&mut self, regions: &Regions, state: State) -> Option<usize> {
        let region = *self.free.first()?;
        self.claim(region);
        regions.assign(region, state, regions.span(region).start);
        match state {
            State::EDEN => self.eden.push(region),
            State::SURVIVOR => self.survivors.push(region),
            _ => {}
        }
        Some(region)
    }

    /// Takes the lowest run of `count` adjacent regions, to which the caller gives their roles.
    pub(super) fn take_run(&mut self, count: usize) -> Option<Range<usize>> {
        let mut run = 0..0;
        self.free.iter().find(|&&region| {
            run = if region == run.end { run.start } else { region }..region + 1;
            run.len() == count
        })?;
        run.clone().for_each(|region| self.claim(region));
        Some(run)
    }

    /// Takes a given region, if it is free.
    pub(super) fn claim(&mut self, region: usize) {
        self.free.remove(&region);
        self.resident.insert(region);
        self.limits.capacity = self.limits.capacity.max(self.in_use());
    }

    pub(super) fn give_back(&mut self, regions: &Regions, region: usize) {
        regions.assign(region, State::FREE, regions.span(region).start);
        self.free.insert(region);
    }

    /// A region without memory that the next pause will copy into, once that pause is near.
    pub(super) fn next_to_prefault(&self) -> Option<usize> {
        let Limits { eden, prefaulted, capacity, .. } = self.limits;
        if prefaulted == 0 || self.eden.len() * 2 < eden || self.resident.len() >= capacity {
            return None;
        }
        let for_copies = self.free.iter().skip(eden.saturating_sub(self.eden.len())).take(prefaulted);
        for_copies.copied().find(|region| !self.resident.contains(region))
    }

    /// Gives one region's memory back to the system if the heap has shrunk, or faults one in so that a pause
    /// need not. Returns whether there was either to do.
    pub(super) fn tend_memory(pool: &Mutex<Self>, regions: &Regions, heap: Heap<'_>) -> bool {
        let mut pool = pool.lock();
        if pool.resident.len() > pool.limits.capacity
            && let Some(&region) = pool.resident.iter().rfind(|region| pool.free.contains(region))
        {
            pool.resident.remove(&region);
            // The lock is held, so nobody takes the region while its contents vanish.
            heap.discard(regions.span(region));
            return true;
        }
        let Some(region) = pool.next_to_prefault() else { return false };
        pool.resident.insert(region);
        drop(pool);
        // A mutator may take the region meanwhile. Faulting a page in changes none of its bytes.
        heap.populate(regions.span(region));
        true
    }
}
