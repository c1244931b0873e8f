//! The side tables that barriers' fast paths read and write.

use std::io;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU64};

use super::fast_path::Direct;
use crate::{Address, SideTable, Span};

/// The base-2 logarithm of [`CARD`].
pub const CARD_SHIFT: u32 = 9;
/// The bytes of heap that one card covers.
pub const CARD: usize = 1 << CARD_SHIFT;
/// What [`AfterWrite::MarkCard`] writes. A clean card is zero.
pub const DIRTY: u8 = 1;

/// One byte for each [`CARD`] bytes of heap. Clones share the table.
#[derive(Clone, Debug)]
pub struct Cards(Arc<SideTable<AtomicU8>>);

impl Cards {
    /// Clean cards for a heap.
    pub fn covering(heap: Span) -> io::Result<Self> {
        Ok(Self(Arc::new(SideTable::new(heap.end.offset().div_ceil(CARD))?)))
    }

    /// The number of the card that covers `address`.
    #[inline(always)]
    pub fn index(address: Address) -> usize {
        address.offset() >> CARD_SHIFT
    }

    /// The numbers of the cards that cover any of `span`.
    #[inline(always)]
    pub fn range(span: Span) -> std::ops::Range<usize> {
        if span.is_empty() { 0..0 } else { Self::index(span.start)..Self::index(span.end - 1) + 1 }
    }

    /// The heap that a card covers.
    #[inline(always)]
    pub fn span(index: usize) -> Span {
        Span::sized(Address::new(index << CARD_SHIFT), CARD)
    }

    /// The card that covers `address`.
    #[inline(always)]
    pub fn of(&self, address: Address) -> &AtomicU8 {
        &self.0[Self::index(address)]
    }
}

impl Deref for Cards {
    type Target = SideTable<AtomicU8>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// One byte for each region of a heap, indexed by `address >> shift`. Clones share the table.
///
/// The barrier reads two of the bits, with no ordering, and the rest are the collector's. So a collector sets
/// those two in a pause, or before it hands out any of the region.
#[derive(Clone, Debug)]
pub struct RegionFlags {
    table: Arc<SideTable<AtomicU8>>,
    shift: u32,
}

impl RegionFlags {
    /// References out of this region are watched.
    pub const SOURCE: u8 = 1;
    /// References into this region are watched.
    pub const TARGET: u8 = 2;

    /// Clear flags for a heap whose regions have a size and alignment of `1 << shift` bytes.
    pub fn covering(heap: Span, shift: u32) -> io::Result<Self> {
        Ok(Self { table: Arc::new(SideTable::new(heap.end.offset().div_ceil(1 << shift))?), shift })
    }

    /// The base-2 logarithm of a region's size.
    #[inline(always)]
    pub fn shift(&self) -> u32 {
        self.shift
    }

    /// The flags of the region that holds `address`.
    #[inline(always)]
    pub fn at(&self, address: Address) -> u8 {
        self.table[address.offset() >> self.shift].load(Relaxed)
    }

    /// Whether a reference in `slot` to `target` leads from a [`SOURCE`](Self::SOURCE) into another region,
    /// which is a [`TARGET`](Self::TARGET).
    #[inline(always)]
    pub fn watches(&self, slot: Address, target: Address) -> bool {
        (slot.offset() ^ target.offset()) >> self.shift != 0
            && self.at(slot) & Self::SOURCE != 0
            && self.at(target) & Self::TARGET != 0
    }
}

impl Deref for RegionFlags {
    type Target = [AtomicU8];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

/// One bit for each grain of a heap. Clones share the table.
#[derive(Clone, Debug)]
pub struct HeapBits {
    table: Arc<SideTable<AtomicU64>>,
    pub(super) grain_shift: u32,
}

impl HeapBits {
    /// Clear bits for a heap. `grain` is a power of two: 4 tells any two fields apart, and 8 any two objects.
    pub fn covering(heap: Span, grain: usize) -> io::Result<Self> {
        let cells = heap.end.offset().div_ceil(grain * u64::BITS as usize);
        Ok(Self { table: Arc::new(SideTable::new(cells)?), grain_shift: grain.ilog2() })
    }

    /// The cell for `address`, and its bit there.
    #[inline(always)]
    pub fn bit(&self, address: Address) -> (&AtomicU64, u64) {
        let (cell, bit) = self.locate(&mut Direct(()), address.offset() as u64);
        (&self.table[cell as usize], bit)
    }

    /// Whether the bit for `address` is set, with no ordering.
    #[inline(always)]
    pub fn contains(&self, address: Address) -> bool {
        let (cell, bit) = self.bit(address);
        cell.load(Relaxed) & bit != 0
    }

    /// Sets the bit for `address`. Of several threads that do so at once, it returns true to one.
    #[inline]
    pub fn insert(&self, address: Address) -> bool {
        let (cell, bit) = self.bit(address);
        cell.fetch_or(bit, AcqRel) & bit == 0
    }

    /// Clears the bit for `address`. Of several threads that do so at once, it returns true to one.
    #[inline]
    pub fn remove(&self, address: Address) -> bool {
        let (cell, bit) = self.bit(address);
        cell.fetch_and(!bit, AcqRel) & bit != 0
    }

    /// Gives back the memory of the bits for `span`, which are all clear.
    pub fn discard(&self, span: Span) {
        let bytes = (u64::BITS as usize) << self.grain_shift;
        self.table.discard(span.start.offset().div_ceil(bytes)..span.end.offset() / bytes);
    }

    /// Sets or clears the bits for a span of whole grains.
    pub fn fill(&self, span: Span, set: bool) {
        let (mut at, end) = (span.start.offset() >> self.grain_shift, span.end.offset() >> self.grain_shift);
        while at < end {
            let count = (64 - at % 64).min(end - at);
            let (cell, bits) = (&self.table[at / 64], u64::MAX >> (64 - count) << (at % 64));
            match (count, set) {
                (64, _) => cell.store(if set { bits } else { 0 }, Relaxed),
                (_, true) => _ = cell.fetch_or(bits, Relaxed),
                (_, false) => _ = cell.fetch_and(!bits, Relaxed),
            }
            at += count;
        }
    }
}

impl Deref for HeapBits {
    type Target = SideTable<AtomicU64>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

/// A set of fields that a barrier can add to with no call, in three levels so that it can be emptied without
/// reading it all. Clones share the tables.
///
/// Whoever sets a word's first bit dirties the other two levels, and does so before its next safepoint. It needs
/// no fence if only pauses take fields out.
#[derive(Clone, Debug)]
pub struct SlotSet {
    /// A bit for each [`GRAIN`](Self::GRAIN) bytes.
    pub bits: HeapBits,
    /// [`DIRTY`] where a card has any bit set.
    pub cards: Cards,
    /// [`DIRTY`] where a region has any dirty card.
    pub regions: RegionFlags,
}

impl SlotSet {
    /// The bytes of heap for one bit: the narrowest field.
    pub const GRAIN: usize = 4;

    /// An empty set for a heap whose regions have `1 << region_shift` bytes.
    pub fn covering(heap: Span, region_shift: u32) -> io::Result<Self> {
        Ok(Self {
            bits: HeapBits::covering(heap, Self::GRAIN)?,
            cards: Cards::covering(heap)?,
            regions: RegionFlags::covering(heap, region_shift)?,
        })
    }

    /// Gives back the memory of the entries for `span`, which is whole cards with no field in the set.
    pub fn discard(&self, span: Span) {
        self.bits.discard(span);
        self.cards.discard(Cards::range(span));
    }

    /// Adds a field. Any number of threads may do so at once.
    #[inline]
    pub fn insert(&self, slot: Address) {
        self.add(&mut Direct(()), slot.offset() as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filling_touches_just_the_span() {
        let bits = HeapBits::covering(Span::sized(Address::new(0), 4096), 4).unwrap();
        let span = |start, end| Span::new(Address::new(start), Address::new(end));
        bits.fill(span(12, 1036), true);
        bits.fill(span(252, 520), false);
        let set: Vec<_> = (0..4096).step_by(4).filter(|&at| bits.contains(Address::new(at))).collect();
        assert_eq!(set, (12..252).chain(520..1036).step_by(4).collect::<Vec<_>>());
    }
}
