//! When allocation starts a cycle, in HotSpot's ways.

use std::time::Duration;

use super::{Coverage, Ending, Occupancy, Outcome};
use crate::average::Average;

/// Why a cycle starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It is the `step`th of the `steps` that start early, below `threshold` free bytes, to learn what cycles take.
    #[expect(missing_docs, reason = "the variant's line describes its fields")]
    Learning { step: usize, steps: usize, threshold: usize },
    /// Fewer than this many bytes are free.
    LowFree(usize),
    /// What is free will last no longer than a cycle takes.
    AllocationRate,
    /// More than this many bytes have been allocated since the last cycle.
    Allocated(usize),
    /// This long has passed since the last one.
    Timer(Duration),
    /// The heap is filling for the first time.
    WarmUp,
    /// The last major cycle was so long ago that another costs next to nothing.
    Proactive,
    /// The old generation's marking is complete, and only a cycle can use it.
    OldMarked,
    /// An allocation has failed.
    AllocationFailure,
}

/// Starts cycles as memory is taken. It is asked whenever mutators take a page between cycles.
pub trait Trigger: Send {
    /// Whether to start a cycle now, which would have this coverage.
    fn is_due(&mut self, heap: &Occupancy, coverage: Coverage) -> Option<Reason>;

    /// Learns from a cycle.
    fn record(&mut self, _outcome: &Outcome) {}
}

/// Shenandoah's `static` heuristic: starts below a free percentage.
#[derive(Clone, Copy, Debug)]
pub struct FreeBelow(pub usize);

impl Trigger for FreeBelow {
    fn is_due(&mut self, heap: &Occupancy, _: Coverage) -> Option<Reason> {
        let threshold = heap.percent(self.0);
        (heap.free() < threshold).then_some(Reason::LowFree(threshold))
    }
}

/// Shenandoah's `compact` heuristic: starts whenever a percentage of the heap has been allocated.
#[derive(Clone, Copy, Debug)]
pub struct AllocatedAbove {
    percent: usize,
    floor: FreeBelow,
    allocated_at_start: usize,
}

impl AllocatedAbove {
    /// It also starts when `floor` would.
    pub fn new(percent: usize, floor: FreeBelow) -> Self {
        Self { percent, floor, allocated_at_start: 0 }
    }
}

impl Trigger for AllocatedAbove {
    fn is_due(&mut self, heap: &Occupancy, coverage: Coverage) -> Option<Reason> {
        let threshold = heap.percent(self.percent);
        let is_above = heap.allocated - self.allocated_at_start > threshold;
        self.floor.is_due(heap, coverage).or(is_above.then_some(Reason::Allocated(threshold)))
    }

    fn record(&mut self, outcome: &Outcome) {
        self.allocated_at_start = outcome.before.allocated;
    }
}

/// A recent mean and standard deviation.
#[derive(Clone, Copy, Debug)]
struct Spread {
    value: Average,
    variance: Average,
}

impl Spread {
    const NONE: Self = Self { value: Average::new(0.3), variance: Average::new(0.3) };

    fn add(&mut self, sample: f64) {
        self.value.add(sample);
        self.variance.add((sample - self.value.mean()).powi(2));
    }

    fn upper(&self, deviations: f64) -> f64 {
        self.value.mean() + deviations * self.variance.mean().sqrt()
    }
}

/// The allocation rate in bytes a second, and the length of a cycle in seconds.
#[derive(Clone, Copy, Debug)]
struct History {
    rate: Spread,
    /// The time and the bytes allocated at the latest sample.
    sampled: (Duration, usize),
    /// Of the cycles that leave the old generation out, and of the others.
    seconds: [Spread; 2],
}

impl History {
    const NONE: Self = Self { rate: Spread::NONE, sampled: (Duration::ZERO, 0), seconds: [Spread::NONE; 2] };
    const SAMPLE_INTERVAL: Duration = Duration::from_millis(10);

    fn sample(&mut self, heap: &Occupancy) {
        let elapsed = heap.now.saturating_sub(self.sampled.0);
        if elapsed >= Self::SAMPLE_INTERVAL {
            self.rate.add((heap.allocated - self.sampled.1) as f64 / elapsed.as_secs_f64());
            self.sampled = (heap.now, heap.allocated);
        }
    }

    fn seconds(&mut self, coverage: Coverage) -> &mut Spread {
        &mut self.seconds[usize::from(coverage.frees_old())]
    }

    fn record(&mut self, outcome: &Outcome) {
        self.seconds(outcome.coverage).add(outcome.duration().as_secs_f64());
    }
}

/// One in a thousand samples of a normal distribution lies further than this from the mean.
const RARE: f64 = 3.29;

/// Shenandoah's `adaptive` heuristic: starts when a cycle at the recent allocation rate would use up the headroom.
#[derive(Clone, Copy, Debug)]
pub struct Adaptive {
    floor: FreeBelow,
    learning_percent: usize,
    learning_steps: usize,
    spike_percent: usize,
    cycles: usize,
    history: History,
    deviations: f64,
    /// The percentage of the heap that late cycles have added to the headroom.
    penalty: usize,
}

impl Adaptive {
    /// The first `learning_steps` cycles start below `learning_percent` free. `spike_percent` of the heap is left for
    /// a burst of allocation.
    pub fn new(
        floor: FreeBelow,
        learning_percent: usize,
        learning_steps: usize,
        spike_percent: usize,
    ) -> Self {
        let history = History::NONE;
        Self {
            floor,
            learning_percent,
            learning_steps,
            spike_percent,
            cycles: 0,
            history,
            deviations: 1.8,
            penalty: 0,
        }
    }
}

impl Trigger for Adaptive {
    fn is_due(&mut self, heap: &Occupancy, coverage: Coverage) -> Option<Reason> {
        self.history.sample(heap);
        if let Some(reason) = self.floor.is_due(heap, coverage) {
            return Some(reason);
        }
        let threshold = heap.percent(self.learning_percent);
        if self.cycles < self.learning_steps && heap.free() < threshold {
            return Some(Reason::Learning { step: self.cycles + 1, steps: self.learning_steps, threshold });
        }
        let headroom = heap.free().saturating_sub(heap.percent(self.spike_percent + self.penalty));
        let needed =
            self.history.seconds(coverage).upper(self.deviations) * self.history.rate.upper(self.deviations);
        (needed > headroom as f64).then_some(Reason::AllocationRate)
    }

    fn record(&mut self, outcome: &Outcome) {
        let (penalty, caution) = match outcome.ending {
            Ending::InTime => (-1, -0.02),
            Ending::Late => (10, 0.1),
            Ending::Full => (20, 0.2),
        };
        self.penalty = self.penalty.saturating_add_signed(penalty).min(100);
        self.deviations = (self.deviations + caution).clamp(0.32, RARE);
        if outcome.ending == Ending::InTime {
            self.cycles += 1;
            self.history.record(outcome);
        }
    }
}

/// ZGC's rule: starts when memory would run out, at a pessimistic rate, in the time that a cycle takes.
#[derive(Clone, Copy, Debug)]
pub struct TimeToExhaustion {
    spike_tolerance: f64,
    history: History,
}

impl TimeToExhaustion {
    /// It allows for `spike_tolerance` times the mean rate.
    pub fn new(spike_tolerance: f64) -> Self {
        Self { spike_tolerance, history: History::NONE }
    }
}

impl Trigger for TimeToExhaustion {
    fn is_due(&mut self, heap: &Occupancy, coverage: Coverage) -> Option<Reason> {
        self.history.sample(heap);
        if heap.used - heap.old < heap.percent(5) {
            return None;
        }
        let rate = self.history.rate;
        let rate = rate.upper(RARE) + (self.spike_tolerance - 1.0) * rate.value.mean();
        let is_close = self.history.seconds(coverage).upper(RARE) * rate > heap.free() as f64;
        is_close.then_some(Reason::AllocationRate).or(FreeBelow(5).is_due(heap, coverage))
    }

    fn record(&mut self, outcome: &Outcome) {
        self.history.record(outcome);
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::*;
    use super::*;

    /// The used megabytes at which a cycle starts, if 1 MB is allocated every 10 ms after `outcome`.
    fn start(trigger: &mut impl Trigger, outcome: Outcome) -> Option<usize> {
        trigger.record(&outcome);
        (10..=100)
            .find(|&used| trigger.is_due(&heap(10 * used as u64, used, used), Coverage::Whole).is_some())
    }

    fn cycle_of(millis: u64) -> Outcome {
        cycle(Coverage::Whole, heap(0, 0, 0), heap(millis, 0, 0))
    }

    #[test]
    fn the_fixed_heuristics_start_at_their_percentages() {
        assert_eq!(start(&mut FreeBelow(10), cycle_of(1)), Some(91));
        assert_eq!(start(&mut AllocatedAbove::new(30, FreeBelow(10)), cycle_of(1)), Some(31));
    }

    #[test]
    fn adaptive_learns_early_and_then_leaves_what_a_cycle_needs() {
        let adaptive = |steps| Adaptive::new(FreeBelow(10), 70, steps, 5);
        assert_eq!(start(&mut adaptive(5), cycle_of(10)), Some(31));
        assert_eq!(start(&mut adaptive(1), cycle_of(10)), Some(91));
        assert_eq!(start(&mut adaptive(1), cycle_of(205)), Some(75));

        let mut penalised = adaptive(1);
        penalised.record(&Outcome { ending: Ending::Full, ..cycle_of(1) });
        assert_eq!(start(&mut penalised, cycle_of(205)), Some(56));
    }

    #[test]
    fn zgc_allows_for_a_spike() {
        assert_eq!(start(&mut TimeToExhaustion::new(2.0), cycle_of(202)), Some(60));
        assert_eq!(start(&mut TimeToExhaustion::new(2.0), cycle_of(1)), Some(96));
    }
}
