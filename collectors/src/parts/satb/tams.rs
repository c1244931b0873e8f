//! What a marking covers: in each region, the objects below its *top at mark start* (TAMS). Anything above that, or in
//! a region that has none, is newer than the snapshot and counts as live.

use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Layout, SideTable, Span};

use crate::parts::{Regions, Scope};

pub(super) struct Tams {
    /// Each region's TAMS, or 0. These change only in pauses.
    tops: Box<[AtomicUsize]>,
    /// For each worker, the bytes that it has marked in each region. A row of its own spares it atomic additions.
    marked_bytes: SideTable<AtomicUsize>,
    shift: u32,
}

/// The snapshot, as one worker marks it. With `SHARED`, any number of workers may use it at once.
pub(super) struct Covered<'a, const SHARED: bool> {
    tops: &'a [AtomicUsize],
    marked_bytes: &'a [AtomicUsize],
    shift: u32,
}

impl<const SHARED: bool> Scope for Covered<'_, SHARED> {
    #[inline(always)]
    fn contains(&self, address: Address) -> bool {
        address.offset() < self.tops[address.offset() >> self.shift].load(Relaxed)
    }

    #[inline(always)]
    fn marked(&self, object: Span, _: Layout) {
        let bytes = &self.marked_bytes[object.start.offset() >> self.shift];
        if SHARED {
            bytes.fetch_add(object.len(), Relaxed);
        } else {
            bytes.store(bytes.load(Relaxed) + object.len(), Relaxed);
        }
    }
}

impl Tams {
    pub(super) fn new(regions: &Regions, workers: usize) -> io::Result<Self> {
        Ok(Self {
            tops: (0..regions.all().end).map(|_| AtomicUsize::new(0)).collect(),
            marked_bytes: SideTable::new(workers * regions.all().end)?,
            shift: regions.flags().shift(),
        })
    }

    /// The scope for the one thread that has the number `worker`.
    pub(super) fn scope_of(&self, worker: usize) -> Covered<'_, false> {
        let marked_bytes = &self.marked_bytes[worker * self.tops.len()..][..self.tops.len()];
        Covered { tops: &self.tops, marked_bytes, shift: self.shift }
    }

    /// The scope for the workers of a pause.
    #[inline(always)]
    pub(super) fn scope(&self) -> Covered<'_, true> {
        Covered { tops: &self.tops, marked_bytes: &self.marked_bytes, shift: self.shift }
    }

    /// Covers these spans, each the occupied part of a region.
    pub(super) fn set(&self, spans: &[Span]) {
        self.marked_bytes.clear(0..self.marked_bytes.len());
        for span in spans {
            self.tops[span.start.offset() >> self.shift].store(span.end.offset(), Relaxed);
        }
    }

    pub(super) fn exclude(&self, region: usize) {
        self.tops[region].store(0, Relaxed);
    }

    pub(super) fn exclude_all(&self) {
        (0..self.tops.len()).for_each(|region| self.exclude(region));
    }

    /// The TAMS of the region that holds `address`.
    #[inline(always)]
    pub(super) fn top(&self, address: Address) -> Address {
        Address::new(self.tops[address.offset() >> self.shift].load(Relaxed))
    }

    pub(super) fn live_bytes(&self, occupied: Span) -> usize {
        let top = self.top(occupied.start);
        if top <= occupied.start {
            return occupied.len();
        }
        let region = occupied.start.offset() >> self.shift;
        let by_worker = self.marked_bytes[region..].iter().step_by(self.tops.len());
        by_worker.map(|bytes| bytes.load(Relaxed)).sum::<usize>() + (occupied.end - top)
    }
}
