//! Updating references and moving objects, a piece at a time.
//!
//! Workers take the pieces in address order. Updating a piece needs nothing from any other. Moving it must
//! wait for the earlier pieces that lie where it is going, so even when every piece depends on the one
//! before, only the moves are serial.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use gclab_core::{Address, Heap, Layout, ObjRef, RootSet, Span, Width, World, platform, with_width};

use super::chunks::{Chunks, LARGE_ARRAY};
use crate::parts::{Gang, Worker};

/// How many bytes ahead of the object being updated memory is fetched.
const READ_AHEAD: usize = 2048;

/// The objects that one chunk owns.
pub(super) struct Piece {
    pub(super) source: Span,
    /// Where they go, unless they stay.
    target: Option<Span>,
    vacated: AtomicBool,
}

impl Piece {
    pub(super) fn moving(source: Span, target: Span) -> Self {
        Self { source, target: Some(target), vacated: AtomicBool::new(false) }
    }

    pub(super) fn fixed(source: Span) -> Self {
        Self { source, target: None, vacated: AtomicBool::new(false) }
    }
}

pub(super) struct Slide<'a, F> {
    pub(super) heap: Heap<'a>,
    pub(super) chunks: Chunks<'a>,
    /// Those that move, in address order, and then those that stay.
    pub(super) pieces: Vec<Piece>,
    /// No object below this chunk moves.
    pub(super) lowest_moving: usize,
    pub(super) fixed_are_recorded: bool,
    pub(super) placed: F,
}

/// Live objects that lie side by side, and so all move down by the same distance.
#[derive(Clone, Copy, Default)]
struct Run {
    objects: Span,
    distance: usize,
}

impl Run {
    /// Updates one slot. A reference within the run needs no table.
    #[inline(always)]
    fn adjust<W: Width>(self, heap: Heap<'_, W>, chunks: &Chunks<'_>, slot: Address) {
        if let Some(target) = heap.load(slot).map(ObjRef::address) {
            let moved = if self.objects.contains(target) {
                target - self.distance
            } else {
                chunks.new_address(target)
            };
            heap.store(slot, ObjRef::decode(moved.word() as u64));
        }
    }

    /// Updates the slots of an object whose layout is not plain.
    #[inline(always)]
    fn adjust_unusual<W: Width>(
        self,
        heap: Heap<'_, W>,
        chunks: &Chunks<'_>,
        object: ObjRef,
        layout: Layout,
    ) {
        if !layout.is_reference_array() {
            heap.for_each_slot(object, layout, |slot| self.adjust(heap, chunks, slot));
        } else if heap.size(object, layout) < LARGE_ARRAY {
            for slot in heap.slots_in(heap.elements(object)) {
                self.adjust(heap, chunks, slot);
            }
        }
    }
}

impl<F: Fn(Span) + Sync> Slide<'_, F> {
    pub(super) fn adjust_roots(&self, world: &World<'_>, gang: &Gang) {
        let roots = world.roots(RootSet::All);
        gang.for_each(roots.groups(), |_, group| {
            let mut units = 1;
            roots.visit_group(group, |root| {
                root.update(|object| ObjRef::at(self.chunks.new_address(object.address())));
                units += 1;
            });
            units
        });
    }

    pub(super) fn adjust_arrays(&self, gang: &Gang, arrays: &[Address]) {
        let Self { heap, chunks, .. } = *self;
        let parts = arrays.iter().flat_map(|&array| {
            let elements = heap.elements(ObjRef::at(array));
            chunks.covering(elements).map(move |chunk| chunks.span(chunk).intersect(elements))
        });
        let parts: Vec<_> = parts.filter(|&part| chunks.reaches(part, self.lowest_moving)).collect();
        gang.for_each(parts.len(), |_, part| {
            with_width!(heap => platform::with_bit_instructions(#[inline(always)] || {
                for slot in heap.slots_in(parts[part]) {
                    Run::default().adjust(heap, &chunks, slot);
                }
            }));
            parts[part].len() / 16
        });
    }

    pub(super) fn run(&self, gang: &Gang) {
        gang.for_each(self.pieces.len(), |worker, number| {
            let piece = &self.pieces[number];
            match piece.target {
                Some(target) => {
                    let units = self.update(piece);
                    self.await_room(worker, number, target);
                    self.move_to(piece.source, target.start);
                    piece.vacated.store(true, Release);
                    units
                }
                None => self.keep(piece),
            }
        });
    }

    /// A piece that stays is not even read, unless it refers to something that moves.
    fn keep(&self, piece: &Piece) -> usize {
        for gap in self.chunks.marks.runs(piece.source, false) {
            self.heap.fill(gap);
            (self.placed)(gap);
        }
        let is_settled = self.fixed_are_recorded && !self.chunks.reaches(piece.source, self.lowest_moving);
        if is_settled { 8 } else { self.update(piece) }
    }

    /// Updates the references in a piece, and reports where its objects go. Returns the units of work.
    fn update(&self, piece: &Piece) -> usize {
        let heap = self.heap;
        with_width!(heap => platform::with_bit_instructions(#[inline(always)] || self.update_objects(heap, piece)));
        piece.target.unwrap_or(piece.source).len() / 32
    }

    #[inline(always)]
    fn update_objects<W: Width>(&self, heap: Heap<'_, W>, piece: &Piece) {
        let (chunks, reports) = (self.chunks, piece.target.is_some() || !self.fixed_are_recorded);
        let mut place = piece.target.map(|target| target.start);
        for objects in chunks.marks.runs(piece.source, true) {
            let run = Run { objects, distance: place.map_or(0, |place| objects.start - place) };
            place = place.map(|place| place + objects.len());
            for (object, layout, bytes) in heap.walk_sized(objects) {
                heap.memory().prefetch(object.address() + READ_AHEAD);
                if layout.is_plain() {
                    heap.for_each_masked_slot(
                        object,
                        layout.mask(),
                        #[inline(always)]
                        |slot| run.adjust(heap, &chunks, slot),
                    );
                } else {
                    platform::with_bit_instructions(
                        #[inline(always)]
                        move || run.adjust_unusual(heap, &self.chunks, object, layout),
                    );
                }
                if reports {
                    (self.placed)(Span::sized(object.address() - run.distance, bytes));
                }
            }
        }
    }

    fn await_room(&self, worker: &Worker<'_>, number: usize, target: Span) {
        let earlier = &self.pieces[..number];
        let first = earlier.partition_point(|piece| piece.source.end <= target.start);
        for piece in earlier[first..].iter().take_while(|piece| piece.source.start < target.end) {
            worker.wait_until(|| piece.vacated.load(Acquire));
        }
    }

    fn move_to(&self, source: Span, mut place: Address) {
        for run in self.chunks.marks.runs(source, true) {
            if run.start != place {
                self.heap.memory().copy(run.start, place, run.len());
            }
            place += run.len();
        }
    }
}
