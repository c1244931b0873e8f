//! The queue of references that collections have cleared or found due, and that await a mutator.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex};

use crate::{ObjRef, RootSlot};

#[derive(Default)]
pub(crate) struct Pending {
    queue: Mutex<VecDeque<RootSlot>>,
    filled: Condvar,
}

impl Pending {
    pub(super) fn extend(&self, references: Vec<ObjRef>) {
        self.queue.lock().extend(references.into_iter().map(|reference| RootSlot::new(Some(reference))));
    }

    pub(crate) fn for_each(&self, visit: impl FnMut(&RootSlot)) {
        self.queue.lock().iter().for_each(visit);
    }

    pub(crate) fn pop(&self) -> Option<ObjRef> {
        self.queue.lock().pop_front()?.get()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.queue.lock().is_empty()
    }

    pub(crate) fn wait(&self) {
        self.filled.wait_while(&mut self.queue.lock(), |queue| queue.is_empty());
    }

    /// Called after a pause, so that no waiter competes with it.
    pub(crate) fn notify(&self) {
        if !self.is_empty() {
            self.filled.notify_all();
        }
    }
}
