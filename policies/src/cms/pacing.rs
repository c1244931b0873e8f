//! What mutators give up when the old generation may fill before its marking ends. See [`crate::pacing`].

use crate::pacing::{Race, Unpaced, remaining_work};

/// Sets the pace of a marking. It is asked only while the next young collection may not find room. Many mutators ask at once.
pub trait Pacing: Send + Sync {
    /// The work that a mutator must do before it takes more of eden.
    fn assist(&self, race: &Race) -> usize;

    /// Whether to finish the marking in a pause, now that room has run out. If not, the heap is compacted.
    fn finishes(&self, race: &Race) -> bool;
}

impl Pacing for Unpaced {
    fn assist(&self, _: &Race) -> usize {
        0
    }

    fn finishes(&self, _: &Race) -> bool {
        false
    }
}

/// Asks nothing of mutators during the first half of eden, and spreads the rest of the marking over the second half.
/// Background threads that will finish in time therefore get no help.
#[derive(Clone, Copy, Debug)]
pub struct LateAssists {
    /// A smaller debt is not worth a stall.
    pub least: usize,
    /// The most work in one stall.
    pub most: usize,
}

impl Pacing for LateAssists {
    fn assist(&self, race: &Race) -> usize {
        let debt = race.debt(remaining_work(race.expected, race.done_before), 0.5);
        if debt < self.least { 0 } else { debt.min(self.most) }
    }

    fn finishes(&self, race: &Race) -> bool {
        race.done >= race.expected / 4 || race.expected <= self.most
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACING: LateAssists = LateAssists { least: 10, most: 300 };

    fn race(done: usize, eden_fill: f64) -> Race {
        Race { expected: 1200, done_before: 200, done, eden_fill }
    }

    #[test]
    fn a_marking_that_is_on_time_gets_no_help() {
        assert!((0..=10).all(|tenths| PACING.assist(&race(200 + 100 * tenths, tenths as f64 / 10.0)) == 0));
    }

    #[test]
    fn mutators_finish_a_marking_that_stands_still_as_eden_fills() {
        let mut done = 200;
        let stalls = [0.25, 0.5, 0.625, 0.75, 0.875, 1.0].map(|fill| {
            let stall = PACING.assist(&race(done, fill));
            done += stall;
            stall
        });
        assert_eq!(stalls, [0, 0, 250, 250, 250, 250]);
        assert_eq!(PACING.assist(&race(200, 1.0)), 300);
        assert_eq!(Unpaced.assist(&race(200, 1.0)), 0);
    }

    #[test]
    fn a_marking_that_has_hardly_begun_is_thrown_away() {
        assert!(!PACING.finishes(&race(299, 1.0)) && PACING.finishes(&race(300, 1.0)));
        assert!(PACING.finishes(&Race { expected: 300, ..race(0, 1.0) }), "unless one stall could do it all");
        assert!(!Unpaced.finishes(&race(1200, 1.0)));
    }
}
