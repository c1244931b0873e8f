//! The marking loop: take a grey object, mark it unless that is done, and make grey what it refers to.
//!
//! Between the stack and the scan, objects wait in a short queue while their memory is fetched.

use gclab_core::{Address, Heap, Layout, ObjRef, Span, Width, platform};

use super::{Marks, Scope};
use crate::parts::workers::{Entry, Seat, Stack};

/// How many objects are fetched at once.
const PREFETCH_DEPTH: usize = 16;

/// One worker's view of a marking. Without `SHARED`, no other thread may be marking.
pub(super) struct Scanner<'a, S, W: Width, const SHARED: bool> {
    pub(super) heap: Heap<'a, W>,
    marks: Marks<'a>,
    scope: &'a S,
    stack: &'a mut Stack,
    references: &'a mut Vec<ObjRef>,
}

impl<'a, S: Scope, W: Width, const SHARED: bool> Scanner<'a, S, W, SHARED> {
    #[inline(always)]
    pub(super) fn new(
        heap: Heap<'a, W>,
        marks: Marks<'a>,
        scope: &'a S,
        seat: &'a mut Seat<Vec<ObjRef>>,
    ) -> Self {
        Self { heap, marks, scope, stack: &mut seat.stack, references: &mut seat.state }
    }

    /// Does about `budget` units of work, and returns how many.
    #[inline(never)]
    pub(super) fn drain(mut self, budget: usize) -> usize {
        platform::with_bit_instructions(
            #[inline(always)]
            move || {
                let mut queue = [Entry::default(); PREFETCH_DEPTH];
                let (mut queued, mut taken, mut done) = (0, 0, 0);
                while done < budget {
                    while queued - taken < PREFETCH_DEPTH
                        && let Some(entry) = self.stack.pop()
                    {
                        self.heap.memory().prefetch(entry.start());
                        queue[queued % PREFETCH_DEPTH] = entry;
                        queued += 1;
                    }
                    if taken == queued {
                        break;
                    }
                    done += self.process(queue[taken % PREFETCH_DEPTH]);
                    taken += 1;
                }
                (taken..queued)
                    .rev()
                    .for_each(|index| self.stack.push_if(true, queue[index % PREFETCH_DEPTH]));
                done
            },
        )
    }

    #[inline(always)]
    fn process(&mut self, entry: Entry) -> usize {
        if let Some(slice) = entry.as_slice() {
            for slot in self.heap.slots_in(slice).rev() {
                self.follow(slot);
            }
            return 1 + slice.len() / 16;
        }
        let object = ObjRef::at(entry.address());
        let layout = self.heap.layout_of(object);
        let bytes = self.heap.size(object, layout);
        if self.marks.claim::<SHARED>(object, bytes) {
            self.scope.marked(Span::sized(object.address(), bytes), layout);
            self.scan(object, layout);
        }
        1
    }

    /// Makes the object at `address` grey, unless it is null, marked or out of scope.
    #[inline(always)]
    pub(super) fn shade(&mut self, address: Address) {
        self.stack
            .push_if(self.scope.contains(address) & !self.marks.contains(address), Entry::single(address));
    }

    #[inline(always)]
    fn follow(&mut self, slot: Address) {
        let target = self.heap.load(slot).map_or(Address::new(0), ObjRef::address);
        self.scope.edge(slot, target);
        self.shade(target);
    }

    #[inline(always)]
    pub(super) fn scan(&mut self, object: ObjRef, layout: Layout) {
        let heap = self.heap;
        if layout.is_plain() {
            heap.for_each_masked_slot(
                object,
                layout.mask(),
                #[inline(always)]
                |slot| self.follow(slot),
            );
        } else {
            self.scan_within(object, layout, heap.span());
        }
    }

    /// Scans any kind of object, but of an array only the elements in `span`.
    #[inline(never)]
    pub(super) fn scan_within(&mut self, object: ObjRef, layout: Layout, span: Span) {
        let heap = self.heap;
        if layout.is_unloadable()
            && let Some(anchor) = heap.anchor(heap.header(object).shape())
        {
            self.shade(anchor.address());
        }
        if layout.is_reference_array() {
            return self.stack.push_slices(heap.elements(object).intersect(span));
        }
        if layout.is_reference() && heap.load(heap.referent_slot(object)).is_some() {
            self.references.push(object);
        }
        heap.for_each_strong_slot(object, layout, |slot| self.follow(slot));
    }
}
