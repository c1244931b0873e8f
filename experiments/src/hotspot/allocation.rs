//! How much the program allocated, worked out from the heap's occupancy.
//!
//! It is the heap's growth from the end of each collection to the start of the next, plus whatever a
//! concurrent collector freed meanwhile. CMS and ZGC do not put that in the line of a collection, so without
//! their `gc+heap` lines the sum would be too low, and it is unknown instead.

use crate::profile::Occupancy;

#[derive(Default)]
pub(super) struct Allocation {
    /// Occupancy after the last collection; unknown at first in a log that lacks its beginning.
    used: Option<u64>,
    old_used: Option<u64>,
    /// The bytes not yet reported. They are negative while a log has yet to say what was freed.
    balance: i128,
    /// Memory was freed while the program ran.
    frees_concurrently: bool,
    /// The log says how much.
    shows_freeing: bool,
}

impl Allocation {
    /// For a log that begins with an empty heap.
    pub fn from_start() -> Self {
        Self { used: Some(0), old_used: Some(0), ..Self::default() }
    }

    pub fn is_known(&self) -> bool {
        self.shows_freeing || !self.frees_concurrently
    }

    /// CMS has finished marking, and goes on to sweep.
    pub fn sweep_begins(&mut self) {
        self.frees_concurrently = true;
    }

    /// The old generation of CMS around a pause. It only shrinks between pauses by being swept, and since
    /// the sweep is in none of the heap's changes, that much more was allocated than they show.
    pub fn old_generation(&mut self, before: u64, after: u64) {
        self.shows_freeing = true;
        if let Some(used) = self.old_used.replace(after) {
            self.balance += i128::from(used.saturating_sub(before));
        }
    }

    /// ZGC has freed `bytes` in the cycle that is ending.
    pub fn reclaimed(&mut self, bytes: u64) {
        self.shows_freeing = true;
        self.balance += i128::from(bytes);
    }

    /// A cycle of ZGC has ended. The program allocated throughout, so only the level at its end counts.
    pub fn cycle(&mut self, heap: Occupancy) -> Option<u64> {
        self.frees_concurrently = true;
        self.used.get_or_insert(heap.before);
        self.collection(Occupancy { before: heap.after, ..heap })
    }

    /// Returns the bytes allocated since the last collection, if there was one.
    pub fn collection(&mut self, heap: Occupancy) -> Option<u64> {
        let growth = i128::from(heap.before) - i128::from(self.used.replace(heap.after)?);
        self.balance += if self.frees_concurrently { growth } else { growth.max(0) };
        let bytes = self.balance.max(0);
        self.balance -= bytes;
        Some(u64::try_from(bytes).unwrap_or(u64::MAX))
    }

    /// The last collection's `before` included `bytes` that the collector had copied there itself.
    pub fn discount(&mut self, bytes: u64) {
        self.balance -= i128::from(bytes);
    }
}
