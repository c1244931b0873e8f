//! Moving objects behind Baker's *to-space invariant*, with references that have no colours.
//!
//! A pause condemns some pages. From then on a thread that loads a reference into one first has the object moved, and
//! heals the slot. So no thread holds an old place or can store one, and once every field has been updated, the pages
//! are free.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{
    Address, BarrierState, Barriers, BeforeWrite, Heap, ObjRef, OnRead, Slot, SlotBits, ThreadBarrier, Width,
    World, with_width,
};

use super::barrier::Barrier;
use super::flag::{CONDEMNED, COVERED, KEPT, OLD, YOUNG};
use super::{Design, Engine, Remembered, Task, for_each_field};
use crate::parts::Walk;

/// How many fields wait while the places of their objects are fetched.
const FETCHED: usize = 32;

/// How a [`Design`] forwards objects. The barriers and the update follow from that.
pub trait ToSpace: Design {
    /// The remembered fields, if there are generations.
    fn remembered(&self) -> Option<&Remembered>;

    /// Whether any page is condemned.
    fn is_forwarding(&self) -> bool;

    /// Moves a live object of a condemned page unless that is done, and returns where it is. `is_access` says that a
    /// mutator has loaded it, so that nobody else is timing this.
    fn place(&self, heap: Heap<'_>, object: ObjRef, is_access: bool) -> ObjRef;

    /// Where an object of a condemned page is, once all have been moved. It may be dead.
    fn moved_place<W: Width>(&self, heap: Heap<'_, W>, object: ObjRef) -> ObjRef;

    /// Starts to fetch what [`moved_place`](Self::moved_place) reads.
    fn prefetch_place<W: Width>(&self, heap: Heap<'_, W>, object: Address);

    /// Whether `object` lies in a condemned page.
    #[inline(always)]
    fn is_condemned(&self, object: ObjRef) -> bool {
        self.engine().pages.flags_at(object.address()) & CONDEMNED != 0
    }

    /// The answer to [`Design::barriers`].
    fn to_space_barriers(&self) -> Barriers {
        let pages = &self.engine().pages;
        let regions = || pages.regions().flags().clone();
        Barriers {
            read: OnRead::InRegions { regions: regions(), flags: CONDEMNED },
            before_write: BeforeWrite::WhileMarkingRegions { regions: regions(), flags: COVERED },
            after_write: self.remembered().map(|remembered| remembered.barrier(pages)).unwrap_or_default(),
            stack_watermark: true,
            ..Barriers::default()
        }
    }

    /// The answer to [`Design::thread_barrier`].
    fn to_space_barrier(self: Arc<Self>) -> Box<dyn ThreadBarrier> {
        Box::new(Barrier::new(self))
    }

    /// Updates a batch of the fields in the engine's backlog, or else of the remembered ones. Returns the units of work
    /// done. Old fields that it walks over are remembered if they must be.
    fn update_some(&self, task: Task<'_>) -> usize {
        let (engine, heap) = (self.engine(), task.heap);
        match engine.backlog.walk(task.budget, |walk| with_width!(heap => update_walk(self, heap, walk))) {
            0 => self.remembered().map_or(0, |it| it.update(engine, task, |slot| update(self, heap, slot))),
            units => units,
        }
    }
}

impl Engine {
    /// Condemns the chosen pages in a pause, and returns whether there are any. The pages that are taken from now on
    /// hold no old place, and are the only ones of their `generations` that are [`FRESH`](super::flag::FRESH).
    pub fn condemn(&self, world: &World<'_>, generations: u8) -> bool {
        let chosen = &self.census.lock().chosen;
        if chosen.is_empty() {
            return false;
        }
        chosen.iter().for_each(|region| self.pages.regions().set_flag(region.page, CONDEMNED, true));
        world.count("regions evacuated", chosen.len() as u64);
        self.pages.begin_fresh_pages(generations);
        true
    }

    /// Has each thread take on the barriers' `state` after this pause, and the roots pass through them.
    pub fn begin_moving_roots(&self, world: &World<'_>, state: BarrierState) {
        if self.coverage().frees_old() {
            world.begin_root_scan(state)
        } else {
            world.begin_minor_root_scan(state)
        }
    }

    /// Makes the chosen pages the backlog, and keeps room for their copies. Returns whether there are any.
    pub fn begin_evacuation(&self) -> bool {
        let chosen = self.chosen();
        self.pages.set_reserve(chosen.iter().map(|region| region.live + region.live / 8).sum());
        self.pace_moving(0);
        self.backlog
            .set(chosen.iter().rev().map(|region| Walk::over(self.pages.regions().occupied(region.page))));
        !chosen.is_empty()
    }

    /// Notes that the condemned object at `address` has found no room, so that its region cannot be freed.
    #[cold]
    pub fn keep_region(&self, address: Address) {
        let regions = self.pages.regions();
        if !regions.has(regions.of(address), KEPT) {
            regions.set_flag(regions.of(address), KEPT, true);
            self.events().count("evacuation failures", 1);
        }
    }
}

/// Points a field at its object's new place, and returns that.
#[inline(always)]
fn update<W: Width>(gc: &impl ToSpace, heap: Heap<'_, W>, slot: Address) -> Option<ObjRef> {
    let bits = heap.load_bits(slot);
    let object = bits.object()?;
    let place = if gc.is_condemned(object) { gc.moved_place(heap, object) } else { object };
    if place != object {
        // If a mutator has stored something else meanwhile, that is no old place.
        Slot::Field(slot).heal(heap, bits, SlotBits::plain(Some(place)));
    }
    Some(place)
}

#[inline(never)]
fn update_walk<W: Width>(gc: &impl ToSpace, heap: Heap<'_, W>, walk: Walk) -> Address {
    let (pages, flags) = (&gc.engine().pages, gc.engine().pages.flags_at(walk.span.start));
    let remembered = gc.remembered().filter(|_| flags & OLD != 0);
    let wanted = CONDEMNED | if remembered.is_some() { YOUNG } else { 0 };
    let finish = |slots: &[Address]| {
        for &slot in slots {
            let target = update(gc, heap, slot);
            if let Some(remembered) = remembered {
                remembered.add_if_young(pages, slot, target);
            }
        }
    };
    let (mut waiting, mut count, table) = ([Address::new(0); FETCHED], 0, &**pages.regions().flags());
    let shift = pages.regions().flags().shift();
    let next = gc.engine().for_each_object(
        heap,
        walk,
        #[inline(always)]
        |object, layout, span| {
            if flags & KEPT != 0 && heap.header(object).is_forwarded() {
                return;
            }
            for_each_field(
                heap,
                object,
                layout,
                span,
                #[inline(always)]
                |slot| {
                    let target = heap.load(slot).map_or(Address::new(0), ObjRef::address);
                    if table[target.offset() >> shift].load(Relaxed) & wanted != 0 {
                        gc.prefetch_place(heap, target);
                        waiting[count % FETCHED] = slot;
                        count += 1;
                        if count % FETCHED == 0 {
                            finish(&waiting);
                        }
                    }
                },
            );
        },
    );
    finish(&waiting[..count % FETCHED]);
    next
}
