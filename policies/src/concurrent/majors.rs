//! When the old generation is collected.

use super::{Coverage, Occupancy, Outcome};
use crate::average::Average;

/// Chooses what each cycle of a generational collector covers.
pub trait Majors: Send {
    /// The next cycle's coverage while no old marking is under way. It is never [`Coverage::EndOld`].
    fn coverage(&self, heap: &Occupancy) -> Coverage;

    /// Whether the next cycle must complete an old marking that is under way, however much is left of it.
    fn is_urgent(&self, heap: &Occupancy) -> bool;

    /// Learns from a cycle.
    fn record(&mut self, outcome: &Outcome);
}

/// Collects the old generation once its growth has cost as much as that will. Whatever is promoted takes room from the
/// young generation, and so makes young cycles more frequent. This is the rule for renting or buying of Karlin et al.,
/// "Competitive Snoopy Caching" (Algorithmica, 1988).
#[derive(Clone, Copy, Debug)]
pub struct WhenRepaid {
    always_overlaps: bool,
    /// The background threads' share of the work, if that is to bring major cycles forward.
    background_share: Option<Average>,
    /// The old generation's size after the last major cycle.
    live: usize,
    young_seconds: Average,
    /// What a major cycle has taken for each byte that it left.
    seconds_per_byte: f64,
    /// The time in young cycles that the growth has caused.
    lost_seconds: f64,
    /// The time in the major cycle that is under way.
    major_seconds: Option<f64>,
    /// The share of the young generation that the last young cycle promoted. It fades while none runs.
    promotion: f64,
}

impl WhenRepaid {
    /// The share of the room that growth may take before a major cycle starts at any cost, and before it must end.
    const LIMITS: (f64, f64) = (0.6, 0.8);
    /// What a major cycle leaves of the share that was promoted, so that a young one is tried again in the end.
    const FADING: f64 = 0.98;
    /// A marking that takes fewer young cycles' time than this is not worth spreading over several.
    const LEAST_TO_OVERLAP: f64 = 6.0;

    /// Unless `always_overlaps`, a short major cycle marks everything at once. That traces the young generation once
    /// and not twice, and frees old garbage sooner.
    pub fn new(always_overlaps: bool) -> Self {
        Self {
            always_overlaps,
            background_share: None,
            live: 0,
            young_seconds: Average::new(0.3),
            // A first guess: marking about 30 bytes takes 10 ns.
            seconds_per_byte: 3e-10,
            lost_seconds: 0.0,
            major_seconds: None,
            promotion: 0.0,
        }
    }

    /// Starts major cycles after less growth as far as background threads do the work. The program does not feel their
    /// cost then, but it does feel a lack of room for them.
    pub fn sooner_in_background(self) -> Self {
        Self { background_share: Some(Average::new(0.7)), ..self }
    }

    /// The growth at which a major cycle starts at any cost.
    fn most_growth(&self) -> f64 {
        const IN_BACKGROUND: f64 = 0.25;
        let share = self.background_share.map_or(0.0, |share| share.mean());
        Self::LIMITS.0 + (IN_BACKGROUND - Self::LIMITS.0) * share
    }

    /// Whether most of the young generation would survive, so that a major cycle frees more in the same time. That takes
    /// the live data to be what it was.
    fn is_young_futile(&self, heap: &Occupancy, major_seconds: f64) -> bool {
        let young_garbage = heap.used.saturating_sub(heap.old) as f64 * (1.0 - self.promotion);
        let garbage = heap.used.saturating_sub(self.live) as f64;
        self.promotion > 0.5 && garbage * self.young_seconds.mean() > young_garbage * major_seconds
    }

    /// The share of what the last major cycle left free that the old generation has taken since.
    fn growth(&self, heap: &Occupancy) -> f64 {
        let room = heap.capacity.saturating_sub(self.live + heap.reserve);
        (heap.old.saturating_sub(self.live) + 1) as f64 / (room + 1) as f64
    }
}

impl Majors for WhenRepaid {
    fn coverage(&self, heap: &Occupancy) -> Coverage {
        let major_seconds = self.seconds_per_byte * heap.old as f64;
        if self.is_young_futile(heap, major_seconds) {
            return Coverage::Whole;
        }
        if self.lost_seconds <= major_seconds && self.growth(heap) < self.most_growth() {
            return Coverage::Young;
        }
        let is_long = major_seconds > Self::LEAST_TO_OVERLAP * self.young_seconds.mean();
        if (is_long || self.always_overlaps) && !self.is_urgent(heap) {
            Coverage::BeginOld
        } else {
            Coverage::Whole
        }
    }

    fn is_urgent(&self, heap: &Occupancy) -> bool {
        self.growth(heap) >= Self::LIMITS.1
    }

    fn record(&mut self, outcome: &Outcome) {
        let (seconds, Outcome { before, after, .. }) = (outcome.cost.as_secs_f64(), outcome);
        if let Some(share) = self.background_share.as_mut().filter(|_| !outcome.cost.is_zero()) {
            share.add(outcome.background_cost.div_duration_f64(outcome.cost));
        }
        self.promotion = if outcome.coverage.frees_old() {
            self.promotion * Self::FADING
        } else {
            after.old.saturating_sub(before.old) as f64 / (before.used.saturating_sub(before.old) + 1) as f64
        };
        let beyond_young = (seconds - self.young_seconds.mean()).max(0.0);
        match (outcome.coverage, &mut self.major_seconds) {
            (Coverage::Young, None) => {
                self.young_seconds.add(seconds);
                self.lost_seconds += seconds * self.growth(&outcome.before);
            }
            (Coverage::Young | Coverage::BeginOld, so_far) => *so_far.get_or_insert(0.0) += beyond_young,
            (Coverage::EndOld | Coverage::Whole, so_far) => {
                let seconds = so_far.take().map_or(seconds, |so_far| so_far + beyond_young);
                self.seconds_per_byte = seconds / outcome.after.used.max(1) as f64;
                (self.live, self.lost_seconds) = (outcome.after.old, 0.0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::*;
    use super::*;

    fn with_old(millis: u64, old: usize) -> Occupancy {
        Occupancy { old: old * MB, ..heap(millis, old, 0) }
    }

    /// How many young cycles of 1 ms follow a major one that left 20 MB, and what comes then.
    fn young_cycles(major_millis: u64, old: usize) -> (usize, Coverage) {
        let mut policy = WhenRepaid::new(false);
        policy.record(&cycle(Coverage::Whole, with_old(0, 50), with_old(major_millis, 20)));
        let mut count = 0;
        while policy.coverage(&with_old(0, old)) == Coverage::Young {
            policy.record(&cycle(Coverage::Young, with_old(0, old), with_old(1, old)));
            count += 1;
        }
        (count, policy.coverage(&with_old(0, old)))
    }

    #[test]
    fn a_major_cycle_waits_until_it_is_repaid_and_overlaps_if_it_is_long() {
        assert_eq!(young_cycles(1, 42), (8, Coverage::Whole));
        assert_eq!(young_cycles(10, 42), (77, Coverage::BeginOld));
    }

    #[test]
    fn young_cycles_that_promote_everything_are_skipped_for_a_while() {
        let mut majors = WhenRepaid::new(false);
        let (full, emptied) =
            (Occupancy { old: 10 * MB, ..heap(0, 30, 30) }, Occupancy { old: 10 * MB, ..heap(5, 10, 30) });
        majors.record(&cycle(Coverage::Young, full, Occupancy { old: 30 * MB, ..heap(5, 30, 30) }));
        let skipped = std::iter::from_fn(|| {
            majors.record(&cycle(Coverage::Whole, full, emptied));
            (majors.coverage(&full) == Coverage::Whole).then_some(())
        });
        assert_eq!(skipped.take(100).count(), 34);
    }

    #[test]
    fn a_full_old_generation_cannot_wait() {
        assert_eq!(
            [70, 90].map(|old| young_cycles(10, old)),
            [(0, Coverage::BeginOld), (0, Coverage::Whole)]
        );
    }
}
