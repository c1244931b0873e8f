//! Means with 95% confidence intervals.

use crate::text::decimals;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;
use std::fmt;

/// The mean of repeated runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The sample mean.
    pub mean: f64,
    /// Half the width of Student's 95% interval; `None` after a single run.
    pub margin: Option<f64>,
}

impl Estimate {
    /// Estimates the mean of `samples`, if there are any.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Option<Self> {
        let samples: Vec<f64> = samples.into_iter().collect();
        let count = samples.len() as f64;
        let margin = StudentsT::new(0.0, 1.0, count - 1.0).ok();
        let margin = margin.map(|t| t.inverse_cdf(0.975) * samples.iter().std_dev() / count.sqrt());
        (!samples.is_empty()).then(|| Self { mean: samples.iter().mean(), margin })
    }

    /// Whether the two intervals exist and have no point in common.
    pub fn differs_from(self, other: Self) -> bool {
        self.margin.zip(other.margin).is_some_and(|(a, b)| (self.mean - other.mean).abs() > a + b)
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.mean.fract() == 0.0 && self.margin.is_none_or(|margin| margin == 0.0);
        let decimals = if whole { 0 } else { decimals(self.mean) };
        write!(f, "{:.decimals$}", self.mean)?;
        self.margin.filter(|_| !whole).map_or(Ok(()), |margin| write!(f, " ± {margin:.decimals$}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_cover_the_true_mean_95_times_in_100() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>();
        for runs in [2, 3, 5, 30] {
            let covers = |e: Estimate| (e.mean - 6.0).abs() <= e.margin.unwrap();
            let hits =
                (0..4000).filter(|_| covers(Estimate::of((0..runs).map(|_| normal())).unwrap())).count();
            assert!((3750..=3850).contains(&hits), "{hits} of 4000 with {runs} runs");
        }
    }

    #[test]
    fn the_margin_matches_the_t_table() {
        let estimate = Estimate::of([1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
        assert!((estimate.margin.unwrap() - 2.776_445 * 0.5f64.sqrt()).abs() < 1e-5);
        assert_eq!(estimate.to_string(), "3.00 ± 1.96");
    }

    #[test]
    fn one_run_has_no_interval() {
        assert_eq!(Estimate::of([4.0]), Some(Estimate { mean: 4.0, margin: None }));
        assert_eq!(Estimate::of([]), None);
    }
}
