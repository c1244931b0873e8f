//! The cycles that start although memory is plentiful.

use std::time::Duration;

use super::{Occupancy, Outcome, Reason};

/// A proactive cycle waits for this many times its length, so that such cycles take 2% of the time.
const PROACTIVE_SPACING: u32 = 49;
/// It also waits for this long, unless the heap has grown by a tenth.
const PROACTIVE_PATIENCE: Duration = Duration::from_secs(300);
/// How many cycles there are while the heap first fills, one for each tenth.
const WARM_UP_CYCLES: usize = 3;

/// Rules that need no allocation to fire. They are asked some times a second.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timers {
    /// The longest time from one cycle to the next.
    pub interval: Option<Duration>,
    /// The same for major cycles.
    pub major_interval: Option<Duration>,
    /// Whether major cycles run as the heap first fills, so that a trigger learns what they take.
    pub warms_up: bool,
    /// Whether major cycles run while they cost next to nothing, which keeps the heap small.
    pub is_proactive: bool,
    last_end: Duration,
    last_major: Option<Outcome>,
    majors: usize,
}

impl Timers {
    /// Whether to start a cycle now, and whether it must be major.
    pub fn is_due(&self, heap: &Occupancy) -> Option<(Reason, bool)> {
        let expired = |interval: Option<Duration>, since: Duration| {
            interval.filter(|&interval| heap.now.saturating_sub(since) >= interval).map(Reason::Timer)
        };
        let is_warming = self.warms_up
            && self.majors < WARM_UP_CYCLES
            && heap.used >= heap.percent(10) * (self.majors + 1);
        let major =
            expired(self.major_interval, self.last_major.map_or(Duration::ZERO, |last| last.after.now))
                .or(is_warming.then_some(Reason::WarmUp))
                .or(self.is_cheap(heap).then_some(Reason::Proactive));
        major
            .map(|reason| (reason, true))
            .or(expired(self.interval, self.last_end).map(|reason| (reason, false)))
    }

    fn is_cheap(&self, heap: &Occupancy) -> bool {
        let Some(last) = self.last_major.filter(|_| self.is_proactive) else { return false };
        let elapsed = heap.now.saturating_sub(last.after.now);
        let has_grown = heap.old >= last.after.old + heap.percent(10);
        (has_grown || elapsed >= PROACTIVE_PATIENCE) && elapsed >= last.duration() * PROACTIVE_SPACING
    }

    /// Learns from a cycle.
    pub fn record(&mut self, outcome: &Outcome) {
        self.last_end = outcome.after.now;
        if outcome.coverage.frees_old() {
            self.last_major = Some(*outcome);
            self.majors += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Coverage;
    use super::super::fixtures::*;
    use super::*;

    #[test]
    fn each_interval_counts_from_a_cycle_of_its_kind() {
        let [short, long] = [100, 1000].map(Duration::from_millis);
        let mut timers = Timers { interval: Some(short), major_interval: Some(long), ..Timers::default() };
        timers.record(&cycle(Coverage::Young, heap(800, 0, 0), heap(850, 0, 0)));
        let due = [900, 950, 1000].map(|millis| timers.is_due(&heap(millis, 0, 0)));
        assert_eq!(due, [None, Some((Reason::Timer(short), false)), Some((Reason::Timer(long), true))]);
    }

    #[test]
    fn warming_up_takes_three_cycles_and_proactive_ones_need_growth_or_patience() {
        let mut timers = Timers { warms_up: true, is_proactive: true, ..Timers::default() };
        for used in [10, 20, 30] {
            assert_eq!(timers.is_due(&heap(0, used - 1, 0)), None);
            assert_eq!(timers.is_due(&heap(0, used, 0)), Some((Reason::WarmUp, true)));
            timers.record(&cycle(Coverage::Whole, heap(0, 0, 0), heap(10, 0, 0)));
        }
        let is_due =
            |millis, old| timers.is_due(&Occupancy { old: old * MB, ..heap(millis, 90, 0) }).is_some();
        assert_eq!(
            [is_due(499, 10), is_due(500, 10), is_due(500, 9), is_due(300_010, 0)],
            [false, true, false, true]
        );
    }
}
