//! The compactor's tables. The heap is cut into chunks, and a chunk owns the objects that start in it.
//!
//! An object's new address is never stored. It is the sum of three numbers: where its chunk goes, the live
//! words in the chunk's earlier blocks, and the marks before it in its own block.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicUsize};

use gclab_core::{Address, Layout, SideTable, Span, WORD};
use parking_lot::Mutex;

use crate::parts::{Marks, Scope};

/// The elements of a reference array that is this large are updated by all workers.
pub(super) const LARGE_ARRAY: usize = 64 << 10;

/// Between compactions, all but `live_before_block` is zero.
pub(super) struct Tables {
    shift: u32,
    overhang_end: SideTable<AtomicUsize>,
    reach: SideTable<AtomicUsize>,
    base: SideTable<AtomicUsize>,
    live_before_block: SideTable<AtomicU16>,
    pub(super) large_arrays: Mutex<Vec<Address>>,
}

impl Tables {
    pub(super) fn new(heap: Span, chunk_bytes: usize) -> io::Result<Self> {
        let per_chunk = || SideTable::new(heap.end.offset() / chunk_bytes + 2);
        Ok(Self {
            shift: chunk_bytes.ilog2(),
            overhang_end: per_chunk()?,
            reach: per_chunk()?,
            base: per_chunk()?,
            live_before_block: SideTable::new(heap.end.offset() / Marks::BLOCK + 1)?,
            large_arrays: Mutex::default(),
        })
    }

    /// Gives back the memory of the entries for `span`, which is whole chunks.
    pub(super) fn discard(&self, span: Span) {
        for table in [&self.overhang_end, &self.reach, &self.base] {
            table.discard(span.start.offset() >> self.shift..span.end.offset() >> self.shift);
        }
        self.live_before_block.discard(span.start.offset() / Marks::BLOCK..span.end.offset() / Marks::BLOCK);
    }

    #[inline(always)]
    pub(super) fn chunks<'t>(&'t self, marks: Marks<'t>) -> Chunks<'t> {
        Chunks {
            shift: self.shift,
            marks,
            overhang_end: &self.overhang_end,
            reach: &self.reach,
            base: &self.base,
            live_before_block: &self.live_before_block,
            large_arrays: &self.large_arrays,
        }
    }
}

/// A view of the [`Tables`] and the marks.
#[derive(Clone, Copy)]
pub(super) struct Chunks<'t> {
    shift: u32,
    pub(super) marks: Marks<'t>,
    /// Where the live object ends that reaches into a chunk from an earlier one, if any does.
    overhang_end: &'t [AtomicUsize],
    /// The highest other chunk that the slots of a chunk refer to.
    reach: &'t [AtomicUsize],
    /// Where the first live word of a chunk goes, or 0 if its objects stay.
    base: &'t [AtomicUsize],
    live_before_block: &'t [AtomicU16],
    large_arrays: &'t Mutex<Vec<Address>>,
}

impl Chunks<'_> {
    #[inline(always)]
    pub(super) fn of(&self, address: Address) -> usize {
        address.offset() >> self.shift
    }

    #[inline(always)]
    fn are_apart(&self, one: Address, other: Address) -> bool {
        (one.offset() ^ other.offset()) >> self.shift != 0
    }

    /// The chunks that cover any of `span`.
    pub(super) fn covering(&self, span: Span) -> Range<usize> {
        if span.is_empty() { 0..0 } else { self.of(span.start)..self.of(span.end - 1) + 1 }
    }

    pub(super) fn span(&self, chunk: usize) -> Span {
        Span::sized(Address::new(chunk << self.shift), 1 << self.shift)
    }

    /// The objects that a chunk owns, and the gaps around them. Extents tile the heap, and cut no live object.
    pub(super) fn extent(&self, chunk: usize) -> Span {
        let start =
            |chunk: usize| self.span(chunk).start.max(Address::new(self.overhang_end[chunk].load(Relaxed)));
        Span::new(start(chunk), start(chunk + 1))
    }

    /// Whether any slot in `span` may refer to chunk `lowest` or above.
    pub(super) fn reaches(&self, span: Span, lowest: usize) -> bool {
        self.covering(span).any(|chunk| chunk.max(self.reach[chunk].load(Relaxed)) >= lowest)
    }

    /// Counts the live words before each block of the part of a chunk that lies in `heap`.
    #[inline(always)]
    pub(super) fn summarize(&self, chunk: usize, heap: Span) {
        let (span, mut live) = (self.span(chunk).intersect(heap), 0);
        for block in span.start.offset() / Marks::BLOCK..span.end.offset() / Marks::BLOCK {
            self.live_before_block[block].store(live as u16, Relaxed);
            live += self.marks.live_words_in_block(block);
        }
    }

    /// Has the objects of a chunk go to `destination`.
    pub(super) fn send(&self, chunk: usize, destination: Address) {
        let overhang = self.extent(chunk).start - self.span(chunk).start;
        self.base[chunk].store(destination.offset() - overhang, Relaxed);
    }

    /// Where the live object at `address` goes.
    #[inline(always)]
    pub(super) fn new_address(&self, address: Address) -> Address {
        let base = self.base[self.of(address)].load(Relaxed);
        let before_block = self.live_before_block[address.offset() / Marks::BLOCK].load(Relaxed);
        let moved = base + (usize::from(before_block) + self.marks.live_words_before(address)) * WORD;
        Address::new(std::hint::select_unpredictable(base == 0, address.offset(), moved))
    }

    /// Zeroes what is known of a chunk. The tables of a dead one are not written, and so take no memory.
    pub(super) fn reset(&self, chunk: usize, heap: Span) {
        let span = self.span(chunk).intersect(heap);
        if self.marks.live_bytes(span) != 0 {
            self.marks.clear(span);
            [self.overhang_end, self.reach, self.base]
                .iter()
                .for_each(|table| table[chunk].store(0, Relaxed));
        }
    }

    #[cold]
    fn note_overhang(&self, object: Span, layout: Layout) {
        let entered = self.covering(object).skip(1);
        entered.for_each(|chunk| self.overhang_end[chunk].store(object.end.offset(), Relaxed));
        if layout.is_reference_array() && object.len() >= LARGE_ARRAY {
            self.large_arrays.lock().push(object.start);
        }
    }
}

/// Marking the whole heap fills in the overhangs and the reach.
impl Scope for Chunks<'_> {
    const TOLERATES_REPEATS: bool = true;

    #[inline(always)]
    fn contains(&self, address: Address) -> bool {
        address.offset() != 0
    }

    #[inline(always)]
    fn marked(&self, object: Span, layout: Layout) {
        if self.are_apart(object.start, object.end - 1) {
            self.note_overhang(object, layout);
        }
    }

    #[inline(always)]
    fn edge(&self, slot: Address, target: Address) {
        if self.are_apart(slot, target) {
            let reach = &self.reach[self.of(slot)];
            if reach.load(Relaxed) < self.of(target) {
                reach.fetch_max(self.of(target), Relaxed);
            }
        }
    }
}
