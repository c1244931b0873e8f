//! Updating references and moving objects, a piece at a time.
//!
//! Workers take the pieces in address order. Updating a piece needs nothing from any other. Moving it must
//! wait for the earlier pieces that lie where it is going, so even when every piece depends on the one
//! before, only the moves are serial.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use gclab_core::{Address, Heap, ObjRef, RootSet, Span, Width, World, platform, with_width};

use super::chunks::{Chunks, LARGE_ARRAY};
use crate::parts::{Gang, Worker};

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

#[inline(always)]
fn adjust<W: Width>(heap: Heap<'_, W>, chunks: &Chunks<'_>, slot: Address) {
    let address = heap.load(slot).map_or(Address::new(0), ObjRef::address);
    heap.store(slot, ObjRef::decode(chunks.new_address(address).word() as u64));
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
                    adjust(heap, &chunks, slot);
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

    /// Updates the references in a piece, and reports where its objects go. Returns their number.
    fn update(&self, piece: &Piece) -> usize {
        let Self { heap, chunks, .. } = *self;
        let reports = piece.target.is_some() || !self.fixed_are_recorded;
        with_width!(heap => platform::with_bit_instructions(#[inline(always)] move || {
            let (mut place, mut objects) = (piece.target.map(|target| target.start), 0);
            for run in chunks.marks.runs(piece.source, true) {
                let (mut at, distance) = (run.start, place.map_or(0, |place| run.start - place));
                place = place.map(|place| place + run.len());
                while at < run.end {
                    let bytes = Self::update_object(heap, &chunks, ObjRef::at(at));
                    if reports {
                        (self.placed)(Span::sized(at - distance, bytes));
                    }
                    at += bytes;
                    objects += 1;
                }
            }
            objects + piece.source.len() / 256
        }))
    }

    /// Returns the object's size.
    #[inline(always)]
    fn update_object<W: Width>(heap: Heap<'_, W>, chunks: &Chunks<'_>, object: ObjRef) -> usize {
        let layout = heap.layout_of(object);
        let bytes = heap.size(object, layout);
        assert!(bytes != 0, "{object:?} is marked, but is no object");
        if layout.is_plain() {
            heap.for_each_masked_slot(
                object,
                layout.mask(),
                #[inline(always)]
                |slot| adjust(heap, chunks, slot),
            );
        } else if !layout.is_reference_array() {
            heap.for_each_slot(
                object,
                layout,
                #[inline(always)]
                |slot| adjust(heap, chunks, slot),
            );
        } else if bytes < LARGE_ARRAY {
            for slot in heap.slots_in(heap.elements(object)) {
                adjust(heap, chunks, slot);
            }
        }
        bytes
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
