//! The size of a nursery that takes its memory from the mature space's blocks.

use super::Census;
use crate::average::PaddedAverage;

/// Decides how much is allocated between young collections, and when one must cover the whole heap.
pub trait Nursery: Send {
    /// Tells that a young collection kept `survived` of the `allocated` bytes.
    fn collected_young(&mut self, allocated: usize, survived: usize);

    /// Tells that mutators have filled only `filled` of the `taken` bytes, since their objects did not fit the holes.
    fn filled(&mut self, filled: usize, taken: usize);

    /// Tells what a trace of the whole heap has left.
    fn collected_fully(&mut self, heap: &Census);

    /// The share of new objects that is expected to survive, from 0 to 1.
    fn survival(&self) -> f64;

    /// The bytes that mutators may take before the next collection.
    fn size(&self, heap: &Census) -> usize;

    /// Whether so little is left after a young collection that the mature objects must be collected too.
    fn is_starved(&self, heap: &Census) -> bool;
}

/// Appel's nursery ("Simple Generational Garbage Collection and Fast Allocation", 1989): all the free memory, less
/// a reserve to copy the survivors into.
#[derive(Clone, Copy, Debug)]
pub struct FlexibleNursery {
    /// The largest nursery.
    pub max_bytes: usize,
    /// The most bytes that one collection should find alive.
    pub max_survivors: usize,
    /// The mature objects are collected once less than this percentage is left of the room that the last full
    /// collection made.
    pub full_percent: usize,
    /// Whether the reserve is for the predicted survivors only, and not for the whole nursery.
    pub predicts_reserve: bool,
    survival: PaddedAverage,
    has_history: bool,
    /// The share of the free memory that the last nursery's objects fitted into.
    usable: f64,
    room_after_full: Option<usize>,
}

impl FlexibleNursery {
    /// The least reserve, as a share of the nursery. Survivors that overflow it stay where they are.
    const LEAST_RESERVE: f64 = 0.03;

    /// A nursery with no bound but the free memory.
    pub fn new(full_percent: usize, predicts_reserve: bool) -> Self {
        Self {
            max_bytes: usize::MAX,
            max_survivors: usize::MAX,
            full_percent,
            predicts_reserve,
            survival: PaddedAverage::new(0.3, 2.0),
            has_history: false,
            usable: 1.0,
            room_after_full: None,
        }
    }
}

impl Nursery for FlexibleNursery {
    fn collected_young(&mut self, allocated: usize, survived: usize) {
        if allocated != 0 {
            self.survival.add((survived as f64 / allocated as f64).min(1.0));
            self.has_history = true;
        }
    }

    fn filled(&mut self, filled: usize, taken: usize) {
        self.usable = if filled < taken { filled as f64 / taken as f64 } else { 1.0 };
    }

    fn collected_fully(&mut self, heap: &Census) {
        self.usable = 1.0;
        self.room_after_full = Some(heap.available());
    }

    fn survival(&self) -> f64 {
        if self.has_history { self.survival.padded().min(1.0) } else { 1.0 }
    }

    fn size(&self, heap: &Census) -> usize {
        let reserve =
            if self.predicts_reserve { (self.survival() + Self::LEAST_RESERVE).min(1.0) } else { 1.0 };
        let fitting = heap.available() as f64 / (1.0 + reserve);
        let bounded = self.max_survivors as f64 / self.survival();
        (fitting.min(bounded) as usize).min(self.max_bytes)
    }

    fn is_starved(&self, heap: &Census) -> bool {
        let unusable = (heap.holes as f64 * (1.0 - self.usable)) as usize;
        heap.available().saturating_sub(unusable) * 100
            <= self.room_after_full.unwrap_or(heap.capacity) * self.full_percent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn using(used: usize) -> Census {
        Census { capacity: 10_000, used, ..Census::default() }
    }

    #[test]
    fn the_reserve_shrinks_to_the_survivors_only_if_it_is_predicted() {
        let sizes = [false, true].map(|predicts| {
            let mut nursery = FlexibleNursery::new(20, predicts);
            let first = nursery.size(&using(2000));
            (0..20).for_each(|_| nursery.collected_young(1000, 220));
            (first, nursery.size(&using(2000)) / 100)
        });
        assert!(matches!(sizes, [(4000, 40), (4000, 63..=64)]), "{sizes:?}");
    }

    #[test]
    fn the_bound_on_survivors_allows_a_larger_nursery_when_few_survive() {
        let mut nursery = FlexibleNursery { max_survivors: 100, ..FlexibleNursery::new(20, true) };
        assert_eq!(nursery.size(&using(0)), 100);
        (0..30).for_each(|_| nursery.collected_young(1000, 50));
        assert!((1990..=2000).contains(&nursery.size(&using(0))));
    }

    #[test]
    fn holes_that_nothing_fits_are_no_room() {
        let (mut nursery, heap) = (FlexibleNursery::new(20, true), Census { holes: 3000, ..using(7000) });
        assert!(!nursery.is_starved(&heap));
        nursery.filled(100, 3000);
        assert!(nursery.is_starved(&heap) && !nursery.is_starved(&using(7000)));
    }

    #[test]
    fn starvation_is_measured_against_what_a_full_collection_frees() {
        let mut nursery = FlexibleNursery::new(20, true);
        assert_eq!([7900, 8100].map(|used| nursery.is_starved(&using(used))), [false, true]);
        nursery.collected_fully(&using(9000));
        assert_eq!([9700, 9900].map(|used| nursery.is_starved(&using(used))), [false, true]);
    }
}
