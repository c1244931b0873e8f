//! The slow paths of the two write barriers, with one thread's buffers.

use std::sync::Arc;

use gclab_core::{Address, Heap, ObjRef, ThreadBarrier};

use super::Shared;

pub(super) struct Barrier {
    shared: Arc<Shared>,
    /// Objects that may have been in the snapshot, and whose path from the roots may have been cut.
    overwritten: Vec<ObjRef>,
    /// Tenured slots that have been given a reference into a tenured region with a remembered set.
    logged: Vec<Address>,
}

impl Barrier {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, overwritten: Vec::new(), logged: Vec::new() }
    }

    /// Marks are looked up only here, a buffer at a time, so that the cache misses overlap.
    fn hand_over_overwritten(&mut self) {
        if !self.overwritten.is_empty() {
            self.shared.snapshot.shade(self.overwritten.drain(..));
        }
    }
}

impl ThreadBarrier for Barrier {
    fn before_write(&mut self, heap: Heap<'_>, _: ObjRef, _: Address, old: Option<ObjRef>) {
        if let Some(old) = old {
            self.keep_alive(heap, old);
        }
    }

    fn keep_alive(&mut self, _: Heap<'_>, object: ObjRef) {
        if self.shared.snapshot.covers(object.address()) {
            self.overwritten.push(object);
            if self.overwritten.len() >= self.shared.overwritten_per_buffer {
                self.hand_over_overwritten();
            }
        }
    }

    fn after_write(&mut self, heap: Heap<'_>, _: ObjRef, slot: Address, _: Option<ObjRef>) {
        let shared = &*self.shared;
        if self.logged.last() != Some(&slot) {
            self.logged.push(slot);
            if self.logged.len() >= shared.logged_per_buffer {
                let next = Vec::with_capacity(self.logged.len());
                shared.submit_log(heap, std::mem::replace(&mut self.logged, next));
            }
        }
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.hand_over_overwritten();
        self.shared.log.push(std::mem::take(&mut self.logged));
    }
}
