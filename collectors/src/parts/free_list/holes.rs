//! Free lists for small blocks, by size class.
//!
//! Below [`EXACT`] words each size is a class. From there on, eight classes share each doubling.
//!
//! A hole's first word holds its size and links it to the next of its class, so the lists take no memory of
//! their own. They change hands a chain at a time, so that a worker needs no lock for each hole.

use gclab_core::{Address, Memory, Span, WORD};

pub(super) const CLASSES: usize = u64::BITS as usize;
/// A free span of fewer bytes than this is a hole. Any other is a block.
pub(super) const BLOCK: usize = 4 << 10;
const EXACT: usize = 32;
const SIZE_SHIFT: u32 = 48;

/// The class of a hole of `bytes` bytes.
#[inline]
pub(super) fn class_of(bytes: usize) -> usize {
    match bytes / WORD {
        words @ ..EXACT => words,
        words => {
            let doublings = (words / EXACT).ilog2() as usize;
            EXACT + 8 * doublings + (words >> (doublings + 2)) % 8
        }
    }
}

/// The first class in which every hole holds `bytes`. It may lie beyond the last.
#[inline]
pub(super) fn class_for(bytes: usize) -> usize {
    class_of(bytes.saturating_sub(WORD)) + 1
}

/// The size of the smallest hole that a class can have.
pub(super) fn least_in(class: usize) -> usize {
    WORD * class.checked_sub(EXACT).map_or(class, |beyond| (8 + beyond % 8) << (beyond / 8 + 2))
}

/// Linked holes of one class.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chain {
    head: Address,
    pub(super) holes: usize,
    pub(super) bytes: usize,
}

/// A set of size classes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Classes(pub(super) u64);

impl Classes {
    /// The smallest class that holds `bytes`.
    #[inline]
    pub(super) fn best_fit(self, bytes: usize) -> Option<usize> {
        let first = class_for(bytes);
        let large_enough = self.0.checked_shr(first as u32).filter(|&bits| bits != 0)?;
        Some(first + large_enough.trailing_zeros() as usize)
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
        let class = class_of(hole.len());
        let chain = &mut self.chains[class];
        memory.write(hole.start, (hole.len() << SIZE_SHIFT | chain.head.offset()) as u64);
        *chain = Chain { head: hole.start, holes: chain.holes + 1, bytes: chain.bytes + hole.len() };
        self.stocked.set(class, true);
    }

    /// The size of the hole that a stocked class would give.
    pub(super) fn next_size(&self, memory: Memory<'_>, class: usize) -> usize {
        memory.read::<u64>(self.chains[class].head) as usize >> SIZE_SHIFT
    }

    /// Takes a hole of a stocked class.
    #[inline]
    pub(super) fn pop(&mut self, memory: Memory<'_>, class: usize) -> Span {
        let chain = &mut self.chains[class];
        let link = memory.read::<u64>(chain.head) as usize;
        let hole = Span::sized(chain.head, link >> SIZE_SHIFT);
        let head = Address::new(link & ((1 << SIZE_SHIFT) - 1));
        memory.prefetch(head);
        *chain = Chain { head, holes: chain.holes - 1, bytes: chain.bytes - hole.len() };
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
    fn a_class_that_is_chosen_for_a_size_has_no_smaller_hole() {
        let sizes = || (WORD..BLOCK).step_by(WORD);
        assert_eq!(sizes().map(class_of).max(), Some(CLASSES - 1));
        for wanted in sizes() {
            let least = sizes().find(|&hole| class_of(hole) >= class_for(wanted)).unwrap_or(BLOCK);
            assert_eq!(least, least_in(class_for(wanted)));
            assert!((wanted..=wanted + wanted / 8).contains(&least), "{least} for {wanted}");
        }
    }

    #[test]
    fn the_best_fit_is_the_smallest_class_that_is_large_enough() {
        let classes = Classes(1 << 3 | 1 << 7 | 1 << 63);
        let fits = [1, 3, 4, 8, 480, 481, 1 << 32].map(|words| classes.best_fit(words * WORD));
        assert_eq!(fits, [Some(3), Some(3), Some(7), Some(63), Some(63), None, None]);
    }
}
