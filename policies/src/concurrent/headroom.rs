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

/// Starts a cycle when the free memory is down to what the program may need meanwhile.
#[derive(Clone, Copy, Debug)]
pub struct Headroom {
    /// The seconds of work in a cycle: without the old generation, and with it.
    seconds: [PaddedAverage; 2],
    has_seen: [bool; 2],
    background_share: Average,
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
        let headroom = needed.min(room * blend(MOST_SHARE)).max(room * blend(LEAST_SHARE));
        (heap.free() as f64 <= headroom).then_some(Reason::AllocationRate)
    }

    fn record(&mut self, outcome: &Outcome) {
        (self.after, self.survived) = (outcome.after, outcome.after.used.saturating_sub(outcome.allocated()));
        if outcome.ending == Ending::Full || outcome.cost.is_zero() {
            return;
        }
        let kind = usize::from(outcome.coverage.frees_old());
        self.background_share.add(outcome.background_cost.div_duration_f64(outcome.cost));
        self.seconds[kind].add(outcome.cost.as_secs_f64());
        self.has_seen[kind] = true;
    }
}
