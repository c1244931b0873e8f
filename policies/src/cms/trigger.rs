//! When a cycle starts.
//!
//! Time is counted in young collections. They are when the old generation fills, and unlike seconds they
//! are the same in every replay of a test.

use crate::average::PaddedAverage;

/// The old generation, between cycles.
#[derive(Clone, Copy, Debug, Default)]
pub struct OldState {
    /// The bytes that are not free.
    pub used: usize,
    /// The bytes that it holds without growing.
    pub capacity: usize,
    /// The bytes that promotions can count on, if it grows all that it can.
    pub usable: usize,
    /// The bytes that it has taken in since the latest initial mark or compaction.
    pub grown: usize,
    /// The bytes that a young collection is expected to add, at worst.
    pub growth: usize,
}

/// What happened between the initial mark and the earliest moment for the remark.
#[derive(Clone, Copy, Debug)]
pub struct CycleHistory {
    /// How often eden filled: a fraction, for a short marking.
    pub edens: f64,
    /// The bytes that the old generation took in.
    pub grown: usize,
    /// Whether the marking ran out of room, and so would have taken longer.
    pub late: bool,
}

/// Starts cycles.
pub trait Trigger: Send + Sync {
    /// Why a cycle should start now, if it should. Asked whenever the old generation has grown.
    fn reason(&self, old: &OldState) -> Option<&'static str>;

    /// Learns from a marking.
    fn record(&mut self, _cycle: &CycleHistory) {}
}

/// Starts a cycle whenever more than this percentage of the capacity is used.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy(pub usize);

impl Occupancy {
    /// The threshold at which `trigger_ratio` percent of the `min_free` percent has been used up.
    pub fn from_ratios(min_free: usize, trigger_ratio: usize) -> Self {
        Self(100 - min_free + trigger_ratio * min_free / 100)
    }
}

impl Trigger for Occupancy {
    fn reason(&self, old: &OldState) -> Option<&'static str> {
        (old.used * 100 > old.capacity * self.0).then_some("occupancy")
    }
}

/// Also starts a cycle at the last young collection from which it is likely to end in time.
#[derive(Clone, Copy, Debug)]
pub struct Predictive {
    occupancy: Occupancy,
    /// Holds until a marking has been measured.
    bootstrap: Option<Occupancy>,
    edens: PaddedAverage,
    grown: PaddedAverage,
}

impl Predictive {
    /// A trigger with no history.
    pub fn new(occupancy: Occupancy, bootstrap: Occupancy) -> Self {
        let average = PaddedAverage::new(0.4, 1.0);
        Self { occupancy, bootstrap: Some(bootstrap), edens: average, grown: average }
    }

    /// The room that a cycle needs if it is put off by one young collection: for that one, for those during
    /// the marking, and half of one to spare.
    fn needed(&self, old: &OldState) -> f64 {
        let growth = old.growth as f64;
        1.5 * growth + (growth * self.edens.padded()).max(1.25 * self.grown.padded())
    }
}

impl Trigger for Predictive {
    fn reason(&self, old: &OldState) -> Option<&'static str> {
        // A generation that is full of live objects would otherwise be marked over and over.
        if old.grown * 8 <= old.usable.min(old.capacity.saturating_sub(old.used)) {
            return None;
        }
        let bootstrap = || self.bootstrap?.reason(old).map(|_| "bootstrap occupancy");
        let predicted = || ((old.usable as f64) < self.needed(old)).then_some("predicted to fill");
        self.occupancy.reason(old).or_else(bootstrap).or_else(predicted)
    }

    fn record(&mut self, cycle: &CycleHistory) {
        self.bootstrap = None;
        self.edens.add(cycle.edens + if cycle.late { 1.0 } else { 0.0 });
        self.grown.add(cycle.grown as f64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn old(used: usize, growth: usize) -> OldState {
        OldState { used, capacity: 1000, usable: 1000 - used, grown: used, growth }
    }

    /// The occupancy at which a cycle starts, after markings like `cycle`.
    fn start(cycle: CycleHistory, growth: usize) -> (usize, &'static str) {
        let mut trigger = Predictive::new(Occupancy(92), Occupancy(50));
        (0..3).for_each(|_| trigger.record(&cycle));
        (0..1000).find_map(|used| Some((used, trigger.reason(&old(used, growth))?))).unwrap()
    }

    #[test]
    fn the_default_ratios_give_92_percent() {
        let trigger = Occupancy::from_ratios(40, 80);
        assert_eq!([920, 921].map(|used| trigger.reason(&old(used, 500))), [None, Some("occupancy")]);
    }

    #[test]
    fn the_first_cycle_starts_early() {
        let trigger = Predictive::new(Occupancy(92), Occupancy(50));
        assert_eq!([500, 501].map(|used| trigger.reason(&old(used, 0))), [None, Some("bootstrap occupancy")]);
    }

    #[test]
    fn slower_marking_and_faster_growth_start_cycles_sooner() {
        let cycle = CycleHistory { edens: 0.5, grown: 0, late: false };
        assert_eq!(start(cycle, 10), (921, "occupancy"));
        assert_eq!(start(cycle, 100), (801, "predicted to fill"));
        assert_eq!(start(CycleHistory { edens: 2.5, ..cycle }, 100).0, 601);
        assert_eq!(start(CycleHistory { late: true, ..cycle }, 100).0, 701);
        assert_eq!(start(CycleHistory { grown: 200, ..cycle }, 0).0, 751);
    }

    #[test]
    fn a_full_generation_that_does_not_grow_is_left_alone() {
        let trigger = Predictive::new(Occupancy(92), Occupancy(50));
        let reasons = [0, 5, 6].map(|grown| trigger.reason(&OldState { grown, ..old(960, 0) }));
        assert_eq!(reasons, [None, None, Some("occupancy")]);
    }
}
