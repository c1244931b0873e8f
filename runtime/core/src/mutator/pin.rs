//! Keeping an object in place, so that native code can use its address.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Mutator;
use crate::thread::ThreadState;
use crate::{Handle, Local, RootSlot, Runtime};

/// Keeps an object alive and in place, until dropped. See [`Mutator::pin`].
pub struct Pinned {
    object: Local,
    thread: Arc<ThreadState>,
    runtime: Runtime,
}

impl Mutator {
    /// Keeps an object where it is, even while this thread is in a safe region. Other threads run on, but those
    /// that need a collection stall until the pin is dropped.
    ///
    /// It returns `None` if one is stalled already, since more pins could starve it: use a copy instead. A
    /// collection that this thread itself runs cannot wait, and may move the object.
    pub fn pin(&mut self, object: &impl Handle) -> Option<Pinned> {
        let (runtime, thread) = (self.runtime.clone(), self.state.clone());
        let locker = &runtime.shared.gc_locker;
        if !locker.try_pin(thread.pins.load(Relaxed) != 0) {
            self.blocking(|| locker.await_imminent_collection());
            if !locker.try_pin(false) {
                return None;
            }
        }
        thread.pins.fetch_add(1, Relaxed);
        Some(Pinned { object: self.local(self.get(object)), thread, runtime })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.thread.pins.fetch_sub(1, Relaxed);
        self.runtime.shared.gc_locker.unpin();
    }
}

impl Handle for Pinned {
    fn slot(&self) -> &RootSlot {
        self.object.slot()
    }

    fn belongs_to(&self, mutator: &Mutator) -> bool {
        self.object.belongs_to(mutator)
    }
}
