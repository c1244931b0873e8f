//! The lower-bound overhead (LBO) of a collector, made safe against noise.
//!
//! A run's distilled cost is its cost without the part that is plainly the collector's. Barriers, allocation and
//! cache effects stay in, so a free collector could only be cheaper, and any run's cost over the least distilled
//! cost is a lower bound on its collector's overhead.
//!
//! The least of many noisy runs, however, is mostly the luckiest, and dividing by it would turn noise into
//! overhead. So setups are compared by their means, those that cannot be told from the cheapest are pooled with
//! it, and they are charged nothing but their collector's part.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// What a run cost in wall or CPU time, and the part that is plainly the collector's.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// The whole cost.
    pub total: f64,
    /// The part spent in pauses or on the collector's own threads.
    pub collector: f64,
}

impl Cost {
    fn distilled(self) -> Option<f64> {
        Some(self.total - self.collector).filter(|&rest| rest > 0.0)
    }

    /// The cost over the `ideal` of its setup, or over its own distilled cost if that is less.
    pub fn overhead(self, ideal: Option<f64>) -> Option<f64> {
        Some(self.total / self.distilled().into_iter().chain(ideal).reduce(f64::min)?)
    }
}

/// The ideal cost for each of some setups, given the costs of their runs. It is `None` for those that are
/// among the cheapest themselves.
pub fn ideal_costs(setups: &[Vec<Cost>]) -> Vec<Option<f64>> {
    let distilled: Vec<Vec<f64>> =
        setups.iter().map(|costs| costs.iter().filter_map(|cost| cost.distilled()).collect()).collect();
    let measured = || distilled.iter().filter(|runs| !runs.is_empty());
    let Some(cheapest) = measured().min_by(|a, b| a.mean().total_cmp(&b.mean())) else {
        return vec![None; setups.len()];
    };

    // Noise grows with the cost, so the variance that is pooled is relative to each mean.
    let freedom = measured().map(|runs| runs.len() - 1).sum::<usize>() as f64;
    let squares = |runs: &Vec<f64>| {
        let mean = runs.mean();
        runs.iter().map(|cost| (cost / mean - 1.0).powi(2)).sum::<f64>()
    };
    let deviation = (measured().map(squares).sum::<f64>() / freedom).sqrt();
    // The cheapest was picked from many, so the 5% of error are divided among the pairs, as by Bonferroni.
    let count = measured().count() as f64;
    let confidence = 1.0 - 0.05 / (count * (count - 1.0)).max(2.0);
    let noise = StudentsT::new(0.0, 1.0, freedom).map_or(0.0, |t| t.inverse_cdf(confidence) * deviation);
    let is_among_cheapest = |runs: &Vec<f64>| {
        let margin = noise * (1.0 / runs.len() as f64 + 1.0 / cheapest.len() as f64).sqrt();
        !runs.is_empty() && runs.mean() <= cheapest.mean() * (1.0 + margin)
    };
    let ideal = measured().filter(|runs| is_among_cheapest(runs)).flatten().mean();
    distilled.iter().map(|runs| (!is_among_cheapest(runs)).then_some(ideal)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean_overheads(setups: &[Vec<Cost>]) -> Vec<f64> {
        let mean =
            |(costs, ideal): (&Vec<Cost>, _)| costs.iter().map(|cost| cost.overhead(ideal).unwrap()).mean();
        setups.iter().zip(ideal_costs(setups)).map(mean).collect()
    }

    #[test]
    fn the_ideal_need_not_come_from_the_fastest_run() {
        let setups =
            [vec![Cost { total: 100.0, collector: 5.0 }], vec![Cost { total: 130.0, collector: 50.0 }]];
        assert_eq!(mean_overheads(&setups), [1.25, 1.625]);
        assert_eq!(ideal_costs(&[vec![]]), [None]);
    }

    #[test]
    fn noise_is_no_overhead_and_a_barrier_is() {
        let mut random = fastrand::Rng::with_seed(7);
        let (mut of_equals, mut of_barrier) = (Vec::new(), Vec::new());
        for _ in 0..200 {
            let mut runs = |mean: f64| -> Vec<Cost> {
                (0..5).map(|_| Cost { total: mean * (0.9 + 0.2 * random.f64()), collector: 0.0 }).collect()
            };
            let setups: Vec<_> = [100.0; 8].into_iter().chain([130.0]).map(&mut runs).collect();
            let mut overheads = mean_overheads(&setups);
            of_barrier.extend(overheads.pop());
            of_equals.extend(overheads);
        }
        // Dividing by the cheapest run would give 1.10 and 1.44.
        assert!((1.0..1.002).contains(&(&of_equals).mean()), "{}", of_equals.mean());
        assert!((1.28..1.31).contains(&(&of_barrier).mean()), "{}", of_barrier.mean());
    }
}
