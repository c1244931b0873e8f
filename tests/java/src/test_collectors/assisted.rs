//! The tutorial's `baker` with no background thread: mutators take every step as they allocate, as they do in Baker's
//! paper. So a cycle lasts for many allocations, and meets a program at the same points on every run.

use std::sync::Arc;

use gclab_core::*;

use super::wrapper::{forward, wrap};

/// The steps that a thread takes for each piece of memory while there is some, and their size.
const STEPS: usize = 4;
const UNITS: usize = 512;

pub(super) fn spec() -> CollectorSpec {
    wrap(baker::spec(), "assisted", |inner, _| Assisted { inner: inner.into() })
}

struct Assisted {
    inner: Arc<dyn Collector>,
}

impl Collector for Assisted {
    forward!(allocate, collect, usage, barriers, thread_barrier, pin, unpin);
    forward!(is_brief, resolve, is_reached, step, cycles, verify_object, verify_edge);

    fn thread_allocator(&self) -> Option<Box<dyn ThreadAllocator>> {
        let collector = self.inner.clone();
        Some(Box::new(Assistant { collector, steps: 0, buffers: Vec::new(), remainder: Span::default() }))
    }
}

struct Assistant {
    collector: Arc<dyn Collector>,
    /// The steps taken since the last allocation.
    steps: usize,
    /// The buffers that have yet to be retired, oldest first. There are two while one replaces the other.
    buffers: Vec<Span>,
    /// What was left of the last buffer to be retired. The next object that fits goes there.
    remainder: Span,
}

impl ThreadAllocator for Assistant {
    fn allocate(&mut self, heap: Heap<'_>, request: Request) -> Allocation {
        if self.steps < STEPS && !request.after_collection {
            self.steps += 1;
            return Allocation::Assist(UNITS);
        }
        let span = if request.bytes <= self.remainder.len() {
            let (span, rest) = self.remainder.split(request.wanted.min(self.remainder.len()));
            self.remainder = rest;
            heap.fill(rest);
            span
        } else if let Some(span) = self.collector.allocate(heap, request) {
            span
        } else {
            let Cycles { started, finished } = self.collector.cycles();
            return if finished < started { Allocation::Assist(UNITS) } else { Allocation::Collect };
        };
        self.steps = 0;
        if request.purpose == Purpose::Buffer {
            assert!(self.buffers.len() < 2, "a buffer was replaced and not retired");
            self.buffers.push(span);
        }
        Allocation::Got(span)
    }

    fn retired(&mut self, _: Heap<'_>, unused: Span) {
        let buffer = self.buffers.remove(0);
        assert!(
            buffer.start <= unused.start && buffer.end == unused.end,
            "{unused:?} does not end {buffer:?}"
        );
        self.remainder = unused;
    }

    fn flush(&mut self, _: Heap<'_>) {
        assert_eq!(self.buffers, [], "the allocator was flushed before its buffer was retired");
        // Its region may have been condemned.
        self.remainder = Span::default();
    }
}
