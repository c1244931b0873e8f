//! Emptying the collection set, and pointing every field at the copies.

use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Heap, ObjRef, Slot, SlotBits, Span, Width, with_width};

use super::Shenandoah;
use crate::parts::concurrent::flag::{CONDEMNED, FRESH, KEPT, OLD, YOUNG};
use crate::parts::concurrent::{Destination, Task};
use crate::parts::{CopyBuffer, Walk};

/// Copying this many bytes is about a unit of work.
const BYTES_PER_UNIT: usize = 128;
/// How many fields wait while the headers of their objects are fetched.
const FETCHED: usize = 32;

impl Shenandoah {
    #[inline(always)]
    pub(super) fn is_condemned(&self, object: ObjRef) -> bool {
        self.engine.pages.flags_at(object.address()) & CONDEMNED != 0
    }

    /// Copies a live object out of the collection set unless that is done, and returns where it is.
    #[inline(always)]
    pub(super) fn evacuate<W: Width>(
        &self,
        heap: Heap<'_, W>,
        buffer: &mut CopyBuffer,
        destination: Destination<'_>,
        object: ObjRef,
    ) -> ObjRef {
        let find_room =
            |extent: Span| buffer.take(&destination, extent.len()).or_else(|| self.keep_region(extent));
        self.race.run(heap, object, find_room).0
    }

    #[cold]
    fn keep_region(&self, object: Span) -> Option<Address> {
        let regions = self.engine.pages.regions();
        if !regions.has(regions.of(object.start), KEPT) {
            regions.set_flag(regions.of(object.start), KEPT, true);
            self.engine.events().count("evacuation failures", 1);
        }
        None
    }

    /// A batch of step 5.
    pub(super) fn evacuate_some(&self, task: Task<'_>) -> usize {
        let (engine, heap, marks) = (&self.engine, task.heap, self.engine.marking.marks());
        engine.backlog.advance(|Walk { span, .. }| {
            engine.copying(task, engine.pages.regions().of(span.start), |buffer, destination| {
                let mut units = 0;
                span.start = marks.find(*span, true);
                while units < task.budget && !span.is_empty() {
                    let object = ObjRef::at(span.start);
                    let bytes = heap.size_of(object);
                    span.start = marks.find(Span::new(span.start + bytes, span.end), true);
                    heap.memory().prefetch(span.start);
                    self.evacuate(heap, buffer, destination, object);
                    units += 2 + bytes / BYTES_PER_UNIT;
                }
                units
            })
        })
    }

    /// Prepares step 7, once every copy is made.
    pub(super) fn begin_update(&self, heap: Heap<'_>) {
        let (engine, pages, regions) = (&self.engine, &self.engine.pages, self.engine.pages.regions());
        engine.retire_buffers(heap);
        pages.set_reserve(0);
        let may_be_stale = |&page: &usize| match regions.flags_of(page) {
            flags if flags & CONDEMNED != 0 => flags & KEPT != 0,
            flags if flags & YOUNG != 0 => flags & FRESH == 0,
            // The remembered sets have all other old fields that can refer to a young object.
            flags => flags & OLD != 0 && (flags & FRESH != 0 || engine.coverage().frees_old()),
        };
        let walked = if self.is_forwarding.load(Relaxed) {
            pages.having(0).filter(may_be_stale).collect()
        } else {
            engine.promoted()
        };
        engine.backlog.set(walked.into_iter().map(|page| Walk::over(regions.occupied(page))));
        self.remembered.iter().for_each(|remembered| remembered.begin_update(engine));
    }

    /// Points a field at its object's new place, and returns that.
    #[inline(always)]
    pub(super) fn update<W: Width>(&self, heap: Heap<'_, W>, slot: Address) -> Option<ObjRef> {
        let bits = heap.load_bits(slot);
        let object = bits.object()?;
        let Some(copy) = self.is_condemned(object).then(|| heap.header(object).forwardee()).flatten() else {
            return Some(object);
        };
        // If a mutator has stored something else meanwhile, that is no old place.
        Slot::Field(slot).heal(heap, bits, SlotBits::plain(Some(copy)));
        Some(copy)
    }

    /// A batch of step 7's walk. It also remembers the fields of the objects that have become old.
    pub(super) fn update_some(&self, task: Task<'_>) -> usize {
        let heap = task.heap;
        self.engine.backlog.walk(task.budget, |walk| with_width!(heap => self.update_walk(heap, walk)))
    }

    #[inline(never)]
    fn update_walk<W: Width>(&self, heap: Heap<'_, W>, walk: Walk) -> Address {
        let (pages, flags) = (&self.engine.pages, self.engine.pages.flags_at(walk.span.start));
        let remembered = self.remembered.as_ref().filter(|_| flags & OLD != 0);
        let wanted = CONDEMNED | if remembered.is_some() { YOUNG } else { 0 };
        let finish = |slots: &[Address]| {
            for &slot in slots {
                let target = self.update(heap, slot);
                if let Some(remembered) = remembered {
                    remembered.add_if_young(pages, slot, target);
                }
            }
        };
        let (mut waiting, mut count, table) = ([Address::new(0); FETCHED], 0, &**pages.regions().flags());
        let shift = pages.regions().flags().shift();
        let next = self.engine.for_each_object(
            heap,
            walk,
            #[inline(always)]
            |object, layout, span| {
                let mut visit = |slot| {
                    let target = heap.load(slot).map_or(Address::new(0), ObjRef::address);
                    if table[target.offset() >> shift].load(Relaxed) & wanted != 0 {
                        heap.memory().prefetch(target);
                        waiting[count] = slot;
                        count = (count + 1) % FETCHED;
                        if count == 0 {
                            finish(&waiting);
                        }
                    }
                };
                if flags & KEPT != 0 && heap.header(object).is_forwarded() {
                    return;
                }
                if layout.is_plain() {
                    heap.for_each_masked_slot(object, layout.mask(), &mut visit);
                } else {
                    heap.for_each_slot_within(object, layout, span, &mut visit);
                }
            },
        );
        finish(&waiting[..count]);
        next
    }

    /// Step 8 for one region of the set. Returns the units of work done.
    pub(super) fn reclaim(&self, task: Task<'_>, region: usize) -> usize {
        let regions = self.engine.pages.regions();
        if regions.has(region, KEPT) {
            self.race.forget(regions.span(region));
            regions.set_flag(region, CONDEMNED | KEPT, false);
            return 1;
        }
        self.race.forget_moved(regions.span(region));
        2 * self.engine.free_page(self, task, region)
    }
}
