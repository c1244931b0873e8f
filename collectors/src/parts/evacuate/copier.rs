//! The evacuation loop: pop a slot, copy its object unless that is done, update the slot, and push the
//! slots of the copy.

use gclab_core::{Address, Header, Heap, Layout, ObjRef, Span, Width, platform};
use gclab_policies::generational::AgeTable;

use super::{Destination, Evacuated, Evacuation, forwarding};
use crate::parts::workers::{Entry, Seat, Stack};

/// Objects up to this size are copied with a move of fixed width, which may run past their end.
const SMALL: usize = 64;

/// Memory that one worker copies into without synchronising.
#[derive(Clone, Copy, Default)]
struct Buffer {
    start: Address,
    top: Address,
    end: Address,
}

impl Buffer {
    fn new(span: Span) -> Self {
        Self { start: span.start, top: span.start, end: span.end }
    }

    #[inline(always)]
    fn room(&self) -> usize {
        self.end - self.top
    }
}

/// What a worker keeps between batches.
pub(super) struct State<L> {
    buffers: [Buffer; 2],
    /// Drops to 0 once the survivor space is full.
    tenuring_threshold: u8,
    /// Whether other workers allocate too, so that the rest of a buffer cannot be given back.
    has_rivals: bool,
    overflowed: bool,
    ages: AgeTable,
    promoted_bytes: usize,
    pinned: Vec<ObjRef>,
    pub(super) references: Vec<ObjRef>,
    pub(super) local: L,
}

impl<L: Default> State<L> {
    pub(super) fn new(tenuring_threshold: u8, workers: usize) -> Self {
        Self {
            buffers: Default::default(),
            tenuring_threshold,
            has_rivals: workers > 1,
            overflowed: false,
            ages: AgeTable::default(),
            promoted_bytes: 0,
            pinned: Vec::new(),
            references: Vec::new(),
            local: L::default(),
        }
    }

    /// Hands the buffer for `destination` back, and goes on with `next`.
    fn replace_buffer(&mut self, plan: &impl Evacuation, destination: Destination, next: Buffer) {
        let Buffer { start, top, end } = std::mem::replace(&mut self.buffers[destination as usize], next);
        if start != end {
            self.promoted_bytes += if destination == Destination::Old { top - start } else { 0 };
            plan.retire(destination, Span::new(start, top), Span::new(top, end));
        }
    }

    pub(super) fn finish(&mut self, plan: &impl Evacuation, total: &mut Evacuated<L>) {
        self.replace_buffer(plan, Destination::Survivor, Buffer::default());
        self.replace_buffer(plan, Destination::Old, Buffer::default());
        total.ages.iter_mut().zip(self.ages).for_each(|(total, bytes)| *total += bytes);
        total.promoted_bytes += self.promoted_bytes;
        total.overflowed |= self.overflowed;
        total.left_behind.append(&mut self.pinned);
        total.locals.push(std::mem::take(&mut self.local));
    }
}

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
    layout: Layout,
    bytes: usize,
}

/// One worker's view of an evacuation. Without `SHARED`, no other worker may be running.
pub(super) struct Copier<'a, P: Evacuation, W: Width, const SHARED: bool> {
    pub(super) heap: Heap<'a, W>,
    plan: &'a P,
    pub(super) stack: &'a mut Stack,
    pub(super) state: &'a mut State<P::Local>,
}

impl<'a, P: Evacuation, W: Width, const SHARED: bool> Copier<'a, P, W, SHARED> {
    #[inline(always)]
    pub(super) fn new(heap: Heap<'a, W>, plan: &'a P, seat: &'a mut Seat<State<P::Local>>) -> Self {
        Self { heap, plan, stack: &mut seat.stack, state: &mut seat.state }
    }

    /// Processes up to `budget` entries, and returns how many.
    #[inline(never)]
    pub(super) fn drain(mut self, budget: usize) -> usize {
        platform::with_bit_instructions(
            #[inline(always)]
            move || {
                for done in 0..budget {
                    let Some(entry) = self.stack.pop() else { return done };
                    match entry.as_slice() {
                        None => self.update(entry.address()),
                        Some(slice) => self.heap.slots_in(slice).rev().for_each(|slot| self.note(slot)),
                    }
                }
                budget
            },
        )
    }

    /// Pushes `slot` if it refers into the collection set.
    #[inline(always)]
    pub(super) fn note(&mut self, slot: Address) {
        let target = self.heap.load(slot);
        let address = target.map_or(Address::new(0), ObjRef::address);
        let is_collected = self.plan.is_collected(address);
        self.heap.memory().prefetch(if is_collected { address } else { slot });
        self.stack.push_if(is_collected, Entry::single(slot));
        if let Some(target) = target.filter(|_| !is_collected) {
            self.plan.skipped(&mut self.state.local, Some(slot), target);
        }
    }

    #[inline(always)]
    fn update(&mut self, slot: Address) {
        // A slot that was noted twice has been updated already.
        if let Some(object) = self.heap.load(slot).filter(|object| self.plan.is_collected(object.address())) {
            let target = self.evacuate(object);
            self.heap.store(slot, Some(target));
            self.plan.updated(&mut self.state.local, slot, target);
        }
    }

    /// Keeps the object of a root alive, and returns where it is now.
    pub(super) fn root(&mut self, object: ObjRef) -> ObjRef {
        if self.plan.is_collected(object.address()) {
            return self.evacuate(object);
        }
        self.plan.skipped(&mut self.state.local, None, object);
        object
    }

    /// Returns where an object of the collection set ends up, copying it if nobody has.
    #[inline(always)]
    fn evacuate(&mut self, object: ObjRef) -> ObjRef {
        let header = Header(forwarding::read(self.heap.header_cell(object)));
        if let Some(place) = new_place(object, header) {
            return place;
        }
        let layout = self.heap.layout(header.shape());
        let original = Original { object, header, layout, bytes: self.heap.size(object, layout) };
        let stays_young = header.age() < self.state.tenuring_threshold && self.plan.is_young(object);
        let destination = if stays_young { Destination::Survivor } else { Destination::Old };
        let buffer = &self.state.buffers[destination as usize];
        if buffer.room() < original.bytes + SMALL {
            return self.evacuate_slowly(original, destination);
        }
        let (memory, from, to) = (self.heap.memory(), object.address(), buffer.top);
        match original.bytes {
            ..=32 => memory.copy(from, to, 32),
            ..=SMALL => memory.copy(from, to, SMALL),
            bytes => memory.copy(from, to, bytes),
        }
        self.publish(original, destination)
    }

    /// Races to make the bytes at the top of a buffer the one copy.
    #[inline(always)]
    fn publish(&mut self, original: Original, destination: Destination) -> ObjRef {
        let Original { object, header, layout, bytes } = original;
        let buffer = &mut self.state.buffers[destination as usize];
        let copy = ObjRef::at(buffer.top);
        let new_header = if destination == Destination::Survivor { header.aged() } else { header };
        self.heap.set_header(copy, new_header);
        if let Err(place) = Self::claim(self.heap, object, header, header.forwarded_to(copy)) {
            return place;
        }
        buffer.top += bytes;
        match destination {
            Destination::Survivor => self.state.ages[usize::from(new_header.age())] += bytes,
            Destination::Old => self.plan.promoted(Span::sized(copy.address(), bytes)),
        }
        self.scan(copy, layout);
        copy
    }

    /// Installs a verdict, or returns where another worker has put the object.
    #[inline(always)]
    fn claim(heap: Heap<'_, W>, object: ObjRef, header: Header, verdict: Header) -> Result<(), ObjRef> {
        forwarding::install::<SHARED>(heap.header_cell(object), header.0, verdict.0)
            .map_err(|winner| Header(winner).forwardee().unwrap_or(object))
    }

    #[inline(always)]
    fn scan(&mut self, object: ObjRef, layout: Layout) {
        let heap = self.heap;
        if layout.is_plain() {
            heap.for_each_masked_slot(
                object,
                layout.mask(),
                #[inline(always)]
                |slot| self.note(slot),
            );
        } else {
            self.scan_unusual(object, layout);
        }
    }

    #[inline(never)]
    fn scan_unusual(&mut self, object: ObjRef, layout: Layout) {
        let heap = self.heap;
        if layout.is_reference_array() {
            return self.stack.push_slices(heap.elements(object));
        }
        if layout.is_reference() && heap.load(heap.referent_slot(object)).is_some() {
            self.state.references.push(object);
        }
        heap.for_each_strong_slot(object, layout, |slot| self.note(slot));
    }

    /// When the buffer is nearly used up: tries a new one, then the old generation, and last a pin.
    #[cold]
    #[inline(never)]
    fn evacuate_slowly(&mut self, original: Original, destination: Destination) -> ObjRef {
        if let Some(place) = self.copy_exactly(original, destination) {
            return place;
        }
        if destination == Destination::Survivor {
            self.state.overflowed = true;
            if let Some(place) = self.copy_exactly(original, Destination::Old) {
                if original.bytes <= SMALL {
                    self.state.tenuring_threshold = 0;
                }
                return place;
            }
        }
        let Original { object, header, layout, .. } = original;
        if let Err(place) = Self::claim(self.heap, object, header, header.with_pinned(true)) {
            return place;
        }
        self.state.pinned.push(object);
        self.scan(object, layout);
        object
    }

    fn copy_exactly(&mut self, original: Original, destination: Destination) -> Option<ObjRef> {
        let (plan, bytes, index) = (self.plan, original.bytes, destination as usize);
        let (buffer, wanted) = (self.state.buffers[index], plan.buffer_bytes(destination));
        let mut set_aside = None;
        if buffer.room() < bytes {
            if self.state.has_rivals && buffer.room() > wanted / 16 {
                // Too much is left to waste, so this object gets a buffer of its own.
                self.state.buffers[index] = Buffer::new(plan.allocate(destination, bytes, bytes)?);
                set_aside = Some(buffer);
            } else {
                self.state.replace_buffer(plan, destination, Buffer::default());
                self.state.buffers[index] =
                    Buffer::new(plan.allocate(destination, bytes, wanted.max(bytes))?);
            }
        }
        self.heap.memory().copy(original.object.address(), self.state.buffers[index].top, bytes);
        let place = self.publish(original, destination);
        if let Some(buffer) = set_aside {
            self.state.replace_buffer(plan, destination, buffer);
        }
        Some(place)
    }
}
