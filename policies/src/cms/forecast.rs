//! A bold promotion guarantee.

use crate::generational::{Outcome, PromotionForecast};

/// Expects the lesser of the last two promotions.
///
/// A young collection that fails adds a little to the compaction that follows it, while one that succeeds
/// saves the whole compaction. So it is worth trying whenever it has a fair chance.
#[derive(Clone, Copy, Debug, Default)]
pub struct RecentPromotion([usize; 2]);

impl PromotionForecast for RecentPromotion {
    fn record(&mut self, outcome: &Outcome, survivor_capacity: usize) {
        // A full collection shows what the young one that it replaced would have promoted.
        let could_have_stayed = if outcome.full { survivor_capacity } else { 0 };
        self.0 = [self.0[1], outcome.promoted.saturating_sub(could_have_stayed)];
    }

    fn expected(&self, young_used: usize) -> usize {
        young_used.min(self.0[0]).min(self.0[1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_burst_that_lasts_is_expected() {
        let mut forecast = RecentPromotion::default();
        let expected = [800, 900, 700, 10].map(|promoted| {
            forecast.record(&Outcome { promoted, ..Outcome::default() }, 100);
            forecast.expected(750)
        });
        assert_eq!(expected, [0, 750, 700, 10]);
    }
}
