//! Fetching the memory in front of a walk over objects.

use gclab_core::platform::CACHE_LINE;
use gclab_core::{Address, Memory};

/// Each header says where the next one is, so a walk waits for every miss. The processor's own prefetching sees
/// no stride in objects of mixed sizes.
#[derive(Default)]
pub struct ReadAhead {
    fetched: Address,
}

impl ReadAhead {
    const BYTES: usize = 1536;

    /// The walk has come to `at`.
    #[inline(always)]
    pub fn reach(&mut self, memory: Memory<'_>, at: Address) {
        if self.fetched < at {
            // It has leapt over a large object, and may again.
            self.fetched = at + Self::BYTES / 2;
        }
        while self.fetched < at + Self::BYTES {
            memory.prefetch(self.fetched);
            self.fetched += CACHE_LINE;
        }
    }
}
