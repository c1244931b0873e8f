//! The slow paths of the load-reference barrier and the SATB barrier.

use std::sync::Arc;

use gclab_core::{
    Address, Heap, ObjRef, RootSlot, Slot, SlotBits, Span, Strength, ThreadBarrier, with_width,
};

use super::flag::YOUNG;
use super::{GreyQueue, ToSpace};

pub(super) struct Barrier<D> {
    gc: Arc<D>,
    queue: GreyQueue,
}

impl<D: ToSpace> Barrier<D> {
    pub(super) fn new(gc: Arc<D>) -> Self {
        Self { gc, queue: GreyQueue::default() }
    }

    fn must_log(&self, holder: ObjRef) -> bool {
        self.gc.engine().marking.must_log(self.gc.engine().pages.flags_at(holder.address()))
    }
}

impl<D: ToSpace> ThreadBarrier for Barrier<D> {
    #[inline]
    fn read(
        &mut self,
        heap: Heap<'_>,
        slot: Slot<'_>,
        bits: SlotBits,
        _: Option<Strength>,
    ) -> Option<ObjRef> {
        let (gc, object) = (&*self.gc, bits.object()?);
        if !gc.is_condemned(object) {
            return Some(object);
        }
        let place = gc.place(heap, object, matches!(slot, Slot::Field(_)));
        if place != object {
            slot.heal(heap, bits, SlotBits::plain(Some(place)));
        }
        Some(place)
    }

    fn before_write(&mut self, heap: Heap<'_>, holder: ObjRef, _: Address, old: Option<ObjRef>) {
        if let Some(old) = old.filter(|_| self.must_log(holder)) {
            self.keep_alive(heap, old);
        }
    }

    #[inline]
    fn keep_alive(&mut self, _: Heap<'_>, object: ObjRef) {
        self.gc.engine().marking.keep_alive(&mut self.queue, object);
    }

    fn minor_root(&mut self, heap: Heap<'_>, root: &RootSlot) {
        let object = self.read(heap, Slot::Root(root), root.bits(), None);
        if let Some(young) =
            object.filter(|object| self.gc.engine().pages.flags_at(object.address()) & YOUNG != 0)
        {
            self.keep_alive(heap, young);
        }
    }

    fn before_copy(&mut self, heap: Heap<'_>, from: Span, holder: ObjRef, to: Span) -> bool {
        let narrowed = heap;
        with_width!(narrowed => {
            if self.must_log(holder) {
                narrowed.slots_in(to).filter_map(|slot| narrowed.load(slot)).for_each(|old| self.keep_alive(heap, old));
            }
            if self.gc.is_forwarding() {
                for slot in narrowed.slots_in(from) {
                    self.read(heap, Slot::Field(slot), narrowed.load_bits(slot), None);
                }
            }
        });
        true
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.gc.engine().marking.flush(&mut self.queue);
    }
}
