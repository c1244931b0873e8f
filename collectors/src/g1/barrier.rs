//! The slow paths of the two write barriers.

use gclab_core::{Address, Heap, ObjRef, ThreadBarrier};

use crate::parts::{SatbQueue, SlotBuffer};

/// One thread's buffers: for the pre-write barrier, and for the post-write barrier.
pub(super) struct Barrier {
    pub(super) satb: SatbQueue,
    pub(super) slots: SlotBuffer,
}

impl ThreadBarrier for Barrier {
    fn before_write(&mut self, heap: Heap<'_>, holder: ObjRef, slot: Address, old: Option<ObjRef>) {
        self.satb.before_write(heap, holder, slot, old);
    }

    fn keep_alive(&mut self, heap: Heap<'_>, object: ObjRef) {
        self.satb.keep_alive(heap, object);
    }

    fn after_write(&mut self, heap: Heap<'_>, holder: ObjRef, slot: Address, new: Option<ObjRef>) {
        self.slots.after_write(heap, holder, slot, new);
    }

    fn flush(&mut self, heap: Heap<'_>) {
        self.satb.flush(heap);
        self.slots.flush(heap);
    }
}
