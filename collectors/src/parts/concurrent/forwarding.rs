//! Forwarding tables. They lie beside the heap, so that finding a copy reads no header, and so that a page can be used
//! again while references to it are stale.
//!
//! The objects that start in one *block* of 512 bytes move together, and stay side by side. So an entry for each block
//! is enough: where they went, and which of its words were theirs. An object's offset is then a population count, as
//! in Abuaiadh, Ossia, Petrank and Silbershtein, "An Efficient Parallel Heap Compaction Algorithm" (OOPSLA 2004).
//!
//! ```text
//!               any thread                the claimant copies the objects
//!   unmoved ----------------> claimed -------------------------------------> an address
//!                                +-----------------------------------------> stays
//!                                         a barrier has found no room
//! ```
//!
//! While a block is claimed, its claimant may [promise](Forwarding::promise) an address, which is for its own use alone.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use gclab_core::{Address, Memory, ObjRef, SideTable, Span, WORD, platform};

use crate::parts::Marks;
use crate::sync::wait_until;

/// The bytes of heap for one entry.
pub const BLOCK: usize = Marks::BLOCK;
const BLOCK_WORDS: usize = BLOCK / WORD;

const UNMOVED: u64 = 0;
/// A bit, which a promised address has too.
const CLAIMED: u64 = 1;
const STAYS: u64 = 2;

/// One generation's table.
pub struct Forwarding {
    /// For each block, its state and then its objects' words.
    entries: SideTable<AtomicU64>,
    /// Which regions were in the relocation set.
    regions: Box<[AtomicBool]>,
    shift: u32,
}

impl Forwarding {
    /// An empty table for a heap whose regions have `1 << shift` bytes.
    pub fn new(heap: Span, shift: u32) -> io::Result<Self> {
        Ok(Self {
            entries: SideTable::huge(2 * heap.end.offset().div_ceil(BLOCK))?,
            regions: (0..=heap.end.offset() >> shift).map(|_| AtomicBool::new(false)).collect(),
            shift,
        })
    }

    /// Whether the region of `object` is [in use](Self::set_in_use).
    #[inline(always)]
    pub fn covers(&self, object: ObjRef) -> bool {
        self.regions[object.address().offset() >> self.shift].load(Relaxed)
    }

    /// Says whether the entries of some regions count.
    pub fn set_in_use(&self, regions: Range<usize>, is_in_use: bool) {
        self.regions[regions].iter().for_each(|region| region.store(is_in_use, Relaxed));
    }

    /// Whether any reference may be stale.
    pub fn is_in_use(&self) -> bool {
        self.regions.iter().any(|region| region.load(Relaxed))
    }

    /// Where an object of a covered region is, unless its block has yet to move. A dead one stays where it is.
    #[inline(always)]
    pub fn place(&self, object: ObjRef) -> Option<ObjRef> {
        self.place_trusting(object, false)
    }

    /// The same, or the place that has been promised if `is_own`, which says that the block is this thread's if claimed.
    #[inline(always)]
    pub fn place_trusting(&self, object: ObjRef, is_own: bool) -> Option<ObjRef> {
        let (block, word) = (object.word() / BLOCK_WORDS, object.word() % BLOCK_WORDS);
        let state = self.entries[2 * block].load(Acquire);
        if state <= STAYS || state & CLAIMED != 0 && !is_own {
            return (state == STAYS).then_some(object);
        }
        let words = self.entries[2 * block + 1].load(Relaxed);
        if words >> word & 1 == 0 {
            return Some(object);
        }
        ObjRef::decode(state / WORD as u64 + u64::from((words & !(u64::MAX << word)).count_ones()))
    }

    /// Starts to fetch the entry of `object`.
    #[inline(always)]
    pub fn prefetch(&self, object: Address) {
        platform::prefetch(&self.entries[2 * (object.offset() / BLOCK)]);
    }

    /// Where an object is, once its block has moved.
    #[inline(always)]
    pub fn moved_place(&self, object: ObjRef) -> ObjRef {
        self.place(object).expect("every live object of the last relocation set has moved")
    }

    /// Whether this thread is the one to move a block. Otherwise it waits until the one that is has done so.
    #[inline]
    pub fn claim(&self, block: usize) -> bool {
        let state = &self.entries[2 * block];
        let is_claimed = state.compare_exchange(UNMOVED, CLAIMED, Relaxed, Relaxed).is_ok();
        if !is_claimed {
            wait_until(|| state.load(Acquire) & CLAIMED == 0);
        }
        is_claimed
    }

    /// Says where the objects of a claimed block, which had these `words`, are going to be.
    #[inline]
    pub fn promise(&self, block: usize, words: u64, place: Address) {
        self.entries[2 * block + 1].store(words, Relaxed);
        self.entries[2 * block].store(place.offset() as u64 | CLAIMED, Relaxed);
    }

    /// Ends a claim. The objects, which had these `words`, are now at `place`, or else stay.
    #[inline]
    pub fn publish(&self, block: usize, words: u64, place: Option<Address>) {
        self.entries[2 * block + 1].store(words, Relaxed);
        self.entries[2 * block].store(place.map_or(STAYS, |place| place.offset() as u64), Release);
    }

    /// Whether a block has found no room.
    pub fn stays(&self, block: usize) -> bool {
        self.entries[2 * block].load(Relaxed) == STAYS
    }

    fn entries_of(&self, span: Span) -> Range<usize> {
        2 * (span.start.offset() / BLOCK)..2 * (span.end.offset() / BLOCK)
    }

    /// Forgets a region's entries, once no reference needs them. Returns the units of work done.
    pub fn clear(&self, region: usize) -> usize {
        if !self.regions[region].swap(false, Relaxed) {
            return 0;
        }
        self.clear_entries(Span::sized(Address::new(region << self.shift), 1 << self.shift))
    }

    /// The same for a span of whole blocks, whether or not it is [in use](Self::set_in_use).
    pub fn clear_entries(&self, span: Span) -> usize {
        let entries = self.entries_of(span);
        self.entries.clear(entries.clone());
        1 + entries.len() / 32
    }

    /// Gives back the memory of the entries for some regions, unless any is still needed.
    pub fn discard(&self, span: Span) {
        let regions = &self.regions[span.start.offset() >> self.shift..span.end.offset() >> self.shift];
        if !regions.iter().any(|region| region.load(Relaxed)) {
            self.entries.discard(self.entries_of(span));
        }
    }
}

/// The live objects that start in one block.
#[derive(Clone, Copy)]
pub struct Block {
    /// Its address over its size.
    pub number: usize,
    /// Which of its words are theirs.
    pub words: u64,
    /// The bytes by which the last of them reaches into later blocks.
    pub tail: usize,
}

impl Block {
    /// The size of the objects.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.words.count_ones() as usize * WORD + self.tail
    }

    /// Copies the objects side by side to `place`, and returns the copies.
    #[inline(always)]
    pub fn copy(self, memory: Memory<'_>, place: Address) -> Span {
        let mut end = place;
        for run in self.runs() {
            memory.copy(run.start, end, run.len());
            end += run.len();
        }
        Span::new(place, end)
    }

    /// The objects, as spans of adjacent ones.
    #[inline(always)]
    pub fn runs(self) -> impl Iterator<Item = Span> {
        let mut left = self.words;
        std::iter::from_fn(move || {
            let first = (left != 0).then(|| left.trailing_zeros() as usize)?;
            let words = (left >> first).trailing_ones() as usize;
            left &= left.wrapping_add(1 << first);
            let start = Address::new(self.number * BLOCK + first * WORD);
            Some(Span::sized(start, words * WORD + if left == 0 { self.tail } else { 0 }))
        })
    }
}

/// For each block, how many of its first words belong to a marked object that starts in an earlier one. The marks
/// alone cannot tell that from an object which starts there.
pub struct Overhangs(SideTable<AtomicU8>);

impl Overhangs {
    /// A clear table for a heap.
    pub fn new(heap: Span) -> io::Result<Self> {
        SideTable::new(heap.end.offset() / BLOCK + 1).map(Self)
    }

    /// Notes a marked object, unless it `never_moves`.
    #[inline(always)]
    pub fn record(&self, object: Span, never_moves: impl FnOnce() -> bool) {
        let (first, last) = (object.start.offset() / BLOCK, (object.end.offset() - 1) / BLOCK);
        if first == last {
            return;
        }
        if last - first > 1 && !never_moves() {
            self.0[first + 1..last].iter().for_each(|block| block.store(BLOCK_WORDS as u8, Relaxed));
        }
        self.0[last].store((object.end.word() - last * BLOCK_WORDS) as u8, Relaxed);
    }

    /// Forgets the objects of `span`, whose marks are being cleared.
    pub fn clear(&self, span: Span) {
        self.0.clear(span.start.offset() / BLOCK..span.end.offset() / BLOCK);
    }

    /// Takes the first block that has marks off `span`, unless there is none. It may have no object of its own.
    #[inline(always)]
    pub fn next_block(&self, marks: Marks<'_>, span: &mut Span) -> Option<Block> {
        span.start = marks.find(*span, true);
        let block = (!span.is_empty()).then(|| self.block(marks, span.start.offset() / BLOCK))?;
        let after = Address::new((block.number + 1) * BLOCK + block.tail / BLOCK * BLOCK);
        span.start = marks.find(Span::new(after.min(span.end), span.end), true);
        Some(block)
    }

    /// The marked objects that start in the block with this number.
    #[inline(always)]
    pub fn block(&self, marks: Marks<'_>, number: usize) -> Block {
        let overhang = |block: usize| usize::from(self.0[block].load(Relaxed));
        let words = marks.of_block(number) & u64::MAX.unbounded_shl(overhang(number) as u32);
        let mut tail = 0;
        if words >> (BLOCK_WORDS - 1) != 0 {
            tail = overhang(number + 1);
            let mut next = number + 1;
            while overhang(next) == BLOCK_WORDS {
                next += 1;
                tail += overhang(next);
            }
        }
        Block { number, words, tail: tail * WORD }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parts::MarkBitmap;

    #[test]
    fn blocks_own_the_objects_that_start_in_them_and_forward_each() {
        let heap = Span::sized(Address::new(4096), 4096);
        let (bitmap, overhangs) = (MarkBitmap::covering(heap).unwrap(), Overhangs::new(heap).unwrap());
        let objects = [(0, 2), (2, 3), (60, 8), (68, 4), (100, 156), (256, 64), (320, 1)]
            .map(|(word, words)| Span::sized(heap.start + word * WORD, words * WORD));
        for object in objects {
            bitmap.marks().mark_span(object);
            overhangs.record(object, || false);
        }
        let (table, mut top) = (Forwarding::new(heap, 12).unwrap(), Address::new(800));
        let blocks: Vec<_> = (8..16).map(|number| overhangs.block(bitmap.marks(), number)).collect();
        assert_eq!(
            blocks.iter().map(|block| block.bytes() / WORD).collect::<Vec<_>>(),
            [13, 160, 0, 0, 64, 1, 0, 0]
        );
        assert_eq!(blocks[1].runs().collect::<Vec<_>>(), objects[3..5]);
        for block in blocks {
            assert!(table.claim(block.number));
            table.publish(block.number, block.words, Some(top));
            top += block.bytes();
        }
        let offsets = objects.map(|object| table.moved_place(ObjRef::at(object.start)).word() - 100);
        assert_eq!(offsets, [0, 2, 5, 13, 17, 173, 237]);
    }
}
