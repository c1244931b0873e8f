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
pub struct PaddedPromotion(PaddedAverage);

impl Default for PaddedPromotion {
    fn default() -> Self {
        Self(PaddedAverage::BYTES)
    }
}

impl PromotionForecast for PaddedPromotion {
    fn record(&mut self, outcome: &Outcome, survivor_capacity: usize) {
        if !outcome.full {
            self.0.add(outcome.promoted as f64);
        } else if !outcome.requested {
            // It shows what a young collection would have promoted. Starting afresh from that keeps a past
            // burst from ruling out young collections for long.
            *self = Self::default();
            self.0.add(outcome.promoted.saturating_sub(survivor_capacity) as f64);
        }
    }

    fn expected(&self, young_used: usize) -> usize {
        young_used.min(self.0.padded() as usize)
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
}
