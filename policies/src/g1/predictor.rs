//! Predicting the length of an evacuation pause.

use std::time::Duration;

use super::Candidate;
use crate::average::{Average, PaddedAverage};

/// Bytes, by the kind of region that they were in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Regional {
    /// In eden regions.
    pub eden: usize,
    /// In survivor regions.
    pub survivor: usize,
    /// In old regions.
    pub old: usize,
}

/// What an evacuation pause did, and how long it took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    /// What the collection set held.
    pub collected: Regional,
    /// How much of that was live.
    pub survived: Regional,
    /// The remembered slots of the young regions.
    pub young_slots: usize,
    /// The remembered slots of the old regions.
    pub old_slots: usize,
    /// The time to read those slots.
    pub slot_time: Duration,
    /// The time to copy.
    pub copy_time: Duration,
    /// The whole pause.
    pub pause: Duration,
}

/// Learns what pauses cost. Its predictions should err on the long side.
pub trait PausePredictor: Send {
    /// Learns from a pause.
    fn record(&mut self, sample: &Sample);

    /// The length to plan pauses for, so that nearly all meet the goal.
    fn budget(&self) -> Duration;

    /// How many bytes survive, of an eden and survivor regions that hold this many.
    fn survivors(&self, eden: usize, survivor: usize) -> usize;

    /// A pause that collects only those.
    fn young_pause(&self, eden: usize, survivor: usize) -> Duration;

    /// What an old region adds to a pause.
    fn old_region(&self, candidate: &Candidate) -> Duration;
}

/// A pause costs a fixed time, a time for each remembered slot, and a time for each byte copied. Each factor
/// is a padded average. What that model misses is covered by planning for a share of the goal, which falls
/// when a pause is too long and creeps back while none is.
#[derive(Clone, Copy, Debug)]
pub struct LinearCosts {
    goal: Duration,
    share_of_goal: f64,
    share_bounds: (f64, f64),
    eden_survival: Factor,
    survivor_survival: Factor,
    slots_per_eden_byte: Factor,
    fixed_nanos: Factor,
    slot_nanos: Factor,
    young_byte_nanos: Factor,
    old_byte_nanos: Factor,
}

/// One number of the model, with a guess that serves until it has been measured.
#[derive(Clone, Copy, Debug)]
struct Factor {
    guess: f64,
    mean: Average,
    padded: PaddedAverage,
}

impl Factor {
    const WEIGHT: f64 = 0.3;

    fn new(guess: f64, padding: f64) -> Self {
        Self { guess, mean: Average::new(Self::WEIGHT), padded: PaddedAverage::new(Self::WEIGHT, padding) }
    }

    fn add(&mut self, sample: f64) {
        self.mean.add(sample);
        self.padded.add(sample);
    }

    /// Adds `amount / per`, unless `per` is below `least`: too little to tell the ratio from noise.
    fn add_ratio(&mut self, amount: f64, per: usize, least: usize) {
        if per >= least {
            self.add(amount / per as f64);
        }
    }

    /// Like [`add_ratio`](Self::add_ratio), for a time. One pause that was descheduled or met page faults says
    /// little of the next, so a sample counts as at most twice the usual.
    fn add_time(&mut self, nanos: f64, per: usize, least: usize) {
        self.add_ratio(nanos.min(2.0 * self.usual().max(self.guess / 8.0) * per as f64), per, least);
    }

    fn usual(&self) -> f64 {
        if self.mean.samples() == 0 { self.guess } else { self.mean.mean() }
    }

    /// One or two samples show no spread yet, so the guess still counts for something.
    fn high(&self) -> f64 {
        let samples = f64::from(self.mean.samples());
        self.padded.padded().max(if samples < 3.0 { self.guess / (1.0 + samples).powi(2) } else { 0.0 })
    }
}

impl LinearCosts {
    /// Updating a remembered slot costs about as much as copying this many bytes.
    const SLOT_BYTES: usize = 16;
    const LEAST_BYTES: usize = 128 << 10;
    const LEAST_SLOTS: usize = 4096;
    const SHARES_OF_GOAL: (f64, f64) = (0.4, 0.85);
    /// One miss undoes fifty hits, so the share settles where about 2% of pauses miss.
    const AFTER_MISS: f64 = 0.9;
    const AFTER_HIT: f64 = 1.002;

    /// Aims at `goal`, and pads each factor by this percentage of its mean deviation.
    pub fn new(goal: Duration, confidence_percent: usize) -> Self {
        let factor = |guess| Factor::new(guess, confidence_percent as f64 / 100.0);
        Self {
            goal,
            share_of_goal: Self::SHARES_OF_GOAL.1,
            share_bounds: Self::SHARES_OF_GOAL,
            eden_survival: factor(1.0),
            survivor_survival: factor(1.0),
            slots_per_eden_byte: factor(0.0),
            fixed_nanos: factor(100_000.0),
            slot_nanos: factor(10.0),
            young_byte_nanos: factor(1.0),
            old_byte_nanos: factor(1.5),
        }
    }

    /// The same, but it always plans for the whole goal.
    pub fn with_whole_goal(self) -> Self {
        Self { share_of_goal: 1.0, share_bounds: (1.0, 1.0), ..self }
    }

    fn time(&self, bytes: usize, slots: usize, byte_nanos: &Factor) -> Duration {
        let copying = (bytes + slots * Self::SLOT_BYTES) as f64 * byte_nanos.high();
        Duration::from_nanos((copying + slots as f64 * self.slot_nanos.high()) as u64)
    }
}

impl PausePredictor for LinearCosts {
    fn record(&mut self, sample: &Sample) {
        let &Sample { collected, survived, young_slots, old_slots, slot_time, copy_time, pause } = sample;
        let nanos = |time: Duration| time.as_nanos() as f64;
        self.eden_survival.add_ratio(survived.eden as f64, collected.eden, 1);
        self.survivor_survival.add_ratio(survived.survivor as f64, collected.survivor, 1);
        self.slots_per_eden_byte.add_ratio(young_slots as f64, collected.eden, 1);
        self.fixed_nanos.add_time(nanos(pause.saturating_sub(slot_time + copy_time)), 1, 1);
        self.slot_nanos.add_time(nanos(slot_time), young_slots + old_slots, Self::LEAST_SLOTS);

        let young = survived.eden + survived.survivor + young_slots * Self::SLOT_BYTES;
        let old = survived.old + old_slots * Self::SLOT_BYTES;
        if old < Self::LEAST_BYTES {
            self.young_byte_nanos.add_time(nanos(copy_time), young + old, Self::LEAST_BYTES);
        } else {
            // The old regions took whatever the young ones would not have, and no less than their share.
            let beyond_young = nanos(copy_time) - young as f64 * self.young_byte_nanos.usual();
            let share = nanos(copy_time) * old as f64 / (young + old) as f64;
            self.old_byte_nanos.add_time(beyond_young.max(share), old, Self::LEAST_BYTES);
        }

        let (least, most) = self.share_bounds;
        let change = if pause > self.goal { Self::AFTER_MISS } else { Self::AFTER_HIT };
        self.share_of_goal = (self.share_of_goal * change).clamp(least, most);
    }

    fn budget(&self) -> Duration {
        self.goal.mul_f64(self.share_of_goal)
    }

    fn survivors(&self, eden: usize, survivor: usize) -> usize {
        let surviving = |bytes: usize, rate: &Factor| (bytes as f64 * rate.high().min(1.0)) as usize;
        surviving(eden, &self.eden_survival) + surviving(survivor, &self.survivor_survival)
    }

    fn young_pause(&self, eden: usize, survivor: usize) -> Duration {
        let slots = (eden as f64 * self.slots_per_eden_byte.high()) as usize;
        let fixed = Duration::from_nanos(self.fixed_nanos.high() as u64);
        fixed + self.time(self.survivors(eden, survivor), slots, &self.young_byte_nanos)
    }

    fn old_region(&self, candidate: &Candidate) -> Duration {
        self.time(candidate.live_bytes, candidate.slots, &self.old_byte_nanos)
    }
}

#[cfg(test)]
impl LinearCosts {
    /// Has seen pauses of 0.1 ms plus 1 ms for each million bytes, with this percentage of eden surviving.
    pub(super) fn trained(goal_millis: u64, survival_percent: usize) -> Self {
        let mut predictor = Self::new(Duration::from_millis(goal_millis), 100);
        (0..20).for_each(|_| predictor.record(&Sample::young(1_000_000, survival_percent)));
        predictor
    }
}

#[cfg(test)]
impl Sample {
    fn young(eden: usize, survival_percent: usize) -> Self {
        let survived = Regional { eden: eden * survival_percent / 100, ..Regional::default() };
        let copy_time = Duration::from_nanos(survived.eden as u64);
        let (collected, pause) = (Regional { eden, ..survived }, copy_time + Duration::from_micros(100));
        Self { collected, survived, copy_time, pause, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_history_is_predicted_exactly() {
        let predictor = LinearCosts::trained(10, 25);
        assert_eq!(predictor.survivors(8_000_000, 0), 2_000_000);
        assert_eq!(predictor.young_pause(8_000_000, 0), Duration::from_micros(2100));
    }

    #[test]
    fn an_unsteady_history_is_predicted_above_its_mean() {
        let mut predictor = LinearCosts::trained(10, 25);
        (0..20).for_each(|round| predictor.record(&Sample::young(1_000_000, [15, 35][round % 2])));
        assert!(predictor.survivors(1000, 0) > 320);
    }

    #[test]
    fn one_freak_pause_barely_moves_the_prediction_but_a_lasting_change_does() {
        let (mut predictor, usual) = (LinearCosts::trained(10, 25), Sample::young(1_000_000, 25));
        let slow = Sample { copy_time: 20 * usual.copy_time, pause: 20 * usual.pause, ..usual };
        predictor.record(&slow);
        assert!(predictor.young_pause(1_000_000, 0) < 2 * usual.pause);
        (0..20).for_each(|_| predictor.record(&slow));
        assert!(predictor.young_pause(1_000_000, 0) >= slow.pause);
    }

    #[test]
    fn old_regions_are_charged_what_the_young_do_not_explain() {
        let (mut predictor, young) = (LinearCosts::trained(10, 25), Sample::young(1_000_000, 25));
        let (survived, extra) = (Regional { old: 1_000_000, ..young.survived }, Duration::from_millis(3));
        let mixed =
            Sample { survived, copy_time: young.copy_time + extra, pause: young.pause + extra, ..young };
        (0..5).for_each(|_| predictor.record(&mixed));
        let candidate = Candidate { region: 0, live_bytes: 1_000_000, reclaimable_bytes: 0, slots: 0 };
        assert_eq!(predictor.old_region(&candidate), extra);
        assert!(predictor.old_region(&Candidate { slots: 1000, ..candidate }) > extra);
        assert_eq!(predictor.young_pause(1_000_000, 0), young.pause);
    }

    #[test]
    fn the_budget_falls_with_misses_and_recovers_with_hits() {
        let mut predictor = LinearCosts::trained(10, 25);
        let before = predictor.budget();
        (0..100).for_each(|_| predictor.record(&Sample::young(20_000_000, 100)));
        assert_eq!(predictor.budget(), Duration::from_millis(4));
        (0..500).for_each(|_| predictor.record(&Sample::young(1_000_000, 25)));
        assert_eq!(predictor.budget(), before);

        let mut predictor = predictor.with_whole_goal();
        predictor.record(&Sample::young(20_000_000, 100));
        assert_eq!(predictor.budget(), Duration::from_millis(10));
    }
}
