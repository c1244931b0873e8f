//! Tenuring by how many objects die at each age.

use super::{AgeTable, Outcome, Tenuring};
use crate::average::Average;

/// How many bytes it is worth copying once more, to keep one dead byte out of the old generation.
const COPIES_PER_DEATH: f64 = 3.0;
/// The collections from one probe to the next double from the first of these to the second.
const PROBE_INTERVALS: (u32, u32) = (16, 256);

/// The bytes of one age that recent collections have judged, and those of them that were alive.
#[derive(Clone, Copy, Debug)]
struct Cohort {
    judged: Average,
    alive: Average,
}

/// Lowers the threshold of another policy to the age at which objects stop dying, since ageing them further only
/// copies them again.
///
/// Ages above the threshold cannot be watched. So now and then it *probes*: it lets one cohort grow as old as the
/// other policy allows.
#[derive(Clone, Debug)]
pub struct WhileDying<T> {
    limit: T,
    /// The age table that the latest collection left.
    ages: AgeTable,
    cohorts: [Cohort; 16],
    worthwhile: u8,
    since_probe: u32,
    probe_interval: u32,
}

impl<T: Tenuring> WhileDying<T> {
    /// Follows `limit` until it has seen objects age.
    pub fn new(limit: T) -> Self {
        Self {
            worthwhile: limit.max_threshold(),
            limit,
            ages: AgeTable::default(),
            cohorts: [Cohort { judged: Average::new(0.5), alive: Average::new(0.5) }; 16],
            since_probe: 0,
            probe_interval: PROBE_INTERVALS.0,
        }
    }

    /// The threshold that saves the most, or 1. An age that has not been seen is taken to be like the one before.
    fn best_threshold(&self) -> u8 {
        let (mut best, mut most) = (1, f64::MIN);
        let (mut survival, mut reaching, mut saved) = (0.0, 1.0, 0.0);
        for (age, Cohort { judged, alive }) in (0..).zip(&self.cohorts).skip(1) {
            if judged.samples() != 0 {
                survival = (alive.mean() / judged.mean()).min(1.0);
            }
            saved += reaching * (COPIES_PER_DEATH * (1.0 - survival) - survival);
            reaching *= survival;
            if saved >= most {
                (best, most) = (age, saved);
            }
        }
        best
    }
}

impl<T: Tenuring> Tenuring for WhileDying<T> {
    fn threshold(&self) -> u8 {
        let is_probing = self.since_probe >= self.probe_interval;
        self.limit.threshold().min(if is_probing { u8::MAX } else { self.worthwhile })
    }

    fn max_threshold(&self) -> u8 {
        self.limit.max_threshold()
    }

    fn desired_bytes(&self, survivor_capacity: usize) -> usize {
        self.limit.desired_bytes(survivor_capacity)
    }

    fn record(&mut self, outcome: &Outcome, ages: &AgeTable, survivor_capacity: usize) {
        self.limit.record(outcome, ages, survivor_capacity);
        let judged = std::mem::replace(&mut self.ages, *ages);
        if outcome.full {
            return;
        }
        for age in (1..judged.len()).filter(|&age| judged[age] != 0) {
            self.cohorts[age].judged.add(judged[age] as f64);
            self.cohorts[age].alive.add(outcome.survived_by_age[age] as f64);
        }
        self.worthwhile = self.best_threshold();
        self.since_probe += 1;
        if self.since_probe >= self.probe_interval + u32::from(self.limit.threshold()) {
            (self.since_probe, self.probe_interval) = (0, PROBE_INTERVALS.1.min(2 * self.probe_interval));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generational::FillSurvivor;

    /// The threshold before each collection, if `percent` of the bytes of each age survive it.
    fn thresholds(collections: usize, percent: impl Fn(usize) -> usize) -> Vec<u8> {
        let (mut policy, mut ages) = (WhileDying::new(FillSurvivor::new(6, 50)), AgeTable::default());
        let collect = |_| {
            let threshold = policy.threshold();
            ages[0] = 1_000_000;
            let survived_by_age = std::array::from_fn(|age| ages[age] * percent(age) / 100);
            ages = AgeTable::default();
            ages[1..=threshold.into()].copy_from_slice(&survived_by_age[..threshold.into()]);
            policy.record(&Outcome { survived_by_age, ..Outcome::young(1, 1) }, &ages, usize::MAX / 100);
            threshold
        };
        (0..collections).map(collect).collect()
    }

    #[test]
    fn objects_that_do_not_die_are_promoted_at_once_but_for_ever_rarer_probes() {
        let history = thresholds(130, |_| 95);
        let aged: Vec<_> = (0..130).filter(|&collection| history[collection] != 1).collect();
        assert_eq!(aged, [0..2, 16..22, 54..60, 124..130].into_iter().flatten().collect::<Vec<_>>());
    }

    #[test]
    fn objects_are_kept_young_for_as_long_as_they_die() {
        assert_eq!(thresholds(15, |_| 50), [6; 15]);
        assert_eq!(thresholds(15, |age| if age <= 3 { 50 } else { 99 })[5..], [3; 10]);
    }

    #[test]
    fn a_probe_finds_objects_that_all_die_at_a_later_age() {
        let history = thresholds(40, |age| {
            if age == 4 {
                10
            } else if age < 4 {
                100
            } else {
                90
            }
        });
        assert_eq!((&history[2..16], &history[22..]), (&[1; 14][..], &[4; 18][..]));
    }
}
