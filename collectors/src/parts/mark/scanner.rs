//! The marking loop. It is McCarthy's trace (CACM 1960), with an explicit stack and the marks in a bitmap:
//!
//! ```text
//! while object = stack.pop():                        drain
//!     if object is not marked:                       mark
//!         mark it
//!         for each child of object in the scope:     mark, scan_within
//!             stack.push(child)
//! ```
//!
//! Testing the mark after the pop, and not before the push, is the edge-order trace of Garner, Blackburn and Frampton,
//! "Effective Prefetch for Mark-Sweep Garbage Collection" (ISMM 2007). All the rest is there for speed:
//!
//! | Trick | What it saves |
//! |---|---|
//! | A [`Lookahead`] queue holds popped objects while they are prefetched | Cache misses overlap |
//! | The first *neighbour* of an object, a child that lies near it, is scanned next and skips the stack | A push and a pop for most nodes of lists and trees |
//! | The marks of adjacent objects gather in a register ([`Pending`]) | A write to the bitmap for each |
//! | A worker that is alone runs a copy of the loop without `SHARED` | Atomic operations |
//! | Arrays are cut into slices | Workers can share one array |

use gclab_core::platform::CACHE_LINE;
use gclab_core::{Address, Heap, Layout, ObjRef, Slot, Span, Width};

use super::bitmap::Pending;
use super::{Discovery, Marks, Scope};
use crate::parts::workers::{Entry, Lookahead, Next, Queue, SLICE_BYTES, Seat, Stack, is_near};

/// One worker's view of a marking. Without `SHARED`, no other thread may be marking.
pub(super) struct Scanner<'a, S, W: Width, const SHARED: bool> {
    pub(super) heap: Heap<'a, W>,
    marks: Marks<'a>,
    scope: &'a S,
    stack: &'a mut Stack,
    discovery: &'a mut Discovery,
}

impl<'a, S: Scope, W: Width, const SHARED: bool> Scanner<'a, S, W, SHARED> {
    #[inline(always)]
    pub(super) fn new(
        heap: Heap<'a, W>,
        marks: Marks<'a>,
        scope: &'a S,
        seat: &'a mut Seat<Discovery>,
    ) -> Self {
        Self { heap, marks, scope, stack: &mut seat.stack, discovery: &mut seat.state }
    }

    /// A copy to pass to a function that is not inlined, so that this one can stay in registers.
    #[inline(always)]
    fn lend(&mut self) -> Scanner<'_, S, W, SHARED> {
        self.lend_as(self.heap)
    }

    /// Like [`lend`](Self::lend), with the heap's width as another type.
    #[inline(always)]
    pub(super) fn lend_as<V: Width>(&mut self, heap: Heap<'a, V>) -> Scanner<'_, S, V, SHARED> {
        Scanner { heap, marks: self.marks, scope: self.scope, stack: self.stack, discovery: self.discovery }
    }

    /// Does about `budget` units of work, and returns how many.
    #[inline(always)]
    pub(super) fn drain(mut self, budget: usize) -> usize {
        let (mut queue, mut pending) = (Queue::default(), self.marks.pending());
        let (mut lookahead, mut done) = (Lookahead::new(&mut queue), 0);
        let object_at = |address: Address| ObjRef::decode(address.word() as u64);
        while done < budget
            && let Some(next) = lookahead.next(self.stack, self.heap.memory(), object_at, |_| ())
        {
            let mut object = match next {
                Next::Object(_, object) => object,
                Next::Slice(slice) => {
                    self.lend().scan_slice(slice);
                    done += 1 + slice.len().min(SLICE_BYTES) / 16;
                    continue;
                }
            };
            let room = budget - done;
            let mut left = room;
            loop {
                left -= 1;
                match self.mark(object, &mut pending) {
                    Some(neighbour) if left != 0 => object = neighbour,
                    Some(neighbour) => break self.shade(neighbour.address()),
                    None => break,
                }
            }
            lookahead.traced(room - left, object.address());
            done += room - left;
        }
        pending.flush::<SHARED>();
        lookahead.put_back(self.stack);
        done
    }

    /// Marks and scans an object, unless that is done. Returns a neighbour that is grey but not on the stack.
    #[inline(always)]
    fn mark(&mut self, object: ObjRef, pending: &mut Pending<'a>) -> Option<ObjRef> {
        if pending.is_marked::<SHARED>(object) {
            return None;
        }
        let (heap, layout) = (self.heap, self.heap.layout_of(object));
        let bytes = heap.size(object, layout);
        // A race to scan a small object twice costs less than preventing it.
        let may_defer = (!SHARED || S::TOLERATES_REPEATS) && layout.is_plain();
        if !(may_defer && pending.add(object, bytes)
            || self.marks.claim::<SHARED>(object, bytes.min(S::MOST_MARKED_AT_ONCE)))
        {
            return None;
        }
        self.scope.marked(Span::sized(object.address(), bytes), layout);
        if !layout.is_plain() {
            self.lend().scan_within(object, layout, heap.span());
            return None;
        }
        let mut neighbour = None;
        heap.for_each_masked_slot(
            object,
            layout.mask(),
            #[inline(always)]
            |slot| {
                let Some(target) = self.scope.load(heap, Slot::Field(slot)) else { return };
                self.scope.edge(slot, target.address());
                if neighbour.is_none()
                    && is_near(slot, target.address())
                    && self.scope.contains(target.address())
                {
                    neighbour = Some(target);
                } else {
                    self.shade(target.address());
                }
            },
        );
        neighbour
    }

    /// Makes the object at `address` grey, unless it is null, marked or out of scope.
    #[inline(always)]
    pub(super) fn shade(&mut self, address: Address) {
        if self.scope.is_beyond(address) && !self.marks.contains(address) {
            self.discovery.beyond.push(ObjRef::at(address));
        }
        self.stack
            .push_if(self.scope.contains(address) & !self.marks.contains(address), Entry::single(address));
    }

    #[inline(always)]
    fn follow(&mut self, slot: Address) {
        let target = self.scope.load(self.heap, Slot::Field(slot)).map_or(Address::new(0), ObjRef::address);
        self.scope.edge(slot, target);
        self.shade(target);
    }

    #[inline(never)]
    fn scan_slice(mut self, slice: Span) {
        if slice.len() > SLICE_BYTES {
            return self.stack.push_halves(slice);
        }
        // The next slice of a long array is the next to be popped.
        (0..slice.len())
            .step_by(CACHE_LINE)
            .for_each(|offset| self.heap.memory().prefetch(slice.end + offset));
        for part in self.heap.occupied_parts(slice).rev() {
            for slot in self.heap.slots_in(part).rev() {
                self.follow(slot);
            }
        }
    }

    /// Like [`scan_within`](Self::scan_within), with no call for a plain object.
    #[inline(always)]
    pub(super) fn rescan(mut self, object: ObjRef, span: Span) {
        let (heap, layout) = (self.heap, self.heap.layout_of(object));
        if !layout.is_plain() {
            return self.lend().scan_within(object, layout, span);
        }
        heap.for_each_masked_slot(
            object,
            layout.mask(),
            #[inline(always)]
            |slot| self.follow(slot),
        );
    }

    /// Scans any kind of object, but of an array only the elements in `span`.
    #[inline(never)]
    fn scan_within(&mut self, object: ObjRef, layout: Layout, span: Span) {
        let heap = self.heap;
        if layout.is_unloadable()
            && let Some(anchor) =
                self.scope.load(heap, Slot::Root(heap.anchor_slot(heap.header(object).shape())))
        {
            self.shade(anchor.address());
        }
        if layout.is_reference_array() {
            return self.stack.push_halves(heap.elements(object).intersect(span));
        }
        if layout.is_reference()
            && let Some(referent) =
                self.scope.load(heap, Slot::Field(heap.referent_slot(object))).map(ObjRef::address)
        {
            let stays_anyway = !self.scope.contains(referent) || self.marks.contains(referent);
            if stays_anyway || self.discovery.rule.is_strong(heap, object, layout) {
                self.follow(heap.referent_slot(object));
            } else {
                self.discovery.references.push(object);
            }
        }
        heap.for_each_strong_slot(object, layout, |slot| self.follow(slot));
    }
}
