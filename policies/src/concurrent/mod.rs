//! The decisions of the collectors that mark and move beside the mutators: Shenandoah, ZGC and Hush.
//!
//! | Question | Trait | HotSpot's answer | Ours |
//! |---|---|---|---|
//! | When does a cycle start? | [`Trigger`] | [`Adaptive`], [`FreeBelow`], [`AllocatedAbove`], [`TimeToExhaustion`] | [`LateStart`], [`Headroom`] |
//! | Does it cover the old generation? | [`Majors`] | [`WhenRepaid`] | the same |
//! | Which pages does it empty? | [`Selection`] | [`Sparsest`] | the same, with more room |
//! | How much of the heap is used? | [`Sizing`] | [`WholeHeap`] | [`FitToLoad`] |
//! | What if it is late? | | [`Lag::Sleep`], [`Lag::Ignore`] | [`Lag::Assist`], [`Lag::Ration`] |

mod headroom;
mod late_start;
mod majors;
mod pacing;
mod selection;
mod sizing;
mod timers;
mod triggers;

use std::time::Duration;

pub use headroom::Headroom;
pub use late_start::LateStart;
pub use majors::{Majors, WhenRepaid};
pub use pacing::{Lag, WorkForecast, charge, ration};
pub use selection::{Candidate, Prospect, Selection, Sparsest};
pub use sizing::{FitToLoad, Sizing, WholeHeap};
pub use timers::Timers;
pub use triggers::{Adaptive, AllocatedAbove, FreeBelow, Reason, TimeToExhaustion, Trigger};

use crate::generational::Tenuring;
use crate::soft::SoftReferences;

/// What a cycle marks and may free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The young generation.
    Young,
    /// The young generation. It also starts a marking of the old one, which goes on between the next young cycles.
    BeginOld,
    /// The young generation, and the old one by completing that marking.
    EndOld,
    /// Everything, in one marking.
    Whole,
}

impl Coverage {
    /// Whether it frees the old generation's garbage, and unloads classes.
    pub fn frees_old(self) -> bool {
        matches!(self, Self::EndOld | Self::Whole)
    }
}

/// How full the heap is at some moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occupancy {
    /// The time since the start.
    pub now: Duration,
    /// The size that the heap is to stay within.
    pub capacity: usize,
    /// In use.
    pub used: usize,
    /// The old generation's part of that.
    pub old: usize,
    /// Kept from mutators, for copies.
    pub reserve: usize,
    /// What mutators have allocated since the start.
    pub allocated: usize,
}

impl Occupancy {
    /// What mutators can still take.
    pub fn free(&self) -> usize {
        self.capacity.saturating_sub(self.used + self.reserve)
    }

    /// A percentage of the capacity.
    pub fn percent(&self, percent: usize) -> usize {
        self.capacity / 100 * percent
    }
}

/// How a cycle ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Before memory ran out.
    InTime,
    /// After: it was finished in a pause, or a thread stalled for it.
    Late,
    /// A full collection took its place.
    Full,
}

/// What a cycle did.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// What it covered.
    pub coverage: Coverage,
    /// How it ended.
    pub ending: Ending,
    /// The heap as it began.
    pub before: Occupancy,
    /// The heap as it ended.
    pub after: Occupancy,
    /// The time that all threads worked on it, and on the old marking since the previous cycle.
    pub cost: Duration,
    /// The background threads' part of that.
    pub background_cost: Duration,
}

impl Outcome {
    /// What mutators allocated meanwhile.
    pub fn allocated(&self) -> usize {
        self.after.allocated - self.before.allocated
    }

    /// How long it took.
    pub fn duration(&self) -> Duration {
        self.after.now.saturating_sub(self.before.now)
    }
}

/// Every decision of such a collector.
pub struct Policies {
    /// When allocation starts a cycle.
    pub trigger: Box<dyn Trigger>,
    /// When time alone does.
    pub timers: Timers,
    /// When the old generation is collected. Without generations, every cycle covers everything.
    pub majors: Option<Box<dyn Majors>>,
    /// At what age objects are promoted.
    pub tenuring: Box<dyn Tenuring>,
    /// Which pages are emptied.
    pub selection: Box<dyn Selection>,
    /// How much of the heap is used.
    pub sizing: Box<dyn Sizing>,
    /// What a mutator does about a cycle that is late.
    pub lag: Lag,
    /// When soft references are cleared.
    pub soft: Box<dyn SoftReferences>,
}

#[cfg(test)]
mod fixtures {
    use super::*;

    pub(super) const MB: usize = 1 << 20;

    /// A heap of 100 MB at `millis`, which has only ever been allocated in.
    pub(super) fn heap(millis: u64, used_mb: usize, allocated_mb: usize) -> Occupancy {
        Occupancy {
            now: Duration::from_millis(millis),
            capacity: 100 * MB,
            used: used_mb * MB,
            allocated: allocated_mb * MB,
            ..Occupancy::default()
        }
    }

    /// A cycle that background threads ran all the while.
    pub(super) fn cycle(coverage: Coverage, before: Occupancy, after: Occupancy) -> Outcome {
        let cost = after.now - before.now;
        Outcome { coverage, ending: Ending::InTime, before, after, cost, background_cost: cost }
    }
}
