//! The block offset table: from a card to the object that covers its first word.
//!
//! One byte for each card says either how many words earlier that object starts, or, inside a large
//! object, to go back a power of two of cards and ask again.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, CARD, Cards, Heap, ObjRef, Prefault, SideTable, Span, WORD, Width};

/// An entry of `SKIP + n` means to go back `2^n` cards.
const SKIP: u8 = (CARD / WORD) as u8;

/// Finds objects by address, in spaces where they lie side by side.
#[derive(Debug)]
pub struct ObjectStarts(Arc<SideTable<AtomicU8>>);

impl ObjectStarts {
    /// A table for a heap, with nothing recorded.
    pub fn covering(heap: Span) -> io::Result<Self> {
        SideTable::new(heap.end.offset().div_ceil(CARD)).map(Arc::new).map(Self)
    }

    /// Adds the entries for `span` to `pages`.
    pub fn prefault(&self, pages: &mut Prefault, span: Span) {
        pages.table(&self.0, Cards::range(span));
    }

    /// Gives back the memory of the entries for `span`, which is whole cards that hold no object.
    pub fn discard(&self, span: Span) {
        self.0.discard(Cards::range(span));
    }

    /// Records that an object starts at `block.start`, and that walking from there covers `block`.
    #[inline(always)]
    pub fn record(&self, block: Span) {
        if block.start.align_up(CARD) < block.end {
            self.record_crossing(block);
        }
    }

    fn record_crossing(&self, block: Span) {
        let first = block.start.align_up(CARD);
        let entries = &self.0[Cards::range(Span::new(first, block.end))];
        entries[0].store(((first - block.start) / WORD) as u8, Relaxed);
        for (distance, entry) in entries.iter().enumerate().skip(1) {
            entry.store(SKIP + distance.ilog2() as u8, Relaxed);
        }
    }

    /// The start of the recorded block that covers the first word of the card of `address`.
    #[inline]
    pub fn block_start(&self, address: Address) -> Address {
        let mut card = Cards::index(address);
        loop {
            match self.0[card].load(Relaxed) {
                words @ ..SKIP => return Cards::span(card).start - usize::from(words) * WORD,
                skip => card -= 1 << (skip - SKIP),
            }
        }
    }

    /// The objects that overlap `span`, which starts on a card and is recorded throughout.
    #[inline]
    pub fn objects<W: Width>(&self, heap: Heap<'_, W>, span: Span) -> impl Iterator<Item = ObjRef> {
        heap.walk(Span::new(self.block_start(span.start), span.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_card_leads_to_the_block_that_covers_it() {
        let heap = Span::sized(Address::new(8 * CARD), 1 << 20);
        let (starts, mut at) = (ObjectStarts::covering(heap).unwrap(), heap.start);
        for bytes in [8, 504, 512, 24, 1000, 8, 300_000, 496, 16, 513 * 8] {
            let block = Span::sized(at, bytes);
            starts.record(block);
            for card in Cards::range(block).map(Cards::span).filter(|card| block.contains(card.start)) {
                assert_eq!(starts.block_start(card.start), block.start);
            }
            at = block.end;
        }
    }
}
