//! The promotion guarantee: a young collection starts only if the old generation is likely to hold what
//! it promotes.

use super::Outcome;
use crate::average::PaddedAverage;

/// Predicts promotions.
pub trait PromotionForecast: Send {
    /// Learns from a collection, before which a survivor space could hold `survivor_capacity` bytes.
    fn record(&mut self, outcome: &Outcome, survivor_capacity: usize);

    /// The bytes that collecting a young generation of `young_used` bytes may promote.
    fn expected(&self, young_used: usize) -> usize;
}

/// Expects the padded average of past promotions.
#[derive(Clone, Copy, Debug)]
pub struct PaddedPromotion {
    promoted: PaddedAverage,
    restarts: bool,
    /// What the latest collection left in the old generation.
    old_used: usize,
}

impl PaddedPromotion {
    /// If it `restarts`, a full collection starts the average afresh. Otherwise it is one more sample: the
    /// bytes by which it grew the old generation, which are usually none.
    pub fn new(restarts: bool) -> Self {
        Self { promoted: PaddedAverage::BYTES, restarts, old_used: 0 }
    }
}

impl Default for PaddedPromotion {
    fn default() -> Self {
        Self::new(true)
    }
}

impl PromotionForecast for PaddedPromotion {
    fn record(&mut self, outcome: &Outcome, survivor_capacity: usize) {
        let growth = outcome.old_used.saturating_sub(std::mem::replace(&mut self.old_used, outcome.old_used));
        if !self.restarts {
            match if outcome.full { growth } else { outcome.promoted } {
                // A collection that failed promoted only what happened to fit.
                _ if outcome.promotion_failed => {}
                // One that promotes nothing lowers the forecast, and must not widen its padding.
                0 => self.promoted.add_to_mean(0.0),
                bytes => self.promoted.add(bytes as f64),
            }
        } else if !outcome.full {
            self.promoted.add(outcome.promoted as f64);
        } else if !outcome.requested {
            // It shows what a young collection would have promoted. Starting afresh from that keeps a past
            // burst from ruling out young collections for long.
            self.promoted = PaddedAverage::BYTES;
            self.promoted.add(outcome.promoted.saturating_sub(survivor_capacity) as f64);
        }
    }

    fn expected(&self, young_used: usize) -> usize {
        young_used.min(self.promoted.padded() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_expected_again_and_then_forgotten() {
        let mut forecast = PaddedPromotion::default();
        assert_eq!(forecast.expected(1000), 0);
        forecast.record(&Outcome { promoted: 800, ..Outcome::young(1, 1) }, 100);
        assert_eq!((forecast.expected(1000), forecast.expected(300)), (800, 300));
        forecast.record(&Outcome { requested: true, ..Outcome::full(1, 1, 0) }, 100);
        assert_eq!(forecast.expected(1000), 800);
        forecast.record(&Outcome { promoted: 130, ..Outcome::full(1, 1, 0) }, 100);
        assert_eq!(forecast.expected(1000), 30);
    }

    #[test]
    fn without_restarts_a_full_collection_only_dilutes_the_average() {
        let mut forecast = PaddedPromotion::new(false);
        forecast.record(&Outcome { promoted: 800, ..Outcome::young(1, 1) }, 100);
        forecast.record(&Outcome { promoted: 130, ..Outcome::full(1, 1, 0) }, 100);
        assert_eq!(forecast.expected(1000), 400);
        forecast.record(&Outcome { promoted: 900, promotion_failed: true, ..Outcome::young(1, 1) }, 100);
        assert_eq!(forecast.expected(1000), 400);
    }
}
