//! A trace that marks and copies in one pass.
//!
//! ```text
//! reach(slot):  if the slot's object is condemned:
//!                   place, is_first = move it or mark it, unless that is done
//!                   if is_first: push place             it is grey
//!                   heal the slot with place
//! step:         pop an object, and reach each of its slots, and its class's anchor       it is black
//! ```
//!
//! The read barrier is `reach` too. So a mutator only ever holds grey and black objects, and has no white one to
//! store: no write barrier is needed.

use std::io;
use std::sync::Arc;

use gclab_core::{
    Address, Discovered, Heap, ObjRef, ReferentRule, RootSet, Slot, SlotBits, SoftRule, Span, Strength,
    ThreadBarrier, Tracer, Width, World, with_width,
};

use super::{CopyBuffer, Relocation, Relocator};
use crate::parts::Gang;
use crate::parts::workers::{Entry, Seat, WorkList};

/// How many grey objects a barrier keeps before it hands them over.
const BARRIER_GREYS: usize = 64;
/// How many objects a worker fetches at once, so that their cache misses overlap.
const FETCHED: usize = 8;
/// Copying this many bytes is about a unit of work.
const BYTES_PER_UNIT: usize = 128;

/// What one worker keeps.
struct Local {
    buffer: CopyBuffer,
    rule: ReferentRule,
    discovered: Discovered,
}

/// A [`Relocator`] and a work list.
pub struct CopyingTrace<P> {
    relocator: Relocator<P>,
    work: WorkList<Local>,
}

impl<P: Relocation> CopyingTrace<P> {
    /// A trace of `heap` by at most `workers` at once, each of which takes `buffer_bytes` at a time for its copies.
    pub fn new(heap: Span, plan: P, workers: usize, buffer_bytes: usize) -> io::Result<Self> {
        const QUEUE_SIZE: usize = 16 << 10;
        let local = || Local {
            buffer: CopyBuffer::new(buffer_bytes),
            rule: ReferentRule::default(),
            discovered: Discovered::default(),
        };
        Ok(Self { relocator: Relocator::new(heap, plan)?, work: WorkList::new(workers, QUEUE_SIZE, local) })
    }

    /// What knows where objects are.
    pub fn relocator(&self) -> &Relocator<P> {
        &self.relocator
    }

    /// Starts a trace that keeps the soft references that `soft` does.
    pub fn begin(&self, world: &World<'_>, soft: SoftRule) {
        self.work.seats().for_each(|mut seat| seat.state.rule = world.referent_rule(soft));
    }

    /// A read barrier that makes what it loads grey. Through it the runtime also scans roots and revives referents.
    pub fn barrier(self: &Arc<Self>) -> Box<dyn ThreadBarrier>
    where
        P: 'static,
    {
        Box::new(Barrier { trace: self.clone(), greys: Vec::new() })
    }

    /// Scans grey objects for about `budget` units as `worker`, which nobody else is. Returns the units done: 0 if
    /// it found none.
    pub fn step(&self, heap: Heap<'_>, worker: usize, budget: usize) -> usize {
        self.work.step(worker, budget, |seat, budget| with_width!(heap => self.scan(heap, seat, budget)))
    }

    /// Ends a concurrent trace if nothing is grey, and returns the references for
    /// [`World::seal_references`]. The world is stopped, so the barriers have been flushed.
    pub fn try_finish(&self, world: &World<'_>) -> Option<Discovered> {
        /// A program that reads weak references all the time makes a few objects grey after any handshake.
        const LAST_UNITS: usize = 64;
        self.step(world.heap(), 0, LAST_UNITS);
        world.count("evacuation failures", self.relocator.take_failures());
        self.work.is_empty().then(|| self.take_discovered())
    }

    /// Runs a whole trace in a pause, with its reference processing.
    pub fn run(&self, world: &World<'_>, gang: &Gang, soft: SoftRule) {
        let (heap, roots) = (world.heap(), world.roots(RootSet::Marking));
        self.begin(world, soft);
        gang.for_each(roots.groups(), |worker, group| {
            self.work.visit(worker.seat(), |seat| {
                let mut units = 1;
                roots.visit_group(group, |root| units += self.follow(heap, seat, Slot::Root(root)));
                units
            })
        });
        world.process_references(&mut Stopped { trace: self, heap, gang }, soft);
        world.count("evacuation failures", self.relocator.take_failures());
    }

    fn take_discovered(&self) -> Discovered {
        let mut discovered = Discovered::default();
        for mut seat in self.work.seats() {
            seat.state.buffer.retire(self.relocator.plan());
            discovered.append(&mut seat.state.discovered);
        }
        discovered
    }

    /// The plain `reach` of the module's comment. `grey` hears of an object that was white.
    #[inline(always)]
    fn reach<W: Width>(
        &self,
        heap: Heap<'_, W>,
        buffer: &mut CopyBuffer,
        (slot, bits): (Slot<'_>, SlotBits),
        grey: impl FnOnce(ObjRef),
    ) -> Option<ObjRef> {
        let object = bits.object()?;
        if !self.relocator.plan().is_condemned(object.address()) {
            return Some(object);
        }
        let (place, is_first) = self.relocator.reach(heap, buffer, object);
        if is_first {
            grey(place);
        }
        if place != object {
            slot.heal(heap, bits, SlotBits::plain(Some(place)));
        }
        Some(place)
    }

    /// A worker reaches a slot. Returns the units of work done.
    #[inline(always)]
    fn follow<W: Width>(&self, heap: Heap<'_, W>, seat: &mut Seat<Local>, slot: Slot<'_>) -> usize {
        let mut units = 0;
        self.reach(heap, &mut seat.state.buffer, (slot, slot.bits(heap)), |object| {
            seat.stack.push_if(true, Entry::single(object.address()));
            units = 1 + heap.size_of(object) / BYTES_PER_UNIT;
        });
        units
    }

    fn scan<W: Width>(&self, heap: Heap<'_, W>, seat: &mut Seat<Local>, budget: usize) -> usize {
        let mut done = 0;
        while done < budget && !seat.stack.is_empty() {
            let entries: [_; FETCHED] = std::array::from_fn(|_| seat.stack.pop());
            for entry in entries.into_iter().flatten().filter(|entry| entry.as_slice().is_none()) {
                let object = ObjRef::at(entry.address());
                heap.for_each_masked_slot(object, heap.layout_of(object).mask(), |slot| {
                    heap.memory().prefetch(heap.load(slot).map_or(Address::new(0), ObjRef::address));
                });
            }
            for entry in entries.into_iter().flatten() {
                done += 1 + match entry.as_slice() {
                    Some(slice) => {
                        heap.slots_in(slice).map(|slot| self.follow(heap, seat, Slot::Field(slot))).sum()
                    }
                    None => self.scan_object(heap, seat, ObjRef::at(entry.address())),
                };
            }
        }
        done
    }

    #[inline(always)]
    fn scan_object<W: Width>(&self, heap: Heap<'_, W>, seat: &mut Seat<Local>, object: ObjRef) -> usize {
        let (layout, mut units) = (heap.layout_of(object), 0);
        if layout.is_unloadable() {
            units += self.follow(heap, seat, Slot::Root(heap.anchor_slot(heap.header(object).shape())));
        }
        if layout.is_reference_array() {
            seat.stack.push_slices(heap.elements(object));
            return units;
        }
        if layout.is_reference()
            && let Some(referent) = heap.load(heap.referent_slot(object))
        {
            if self.relocator.survivor(heap, referent).is_some()
                || seat.state.rule.is_strong(heap, object, layout)
            {
                units += self.follow(heap, seat, Slot::Field(heap.referent_slot(object)));
            } else {
                seat.state.discovered.push(heap, object);
            }
        }
        heap.for_each_strong_slot(object, layout, |slot| units += self.follow(heap, seat, Slot::Field(slot)));
        units
    }
}

/// One thread's read barrier.
struct Barrier<P> {
    trace: Arc<CopyingTrace<P>>,
    greys: Vec<Entry>,
}

impl<P: Relocation> ThreadBarrier for Barrier<P> {
    fn read(
        &mut self,
        heap: Heap<'_>,
        slot: Slot<'_>,
        bits: SlotBits,
        _: Option<Strength>,
    ) -> Option<ObjRef> {
        let grey = |object: ObjRef| self.greys.push(Entry::single(object.address()));
        // A buffer for each of thousands of threads would waste more than their few copies take.
        let object = self.trace.reach(heap, &mut CopyBuffer::new(0), (slot, bits), grey);
        if self.greys.len() >= BARRIER_GREYS {
            self.flush(heap);
        }
        object
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.trace.work.inject(std::mem::take(&mut self.greys));
    }
}

/// A trace in a pause, as reference processing drives it.
struct Stopped<'a, P> {
    trace: &'a CopyingTrace<P>,
    heap: Heap<'a>,
    gang: &'a Gang,
}

impl<P: Relocation> Tracer for Stopped<'_, P> {
    fn survivor(&mut self, object: ObjRef) -> Option<ObjRef> {
        self.trace.relocator.survivor(self.heap, object)
    }

    fn trace(&mut self, object: ObjRef) -> ObjRef {
        let root = gclab_core::RootSlot::new(Some(object));
        self.trace.follow(self.heap, &mut self.trace.work.seat(0), Slot::Root(&root));
        root.get().expect("it was just reached")
    }

    fn drain(&mut self) -> Vec<ObjRef> {
        let Self { trace, heap, gang } = *self;
        trace.work.drain(gang, |seat, _, budget| with_width!(heap => trace.scan(heap, seat, budget)));
        trace.take_discovered().into_vec()
    }
}
