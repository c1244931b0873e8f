//! Free lists for small blocks: a size class for each number of words.
//!
//! A hole's first word links it to the next of its size, so the lists take no memory of their own. They
//! change hands a chain at a time, so that a worker needs no lock for each hole.

use gclab_core::{Address, Memory, Span, WORD};

/// A free block of fewer words than this is a hole.
pub(super) const CLASSES: usize = u64::BITS as usize;

/// Linked holes of one size.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chain {
    head: Address,
    pub(super) holes: usize,
}

/// A set of size classes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Classes(pub(super) u64);

impl Classes {
    /// The smallest class that holds `bytes`.
    #[inline]
    pub(super) fn best_fit(self, bytes: usize) -> Option<usize> {
        let large_enough =
            self.0.checked_shr((bytes / WORD).min(CLASSES) as u32).filter(|&bits| bits != 0)?;
        Some(bytes / WORD + large_enough.trailing_zeros() as usize)
    }

    #[inline]
    pub(super) fn contains(self, class: usize) -> bool {
        self.0 >> class & 1 != 0
    }

    #[inline]
    pub(super) fn set(&mut self, class: usize, present: bool) {
        self.0 = self.0 & !(1 << class) | u64::from(present) << class;
    }
}

/// One chain for each class, which belong to one thread.
#[derive(Debug)]
pub(super) struct Holes {
    chains: [Chain; CLASSES],
    stocked: Classes,
}

impl Default for Holes {
    fn default() -> Self {
        Self { chains: [Chain::default(); CLASSES], stocked: Classes::default() }
    }
}

impl Holes {
    /// The classes that have a hole.
    pub(super) fn stocked(&self) -> Classes {
        self.stocked
    }

    #[inline]
    pub(super) fn push(&mut self, memory: Memory<'_>, hole: Span) {
        let class = hole.len() / WORD;
        let chain = &mut self.chains[class];
        memory.write(hole.start, chain.head.offset() as u64);
        *chain = Chain { head: hole.start, holes: chain.holes + 1 };
        self.stocked.set(class, true);
    }

    /// Takes a hole of a stocked class.
    #[inline]
    pub(super) fn pop(&mut self, memory: Memory<'_>, class: usize) -> Span {
        let chain = &mut self.chains[class];
        let hole = Span::sized(chain.head, class * WORD);
        *chain =
            Chain { head: Address::new(memory.read::<u64>(hole.start) as usize), holes: chain.holes - 1 };
        memory.prefetch(chain.head);
        self.stocked.set(class, chain.holes != 0);
        hole
    }

    /// Takes over a chain of a class that is not stocked.
    pub(super) fn adopt(&mut self, class: usize, chain: Chain) {
        self.chains[class] = chain;
        self.stocked.set(class, true);
    }

    /// Each stocked class, with its chain.
    pub(super) fn chains(&self) -> impl Iterator<Item = (usize, Chain)> {
        self.chains.iter().copied().enumerate().filter(|(_, chain)| chain.holes != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_fit_is_the_smallest_class_that_is_large_enough() {
        let classes = Classes(1 << 3 | 1 << 7 | 1 << 63);
        let fits = [1, 3, 4, 8, 63, 64, 1 << 32].map(|words| classes.best_fit(words * WORD));
        assert_eq!(fits, [Some(3), Some(3), Some(7), Some(63), Some(63), None, None]);
    }
}
