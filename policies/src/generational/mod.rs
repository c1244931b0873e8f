//! The decisions of a collector with a contiguous young and old generation.

mod adaptive;
mod boundary;
mod cost;
mod free_ratio;
mod guarantee;
mod mortality;
mod overhead;
mod placement;
mod sizes;
mod tenuring;

use std::time::Duration;

pub use adaptive::{AdaptiveSizing, Goals};
pub use boundary::{Boundary, FixedBoundary, ShareFreeSpace};
pub use free_ratio::{FreeRatio, FreeRatioSizing};
pub use guarantee::{PaddedPromotion, PromotionForecast};
pub use mortality::WhileDying;
pub use overhead::{NoOverheadLimit, Overhead, OverheadLimit, TimeAndSpaceLimit};
pub use placement::{BySize, Place, Placement};
pub use sizes::{Limits, Resize, Sizes, Sizing};
pub use tenuring::{AgeTable, AtAge, BalanceCosts, FillSurvivor, Tenuring};

use crate::soft::SoftReferences;

/// What a collection found, and what it cost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// Whether it covered the whole heap.
    pub full: bool,
    /// Whether it was asked for, and so says nothing of how well the heap is sized.
    pub requested: bool,
    /// How long it took.
    pub pause: Duration,
    /// How long the mutators ran since the previous collection.
    pub mutator: Duration,
    /// The bytes now in a survivor space.
    pub survived: usize,
    /// The young bytes that were found alive, promoted or not, by the age that they had.
    pub survived_by_age: AgeTable,
    /// The bytes that moved from the young generation to the old.
    pub promoted: usize,
    /// Whether objects were promoted early because the survivor space was full.
    pub overflowed: bool,
    /// Whether some objects found no room at all, so that a full collection follows.
    pub promotion_failed: bool,
    /// The bytes now in the old generation.
    pub old_used: usize,
}

/// Every decision of a generational collector.
pub struct Policies {
    /// How large the spaces are.
    pub sizing: Box<dyn Sizing>,
    /// How the reserved memory is divided between the generations.
    pub boundary: Box<dyn Boundary>,
    /// At what age objects are promoted.
    pub tenuring: Box<dyn Tenuring>,
    /// How much room a young collection needs in the old generation.
    pub promotion: Box<dyn PromotionForecast>,
    /// Which objects are born old.
    pub placement: Box<dyn Placement>,
    /// When soft references are cleared.
    pub soft: Box<dyn SoftReferences>,
    /// When to give up on a heap that is nearly full.
    pub overhead: Box<dyn OverheadLimit>,
}

#[cfg(test)]
impl Outcome {
    fn young(pause_ms: u64, mutator_ms: u64) -> Self {
        let (pause, mutator) = (Duration::from_millis(pause_ms), Duration::from_millis(mutator_ms));
        Self { pause, mutator, ..Self::default() }
    }

    fn full(pause_ms: u64, mutator_ms: u64, old_used: usize) -> Self {
        Self { full: true, old_used, ..Self::young(pause_ms, mutator_ms) }
    }
}
