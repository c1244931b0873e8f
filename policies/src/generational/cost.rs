//! The share of time that each kind of collection takes.

use super::Outcome;
use crate::average::Average;

#[derive(Clone, Copy, Debug)]
struct Cost {
    pause: Average,
    /// From the end of one collection of this kind to the end of the next.
    period: Average,
    since_latest: f64,
}

impl Cost {
    const NONE: Self = Self { pause: Average::new(0.25), period: Average::new(0.25), since_latest: 0.0 };

    /// The cost fades once the next collection is overdue.
    fn share(&self) -> f64 {
        self.pause.mean() / self.period.mean().max(self.since_latest).max(f64::MIN_POSITIVE)
    }
}

/// Tracks the shares, each from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Costs {
    young: Cost,
    full: Cost,
}

impl Costs {
    pub(super) const NONE: Self = Self { young: Cost::NONE, full: Cost::NONE };

    pub(super) fn record(&mut self, outcome: &Outcome) {
        let elapsed = (outcome.mutator + outcome.pause).as_secs_f64();
        self.young.since_latest += elapsed;
        self.full.since_latest += elapsed;
        if !outcome.requested {
            let cost = if outcome.full { &mut self.full } else { &mut self.young };
            cost.pause.add(outcome.pause.as_secs_f64());
            cost.period.add(std::mem::take(&mut cost.since_latest));
        }
    }

    pub(super) fn young(&self) -> f64 {
        self.young.share()
    }

    pub(super) fn full(&self) -> f64 {
        self.full.share()
    }

    pub(super) fn total(&self) -> f64 {
        (self.young() + self.full()).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cost_of_a_full_collection_fades_and_a_requested_one_has_none() {
        let mut costs = Costs::NONE;
        costs.record(&Outcome { requested: true, ..Outcome::full(500, 0, 0) });
        assert_eq!(costs.total(), 0.0);
        costs.record(&Outcome::full(500, 0, 0));
        assert_eq!(costs.full(), 0.5);
        (0..100).for_each(|_| costs.record(&Outcome::young(10, 90)));
        assert!((costs.full() - 0.05).abs() < 1e-6 && (costs.young() - 0.1).abs() < 1e-6);
    }
}
