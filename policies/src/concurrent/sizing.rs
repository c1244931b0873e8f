//! How much of the largest heap is used. The limit is soft: it starts cycles, and refuses no allocation.

use std::time::Duration;

use super::{Ending, Outcome};

/// Chooses the size that the heap is to stay within.
pub trait Sizing: Send {
    /// That size.
    fn capacity(&self) -> usize;

    /// Learns from a cycle.
    fn record(&mut self, _outcome: &Outcome) {}
}

/// HotSpot's way: all of this many bytes, however little lives in them.
#[derive(Clone, Copy, Debug)]
pub struct WholeHeap(pub usize);

impl Sizing for WholeHeap {
    fn capacity(&self) -> usize {
        self.0
    }
}

/// Leaves as much room as keeps cycles to a share of the time. More would only cost page faults and cache misses.
#[derive(Clone, Copy, Debug)]
pub struct FitToLoad {
    least: usize,
    most: usize,
    goal: f64,
    capacity: usize,
    last_end: Duration,
}

impl FitToLoad {
    /// A heap of `least` to `most` bytes, in which mutators get `time_ratio` times as long as cycles.
    pub fn new(least: usize, most: usize, time_ratio: usize) -> Self {
        let least = least.min(most);
        Self { least, most, goal: 1.0 / (1.0 + time_ratio as f64), capacity: least, last_end: Duration::ZERO }
    }
}

impl Sizing for FitToLoad {
    fn capacity(&self) -> usize {
        self.capacity
    }

    fn record(&mut self, outcome: &Outcome) {
        let period =
            outcome.after.now.saturating_sub(std::mem::replace(&mut self.last_end, outcome.after.now));
        let share = outcome.cost.div_duration_f64(period.max(outcome.cost).max(Duration::from_nanos(1)));
        // A cycle that began with room to spare was asked for, and says nothing of how long the room lasts.
        let was_early = outcome.ending == Ending::InTime && outcome.before.free() > self.capacity / 2;
        let factor = if was_early { 1.0 } else { (share / self.goal).clamp(0.8, 4.0) };
        let used = outcome.after.used;
        let room = (self.capacity.saturating_sub(used).max(used / 2) as f64 * factor) as usize;
        self.capacity = used.saturating_add(room).clamp(self.least, self.most);
    }
}

#[cfg(test)]
mod tests {
    use super::super::Coverage;
    use super::super::fixtures::*;
    use super::*;

    fn capacity_after(cycle_millis: u64, used_before: usize) -> usize {
        let mut sizing = FitToLoad::new(100 * MB, 300 * MB, 19);
        sizing.record(&cycle(Coverage::Whole, heap(100 - cycle_millis, used_before, 0), heap(100, 20, 0)));
        (sizing.capacity() + MB / 2) / MB
    }

    #[test]
    fn room_grows_with_the_share_of_time_within_the_bounds() {
        assert_eq!([1, 5, 10, 50].map(|millis| capacity_after(millis, 90)), [100, 100, 180, 300]);
        assert_eq!(capacity_after(50, 30), 100);
    }
}
