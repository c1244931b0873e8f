//! Which old regions to evacuate, and how many in each pause.

use std::time::Duration;

use super::PausePredictor;

/// An old region, as a marking found it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// Its number.
    pub region: usize,
    /// What must be copied.
    pub live_bytes: usize,
    /// What evacuating it gains.
    pub reclaimable_bytes: usize,
    /// The entries of its remembered set.
    pub slots: usize,
}

/// What a pause can spend on old regions.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// The heap's size.
    pub capacity: usize,
    /// The free bytes that copies of old objects may take.
    pub free: usize,
    /// The time left by the young regions.
    pub time: Duration,
    /// The bytes that copies of young objects will take.
    pub growth: usize,
}

/// Turns the result of a marking into mixed collections.
pub trait MixedSelection: Send {
    /// At remark: keeps the regions that are worth a remembered set. `free` bytes of `capacity` are free.
    fn shortlist(&mut self, regions: &mut Vec<Candidate>, capacity: usize, free: usize);

    /// At cleanup, when their slots are known: puts them in the order of evacuation.
    fn rank(&mut self, candidates: &mut Vec<Candidate>, predictor: &dyn PausePredictor);

    /// How many of the remaining candidates eden should leave time and room for.
    fn due(&self, remaining: &[Candidate], allowance: Allowance, predictor: &dyn PausePredictor) -> usize;

    /// How many of them this pause evacuates.
    fn take(&self, remaining: &[Candidate], allowance: Allowance, predictor: &dyn PausePredictor) -> usize;
}

/// Evacuates the regions that give the most bytes for their predicted time first.
#[derive(Clone, Copy, Debug)]
pub struct GarbageFirst {
    live_percent: usize,
    waste_percent: usize,
    count_target: usize,
    most_percent: usize,
    regions_per_pause: usize,
}

impl GarbageFirst {
    /// Regions that are at least `live_percent` live stay, and so do the fullest of the others, for up to
    /// `waste_percent` of the heap. The rest go in `count_target` pauses if the goal allows, each of which
    /// takes at most `most_percent` of the heap.
    pub fn new(live_percent: usize, waste_percent: usize, count_target: usize, most_percent: usize) -> Self {
        Self { live_percent, waste_percent, count_target, most_percent, regions_per_pause: 1 }
    }

    /// How many of the first candidates fit an allowance.
    fn fitting(
        &self,
        candidates: &[Candidate],
        allowance: Allowance,
        predictor: &dyn PausePredictor,
    ) -> usize {
        let (mut time, mut live, mut size) = (Duration::ZERO, 0, 0);
        let fits = |candidate: &&Candidate| {
            time += predictor.old_region(candidate);
            live += candidate.live_bytes;
            size += candidate.live_bytes + candidate.reclaimable_bytes;
            time <= allowance.time
                && live <= allowance.free
                && size <= allowance.capacity * self.most_percent / 100
        };
        candidates.iter().take_while(fits).count()
    }
}

impl MixedSelection for GarbageFirst {
    fn shortlist(&mut self, regions: &mut Vec<Candidate>, capacity: usize, free: usize) {
        regions.retain(|it| it.live_bytes * 100 < (it.live_bytes + it.reclaimable_bytes) * self.live_percent);
        regions.sort_by_key(|region| region.live_bytes);
        let reclaimable: usize = regions.iter().map(|region| region.reclaimable_bytes).sum();
        // A crowded heap cannot afford to waste a fixed share.
        let mut waste = (capacity * self.waste_percent / 100).min((free + reclaimable) / 4);
        while let Some(fullest) = regions.pop_if(|region| region.reclaimable_bytes <= waste) {
            waste -= fullest.reclaimable_bytes;
        }
    }

    fn rank(&mut self, candidates: &mut Vec<Candidate>, predictor: &dyn PausePredictor) {
        let nanos_per_megabyte = |it: &Candidate| {
            (predictor.old_region(it).as_nanos() << 20) / it.reclaimable_bytes.max(1) as u128
        };
        candidates.sort_by_cached_key(nanos_per_megabyte);
        self.regions_per_pause = candidates.len().div_ceil(self.count_target);
    }

    fn due(&self, remaining: &[Candidate], allowance: Allowance, predictor: &dyn PausePredictor) -> usize {
        // The scarcer free regions are, the more of a pause goes to making them and the less to using them.
        let share = if allowance.free < allowance.capacity / 5 { 0.8 } else { 0.6 };
        let allowance =
            Allowance { time: allowance.time.mul_f64(share), free: allowance.free / 2, ..allowance };
        self.fitting(remaining, allowance, predictor).min(self.regions_per_pause).max(1).min(remaining.len())
    }

    fn take(&self, remaining: &[Candidate], allowance: Allowance, predictor: &dyn PausePredictor) -> usize {
        let in_time = self.fitting(remaining, allowance, predictor);
        if allowance.free >= allowance.capacity / 12 {
            return in_time;
        }
        // Missing the goal a little beats a full collection: the pause must free more than it fills.
        let mut reclaimed = 0;
        let needed = remaining.iter().take_while(|it| {
            reclaimed += it.reclaimable_bytes;
            reclaimed < 2 * allowance.growth + it.reclaimable_bytes
        });
        let with_room = self.fitting(remaining, Allowance { time: Duration::MAX, ..allowance }, predictor);
        in_time.max(needed.count().min(with_room))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::g1::LinearCosts;

    const REGION: usize = 1_000_000;

    fn regions(live_percents: &[usize]) -> Vec<Candidate> {
        let candidate = |(region, percent): (usize, &usize)| {
            let live_bytes = REGION * percent / 100;
            Candidate { region, live_bytes, reclaimable_bytes: REGION - live_bytes, slots: 0 }
        };
        live_percents.iter().enumerate().map(candidate).collect()
    }

    fn numbers(candidates: &[Candidate]) -> Vec<usize> {
        candidates.iter().map(|candidate| candidate.region).collect()
    }

    #[test]
    fn full_regions_and_the_tolerated_waste_are_left_out() {
        let shortlist = |capacity, free| {
            let mut candidates = regions(&[90, 10, 80, 50, 70]);
            GarbageFirst::new(85, 5, 8, 10).shortlist(&mut candidates, capacity * REGION, free * REGION);
            numbers(&candidates)
        };
        assert_eq!(shortlist(10, 5), [1, 3]);
        assert_eq!(shortlist(100, 50), []);
        assert_eq!(shortlist(100, 0), [1, 3, 4]);
    }

    #[test]
    fn a_popular_region_ranks_below_a_fuller_one() {
        let mut candidates = regions(&[10, 50, 30]);
        candidates[0].slots = 100_000;
        GarbageFirst::new(85, 5, 8, 10).rank(&mut candidates, &LinearCosts::trained(10, 25));
        assert_eq!(numbers(&candidates), [2, 1, 0]);
    }

    #[test]
    fn a_pause_takes_what_time_room_and_the_cap_allow() {
        let (mut policy, predictor) = (GarbageFirst::new(85, 5, 8, 10), LinearCosts::trained(10, 25));
        let mut candidates = regions(&[20; 40]);
        policy.rank(&mut candidates, &predictor);
        let ample = Allowance {
            capacity: 100 * REGION,
            free: 50 * REGION,
            time: Duration::from_secs(1),
            growth: 2 * REGION,
        };
        let hurried = Allowance { time: Duration::from_millis(1), ..ample };
        let take = |allowance| policy.take(&candidates, allowance, &predictor);
        assert_eq!([ample, hurried, Allowance { free: REGION, ..ample }].map(take), [10, 3, 5]);
        assert_eq!(take(Allowance { free: 8 * REGION, ..hurried }), 5, "short of regions, it overruns");
        let due = |allowance| policy.due(&candidates, allowance, &predictor);
        assert_eq!([ample, hurried, Allowance { time: Duration::ZERO, ..ample }].map(due), [5, 2, 1]);
    }
}
