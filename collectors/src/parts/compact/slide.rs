//! Updating references and moving objects, a piece at a time.
//!
//! Workers take the pieces in address order. A piece cannot move until the earlier pieces that lie where it
//! is going have left. Updating it in place needs nothing from any other, so even when every piece depends
//! on the one before, only the moves are serial.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use gclab_core::{Address, Heap, Layout, ObjRef, RootSet, Span, Width, Window, World, platform, with_width};

use super::chunks::{Chunks, LARGE_ARRAY};
use crate::parts::Gang;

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

/// Objects that all move down by the same distance.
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
            heap.for_each_element(
                heap.elements(object),
                #[inline(always)]
                |slot| self.adjust(heap, chunks, slot),
            );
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
                heap.for_each_element(parts[part], #[inline(always)] |slot| Run::default().adjust(heap, &chunks, slot));
            }));
            parts[part].len() / 16
        });
    }

    pub(super) fn run(&self, gang: &Gang) {
        gang.for_each(self.pieces.len(), |worker, number| {
            let piece = &self.pieces[number];
            let Some(target) = piece.target else { return self.keep(piece) };
            let has_room = || self.in_the_way(number, target).all(|piece| piece.vacated.load(Acquire));
            // One large move is cheaper than many small ones, but not than a second search for the objects.
            if target.len() != piece.source.len() && has_room() {
                self.update::<true>(piece);
            } else {
                self.update::<false>(piece);
                worker.wait_until(has_room);
                self.move_runs(piece.source, target.start);
            }
            piece.vacated.store(true, Release);
            target.len() / 32
        });
    }

    /// The pieces before piece `number` that lie where it is going.
    fn in_the_way(&self, number: usize, target: Span) -> impl Iterator<Item = &Piece> {
        let earlier = &self.pieces[..number];
        let first = earlier.partition_point(|piece| piece.source.end <= target.start);
        earlier[first..].iter().take_while(move |piece| piece.source.start < target.end)
    }

    /// A piece that stays is not even read, unless it refers to something that moves. Returns the units of
    /// work.
    fn keep(&self, piece: &Piece) -> usize {
        for gap in self.chunks.marks.runs(piece.source, false) {
            self.heap.fill(gap);
            (self.placed)(gap);
        }
        if self.fixed_are_recorded && !self.chunks.reaches(piece.source, self.lowest_moving) {
            return 8;
        }
        self.update::<false>(piece);
        piece.source.len() / 32
    }

    /// Updates the references in a piece, and reports where its objects go. With `MOVE`, they go there.
    fn update<const MOVE: bool>(&self, piece: &Piece) {
        let heap = self.heap;
        with_width!(heap => platform::with_bit_instructions(#[inline(always)] || self.update_objects::<MOVE, _>(heap, piece)));
    }

    #[inline(always)]
    fn update_objects<const MOVE: bool, W: Width>(&self, heap: Heap<'_, W>, piece: &Piece) {
        let (chunks, source, target) = (self.chunks, piece.source, piece.target.unwrap_or(piece.source));
        let stays = !MOVE && piece.target.is_none();
        let is_dense = !MOVE && chunks.marks.find(source, false) == source.end;
        let run = if is_dense || stays {
            Run { objects: source, distance: source.start - target.start }
        } else {
            Run::default()
        };
        let next_live = |at| if is_dense { at } else { chunks.marks.find(Span::new(at, source.end), true) };
        let mut place = target.start;
        for (object, layout, bytes) in heap.walk_skipping(source, next_live) {
            let (memory, at) = (heap.memory(), object.address());
            memory.prefetch(at + READ_AHEAD);
            place = if stays { at } else { place };
            // A move of fixed width may spill only over what this piece is yet to fill.
            if MOVE && bytes <= Window::BYTES && place + Window::BYTES <= (at + bytes).min(target.end) {
                memory.window(object.word()).copy_to(memory.window(place.word()), Window::BYTES);
            } else if MOVE {
                memory.relocate(at, place, bytes);
            }
            let object = if MOVE { ObjRef::at(place) } else { object };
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
            if !(stays && self.fixed_are_recorded) {
                (self.placed)(Span::sized(place, bytes));
            }
            place += bytes;
        }
    }

    fn move_runs(&self, source: Span, mut place: Address) {
        for run in self.chunks.marks.runs(source, true) {
            if run.start != place {
                self.heap.memory().relocate(run.start, place, run.len());
            }
            place += run.len();
        }
    }
}
