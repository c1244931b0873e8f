//! The young regions' one remembered set: the tenured slots that may refer to a young object.
//!
//! It is a card table with a bit for each slot behind it. The cards say where to look, and the bits say which
//! words are slots, so a pause reads no object to find them. Only pauses take slots out, so no fence is needed.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, CARD, DIRTY, SlotSet, Span, platform};

use crate::parts::{Regions, dirty_runs};

const GRAIN: usize = SlotSet::GRAIN;
/// The bytes of heap for one cell of the bitmap.
const CELL: usize = GRAIN * u64::BITS as usize;

pub(super) struct YoungSlots(SlotSet);

impl YoungSlots {
    pub(super) fn new(heap: Span, regions: &Regions) -> io::Result<Self> {
        SlotSet::covering(heap, regions.flags().shift()).map(Self)
    }

    /// The set, to which the write barrier adds.
    pub(super) fn set(&self) -> &SlotSet {
        &self.0
    }

    pub(super) fn contains(&self, slot: Address) -> bool {
        self.0.bits.contains(slot)
    }

    /// Any number of threads may insert at once.
    #[inline]
    pub(super) fn insert(&self, slot: Address) {
        self.0.insert(slot);
    }

    /// Gives back the memory of the entries for `span`, which is free regions.
    pub(super) fn discard(&self, span: Span) {
        self.0.discard(span);
    }

    /// The regions that have slots, which the caller must now [`drain`](Self::drain).
    pub(super) fn take_regions(&self) -> Vec<usize> {
        let dirty: Vec<_> =
            (0..self.0.regions.len()).filter(|&it| self.0.regions[it].load(Relaxed) == DIRTY).collect();
        dirty.iter().for_each(|&region| self.0.regions[region].store(0, Relaxed));
        dirty
    }

    /// Takes out the slots of some whole cards, in address order, and returns how many there were. Nobody may be
    /// inserting into those cards.
    #[inline]
    pub(super) fn drain(&self, span: Span, mut visit: impl FnMut(Address)) -> usize {
        // Fetching the cells of all runs first lets their cache misses overlap.
        let fetch = |run: &Range<usize>| platform::prefetch(&self.0.bits[run.start * (CARD / CELL)]);
        let runs: Vec<_> = dirty_runs(&self.0.cards, span).inspect(fetch).collect();
        let mut slots = 0;
        for run in runs {
            for index in run.start * (CARD / CELL)..run.end * (CARD / CELL) {
                let mut bits = self.0.bits[index].load(Relaxed);
                self.0.bits[index].store(0, Relaxed);
                while bits != 0 {
                    visit(Address::new(index * CELL + bits.trailing_zeros() as usize * GRAIN));
                    bits &= bits - 1;
                    slots += 1;
                }
            }
            self.0.cards[run].iter().for_each(|card| card.store(0, Relaxed));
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
