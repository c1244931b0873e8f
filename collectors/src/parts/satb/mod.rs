//! Snapshot-at-the-beginning (SATB) marking of a heap of regions, after Yuasa, "Real-Time Garbage Collection on
//! General-Purpose Machines" (Journal of Systems and Software, 1990).
//!
//! Whatever was reachable when the marking began gets marked. A mutator could hide such an object only by overwriting
//! a reference to it, so the pre-write barrier puts each overwritten reference in the thread's [`SatbQueue`].
//!
//! 1. [`Snapshot::begin`], in a pause, records each region's TAMS, makes the roots grey and turns the barrier on.
//! 2. [`Snapshot::mark`], beside the mutators, scans the *root regions* and then grey objects. Root regions hold
//!    objects that count as live but are never marked, because they will move: G1's survivors.
//! 3. [`Snapshot::try_finish`], in a pause, completes the trace and turns the barrier off.
//! 4. The collector reads the result, until [`Snapshot::release`].
//! 5. [`Snapshot::clear_marks`], beside the mutators, prepares the bitmap for the next marking.

mod queue;
mod tams;

use std::io;

use gclab_core::{Address, Heap, Layout, ObjRef, SoftRule, Span, Width, World};
use parking_lot::{Mutex, RwLock};
pub use queue::SatbQueue;

use self::tams::Tams;
use super::{Backlog, Gang, Greys, Marker, ReadAhead, Regions, Scope, Walk};

/// An SATB marking: what it covers, and what it has found.
pub struct Snapshot {
    marker: Marker,
    tams: Tams,
    /// The spans below TAMS, until they are handed to `uncleared`.
    covered: Mutex<Vec<Span>>,
    root_regions: Backlog,
    uncleared: Backlog,
    /// Every batch of marking holds this lock. Most share it. A batch that gets it alone knows that nobody else is
    /// marking, and so sets marks without atomic operations.
    markers: RwLock<()>,
}

impl Snapshot {
    /// A marking of `regions`, which divide `heap`, by threads with worker numbers below `workers`.
    pub fn new(heap: Span, regions: &Regions, workers: usize, queue_size: usize) -> io::Result<Self> {
        Ok(Self {
            marker: Marker::new(heap, workers, queue_size)?,
            tams: Tams::new(regions, workers)?,
            covered: Mutex::default(),
            root_regions: Backlog::default(),
            uncleared: Backlog::default(),
            markers: RwLock::new(()),
        })
    }

    /// Step 1. Each span of `covered` and `root_regions` is the occupied part of one region.
    pub fn begin(
        &self,
        world: &World<'_>,
        gang: &Gang,
        covered: Vec<Span>,
        root_regions: Vec<Span>,
        soft: SoftRule,
    ) {
        self.finish_clearing();
        self.tams.set(&covered);
        *self.covered.lock() = covered;
        self.root_regions.set(root_regions.into_iter().map(Walk::over));
        self.marker.follow_soft_references(world, soft);
        self.marker.roots(world, gang, &self.tams.scope());
        world.set_marking(true);
    }

    /// Step 2: does about `budget` units of work, and returns how many. It marks faster if the caller is right that
    /// it `is_usually_alone`.
    pub fn mark(&self, heap: Heap<'_>, worker: usize, budget: usize, is_usually_alone: bool) -> usize {
        let scope = self.tams.scope_of(worker);
        if self.has_root_regions() {
            return self
                .marker
                .greys(heap, &scope, worker, |greys| self.scan_root_region(heap, greys, budget));
        }
        if is_usually_alone && let Some(_alone) = self.markers.try_write() {
            return self.marker.step_alone(heap, &scope, worker, budget);
        }
        let _shared = self.markers.read();
        self.marker.step(heap, &scope, worker, budget)
    }

    /// No address in a root region may enter the marker's lists, since the object will move. So a referent counts as
    /// strong here, and an array is not left for later.
    fn scan_root_region(&self, heap: Heap<'_>, greys: &mut Greys<'_, impl Scope>, budget: usize) -> usize {
        self.root_regions.walk(budget, |walk| {
            self.for_each_live_object(heap, walk, |object, layout| {
                if layout.is_unloadable()
                    && let Some(anchor) = heap.anchor(heap.header(object).shape())
                {
                    greys.object(anchor);
                }
                heap.for_each_slot_within(object, layout, walk.span, |slot| {
                    if let Some(target) = heap.load(slot) {
                        greys.object(target);
                    }
                });
            })
        })
    }

    /// Whether any root region awaits its scan.
    pub fn has_root_regions(&self) -> bool {
        !self.root_regions.is_empty()
    }

    /// Scans what is left of the root regions. A pause calls this before it moves their objects.
    pub fn finish_root_regions(&self, world: &World<'_>, gang: &Gang) {
        if self.has_root_regions() {
            let _phase = world.phase("Scan Root Regions");
            self.marker.scan(world.heap(), gang, &self.tams.scope(), self.root_regions.len(), |_, greys| {
                self.scan_root_region(world.heap(), greys, usize::MAX)
            });
        }
    }

    /// Whether step 2 seems to have nothing left to do. The threads' SATB queues may still have.
    pub fn is_drained(&self) -> bool {
        !self.has_root_regions() && self.marker.is_drained()
    }

    /// Step 3, with reference processing. If the SATB queues lead to more than a short pause can mark, this returns
    /// false, and step 2 must go on.
    pub fn try_finish(&self, world: &World<'_>, gang: &Gang, soft: SoftRule) -> bool {
        self.finish_root_regions(world, gang);
        let phase = world.phase("Finalize Marking");
        self.marker.step_alone(world.heap(), &self.tams.scope_of(0), 0, gang.queue_size());
        drop(phase);
        if !self.marker.is_drained() {
            return false;
        }
        self.marker.finish(world, gang, &self.tams.scope(), soft);
        world.verify_marking(|object| !self.is_unreached(object.address()));
        world.set_marking(false);
        true
    }

    /// Ends step 4, in a pause: from now on everything counts as live.
    pub fn release(&self) {
        self.tams.exclude_all();
        self.uncleared.set(self.covered.lock().drain(..).map(Walk::over));
    }

    /// Step 5: does about `budget` units of work, and returns how many.
    pub fn clear_marks(&self, budget: usize) -> usize {
        self.uncleared.clear_marks(self.marker.marks(), budget)
    }

    /// Does what is left of step 5, in a pause.
    pub fn finish_clearing(&self) {
        self.uncleared.clear_all_marks(self.marker.marks());
    }

    /// Gives up a marking that has not been released, and leaves only step 5 to do.
    pub fn abandon(&self, world: &World<'_>) {
        world.set_marking(false);
        self.marker.abandon();
        self.root_regions.set([]);
        self.release();
    }

    /// Leaves out a region that a pause has freed.
    pub fn exclude(&self, region: usize) {
        self.tams.exclude(region);
    }

    /// See [`Marker::retain`].
    pub fn retain(&self, keep: impl Fn(Address) -> bool) {
        self.marker.retain(keep);
    }

    /// Gives back the memory of the marks for `span`, which is free regions.
    pub fn discard(&self, span: Span) {
        self.marker.discard(span);
    }

    /// Whether `address` lies below its region's TAMS.
    #[inline(always)]
    pub fn covers(&self, address: Address) -> bool {
        self.tams.scope().contains(address)
    }

    /// Whether the word at `address` is covered and unmarked. In step 4, that means dead.
    #[inline(always)]
    pub fn is_unreached(&self, address: Address) -> bool {
        self.covers(address) && !self.marker.marks().contains(address)
    }

    /// The live bytes of the objects that start in `occupied`, the part of one region that is in use.
    pub fn live_bytes(&self, occupied: Span) -> usize {
        self.tams.live_bytes(occupied)
    }

    /// Visits each live object that overlaps a walk, and returns where the next walk starts. Below TAMS it goes by the
    /// marks, so it never reads a dead object. Above TAMS, objects and fillers lie side by side.
    #[inline(always)]
    pub fn for_each_live_object<W: Width>(
        &self,
        heap: Heap<'_, W>,
        walk: Walk,
        mut visit: impl FnMut(ObjRef, Layout),
    ) -> Address {
        let marks = self.marker.marks();
        let end = walk.span.end;
        let mut at = walk.first;
        let mut top = self.tams.top(at);
        let mut ahead = ReadAhead::default();
        while at < end {
            if at >= top {
                // A walk over joined regions passes from one TAMS to the next.
                top = self.tams.top(at);
            }
            if at < top && !marks.contains(at) {
                at = marks.find(Span::new(at, top.min(end)), true);
                continue;
            }
            ahead.reach(heap.memory(), at);
            let object = ObjRef::at(at);
            let layout = heap.layout_of(object);
            let bytes = heap.size(object, layout);
            assert!(bytes != 0, "no object at {at:?}");
            visit(object, layout);
            if at + bytes > end {
                break;
            }
            at += bytes;
        }
        at
    }
}
