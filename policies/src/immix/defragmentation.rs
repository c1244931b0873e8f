//! When a collection of the whole heap moves objects, and which.

use super::Census;

/// A way to collect the whole heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Mark, and move nothing.
    Mark,
    /// Mark, and in the same pass evacuate some blocks for as long as there is room.
    Defragment,
    /// Mark, and slide all objects together.
    Compact,
}

/// Decides what to do about fragmentation.
pub trait Defragmentation: Send {
    /// How to collect a heap that is in this state.
    fn method(&mut self, heap: &Census) -> Method;

    /// Tells what a marking of the whole heap has found, before any compaction. Returns whether to compact at once.
    fn marked(&mut self, heap: &Census) -> bool;

    /// How many blocks to evacuate into `room` bytes. `live` has the live bytes of each block, in ascending order.
    fn candidates(&self, live: &[usize], block_bytes: usize, room: usize) -> usize;

    /// The bytes to keep from the mutators, so that the next collection has somewhere to copy to.
    fn headroom(&self, heap: &Census) -> usize;
}

/// Defragments once most of the free memory lies outside free blocks, and takes the emptiest blocks first.
#[derive(Clone, Copy, Debug)]
pub struct SparsestFirst {
    headroom_percent: usize,
    live_percent: usize,
    compacts: bool,
    /// What the last marking found.
    last: Census,
}

impl SparsestFirst {
    /// A compaction takes about 1.7 times as long as a marking, so it pays once lines waste more than this
    /// percentage of the free memory.
    const WASTE_TO_COMPACT: usize = 40;
    /// Beyond this percentage, the marking that has just ended bought so little that a compaction follows it.
    const WASTE_TO_COMPACT_AT_ONCE: usize = 75;

    /// Keeps `headroom_percent` of the heap free, and evacuates blocks that are at most `live_percent` live. If it
    /// `compacts`, it does so where evacuation cannot keep up.
    pub fn new(headroom_percent: usize, live_percent: usize, compacts: bool) -> Self {
        Self { headroom_percent, live_percent, compacts, last: Census::default() }
    }

    fn wastes(heap: &Census, percent: usize) -> bool {
        heap.wasted * 100 > heap.free() * percent
    }
}

impl Defragmentation for SparsestFirst {
    fn method(&mut self, heap: &Census) -> Method {
        // Young survivors that found no room may have spoilt many lines since the last marking.
        let is_spoilt = heap.wasted > heap.capacity / 4;
        // An allocator leaves recyclable blocks unused if their holes are too small for it.
        let has_useless_holes = heap.holes > heap.capacity / 8;
        if self.compacts && (is_spoilt || Self::wastes(&self.last, Self::WASTE_TO_COMPACT)) {
            Method::Compact
        } else if has_useless_holes || self.last.in_free_blocks() < self.last.free() / 2 {
            Method::Defragment
        } else {
            Method::Mark
        }
    }

    fn marked(&mut self, heap: &Census) -> bool {
        self.last = *heap;
        self.compacts && Self::wastes(heap, Self::WASTE_TO_COMPACT_AT_ONCE)
    }

    fn candidates(&self, live: &[usize], block_bytes: usize, room: usize) -> usize {
        let mut copied = 0;
        let fits = |&&live: &&usize| {
            copied += live;
            live * 100 <= block_bytes * self.live_percent && copied <= room
        };
        live.iter().take_while(fits).count()
    }

    fn headroom(&self, heap: &Census) -> usize {
        let wanted = heap.capacity * self.headroom_percent / 100;
        // In a heap that is nearly full, holding memory back would only multiply the collections.
        if heap.available() < 2 * wanted { 0 } else { wanted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn census(live: usize, wasted: usize, holes: usize) -> Census {
        Census { capacity: 1000, live, wasted, holes, used: live + wasted }
    }

    /// Whether it compacts at once, and how it collects next.
    fn response(compacts: bool, found: Census) -> (bool, Method) {
        let mut policy = SparsestFirst::new(2, 50, compacts);
        (policy.marked(&found), policy.method(&census(500, 0, 0)))
    }

    #[test]
    fn the_remedy_grows_with_the_fragmentation() {
        assert_eq!(response(true, census(500, 20, 100)), (false, Method::Mark));
        assert_eq!(response(true, census(500, 100, 300)), (false, Method::Defragment));
        assert_eq!(response(true, census(500, 250, 200)), (false, Method::Compact));
        assert_eq!(response(true, census(500, 450, 50)), (true, Method::Compact));
        assert_eq!(response(false, census(500, 450, 50)), (false, Method::Defragment));
    }

    #[test]
    fn candidates_are_sparse_and_fit_the_room() {
        let (policy, live) = (SparsestFirst::new(2, 50, true), [10, 20, 50, 51]);
        assert_eq!([0, 29, 30, 1000].map(|room| policy.candidates(&live, 100, room)), [0, 1, 2, 3]);
    }

    #[test]
    fn a_full_heap_gives_up_its_headroom() {
        let policy = SparsestFirst::new(2, 50, true);
        assert_eq!([500, 970].map(|live| policy.headroom(&census(live, 0, 0))), [20, 0]);
    }
}
