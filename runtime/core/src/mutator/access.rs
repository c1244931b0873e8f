//! Loads and stores by byte offset, for virtual machines that lay out their own objects. An offset is checked
//! against the heap's bounds but not against the object's layout.

use std::sync::atomic::Ordering;

use super::{Mutator, Obj};
use crate::access::Access;
use crate::{
    Address, AfterWrite, BeforeWrite, Cards, DIRTY, ObjRef, OnRead, RegionFlags, Scalar, SharedRoot, Slot,
    Span, StateField, Width,
};

impl Mutator {
    #[inline(always)]
    pub(crate) fn access(&self) -> Access<'_> {
        Access { heap: self.heap, barriers: &self.barriers, shared: self.shared(), thread: &self.state }
    }

    /// Loads the reference at `offset`.
    #[inline(always)]
    pub fn load_at(&self, object: Obj<'_>, offset: usize) -> Option<Obj<'_>> {
        self.access().load(Slot::Field(object.0.address() + offset)).map(|value| self.adopt(value))
    }

    /// Loads a shared root whose object is strongly reachable.
    #[inline]
    pub fn load_root(&self, root: SharedRoot<'_>) -> Option<Obj<'_>> {
        self.access().load_root(root.0).map(|value| self.adopt(value))
    }

    /// Stores a reference at `offset`.
    #[inline(always)]
    pub fn store_at(&self, object: Obj<'_>, offset: usize, value: Option<Obj<'_>>) {
        self.access().store(object.0, object.0.address() + offset, value.map(Obj::raw));
    }

    /// Stores a reference at `offset` if it holds `expected`, atomically; returns what it held.
    pub fn compare_exchange_at(
        &self,
        object: Obj<'_>,
        offset: usize,
        expected: Option<Obj<'_>>,
        value: Option<Obj<'_>>,
    ) -> Option<Obj<'_>> {
        let (slot, expected, value) =
            (object.0.address() + offset, expected.map(Obj::raw), value.map(Obj::raw));
        self.access().compare_exchange(object.0, slot, expected, value).map(|held| self.adopt(held))
    }

    /// Copies `count` adjacent references, each atomically, as if through a temporary array.
    pub fn copy_references_at(
        &self,
        from: Obj<'_>,
        from_offset: usize,
        to: Obj<'_>,
        to_offset: usize,
        count: usize,
    ) {
        let (heap, access, step) = (self.heap, self.access(), self.heap.width().bytes());
        let source = Span::sized(from.0.address() + from_offset, count * step);
        let target = Span::sized(to.0.address() + to_offset, count * step);
        if self.copies_in_bulk(source, to.0, target) {
            heap.copy_fields(source, target, access.encode(None).colour());
            self.after_copy(to.0, target);
        } else {
            let backwards = source.start < target.start;
            for index in (0..count).map(|index| if backwards { count - 1 - index } else { index }) {
                let value = access.load(Slot::Field(source.start + index * step));
                access.store(to.0, target.start + index * step, value);
            }
        }
    }

    /// Whether no barrier need run for each element before it is copied, perhaps since one has run for them all.
    #[inline(always)]
    fn copies_in_bulk(&self, source: Span, holder: ObjRef, target: Span) -> bool {
        let access = self.access();
        let reads_plainly = match self.barriers.read {
            OnRead::Never => true,
            OnRead::InRegions { .. } => self.state.barrier_state.get(StateField::Forwarding) == 0,
            OnRead::Always | OnRead::BadColour => false,
        };
        let writes_plainly = match self.barriers.before_write {
            BeforeWrite::Never => true,
            BeforeWrite::WhileMarking | BeforeWrite::WhileMarkingRegions { .. } => !access.is_marking(),
            _ => false,
        };
        reads_plainly && writes_plainly
            || access.barrier(|barrier, heap| barrier.before_copy(heap, source, holder, target))
    }

    /// The barrier for the adjacent slots in `span`, which have all been written.
    #[inline(always)]
    fn after_copy(&self, holder: ObjRef, span: Span) {
        match &self.barriers.after_write {
            AfterWrite::Nothing => {}
            AfterWrite::MarkCard(cards) => {
                cards[Cards::range(span)].iter().for_each(|card| card.store(DIRTY, Ordering::Release));
            }
            AfterWrite::CrossRegion(regions) | AfterWrite::CrossRegionWithYoung { regions, .. }
                if regions.at(holder.address()) & RegionFlags::SOURCE == 0 => {}
            AfterWrite::RememberField { regions, sources, .. }
                if regions.at(holder.address()) & sources == 0 => {}
            _ => {
                // If another thread has overwritten a slot since, its own barrier covers that store.
                let after_store =
                    |slot: Address| self.access().after_store(holder, slot, self.heap.load(slot));
                self.heap.slots_in(span).for_each(after_store);
            }
        }
    }

    /// Reads the number at `offset`, with no ordering.
    #[inline(always)]
    pub fn read_at<T: Scalar>(&self, object: Obj<'_>, offset: usize) -> T {
        self.heap.memory().read(object.0.address() + offset)
    }

    /// Writes a number at `offset`, with no ordering.
    #[inline(always)]
    pub fn write_at<T: Scalar>(&self, object: Obj<'_>, offset: usize, value: T) {
        self.heap.memory().write(object.0.address() + offset, value);
    }

    /// The atomic that holds the number at `offset`, for ordered accesses.
    #[inline(always)]
    pub fn cell_at<T: Scalar>(&self, object: Obj<'_>, offset: usize) -> &T::Cell {
        self.heap.memory().cell(object.0.address() + offset)
    }
}
