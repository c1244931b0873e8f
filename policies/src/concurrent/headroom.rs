//! Hush's trigger, which spends room on latency only while that is free.
//!
//! A cycle that starts early reclaims less, so more cycles run. If background threads have processors to spare, the
//! program does not feel those, and the room is worth having against a surprise. If mutators do the work, every cycle is
//! their loss, and the room need only be enough that they keep half of their time.

use super::{Coverage, Ending, Occupancy, Outcome, Reason, Trigger};
use crate::average::{Average, PaddedAverage};

/// Each pair is for mutators that do all the work, and for background threads that do.
type ByWorker = (f64, f64);

/// The least and the most of its room that a cycle gets.
const LEAST_SHARE: ByWorker = (0.04, 0.35);
const MOST_SHARE: ByWorker = (0.2, 0.6);
/// How many times what the program allocates in a cycle's working time is left for it.
const MARGIN: ByWorker = (1.0, 3.0);

/// The seconds of work for each byte in use, until a cycle has been timed.
const FIRST_GUESS: f64 = 5e-10;

/// What a cycle that ends late adds to the caution, its limit, and what is left of it after one that does not.
const CAUTION_STEP: f64 = 0.1;
const MOST_CAUTION: f64 = 0.3;
const CAUTION_FADING: f64 = 0.995;

/// Starts a cycle when the free memory is down to what the program may need meanwhile.
#[derive(Clone, Copy, Debug)]
pub struct Headroom {
    /// The seconds of work in a cycle: without the old generation, and with it.
    seconds: [PaddedAverage; 2],
    has_seen: [bool; 2],
    background_share: Average,
    /// The share of the room that is added since cycles have run out of it, as large objects can make them.
    caution: f64,
    /// The heap as the last cycle ended, and what that left in use of all that it had covered.
    after: Occupancy,
    survived: usize,
}

impl Default for Headroom {
    fn default() -> Self {
        let mut background_share = Average::new(0.7);
        background_share.add(0.5);
        Self {
            seconds: [PaddedAverage::new(0.3, 1.0); 2],
            has_seen: [false; 2],
            background_share,
            caution: 0.0,
            after: Occupancy::default(),
            survived: 0,
        }
    }
}

impl Trigger for Headroom {
    fn is_due(&mut self, heap: &Occupancy, coverage: Coverage) -> Option<Reason> {
        let background = self.background_share.mean();
        let blend = |(alone, helped): ByWorker| alone + (helped - alone) * background;
        let room = Occupancy { used: self.survived, ..*heap }.free() as f64;
        let elapsed = heap.now.saturating_sub(self.after.now).as_secs_f64();
        let rate = (heap.allocated - self.after.allocated) as f64 / elapsed;
        let kind = usize::from(coverage.frees_old());
        let seconds =
            if self.has_seen[kind] { self.seconds[kind].padded() } else { heap.used as f64 * FIRST_GUESS };
        let needed = seconds * rate * blend(MARGIN);
        // If no time has passed the rate is infinite or undefined, and `min` takes the limit for both.
        let headroom =
            needed.min(room * blend(MOST_SHARE)).max(room * blend(LEAST_SHARE)) + room * self.caution;
        (heap.free() as f64 <= headroom).then_some(Reason::AllocationRate)
    }

    fn record(&mut self, outcome: &Outcome) {
        (self.after, self.survived) = (outcome.after, outcome.after.used.saturating_sub(outcome.allocated()));
        if outcome.ending == Ending::Full || outcome.cost.is_zero() {
            return;
        }
        self.caution = if outcome.ending == Ending::Late {
            (self.caution + CAUTION_STEP).min(MOST_CAUTION)
        } else {
            self.caution * CAUTION_FADING
        };
        let kind = usize::from(outcome.coverage.frees_old());
        self.background_share.add(outcome.background_cost.div_duration_f64(outcome.cost));
        self.seconds[kind].add(outcome.cost.as_secs_f64());
        self.has_seen[kind] = true;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::fixtures::*;
    use super::*;

    /// The free megabytes at the next start, after cycles of `millis` that left 20 MB alive. The program allocates a
    /// megabyte in each millisecond.
    fn free_at_start(millis: u64, is_assisted: bool) -> usize {
        let mut outcome = cycle(Coverage::Young, heap(0, 90, 90), heap(millis, 20, 90));
        outcome.cost = Duration::from_millis(millis);
        outcome.background_cost = outcome.cost * u32::from(!is_assisted);
        let mut trigger = Headroom::default();
        (0..40).for_each(|_| trigger.record(&outcome));
        let is_due = |&taken: &usize| {
            trigger.is_due(&heap(millis + taken as u64, 20 + taken, 90 + taken), Coverage::Young).is_some()
        };
        80 - (1..=80).find(is_due).unwrap()
    }

    #[test]
    fn mutators_that_do_the_work_get_the_room_to_keep_half_their_time() {
        let [least, middle, most] = [1, 10, 100].map(|millis| free_at_start(millis, true));
        assert!(
            least == 3 && (9..=10).contains(&middle) && (15..=16).contains(&most),
            "{least} {middle} {most}"
        );
    }

    #[test]
    fn background_threads_get_a_third_of_the_room_however_little_they_need() {
        let [least, most] = [1, 100].map(|millis| free_at_start(millis, false));
        assert!((27..=28).contains(&least) && (47..=48).contains(&most), "{least} {most}");
    }
}
