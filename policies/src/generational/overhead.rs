//! Giving up on a program that does little but collect.

use super::Outcome;
use super::cost::Costs;

/// How close a program is to being stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overhead {
    /// Not close.
    #[default]
    Bearable,
    /// The next collection is its last chance, and should clear every soft reference.
    Near,
    /// The allocation that is waiting should fail.
    Exceeded,
}

/// Decides when collecting is no longer worth it.
pub trait OverheadLimit: Send {
    /// Judges a collection that left this share of the largest heap free, from 0 to 1.
    fn judge(&mut self, outcome: &Outcome, free_share: f64) -> Overhead;
}

/// Collects for as long as it frees enough for the next allocation.
#[derive(Clone, Copy, Debug)]
pub struct NoOverheadLimit;

impl OverheadLimit for NoOverheadLimit {
    fn judge(&mut self, _: &Outcome, _: f64) -> Overhead {
        Overhead::Bearable
    }
}

/// Gives up after five full collections in a row that took too long and freed too little.
#[derive(Clone, Copy, Debug)]
pub struct TimeAndSpaceLimit {
    max_time_share: f64,
    min_free_share: f64,
    costs: Costs,
    strikes: u32,
}

impl TimeAndSpaceLimit {
    const STRIKES: u32 = 5;

    /// Both limits are from 0 to 100.
    pub fn new(max_time_percent: usize, min_free_percent: usize) -> Self {
        let (max_time_share, min_free_share) =
            (max_time_percent as f64 / 100.0, min_free_percent as f64 / 100.0);
        Self { max_time_share, min_free_share, costs: Costs::NONE, strikes: 0 }
    }
}

impl OverheadLimit for TimeAndSpaceLimit {
    fn judge(&mut self, outcome: &Outcome, free_share: f64) -> Overhead {
        self.costs.record(outcome);
        if free_share >= self.min_free_share {
            // Whatever kind of collection shows it, the program has recovered. Strikes that stayed would clear its
            // soft references, and fail it at the first full collection of its next tight spot.
            self.strikes = 0;
        } else if outcome.full && !outcome.requested {
            self.strikes = if self.costs.total() > self.max_time_share { self.strikes + 1 } else { 0 };
        }
        if self.strikes == Self::STRIKES {
            self.strikes = 0;
            Overhead::Exceeded
        } else if self.strikes == Self::STRIKES - 1 {
            Overhead::Near
        } else {
            Overhead::Bearable
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Overhead::{Bearable, Exceeded, Near};
    use super::*;

    fn verdicts(outcome: Outcome, free_share: f64) -> [Overhead; 6] {
        let mut limit = TimeAndSpaceLimit::new(98, 2);
        [(); 6].map(|()| limit.judge(&outcome, free_share))
    }

    #[test]
    fn the_fifth_futile_collection_fails_one_allocation() {
        assert_eq!(
            verdicts(Outcome::full(100, 1, 0), 0.01),
            [Bearable, Bearable, Bearable, Near, Exceeded, Bearable]
        );
    }

    #[test]
    fn any_collection_that_frees_enough_starts_the_count_again() {
        let futile = Outcome::full(100, 1, 0);
        for relief in [Outcome::young(1, 0), Outcome { requested: true, ..Outcome::full(1, 0, 0) }] {
            let mut limit = TimeAndSpaceLimit::new(98, 2);
            assert_eq!([(); 4].map(|()| limit.judge(&futile, 0.01))[3], Near);
            assert_eq!([limit.judge(&relief, 0.5), limit.judge(&futile, 0.01)], [Bearable; 2]);
        }
    }

    #[test]
    fn time_alone_space_alone_and_requests_do_not_count() {
        assert_eq!(verdicts(Outcome::full(100, 1, 0), 0.03), [Bearable; 6]);
        assert_eq!(verdicts(Outcome::full(100, 10, 0), 0.01), [Bearable; 6]);
        assert_eq!(verdicts(Outcome { requested: true, ..Outcome::full(100, 1, 0) }, 0.01), [Bearable; 6]);
    }
}
