//! The mark bitmap: a bit for each word of heap, set for **every** word of a marked object.
//!
//! So the live bytes of any span are a population count, and its free space is the runs of clear bits.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, ObjRef, Prefault, SideTable, Span, WORD, platform};

const BITS: usize = u64::BITS as usize;

/// Owns the bits, which start clear. They order no other memory. Clones share them.
#[derive(Clone, Debug)]
pub struct MarkBitmap(Arc<SideTable<AtomicU64>>);

impl MarkBitmap {
    /// A clear bitmap for a heap.
    pub fn covering(heap: Span) -> io::Result<Self> {
        SideTable::huge(heap.end.word() / BITS + 1).map(Arc::new).map(Self)
    }

    /// Adds the bits for `span` to `pages`.
    pub fn prefault(&self, pages: &mut Prefault, span: Span) {
        pages.table(&self.0, span.start.word() / BITS..span.end.word().div_ceil(BITS));
    }

    /// Gives back the memory of the bits for `span`, in which nothing is marked or being marked.
    pub fn discard(&self, span: Span) {
        self.0.discard(span.start.word().div_ceil(BITS)..span.end.word() / BITS);
    }

    /// The view that does the work.
    #[inline(always)]
    pub fn marks(&self) -> Marks<'_> {
        Marks(&self.0)
    }
}

/// A view of a [`MarkBitmap`], small enough to stay in registers. Spans are whole words.
#[derive(Clone, Copy)]
pub struct Marks<'b>(&'b [AtomicU64]);

/// The bits from `bit` up.
#[inline(always)]
fn from_bit(bit: usize) -> u64 {
    u64::MAX << (bit % BITS)
}

#[inline(always)]
fn set<const SHARED: bool>(cell: &AtomicU64, bits: u64) {
    if SHARED { _ = cell.fetch_or(bits, Relaxed) } else { cell.store(cell.load(Relaxed) | bits, Relaxed) }
}

impl<'b> Marks<'b> {
    /// The bytes of heap that one cell of the bitmap covers.
    pub const BLOCK: usize = BITS * WORD;

    /// Whether the word at `address` is marked.
    #[inline(always)]
    pub fn contains(self, address: Address) -> bool {
        self.0[address.word() / BITS].load(Relaxed) >> (address.word() % BITS) & 1 != 0
    }

    /// Whether `object` is marked.
    #[inline(always)]
    pub fn is_marked(self, object: ObjRef) -> bool {
        self.contains(object.address())
    }

    /// Marks an object of `bytes` bytes, and returns whether this call was the first to. Without `SHARED`,
    /// no other thread may be marking.
    #[inline(always)]
    pub fn claim<const SHARED: bool>(self, object: ObjRef, bytes: usize) -> bool {
        let (index, bit) = (object.word() / BITS, object.word() % BITS);
        let (cell, end) = (&self.0[index], bit + bytes / WORD);
        let bits = if end < BITS { (1 << end) - (1 << bit) } else { from_bit(bit) };
        let before = if SHARED { cell.fetch_or(bits, Relaxed) } else { cell.load(Relaxed) };
        if before >> bit & 1 != 0 {
            return false;
        }
        if !SHARED {
            cell.store(before | bits, Relaxed);
        }
        if end > BITS {
            self.0[index + 1..index + end / BITS].iter().for_each(|cell| cell.store(u64::MAX, Relaxed));
            set::<SHARED>(&self.0[index + end / BITS], !from_bit(end));
        }
        true
    }

    /// A place to gather marks in.
    #[inline(always)]
    pub(super) fn pending(self) -> Pending<'b> {
        Pending { marks: self, index: 0, bits: 0 }
    }

    /// The cells that lie wholly within `span`, and the one or two that it cuts, with the bits inside.
    #[inline(always)]
    fn cells(self, span: Span) -> (&'b [AtomicU64], impl Iterator<Item = (&'b AtomicU64, u64)>) {
        let (start, end) = (span.start.word(), span.end.word().max(span.start.word()));
        let whole_start = start.next_multiple_of(BITS).min(end);
        let whole_end = (end / BITS * BITS).max(whole_start);
        let cut = [start..whole_start, whole_end..end].into_iter().filter(|words| !words.is_empty());
        let bits = |words: Range<usize>| ((1 << words.len()) - 1) << (words.start % BITS);
        (
            &self.0[whole_start / BITS..whole_end / BITS],
            cut.map(move |words| (&self.0[words.start / BITS], bits(words))),
        )
    }

    /// Marks every word of `span`. Other threads may be marking.
    #[inline]
    pub fn mark_span(self, span: Span) {
        let (whole, cut) = self.cells(span);
        whole.iter().for_each(|cell| cell.store(u64::MAX, Relaxed));
        cut.for_each(|(cell, bits)| set::<true>(cell, bits));
    }

    /// Clears every word of `span`. Other threads may be marking outside it.
    pub fn clear(self, span: Span) {
        // Writing the bits of a dead span would fault in again the pages that were discarded with it.
        let (whole, cut) = self.cells(Span::new(self.find(span, true), span.end));
        whole.iter().for_each(|cell| cell.store(0, Relaxed));
        cut.for_each(|(cell, bits)| _ = cell.fetch_and(!bits, Relaxed));
    }

    /// Clears the marks of one object. Without `SHARED`, no other thread may be writing marks.
    #[inline(always)]
    pub fn unmark<const SHARED: bool>(self, object: Span) {
        let (bit, words) = (object.start.word() % BITS, object.len() / WORD);
        if bit + words >= BITS {
            return self.clear(object);
        }
        let (cell, kept) = (&self.0[object.start.word() / BITS], !(((1 << words) - 1) << bit));
        if SHARED {
            _ = cell.fetch_and(kept, Relaxed)
        } else {
            cell.store(cell.load(Relaxed) & kept, Relaxed)
        }
    }

    /// The bits of `span`, which is whole [blocks](Self::BLOCK), a cell at a time. A cell's lowest bit is its first word.
    #[inline(always)]
    pub fn cells_of(self, span: Span) -> impl Iterator<Item = u64> {
        self.0[span.start.word() / BITS..span.end.word() / BITS].iter().map(|cell| cell.load(Relaxed))
    }

    /// Marks just those words of `span` that are clear in `other`. It is whole [blocks](Self::BLOCK).
    pub fn set_to_complement(self, other: Marks<'_>, span: Span) {
        let cells = self.cells(span).0.iter();
        cells.zip(other.cells_of(span)).for_each(|(cell, bits)| cell.store(!bits, Relaxed));
    }

    /// Clears the words of `span` that are clear in `other`, and returns their bytes. Other threads may be
    /// marking outside it.
    #[inline(always)]
    pub fn intersect(self, other: Marks<'_>, span: Span) -> usize {
        let ((whole, cut), (other_whole, other_cut)) = (self.cells(span), other.cells(span));
        let mut words = 0;
        for (cell, other) in whole.iter().zip(other_whole) {
            let (before, kept) = (cell.load(Relaxed), other.load(Relaxed));
            cell.store(before & kept, Relaxed);
            words += (before & !kept).count_ones() as usize;
        }
        for ((cell, bits), (other, _)) in cut.zip(other_cut) {
            let cleared = bits & !other.load(Relaxed);
            words += (cell.fetch_and(!cleared, Relaxed) & cleared).count_ones() as usize;
        }
        words * WORD
    }

    /// The marked bytes of `span`.
    pub fn live_bytes(self, span: Span) -> usize {
        let (whole, cut) = self.cells(span);
        let cut: u32 = cut.map(|(cell, bits)| (cell.load(Relaxed) & bits).count_ones()).sum();
        platform::with_bit_instructions(
            #[inline(always)]
            || {
                let mut words = cut as usize;
                for cell in whole {
                    words += cell.load(Relaxed).count_ones() as usize;
                }
                words * WORD
            },
        )
    }

    /// The marks of the [block](Self::BLOCK) with this number, its first word's in the lowest bit.
    #[inline(always)]
    pub fn of_block(self, block: usize) -> u64 {
        self.0[block].load(Relaxed)
    }

    /// The marked words below `address` in its [block](Self::BLOCK).
    #[inline(always)]
    pub(crate) fn live_words_before(self, address: Address) -> usize {
        (self.0[address.word() / BITS].load(Relaxed) & !from_bit(address.word())).count_ones() as usize
    }

    /// The marked words of the block with this number.
    #[inline(always)]
    pub(crate) fn live_words_in_block(self, block: usize) -> usize {
        self.0[block].load(Relaxed).count_ones() as usize
    }

    /// The first word of `span` whose bit is `marked`, or its end.
    #[inline(always)]
    pub fn find(self, span: Span, marked: bool) -> Address {
        let (flip, mut word) = (if marked { 0 } else { u64::MAX }, span.start.word());
        while word < span.end.word() {
            let bits = (self.0[word / BITS].load(Relaxed) ^ flip) >> (word % BITS);
            if bits != 0 {
                return Address::new((word + bits.trailing_zeros() as usize) * WORD).min(span.end);
            }
            word = (word / BITS + 1) * BITS;
        }
        span.end
    }

    /// The runs of marked words in `span` if `marked`, or else the gaps between them. Unless `span` cuts
    /// an object, a marked run is whole objects side by side.
    #[inline(always)]
    pub fn runs(self, span: Span, marked: bool) -> impl Iterator<Item = Span> {
        let mut at = span.start;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let start = self.find(Span::new(at, span.end), marked);
                at = self.find(Span::new(start, span.end), !marked);
                (start < at).then_some(Span::new(start, at))
            },
        )
    }
}

/// The marks that one worker has made in one block, and not yet written to the bitmap.
pub(super) struct Pending<'b> {
    marks: Marks<'b>,
    index: usize,
    bits: u64,
}

impl Pending<'_> {
    /// Turns to the block of `object`, and tests its mark.
    #[inline(always)]
    pub(super) fn is_marked<const SHARED: bool>(&mut self, object: ObjRef) -> bool {
        if object.word() / BITS != self.index {
            self.flush::<SHARED>();
            self.index = object.word() / BITS;
        }
        (self.marks.0[self.index].load(Relaxed) | self.bits) >> (object.word() % BITS) & 1 != 0
    }

    /// Marks the object that was tested last, unless it reaches the end of its block.
    #[inline(always)]
    pub(super) fn add(&mut self, object: ObjRef, bytes: usize) -> bool {
        let (bit, end) = (object.word() % BITS, object.word() % BITS + bytes / WORD);
        if end < BITS {
            self.bits |= (1 << end) - (1 << bit);
        }
        end < BITS
    }

    #[inline(always)]
    pub(super) fn flush<const SHARED: bool>(&mut self) {
        if self.bits != 0 {
            set::<SHARED>(&self.marks.0[self.index], std::mem::take(&mut self.bits));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(range: Range<usize>) -> Span {
        Span::new(Address::new(range.start * WORD), Address::new(range.end * WORD))
    }

    #[test]
    fn objects_of_any_size_and_alignment_are_claimed_once_and_counted() {
        let all = words(64..1024);
        let bitmap = MarkBitmap::covering(all).unwrap();
        let marks = bitmap.marks();
        for start in [64, 65, 100, 127] {
            for length in [1, 2, 28, 63, 64, 65, 128, 300] {
                let span = words(start..start + length);
                let object = ObjRef::at(span.start);
                assert!(marks.claim::<false>(object, span.len()) && !marks.claim::<true>(object, span.len()));
                assert_eq!(marks.runs(all, true).collect::<Vec<_>>(), [span]);
                assert_eq!(marks.runs(all, false).map(Span::len).sum::<usize>(), all.len() - span.len());
                assert_eq!(marks.live_bytes(all), span.len());
                assert_eq!(marks.live_bytes(words(start + 1..1000)), span.len() - WORD);
                marks.clear(span);
                assert_eq!(marks.find(all, true), all.end);
            }
        }
    }
}
