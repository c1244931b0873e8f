//! Spans of heap that a concurrent phase has yet to go through, a bounded piece at a time.

use gclab_core::{Address, Heap, Layout, ObjRef, Span, Width};
use parking_lot::Mutex;

use super::snapshot::Snapshot;
use crate::parts::ReadAhead;

/// What is left of a span.
#[derive(Clone, Copy, Debug)]
pub(super) struct Walk {
    /// Where the object or gap starts that covers the start of `span`.
    pub(super) first: Address,
    pub(super) span: Span,
}

/// A thread takes a walk out for one step, and puts back what it leaves. No pause starts during a step, so a
/// pause that finds the backlog empty knows that the work is done.
#[derive(Default)]
pub(super) struct Backlog(Mutex<Vec<Walk>>);

impl Backlog {
    pub(super) fn set(&self, walks: impl IntoIterator<Item = Walk>) {
        *self.0.lock() = walks.into_iter().filter(|walk| !walk.span.is_empty()).collect();
    }

    pub(super) fn len(&self) -> usize {
        self.0.lock().len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn retain(&self, keep: impl Fn(&Walk) -> bool) {
        self.0.lock().retain(keep);
    }

    /// Gives `work` at most `bytes` of some walk. It returns where the object starts that covers what follows.
    /// Returns whether there was a walk.
    pub(super) fn step(&self, bytes: usize, work: impl FnOnce(Walk) -> Address) -> bool {
        let Some(Walk { first, span }) = self.0.lock().pop() else { return false };
        let (piece, rest) = span.split(bytes.min(span.len()));
        let first = work(Walk { first, span: piece });
        if !rest.is_empty() {
            self.0.lock().push(Walk { first, span: rest });
        }
        true
    }
}

impl Walk {
    /// All of a span that starts with an object or a gap.
    pub(super) fn over(span: Span) -> Self {
        Self { first: span.start, span }
    }

    /// Visits each live object that overlaps the span, and returns where the next walk starts. Below TAMS it goes
    /// by the marks, so it never reads a dead object; above, objects and fillers lie side by side.
    #[inline(always)]
    pub(super) fn live_objects<W: Width>(
        self,
        heap: Heap<'_, W>,
        snapshot: &Snapshot,
        mut visit: impl FnMut(ObjRef, Layout),
    ) -> Address {
        let (marks, end, mut at) = (snapshot.marks(), self.span.end, self.first);
        let (mut top, mut ahead) = (snapshot.top(at), ReadAhead::default());
        while at < end {
            if at >= top {
                // A walk over joined regions passes from one TAMS to the next.
                top = snapshot.top(at);
            }
            if at < top && !marks.contains(at) {
                at = marks.find(Span::new(at, top.min(end)), true);
                continue;
            }
            ahead.reach(heap.memory(), at);
            let (object, layout) = (ObjRef::at(at), heap.layout_of(ObjRef::at(at)));
            let bytes = heap.size(object, layout);
            assert!(bytes != 0, "no object at {at:?}");
            visit(object, layout);
            if at + bytes > end {
                break;
            }
            at += bytes;
        }
        at
    }
}
