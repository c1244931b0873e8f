//! How much of the upkeep of remembered sets is left to pauses.

use std::time::Duration;

/// Bounds the logged slots that wait to be sorted into remembered sets.
pub trait Refinement: Send {
    /// Learns that a pause refined this many slots in this time.
    fn record(&mut self, slots: usize, time: Duration);

    /// The most slots that may wait, if pauses are planned to take `budget`. Background threads start well
    /// below that, and beyond it mutators refine their own.
    fn backlog_limit(&self, budget: Duration) -> usize;
}

/// Leaves a pause as much as it can refine in a percentage of its time.
#[derive(Clone, Copy, Debug)]
pub struct ShareOfPause {
    percent: usize,
    slot_nanos: f64,
}

impl ShareOfPause {
    /// Fewer slots take too little time to measure.
    const LEAST_SLOTS: usize = 4096;

    /// For a percentage from 0 to 100.
    pub fn new(percent: usize) -> Self {
        Self { percent, slot_nanos: 20.0 }
    }
}

impl Refinement for ShareOfPause {
    fn record(&mut self, slots: usize, time: Duration) {
        if slots >= Self::LEAST_SLOTS {
            self.slot_nanos = f64::midpoint(self.slot_nanos, time.as_nanos() as f64 / slots as f64);
        }
    }

    fn backlog_limit(&self, budget: Duration) -> usize {
        (budget.as_nanos() as f64 * self.percent as f64 / 100.0 / self.slot_nanos) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_follows_the_budget_and_the_measured_cost() {
        let (mut policy, budget) = (ShareOfPause::new(10), Duration::from_millis(4));
        assert_eq!([policy.backlog_limit(budget), policy.backlog_limit(2 * budget)], [20_000, 40_000]);
        policy.record(10, Duration::from_millis(1));
        policy.record(10_000, Duration::from_micros(600));
        assert_eq!(policy.backlog_limit(budget), 10_000);
    }
}
