//! What mutators give up when the old generation may fill before its marking ends.

/// How a marking stands. Work is in units of about one object.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    /// The work that the whole marking is expected to take.
    pub expected: usize,
    /// The work done when eden was last empty.
    pub done_before: usize,
    /// The work done by now.
    pub done: usize,
    /// How full eden is, from 0 to 1.
    pub eden_fill: f64,
}

/// Is asked only while the next young collection may not find room. Many mutators ask at once.
pub trait Pacing: Send + Sync {
    /// The work that a mutator must do before it takes more of eden.
    fn assist(&self, race: &Race) -> usize;

    /// Whether to finish the marking in a pause, now that room has run out. If not, the heap is compacted.
    fn finishes(&self, race: &Race) -> bool;
}

/// HotSpot's way: mutators never mark, and a marking that is late is thrown away.
#[derive(Clone, Copy, Debug)]
pub struct Unpaced;

impl Pacing for Unpaced {
    fn assist(&self, _: &Race) -> usize {
        0
    }

    fn finishes(&self, _: &Race) -> bool {
        false
    }
}

/// Leaves the background threads the first half of eden, and spreads what they still owe over the second.
/// So threads that will be in time are never helped.
#[derive(Clone, Copy, Debug)]
pub struct LateAssists {
    /// A smaller debt is not worth a stall.
    pub least: usize,
    /// The most work in one stall.
    pub most: usize,
}

impl Pacing for LateAssists {
    fn assist(&self, race: &Race) -> usize {
        // A marking that has outrun the estimate is taken to have a quarter to go.
        let left = race.expected.saturating_sub(race.done_before).max(race.expected / 4);
        let due = race.done_before + (left as f64 * (2.0 * race.eden_fill - 1.0).max(0.0)) as usize;
        let debt = due.saturating_sub(race.done);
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
