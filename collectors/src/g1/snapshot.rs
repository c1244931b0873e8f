//! What a marking covers, and what it has found.
//!
//! A cycle marks the tenured objects that existed when it began: those below their region's *top at mark start*
//! (TAMS). Anything above that, or in a region without one, counts as live.

use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Layout, ObjRef, SideTable, Span};

use super::regions::Regions;
use crate::parts::{Marker, Marks, Scope};

pub(super) struct Snapshot {
    pub(super) marker: Marker,
    /// Each region's TAMS, or 0. These change only in pauses.
    tops: Box<[AtomicUsize]>,
    /// For each seat of the marker, the bytes that it has marked in each region.
    marked_bytes: SideTable<AtomicUsize>,
    shift: u32,
}

/// The snapshot, as one seat marks it. With `SHARED`, any number of workers may use it at once.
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

impl Snapshot {
    pub(super) fn new(heap: Span, regions: &Regions, seats: usize, queue_size: usize) -> io::Result<Self> {
        Ok(Self {
            marker: Marker::new(heap, seats, queue_size)?,
            tops: (0..regions.all().end).map(|_| AtomicUsize::new(0)).collect(),
            marked_bytes: SideTable::new(seats * regions.all().end)?,
            shift: regions.flags().shift(),
        })
    }

    /// The scope for a thread that has `seat` to itself.
    pub(super) fn scope_of(&self, seat: usize) -> Covered<'_, false> {
        let marked_bytes = &self.marked_bytes[seat * self.tops.len()..][..self.tops.len()];
        Covered { tops: &self.tops, marked_bytes, shift: self.shift }
    }

    /// The scope for the workers of a pause.
    #[inline(always)]
    pub(super) fn scope(&self) -> Covered<'_, true> {
        Covered { tops: &self.tops, marked_bytes: &self.marked_bytes, shift: self.shift }
    }

    #[inline(always)]
    pub(super) fn marks(&self) -> Marks<'_> {
        self.marker.marks()
    }

    /// Starts a snapshot of these spans, each the occupied part of a region.
    pub(super) fn take(&self, spans: &[Span]) {
        self.marked_bytes.clear(0..self.marked_bytes.len());
        for span in spans {
            self.tops[span.start.offset() >> self.shift].store(span.end.offset(), Relaxed);
        }
    }

    /// Leaves a region out from now on.
    pub(super) fn exclude(&self, region: usize) {
        self.tops[region].store(0, Relaxed);
    }

    /// Leaves every region out.
    pub(super) fn release(&self) {
        (0..self.tops.len()).for_each(|region| self.exclude(region));
    }

    /// The TAMS of the region that holds `address`.
    #[inline(always)]
    pub(super) fn top(&self, address: Address) -> Address {
        Address::new(self.tops[address.offset() >> self.shift].load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn covers(&self, address: Address) -> bool {
        self.scope().contains(address)
    }

    /// Whether the word at `address` is covered and unmarked. Once marking is complete, it is dead.
    #[inline(always)]
    pub(super) fn is_unreached(&self, address: Address) -> bool {
        self.covers(address) && !self.marks().contains(address)
    }

    /// Makes grey those of some objects that are unreached. A mark that is being set may be missed, and then the
    /// marker drops the object.
    pub(super) fn shade(&self, objects: impl Iterator<Item = ObjRef>) {
        self.marker.push(objects.filter(|object| self.is_unreached(object.address())));
    }

    /// The live bytes of the objects that start in `occupied`, the part of one region that is in use.
    pub(super) fn live_bytes(&self, occupied: Span) -> usize {
        let top = self.top(occupied.start);
        if top <= occupied.start {
            return occupied.len();
        }
        let by_seat =
            self.marked_bytes[occupied.start.offset() >> self.shift..].iter().step_by(self.tops.len());
        by_seat.map(|bytes| bytes.load(Relaxed)).sum::<usize>() + (occupied.end - top)
    }
}
