//! The young regions' one remembered set: the tenured slots that may refer to a young object.
//!
//! It is a card table with a bit for each slot behind it. The cards say where to look, and the bits say which
//! words are slots, so a pause reads no object to find them. Only pauses take slots out, so no fence is needed.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use gclab_core::{Address, CARD, Cards, DIRTY, SideTable, Span, platform};

use super::regions::Regions;
use crate::parts::dirty_runs;

/// The bytes of heap for one bit: the narrowest slot.
const GRAIN: usize = 4;
/// The bytes of heap for one cell of the bitmap.
const CELL: usize = GRAIN * u64::BITS as usize;

pub(super) struct YoungSlots {
    bits: SideTable<AtomicU64>,
    cards: Cards,
    /// A card for each region, so that a pause skips most of a large heap's card table.
    regions: SideTable<AtomicU8>,
    region_shift: u32,
}

impl YoungSlots {
    pub(super) fn new(heap: Span, regions: &Regions) -> io::Result<Self> {
        Ok(Self {
            bits: SideTable::new(heap.end.offset().div_ceil(CELL))?,
            cards: Cards::covering(heap)?,
            regions: SideTable::new(regions.all().end)?,
            region_shift: regions.flags().shift(),
        })
    }

    #[inline(always)]
    fn bit(&self, slot: Address) -> (&AtomicU64, u64) {
        (&self.bits[slot.offset() / CELL], 1 << (slot.offset() % CELL / GRAIN))
    }

    #[inline(always)]
    pub(super) fn contains(&self, slot: Address) -> bool {
        let (cell, bit) = self.bit(slot);
        cell.load(Relaxed) & bit != 0
    }

    /// Any number of threads may insert at once. Whoever sets a cell's first bit dirties the cards, and does so
    /// before its next safepoint.
    #[inline]
    pub(super) fn insert(&self, slot: Address) {
        let (cell, bit) = self.bit(slot);
        if !self.contains(slot) && cell.fetch_or(bit, Relaxed) == 0 {
            self.cards.of(slot).store(DIRTY, Relaxed);
            let region = &self.regions[slot.offset() >> self.region_shift];
            if region.load(Relaxed) != DIRTY {
                region.store(DIRTY, Relaxed);
            }
        }
    }

    /// The regions that have slots, which the caller must now [`drain`](Self::drain).
    pub(super) fn take_regions(&self) -> Vec<usize> {
        let dirty: Vec<_> =
            (0..self.regions.len()).filter(|&it| self.regions[it].load(Relaxed) == DIRTY).collect();
        dirty.iter().for_each(|&region| self.regions[region].store(0, Relaxed));
        dirty
    }

    /// Takes out the slots of some whole cards, in address order, and returns how many there were. Nobody may be
    /// inserting into those cards.
    #[inline]
    pub(super) fn drain(&self, span: Span, mut visit: impl FnMut(Address)) -> usize {
        // Fetching the cells of all runs first lets their cache misses overlap.
        let fetch = |run: &Range<usize>| platform::prefetch(&self.bits[run.start * (CARD / CELL)]);
        let (runs, mut slots) = (dirty_runs(&self.cards, span).inspect(fetch).collect::<Vec<_>>(), 0);
        for run in runs {
            for index in run.start * (CARD / CELL)..run.end * (CARD / CELL) {
                let mut bits = self.bits[index].load(Relaxed);
                self.bits[index].store(0, Relaxed);
                while bits != 0 {
                    visit(Address::new(index * CELL + bits.trailing_zeros() as usize * GRAIN));
                    bits &= bits - 1;
                    slots += 1;
                }
            }
            self.cards[run].iter().for_each(|card| card.store(0, Relaxed));
        }
        slots
    }

    /// Drops the slots that fail `keep`. The world must be stopped.
    pub(super) fn retain(&self, regions: &Regions, keep: impl Fn(Address) -> bool) {
        let mut kept = Vec::new();
        for region in self.take_regions() {
            self.drain(regions.span(region), |slot| kept.extend(keep(slot).then_some(slot)));
            kept.drain(..).for_each(|slot| self.insert(slot));
        }
    }
}
