//! Summaries of a history that favour its recent samples.

/// An exponentially weighted mean. Early samples weigh equally, so the first is no bias.
#[derive(Clone, Copy, Debug)]
pub struct Average {
    weight: f64,
    samples: u32,
    mean: f64,
}

impl Average {
    /// An average in which each new sample has this share, from 0 to 1.
    pub const fn new(weight: f64) -> Self {
        Self { weight, samples: 0, mean: 0.0 }
    }

    /// Adds a sample.
    pub fn add(&mut self, sample: f64) {
        self.samples = self.samples.saturating_add(1);
        self.mean += (sample - self.mean) * self.weight.max(1.0 / f64::from(self.samples));
    }

    /// The mean, which is 0 until there is a sample.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// How many samples there have been.
    pub fn samples(&self) -> u32 {
        self.samples
    }
}

/// A cautious prediction: the mean plus a multiple of the mean absolute deviation.
#[derive(Clone, Copy, Debug)]
pub struct PaddedAverage {
    value: Average,
    deviation: Average,
    padding: f64,
}

impl PaddedAverage {
    /// For bytes that survive or are promoted, where guessing low is costly.
    pub const BYTES: Self = Self::new(0.10, 3.0);
    /// For the lengths of pauses.
    pub const PAUSES: Self = Self::new(0.25, 1.0);

    /// Each new sample has the share `weight`, and predictions add `padding` deviations.
    pub const fn new(weight: f64, padding: f64) -> Self {
        Self { value: Average::new(weight), deviation: Average::new(weight), padding }
    }

    /// Adds a sample.
    pub fn add(&mut self, sample: f64) {
        self.value.add(sample);
        self.deviation.add((sample - self.value.mean()).abs());
    }

    /// Adds a sample that leaves the deviation as it is.
    pub fn add_to_mean(&mut self, sample: f64) {
        self.value.add(sample);
        self.deviation.add(self.deviation.mean());
    }

    /// The prediction.
    pub fn padded(&self) -> f64 {
        self.value.mean() + self.padding * self.deviation.mean()
    }
}

/// Whether `y` has tended to rise or to fall with `x`, by weighted least squares.
#[derive(Clone, Copy, Debug)]
pub struct Trend {
    x: Average,
    y: Average,
    xx: Average,
    xy: Average,
}

impl Trend {
    /// A trend in which each new point has the share `weight`.
    pub const fn new(weight: f64) -> Self {
        let average = Average::new(weight);
        Self { x: average, y: average, xx: average, xy: average }
    }

    /// Adds a point.
    pub fn add(&mut self, x: f64, y: f64) {
        self.x.add(x);
        self.y.add(y);
        self.xx.add(x * x);
        self.xy.add(x * y);
    }

    /// The slope of the best line, unless `x` has varied by less than about 1%.
    pub fn slope(&self) -> Option<f64> {
        let variance = self.xx.mean() - self.x.mean().powi(2);
        let covariance = self.xy.mean() - self.x.mean() * self.y.mean();
        (variance > self.xx.mean() * 1e-4).then(|| covariance / variance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn early_samples_weigh_equally_and_later_ones_by_the_weight() {
        let mut average = Average::new(0.25);
        [4.0, 8.0, 12.0, 16.0].into_iter().for_each(|sample| average.add(sample));
        assert_eq!(average.mean(), 10.0);
        average.add(50.0);
        assert_eq!(average.mean(), 20.0);
    }

    #[test]
    fn only_an_unsteady_history_is_padded() {
        let (mut steady, mut unsteady) = (PaddedAverage::BYTES, PaddedAverage::BYTES);
        for round in 0..50 {
            steady.add(100.0);
            unsteady.add(if round % 2 == 0 { 50.0 } else { 150.0 });
        }
        assert_eq!(steady.padded(), 100.0);
        assert!(unsteady.padded() > 150.0);
    }

    #[test]
    fn a_slope_needs_points_that_differ() {
        let mut trend = Trend::new(0.1);
        (0..5).for_each(|y| trend.add(1e6, f64::from(y)));
        assert_eq!(trend.slope(), None);

        let mut trend = Trend::new(0.1);
        (0..30).map(f64::from).for_each(|x| trend.add(x, 7.0 - 2.0 * x));
        assert!((trend.slope().unwrap() + 2.0).abs() < 1e-9);
    }
}
