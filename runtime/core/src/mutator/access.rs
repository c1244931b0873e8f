//! The access layer: every reference load and store passes through here, and so through the barriers.
//!
//! These methods take byte offsets, for virtual machines that lay out their own objects. An offset is
//! checked against the heap's bounds but not against the object's layout.

use std::sync::atomic::Ordering;

use super::{Mutator, Obj};
use crate::{Address, AfterWrite, Cards, DIRTY, ObjRef, RegionFlags, Scalar, Span, ThreadBarrier, Width};

impl Mutator {
    #[inline(always)]
    pub(super) fn is_marking(&self) -> bool {
        self.state.marking.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub(super) fn barrier<T>(&self, call: impl FnOnce(&mut dyn ThreadBarrier) -> T) -> T {
        debug_assert!(!self.state.gate.is_safe(), "the heap is used from a safe region");
        // SAFETY: a mutator that can be borrowed is running on this thread, and a barrier has no way to
        // reach its cell.
        unsafe { self.state.barrier.with(call) }
    }

    #[cold]
    #[inline(never)]
    fn call_read(&self, slot: Address, value: ObjRef) -> ObjRef {
        self.barrier(|barrier| barrier.read(self.heap, slot, value))
    }

    #[inline(never)]
    fn call_before_write(&self, holder: ObjRef, slot: Address, old: Option<ObjRef>) {
        self.barrier(|barrier| barrier.before_write(self.heap, holder, slot, old));
    }

    #[inline(never)]
    fn call_after_write(&self, holder: ObjRef, slot: Address, new: Option<ObjRef>) {
        self.barrier(|barrier| barrier.after_write(self.heap, holder, slot, new));
    }

    #[inline(always)]
    pub(super) fn load_slot(&self, slot: Address) -> Option<ObjRef> {
        let value = self.heap.load(slot)?;
        Some(if self.read_barrier { self.call_read(slot, value) } else { value })
    }

    #[inline(always)]
    fn before_write(&self, holder: ObjRef, slot: Address) {
        if self.is_marking() {
            self.call_before_write(holder, slot, self.heap.load(slot));
        }
    }

    #[inline(always)]
    pub(super) fn after_write(&self, holder: ObjRef, slot: Address, new: Option<ObjRef>) {
        match &self.after_write {
            AfterWrite::MarkCard(cards) => cards.of(slot).store(DIRTY, Ordering::Release),
            AfterWrite::CrossRegion(regions) => {
                if new.is_some_and(|new| regions.watches(slot, new.address())) {
                    self.call_after_write(holder, slot, new);
                }
            }
            AfterWrite::Call => self.call_after_write(holder, slot, new),
            AfterWrite::Nothing => {}
        }
    }

    #[inline(always)]
    fn store_slot(&self, holder: ObjRef, slot: Address, value: Option<ObjRef>) {
        self.before_write(holder, slot);
        self.heap.store(slot, value);
        self.after_write(holder, slot, value);
    }

    /// Loads the reference at `offset`.
    #[inline(always)]
    pub fn load_at(&self, object: Obj<'_>, offset: usize) -> Option<Obj<'_>> {
        self.load_slot(object.0.address() + offset).map(|value| self.adopt(value))
    }

    /// Stores a reference at `offset`.
    #[inline(always)]
    pub fn store_at(&self, object: Obj<'_>, offset: usize, value: Option<Obj<'_>>) {
        self.store_slot(object.0, object.0.address() + offset, value.map(Obj::raw));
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
        loop {
            // The field may hold another name for `expected`, which only the read barrier can tell.
            let stored = self.heap.load(slot);
            let held =
                if self.read_barrier { stored.map(|stored| self.call_read(slot, stored)) } else { stored };
            if held != expected {
                std::sync::atomic::fence(Ordering::SeqCst);
                return held.map(|held| self.adopt(held));
            }
            if self.is_marking() {
                self.call_before_write(object.0, slot, stored);
            }
            if self.heap.compare_exchange(slot, stored, value) == stored {
                self.after_write(object.0, slot, value);
                return held.map(|held| self.adopt(held));
            }
        }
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
        let heap = self.heap;
        let (source, step) = (from.0.address() + from_offset, heap.width().bytes());
        let target = Span::sized(to.0.address() + to_offset, count * step);
        let backwards = source < target.start;
        let order = |index| if backwards { count - 1 - index } else { index };
        let bulk = !self.is_marking() && !self.read_barrier;
        match &self.after_write {
            AfterWrite::Nothing | AfterWrite::MarkCard(_) | AfterWrite::CrossRegion(_) if bulk => {
                crate::with_width!(heap => {
                    let step = heap.width().bytes();
                    let copy = |index: usize| heap.store(target.start + index * step, heap.load(source + index * step));
                    if backwards { (0..count).rev().for_each(copy) } else { (0..count).for_each(copy) }
                });
                self.after_copy(to.0, target);
            }
            _ => (0..count).map(order).for_each(|index| {
                self.store_slot(to.0, target.start + index * step, self.load_slot(source + index * step));
            }),
        }
    }

    /// The barrier for the adjacent slots in `span`, which have all been written.
    fn after_copy(&self, holder: ObjRef, span: Span) {
        match &self.after_write {
            AfterWrite::MarkCard(cards) => {
                cards[Cards::range(span)].iter().for_each(|card| card.store(DIRTY, Ordering::Release));
            }
            AfterWrite::CrossRegion(regions) if regions.at(holder.address()) & RegionFlags::SOURCE != 0 => {
                // If another thread has overwritten a slot since, its own barrier covers that store.
                self.heap
                    .slots_in(span)
                    .for_each(|slot| self.after_write(holder, slot, self.heap.load(slot)));
            }
            _ => {}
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
