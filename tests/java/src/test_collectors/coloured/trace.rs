//! The barriers, and the trace that runs through them.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use gclab_collectors::parts::{CopyBuffer, Relocation, Relocator};
use gclab_core::*;
use parking_lot::Mutex;

use super::spaces::{Spaces, UNLOGGED};

/// A copy of fewer bytes is left to the runtime, so that tests take both ways.
const LEAST_RANGE: usize = 32;

/// The lists that all threads share, which is slow but leaves nothing to flush.
#[derive(Default)]
pub(super) struct Lists {
    /// The old fields that have been written since the last flip, and those from before it that are yet to be healed.
    pub(super) remembered: BTreeSet<Address>,
    pub(super) stale: BTreeSet<Address>,
    pub(super) grey: Vec<ObjRef>,
    pub(super) discovered: Discovered,
    pub(super) rule: ReferentRule,
    /// The bytes copied in this cycle.
    pub(super) copied: usize,
}

pub(super) struct Trace {
    pub(super) relocator: Relocator<Spaces>,
    pub(super) lists: Mutex<Lists>,
}

/// Makes the next store into each field of `object` take the slow path. That must be done before a mutator can reach
/// it in the old half, since a null that has never been written has no colour.
pub(super) fn unlog_fields(heap: Heap<'_>, object: ObjRef) {
    heap.for_each_slot(object, heap.layout_of(object), |slot| {
        let bits = heap.load_bits(slot);
        // Only a thread that does the same can come between.
        Slot::Field(slot).heal(heap, bits, SlotBits(bits.0 | UNLOGGED));
    });
}

impl Trace {
    pub(super) fn new(heap: Span) -> io::Result<Self> {
        Ok(Self { relocator: Relocator::new(heap, Spaces::new(heap))?, lists: Mutex::default() })
    }

    pub(super) fn spaces(&self) -> &Spaces {
        self.relocator.plan()
    }

    /// Promotes the object in a slot if it is condemned, and gives the slot good colours.
    fn heal(&self, heap: Heap<'_>, slot: Slot<'_>, bits: SlotBits) -> Option<ObjRef> {
        let object = bits.object().map(|object| {
            self.relocator.survivor(heap, object).unwrap_or_else(|| self.promote(heap, object))
        });
        slot.heal(heap, bits, SlotBits::plain(object).with_colour(self.spaces().state().colour | UNLOGGED));
        object
    }

    fn promote(&self, heap: Heap<'_>, object: ObjRef) -> ObjRef {
        unlog_fields(heap, object);
        let (copy, is_first) = self.relocator.reach(heap, &mut CopyBuffer::new(0), object);
        if is_first {
            let mut lists = self.lists.lock();
            lists.grey.push(copy);
            lists.copied += heap.size_of(copy);
        }
        copy
    }

    /// The trace trusts the colours as the barriers do, so a store with the wrong one loses its object.
    fn follow(&self, heap: Heap<'_>, slot: Slot<'_>) {
        let bits = slot.bits(heap);
        if bits.0 & self.spaces().state().bad_to_read != 0 {
            self.heal(heap, slot, bits);
        }
    }

    /// Heals a remembered field or scans a grey object. Returns false if there is neither.
    pub(super) fn advance(&self, heap: Heap<'_>) -> bool {
        let mut lists = self.lists.lock();
        if let Some(slot) = lists.stale.pop_first() {
            drop(lists);
            self.follow(heap, Slot::Field(slot));
            return true;
        }
        let (Some(object), rule) = (lists.grey.pop(), lists.rule) else { return false };
        drop(lists);
        let layout = heap.layout_of(object);
        if layout.is_unloadable() {
            self.follow(heap, Slot::Root(heap.anchor_slot(heap.header(object).shape())));
        }
        if layout.is_reference() {
            let slot = heap.referent_slot(object);
            let is_white =
                heap.load(slot).is_some_and(|referent| self.relocator.survivor(heap, referent).is_none());
            if is_white && !rule.is_strong(heap, object, layout) {
                self.lists.lock().discovered.push(heap, object);
            } else {
                self.follow(heap, Slot::Field(slot));
            }
        }
        heap.for_each_strong_slot(object, layout, |slot| self.follow(heap, Slot::Field(slot)));
        true
    }

    /// What is wrong with a field that refers to `target`, if anything.
    pub(super) fn verify(&self, heap: Heap<'_>, slot: Address, target: ObjRef) -> Result<(), String> {
        let (spaces, bits) = (self.spaces(), heap.load_bits(slot));
        let is_stale = bits.object().is_some_and(|named| spaces.is_condemned(named.address()));
        if bits.colour() & !UNLOGGED == 0 || is_stale && bits.0 & spaces.state().bad_to_read == 0 {
            return Err(format!("{:#x} would pass the load barrier", bits.0));
        }
        let is_old_to_young =
            spaces.old().span().contains(slot) && spaces.young().span().contains(target.address());
        if is_old_to_young && !self.lists.lock().remembered.contains(&slot) {
            return Err("the remembered set lacks this field".into());
        }
        Ok(())
    }
}

pub(super) struct Barrier(pub(super) Arc<Trace>);

impl Barrier {
    fn remember(&self, holder: ObjRef, slots: impl IntoIterator<Item = Address>) {
        if self.0.spaces().old().span().contains(holder.address()) {
            self.0.lists.lock().remembered.extend(slots);
        }
    }
}

impl ThreadBarrier for Barrier {
    fn read(
        &mut self,
        heap: Heap<'_>,
        slot: Slot<'_>,
        bits: SlotBits,
        _: Option<Strength>,
    ) -> Option<ObjRef> {
        self.0.heal(heap, slot, bits)
    }

    fn before_write(&mut self, _: Heap<'_>, holder: ObjRef, slot: Address, _: Option<ObjRef>) {
        self.remember(holder, [slot]);
    }

    fn before_copy(&mut self, heap: Heap<'_>, from: Span, holder: ObjRef, to: Span) -> bool {
        let is_long = to.len() >= LEAST_RANGE;
        if is_long {
            heap.slots_in(from).for_each(|slot| self.0.follow(heap, Slot::Field(slot)));
            self.remember(holder, heap.slots_in(to));
        }
        is_long
    }
}
