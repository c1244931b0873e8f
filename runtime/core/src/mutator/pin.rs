//! Keeping an object in place, so that native code can use its address.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Mutator;
use crate::thread::ThreadState;
use crate::{Handle, Local, ObjRef, Runtime};

/// Keeps an object alive and in place, until dropped. See [`Mutator::pin`].
pub struct Pinned {
    object: Local,
    keeper: Keeper,
    runtime: Runtime,
}

/// What keeps an object in place.
enum Keeper {
    Collector(ObjRef),
    GcLocker(Arc<ThreadState>),
}

impl Mutator {
    /// Keeps an object where it is, even while this thread is in a safe region. If the collector cannot
    /// [pin](crate::Collector::pin) it, threads that need a collection stall until the pin is dropped.
    ///
    /// It returns `None` if one is stalled already, since more pins could starve it: use a copy instead. A
    /// collection that this thread itself runs cannot wait, and may move the object.
    pub fn pin(&mut self, object: &impl Handle) -> Option<Pinned> {
        if let Some(pinned) = self.pin_alone(object) {
            return Some(pinned);
        }
        let (runtime, thread) = (self.runtime.clone(), self.state.clone());
        let locker = &runtime.shared.gc_locker;
        if !locker.try_pin(thread.pins.load(Relaxed) != 0) {
            self.blocking(|| locker.await_imminent_collection());
            if !locker.try_pin(false) {
                return None;
            }
        }
        thread.pins.fetch_add(1, Relaxed);
        Some(Pinned { object: self.local(self.get(object)), keeper: Keeper::GcLocker(thread), runtime })
    }

    /// Like [`pin`](Self::pin), but only if the collector can, so that no collection is held up.
    pub fn pin_alone(&self, object: &impl Handle) -> Option<Pinned> {
        let object = self.get(object);
        self.shared().collector.pin(self.heap, object.0).then(|| Pinned {
            object: self.local(object),
            keeper: Keeper::Collector(object.0),
            runtime: self.runtime.clone(),
        })
    }
}

impl Pinned {
    /// The handle that keeps the object alive.
    pub fn handle(&self) -> &Local {
        &self.object
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        match &self.keeper {
            Keeper::Collector(object) => self.runtime.shared.collector.unpin(self.runtime.heap(), *object),
            Keeper::GcLocker(thread) => {
                thread.pins.fetch_sub(1, Relaxed);
                self.runtime.shared.gc_locker.unpin();
            }
        }
    }
}
