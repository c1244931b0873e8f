//! The decisions of a collector that works region by region towards a pause goal.
//!
//! | Question | Trait | Built in |
//! |---|---|---|
//! | How long will a pause take? | [`PausePredictor`] | [`LinearCosts`] |
//! | How large is eden? | [`EdenSizing`] | [`LargestThatFits`] |
//! | When does marking start? | [`MarkingTrigger`] | [`StaticOccupancy`], [`AdaptiveOccupancy`] |
//! | When must mutators help it? | [`Pacing`] | [`FinishInTime`], [`Unpaced`] |
//! | Which old regions are evacuated, and when? | [`MixedSelection`] | [`GarbageFirst`] |
//! | How much refinement may wait for a pause? | [`Refinement`] | [`ShareOfPause`] |
//! | How large is the heap? | [`HeapSizing`] | [`TimeShareSizing`] |

mod eden;
mod heap;
mod mixed;
mod pacing;
mod predictor;
mod refinement;
mod trigger;

pub use eden::{EdenSize, EdenSizing, LargestThatFits, Room, SampleSurvivors};
pub use heap::{HeapSizing, TimeShareSizing};
pub use mixed::{Allowance, Candidate, GarbageFirst, MixedSelection};
pub use pacing::{FinishInTime, Outlook, Pacing, Race};
pub use predictor::{LinearCosts, PausePredictor, Regional, Sample};
pub use refinement::{Refinement, ShareOfPause};
pub use trigger::{AdaptiveOccupancy, MarkingTrigger, StaticOccupancy};

use crate::generational::Tenuring;
pub use crate::pacing::Unpaced;
use crate::soft::SoftReferences;

/// Every decision of G1.
pub struct Policies {
    /// How long a pause will take, and may take.
    pub predictor: Box<dyn PausePredictor>,
    /// How large eden is.
    pub eden: Box<dyn EdenSizing>,
    /// At what age objects are promoted.
    pub tenuring: Box<dyn Tenuring>,
    /// When a marking cycle starts.
    pub trigger: Box<dyn MarkingTrigger>,
    /// When mutators help with a cycle.
    pub pacing: Box<dyn Pacing>,
    /// Which old regions are evacuated.
    pub mixed: Box<dyn MixedSelection>,
    /// How many logged slots may wait for a pause.
    pub refinement: Box<dyn Refinement>,
    /// How large the heap is.
    pub heap: Box<dyn HeapSizing>,
    /// When soft references are cleared.
    pub soft: Box<dyn SoftReferences>,
}

#[cfg(test)]
const MB: usize = 1 << 20;
