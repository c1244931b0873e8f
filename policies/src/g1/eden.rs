//! The size of eden, which sets both the time to the next pause and that pause's length.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::PausePredictor;

/// The heap as a pause leaves it, and what the next one has to do besides eden.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The size of a region.
    pub region_bytes: usize,
    /// The heap's present size.
    pub capacity: usize,
    /// The part of that in free regions.
    pub free: usize,
    /// The bytes by which the heap can still grow.
    pub uncommitted: usize,
    /// The bytes in survivor regions.
    pub survivor_bytes: usize,
    /// The time that the next pause should spend on old regions.
    pub old_time: Duration,
    /// The live bytes of those regions.
    pub old_bytes: usize,
}

/// A decision on eden.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdenSize {
    /// Its regions: at least one.
    pub regions: usize,
    /// The most survivor regions that the next pause fills.
    pub survivor_regions: usize,
    /// What kept it from being larger, for the log.
    pub limited_by: &'static str,
}

/// Chooses how much mutators allocate before the next pause.
pub trait EdenSizing: Send {
    /// The size for the coming interval.
    fn choose(&mut self, room: &Room, predictor: &dyn PausePredictor) -> EdenSize;
}

/// The largest eden whose pause is predicted to meet the goal, and whose survivors will find room.
#[derive(Clone, Debug)]
pub struct LargestThatFits {
    /// The young generation's bounds, as percentages of the heap. The lower one outranks the reserve.
    pub percent: RangeInclusive<usize>,
    /// Whether the pause goal outranks that lower bound.
    pub goal_outranks_minimum: bool,
    /// Bounds in bytes that the user chose, which outrank all but the lack of free regions.
    pub chosen_bytes: RangeInclusive<usize>,
    /// The percentage of the heap that eden and its survivors leave free, in case more survives than was predicted.
    pub reserve_percent: usize,
    /// The young generation over the survivor regions.
    pub survivor_ratio: usize,
    /// What to do while nearly all survivors survive again, if anything.
    pub futile_ageing: Option<SampleSurvivors>,
    /// The *slow start*: the share of the heap that may survive from eden, which grows each time that it binds.
    /// A program builds its data first, and a large eden of live objects only makes one long pause of several.
    /// A share of 1 never binds.
    pub surviving_share: f64,
}

/// Ageing objects that do not die only copies them twice. So this keeps just enough of them young to notice when
/// that changes: an eighth of the usual regions or, where even one region strains the goal, one in eight pauses.
#[derive(Clone, Copy, Debug, Default)]
pub struct SampleSurvivors {
    pauses_without: usize,
}

impl SampleSurvivors {
    const SHARE: usize = 8;

    fn regions(
        &mut self,
        usual: usize,
        room: &Room,
        is_hurried: bool,
        predictor: &dyn PausePredictor,
    ) -> usize {
        let is_futile = predictor.survivors(0, room.region_bytes) > room.region_bytes * 9 / 10;
        self.pauses_without = match room.survivor_bytes {
            _ if !is_futile || !is_hurried || usual >= Self::SHARE => 0,
            0 => self.pauses_without.saturating_sub(1),
            _ => Self::SHARE - 1,
        };
        match self.pauses_without {
            0 if is_futile => usual.div_ceil(Self::SHARE),
            0 => usual,
            _ => 0,
        }
    }
}

const PAUSE_GOAL: &str = "the pause goal";
const SLOW_START: &str = "the slow start";
const SLOW_START_GROWTH: f64 = 1.5;

impl EdenSizing for LargestThatFits {
    fn choose(&mut self, room: &Room, predictor: &dyn PausePredictor) -> EdenSize {
        let &Room { region_bytes, capacity, free, uncommitted, survivor_bytes, .. } = room;
        let largest = |fits: &dyn Fn(usize) -> bool| largest_multiple(region_bytes, free, fits);
        let beside_survivors = |young: usize| young.saturating_sub(survivor_bytes);
        let share = |percent: usize| capacity * percent / 100;

        // Where the goal is out of reach, an eden that costs less than the fixed part would only add pauses.
        let (fixed, without_eden) = (predictor.young_pause(0, 0), predictor.young_pause(0, survivor_bytes));
        let time = predictor.budget().saturating_sub(room.old_time).max(without_eden + fixed / 2);
        let copies =
            |eden| (predictor.survivors(eden, survivor_bytes) + room.old_bytes) * 9 / 8 + region_bytes;
        let with_copies_in = |space: usize| largest(&|eden| eden + copies(eden) <= space);
        let beside_reserve = with_copies_in((free + uncommitted).saturating_sub(share(self.reserve_percent)));
        let surviving = (capacity as f64 * self.surviving_share) as usize;
        let in_time = largest(&|eden| predictor.young_pause(eden, survivor_bytes) <= time);
        let despite_goal =
            if self.goal_outranks_minimum { 0 } else { beside_survivors(share(*self.percent.start())) };
        let limits = [
            (beside_survivors(share(*self.percent.end())), "the largest young size"),
            (beside_survivors(*self.chosen_bytes.end()), "the chosen young size"),
            (free, "the heap's size"),
            (beside_reserve.max(share(*self.percent.start())), "the reserve"),
            (with_copies_in(free + uncommitted), "room for survivors"),
            (
                largest(&|eden| predictor.survivors(eden, 0) <= surviving).max(share(*self.percent.start())),
                SLOW_START,
            ),
            (in_time.max(despite_goal), PAUSE_GOAL),
        ];
        let tightest = limits.into_iter().min_by_key(|&(bytes, _)| bytes / region_bytes).unwrap_or_default();
        let chosen = beside_survivors(*self.chosen_bytes.start()).min(free);
        let (bytes, limited_by) =
            if chosen > tightest.0 { (chosen, "the chosen young size") } else { tightest };
        if limited_by == SLOW_START {
            self.surviving_share *= SLOW_START_GROWTH;
        }
        let regions = (bytes / region_bytes).max(1);
        let young_regions = regions + survivor_bytes.div_ceil(region_bytes);
        let usual = young_regions.div_ceil(self.survivor_ratio.max(2));
        let sampled =
            |sample: &mut SampleSurvivors| sample.regions(usual, room, limited_by == PAUSE_GOAL, predictor);
        EdenSize { regions, survivor_regions: self.futile_ageing.as_mut().map_or(usual, sampled), limited_by }
    }
}

/// The largest multiple of `unit` up to `most` that `fits`, or 0. Whatever is below a fit must fit.
fn largest_multiple(unit: usize, most: usize, fits: &dyn Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, most / unit);
    while low < high {
        let middle = (low + high).div_ceil(2);
        if fits(middle * unit) { low = middle } else { high = middle - 1 }
    }
    low * unit
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::g1::{LinearCosts, MB, Regional, Sample};

    const ROOM: Room = Room {
        region_bytes: MB,
        capacity: 1000 * MB,
        free: 800 * MB,
        uncommitted: 0,
        survivor_bytes: 0,
        old_time: Duration::ZERO,
        old_bytes: 0,
    };

    fn sizing(chosen_bytes: RangeInclusive<usize>) -> LargestThatFits {
        LargestThatFits {
            percent: 5..=60,
            goal_outranks_minimum: true,
            chosen_bytes,
            reserve_percent: 10,
            survivor_ratio: 8,
            futile_ageing: None,
            surviving_share: 1.0,
        }
    }

    fn choose(
        chosen_bytes: RangeInclusive<usize>,
        room: Room,
        predictor: LinearCosts,
    ) -> (usize, &'static str) {
        let mut sizing = sizing(chosen_bytes);
        let size = sizing.choose(&room, &predictor);
        (size.regions, size.limited_by)
    }

    #[test]
    fn each_limit_binds_in_turn() {
        let choose = |free, predictor| choose(0..=usize::MAX, Room { free: free * MB, ..ROOM }, predictor);
        assert_eq!(choose(900, LinearCosts::trained(1000, 20)), (600, "the largest young size"));
        assert_eq!(choose(400, LinearCosts::trained(1000, 20)), (244, "the reserve"));
        assert_eq!(choose(90, LinearCosts::trained(1000, 20)), (50, "the reserve"));
        assert_eq!(choose(86, LinearCosts::trained(1000, 100)), (40, "room for survivors"));
        assert_eq!(choose(0, LinearCosts::trained(1000, 100)).0, 1);
    }

    #[test]
    fn eden_starts_slowly_only_while_its_objects_survive() {
        let sizes = |survival| {
            let mut sizing = LargestThatFits { surviving_share: 0.1, ..sizing(0..=usize::MAX) };
            [(); 3].map(|()| sizing.choose(&ROOM, &LinearCosts::trained(1000, survival)).regions)
        };
        assert_eq!((sizes(100), sizes(10)), ([100, 150, 225], [600; 3]));
    }

    #[test]
    fn the_goal_outranks_the_default_minimum_but_not_a_chosen_one() {
        let predictor = LinearCosts::trained(5, 50);
        assert_eq!(choose(0..=usize::MAX, ROOM, predictor), (7, "the pause goal"));
        assert_eq!(choose(64 * MB..=64 * MB, ROOM, predictor), (64, "the chosen young size"));
        let mut floored = LargestThatFits { goal_outranks_minimum: false, ..sizing(0..=usize::MAX) };
        assert_eq!(floored.choose(&ROOM, &predictor).regions, 50);
    }

    #[test]
    fn survivor_regions_shrink_to_a_sample_while_their_objects_do_not_die() {
        let survivor_regions = |survived| {
            let (collected, mut predictor) =
                (Regional { survivor: 100, ..Regional::default() }, LinearCosts::trained(1000, 1));
            let sample = Sample {
                collected,
                survived: Regional { survivor: survived, ..collected },
                ..Sample::default()
            };
            (0..5).for_each(|_| predictor.record(&sample));
            let mut sizing =
                LargestThatFits { futile_ageing: Some(SampleSurvivors::default()), ..sizing(0..=320 * MB) };
            sizing.choose(&ROOM, &predictor).survivor_regions
        };
        assert_eq!([50, 99].map(survivor_regions), [40, 5]);
    }

    #[test]
    fn under_a_tight_goal_only_one_pause_in_eight_keeps_such_objects_young() {
        let (mut sample, mut regions) = (SampleSurvivors::default(), 0);
        let history = [(); 10].map(|()| {
            let room = Room { survivor_bytes: regions * MB, ..ROOM };
            regions = sample.regions(2, &room, true, &LinearCosts::trained(5, 100));
            regions
        });
        assert_eq!(history, [1, 0, 0, 0, 0, 0, 0, 0, 1, 0]);
    }

    #[test]
    fn old_regions_and_survivors_take_their_time_from_eden() {
        let choose = |room| choose(0..=usize::MAX, room, LinearCosts::trained(5, 50)).0;
        assert_eq!(choose(Room { old_time: Duration::from_millis(2), ..ROOM }), 4);
        assert_eq!(choose(Room { survivor_bytes: 2 * MB, ..ROOM }), 3);
    }
}
