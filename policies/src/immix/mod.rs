//! The decisions of Immix and the collectors that are built on its heap.
//!
//! | Decision | Trait | The default |
//! |---|---|---|
//! | How to collect the whole heap, and which blocks to evacuate | [`Defragmentation`] | [`SparsestFirst`] |
//! | How much may be allocated, and when a young collection is not enough | [`Nursery`] | [`FlexibleNursery`] |
//! | When LXR traces for cycles | [`TraceTrigger`] | [`ShrinkingRoom`] |

mod defragmentation;
mod nursery;
mod trigger;

pub use defragmentation::{Defragmentation, Method, SparsestFirst};
pub use nursery::{FlexibleNursery, Nursery};
pub use trigger::{ShrinkingRoom, TraceTrigger};

/// What a heap of blocks and lines holds, in bytes. All but `used` are as of the last sweep of each block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The heap's present size.
    pub capacity: usize,
    /// The marked objects.
    pub live: usize,
    /// The rest of the lines that those lie in, which nothing can be allocated in.
    pub wasted: usize,
    /// The free lines of the recyclable blocks that no allocator has taken.
    pub holes: usize,
    /// The occupied lines, and all that has been handed out since.
    pub used: usize,
}

impl Census {
    /// What can still be allocated.
    pub fn available(&self) -> usize {
        self.capacity.saturating_sub(self.used)
    }

    /// The part of that which lies in free blocks.
    pub fn in_free_blocks(&self) -> usize {
        self.available().saturating_sub(self.holes)
    }

    /// What could be allocated after a perfect compaction.
    pub fn free(&self) -> usize {
        self.available() + self.wasted
    }
}
