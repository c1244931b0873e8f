//! Bounds on the memory that a collector uses: garbage is freed, and memory runs out only when it should.

use gclab_core::OutOfMemory;

use super::Machine;
use crate::model::Hold;

/// An object of more bytes than this may be given whole regions or blocks, and may be too large to move.
const LARGE: usize = 512;

impl Machine<'_> {
    /// The sizes of the objects that are reachable in any way.
    fn live_sizes(&self) -> impl Iterator<Item = usize> {
        self.model.held(Hold::Phantom).objects.into_iter().map(|id| self.model[id].plan.bytes)
    }

    /// The most that these objects may take, with rounding, the ends of regions and the like.
    fn footprint(&self, sizes: impl Iterator<Item = usize>) -> usize {
        let padded = sizes.map(|bytes| if bytes > LARGE { 2 * bytes } else { bytes.max(16) + bytes / 4 });
        padded.sum::<usize>() + self.bench.portion() / 32
    }

    /// Checks that little is in use beyond the live objects.
    pub(super) fn check_usage(&self, after: &str) -> Result<(), String> {
        let used = self.bench.runtime.usage().used();
        if self.bench.is_solitary() && used > self.footprint(self.live_sizes()) {
            let live: usize = self.live_sizes().sum();
            return Err(format!("memory leaks: {used} bytes are in use after {after}, but {live} are live"));
        }
        Ok(())
    }

    /// Checks that an allocation of `bytes` was right to fail.
    pub(super) fn check_exhaustion(&mut self, error: OutOfMemory, bytes: usize) -> Result<(), String> {
        self.reached.add("out-of-memory errors", 1);
        let (runtime, heap) = (&self.bench.runtime, self.bench.portion());
        if !self.bench.is_solitary() {
            return Ok(());
        }
        let (live, room, needed) = if runtime.collects() {
            if error == OutOfMemory::HeapSpace {
                self.model.check_no_garbage(Hold::Anchor, "running out of memory")?;
            }
            // Large objects that stay in place cut the free space into pieces.
            let pieces = 1 + self.live_sizes().filter(|&size| size > LARGE && bytes > LARGE).count();
            let largest_space = runtime.usage().spaces.iter().map(|space| space.capacity).max();
            let needed = self.footprint(self.live_sizes().chain(std::iter::repeat_n(bytes, pieces)));
            (self.live_sizes().sum(), largest_space.unwrap_or(0).max(heap / 4), needed)
        } else {
            let used = runtime.usage().used();
            (used, heap, used + self.footprint([bytes].into_iter()))
        };
        if needed <= room {
            return Err(format!(
                "an allocation of {bytes} bytes failed with \"{error}\", but only {live} bytes are live, in a heap of {heap}"
            ));
        }
        Ok(())
    }
}
