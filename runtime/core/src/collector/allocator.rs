//! Allocation for collectors that keep state for each thread, or that make a thread wait or work for memory.

use crate::{Heap, Request, Span};

/// The answer to a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    /// Memory, as [`Collector::allocate`](crate::Collector::allocate) gives it.
    Got(Span),
    /// Take a [step](crate::Collector::step) of about this many units, and ask again. That counts as a stall.
    Assist(usize),
    /// Stall until a cycle ends or the collector [wakes allocators](crate::Concurrent::wake_allocators), and ask
    /// again. It may be asked sooner.
    Wait,
    /// There is no memory without a collection. A buffer is given up for the one object first.
    Collect,
}

/// One thread's way to memory. Like a barrier, it may not wait for a safepoint itself.
pub trait ThreadAllocator: Send {
    /// Takes the place of [`Collector::allocate`](crate::Collector::allocate). After a collection, any answer but
    /// memory means that there is none.
    fn allocate(&mut self, heap: Heap<'_>, request: Request) -> Allocation;

    /// What to call the stall that has just ended, if not "Assist" or "Allocation" by the first answer.
    fn stall_reason(&mut self) -> Option<&'static str> {
        None
    }

    /// The thread has given up its buffer, of which `unused` was left and now holds dead objects.
    fn retired(&mut self, _heap: Heap<'_>, _unused: Span) {}

    /// Gives back whatever memory the thread holds beyond its buffer. Called when the buffer is retired for a
    /// collection or a handshake, and when the thread detaches.
    fn flush(&mut self, _heap: Heap<'_>) {}
}
