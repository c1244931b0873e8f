//! A contiguous space that is filled from the bottom.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use gclab_core::{Address, Span};

/// Any number of threads allocate by moving one pointer. Its bounds change only while nobody allocates.
#[derive(Debug, Default)]
pub struct BumpSpace {
    start: AtomicUsize,
    top: AtomicUsize,
    end: AtomicUsize,
}

impl BumpSpace {
    /// An empty space.
    pub fn new(span: Span) -> Self {
        let space = Self::default();
        space.reset(span, span.start);
        space
    }

    /// Makes `span` the space, in use up to `top`.
    pub fn reset(&self, span: Span, top: Address) {
        assert!(span.start <= top && top <= span.end, "{top:?} lies outside {span:?}");
        self.start.store(span.start.offset(), Relaxed);
        self.top.store(top.offset(), Relaxed);
        self.end.store(span.end.offset(), Relaxed);
    }

    /// Takes `wanted` bytes, or all that is left if that is at least `least`.
    pub fn allocate(&self, least: usize, wanted: usize) -> Option<Span> {
        let end = self.end.load(Relaxed);
        let bumped = |top: usize| top + wanted.min(end - top);
        // Acquiring orders this thread's writes after those of one that gave the memory back.
        let top =
            self.top.try_update(Acquire, Relaxed, |top| (end - top >= least).then(|| bumped(top))).ok()?;
        Some(Span::new(Address::new(top), Address::new(bumped(top))))
    }

    /// Takes back `unused` if nothing has been allocated after it.
    pub fn give_back(&self, unused: Span) -> bool {
        self.top.compare_exchange(unused.end.offset(), unused.start.offset(), AcqRel, Relaxed).is_ok()
    }

    /// The whole space.
    pub fn span(&self) -> Span {
        self.up_to(&self.end)
    }

    /// The part that is in use.
    pub fn occupied(&self) -> Span {
        self.up_to(&self.top)
    }

    /// A thread that only watches may read the bounds halfway through a reset.
    fn up_to(&self, bound: &AtomicUsize) -> Span {
        let start = self.start.load(Relaxed);
        Span::new(Address::new(start), Address::new(bound.load(Relaxed).max(start)))
    }

    /// The bytes in use.
    pub fn used(&self) -> usize {
        self.occupied().len()
    }

    /// The bytes of the whole space.
    pub fn capacity(&self) -> usize {
        self.span().len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_piece_may_be_short_and_only_the_latest_comes_back() {
        let space = BumpSpace::new(Span::sized(Address::new(800), 80));
        let first = space.allocate(8, 48).unwrap();
        assert_eq!(space.allocate(40, 48), None);
        let second = space.allocate(8, 48).unwrap();
        assert_eq!((first.len(), second.len()), (48, 32));
        assert!(!space.give_back(first) && space.give_back(second));
        assert_eq!(space.used(), 48);
    }
}
