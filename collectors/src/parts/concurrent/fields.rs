//! Going through a remembered set while mutators add to it.
//!
//! Whoever sets the first bit of a [`SlotSet`]'s word then dirties its card. So a scan cleans a card *before* it reads
//! the words, and dirties it again if any bit stays. A field that is added meanwhile is either seen, or left with a
//! dirty card.

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use gclab_core::{Address, CARD, Cards, DIRTY, SlotSet, Span, platform};

use crate::parts::dirty_runs;

/// The bytes of heap for one word of the set's bitmap.
const CELL: usize = SlotSet::GRAIN * u64::BITS as usize;
/// The bytes of heap whose cards are read at once. Reading clean ones takes about as long as four objects do.
const STRETCH: usize = 256 * CARD;
const UNITS_PER_STRETCH: usize = 4;

/// Visits the remembered fields at the start of `span`, which is whole cards, for about `budget` units of work. Removes
/// those that `keep` refuses. Leaves the rest in `span`, and returns the units done.
#[inline]
pub fn scan_fields(
    set: &SlotSet,
    span: &mut Span,
    budget: usize,
    mut keep: impl FnMut(Address) -> bool,
) -> usize {
    let mut units = 0;
    while units < budget && !span.is_empty() {
        let (stretch, rest) = span.split(STRETCH.min(span.len()));
        let cards = || dirty_runs(&set.cards, stretch).flatten();
        cards().for_each(|card| platform::prefetch(&set.bits[card * (CARD / CELL)]));
        for card in cards() {
            units += scan_card(set, card, &mut keep);
            if units >= budget {
                span.start = Cards::span(card).end;
                return units;
            }
        }
        (*span, units) = (rest, units + UNITS_PER_STRETCH);
    }
    units
}

#[inline(always)]
fn scan_card(set: &SlotSet, card: usize, keep: &mut impl FnMut(Address) -> bool) -> usize {
    set.cards[card].swap(0, SeqCst);
    let (mut units, mut staying) = (1, 0);
    for index in card * (CARD / CELL)..(card + 1) * (CARD / CELL) {
        let cell = &set.bits[index];
        let (present, mut removed) = (cell.load(SeqCst), 0);
        let mut left = present;
        while left != 0 {
            let bit = left.trailing_zeros();
            left &= left - 1;
            removed |= u64::from(!keep(Address::new(index * CELL + bit as usize * SlotSet::GRAIN))) << bit;
            units += 1;
        }
        staying |= if removed == 0 { present } else { cell.fetch_and(!removed, SeqCst) & !removed };
    }
    if staying != 0 {
        set.cards[card].store(DIRTY, Release);
    }
    units
}

/// Removes the fields of `span`, in which nobody is adding any.
pub fn forget_fields(set: &SlotSet, span: Span) {
    for card in dirty_runs(&set.cards, span).flatten() {
        let inside = Cards::span(card).intersect(span);
        set.bits.fill(inside, false);
        if inside.len() == CARD {
            set.cards[card].store(0, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_resumes_and_removes_only_what_is_refused() {
        let heap = Span::sized(Address::new(1 << 20), 1 << 20);
        let set = SlotSet::covering(heap, 16).unwrap();
        let fields: Vec<_> =
            [0, 4, 260, 508, 512, 300_000, (1 << 20) - 4].map(|offset| heap.start + offset).into();
        fields.iter().for_each(|&field| set.insert(field));
        let scan = |keep: fn(Address) -> bool| {
            let (mut seen, mut span) = (Vec::new(), heap);
            while !span.is_empty() {
                scan_fields(&set, &mut span, 1, |field| {
                    seen.push(field);
                    keep(field)
                });
            }
            seen
        };
        assert_eq!(scan(|field| field.offset() % 8 == 4), fields);
        assert_eq!(scan(|_| true), [1, 2, 3, 6].map(|index| fields[index]));
        forget_fields(&set, Span::new(heap.start + 8, heap.end));
        assert_eq!(scan(|_| false), [fields[1]]);
        assert_eq!(scan(|_| true), []);
    }
}
