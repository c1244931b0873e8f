//! The part of a thread that others see: a stopper reads and changes it while its owner is stopped.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crate::lock::Locker;
use crate::log::BufferCounts;
use crate::roots::RootTable;
use crate::safepoint::Gate;
use crate::{Address, Frames, Heap, RootSlot, ShapeId, Span, ThreadBarrier};

/// A thread's allocation buffer, already zeroed. The safepoint protocol orders the accesses.
#[derive(Default)]
pub(crate) struct Tlab {
    pub(crate) cursor: AtomicUsize,
    pub(crate) limit: AtomicUsize,
    /// The bytes that the thread has been given, less those that it gave up.
    taken: AtomicU64,
    pub(crate) counts: BufferCounts,
}

impl Tlab {
    #[inline(always)]
    pub(crate) fn bump(&self, bytes: usize) -> Option<Address> {
        let cursor = self.cursor.load(Relaxed);
        (cursor + bytes <= self.limit.load(Relaxed)).then(|| {
            self.cursor.store(cursor + bytes, Relaxed);
            Address::new(cursor)
        })
    }

    pub(crate) fn remaining(&self) -> Span {
        Span::new(Address::new(self.cursor.load(Relaxed)), Address::new(self.limit.load(Relaxed)))
    }

    /// Fills what is left with dead objects, and goes on in `next`.
    pub(crate) fn replace(&self, heap: Heap<'_>, next: Span) {
        heap.fill(self.remaining());
        self.counts.refilled(self.remaining().len(), next.len());
        self.taken.store(self.allocated() + next.len() as u64, Relaxed);
        self.cursor.store(next.start.offset(), Relaxed);
        self.limit.store(next.end.offset(), Relaxed);
    }

    pub(crate) fn count_outside(&self, bytes: usize) {
        self.counts.allocated_outside();
        self.taken.store(self.taken.load(Relaxed) + bytes as u64, Relaxed);
    }

    /// The bytes allocated so far. It is approximate while the owner runs on another thread.
    pub(crate) fn allocated(&self) -> u64 {
        let Span { start, end } = self.remaining();
        self.taken.load(Relaxed).saturating_sub(end.offset().saturating_sub(start.offset()) as u64)
    }
}

/// A thread's barrier, which one party at a time may use: its running owner, or its stopper.
pub(crate) struct BarrierCell(UnsafeCell<Box<dyn ThreadBarrier>>);

// SAFETY: `with` is the only access, and its callers take turns.
unsafe impl Sync for BarrierCell {}

impl BarrierCell {
    /// # Safety
    /// The caller is the thread's running owner or has stopped it, and `use_barrier` does not come back here.
    #[inline]
    pub(crate) unsafe fn with<T>(&self, use_barrier: impl FnOnce(&mut dyn ThreadBarrier) -> T) -> T {
        // SAFETY: by the caller's promise nothing else refers to the barrier.
        use_barrier(unsafe { &mut **self.0.get() })
    }
}

/// Aligned so that no two threads' hot fields share a cache line.
#[repr(C, align(128))]
pub(crate) struct ThreadState {
    pub(crate) gate: Gate,
    /// Whether the before-write and keep-alive barriers are on.
    pub(crate) marking: AtomicBool,
    pub(crate) tlab: Tlab,
    pub(crate) locker: Locker,
    pub(crate) barrier: BarrierCell,
    pub(crate) locals: Arc<RootTable>,
    pub(crate) frames: OnceLock<Arc<dyn Frames>>,
    /// How many of the [GC locker](crate::gc_locker)'s pins are this thread's.
    pub(crate) pins: AtomicUsize,
    /// False for a collector's background thread.
    pub(crate) is_mutator: bool,
}

impl ThreadState {
    pub(crate) fn new(barrier: Box<dyn ThreadBarrier>, locker: Locker, is_mutator: bool) -> Self {
        Self {
            gate: Gate::safe(),
            marking: AtomicBool::new(false),
            tlab: Tlab::default(),
            locker,
            barrier: BarrierCell(UnsafeCell::new(barrier)),
            locals: Arc::default(),
            frames: OnceLock::new(),
            pins: AtomicUsize::new(0),
            is_mutator,
        }
    }

    pub(crate) fn visit_roots(&self, slot: &mut dyn FnMut(&RootSlot), running: &mut dyn FnMut(ShapeId)) {
        self.locals.for_each(&mut *slot);
        slot(&self.locker.subject);
        self.locker.records.with(|records| records.iter().for_each(|record| slot(&record.object)));
        if let Some(frames) = self.frames.get() {
            frames.visit(slot, running);
        }
    }

    /// Gives up the allocation buffer, and flushes the barrier.
    ///
    /// # Safety
    /// The caller is the thread's running owner, or has stopped it.
    pub(crate) unsafe fn settle(&self, heap: Heap<'_>) {
        self.tlab.replace(heap, Span::default());
        // SAFETY: by the caller's promise; a barrier has no way to reach its cell.
        unsafe { self.barrier.with(|barrier| barrier.flush(heap)) }
    }
}
