//! The evacuation loop: pop a slot, copy its object unless that is done, update the slot, and push the
//! slots of the copy.
//!
//! The first neighbour that an object refers to is copied straight after it, without passing through the
//! stack. Lists and trees are mostly copied that way, and keep their order.

use gclab_core::{Address, Header, Heap, Layout, ObjRef, Span, WORD, Width, platform};

use super::state::{Buffer, State};
use super::{Destination, Evacuation, forwarding};
use crate::parts::workers::{Entry, Lookahead, Queue, SLICE_BYTES, Seat, Stack, is_near};

/// Objects up to this size are copied with a move of fixed width, which may run past their end.
const SMALL: usize = 64;
/// How many array elements are tested at once.
const GROUP: usize = 16;
/// How far ahead of the copies their buffer is fetched.
const WRITE_AHEAD: usize = 1024;

/// Where an object with this header ends up, if a worker has decided.
#[inline(always)]
pub(super) fn new_place(object: ObjRef, header: Header) -> Option<ObjRef> {
    if header.is_forwarded() { header.forwardee() } else { header.is_pinned().then_some(object) }
}

/// An object that no worker had claimed when its header was read.
#[derive(Clone, Copy)]
struct Original {
    object: ObjRef,
    header: Header,
    bytes: usize,
}

/// Where an object ends up. The worker that won the race for it scans it.
enum Verdict {
    Won(ObjRef),
    Lost(ObjRef),
}

/// A slot, and the object of the collection set that it refers to.
#[derive(Clone, Copy)]
struct Edge {
    slot: Address,
    object: ObjRef,
}

/// One worker's view of an evacuation. Without `SHARED`, no other worker may be running.
pub(super) struct Copier<'a, P: Evacuation, W: Width, const SHARED: bool> {
    pub(super) heap: Heap<'a, W>,
    plan: &'a P,
    stack: &'a mut Stack,
    pub(super) state: &'a mut State<P::Local>,
}

impl<'a, P: Evacuation, W: Width, const SHARED: bool> Copier<'a, P, W, SHARED> {
    #[inline(always)]
    pub(super) fn new(heap: Heap<'a, W>, plan: &'a P, seat: &'a mut Seat<State<P::Local>>) -> Self {
        Self { heap, plan, stack: &mut seat.stack, state: &mut seat.state }
    }

    /// A copy to pass to a function that is not inlined, so that this one can stay in registers.
    #[inline(always)]
    fn lend(&mut self) -> Copier<'_, P, W, SHARED> {
        self.lend_as(self.heap)
    }

    /// Like [`lend`](Self::lend), with the heap's width as another type.
    #[inline(always)]
    pub(super) fn lend_as<V: Width>(&mut self, heap: Heap<'a, V>) -> Copier<'_, P, V, SHARED> {
        Copier { heap, plan: self.plan, stack: self.stack, state: self.state }
    }

    /// Does about `budget` units of work, and returns how many.
    #[inline(never)]
    pub(super) fn drain(mut self, budget: usize) -> usize {
        platform::with_bit_instructions(
            #[inline(always)]
            || self.lend().run(budget),
        )
    }

    #[inline(always)]
    fn run(mut self, budget: usize) -> usize {
        let (heap, mut queue) = (self.heap, Queue::default());
        let (mut lookahead, mut done) = (Lookahead::new(&mut queue), 0);
        let object_in = |slot| heap.load(slot).map_or(slot, ObjRef::address);
        while done < budget
            && let Some(entry) = lookahead.next(self.stack, heap.memory(), object_in)
        {
            if let Some(slice) = entry.as_slice() {
                self.lend().scan_slice(slice);
                done += 1 + slice.len() / 32;
                continue;
            }
            // A slot that was noted twice has been updated already.
            let slot = entry.address();
            let Some(object) = heap.load(slot).filter(|object| self.plan.is_collected(object.address()))
            else {
                continue;
            };
            let (mut edge, room) = (Edge { slot, object }, budget - done);
            let mut left = room;
            loop {
                left -= 1;
                match self.update(edge) {
                    Some(neighbour) if left != 0 => edge = neighbour,
                    Some(neighbour) => break self.stack.push_if(true, Entry::single(neighbour.slot)),
                    None => break,
                }
            }
            lookahead.traced(room - left, edge.object.address());
            done += room - left;
        }
        lookahead.put_back(self.stack);
        done
    }

    /// Pushes `slot` if it refers into the collection set.
    #[inline(always)]
    pub(super) fn note(&mut self, slot: Address) {
        self.note_edge(slot, self.heap.load(slot));
    }

    #[inline(always)]
    fn note_edge(&mut self, slot: Address, target: Option<ObjRef>) {
        let is_collected = self.plan.is_collected(target.map_or(Address::new(0), ObjRef::address));
        self.stack.push_if(is_collected, Entry::single(slot));
        if let Some(target) = target.filter(|_| !is_collected) {
            self.plan.skipped(&mut self.state.local, Some(slot), target);
        }
    }

    /// Notes the slots of an object outside the collection set that lie in `span`.
    #[inline(always)]
    pub(super) fn note_within(&mut self, object: ObjRef, span: Span) {
        let (heap, layout) = (self.heap, self.heap.layout_of(object));
        if !layout.is_plain() {
            return self.lend().note_unusual_within(object, layout, span);
        }
        heap.for_each_masked_slot(
            object,
            layout.mask(),
            #[inline(always)]
            |slot| {
                // Few of them refer into the collection set, so a branch is cheap here.
                match heap.load(slot) {
                    Some(target) if self.plan.is_collected(target.address()) => {
                        self.stack.push_if(span.contains(slot), Entry::single(slot))
                    }
                    Some(target) if span.contains(slot) => {
                        self.plan.skipped(&mut self.state.local, Some(slot), target)
                    }
                    _ => {}
                }
            },
        );
    }

    #[inline(never)]
    fn note_unusual_within(mut self, object: ObjRef, layout: Layout, span: Span) {
        let heap = self.heap;
        if layout.is_reference_array() {
            self.note_elements(heap.elements(object).intersect(span));
        } else {
            heap.for_each_slot_within(object, layout, span, |slot| self.note(slot));
        }
    }

    /// Keeps the object of a root alive, and returns where it is now.
    pub(super) fn root(&mut self, object: ObjRef) -> ObjRef {
        if !self.plan.is_collected(object.address()) {
            self.plan.skipped(&mut self.state.local, None, object);
            return object;
        }
        let (place, layout) = self.evacuate(object);
        if let Some(neighbour) = layout.and_then(|layout| self.scan(object, place, layout)) {
            self.note(neighbour.slot);
        }
        place
    }

    /// Returns an edge to a neighbour, which is not on the stack.
    #[inline(always)]
    fn update(&mut self, Edge { slot, object }: Edge) -> Option<Edge> {
        let (place, layout) = self.evacuate(object);
        self.heap.store(slot, Some(place));
        self.plan.updated(&mut self.state.local, slot, place);
        self.scan(object, place, layout?)
    }

    /// Copies an object of the collection set, if nobody has. Returns where it ends up, and its layout if
    /// this worker is to scan it.
    #[inline(always)]
    fn evacuate(&mut self, object: ObjRef) -> (ObjRef, Option<Layout>) {
        let header = Header(forwarding::read(self.heap.header_cell(object)));
        if let Some(place) = new_place(object, header) {
            return (place, None);
        }
        let layout = self.heap.layout(header.shape());
        let original = Original { object, header, bytes: self.heap.size(object, layout) };
        let stays_young = header.age() < self.state.tenuring_threshold && self.plan.is_young(object);
        let verdict = if stays_young {
            self.copy(original, Destination::Survivor)
        } else {
            self.copy(original, Destination::Old)
        };
        match verdict {
            Verdict::Won(place) => (place, Some(layout)),
            Verdict::Lost(place) => (place, None),
        }
    }

    #[inline(always)]
    fn copy(&mut self, original: Original, destination: Destination) -> Verdict {
        let Original { object, header, bytes } = original;
        let buffer = &self.state.buffers[destination as usize];
        if buffer.room() < bytes + SMALL {
            return self.lend().copy_slowly(Original { object, header, bytes }, destination);
        }
        let (memory, from, to) = (self.heap.memory(), object.address(), buffer.top);
        memory.prefetch(to + WRITE_AHEAD);
        if bytes <= SMALL / 2 {
            memory.copy_words::<{ SMALL / 2 / WORD }>(from, to);
        } else if bytes <= SMALL {
            memory.copy_words::<{ SMALL / WORD }>(from, to);
        } else {
            memory.copy(from, to, bytes);
        }
        self.publish(original, destination, to)
    }

    /// Races to make the bytes at `top`, the top of a buffer, the one copy.
    #[inline(always)]
    fn publish(&mut self, original: Original, destination: Destination, top: Address) -> Verdict {
        let (Original { object, header, bytes }, copy) = (original, ObjRef::at(top));
        let new_header = if destination == Destination::Survivor { header.aged() } else { header };
        self.heap.set_header(copy, new_header);
        if let Err(place) = Self::claim(self.heap, object, header, header.forwarded_to(copy)) {
            return Verdict::Lost(place);
        }
        self.state.buffers[destination as usize].top = top + bytes;
        self.plan.copied(&mut self.state.local, Span::sized(object.address(), bytes));
        match destination {
            Destination::Survivor => self.state.ages[usize::from(new_header.age())] += bytes,
            Destination::Old => self.plan.promoted(Span::sized(top, bytes)),
        }
        Verdict::Won(copy)
    }

    /// Installs a verdict, or returns where another worker has put the object.
    #[inline(always)]
    fn claim(heap: Heap<'_, W>, object: ObjRef, header: Header, verdict: Header) -> Result<(), ObjRef> {
        forwarding::install::<SHARED>(heap.header_cell(object), header.0, verdict.0)
            .map_err(|winner| Header(winner).forwardee().unwrap_or(object))
    }

    /// Pushes the slots of `copy`, but for one that refers to a neighbour, which it returns. It reads them
    /// from `original`, which need not wait for the copying.
    #[inline(always)]
    fn scan(&mut self, original: ObjRef, copy: ObjRef, layout: Layout) -> Option<Edge> {
        if !layout.is_plain() {
            self.lend().scan_unusual(copy, layout);
            return None;
        }
        let (heap, mut neighbour) = (self.heap, None);
        heap.for_each_masked_slot(
            original,
            layout.mask(),
            #[inline(always)]
            |field| {
                let Some(object) = heap.load(field) else { return };
                let slot = copy.address() + (field - original.address());
                if neighbour.is_none()
                    && is_near(field, object.address())
                    && self.plan.is_collected(object.address())
                {
                    neighbour = Some(Edge { slot, object });
                } else {
                    heap.memory().prefetch(if self.plan.is_collected(object.address()) {
                        object.address()
                    } else {
                        field
                    });
                    self.note_edge(slot, Some(object));
                }
            },
        );
        neighbour
    }

    /// Notes some elements of an array, so that they are popped in ascending order.
    #[inline(never)]
    fn scan_slice(mut self, slice: Span) {
        platform::with_bit_instructions(
            #[inline(always)]
            || self.lend().scan_groups(slice),
        );
    }

    /// Most elements under a dirty card are old, so they are tested a group at a time.
    #[inline(always)]
    fn scan_groups(mut self, mut slice: Span) {
        let (heap, step) = (self.heap, self.heap.width().bytes());
        while slice.len() >= GROUP * step {
            slice.end = slice.end - GROUP * step;
            let targets = heap.targets::<GROUP>(slice.end);
            // The next slice of a long array is the next to be popped.
            heap.memory().prefetch(slice.end + SLICE_BYTES);
            let any_collected =
                targets.iter().fold(false, |any, &target| any | self.plan.is_collected(target));
            for (index, target) in targets.into_iter().enumerate().rev() {
                let (slot, target) = (slice.end + index * step, ObjRef::decode(target.word() as u64));
                if any_collected {
                    self.note_edge(slot, target);
                } else if let Some(target) = target {
                    self.plan.skipped(&mut self.state.local, Some(slot), target);
                }
            }
        }
        for slot in heap.slots_in(slice).rev() {
            self.note(slot);
        }
    }

    /// Notes the elements of an array that lie in `elements`: a few at once, while they are in the cache.
    #[inline(always)]
    fn note_elements(&mut self, elements: Span) {
        if elements.len() <= SLICE_BYTES {
            self.lend().scan_slice(elements)
        } else {
            self.stack.push_slices(elements)
        }
    }

    #[inline(never)]
    fn scan_unusual(&mut self, object: ObjRef, layout: Layout) {
        let heap = self.heap;
        if layout.is_reference_array() {
            return self.note_elements(heap.elements(object));
        }
        if layout.is_reference() && heap.load(heap.referent_slot(object)).is_some() {
            self.state.references.push(object);
        }
        heap.for_each_strong_slot(object, layout, |slot| self.note(slot));
    }

    /// When the buffer is nearly used up: tries a new one, then the old generation, and last a pin.
    #[cold]
    #[inline(never)]
    fn copy_slowly(&mut self, original: Original, destination: Destination) -> Verdict {
        if let Some(verdict) = self.copy_exactly(original, destination) {
            return verdict;
        }
        if destination == Destination::Survivor {
            self.state.overflowed = true;
            if original.bytes <= SMALL {
                self.state.tenuring_threshold = 0;
            }
            if let Some(verdict) = self.copy_exactly(original, Destination::Old) {
                return verdict;
            }
        }
        let Original { object, header, .. } = original;
        if let Err(place) = Self::claim(self.heap, object, header, header.with_pinned(true)) {
            return Verdict::Lost(place);
        }
        self.state.pinned.push(object);
        Verdict::Won(object)
    }

    fn copy_exactly(&mut self, original: Original, destination: Destination) -> Option<Verdict> {
        let (plan, bytes, index) = (self.plan, original.bytes, destination as usize);
        let (buffer, wanted) = (self.state.buffers[index], plan.buffer_bytes(destination));
        let mut set_aside = None;
        if buffer.room() < bytes {
            if self.state.has_rivals && buffer.room() > wanted / 16 {
                // Too much is left to waste, so this object gets a buffer of its own.
                self.state.buffers[index] =
                    Buffer::new(plan.allocate(&mut self.state.local, destination, bytes, bytes)?);
                set_aside = Some(buffer);
            } else {
                self.state.replace_buffer(plan, destination, Buffer::default());
                self.state.buffers[index] = Buffer::new(plan.allocate(
                    &mut self.state.local,
                    destination,
                    bytes,
                    wanted.max(bytes),
                )?);
            }
        }
        let top = self.state.buffers[index].top;
        self.heap.memory().copy(original.object.address(), top, bytes);
        let verdict = self.publish(original, destination, top);
        if let Some(buffer) = set_aside {
            self.state.replace_buffer(plan, destination, buffer);
        }
        Some(verdict)
    }
}
