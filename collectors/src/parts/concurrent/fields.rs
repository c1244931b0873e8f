//! Going through a remembered set while mutators add to it.
//!
//! Whoever sets the first bit of a [`SlotSet`]'s word then dirties its card. So a card is cleaned *before* its words are
//! taken, and a field that is added meanwhile is either seen, or left with a dirty card.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use gclab_core::{Address, CARD, Cards, SlotSet, Span, platform};

use super::Task;
use crate::parts::dirty_runs;

/// The bytes of heap for one word of the set's bitmap.
const CELL: usize = SlotSet::GRAIN * u64::BITS as usize;
/// The bytes of heap whose cards are read at once. Reading clean ones takes about as long as four objects do.
const STRETCH: usize = 256 * CARD;
const UNITS_PER_STRETCH: usize = 4;

/// Visits the remembered fields at the start of `span`, which is whole cards, for about the task's budget. Leaves the rest
/// in `span`, and returns the units of work done.
#[inline]
pub fn read_fields(set: &SlotSet, task: Task<'_>, span: &mut Span, visit: impl FnMut(Address)) -> usize {
    scan::<false>(set, task.budget, span, |field| task.heap.memory().prefetch(field), visit)
}

/// The same, but each field is out of the set before it is visited. `visit` may put it back.
#[inline]
pub fn take_fields(set: &SlotSet, task: Task<'_>, span: &mut Span, visit: impl FnMut(Address)) -> usize {
    scan::<true>(set, task.budget, span, |field| task.heap.memory().prefetch(field), visit)
}

/// All the fields are found and fetched first, so that their cache misses overlap.
#[inline(always)]
fn scan<const TAKES: bool>(
    set: &SlotSet,
    budget: usize,
    span: &mut Span,
    fetch: impl Fn(Address),
    visit: impl FnMut(Address),
) -> usize {
    let read = |cell: &AtomicU64| match cell.load(SeqCst) {
        1.. if TAKES => cell.swap(0, SeqCst),
        bits => bits,
    };
    let (mut units, mut fields) = (0, Vec::new());
    while units + fields.len() < budget && !span.is_empty() {
        let (stretch, rest) = span.split(STRETCH.min(span.len()));
        (*span, units) = (rest, units + UNITS_PER_STRETCH);
        let cards = || dirty_runs(&set.cards, stretch).flatten();
        cards().for_each(|card| platform::prefetch(&set.bits[card * (CARD / CELL)]));
        for card in cards() {
            if TAKES {
                set.cards[card].swap(0, SeqCst);
            }
            for index in card * (CARD / CELL)..(card + 1) * (CARD / CELL) {
                let mut bits = read(&set.bits[index]);
                while bits != 0 {
                    let field = Address::new(index * CELL + bits.trailing_zeros() as usize * SlotSet::GRAIN);
                    fetch(field);
                    fields.push(field);
                    bits &= bits - 1;
                }
            }
            units += 1;
            if units + fields.len() >= budget {
                span.start = Cards::span(card).end;
                break;
            }
        }
    }
    units += fields.len();
    fields.into_iter().for_each(visit);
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
    fn a_scan_resumes_and_leaves_only_what_is_put_back() {
        let heap = Span::sized(Address::new(1 << 20), 1 << 20);
        let set = SlotSet::covering(heap, 16).unwrap();
        let fields: Vec<_> =
            [0, 4, 260, 508, 512, 300_000, (1 << 20) - 4].map(|offset| heap.start + offset).into();
        fields.iter().for_each(|&field| set.insert(field));
        let scan = |keep: fn(Address) -> bool| {
            let (mut seen, mut span) = (Vec::new(), heap);
            while !span.is_empty() {
                scan::<true>(
                    &set,
                    1,
                    &mut span,
                    |_| (),
                    |field| {
                        seen.push(field);
                        if keep(field) {
                            set.insert(field);
                        }
                    },
                );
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
