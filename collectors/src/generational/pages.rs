//! Which parts of the heap have memory behind them.
//!
//! A page fault costs more than copying the page, so what the next collection will probably write to is
//! faulted in while eden fills. What the spaces shrink away from goes back to the operating system, with
//! its part of each side table.

use gclab_core::{Address, Cards, HUGE_PAGE, Heap, Prefault, Prefaulting, Span};

use super::{Generational, OldGeneration};

/// What is expected to survive, and to be promoted, until a collection has shown otherwise.
const FIRST_GUESS: usize = 8 << 20;
/// A thread that this many later ones have overtaken is too late to help, if it has not finished.
const MOST_THREADS: usize = 16;

/// What has been faulted in, or is being.
#[derive(Default)]
pub(super) struct Prefaulted {
    /// The latest span of each survivor space, and of the old generation.
    spans: [Span; 3],
    /// The threads that may still be at work, from the oldest on.
    threads: Vec<Prefaulting>,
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
        let ergonomics = self.ergonomics.lock();
        let (survivors, promotions) = if ergonomics.has_history() {
            let promotions = ergonomics.promotion.expected(usize::MAX).max(from.len());
            (from.len() + from.len() / 4, promotions + promotions / 2)
        } else {
            (FIRST_GUESS, FIRST_GUESS.min(to.len()))
        };
        drop(ergonomics);

        // Keeping ahead by doubling takes few threads.
        let ahead = (2 * self.young.used()).next_power_of_two();
        let reach =
            |start: Address, bytes: usize| Span::new(start, (start + bytes.min(ahead)).align_up(HUGE_PAGE));
        let mut pages = Prefault::default();
        let mut add = |index: usize, span: Span| {
            let is_new = !span.is_empty() && prefaulted.spans[index].intersect(span) != span;
            if is_new {
                prefaulted.spans[index] = span;
                pages.heap(heap, span);
            }
            is_new
        };
        let has_survivors = add(usize::from(to.start > from.start), reach(to.start, survivors).intersect(to));
        let promoted = reach(old.end, promotions).intersect(self.old.reserved());
        let has_promotions = add(2, promoted);
        if has_promotions {
            self.old.prefault(&mut pages, promoted);
            self.compactor.prefault(&mut pages, promoted);
        }
        if has_survivors || has_promotions {
            if prefaulted.threads.len() == MOST_THREADS {
                prefaulted.threads.remove(0).cancel();
            }
            prefaulted.threads.push(pages.start());
        }
    }

    /// Called after a full collection. Promotions, prefaulting and a boundary that moved may each have touched
    /// memory beyond the spaces, so all of that is released, and not only what they have just left.
    pub(super) fn release_spare(&self, heap: Heap<'_>) {
        let old = self.old.reserved();
        let old_end = (old.start + self.old_capacity()).max(self.old.occupied().end);
        self.release(heap, Span::new(old_end, old.end));
        self.release(heap, self.young.spare());
    }

    /// Called after a young collection, before which `was_spare` belonged to no young space.
    pub(super) fn release_young(&self, heap: Heap<'_>, was_spare: Span) {
        let spare = self.young.spare();
        let was_eden = Span::new(spare.start, was_spare.start.align_up(HUGE_PAGE));
        let was_survivor = Span::new(was_spare.end.align_down(HUGE_PAGE), spare.end);
        self.release(heap, was_eden.intersect(spare));
        self.release(heap, was_survivor.intersect(spare));
    }

    /// Gives the operating system the huge pages within `span`, and their parts of every side table. The span holds
    /// no object, and nothing is allocated in it meanwhile.
    pub fn release(&self, heap: Heap<'_>, span: Span) {
        let pages = Span::new(span.start.align_up(HUGE_PAGE), span.end.align_down(HUGE_PAGE));
        if pages.is_empty() {
            return;
        }
        // A thread that is late would fault the pages in again.
        std::mem::take(&mut *self.prefaulted.lock()).threads.iter().for_each(Prefaulting::cancel);
        heap.discard(pages);
        self.cards.discard(Cards::range(pages));
        self.compactor.discard(pages);
        self.old.discard(pages);
    }
}
