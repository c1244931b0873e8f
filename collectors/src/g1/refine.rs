//! Refinement: sorting the slots that barriers and pauses have logged into remembered sets.
//!
//! ```text
//!   a barrier, or a pause ──▶ buffer ──▶ the log ──▶ a background thread, or the next pause ──▶ sets
//!                                └── while the log is over its limit: the mutator itself ──────▶ sets
//! ```
//!
//! Refinement reads each slot anew, and races with stores to it. Whichever reference it sees, a later store
//! logs the slot again.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Heap};
use parking_lot::Mutex;

use super::Shared;
use super::regions::State;

/// Waking a thread for fewer slots would cost more than refining them.
const WORTH_WAKING: usize = 8192;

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
    pub(super) fn push(&self, slots: Vec<Address>) -> usize {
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

    pub(super) fn waiting(&self) -> usize {
        self.waiting.load(Relaxed)
    }

    pub(super) fn total(&self) -> usize {
        self.total.load(Relaxed)
    }

    pub(super) fn to_vec(&self) -> Vec<Address> {
        self.buffers.lock().concat()
    }

    pub(super) fn set_limit(&self, slots: usize) {
        self.limit.store(slots, Relaxed);
    }
}

impl Shared {
    /// Takes a mutator's full buffer.
    pub(super) fn submit_log(&self, heap: Heap<'_>, slots: Vec<Address>) {
        let limit = self.log.limit.load(Relaxed);
        if self.log.waiting() >= limit {
            self.log.total.fetch_add(slots.len(), Relaxed);
            self.events.stall("Refinement", || self.refine(heap, &slots));
            return self.events.count("slots refined by mutators", slots.len() as u64);
        }
        let (added, threshold) = (slots.len(), WORTH_WAKING.min(limit / 4));
        let before = self.log.push(slots);
        if (before..before + added).contains(&threshold) {
            self.waker.wake();
        }
    }

    /// Refines about `budget` slots from the log, and returns how many.
    pub(super) fn refine_log(&self, heap: Heap<'_>, budget: usize) -> usize {
        let mut done = 0;
        while done < budget
            && let Some(slots) = self.log.pop(budget - done)
        {
            self.refine(heap, &slots);
            done += slots.len();
        }
        done
    }

    fn refine(&self, heap: Heap<'_>, slots: &[Address]) {
        const AHEAD: usize = 16;
        let mut writer = self.remsets.writer(&self.regions);
        for (index, &slot) in slots.iter().enumerate() {
            heap.memory().prefetch(*slots.get(index + AHEAD).unwrap_or(&slot));
            if let Some(target) = heap.load(slot).map(|target| target.address())
                && self.regions.flags().watches(slot, target)
                && !self.regions.state_at(target).has(State::YOUNG)
            {
                writer.add(heap, slot, target);
            }
        }
    }
}
