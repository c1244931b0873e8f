//! Sizing that keeps a share of the heap free.

use super::{Limits, Outcome, Resize, Sizes, Sizing};

/// Keeps the free share of a space between two bounds. It grows at once, and shrinks only if there is too
/// much free time after time.
#[derive(Clone, Copy, Debug)]
pub struct FreeRatio {
    min_free_percent: usize,
    max_free_percent: usize,
    times_too_free: usize,
}

impl FreeRatio {
    /// The percentage of the excess that is given up, by how often in a row there has been one.
    const SHRINK_STEPS: [usize; 4] = [0, 10, 40, 100];

    /// Bounds from 0 to 100.
    pub fn new(min_free_percent: usize, max_free_percent: usize) -> Self {
        Self { min_free_percent, max_free_percent, times_too_free: 0 }
    }

    /// The capacity for a space that a collection has left with `used` bytes.
    pub fn capacity(&mut self, capacity: usize, used: usize) -> usize {
        let leaving =
            |free_percent: usize| (used * 100).checked_div(100 - free_percent).unwrap_or(usize::MAX);
        let excess = capacity.saturating_sub(leaving(self.max_free_percent));
        let step = Self::SHRINK_STEPS[self.times_too_free.min(Self::SHRINK_STEPS.len() - 1)];
        self.times_too_free = if excess == 0 { 0 } else { self.times_too_free + 1 };
        (capacity - excess * step / 100).max(leaving(self.min_free_percent))
    }
}

/// After a full collection, sizes the old generation by a [`FreeRatio`] and the young in proportion.
#[derive(Clone, Copy, Debug)]
pub struct FreeRatioSizing {
    /// The bounds.
    pub limits: Limits,
    /// Sizes the old generation.
    pub free: FreeRatio,
    /// The old generation over the young.
    pub new_ratio: usize,
    /// Eden over one survivor space.
    pub survivor_ratio: usize,
}

impl Sizing for FreeRatioSizing {
    fn initial(&self) -> Sizes {
        Sizes::split(self.limits.min_young, self.survivor_ratio, self.limits.min_old)
    }

    fn resize(&mut self, sizes: Sizes, outcome: &Outcome) -> Option<Resize> {
        if !outcome.full {
            return None;
        }
        let Limits { min_young, max_young, min_old, max_heap } = self.limits;
        let old = self.free.capacity(sizes.old, outcome.old_used).clamp(min_old, max_heap);
        let young = (old / self.new_ratio).clamp(min_young, max_young);
        let reason = if old > sizes.old { "too little is free" } else { "too much is free" };
        (old != sizes.old).then(|| Resize { sizes: Sizes::split(young, self.survivor_ratio, old), reason })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_is_prompt_and_shrinking_is_gradual() {
        let mut free = FreeRatio::new(40, 70);
        assert_eq!(free.capacity(1000, 900), 1500);
        assert_eq!(free.capacity(1500, 600), 1500);
        let mut capacity = 2000;
        let history = [(); 4].map(|()| {
            capacity = free.capacity(capacity, 300);
            capacity
        });
        assert_eq!(history, [2000, 1900, 1540, 1000]);
    }

    #[test]
    fn the_extreme_ratios_never_shrink_and_always_grow() {
        let mut free = FreeRatio::new(0, 100);
        assert!((0..9).all(|_| free.capacity(1000, 1) == 1000));
        assert_eq!(FreeRatio::new(100, 100).capacity(1000, 1), usize::MAX);
    }

    #[test]
    fn the_young_generation_follows_the_old_within_its_bounds() {
        let limits = Limits { min_young: 100, max_young: 1000, min_old: 200, max_heap: 3000 };
        let mut sizing =
            FreeRatioSizing { limits, free: FreeRatio::new(40, 70), new_ratio: 2, survivor_ratio: 8 };
        let first = sizing.initial();
        assert_eq!(sizing.resize(first, &Outcome::young(1, 1)), None);
        assert_eq!(
            sizing.resize(first, &Outcome::full(1, 1, 600)).unwrap().sizes,
            Sizes::split(500, 8, 1000)
        );
        assert_eq!(
            sizing.resize(first, &Outcome::full(1, 1, 2400)).unwrap().sizes,
            Sizes::split(1000, 8, 3000)
        );
    }
}
