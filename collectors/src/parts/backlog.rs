//! Spans of heap that a concurrent phase has yet to go through, a bounded piece at a time.

use gclab_core::{Address, Span};
use parking_lot::Mutex;

use super::Marks;

/// The bytes of heap whose objects are visited in one unit of work.
const WALKED_PER_UNIT: usize = 32;
/// The bytes of heap whose marks are cleared or set in one unit of work.
const CLEARED_PER_UNIT: usize = 2048;

/// What is left of a span.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    /// Where the object or gap starts that covers the start of `span`.
    pub first: Address,
    /// The bytes to go through.
    pub span: Span,
}

impl Walk {
    /// All of a span that starts with an object or a gap.
    pub fn over(span: Span) -> Self {
        Self { first: span.start, span }
    }
}

/// Walks that any number of threads share. A thread takes one out for a batch, and puts back what it leaves. No pause
/// starts during a batch, so a pause that finds the backlog empty knows that the work is done.
#[derive(Default)]
pub struct Backlog(Mutex<Vec<Walk>>);

impl Backlog {
    /// Replaces the walks.
    pub fn set(&self, walks: impl IntoIterator<Item = Walk>) {
        *self.0.lock() = walks.into_iter().filter(|walk| !walk.span.is_empty()).collect();
    }

    /// Adds a walk.
    #[inline(never)]
    pub fn push(&self, walk: Walk) {
        self.0.lock().push(walk);
    }

    /// Removes every walk.
    pub fn take(&self) -> Vec<Walk> {
        std::mem::take(&mut self.0.lock())
    }

    /// How many walks are waiting.
    pub fn len(&self) -> usize {
        self.0.lock().len()
    }

    /// Whether none is. Outside a pause, another thread may be about to put one back.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Drops the walks that fail `keep`. The world must be stopped.
    pub fn retain(&self, keep: impl Fn(&Walk) -> bool) {
        self.0.lock().retain(keep);
    }

    /// Has `visit` go through about `budget` objects' worth of some walk. It returns where the object starts that
    /// covers what follows. Returns the units of work done: 0 if there was no walk.
    pub fn walk(&self, budget: usize, visit: impl FnOnce(Walk) -> Address) -> usize {
        self.step(budget, WALKED_PER_UNIT, visit)
    }

    /// Has `visit` go through as much of some walk as it likes, and leave the rest in its place. It returns the units of
    /// work done, and so does this: 0 if there was no walk.
    pub fn advance(&self, visit: impl FnOnce(&mut Walk) -> usize) -> usize {
        let Some(mut walk) = self.0.lock().pop() else { return 0 };
        let units = visit(&mut walk);
        if !walk.span.is_empty() {
            self.0.lock().push(walk);
        }
        units.max(1)
    }

    /// Clears the marks of some walk, for about `budget` units of work. Returns the units done: 0 if there was no walk.
    pub fn clear_marks(&self, marks: Marks<'_>, budget: usize) -> usize {
        self.step(budget, CLEARED_PER_UNIT, |Walk { span, .. }| {
            marks.clear(span);
            span.end
        })
    }

    /// The same, but it marks every word.
    pub fn set_marks(&self, marks: Marks<'_>, budget: usize) -> usize {
        self.step(budget, CLEARED_PER_UNIT, |Walk { span, .. }| {
            marks.mark_span(span);
            span.end
        })
    }

    /// Clears the marks of every walk. No other thread may be in the middle of one.
    pub fn clear_all_marks(&self, marks: Marks<'_>) {
        for walk in self.0.lock().drain(..) {
            marks.clear(walk.span);
        }
    }

    fn step(&self, budget: usize, bytes_per_unit: usize, work: impl FnOnce(Walk) -> Address) -> usize {
        self.advance(|walk| {
            let (piece, rest) = walk.span.split(budget.saturating_mul(bytes_per_unit).min(walk.span.len()));
            *walk = Walk { first: work(Walk { first: walk.first, span: piece }), span: rest };
            piece.len().div_ceil(bytes_per_unit)
        })
    }
}
