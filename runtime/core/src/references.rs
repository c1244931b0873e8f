//! Soft, weak, final and phantom references and weak handles, processed once for all collectors.
//!
//! After the strong trace:
//! 1. Referents of soft references that are to be kept, and of spent final references, are traced.
//! 2. Soft and weak references to objects still unreached are cleared.
//! 3. Final references to unreached objects become pending, and their referents are traced.
//! 4. Soft and weak references first met in that trace go through steps 1 and 2.
//! 5. Phantom references, weak handles and anchors of objects still unreached are cleared.
//!
//! A reference that is cleared or made pending joins a queue, which is a strong root until a mutator
//! takes it with [`Mutator::take_pending`](crate::Mutator::take_pending).

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::{Address, Heap, ObjRef, RootSlot, Strength, World};

/// Which soft references a collection clears, among those whose referent is not strongly reachable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoftRule {
    /// None.
    Keep,
    /// Those that, at the previous collection, had not been read for longer than this.
    ClearIdle(Duration),
    /// All.
    Clear,
}

/// A collector's trace, as reference processing drives it.
pub trait Tracer {
    /// Where `object` is now, if the trace has reached it or this collection does not cover it. `object`
    /// may already be the new place.
    fn survivor(&mut self, object: ObjRef) -> Option<ObjRef>;

    /// Keeps `object` alive, and returns where it is now. Its fields can wait for [`drain`](Self::drain).
    fn trace(&mut self, object: ObjRef) -> ObjRef;

    /// Completes the trace. Returns the reference objects met since the last call, at their new places;
    /// one may come twice.
    fn drain(&mut self) -> Vec<ObjRef>;

    /// Tells that the referent in `slot` stays, and is now at `target`: an edge that may need remembering.
    fn kept(&mut self, _slot: Address, _target: ObjRef) {}
}

/// References that await a mutator.
#[derive(Default)]
pub(crate) struct Pending {
    queue: Mutex<VecDeque<RootSlot>>,
    filled: Condvar,
}

impl Pending {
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

struct Processor<'a> {
    heap: Heap<'a>,
    tracer: &'a mut dyn Tracer,
    soft: SoftRule,
    clock: u64,
    /// References whose fate is open, by strength.
    open: [Vec<ObjRef>; 4],
    pending: Vec<ObjRef>,
}

impl Processor<'_> {
    fn state_word(&self, reference: ObjRef) -> Address {
        reference.address() + self.heap.layout_of(reference).state_offset()
    }

    fn holds_strongly(&self, reference: ObjRef, strength: Strength) -> bool {
        let state = || self.heap.memory().read::<u64>(self.state_word(reference));
        match (strength, self.soft) {
            (Strength::Soft, SoftRule::Keep) => true,
            (Strength::Soft, SoftRule::ClearIdle(limit)) => {
                u128::from(self.clock.saturating_sub(state())) <= limit.as_millis()
            }
            (Strength::Final, _) => state() != 0,
            _ => false,
        }
    }

    fn keep(&mut self, slot: Address, target: ObjRef) {
        self.heap.store(slot, Some(target));
        self.tracer.kept(slot, target);
    }

    fn trace_referent(&mut self, reference: ObjRef) {
        let slot = self.heap.referent_slot(reference);
        if let Some(referent) = self.heap.load(slot) {
            let target = self.tracer.trace(referent);
            self.keep(slot, target);
        }
    }

    /// Updates a referent that has been reached; returns whether there is one that has not.
    fn is_unreached(&mut self, reference: ObjRef) -> bool {
        let slot = self.heap.referent_slot(reference);
        let Some(referent) = self.heap.load(slot) else { return false };
        self.tracer.survivor(referent).map(|target| self.keep(slot, target)).is_none()
    }

    /// Step 1, to a fixed point.
    fn gather(&mut self) {
        let mut traced = true;
        while std::mem::take(&mut traced) {
            for reference in self.tracer.drain() {
                let strength =
                    self.heap.layout_of(reference).strength().expect("only references are discovered");
                if !self.is_unreached(reference) {
                } else if self.holds_strongly(reference, strength) {
                    self.trace_referent(reference);
                    traced = true;
                } else {
                    self.open[strength as usize].push(reference);
                }
            }
        }
    }

    fn clear(&mut self, strength: Strength) {
        for reference in std::mem::take(&mut self.open[strength as usize]) {
            if self.is_unreached(reference) {
                self.heap.store(self.heap.referent_slot(reference), None);
                self.pending.push(reference);
            }
        }
    }

    /// Step 3. All are judged before any is traced, so objects that reach each other are finalized together.
    fn finalize(&mut self) {
        let first = self.pending.len();
        for reference in std::mem::take(&mut self.open[Strength::Final as usize]) {
            if !self.holds_strongly(reference, Strength::Final) && self.is_unreached(reference) {
                self.heap.memory().write(self.state_word(reference), 1u64);
                self.pending.push(reference);
            }
        }
        (first..self.pending.len()).for_each(|index| self.trace_referent(self.pending[index]));
    }
}

impl World<'_> {
    /// Completes the trace, settles the fate of every reference object that it met, and updates or clears
    /// weak handles and anchors.
    pub fn process_references(&self, tracer: &mut dyn Tracer, soft: SoftRule) {
        let clock = self.shared.soft_clock.load(Ordering::Relaxed);
        let mut processor = Processor {
            heap: self.heap(),
            tracer,
            soft,
            clock,
            open: Default::default(),
            pending: Vec::new(),
        };
        loop {
            processor.gather();
            processor.clear(Strength::Soft);
            processor.clear(Strength::Weak);
            if processor.open[Strength::Final as usize].is_empty() {
                break;
            }
            processor.finalize();
        }
        processor.clear(Strength::Phantom);

        let Processor { tracer, pending, .. } = processor;
        let mut sweep = |slot: &RootSlot| {
            if let Some(object) = slot.get() {
                slot.set(tracer.survivor(object));
            }
        };
        self.shared.weaks.for_each(&mut sweep);
        let shapes = self.shared.storage.shapes.defined().iter();
        shapes.filter(|entry| entry.layout().is_unloadable()).for_each(|entry| sweep(&entry.anchor));
        self.count("references made pending", pending.len() as u64);
        self.shared
            .pending
            .queue
            .lock()
            .extend(pending.into_iter().map(|reference| RootSlot::new(Some(reference))));
    }
}
