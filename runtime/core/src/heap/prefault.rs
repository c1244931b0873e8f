//! Backing memory with pages ahead of the pause that will write to it.

use std::ops::Range;
use std::sync::Arc;

use super::{Atomics, HUGE_PAGE, Heap, PAGE, SideTable, Span};

/// Parts of the heap and of side tables, to be faulted in on a thread of their own. Their contents do not
/// change, so that may overlap anything, even a pause.
#[derive(Default)]
#[must_use = "nothing happens until it is started"]
pub struct Prefault(Vec<Box<dyn FnOnce() + Send>>);

impl Prefault {
    /// Adds a span of the heap.
    pub fn heap(&mut self, heap: Heap<'_>, span: Span) {
        self.table(&heap.storage.words, span.start.word()..span.end.word());
    }

    /// Adds the pages that hold some elements of a table.
    pub fn table<T: Atomics + Send + 'static>(&mut self, table: &Arc<SideTable<T>>, range: Range<usize>) {
        let (table, page, step) = (table.clone(), PAGE / size_of::<T>(), HUGE_PAGE / size_of::<T>());
        let (start, end) = (range.start / page * page, range.end.next_multiple_of(page).min(table.len()));
        // A step at a time, since no other thread can map memory during one.
        let populate =
            move || (start..end).step_by(step).for_each(|at| table.populate(at..end.min(at + step)));
        self.0.push(Box::new(populate));
    }

    /// Starts, and does not wait.
    pub fn start(self) {
        if !self.0.is_empty() {
            let thread = std::thread::Builder::new().name("gc-prefault".to_owned());
            // Without the thread, the pages are faulted in on first use.
            let _ = thread.spawn(|| self.0.into_iter().for_each(|populate| populate()));
        }
    }
}
