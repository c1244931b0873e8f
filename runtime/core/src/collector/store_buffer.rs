//! The *sequential store buffer* of Hosking, Moss and Stefanović, "A Comparative Performance Evaluation of Write Barrier
//! Implementations" (OOPSLA 1992), in front of a [`SlotSet`].
//!
//! Adding to the set takes a cache miss and an atomic operation, which waits for all of the program's own misses. The
//! buffer takes two plain stores, and is emptied with the misses overlapping.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicUsize, fence};

use super::SlotSet;
use crate::{Address, platform};

/// The fields that one thread has yet to add to the set. The safepoint protocol orders the accesses.
#[repr(C)]
pub(crate) struct StoreBuffer {
    pub(crate) count: AtomicUsize,
    pub(crate) fields: [AtomicUsize; Self::CAPACITY],
}

impl StoreBuffer {
    pub(crate) const CAPACITY: usize = 64;

    pub(crate) fn new() -> Self {
        Self { count: AtomicUsize::new(0), fields: [const { AtomicUsize::new(0) }; Self::CAPACITY] }
    }

    /// Adds a field to a buffer that is not full, and returns whether it is now.
    #[inline(always)]
    pub(crate) fn push(&self, field: Address) -> bool {
        let count = self.count.load(Relaxed);
        self.fields[count].store(field.offset(), Relaxed);
        self.count.store(count + 1, Relaxed);
        count + 1 == Self::CAPACITY
    }

    /// Moves the fields into `set`.
    #[inline]
    pub(crate) fn drain(&self, set: &SlotSet) {
        let fields =
            self.fields[..self.count.load(Relaxed)].iter().map(|field| Address::new(field.load(Relaxed)));
        if fields.len() == 0 {
            return;
        }
        fields.clone().for_each(|field| platform::prefetch_to_write(set.bits.bit(field).0));
        // A field that is found in the set is not added. Whoever takes it out later must see what has been stored in it.
        fence(SeqCst);
        fields.for_each(|field| set.insert(field));
        self.count.store(0, Relaxed);
    }
}
