//! Refinement: sorting the slots that barriers and pauses have logged into remembered sets.
//!
//! ```text
//!   a barrier, or a pause ──▶ buffer ──▶ the log ──▶ a background thread, or the next pause ──▶ sets
//!                                └── while the log is over its limit: the mutator itself ──────▶ sets
//! ```
//!
//! Refinement reads each slot anew, and races with stores to it. Whichever reference it sees, a later store
//! logs the slot again.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gclab_core::{Address, Heap, ObjRef, ThreadBarrier, World};
use parking_lot::Mutex;

use super::RememberedSets;
use crate::parts::Gang;

/// Waking a thread for fewer slots would cost more than refining them.
const WORTH_WAKING: usize = 8192;
/// How many slots one worker of a pause refines at a time.
const SLOTS_PER_TASK: usize = 4096;
/// Refinement fetches each slot this many turns before it reads it.
const AHEAD: usize = 16;

/// Slots that await refinement. The log is emptied before a pause frees anything, so they are still slots.
#[derive(Default)]
pub(super) struct SlotLog {
    buffers: Mutex<Vec<Vec<Address>>>,
    waiting: AtomicUsize,
    /// The slots that have ever been logged.
    total: AtomicUsize,
    limit: AtomicUsize,
}

impl SlotLog {
    /// Returns how many slots were waiting before.
    fn push(&self, slots: Vec<Address>) -> usize {
        if slots.is_empty() {
            return self.waiting();
        }
        self.total.fetch_add(slots.len(), Relaxed);
        let before = self.waiting.fetch_add(slots.len(), Relaxed);
        self.buffers.lock().push(slots);
        before
    }

    /// Takes at least one slot if there is any, and at most `most`.
    pub(super) fn pop(&self, most: usize) -> Option<Vec<Address>> {
        let mut buffers = self.buffers.lock();
        let last = buffers.last_mut()?;
        let slots = if last.len() > most { last.split_off(last.len() - most) } else { buffers.pop()? };
        self.waiting.fetch_sub(slots.len(), Relaxed);
        Some(slots)
    }

    fn waiting(&self) -> usize {
        self.waiting.load(Relaxed)
    }

    pub(super) fn total(&self) -> usize {
        self.total.load(Relaxed)
    }

    pub(super) fn to_vec(&self) -> Vec<Address> {
        self.buffers.lock().concat()
    }
}

/// The slots that one thread's post-write barrier has logged. It is the whole [`ThreadBarrier`] for
/// [`RememberedSets::barrier`].
pub struct SlotBuffer {
    sets: Arc<RememberedSets>,
    slots: Vec<Address>,
    capacity: usize,
}

impl SlotBuffer {
    /// An empty buffer, which hands its slots over whenever it holds `capacity` of them.
    pub fn new(sets: Arc<RememberedSets>, capacity: usize) -> Self {
        Self { sets, slots: Vec::new(), capacity }
    }
}

impl ThreadBarrier for SlotBuffer {
    #[inline]
    fn after_write(&mut self, heap: Heap<'_>, _: ObjRef, slot: Address, _: Option<ObjRef>) {
        if self.slots.last() != Some(&slot) {
            self.slots.push(slot);
            if self.slots.len() >= self.capacity {
                let full = std::mem::replace(&mut self.slots, Vec::with_capacity(self.capacity));
                self.sets.submit(heap, full);
            }
        }
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.sets.log(std::mem::take(&mut self.slots));
    }
}

impl RememberedSets {
    /// Adds slots to the log, however long that is.
    pub fn log(&self, slots: Vec<Address>) {
        self.log.push(slots);
    }

    /// Sets how many slots may wait in the log. Beyond that, mutators refine their own.
    pub fn set_log_limit(&self, slots: usize) {
        self.log.limit.store(slots, Relaxed);
    }

    /// Takes a mutator's full buffer.
    fn submit(&self, heap: Heap<'_>, slots: Vec<Address>) {
        let limit = self.log.limit.load(Relaxed);
        let added = slots.len();
        if self.log.waiting() >= limit {
            self.log.total.fetch_add(added, Relaxed);
            self.events.stall("Refinement", || self.refine_slots(heap, &slots));
            self.events.count("slots refined by mutators", added as u64);
            return;
        }
        let before = self.log.push(slots);
        if (before..before + added).contains(&WORTH_WAKING.min(limit / 4)) {
            self.waker.wake();
        }
    }

    /// Refines about `budget` slots from the log, and returns how many.
    pub fn refine(&self, heap: Heap<'_>, budget: usize) -> usize {
        let mut done = 0;
        while done < budget
            && let Some(slots) = self.log.pop(budget - done)
        {
            self.refine_slots(heap, &slots);
            done += slots.len();
        }
        done
    }

    /// Completes the sets by refining all that is logged. A pause does this before it frees or evacuates any region.
    /// Returns how many slots that took and how long, if there were any.
    pub fn close_epoch(&self, world: &World<'_>, gang: &Gang) -> Option<(usize, Duration)> {
        let slots = self.log.waiting();
        let refined = (slots != 0).then(|| {
            let phase = world.phase("Refine Logged Slots");
            gang.for_each(slots.div_ceil(SLOTS_PER_TASK), |_, _| self.refine(world.heap(), SLOTS_PER_TASK));
            world.count("slots refined in pauses", slots as u64);
            (slots, phase.elapsed())
        });
        self.sets.next_epoch();
        refined
    }

    fn refine_slots(&self, heap: Heap<'_>, slots: &[Address]) {
        let mut writer = self.sets.writer(&self.regions);
        for (index, &slot) in slots.iter().enumerate() {
            heap.memory().prefetch(*slots.get(index + AHEAD).unwrap_or(&slot));
            if let Some(target) = heap.load(slot).map(ObjRef::address)
                && self.regions.flags().watches(slot, target)
                && !self.is_young(target)
            {
                writer.add(heap, slot, target);
            }
        }
    }
}
