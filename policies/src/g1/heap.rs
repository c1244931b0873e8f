//! The size of a heap of regions.

use std::time::Duration;

use crate::average::Average;
use crate::generational::FreeRatio;

/// Chooses the heap's size. The collector keeps it between `-Xms` and `-Xmx`, and above what is in use.
pub trait HeapSizing: Send {
    /// The size after an evacuation pause, which followed `mutator` time without one.
    fn after_evacuation(&mut self, capacity: usize, pause: Duration, mutator: Duration) -> usize;

    /// The size after a remark, or a `full` collection, has left `used` bytes. A cycle that the program asked for
    /// counts as a full collection.
    fn after_marking(&mut self, capacity: usize, used: usize, full: bool) -> usize;
}

/// Grows while pauses take too large a share of the time. After a marking it keeps the free share within
/// bounds, except that a remark gives back nothing that throughput still needs.
#[derive(Clone, Copy, Debug)]
pub struct TimeShareSizing {
    goal: f64,
    free: FreeRatio,
    pause: Average,
    period: Average,
}

impl TimeShareSizing {
    const FRESH: Average = Average::new(0.25);

    /// Aims for mutators to run `time_ratio` times as long as pauses.
    pub fn new(time_ratio: usize, free: FreeRatio) -> Self {
        Self { goal: 1.0 / (1.0 + time_ratio as f64), free, pause: Self::FRESH, period: Self::FRESH }
    }

    /// The pauses' share of recent time, as a multiple of the goal.
    fn excess(&self) -> f64 {
        self.pause.mean() / self.period.mean().max(f64::MIN_POSITIVE) / self.goal
    }
}

impl HeapSizing for TimeShareSizing {
    fn after_evacuation(&mut self, capacity: usize, pause: Duration, mutator: Duration) -> usize {
        self.pause.add(pause.as_secs_f64());
        self.period.add((pause + mutator).as_secs_f64());
        let excess = self.excess();
        if self.pause.samples() < 2 || excess <= 1.0 {
            return capacity;
        }
        // What was measured in the smaller heap says nothing of the larger.
        (self.pause, self.period) = (Self::FRESH, Self::FRESH);
        (capacity as f64 * excess.clamp(1.2, 2.0)) as usize
    }

    fn after_marking(&mut self, capacity: usize, used: usize, full: bool) -> usize {
        let wanted = self.free.capacity(capacity, used);
        let has_time_to_spare = self.pause.samples() != 0 && self.excess() < 0.5;
        if full || has_time_to_spare { wanted } else { wanted.max(capacity) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_pauses(sizing: &mut TimeShareSizing, count: usize, percent: u64) -> usize {
        let [pause, mutator] = [percent, 100 - percent].map(Duration::from_millis);
        (0..count).fold(1000, |capacity, _| sizing.after_evacuation(capacity, pause, mutator))
    }

    #[test]
    fn growth_follows_the_excess_of_pause_time() {
        let grown = |count, percent| {
            after_pauses(&mut TimeShareSizing::new(9, FreeRatio::new(40, 70)), count, percent)
        };
        assert_eq!(
            [grown(9, 9), grown(1, 50), grown(2, 11), grown(2, 50), grown(4, 50)],
            [1000, 1000, 1200, 2000, 4000]
        );
    }

    #[test]
    fn a_remark_shrinks_only_a_heap_whose_pauses_are_cheap() {
        let shrunk = |percent, full| {
            let mut sizing = TimeShareSizing::new(9, FreeRatio::new(40, 70));
            after_pauses(&mut sizing, 5, percent);
            (0..4).fold(1000, |capacity, _| sizing.after_marking(capacity, 30, full))
        };
        assert_eq!([shrunk(9, false), shrunk(1, false), shrunk(9, true)], [1000, 100, 100]);
        assert_eq!(TimeShareSizing::new(9, FreeRatio::new(40, 70)).after_marking(1000, 900, false), 1500);
    }
}
