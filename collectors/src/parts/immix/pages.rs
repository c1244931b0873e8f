//! Which parts of the space have memory behind them.
//!
//! A page fault costs more than copying the page, so what the next collection will probably copy into is faulted in
//! while the mutators allocate. When the heap shrinks, the free blocks beyond its size go back to the system.

use gclab_core::{Address, HUGE_PAGE, Heap, Prefault, Prefaulting, Span};

use super::ImmixSpace;
use super::blocks::Blocks;
use crate::parts::Marker;

/// The least that is worth a thread. A program that has allocated less may never collect.
const LEAST_PREFAULT: usize = 8 << 20;

pub(super) struct Pages {
    /// The heap below this has been touched, or is being faulted in.
    warm_end: Address,
    share: f64,
    /// The threads that may still be at work. Each takes a quarter more than all before it, so they are few.
    threads: Vec<Prefaulting>,
}

impl Pages {
    pub(super) fn new(heap: Span) -> Self {
        Self { warm_end: heap.start, share: 0.0, threads: Vec::new() }
    }

    /// Sets [`Allowance::prefaulted_share`](super::Allowance::prefaulted_share).
    pub(super) fn expect(&mut self, share: f64) {
        self.share = share;
    }

    /// Low blocks are taken first, so the copies will go to just above as many bytes as are in use.
    pub(super) fn keep_ahead(&mut self, heap: Heap<'_>, blocks: &Blocks, marker: &Marker) {
        if self.share == 0.0 || blocks.used() < LEAST_PREFAULT {
            return;
        }
        let all = heap.span();
        let copies = (blocks.handed_out as f64 * self.share) as usize;
        let needed = (all.start + blocks.used() + blocks.holes + copies).min(all.end);
        let start = self.warm_end.max(blocks.frontier);
        if needed <= start {
            return;
        }
        let ahead = LEAST_PREFAULT.max((start - all.start) / 4);
        self.warm_end = (needed + ahead).align_up(HUGE_PAGE).min(all.end);
        let (span, mut pages) = (Span::new(start, self.warm_end), Prefault::default());
        pages.heap(heap, span);
        marker.prefault(&mut pages, span);
        self.threads.push(pages.start());
    }
}

impl ImmixSpace {
    /// Gives the system the free huge pages beyond the first `capacity` bytes, with their parts of the side tables.
    /// The whole heap has just been swept.
    pub fn release_beyond(&self, heap: Heap<'_>, capacity: usize) {
        let pool = &mut *self.pool.lock();
        // A thread that is late would fault the pages in again.
        pool.pages.threads.drain(..).for_each(|thread| thread.cancel());
        let touched_end = pool.pages.warm_end.max(pool.blocks.frontier).align_up(HUGE_PAGE);
        let surplus = Span::new(self.grid.heap.start + capacity, touched_end).intersect(self.grid.heap);
        for free in self.marks().runs(surplus, false) {
            let pages = Span::new(free.start.align_up(HUGE_PAGE), free.end.align_down(HUGE_PAGE));
            if pages.is_empty() {
                continue;
            }
            heap.discard(pages);
            self.marker.discard(pages);
            self.compactor.discard(pages);
            if let Some(unlogged) = &self.unlogged {
                unlogged.discard(pages);
            }
            if free.end == surplus.end {
                pool.blocks.frontier = pool.blocks.frontier.min(pages.start);
                pool.pages.warm_end = pool.blocks.frontier;
            }
        }
    }
}
