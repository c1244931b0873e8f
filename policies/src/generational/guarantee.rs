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
}

impl PaddedPromotion {
    /// If it `restarts`, a full collection starts the average afresh. Otherwise only young collections count.
    pub fn new(restarts: bool) -> Self {
        Self { promoted: PaddedAverage::BYTES, restarts }
    }
}

impl Default for PaddedPromotion {
    fn default() -> Self {
        Self::new(true)
    }
}

impl PromotionForecast for PaddedPromotion {
    fn record(&mut self, outcome: &Outcome, survivor_capacity: usize) {
        if !outcome.full {
            self.promoted.add(outcome.promoted as f64);
        } else if self.restarts && !outcome.requested {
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
    fn without_restarts_a_full_collection_teaches_nothing() {
        let mut forecast = PaddedPromotion::new(false);
        forecast.record(&Outcome { promoted: 800, ..Outcome::young(1, 1) }, 100);
        forecast.record(&Outcome { promoted: 130, ..Outcome::full(1, 1, 0) }, 100);
        assert_eq!(forecast.expected(1000), 800);
    }
}
