//! Starting cycles late, for mutators that assist.
//!
//! What is allocated while a cycle marks survives that cycle. So a cycle that starts with the share *s* of its room
//! still free reclaims only 1 − *s* of it, and a trigger that waits for a slow background thread ends in cycles back to
//! back, each of which reclaims half the room or less. Mutators that assist need no such head start.

use super::{Coverage, Ending, Occupancy, Outcome, Reason, Trigger};
use crate::average::{Average, PaddedAverage};

/// The most of its room that a cycle gets if mutators do all its work, and if background threads do.
const SHARES: (f64, f64) = (0.15, 0.4);
/// How much more is left than background threads have needed. Each stretch of a cycle races for only a part of it.
const MARGIN: f64 = 3.0;
/// The least share, against a burst after a quiet time.
const LEAST_SHARE: f64 = 0.04;

/// Leaves what background threads need to finish a cycle alone, but never more than a small share of the room.
#[derive(Clone, Copy, Debug)]
pub struct LateStart {
    /// What would have been allocated in a cycle that nobody assisted: without the old generation, and with it.
    needed: [PaddedAverage; 2],
    has_seen: [bool; 2],
    background_share: Average,
    /// What the last cycle left in use.
    used_after: usize,
}

impl Default for LateStart {
    fn default() -> Self {
        let needed = [PaddedAverage::new(0.3, 2.0); 2];
        Self { needed, has_seen: [false; 2], background_share: Average::new(0.5), used_after: 0 }
    }
}

impl Trigger for LateStart {
    fn is_due(&mut self, heap: &Occupancy, coverage: Coverage) -> Option<Reason> {
        let room = Occupancy { used: self.used_after, ..*heap }.free() as f64;
        let most = room * (SHARES.0 + (SHARES.1 - SHARES.0) * self.background_share.mean());
        let kind = usize::from(coverage.frees_old());
        let needed = if self.has_seen[kind] { self.needed[kind].padded() * MARGIN } else { most };
        (heap.free() as f64 <= needed.clamp(room * LEAST_SHARE, most)).then_some(Reason::AllocationRate)
    }

    fn record(&mut self, outcome: &Outcome) {
        self.used_after = outcome.after.used.saturating_sub(outcome.allocated());
        if outcome.ending == Ending::Full || outcome.cost.is_zero() {
            return;
        }
        let share = outcome.background_cost.div_duration_f64(outcome.cost);
        self.background_share.add(share);
        let (kind, capacity) = (usize::from(outcome.coverage.frees_old()), outcome.after.capacity as f64);
        let needed =
            if outcome.ending == Ending::Late { capacity } else { outcome.allocated() as f64 / share };
        // With no background work the quotient is infinite or undefined, and `min` takes the capacity for both.
        self.needed[kind].add(needed.min(capacity));
        self.has_seen[kind] = true;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::fixtures::*;
    use super::*;

    /// The free megabytes at the next start, after a cycle that left 20 MB alive while `allocated` more came.
    fn free_at_start(allocated: usize, is_assisted: bool) -> usize {
        let mut outcome = cycle(Coverage::Whole, heap(0, 90, 90), heap(10, 20 + allocated, 90 + allocated));
        if is_assisted {
            outcome.background_cost = Duration::ZERO;
        }
        let mut trigger = LateStart::default();
        trigger.record(&outcome);
        100 - (20..=100)
            .find(|&used| trigger.is_due(&heap(20, used, 200), Coverage::Whole).is_some())
            .unwrap()
    }

    #[test]
    fn background_threads_get_what_they_need_up_to_a_share_of_the_room() {
        assert_eq!([0, 10, 50].map(|allocated| free_at_start(allocated, false)), [3, 30, 32]);
    }

    #[test]
    fn mutators_that_do_all_the_work_start_latest() {
        assert_eq!([0, 50].map(|allocated| free_at_start(allocated, true)), [12, 12]);
    }
}
