//! Reference processing beside the mutators, in bounded steps.
//!
//! A weak read keeps its object alive, so the trace is complete only while no mutator can make one. A pause
//! therefore *seals* the references: from then on, a weak read of an object that the trace has not reached gives
//! null. To the program they have all been cleared at that instant, and the steps only catch up.
//!
//! ```text
//!            a pause, if no final reference is open
//!   Open ------------------------------------------------------------------------> All
//!   | ^ ^                                                                           |
//!   | | +---------------- a step: references, anchors and weak handles are cleared -+
//!   | +------------------ a step: soft and weak references are cleared, and the
//!   v                             referents of due final references made grey
//!   Weak    a pause, if one is
//! ```
//!
//! A finalizer may revive what phantom references, weak handles and anchors hold, so those stay readable under
//! `Weak`. Reading one of an unreached object would spoil the verdicts still to come, so the reader finishes them first.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::Mutex;

use super::spend;
use crate::access::Access;
use crate::roots::Unvisited;
use crate::{
    Address, Concurrent, Heap, Mutator, Obj, ObjRef, RootSlot, Slot, SlotBits, Strength, Width, World,
};

const OPEN: u8 = 0;
const WEAK: u8 = 1;
const ALL: u8 = 2;

/// The reference objects whose referents a concurrent trace has not followed. One may come twice.
#[derive(Debug, Default)]
pub struct Discovered([Vec<Vec<ObjRef>>; 4]);

impl Discovered {
    /// The most references in one list, so that adding one never copies many.
    const LIST: usize = 4096;

    /// Adds a reference object. If it moves later, the read barrier must find it from this place.
    pub fn push<W: Width>(&mut self, heap: Heap<'_, W>, reference: ObjRef) {
        let strength = heap.layout_of(reference).strength().expect("only references are discovered");
        let lists = &mut self.0[strength as usize];
        match lists.last_mut().filter(|list| list.len() < Self::LIST) {
            Some(list) => list.push(reference),
            None => lists.push(vec![reference]),
        }
    }

    /// Takes all of `other`, in next to no time.
    pub fn append(&mut self, other: &mut Self) {
        self.0.iter_mut().zip(&mut other.0).for_each(|(lists, more)| lists.append(more));
    }

    /// Whether any is a final reference. Processing these then ends in [`Processed::Revived`], and the trace goes on.
    pub fn may_revive(&self) -> bool {
        !self.0[Strength::Final as usize].is_empty()
    }

    /// The references, for a [`Tracer`](crate::Tracer).
    pub fn into_vec(self) -> Vec<ObjRef> {
        self.0.into_iter().flatten().flatten().collect()
    }

    fn pop(&mut self, strength: Strength) -> Option<ObjRef> {
        let lists = &mut self.0[strength as usize];
        let reference = lists.last_mut()?.pop();
        lists.pop_if(|list| list.is_empty());
        reference
    }
}

/// How far [`Concurrent::process_references`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processed {
    /// There is more to do.
    Unfinished,
    /// Objects have been kept alive for their finalizers. Complete the trace, and seal again.
    Revived,
    /// Nothing that a mutator can read refers to an unreached object.
    Finished,
}

#[derive(Default)]
struct Work {
    open: Discovered,
    /// Final references whose referents have been found unreached, and are yet to be traced.
    due: Vec<ObjRef>,
    /// How many anchors, and how many chunks of weak handles, have been swept.
    anchors: usize,
    chunks: usize,
    /// After a minor trace, the weak handles that may have young objects. The others are passed over.
    recent: Option<Unvisited>,
    /// Set between a round under `Weak` and the next seal.
    has_revived: bool,
    /// Whether every anchor has been a root, so that none can die.
    is_minor: bool,
}

#[derive(Default)]
pub(super) struct Sealed {
    state: AtomicU8,
    work: Mutex<Work>,
}

/// The null that clears a referent. It keeps the field's colour: no store barrier has run, so a good colour would let the
/// next store into the field pass unseen.
fn null_like(bits: SlotBits) -> SlotBits {
    SlotBits::plain(None).with_colour(bits.colour())
}

impl<'a> Access<'a> {
    fn sealed(self) -> &'a Sealed {
        &self.shared.references.sealed
    }

    fn is_unreached(self, bits: SlotBits) -> bool {
        bits.object().is_some() && !self.shared.collector.is_reached(self.heap, bits)
    }

    /// Whether a weak slot counts as cleared in `state`, although it may not be yet. A root is cleared now.
    #[cold]
    fn is_given_up(self, state: u8, slot: Slot<'_>, strength: Strength) -> bool {
        let bits = slot.bits(self.heap);
        let is_given_up = (state == ALL || strength <= Strength::Weak) && self.is_unreached(bits);
        if is_given_up && let Slot::Root(root) = slot {
            root.compare_exchange(bits, SlotBits::default());
        }
        is_given_up
    }

    /// Loads a referent, a weak handle or an anchor, and keeps its object alive.
    #[inline(always)]
    pub(crate) fn load_weak(self, slot: Slot<'a>, strength: Strength) -> Option<ObjRef> {
        // The state is read before the slot, since the steps clear the slot before they open the seal.
        let state = self.sealed().state.load(Acquire);
        if state != OPEN && !self.may_read(state, slot, strength) {
            return None;
        }
        let object = self.decode(slot, slot.bits(self.heap), Some(strength))?;
        self.keep_alive(object);
        Some(object)
    }

    #[cold]
    #[inline(never)]
    fn may_read(self, state: u8, slot: Slot<'_>, strength: Strength) -> bool {
        if self.is_given_up(state, slot, strength) {
            return false;
        }
        if state == WEAK && strength > Strength::Weak && self.is_unreached(slot.bits(self.heap)) {
            self.shared.events.stall("Reference Processing", || self.process_references(usize::MAX));
        }
        true
    }

    /// Where the object of a weak slot is, only to compare it with one that the thread holds.
    #[inline]
    pub(crate) fn peek_weak(self, slot: Slot<'_>, strength: Strength) -> Option<ObjRef> {
        let state = self.sealed().state.load(Acquire);
        if state != OPEN && self.is_given_up(state, slot, strength) { None } else { self.resolve(slot) }
    }

    /// A referent that counts as cleared is left for the steps, which also make its reference pending.
    pub(crate) fn clear_referent(self, reference: ObjRef, slot: Address, strength: Strength) {
        if self.peek_weak(Slot::Field(slot), strength).is_some() {
            self.log_overwrite(reference, slot);
            self.heap.store_bits(slot, null_like(self.heap.load_bits(slot)));
        }
    }

    /// Heals a weak slot whose object has been reached. Returns the bits of one that has not.
    fn heal_if_reached(self, slot: Slot<'a>, strength: Strength) -> Option<SlotBits> {
        let bits = slot.bits(self.heap);
        if self.is_unreached(bits) {
            return Some(bits);
        }
        self.heal(slot, bits, strength);
        None
    }

    fn heal(self, slot: Slot<'a>, bits: SlotBits, strength: Strength) -> Option<ObjRef> {
        let object = self.decode(slot, bits, Some(strength));
        if object != bits.object() {
            slot.heal(self.heap, bits, self.encode(object));
        }
        object
    }

    /// Settles the fate of up to `budget` open references no weaker than `weakest`. Returns whether that was all.
    fn judge(self, work: &mut Work, weakest: Strength, budget: usize) -> bool {
        let (mut cleared, mut left) = (Vec::new(), budget);
        for strength in Strength::ALL.into_iter().filter(|&strength| strength <= weakest) {
            while left > 0
                && let Some(reference) = work.open.pop(strength)
            {
                left -= 1;
                let reference = self.load_root(&RootSlot::new(Some(reference))).expect("it is not null");
                let slot = Slot::Field(self.heap.referent_slot(reference));
                let Some(bits) = self.heal_if_reached(slot, strength) else { continue };
                if strength == Strength::Final {
                    work.due.push(reference);
                } else if slot.heal(self.heap, bits, null_like(bits)) {
                    cleared.push(reference);
                }
            }
        }
        self.make_pending(cleared);
        left > 0
    }

    fn make_pending(self, references: Vec<ObjRef>) {
        if !references.is_empty() {
            self.shared.events.count("references made pending", references.len() as u64);
            let pending = &self.shared.references.pending;
            pending.extend(references.into_iter().map(|reference| self.encode(Some(reference))));
            pending.notify();
        }
    }

    /// Keeps the referents of up to `budget` due final references alive, and makes those pending.
    fn revive(self, work: &mut Work, budget: usize) {
        let mut due = work.due.split_off(work.due.len().saturating_sub(budget));
        due.retain(|&reference| spend(self.heap, reference));
        for &reference in &due {
            let slot = Slot::Field(self.heap.referent_slot(reference));
            if let Some(referent) = self.heal(slot, slot.bits(self.heap), Strength::Final) {
                self.keep_alive(referent);
            }
        }
        self.make_pending(due);
    }

    /// Clears or heals about `budget` anchors and weak handles. Returns whether that was all.
    fn sweep_weak_roots(self, work: &mut Work, budget: usize) -> bool {
        let sweep = |root: &RootSlot| {
            if let Some(bits) = self.heal_if_reached(Slot::Root(root), Strength::Phantom) {
                root.compare_exchange(bits, SlotBits::default());
            }
        };
        let shapes = &self.shared.storage.shapes.defined()[work.anchors..];
        if !shapes.is_empty() && !work.is_minor {
            let entries = &shapes[..shapes.len().min(budget)];
            entries
                .iter()
                .filter(|entry| entry.layout().is_unloadable())
                .for_each(|entry| sweep(&entry.anchor));
            work.anchors += entries.len();
            return false;
        }
        if let Some(recent) = &mut work.recent {
            return !self.shared.weaks.retain_some(recent, budget, |root| {
                sweep(root);
                root.get().is_some() && !self.shared.collector.is_tenured(self.heap, root.bits())
            });
        }
        let is_through = work.chunks == self.shared.weaks.chunks();
        if !is_through {
            self.shared.weaks.visit_chunk(work.chunks, sweep);
            work.chunks += 1;
        }
        is_through
    }

    fn process_references(self, budget: usize) -> Processed {
        let Sealed { state, work } = self.sealed();
        let work = &mut *work.lock();
        if state.load(Relaxed) == WEAK && self.judge(work, Strength::Final, budget) {
            // Whatever a mutator can reach from here on may have weak references that no trace has seen.
            state.store(OPEN, Release);
            work.has_revived = true;
        }
        match state.load(Relaxed) {
            OPEN if !work.due.is_empty() => {
                self.revive(work, budget);
                Processed::Unfinished
            }
            OPEN if work.has_revived => Processed::Revived,
            OPEN => Processed::Finished,
            ALL if self.judge(work, Strength::Phantom, budget) && self.sweep_weak_roots(work, budget) => {
                state.store(OPEN, Release);
                self.shared.references.unloadings.fetch_add(u64::from(!work.is_minor), Relaxed);
                Processed::Finished
            }
            _ => Processed::Unfinished,
        }
    }
}

impl World<'_> {
    /// Declares a concurrent trace complete: nothing is grey, in any barrier either. It has followed the referents
    /// that a [`referent_rule`](Self::referent_rule) keeps, and `discovered` has the other references that it has met
    /// since the last seal. [`Concurrent::process_references`] must follow, and asks
    /// [`Collector::is_reached`](crate::Collector::is_reached).
    pub fn seal_references(&self, discovered: Discovered) {
        self.seal(discovered, false);
    }

    /// Like [`seal_references`](Self::seal_references), for a trace that began with
    /// [`begin_minor_root_scan`](Self::begin_minor_root_scan) and unloads nothing.
    pub fn seal_minor_references(&self, discovered: Discovered) {
        self.seal(discovered, true);
    }

    fn seal(&self, mut discovered: Discovered, is_minor: bool) {
        let Sealed { state, work } = &self.shared.references.sealed;
        let work = &mut *work.lock();
        assert!(state.load(Relaxed) == OPEN && work.due.is_empty(), "the last seal is still being processed");
        work.open.append(&mut discovered);
        (work.anchors, work.chunks, work.has_revived, work.is_minor) = (0, 0, false, is_minor);
        let may_revive = work.open.may_revive();
        work.recent = (is_minor && !may_revive).then(|| self.shared.weaks.begin_recent());
        state.store(if may_revive { WEAK } else { ALL }, Release);
    }
}

impl Concurrent<'_> {
    /// Does a bounded piece of the work that [`World::seal_references`] has left. Referents that stay are healed, and
    /// those of due final references kept alive, through this thread's barrier.
    pub fn process_references(&self) -> Processed {
        self.access().process_references(self.budget())
    }
}

impl Mutator {
    /// For a checker: the references that a seal has decided to make pending, and that are not yet. A soft, weak or
    /// phantom one already reads as cleared. They may become pending in any order, and one may come twice.
    pub fn nearly_pending(&self) -> Vec<Obj<'_>> {
        let (access, Sealed { state, work }) = (self.access(), self.access().sealed());
        let work = work.lock();
        let judged = match state.load(Relaxed) {
            OPEN => &work.open.0[..0],
            WEAK => &work.open.0[..=Strength::Final as usize],
            _ => &work.open.0[..],
        };
        let place = |&reference: &ObjRef| access.resolve(Slot::Root(&RootSlot::new(Some(reference))));
        let is_doomed = |&reference: &ObjRef| {
            access.is_unreached(access.heap.load_bits(access.heap.referent_slot(reference)))
        };
        let doomed = judged.iter().flatten().flatten().filter_map(place).filter(is_doomed);
        doomed.chain(work.due.iter().copied()).map(|reference| self.adopt(reference)).collect()
    }
}
