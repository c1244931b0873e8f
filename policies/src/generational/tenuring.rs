//! The age at which objects are promoted.

use super::Outcome;
use super::cost::Costs;

/// The bytes in a survivor space, by how many young collections their objects have survived.
pub type AgeTable = [usize; 16];

/// Chooses the tenuring threshold: a young collection promotes objects that are at least that old. No
/// object is older than 15, so 16 means never.
pub trait Tenuring: Send {
    /// The threshold for the next young collection.
    fn threshold(&self) -> u8;

    /// The most that it can be.
    fn max_threshold(&self) -> u8;

    /// How full it aims to keep a survivor space.
    fn desired_bytes(&self, survivor_capacity: usize) -> usize {
        survivor_capacity
    }

    /// Learns from a collection. The next will copy into a space of `survivor_capacity` bytes.
    fn record(&mut self, outcome: &Outcome, ages: &AgeTable, survivor_capacity: usize);
}

/// Promotes at one age, whatever happens.
#[derive(Clone, Copy, Debug)]
pub struct AtAge(pub u8);

impl Tenuring for AtAge {
    fn threshold(&self) -> u8 {
        self.0
    }

    fn max_threshold(&self) -> u8 {
        self.0
    }

    fn record(&mut self, _: &Outcome, _: &AgeTable, _: usize) {}
}

/// Keeps the youngest objects that together fill a share of the survivor space, and promotes the rest.
#[derive(Clone, Copy, Debug)]
pub struct FillSurvivor {
    threshold: u8,
    max: u8,
    target_percent: usize,
}

impl FillSurvivor {
    /// Starts at the threshold `max`.
    pub fn new(max: u8, target_percent: usize) -> Self {
        Self { threshold: max, max, target_percent }
    }
}

impl Tenuring for FillSurvivor {
    fn threshold(&self) -> u8 {
        self.threshold
    }

    fn max_threshold(&self) -> u8 {
        self.max
    }

    fn desired_bytes(&self, survivor_capacity: usize) -> usize {
        survivor_capacity * self.target_percent / 100
    }

    fn record(&mut self, outcome: &Outcome, ages: &AgeTable, survivor_capacity: usize) {
        if !outcome.full && usize::from(self.max) < ages.len() {
            let (desired, mut total) = (self.desired_bytes(survivor_capacity), 0);
            let too_many = (1..self.max).find(|&age| {
                total += ages[usize::from(age)];
                total > desired
            });
            self.threshold = too_many.unwrap_or(self.max);
        }
    }
}

/// Promotes sooner while young collections cost more than full ones, and later while they cost less.
#[derive(Clone, Copy, Debug)]
pub struct BalanceCosts {
    threshold: u8,
    max: u8,
    costs: Costs,
}

impl BalanceCosts {
    /// Costs within this factor of each other count as equal.
    const TOLERANCE: f64 = 1.1;

    /// Starts at the threshold `initial`. A `max` of 0 or 16 holds throughout.
    pub fn new(initial: u8, max: u8) -> Self {
        Self { threshold: if max == 16 { max } else { initial.min(max) }, max, costs: Costs::NONE }
    }
}

impl Tenuring for BalanceCosts {
    fn threshold(&self) -> u8 {
        self.threshold
    }

    fn max_threshold(&self) -> u8 {
        self.max
    }

    fn record(&mut self, outcome: &Outcome, ages: &AgeTable, _: usize) {
        self.costs.record(outcome);
        if outcome.full || outcome.requested || usize::from(self.max) == ages.len() {
            return;
        }
        let (young, full) = (self.costs.young(), self.costs.full());
        if outcome.overflowed || young > full * Self::TOLERANCE {
            self.threshold -= u8::from(self.threshold > 1);
        } else if full > young * Self::TOLERANCE {
            self.threshold += u8::from(self.threshold < self.max);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn threshold_after(max: u8, by_age: &[usize]) -> u8 {
        let (mut policy, mut ages) = (FillSurvivor::new(max, 50), AgeTable::default());
        ages[1..=by_age.len()].copy_from_slice(by_age);
        policy.record(&Outcome::young(1, 1), &ages, 1000);
        policy.threshold()
    }

    #[test]
    fn the_threshold_is_the_first_age_whose_running_total_is_too_large() {
        assert_eq!(threshold_after(15, &[501]), 1);
        assert_eq!(threshold_after(15, &[200, 200, 200]), 3);
        assert_eq!(threshold_after(15, &[250, 250]), 15);
        assert_eq!(threshold_after(2, &[200, 200, 200]), 2);
    }

    #[test]
    fn always_and_never_hold() {
        assert_eq!((threshold_after(0, &[900]), threshold_after(16, &[900])), (0, 16));
        for max in [0, 16] {
            let mut policy = BalanceCosts::new(7, max);
            policy.record(&Outcome::young(5, 5), &AgeTable::default(), 0);
            assert_eq!(policy.threshold(), max);
        }
    }

    #[test]
    fn the_threshold_moves_work_to_the_cheaper_collection() {
        let (mut policy, ages) = (BalanceCosts::new(7, 15), AgeTable::default());
        (0..10).for_each(|_| policy.record(&Outcome::young(5, 5), &ages, 0));
        assert_eq!(policy.threshold(), 1);
        for _ in 0..20 {
            policy.record(&Outcome::full(100, 5, 0), &ages, 0);
            policy.record(&Outcome::young(1, 5), &ages, 0);
        }
        assert_eq!(policy.threshold(), 15);
        policy.record(&Outcome { overflowed: true, ..Outcome::young(1, 5) }, &ages, 0);
        assert_eq!(policy.threshold(), 14);
    }
}
