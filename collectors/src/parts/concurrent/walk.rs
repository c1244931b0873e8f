//! Going through the fields of a page's live objects, in address order.

use gclab_core::{Address, Heap, Layout, ObjRef, Span, Width};

use super::Engine;
use super::flag::COVERED;
use crate::parts::{ReadAhead, Walk};

impl Engine {
    /// Visits each live object that overlaps a walk, with the part of the walk that it has, and returns where the next
    /// walk starts. In a covered page it goes by the marks. In any other, objects and fillers lie side by side.
    #[inline(always)]
    pub fn for_each_object<W: Width>(
        &self,
        heap: Heap<'_, W>,
        Walk { first, span }: Walk,
        mut visit: impl FnMut(ObjRef, Layout, Span),
    ) -> Address {
        let (marks, is_covered) = (self.marking.marks(), self.pages.flags_at(span.start) & COVERED != 0);
        let (mut at, mut ahead) = (first, ReadAhead::default());
        while at < span.end {
            let run_end = if is_covered {
                at = marks.find(Span::new(at, span.end), true);
                marks.find(Span::new(at.max(span.start), span.end), false)
            } else {
                span.end
            };
            for (object, layout, bytes) in heap.walk_skipping(Span::new(at, run_end), |at| at) {
                ahead.reach(heap.memory(), at);
                visit(object, layout, span);
                if at + bytes > span.end {
                    return at;
                }
                at += bytes;
            }
        }
        at
    }
}

/// Visits the fields of an object, the referent included. Of an array it visits the elements within `span`, and may leave
/// out those that are null.
#[inline(always)]
pub fn for_each_field<W: Width>(
    heap: Heap<'_, W>,
    object: ObjRef,
    layout: Layout,
    span: Span,
    visit: impl FnMut(Address),
) {
    if layout.is_plain() {
        heap.for_each_masked_slot(object, layout.mask(), visit);
    } else {
        heap.for_each_slot_within(object, layout, span, visit);
    }
}
