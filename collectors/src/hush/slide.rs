//! Moving the chosen pages, a batch of adjacent [blocks](crate::parts::concurrent::forwarding) at a time.
//!
//! ```text
//! for each block of the batch:  claim it, copy its objects in bulk, and promise their place       Batch::add
//! for each field of the copies that refers to a chosen page:                                      translate
//!     if that block has moved, or is of this batch:  store its object's new place
//!     else:                                          remember the field, for the update
//! publish the blocks                                                                              Batch::publish
//! ```
//!
//! Until they are published the copies are private, so a field is translated with a plain store while it is in the cache.
//! Most objects refer to their neighbours or to older objects, so few fields are left. No header is written, and there is
//! one atomic operation for each block. A load barrier moves a batch of one block.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Heap, ObjRef, Span, Width, platform, with_width};

use super::Hush;
use crate::parts::concurrent::flag::{CONDEMNED, KEPT};
use crate::parts::concurrent::forwarding::{BLOCK, Block};
use crate::parts::concurrent::{Destination, Remembered, Task, ToSpace, for_each_field};
use crate::parts::{CopyBuffer, Walk};

/// The most blocks of a batch. A barrier may have to wait for all of them.
const BATCH_BLOCKS: usize = 24;
/// The fields of a block that is longer than this, by its last object, are left to the update.
const LONGEST_TRANSLATED: usize = 4 << 10;
/// Moving this many bytes is about a unit of work.
const BYTES_PER_UNIT: usize = 48;

/// Blocks that this thread has claimed and copied. Any others between them have been published.
struct Batch<'a, const BLOCKS: usize> {
    gc: &'a Hush,
    moved: [(Block, Address); BLOCKS],
    count: usize,
}

impl<'a, const BLOCKS: usize> Batch<'a, BLOCKS> {
    #[inline(always)]
    fn new(gc: &'a Hush) -> Self {
        Self { gc, moved: [(Block { number: 0, words: 0, tail: 0 }, Address::new(0)); BLOCKS], count: 0 }
    }

    /// Adds a block that follows those so far, unless another thread moves it or there is no room.
    #[inline(always)]
    fn add(&mut self, heap: Heap<'_>, block: Block, buffer: &mut CopyBuffer, destination: Destination<'_>) {
        let table = &self.gc.forwarding;
        if block.words == 0 || !table.claim(block.number) {
            return;
        }
        let Some(place) = buffer.take(&destination, block.bytes()) else {
            self.gc.engine.keep_region(Address::new(block.number * BLOCK));
            return table.publish(block.number, block.words, None);
        };
        block.copy(heap.memory(), place);
        table.promise(block.number, block.words, place);
        self.moved[self.count] = (block, place);
        self.count += 1;
    }

    /// Translates the copies, and then lets other threads have them.
    #[inline(always)]
    fn publish(self, heap: Heap<'_>) {
        let (gc, moved) = (self.gc, &self.moved[..self.count]);
        let (Some((first, _)), Some((last, _))) = (moved.first(), moved.last()) else { return };
        let own = first.number..last.number + 1;
        for &(block, place) in moved {
            let copies = Span::sized(place, block.bytes());
            if copies.len() > LONGEST_TRANSLATED {
                gc.untranslated.push(Walk::over(copies));
            } else {
                with_width!(heap => gc.translate(heap, copies, own.clone()));
            }
        }
        moved
            .iter()
            .for_each(|&(block, place)| gc.forwarding.publish(block.number, block.words, Some(place)));
    }
}

impl Hush {
    /// Updates or remembers the fields of some copies, which only this thread can see. It has claimed the blocks in `own`.
    #[inline(always)]
    fn translate<W: Width>(&self, heap: Heap<'_, W>, copies: Span, own: Range<usize>) {
        let flags = self.engine.pages.regions().flags();
        let (table, shift) = (&**flags, flags.shift());
        for (object, layout, _) in heap.walk_skipping(copies, |at| at) {
            for_each_field(
                heap,
                object,
                layout,
                copies,
                #[inline(always)]
                |slot| {
                    let Some(target) = heap.load(slot) else { return };
                    let flags = table[target.address().offset() >> shift].load(Relaxed);
                    if flags & CONDEMNED != 0 {
                        match self
                            .forwarding
                            .place_trusting(target, own.contains(&(target.address().offset() / BLOCK)))
                        {
                            Some(place) => heap.store(slot, Some(place)),
                            None => self.remembered.add(slot),
                        }
                    } else if self.remembered.stays_young(flags) {
                        self.remembered.add(slot);
                    }
                },
            );
        }
    }

    /// A batch of step 5.
    pub(super) fn move_some(&self, task: Task<'_>) -> usize {
        let (engine, heap, marks) = (&self.engine, task.heap, self.engine.marking.marks());
        engine.backlog.advance(|Walk { span, .. }| {
            engine.copying(task, engine.pages.regions().of(span.start), |buffer, destination| {
                platform::with_bit_instructions(
                    #[inline(always)]
                    || {
                        let mut units = 0;
                        while units < task.budget && !span.is_empty() {
                            let mut batch = Batch::<BATCH_BLOCKS>::new(self);
                            while units < task.budget
                                && batch.count < BATCH_BLOCKS
                                && let Some(block) = self.overhangs.next_block(marks, span)
                            {
                                heap.memory().prefetch(span.start);
                                batch.add(heap, block, buffer, destination);
                                units += 2 + block.bytes() / BYTES_PER_UNIT;
                            }
                            batch.publish(heap);
                        }
                        units
                    },
                )
            })
        })
    }

    #[cold]
    #[inline(never)]
    fn move_for_barrier(&self, heap: Heap<'_>, object: ObjRef, is_access: bool) -> ObjRef {
        let (engine, start) = (&self.engine, self.engine.events().now());
        let block = self.overhangs.block(engine.marking.marks(), object.address().offset() / BLOCK);
        let mut batch = Batch::<1>::new(self);
        // A buffer for each of thousands of threads would waste more than their few copies take.
        batch.add(
            heap,
            block,
            &mut CopyBuffer::new(0),
            engine.destination(heap, engine.pages.regions().of(object.address())),
        );
        batch.publish(heap);
        if is_access {
            engine.report_slow_barrier(start);
        }
        self.forwarding.moved_place(object)
    }

    /// Step 7 for one chosen page. Returns the units of work done.
    pub(super) fn reclaim(&self, task: Task<'_>, page: usize) -> usize {
        let (engine, regions) = (&self.engine, self.engine.pages.regions());
        let (span, is_kept) = (regions.span(page), regions.has(page, KEPT));
        if is_kept {
            self.forget_moved(span);
        } else {
            self.remembered.forget(span);
        }
        regions.set_flag(page, CONDEMNED | KEPT, false);
        let units = self.forwarding.clear_entries(span);
        units + if is_kept { 0 } else { engine.free_page(self, task, page) }
    }

    /// Makes garbage of the originals in a page that is kept. Their fields are stale, and their marks would otherwise
    /// join an old marking that is under way.
    fn forget_moved(&self, mut page: Span) {
        let marks = self.engine.marking.marks();
        while let Some(block) = self.overhangs.next_block(marks, &mut page) {
            for run in block.runs().filter(|_| !self.forwarding.stays(block.number)) {
                self.remembered.forget(run);
                marks.clear(run);
            }
        }
    }
}

impl ToSpace for Hush {
    #[inline(always)]
    fn remembered(&self) -> Option<&Remembered> {
        Some(&self.remembered)
    }

    fn is_forwarding(&self) -> bool {
        self.is_forwarding.load(Relaxed)
    }

    #[inline]
    fn place(&self, heap: Heap<'_>, object: ObjRef, is_access: bool) -> ObjRef {
        self.forwarding.place(object).unwrap_or_else(|| self.move_for_barrier(heap, object, is_access))
    }

    #[inline(always)]
    fn moved_place<W: Width>(&self, _: Heap<'_, W>, object: ObjRef) -> ObjRef {
        self.forwarding.place(object).unwrap_or(object)
    }

    #[inline(always)]
    fn prefetch_place<W: Width>(&self, _: Heap<'_, W>, object: Address) {
        self.forwarding.prefetch(object);
    }
}
