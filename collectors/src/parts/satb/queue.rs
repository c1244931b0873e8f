//! The SATB queue: the slow path of the pre-write barrier.

use std::sync::Arc;

use gclab_core::{Address, Heap, ObjRef, ThreadBarrier};

use super::Snapshot;

/// The objects of a [`Snapshot`] to which one thread has overwritten a reference, or which it has read from a weak
/// one. It is the whole [`ThreadBarrier`] for [`BeforeWrite::WhileMarking`](gclab_core::BeforeWrite::WhileMarking).
pub struct SatbQueue {
    snapshot: Arc<Snapshot>,
    objects: Vec<ObjRef>,
    capacity: usize,
}

impl SatbQueue {
    /// An empty queue, which hands its objects to the marker whenever it holds `capacity` of them.
    pub fn new(snapshot: Arc<Snapshot>, capacity: usize) -> Self {
        Self { snapshot, objects: Vec::new(), capacity }
    }
}

impl ThreadBarrier for SatbQueue {
    #[inline]
    fn before_write(&mut self, heap: Heap<'_>, _: ObjRef, _: Address, old: Option<ObjRef>) {
        if let Some(old) = old {
            self.keep_alive(heap, old);
        }
    }

    #[inline]
    fn keep_alive(&mut self, heap: Heap<'_>, object: ObjRef) {
        if self.snapshot.covers(object.address()) {
            self.objects.push(object);
            if self.objects.len() >= self.capacity {
                self.flush(heap);
            }
        }
    }

    /// Marks are looked up only here, a queue at a time, so that the cache misses overlap. A mark that is just being
    /// set may be missed, which is harmless: the marker tests it again.
    fn flush(&mut self, _: Heap<'_>) {
        let snapshot = &*self.snapshot;
        snapshot.marker.push(self.objects.drain(..).filter(|object| snapshot.is_unreached(object.address())));
    }
}
