//! The initiating heap occupancy: how full the old generation is when marking starts.

use crate::average::PaddedAverage;

/// Decides when a marking cycle starts.
pub trait MarkingTrigger: Send {
    /// The bytes of old and humongous regions beyond which a cycle starts, in a heap of `capacity` whose young
    /// generation has `young` bytes.
    fn threshold(&self, capacity: usize, young: usize) -> usize;

    /// Learns by how much the old generation grew while a cycle ran.
    fn grew_during_cycle(&mut self, _bytes: usize) {}

    /// Learns how much of what a marking covered is left once its garbage has been reclaimed.
    fn reclaimed_down_to(&mut self, _bytes: usize) {}
}

/// A fixed percentage of the heap.
#[derive(Clone, Copy, Debug)]
pub struct StaticOccupancy(pub usize);

impl MarkingTrigger for StaticOccupancy {
    fn threshold(&self, capacity: usize, _: usize) -> usize {
        capacity * self.0 / 100
    }
}

/// As late as leaves room for the young generation, and for what is promoted while the cycle runs.
#[derive(Clone, Copy, Debug)]
pub struct AdaptiveOccupancy {
    initial: StaticOccupancy,
    usable_percent: usize,
    growth: Option<PaddedAverage>,
    floor: usize,
}

impl AdaptiveOccupancy {
    /// Follows `initial` until it has seen a cycle. It plans to leave `spare_percent` of the heap unused.
    pub fn new(initial: StaticOccupancy, spare_percent: usize) -> Self {
        Self { initial, usable_percent: 100usize.saturating_sub(spare_percent), growth: None, floor: 0 }
    }
}

impl MarkingTrigger for AdaptiveOccupancy {
    fn threshold(&self, capacity: usize, young: usize) -> usize {
        let usable = capacity * self.usable_percent / 100;
        // The young generation gives way to the old, as far as half of what is not live.
        let young = young.min(usable.saturating_sub(self.floor) / 2);
        let in_time = match self.growth {
            Some(growth) => usable.saturating_sub(young + growth.padded() as usize),
            None => self.initial.threshold(capacity, young),
        };
        // A cycle that follows the last before the old generation has grown would find next to nothing.
        let worthwhile = self.floor + capacity.saturating_sub(self.floor) / 8;
        if self.floor == 0 { in_time } else { in_time.max(worthwhile) }
    }

    fn grew_during_cycle(&mut self, bytes: usize) {
        self.growth.get_or_insert(PaddedAverage::new(0.3, 2.0)).add(bytes as f64);
    }

    fn reclaimed_down_to(&mut self, bytes: usize) {
        self.floor = bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_cycles(growth: usize, floor: usize) -> AdaptiveOccupancy {
        let mut trigger = AdaptiveOccupancy::new(StaticOccupancy(45), 15);
        assert_eq!(trigger.threshold(1000, 100), 450);
        (0..3).for_each(|_| trigger.grew_during_cycle(growth));
        trigger.reclaimed_down_to(floor);
        trigger
    }

    #[test]
    fn faster_promotion_starts_marking_sooner() {
        assert_eq!(after_cycles(50, 200).threshold(1000, 100), 700);
        assert_eq!(after_cycles(300, 200).threshold(1000, 100), 450);
    }

    #[test]
    fn a_large_young_generation_claims_only_half_of_the_slack() {
        assert_eq!(after_cycles(0, 250).threshold(1000, 600), 550);
    }

    #[test]
    fn a_heap_of_live_data_is_not_marked_again_and_again() {
        assert_eq!(after_cycles(100, 840).threshold(1000, 50), 860);
    }
}
