//! Emptying the collection set, an object at a time.

use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Heap, ObjRef, Span, Width};

use super::Shenandoah;
use crate::parts::concurrent::flag::{CONDEMNED, FRESH, KEPT, OLD, YOUNG};
use crate::parts::concurrent::{Destination, Remembered, Task, ToSpace};
use crate::parts::{CopyBuffer, Walk};

/// Copying this many bytes is about a unit of work.
const BYTES_PER_UNIT: usize = 128;

impl ToSpace for Shenandoah {
    #[inline(always)]
    fn remembered(&self) -> Option<&Remembered> {
        self.remembered.as_ref()
    }

    fn is_forwarding(&self) -> bool {
        self.is_forwarding.load(Relaxed)
    }

    #[inline]
    fn place(&self, heap: Heap<'_>, object: ObjRef, _: bool) -> ObjRef {
        heap.header(object).forwardee().and_then(|_| self.race.place(heap, object)).unwrap_or_else(|| {
            let destination = self.engine.destination(heap, self.engine.pages.regions().of(object.address()));
            // A buffer for each of thousands of threads would waste more than their few copies take.
            self.evacuate(heap, &mut CopyBuffer::new(0), destination, object)
        })
    }

    #[inline(always)]
    fn moved_place<W: Width>(&self, heap: Heap<'_, W>, object: ObjRef) -> ObjRef {
        heap.header(object).forwardee().unwrap_or(object)
    }

    #[inline(always)]
    fn prefetch_place<W: Width>(&self, heap: Heap<'_, W>, object: Address) {
        heap.memory().prefetch(object);
    }
}

impl Shenandoah {
    /// Copies a live object out of the collection set unless that is done, and returns where it is.
    #[inline(always)]
    pub(super) fn evacuate<W: Width>(
        &self,
        heap: Heap<'_, W>,
        buffer: &mut CopyBuffer,
        destination: Destination<'_>,
        object: ObjRef,
    ) -> ObjRef {
        let find_room = |extent: Span| {
            let room = buffer.take(&destination, extent.len());
            if room.is_none() {
                self.engine.keep_region(extent.start);
            }
            room
        };
        self.race.run(heap, object, find_room).0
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
