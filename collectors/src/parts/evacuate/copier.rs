//! The evacuation loop. It is a depth-first copy with forwarding pointers, as in Fenichel and Yochelson, "A LISP
//! Garbage-Collector for Virtual-Memory Computer Systems" (CACM 1969), with an explicit stack of slots:
//!
//! ```text
//! while slot = stack.pop():                                                drain
//!     object = *slot
//!     if object is not forwarded:                                          update
//!         copy = room in the survivor space if it is young enough,
//!                or else in the old space                                  copy_small, evacuate
//!         copy the object's bytes, and put `copy` in its old header
//!         for each slot of copy that refers into the collection set:       scan_small, scan_unusual
//!             stack.push(slot)
//!     *slot = the object's forwarding pointer                              redirect
//! ```
//!
//! All the rest is there for speed:
//!
//! | Trick | What it saves |
//! |---|---|
//! | A [`Lookahead`] queue holds popped slots while their objects are prefetched | Cache misses overlap |
//! | The first *neighbour* of an object, a child that lies near it, is copied next and skips the stack | A push and a pop for most nodes of lists and trees, which also keep their order |
//! | A small object is read and copied through a [`Window`] of fixed width | A call to `memcpy`, and a bounds check for each field |
//! | Workers lock blocks of the heap ([`Claims`]), and not each header | Most atomic operations |
//! | A worker that is alone runs a copy of the loop without `SHARED` | The rest of them |
//! | Arrays are cut into slices, and tested [`GROUP`] elements at a time | Workers can share one array, and pass over nulls |
//! | Rare cases are functions of their own, which get a [loan](Copier::lend) of the state | The loop's state stays in registers |
//!
//! [`Copier::drain_breadth_first`] has the order of Cheney, "A Nonrecursive List Compacting Algorithm" (CACM 1970).

use std::collections::VecDeque;

use gclab_core::{Address, Header, Heap, Layout, ObjRef, Span, Width, Window, platform};

use super::claims::{self, Claims};
use super::state::{Room, State};
use super::{Destination, Evacuation, OLD, Reach};
use crate::parts::workers::{Entry, Lookahead, Next, Queue, SLICE_BYTES, Seat, is_near};

/// The bytes of heap that one of the [`Claims`] covers.
pub(super) const BLOCK: usize = 512;
/// How many array elements are tested at once.
const GROUP: usize = 16;
/// How far ahead of the copies their buffer is fetched.
const WRITE_AHEAD: usize = 1024;
/// Copying this many bytes is about a unit of work.
const BYTES_PER_UNIT: usize = 128;

/// Where an object with this header ends up, if a worker has decided.
#[inline(always)]
pub(super) fn new_place(object: ObjRef, header: Header) -> Option<ObjRef> {
    if header.is_forwarded() { header.forwardee() } else { header.is_pinned().then_some(object) }
}

/// An object that this worker is to move.
#[derive(Clone, Copy)]
struct Original {
    object: ObjRef,
    header: Header,
    bytes: usize,
}

/// A slot, and the object of the collection set that it refers to.
#[derive(Clone, Copy)]
struct Edge {
    slot: Address,
    object: ObjRef,
}

/// One worker's view of an evacuation. Without `SHARED`, no other worker may be copying.
pub(super) struct Copier<'a, P: Evacuation, W: Width, const SHARED: bool> {
    pub(super) heap: Heap<'a, W>,
    pub(super) plan: &'a P,
    pub(super) claims: &'a Claims,
    pub(super) seat: &'a mut Seat<State<P::Local>>,
}

impl<'a, P: Evacuation, W: Width, const SHARED: bool> Copier<'a, P, W, SHARED> {
    /// A copy to pass to a function that is not inlined, so that this one can stay in registers.
    #[inline(always)]
    fn lend(&mut self) -> Copier<'_, P, W, SHARED> {
        self.lend_as(self.heap)
    }

    /// Like [`lend`](Self::lend), with the heap's width as another type, and perhaps as the only worker.
    #[inline(always)]
    pub(super) fn lend_as<V: Width, const S: bool>(&mut self, heap: Heap<'a, V>) -> Copier<'_, P, V, S> {
        Copier { heap, plan: self.plan, claims: self.claims, seat: self.seat }
    }

    /// Does about `budget` units of work, and returns how many.
    #[inline(always)]
    pub(super) fn drain(mut self, budget: usize) -> usize {
        let (heap, plan, claims, mut queue) = (self.heap, self.plan, self.claims, Queue::default());
        let (mut lookahead, mut left) = (Lookahead::new(&mut queue), budget as isize);
        // A slot that was noted twice may have been updated already.
        let object_in = |slot| {
            heap.load(slot).filter(|object| P::REPORTS_EVERY_EDGE || plan.is_collected(object.address()))
        };
        let fetch_lock = |object: ObjRef| {
            if SHARED {
                platform::prefetch_to_write(claims.lock_of(object.address().offset() / BLOCK));
            }
        };
        while left > 0
            && let Some(next) = lookahead.next(&mut self.seat.stack, heap.memory(), object_in, fetch_lock)
        {
            let mut edge = match next {
                Next::Object(slot, object) => Edge { slot, object },
                Next::Slice(slice) => {
                    self.lend().scan_slice(slice);
                    left -= 1 + slice.len() as isize / 32;
                    continue;
                }
            };
            let before = left;
            loop {
                left -= 1;
                match self.update(edge, &mut left) {
                    Some(neighbour) if left > 0 => edge = neighbour,
                    Some(neighbour) => break self.seat.stack.push_if(true, Entry::single(neighbour.slot)),
                    None => break,
                }
            }
            lookahead.traced((before - left) as usize, edge.object.address());
        }
        lookahead.put_back(&mut self.seat.stack);
        (budget as isize - left) as usize
    }

    /// Processes the entries of `queue` and all that they lead to, first in, first out.
    pub(super) fn drain_breadth_first(mut self, mut queue: VecDeque<Entry>) {
        while let Some(entry) = queue.pop_front() {
            if let Some(slice) = entry.as_slice() {
                self.lend().scan_slice(slice);
            } else if let Some(object) = self.heap.load(entry.address())
                && self.plan.is_collected(object.address())
            {
                let neighbour = self.update(Edge { slot: entry.address(), object }, &mut 0);
                queue.extend(neighbour.map(|edge| Entry::single(edge.slot)));
            }
            queue.extend(self.seat.stack.take_all());
        }
    }

    /// Pushes `slot` if it refers into the collection set.
    #[inline(always)]
    pub(super) fn note(&mut self, slot: Address) {
        self.note_edge(slot, self.heap.load(slot));
    }

    #[inline(always)]
    fn note_edge(&mut self, slot: Address, target: Option<ObjRef>) {
        let is_collected = self.plan.is_collected(target.map_or(Address::new(0), ObjRef::address));
        self.seat.stack.push_if(is_collected, Entry::single(slot));
        if let Some(target) = target.filter(|_| !is_collected) {
            self.skip(Some(slot), target);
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
                        self.seat.stack.push_if(span.contains(slot), Entry::single(slot))
                    }
                    Some(target) if span.contains(slot) => self.skip(Some(slot), target),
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
            self.skip(None, object);
            return object;
        }
        let header = self.claim(object, self.heap.memory().window(object.word()));
        let (place, reach) = match new_place(object, header) {
            Some(place) => (place, Reach::Again),
            None => {
                let bytes = self.heap.size(object, self.heap.layout(header.shape()));
                self.lend().evacuate(object, header, bytes)
            }
        };
        self.plan.reached(&mut self.seat.state.local, None, place, reach);
        place
    }

    /// Tells of an edge that leads out of the collection set.
    #[inline(always)]
    fn skip(&mut self, slot: Option<Address>, target: ObjRef) {
        self.plan.skipped(&mut self.seat.state.local, slot, target);
        self.plan.reached(&mut self.seat.state.local, slot, target, Reach::Outside);
    }

    /// Reads an object's header. Unless that is forwarded, no other worker can change it now.
    #[inline(always)]
    fn claim(&mut self, object: ObjRef, window: Window<'_>) -> Header {
        let (header, block) = (Header(claims::read(window.cell(0))), object.address().offset() / BLOCK);
        if !SHARED || self.seat.state.held.is(block) || header.is_forwarded() {
            return header;
        }
        self.claims.enter(&mut self.seat.state.held, block);
        Header(claims::read(window.cell(0)))
    }

    #[inline(always)]
    fn redirect(&mut self, slot: Address, place: ObjRef, reach: Reach) {
        self.heap.store(slot, Some(place));
        self.report(slot, place, reach);
    }

    #[inline(always)]
    fn report(&mut self, slot: Address, place: ObjRef, reach: Reach) {
        self.plan.updated(&mut self.seat.state.local, slot, place);
        self.plan.reached(&mut self.seat.state.local, Some(slot), place, reach);
    }

    #[inline(always)]
    fn stays_young(&self, Original { object, header, .. }: Original) -> bool {
        self.plan.has_survivor_space()
            && header.age() < self.seat.state.tenuring_threshold
            && self.plan.is_young(object)
    }

    /// Copies the object of an edge, if nobody has, and updates its slot. Returns an edge to a neighbour, which
    /// is not on the stack. A large object uses up more of the work that is `left`.
    #[inline(always)]
    fn update(&mut self, Edge { slot, object }: Edge, left: &mut isize) -> Option<Edge> {
        let window = self.heap.memory().window(object.word());
        let header = self.claim(object, window);
        if let Some(place) = new_place(object, header) {
            self.redirect(slot, place, Reach::Again);
            return None;
        }
        let layout = self.heap.layout(header.shape());
        let original = Original { object, header, bytes: self.heap.size(object, layout) };
        if P::MARKS_IN_PLACE
            && !self.plan.may_move(object)
            && original.bytes <= Window::BYTES
            && layout.is_plain()
        {
            let is_first = self.plan.mark::<SHARED>(&mut self.seat.state.local, object, original.bytes);
            self.report(slot, object, if is_first { Reach::First } else { Reach::Again });
            return if is_first { self.scan_small(object, window, object, layout) } else { None };
        }
        let copy = if P::MARKS_IN_PLACE && !self.plan.may_move(object) {
            None
        } else if self.stays_young(original) {
            self.copy_small(original, window, Destination::Survivor)
        } else {
            self.copy_small(original, window, Destination::Old)
        };
        let Some(copy) = copy else {
            let (place, reach) = self.lend().evacuate(object, header, original.bytes);
            self.redirect(slot, place, reach);
            *left -= (original.bytes / BYTES_PER_UNIT) as isize;
            return None;
        };
        self.redirect(slot, copy, Reach::First);
        if !layout.is_plain() {
            self.lend().scan_unusual(copy, layout);
            return None;
        }
        self.scan_small(object, window, copy, layout)
    }

    /// Copies with a move of fixed width, if the object and its buffer allow.
    #[inline(always)]
    fn copy_small(
        &mut self,
        original: Original,
        from: Window<'_>,
        destination: Destination,
    ) -> Option<ObjRef> {
        let (memory, buffer) = (self.heap.memory(), self.seat.state.buffers[destination as usize]);
        if original.bytes > Window::BYTES || buffer.room() < Window::BYTES {
            return None;
        }
        let (copy, to) = (ObjRef::at(buffer.top), memory.window(buffer.top.word()));
        memory.prefetch(buffer.top + WRITE_AHEAD);
        from.copy_to(to, original.bytes);
        let header = self.admit(original, destination, buffer.top);
        claims::decide(to.cell(0), header.0);
        claims::decide(from.cell(0), original.header.forwarded_to(copy).0);
        Some(copy)
    }

    /// Gives a copy the bytes at `top`, the top of a buffer. Returns its header.
    #[inline(always)]
    fn admit(
        &mut self,
        Original { object, header, bytes }: Original,
        destination: Destination,
        top: Address,
    ) -> Header {
        let state = &mut self.seat.state;
        state.buffers[destination as usize].top = top + bytes;
        let is_young = destination == Destination::Survivor || self.plan.is_young(object);
        state.copied[destination as usize][if is_young { usize::from(header.age()) } else { OLD }] += bytes;
        if destination == Destination::Survivor {
            return header.aged();
        }
        self.plan.promoted(Span::sized(top, bytes));
        header
    }

    /// Pushes the slots of `copy`, but for one that refers to a neighbour, which it returns. It reads them
    /// from the original, which need not wait for the copying.
    #[inline(always)]
    fn scan_small(
        &mut self,
        original: ObjRef,
        window: Window<'_>,
        copy: ObjRef,
        layout: Layout,
    ) -> Option<Edge> {
        let (heap, mut neighbour) = (self.heap, None);
        heap.for_each_masked_offset(
            layout.mask(),
            #[inline(always)]
            |offset| {
                let Some(object) = heap.load_in(window, offset) else { return };
                let slot = copy.address() + offset;
                if !self.plan.is_collected(object.address()) {
                    self.skip(Some(slot), object);
                } else if neighbour.is_none() && is_near(original.address(), object.address()) {
                    neighbour = Some(Edge { slot, object });
                } else {
                    heap.memory().prefetch(object.address());
                    self.seat.stack.push_if(true, Entry::single(slot));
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

    /// Most elements under a dirty card are old, and most of a sparse array are null, so they are tested a group at a time.
    #[inline(always)]
    fn scan_groups(mut self, mut slice: Span) {
        let (heap, step) = (self.heap, self.heap.width().bytes());
        while slice.len() >= GROUP * step {
            slice.end = slice.end - GROUP * step;
            let targets = heap.targets::<GROUP>(slice.end);
            // The next slice of a long array is the next to be popped.
            heap.memory().prefetch(slice.end + SLICE_BYTES);
            if targets.iter().fold(0, |bits, target| bits | target.offset()) == 0 {
                continue;
            }
            let any_collected =
                targets.iter().fold(false, |any, &target| any | self.plan.is_collected(target));
            for (index, target) in targets.into_iter().enumerate().rev() {
                let (slot, target) = (slice.end + index * step, ObjRef::decode(target.word() as u64));
                if any_collected {
                    self.note_edge(slot, target);
                } else if let Some(target) = target {
                    self.skip(Some(slot), target);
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
            self.seat.stack.push_slices(elements)
        }
    }

    #[inline(never)]
    fn scan_unusual(&mut self, object: ObjRef, layout: Layout) {
        let heap = self.heap;
        if self.plan.unloads_classes() && layout.is_unloadable() {
            self.follow_anchor(object);
        }
        if layout.is_reference_array() {
            return self.note_elements(heap.elements(object));
        }
        if layout.is_reference()
            && let Some(referent) = heap.load(heap.referent_slot(object))
        {
            let stays_anyway = !self.plan.is_collected(referent.address());
            if stays_anyway || self.seat.state.rule.is_strong(heap, object, layout) {
                self.note(heap.referent_slot(object));
            } else {
                self.seat.state.references.push(object);
            }
        }
        heap.for_each_strong_slot(object, layout, |slot| self.note(slot));
    }

    /// Workers that race to update the anchor all write its one new place.
    #[inline(never)]
    fn follow_anchor(&mut self, instance: ObjRef) {
        let root = self.heap.anchor_slot(self.heap.header(instance).shape());
        if let Some(anchor) = root.get().filter(|anchor| self.plan.is_collected(anchor.address())) {
            root.set(Some(self.root(anchor)));
        }
    }

    /// Moves an object of any size, pushes its slots, and returns where it is. If it may not move or finds no room, it
    /// stays: marked, or else as an evacuation failure.
    #[inline(never)]
    fn evacuate(mut self, object: ObjRef, header: Header, bytes: usize) -> (ObjRef, Reach) {
        let heap = self.heap;
        let copy = if self.plan.may_move(object) {
            self.copy_anywhere(Original { object, header, bytes })
        } else {
            None
        };
        if copy.is_none() && P::MARKS_IN_PLACE {
            if self.plan.may_move(object) {
                self.plan.stop_moving(object);
            }
            if !self.plan.mark::<SHARED>(&mut self.seat.state.local, object, bytes) {
                return (object, Reach::Again);
            }
        } else if copy.is_none() {
            claims::decide(heap.header_cell(object), header.with_pinned(true).0);
            self.seat.state.left_behind.push(object);
        }
        let place = copy.unwrap_or(object);
        match heap.layout(header.shape()) {
            layout if layout.is_plain() => {
                heap.for_each_masked_slot(place, layout.mask(), |slot| self.note(slot))
            }
            layout => self.scan_unusual(place, layout),
        }
        (place, Reach::First)
    }

    /// Where there is no room it tries a new buffer, and then the other destination.
    #[inline(always)]
    fn copy_anywhere(&mut self, original: Original) -> Option<ObjRef> {
        let (Original { object, bytes, .. }, mut copy) = (original, None);
        let stays_young = self.stays_young(original);
        if stays_young {
            copy = self.copy_exactly(original, Destination::Survivor);
            if copy.is_none() {
                self.seat.state.overflow(bytes <= Window::BYTES);
            }
        }
        copy = copy.or_else(|| self.copy_exactly(original, Destination::Old));
        if copy.is_none()
            && !stays_young
            && bytes > BLOCK
            && self.plan.has_survivor_space()
            && self.plan.is_young(object)
        {
            // Free lists that have no span of this size may have one after the next sweep.
            copy = self.copy_exactly(original, Destination::Survivor);
        }
        copy
    }

    #[inline(always)]
    fn copy_exactly(&mut self, original: Original, destination: Destination) -> Option<ObjRef> {
        let (heap, Original { object, header, bytes }) = (self.heap, original);
        let room = self.seat.state.make_room(self.plan, destination, bytes)?;
        let top = self.seat.state.buffers[destination as usize].top;
        let (copy, new_header) = (ObjRef::at(top), self.admit(original, destination, top));
        claims::decide(heap.header_cell(object), header.forwarded_to(copy).0);
        if SHARED && bytes > BLOCK {
            self.claims.leave(&mut self.seat.state.held);
        }
        heap.memory().relocate(object.address(), top, bytes);
        heap.set_header(copy, new_header);
        if let Room::ForOneObject { set_aside } = room {
            self.seat.state.replace_buffer(self.plan, destination, set_aside);
        }
        Some(copy)
    }
}
