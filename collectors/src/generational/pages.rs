//! Which parts of the heap have memory behind them.
//!
//! A page fault costs more than copying the page, so what the next collection will probably write to is
//! faulted in while eden fills. What the spaces shrink away from goes back to the operating system.

use gclab_core::{Address, HUGE_PAGE, Heap, Prefault, Span};

use super::{Generational, OldGeneration};

/// What is expected to survive, and to be promoted, until a collection has shown otherwise.
const FIRST_GUESS: usize = 8 << 20;

/// The spans that have been faulted in: the latest of each survivor space, and of the old generation.
pub(super) type Prefaulted = [Span; 3];

/// How far the spaces reached when a collection began.
pub(super) struct Footprint {
    old_end: Address,
    young_spare: Span,
}

fn within_huge_pages(span: Span) -> Span {
    Span::new(span.start.align_up(HUGE_PAGE), span.end.align_down(HUGE_PAGE))
}

impl<O: OldGeneration> Generational<O> {
    /// Called each time eden has filled another huge page.
    #[cold]
    pub(super) fn prefault(&self, heap: Heap<'_>) {
        // A short program may never collect.
        if self.young.eden().used() < FIRST_GUESS.min(self.young.eden().capacity() / 4) {
            return;
        }
        let Some(mut prefaulted) = self.prefaulted.try_lock() else { return };
        let (from, to, old) = (self.young.from().occupied(), self.young.to().span(), self.old.occupied());
        let steering = self.steering.lock();
        let (survivors, promotions) = if steering.has_history() {
            let promotions = steering.promotion.expected(usize::MAX).max(from.len());
            (from.len() + from.len() / 4, promotions + promotions / 2)
        } else {
            (FIRST_GUESS, FIRST_GUESS.min(to.len()))
        };
        drop(steering);

        // Keeping ahead by doubling takes few threads.
        let ahead = (2 * self.young.used()).next_power_of_two();
        let reach =
            |start: Address, bytes: usize| Span::new(start, (start + bytes.min(ahead)).align_up(HUGE_PAGE));
        let mut pages = Prefault::default();
        let mut add = |index: usize, span: Span| {
            let is_new = !span.is_empty() && prefaulted[index].intersect(span) != span;
            if is_new {
                prefaulted[index] = span;
                pages.heap(heap, span);
            }
            is_new
        };
        add(usize::from(to.start > from.start), reach(to.start, survivors).intersect(to));
        let promoted = reach(old.end, promotions).intersect(self.old.reserved());
        if add(2, promoted) {
            self.old.prefault(&mut pages, promoted);
            self.compactor.prefault(&mut pages, promoted);
        }
        pages.start();
    }

    fn old_end(&self) -> Address {
        (self.old.reserved().start + self.old_capacity()).max(self.old.occupied().end).align_up(HUGE_PAGE)
    }

    pub(super) fn footprint(&self) -> Footprint {
        Footprint { old_end: self.old_end(), young_spare: self.young.spare() }
    }

    /// Called after a collection.
    pub(super) fn release_pages(&self, heap: Heap<'_>, before: &Footprint) {
        let spare = self.young.spare();
        let was_old = Span::new(self.old_end(), before.old_end).intersect(self.old.reserved());
        let was_eden = Span::new(spare.start, before.young_spare.start.align_up(HUGE_PAGE)).intersect(spare);
        let was_survivor =
            Span::new(before.young_spare.end.align_down(HUGE_PAGE), spare.end).intersect(spare);
        for pages in [was_old, was_eden, was_survivor].map(within_huge_pages) {
            if !pages.is_empty() {
                heap.discard(pages);
                *self.prefaulted.lock() = Prefaulted::default();
            }
        }
    }
}
