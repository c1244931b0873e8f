//! The decisions of a concurrent mark-sweep collector: when a cycle starts, when it remarks, and what
//! happens when it is about to lose the race against the mutators.

mod forecast;
mod pacing;
mod remark;
mod trigger;

pub use forecast::RecentPromotion;
pub use pacing::{LateAssists, Pacing};
pub use remark::{AfterScavenge, Next, Precleaning, RemarkSchedule};
pub use trigger::{CycleHistory, Occupancy, OldState, Predictive, Trigger};

use crate::generational;
pub use crate::pacing::{Race, Unpaced};

/// Every decision of a concurrent mark-sweep collector.
pub struct Policies {
    /// When a cycle starts.
    pub trigger: Box<dyn Trigger>,
    /// When precleaning gives way to the remark.
    pub remark: Box<dyn RemarkSchedule>,
    /// What mutators give up for a marking that is late.
    pub pacing: Box<dyn Pacing>,
    /// Sizing, tenuring and the rest. The sizing hears of each sweep as of a full collection.
    pub generations: generational::Policies,
}
