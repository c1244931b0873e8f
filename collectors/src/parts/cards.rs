//! Finding the dirty cards of a card table, as in Wilson and Moher, "A Card-Marking Scheme for Controlling
//! Intergenerational References in Generation-Based Garbage Collection on Stock Hardware" (SIGPLAN Notices 1989).

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::platform::CACHE_LINE;
use gclab_core::{CARD, Cards, Heap, Span};

/// How many cards are tested with one branch: a cache line of them.
const LINE: usize = CACHE_LINE;
/// Scattered dirty cards are cache misses, so each is fetched this many runs before it is scanned.
const RUNS_AHEAD: usize = 4;
/// Longer runs are cut, so that all of each can be fetched ahead.
const RUN_CARDS: usize = 4;

/// Cuts `span`, which starts on a card, into pieces that `workers` workers can scan independently.
pub fn stripes(span: Span, workers: usize) -> Vec<Span> {
    let bytes = (span.len() / (32 * workers)).next_multiple_of(CARD).clamp(8 * CARD, 8192 * CARD);
    (0..span.len())
        .step_by(bytes)
        .map(|offset| Span::sized(span.start + offset, bytes).intersect(span))
        .collect()
}

/// The runs of adjacent cards that are not clean, among those that cover `span`.
pub fn dirty_runs(cards: &Cards, span: Span) -> impl Iterator<Item = Range<usize>> {
    let Range { start: mut next, end } = Cards::range(span);
    std::iter::from_fn(move || {
        let first = first_dirty(cards, next..end)?;
        next = (first + 1..end).find(|&card| cards[card].load(Relaxed) == 0).unwrap_or(end);
        Some(first..next)
    })
}

/// Calls `visit` with each of the [`dirty_runs`] and the part of `span` that it covers, which it fetches ahead.
#[inline(always)]
pub fn for_each_dirty_run(
    heap: Heap<'_>,
    cards: &Cards,
    span: Span,
    mut visit: impl FnMut(Range<usize>, Span),
) {
    let cut = |run: Range<usize>| {
        run.clone().step_by(RUN_CARDS).map(move |first| first..run.end.min(first + RUN_CARDS))
    };
    let runs: Vec<_> = dirty_runs(cards, span).flat_map(cut).collect();
    for (index, run) in runs.iter().cloned().enumerate() {
        if let Some(later) = runs.get(index + RUNS_AHEAD) {
            // The object that covers the first card starts before it.
            let first = Cards::span(later.start).start - 1;
            (0..=later.len() * CARD)
                .step_by(CACHE_LINE)
                .for_each(|offset| heap.memory().prefetch(first + offset));
        }
        let covered = Span::sized(Cards::span(run.start).start, run.len() * CARD).intersect(span);
        visit(run, covered);
    }
}

fn first_dirty(cards: &Cards, Range { start: mut card, end }: Range<usize>) -> Option<usize> {
    const PER_WORD: usize = size_of::<u64>();
    let words = cards.words();
    while card < end {
        let later_cards = u64::from_le(words[card / PER_WORD].load(Relaxed)) >> (card % PER_WORD * 8);
        if later_cards != 0 {
            return Some(card + later_cards.trailing_zeros() as usize / 8).filter(|&card| card < end);
        }
        card = (card + 1).next_multiple_of(PER_WORD);
        if card.is_multiple_of(LINE) && card < end {
            let lines = words[card / PER_WORD..end / PER_WORD].as_chunks::<{ LINE / PER_WORD }>().0.iter();
            card += LINE
                * lines
                    .take_while(|line| line.iter().fold(0, |any, word| any | word.load(Relaxed)) == 0)
                    .count();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use gclab_core::{Address, DIRTY};

    use super::*;

    fn cards_span(cards: Range<usize>) -> Span {
        Span::new(Address::new(cards.start * CARD), Address::new(cards.end * CARD))
    }

    #[test]
    fn runs_are_found_across_words_and_lines_and_cut_at_the_ends() {
        let cards = Cards::covering(cards_span(0..1000)).unwrap();
        for run in [2..5, 7..9, 63..65, 512..513, 990..1000] {
            cards[run].iter().for_each(|card| card.store(DIRTY, Relaxed));
        }
        let runs = |range| dirty_runs(&cards, cards_span(range)).collect::<Vec<_>>();
        assert_eq!(runs(3..995), [3..5, 7..9, 63..65, 512..513, 990..995]);
        assert_eq!(runs(65..512), []);
    }

    #[test]
    fn stripes_tile_their_span() {
        let span = Span::sized(Address::new(4 * CARD), 1000 * CARD + 24);
        let stripes = stripes(span, 3);
        assert!(
            stripes.windows(2).all(|pair| pair[0].end == pair[1].start && pair[1].start.offset() % CARD == 0)
        );
        assert_eq!(Span::new(stripes[0].start, stripes[stripes.len() - 1].end), span);
    }
}
