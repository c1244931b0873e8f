//! The sizes of the spaces, and their bounds.

use super::Outcome;

/// How large each space is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// Eden.
    pub eden: usize,
    /// Each of the two survivor spaces.
    pub survivor: usize,
    /// How much the old generation holds before it is collected.
    pub old: usize,
}

impl Sizes {
    /// A young generation in which eden is `survivor_ratio` times as large as a survivor space.
    pub fn split(young: usize, survivor_ratio: usize, old: usize) -> Self {
        let survivor = young / (survivor_ratio + 2);
        Self { eden: young - 2 * survivor, survivor, old }
    }

    /// The whole young generation.
    pub fn young(self) -> usize {
        self.eden.saturating_add(self.survivor.saturating_mul(2))
    }

    /// These sizes, with the young spaces scaled down together if they exceed `room`.
    pub fn within(self, room: usize) -> Self {
        if self.young() <= room {
            return self;
        }
        let survivor = ((self.survivor as u128 * room as u128 / self.young() as u128) as usize).min(room / 2);
        Self { eden: room - 2 * survivor, survivor, ..self }
    }
}

/// The bounds that the user has set. Each generation starts at its least size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The least young generation.
    pub min_young: usize,
    /// The largest young generation.
    pub max_young: usize,
    /// The least old generation.
    pub min_old: usize,
    /// The largest heap.
    pub max_heap: usize,
}

/// New sizes, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resize {
    /// What is wanted. The collector cuts it down to what fits.
    pub sizes: Sizes,
    /// The reason, for the log.
    pub reason: &'static str,
}

/// Decides how large the spaces are.
pub trait Sizing: Send {
    /// The sizes to start with.
    fn initial(&self) -> Sizes;

    /// Called after each collection, with the sizes that are wanted so far.
    fn resize(&mut self, sizes: Sizes, outcome: &Outcome) -> Option<Resize>;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_squeezed_young_generation_keeps_its_proportions() {
        let sizes = Sizes::split(1000, 8, 77);
        assert_eq!(sizes, Sizes { eden: 800, survivor: 100, old: 77 });
        assert_eq!(sizes.within(5000), sizes);
        assert_eq!(sizes.within(500), Sizes { eden: 400, survivor: 50, old: 77 });
        assert_eq!(sizes.within(0).young(), 0);
    }
}
