//! The queue of references that collections have cleared or found due, and that await a mutator.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};

use crate::access::Access;
use crate::{ObjRef, RootSlot, SlotBits};

#[derive(Default)]
struct Queue {
    slots: VecDeque<RootSlot>,
    /// How many have left it, so that a position in it stays put.
    taken: usize,
}

#[derive(Default)]
pub(crate) struct Pending {
    queue: Mutex<Queue>,
    filled: Condvar,
}

impl Pending {
    pub(super) fn extend(&self, references: impl IntoIterator<Item = SlotBits>) {
        self.queue.lock().slots.extend(references.into_iter().map(RootSlot::with_bits));
    }

    pub(crate) fn for_each(&self, visit: impl FnMut(&RootSlot)) {
        self.queue.lock().slots.iter().for_each(visit);
    }

    /// Visits up to `count` references from `position` on, which it advances. Returns whether any are left.
    pub(crate) fn visit_part(
        &self,
        position: &mut usize,
        count: usize,
        visit: impl FnMut(&RootSlot),
    ) -> bool {
        let Queue { slots, taken } = &*self.queue.lock();
        let start = position.saturating_sub(*taken);
        let end = slots.len().min(start.saturating_add(count));
        slots.range(start..end).for_each(visit);
        *position = taken + end;
        end < slots.len()
    }

    pub(crate) fn pop(&self, access: Access<'_>) -> Option<ObjRef> {
        let mut queue = self.queue.lock();
        let slot = queue.slots.pop_front()?;
        queue.taken += 1;
        drop(queue);
        access.store_root(&slot, None)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.queue.lock().slots.is_empty()
    }

    pub(crate) fn wait(&self) {
        self.filled.wait_while(&mut self.queue.lock(), |queue| queue.slots.is_empty());
    }

    /// Called after a pause or a step, so that no waiter competes with a pause.
    pub(crate) fn notify(&self) {
        if !self.is_empty() {
            self.filled.notify_all();
        }
    }
}
