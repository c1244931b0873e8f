//! Distributions of durations, kept to three significant digits by HdrHistogram.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// Longer samples (over a century) are recorded as this, which keeps them in the histogram's range.
const LONGEST_NS: u64 = 1 << 62;

/// Collects durations in nanoseconds.
pub struct Recorder {
    histogram: Histogram<u64>,
    total_ns: u64,
    max_ns: u64,
}

impl Default for Recorder {
    fn default() -> Self {
        let histogram = Histogram::new(3).expect("three significant digits are in range");
        Self { histogram, total_ns: 0, max_ns: 0 }
    }
}

impl Recorder {
    /// Adds one duration.
    pub fn record(&mut self, ns: u64) {
        self.record_many(ns, 1);
        self.total_ns = self.total_ns.saturating_add(ns);
    }

    /// Adds every sample of `other`.
    pub fn add(&mut self, other: &Distribution) {
        for &(ns, count) in &other.buckets {
            self.record_many(ns, count);
        }
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
    }

    fn record_many(&mut self, ns: u64, count: u64) {
        let ns = ns.min(LONGEST_NS);
        self.histogram.record_n(ns, count).expect("the histogram grows to fit");
        self.max_ns = self.max_ns.max(ns);
    }

    /// The samples so far, in compact form.
    pub fn finish(&self) -> Distribution {
        let buckets = self.histogram.iter_recorded();
        let buckets = buckets.map(|b| (b.value_iterated_to().min(self.max_ns), b.count_at_value())).collect();
        Distribution { total_ns: self.total_ns, buckets }
    }
}

/// The occupied buckets of a histogram. The count, total and maximum are exact.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    total_ns: u64,
    /// Ascending pairs of a bucket's highest value and its count. The last value is the maximum.
    buckets: Vec<(u64, u64)>,
}

/// One percentile of a distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Percentile {
    /// The smallest sample that at least this share of the samples do not exceed.
    pub ns: u64,
    /// No sample is expected beyond this percentile, so `ns` is merely the maximum.
    pub too_few: bool,
}

impl Distribution {
    /// All the samples of `parts` together.
    pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut recorder = Recorder::default();
        parts.into_iter().for_each(|part| recorder.add(part));
        recorder.finish()
    }

    /// The number of samples.
    pub fn count(&self) -> u64 {
        self.buckets.iter().map(|&(_, count)| count).sum()
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.buckets.is_empty()
    }

    /// The sum of the samples.
    pub fn total_ns(&self) -> u64 {
        self.total_ns
    }

    /// The largest sample, or zero without any.
    pub fn max_ns(&self) -> u64 {
        self.buckets.last().map_or(0, |&(ns, _)| ns)
    }

    /// Ascending pairs of a duration and the number of samples within 0.1% of it.
    pub fn buckets(&self) -> &[(u64, u64)] {
        &self.buckets
    }

    /// The samples as a full HdrHistogram.
    pub fn histogram(&self) -> Histogram<u64> {
        let mut recorder = Recorder::default();
        recorder.add(self);
        recorder.histogram
    }

    /// The nearest-rank percentile, for `percent` from 0 to 100; `None` without samples.
    pub fn percentile(&self, percent: f64) -> Option<Percentile> {
        // Whole parts per billion keep 99.9% of 1000 from rounding up to rank 1000.
        const WHOLE: u128 = 1_000_000_000;
        let (count, share) = (u128::from(self.count()), (percent * 1e7).round() as u128);
        let rank = (count * share).div_ceil(WHOLE).max(1);
        let mut seen = 0;
        let &(ns, _) = self.buckets.iter().find(|&&(_, count)| {
            seen += u128::from(count);
            seen >= rank
        })?;
        Some(Percentile { ns, too_few: share < WHOLE && rank == count })
    }

    /// Counts per bin, for bins that divide each factor of ten into `per_decade` equal ratios.
    /// Each item is a bin's lower edge, upper edge and count; empty bins inside the range are included.
    pub fn log_bins(&self, per_decade: u32) -> Vec<(f64, f64, u64)> {
        let per_decade = f64::from(per_decade);
        // Logs round to microseconds, so anything shorter is one bin.
        let bin_of = |ns: u64| ((ns.max(1000) as f64).log10() * per_decade).floor() as usize;
        let edge = |bin: usize| 10f64.powf(bin as f64 / per_decade);
        let Some(first) = self.buckets.first().map(|&(ns, _)| bin_of(ns)) else { return Vec::new() };
        let mut bins: Vec<_> =
            (first..=bin_of(self.max_ns())).map(|bin| (edge(bin), edge(bin + 1), 0)).collect();
        for &(ns, count) in &self.buckets {
            if let Some(bin) = bins.get_mut(bin_of(ns).wrapping_sub(first)) {
                bin.2 += count;
            }
        }
        bins
    }
}

impl FromIterator<u64> for Distribution {
    fn from_iter<I: IntoIterator<Item = u64>>(samples: I) -> Self {
        let mut recorder = Recorder::default();
        samples.into_iter().for_each(|ns| recorder.record(ns));
        recorder.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn samples() -> impl Strategy<Value = Vec<u64>> {
        prop::collection::vec((1u32..36).prop_flat_map(|bits| 0..1u64 << bits), 1..300)
    }

    proptest! {
        #[test]
        fn percentiles_match_a_sorted_list(mut samples in samples(), tenths in 0usize..=1000) {
            let distribution: Distribution = samples.iter().copied().collect();
            samples.sort_unstable();
            let covers = |index: &usize| (index + 1) * 1000 >= tenths * samples.len();
            let exact = samples[(0..samples.len()).find(covers).unwrap()];
            let found = distribution.percentile(tenths as f64 / 10.0).unwrap().ns;
            prop_assert!(found >= exact && found - exact <= exact / 1000, "{found} for {exact}");
            prop_assert_eq!(distribution.max_ns(), *samples.last().unwrap());
            prop_assert_eq!(distribution.total_ns(), samples.iter().sum::<u64>());
            let binned: u64 = distribution.log_bins(5).iter().map(|bin| bin.2).sum();
            prop_assert_eq!(binned, samples.len() as u64);
        }

        #[test]
        fn merging_equals_recording_together(a in samples(), b in samples()) {
            let parts: [Distribution; 2] = [a.iter().copied().collect(), b.iter().copied().collect()];
            prop_assert_eq!(Distribution::merged(&parts), a.into_iter().chain(b).collect());
        }
    }

    #[test]
    fn a_percentile_needs_a_sample_beyond_it() {
        let too_few =
            |count: u64, percent| (0..count).collect::<Distribution>().percentile(percent).unwrap().too_few;
        assert!(too_few(99, 99.0) && too_few(999, 99.9) && too_few(1, 50.0));
        assert!(!too_few(100, 99.0) && !too_few(1000, 99.9) && !too_few(1, 100.0));
        assert_eq!(Distribution::default().percentile(50.0), None);
    }
}
