//! The slow paths of the load barrier and the store barrier.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{
    Address, Heap, ObjRef, RootSlot, Slot, SlotBits, Span, Strength, ThreadBarrier, Wide, Width,
};

use super::Zgc;
use super::colours::{OLD_BITS, REMEMBERED_BITS, YOUNG_BITS};
use crate::parts::concurrent::GreyQueue;
use crate::parts::concurrent::flag::{OLD, YOUNG};
use crate::parts::concurrent::forwarding::Forwarding;

impl Zgc {
    /// The table that knows where `object` is, if the colour of `bits` says that it may have moved. Its page may be in
    /// use again, so the address alone cannot tell.
    #[inline(always)]
    pub(super) fn table_for(&self, bits: SlotBits, object: ObjRef) -> Option<&Forwarding> {
        let (stale, [young, old]) = (self.colours.stale(bits), &self.forwarding);
        if stale & YOUNG_BITS != 0 && young.covers(object) {
            return Some(young);
        }
        (stale & OLD_BITS != 0 && old.covers(object)).then_some(old)
    }

    /// The object that `bits` mean, which is moved first if that is due. A scan of the roots is no access: it runs on a
    /// background thread, or is a stall already.
    #[inline(always)]
    fn remap(&self, heap: Heap<'_>, bits: SlotBits, is_access: bool) -> Option<ObjRef> {
        let object = bits.object()?;
        let Some(table) = self.table_for(bits, object) else { return Some(object) };
        Some(table.place(object).unwrap_or_else(|| self.relocate_for_barrier(heap, table, object, is_access)))
    }

    /// Replaces `bits` in `slot` with a good reference to `object`, unless the slot has changed. Returns `object`.
    #[inline(always)]
    pub(super) fn heal<W: Width>(
        &self,
        heap: Heap<'_, W>,
        slot: Slot<'_>,
        bits: SlotBits,
        object: Option<ObjRef>,
    ) -> Option<ObjRef> {
        let colour = object.map_or(REMEMBERED_BITS, |object| {
            self.colours.healed(self.engine.pages.flags_at(object.address()))
        });
        slot.heal(heap, bits, SlotBits::plain(object).with_colour(colour));
        object
    }
}

pub(super) struct Barrier {
    gc: Arc<Zgc>,
    queue: GreyQueue,
}

impl Barrier {
    pub(super) fn new(gc: Arc<Zgc>) -> Self {
        Self { gc, queue: GreyQueue::default() }
    }

    fn load_root(&mut self, heap: Heap<'_>, root: &RootSlot) -> Option<ObjRef> {
        let bits = root.bits();
        if self.gc.colours.stale(bits) == 0 {
            return bits.object();
        }
        self.gc.heal(heap, Slot::Root(root), bits, self.gc.remap(heap, bits, false))
    }
}

impl ThreadBarrier for Barrier {
    fn read(
        &mut self,
        heap: Heap<'_>,
        slot: Slot<'_>,
        bits: SlotBits,
        _: Option<Strength>,
    ) -> Option<ObjRef> {
        self.gc.heal(heap.with_width(Wide), slot, bits, self.gc.remap(heap, bits, true))
    }

    fn before_write(&mut self, heap: Heap<'_>, _: ObjRef, slot: Address, _: Option<ObjRef>) {
        let flags = self.gc.engine.pages.flags_at(slot);
        if flags & OLD != 0 {
            self.gc.remember(slot);
        }
        if self.gc.engine.marking.must_log(flags)
            && let Some(overwritten) = self.gc.remap(heap, heap.with_width(Wide).load_bits(slot), true)
        {
            self.keep_alive(heap, overwritten);
        }
    }

    /// Most copies fill a new array, whose stores need nothing.
    fn before_copy(&mut self, heap: Heap<'_>, from: Span, holder: ObjRef, _: Span) -> bool {
        let (wide, flags) = (heap.with_width(Wide), self.gc.engine.pages.flags_at(holder.address()));
        if flags & OLD != 0 || self.gc.engine.marking.must_log(flags) {
            return false;
        }
        for slot in wide.slots_in(from) {
            let bits = wide.load_bits(slot);
            if self.gc.colours.stale(bits) != 0 && bits.object().is_some() {
                self.read(heap, Slot::Field(slot), bits, None);
            }
        }
        true
    }

    #[inline]
    fn keep_alive(&mut self, _: Heap<'_>, object: ObjRef) {
        self.gc.engine.marking.keep_alive(&mut self.queue, object);
    }

    fn shared_root(&mut self, heap: Heap<'_>, root: &RootSlot) {
        if let Some(object) = self.load_root(heap, root) {
            self.keep_alive(heap, object);
        }
    }

    fn minor_root(&mut self, heap: Heap<'_>, root: &RootSlot) {
        let object = self.load_root(heap, root);
        if let Some(young) =
            object.filter(|object| self.gc.engine.pages.flags_at(object.address()) & YOUNG != 0)
        {
            self.keep_alive(heap, young);
        }
    }

    fn thread_root(&mut self, heap: Heap<'_>, object: ObjRef) -> ObjRef {
        let bits = SlotBits::plain(Some(object)).with_colour(self.gc.root_colours.load(Relaxed));
        let object = self.gc.remap(heap, bits, false).expect("it is not null");
        self.keep_alive(heap, object);
        object
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.gc.engine.marking.flush(&mut self.queue);
    }
}
