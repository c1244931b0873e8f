//! What else had the processors during a run.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The disturbance of one run, and the limit that it was held to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Disturbance {
    /// The share of the processors' time that other processes used.
    pub others_percent: f64,
    /// The share of the busy time that a virtual machine's host took away.
    pub steal_percent: f64,
    /// The time for which the run was stopped, as by Ctrl-Z.
    pub stopped_ns: u64,
    /// The most that the two shares may add up to. At 100, not even a stop counts.
    pub tolerated_percent: f64,
}

impl Disturbance {
    /// The share that went to other processes and to the host.
    pub fn percent(&self) -> f64 {
        self.others_percent + self.steal_percent
    }

    /// Whether the run's times say more about the machine than about the collector.
    pub fn is_excessive(&self) -> bool {
        self.tolerated_percent < 100.0 && (self.stopped_ns > 0 || self.percent() > self.tolerated_percent)
    }
}

/// The main cause.
impl fmt::Display for Disturbance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.stopped_ns > 0 {
            write!(f, "it was stopped for {} s", crate::text::rounded(self.stopped_ns as f64 / 1e9))
        } else if self.steal_percent > self.others_percent {
            write!(f, "the virtual machine's host took {:.0}% of the time", self.steal_percent)
        } else {
            write!(f, "other processes used {:.0}% of the processors", self.others_percent)
        }
    }
}
