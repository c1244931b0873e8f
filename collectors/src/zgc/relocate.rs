//! Emptying the relocation set, a [block](crate::parts::concurrent::forwarding) at a time.
//!
//! ```text
//! for each block of the page, in address order:
//!     if a barrier has claimed it: wait for that; if it stays, nothing may slide below its end
//!     else if there is room elsewhere: copy it there
//!     else: slide it down within the page                       in-place relocation
//! free the page, or offer what lies above the last that has stayed or slid
//! ```
//!
//! Sliding overwrites only blocks that have moved, and a barrier reads only one that has not. So neither waits for the
//! whole page.

use gclab_core::{Address, Heap, Layout, ObjRef, Slot, SlotBits, Span, Wide, Width, platform};

use super::Zgc;
use super::colours::{REMEMBERED_BITS, YOUNG_BITS};
use crate::parts::concurrent::flag::OLD;
use crate::parts::concurrent::forwarding::{BLOCK, Block, Forwarding};
use crate::parts::concurrent::{Design, Task};
use crate::parts::{CopyBuffer, Walk};

/// Copying this many bytes is about a unit of work.
const BYTES_PER_UNIT: usize = 64;

/// Visits an object's fields within `span`, nulls included.
#[inline(always)]
pub(super) fn for_each_field<W: Width>(
    heap: Heap<'_, W>,
    object: ObjRef,
    layout: Layout,
    span: Span,
    visit: impl FnMut(Address),
) {
    if layout.is_plain() {
        heap.for_each_masked_slot(object, layout.mask(), visit);
    } else if layout.is_reference_array() {
        heap.slots_in(heap.elements(object).intersect(span)).for_each(visit);
    } else {
        heap.for_each_slot(object, layout, visit);
    }
}

impl Zgc {
    /// Copies a block that this thread has claimed to `place`, and publishes that.
    #[inline(always)]
    fn move_block(&self, heap: Heap<'_>, table: &Forwarding, block: Block, place: Address) {
        let (heap, copies) = (heap.with_width(Wide), block.copy(heap.memory(), place));
        // No other thread can see the copies yet, so a null can be given its colour with a plain store.
        if self.engine.pages.flags_at(place) & OLD != 0 {
            for (object, layout, _) in heap.walk_skipping(copies, |at| at) {
                for_each_field(
                    heap,
                    object,
                    layout,
                    copies,
                    #[inline(always)]
                    |slot| match heap.load_bits(slot).0 {
                        0 => heap.store_bits(slot, SlotBits(REMEMBERED_BITS)),
                        bits if bits & YOUNG_BITS != 0 => self.remember(slot),
                        _ => {}
                    },
                );
            }
        }
        table.publish(block.number, block.words, Some(place));
    }

    /// Moves the block of an object that a thread needs, and returns where the object is.
    #[cold]
    #[inline(never)]
    pub(super) fn relocate_for_barrier(
        &self,
        heap: Heap<'_>,
        table: &Forwarding,
        object: ObjRef,
        is_access: bool,
    ) -> ObjRef {
        let (engine, start, number) =
            (&self.engine, self.engine.events().now(), object.address().offset() / BLOCK);
        if table.claim(number) {
            let block = self.overhangs.block(engine.marking.marks(), number);
            let destination = engine.destination(heap, engine.pages.regions().of(object.address()));
            match CopyBuffer::new(0).take(&destination, block.bytes()) {
                Some(place) => self.move_block(heap, table, block, place),
                None => {
                    table.publish(number, block.words, None);
                    engine.events().count("blocks left in place", 1);
                }
            }
        }
        if is_access {
            engine.report_slow_barrier(start);
        }
        table.moved_place(object)
    }

    /// A batch of step 6. A walk's `first` is the end of what has stayed or slid in its page.
    pub(super) fn relocate_some(&self, task: Task<'_>) -> usize {
        let (engine, pages) = (&self.engine, &self.engine.pages);
        engine.backlog.advance(|walk| {
            let page = pages.page_of(walk.span.start);
            let units = platform::with_bit_instructions(
                #[inline(always)]
                || self.relocate_blocks(task, page, walk),
            );
            if !walk.span.is_empty() {
                return units;
            }
            if walk.first == pages.regions().span(page).start {
                return units + engine.free_page(self, task, page);
            }
            engine.events().count("pages relocated in place", 1);
            units + engine.keep_page(self, task, page, walk.first)
        })
    }

    #[inline(always)]
    fn relocate_blocks(&self, task: Task<'_>, page: usize, Walk { first: floor, span }: &mut Walk) -> usize {
        let (engine, heap, marks) = (&self.engine, task.heap, self.engine.marking.marks());
        let table = &self.forwarding[usize::from(engine.pages.regions().has(page, OLD))];
        engine.copying(
            task,
            page,
            #[inline(always)]
            |buffer, destination| {
                let (mut units, mut has_room) = (0, true);
                while units < task.budget
                    && let Some(block) = self.overhangs.next_block(marks, span)
                {
                    heap.memory().prefetch(span.start);
                    units += 2 + block.bytes() / BYTES_PER_UNIT;
                    if block.words == 0 {
                        continue;
                    }
                    if !table.claim(block.number) {
                        if table.stays(block.number) {
                            *floor = block.runs().last().expect("it has objects").end;
                        }
                        continue;
                    }
                    let room = has_room.then(|| buffer.take(&destination, block.bytes())).flatten();
                    has_room = room.is_some();
                    let place = room.unwrap_or_else(|| {
                        let place = Span::sized(*floor, block.bytes());
                        self.forget_old_page(place);
                        *floor = place.end;
                        place.start
                    });
                    self.move_block(heap, table, block, place);
                }
                units
            },
        )
    }

    /// Prepares a field that has become old where it is, and that mutators may be using.
    #[inline(always)]
    pub(super) fn adopt_field<W: Width>(&self, heap: Heap<'_, W>, slot: Address) {
        let bits = heap.load_bits(slot);
        if bits.0 == 0 {
            // A store may have passed the barrier already, so the field is remembered although it is null.
            Slot::Field(slot).heal(heap, bits, SlotBits(REMEMBERED_BITS));
        }
        if bits.0 == 0 || bits.0 & YOUNG_BITS != 0 {
            self.remember(slot);
        }
    }

    /// A batch of the fields of the pages that have been promoted in place.
    pub(super) fn remember_promoted(&self, task: Task<'_>) -> usize {
        let heap = task.heap.with_width(Wide);
        self.promoted.walk(task.budget, |walk| {
            self.engine.for_each_object(heap, walk, |object, layout, span| {
                for_each_field(heap, object, layout, span, |slot| self.adopt_field(heap, slot));
            })
        })
    }
}
