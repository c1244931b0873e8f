//! The free regions, and the memory behind them.
//!
//! Low regions are taken first, which keeps the touched memory small and leaves runs at the top for humongous
//! objects. The heap's capacity is only a count: any region may be the one that is left out.
//!
//! A free region is *warm* if it has memory behind it, and *cold* if its first use will fault pages in.

use std::collections::BTreeSet;
use std::ops::Range;

use gclab_core::{Heap, Span};

use super::{Regions, find_run};

/// The side tables' memory goes back for this much heap at a time, which has whole pages in each of them.
const TABLE_STRETCH: usize = 16 << 20;

/// Which of some [`Regions`] are free. A collector keeps it under a lock, and gives each region that it takes its flags.
pub struct RegionPool {
    warm: BTreeSet<usize>,
    cold: BTreeSet<usize>,
    total: usize,
    capacity: usize,
}

impl RegionPool {
    /// All of `regions`, in a heap whose size is `capacity_bytes` at first.
    pub fn new(regions: &Regions, capacity_bytes: usize) -> Self {
        let total = regions.all().len();
        let capacity = capacity_bytes.div_ceil(regions.bytes()).min(total);
        Self { warm: BTreeSet::new(), cold: regions.all().collect(), total, capacity }
    }

    /// The free regions of the largest heap.
    pub fn free(&self) -> usize {
        self.warm.len() + self.cold.len()
    }

    /// The regions that are not free.
    pub fn in_use(&self) -> usize {
        self.total - self.free()
    }

    /// The heap's size, in regions. It grows by itself when more than that are in use.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Sets the heap's size, as far as the regions in use and the largest heap allow.
    pub fn resize(&mut self, capacity: usize) {
        self.capacity = capacity.clamp(self.in_use(), self.total);
    }

    fn resident(&self) -> usize {
        self.total - self.cold.len()
    }

    /// Takes a region, a warm one if there is any.
    pub fn take(&mut self) -> Option<usize> {
        self.take_sparing(0)
    }

    /// Takes a cold region rather than one of the last `spared` warm ones, unless that would exceed the heap's size.
    /// Mutators do so, in order that the page faults fall on them and not on a pause.
    pub fn take_sparing(&mut self, spared: usize) -> Option<usize> {
        let prefers_cold = self.warm.len() <= spared && self.resident() < self.capacity;
        let region = *self.warm.first().filter(|_| !prefers_cold).or(self.cold.first())?;
        self.claim(region);
        Some(region)
    }

    /// The lowest run of `count` adjacent free regions.
    pub fn find_run(&self, count: usize) -> Option<Range<usize>> {
        find_run(self.warm.union(&self.cold).copied(), count)
    }

    /// Takes that run.
    pub fn take_run(&mut self, count: usize) -> Option<Range<usize>> {
        let run = self.find_run(count)?;
        run.clone().for_each(|region| self.claim(region));
        Some(run)
    }

    /// Takes a given region, if it is free.
    pub fn claim(&mut self, region: usize) {
        if !self.warm.remove(&region) {
            self.cold.remove(&region);
        }
        self.capacity = self.capacity.max(self.in_use());
    }

    /// Empties a region, clears its flags and frees it, unless it has no flags and so is free already.
    pub fn give_back(&mut self, regions: &Regions, region: usize) {
        if regions.flags_of(region) != 0 {
            regions.assign(region, 0, regions.span(region).start);
            self.warm.insert(region);
        }
    }

    /// Whether fewer than `wanted` regions are warm, and the heap's size allows one more.
    pub fn can_warm(&self, wanted: usize) -> bool {
        self.warm.len() < wanted && self.resident() < self.capacity
    }

    /// Counts one more region as warm, and returns it for the caller to
    /// [populate](gclab_core::Concurrent::populate). The caller should release its lock first: the region may then be
    /// taken meanwhile, but faulting a page in changes none of its bytes.
    pub fn warm_one(&mut self) -> Option<usize> {
        let region = self.cold.pop_first()?;
        self.warm.insert(region);
        Some(region)
    }

    /// Gives one region's memory back to the system if the heap has shrunk, and returns whether it did.
    /// `discard_tables` hears of each stretch of cold regions whose side tables can go too.
    pub fn uncommit_one(
        &mut self,
        heap: Heap<'_>,
        regions: &Regions,
        discard_tables: impl FnOnce(Span),
    ) -> bool {
        if self.resident() <= self.capacity {
            return false;
        }
        let Some(region) = self.warm.pop_last() else { return false };
        self.cold.insert(region);
        heap.discard(regions.span(region));
        if let Some(stretch) = self.cold_stretch(regions, region) {
            // A huge page brings in the neighbours of a small region, though those count as cold.
            heap.discard(stretch);
            discard_tables(stretch);
        }
        true
    }

    /// The stretch of heap that holds `region`, if all its regions are cold.
    fn cold_stretch(&self, regions: &Regions, region: usize) -> Option<Span> {
        let count = (TABLE_STRETCH / regions.bytes()).max(1);
        let first = (region / count * count).max(regions.all().start);
        let end = (region + 1).next_multiple_of(count).min(regions.all().end);
        let is_cold = (first..end).all(|region| self.cold.contains(&region));
        is_cold.then(|| Span::new(regions.span(first).start, regions.span(end - 1).end))
    }
}

#[cfg(test)]
mod tests {
    use gclab_core::Address;

    use super::*;

    #[test]
    fn warm_regions_are_spared_until_the_heap_would_have_to_grow() {
        let regions = Regions::new(Span::sized(Address::new(4096), 8 * 4096), 4096).unwrap();
        let mut pool = RegionPool::new(&regions, 3 * 4096);
        assert_eq!(pool.warm_one(), Some(1));
        let taken = [1, 1, 1, 1].map(|spared| pool.take_sparing(spared).unwrap());
        assert_eq!(taken, [2, 3, 1, 4]);
        assert_eq!((pool.capacity(), pool.free()), (4, 4));

        regions.assign(3, 1, regions.span(3).end);
        pool.give_back(&regions, 3);
        pool.resize(0);
        assert_eq!((pool.capacity(), regions.used([3])), (3, 0));
        assert_eq!((pool.find_run(2), pool.take()), (Some(5..7), Some(3)));
    }
}
