//! Sizing towards goals. The first goal that is not met acts:
//!
//! 1. **Pause:** shrink each generation whose pauses are too long, unless that has made them longer.
//! 2. **Throughput:** grow each generation by its share of the cost.
//! 3. **Footprint:** shrink both.
//!
//! The old generation is resized only by a full collection, which knows the live data.

use std::time::Duration;

use super::cost::Costs;
use super::{FreeRatio, Limits, Outcome, Resize, Sizes, Sizing};
use crate::average::{PaddedAverage, Trend};

const GROW: f64 = 0.20;
const SHRINK: f64 = 0.05;
/// Added to [`GROW`] at first, so that a small heap soon finds its size.
const SUPPLEMENT: f64 = 0.80;
/// The old generation keeps at least this much room, as a share of the live data.
const LEAST_HEADROOM: f64 = 0.25;

/// What the user asks of the collector.
#[derive(Clone, Copy, Debug)]
pub struct Goals {
    /// The longest pause, if there is a bound.
    pub max_pause: Option<Duration>,
    /// The mutators should run this many times as long as the collector.
    pub time_ratio: usize,
}

/// The history of one generation.
#[derive(Clone, Copy, Debug)]
struct Generation {
    pause: PaddedAverage,
    pause_by_size: Trend,
    collections: u32,
    /// After this many collections the supplement is half as large.
    half_life: u32,
}

impl Generation {
    fn new(half_life: u32) -> Self {
        Self { pause: PaddedAverage::PAUSES, pause_by_size: Trend::new(0.1), collections: 0, half_life }
    }

    fn record(&mut self, size: usize, pause: Duration) {
        self.pause.add(pause.as_secs_f64());
        self.pause_by_size.add(size as f64, pause.as_secs_f64());
        self.collections = self.collections.saturating_add(1);
    }

    fn growth(&self) -> f64 {
        GROW + SUPPLEMENT * 0.5f64.powf(f64::from(self.collections / self.half_life))
    }
}

/// Steers the sizes by [`Goals`].
#[derive(Clone, Debug)]
pub struct AdaptiveSizing {
    limits: Limits,
    goals: Goals,
    initial: Sizes,
    /// The most that a survivor space may take from eden at present, and the bounds on that.
    survivor_cap: usize,
    survivor_cap_bounds: (usize, usize),
    free: FreeRatio,
    costs: Costs,
    young: Generation,
    old: Generation,
    survived: PaddedAverage,
}

impl AdaptiveSizing {
    /// A survivor space starts at `1 / initial_survivor_ratio` of the young generation, and may grow to
    /// `1 / min_survivor_ratio` of the largest. Both are at least 3. `free` overrules the goals.
    pub fn new(
        limits: Limits,
        goals: Goals,
        initial_survivor_ratio: usize,
        min_survivor_ratio: usize,
        free: FreeRatio,
    ) -> Self {
        let most = limits.max_young / min_survivor_ratio;
        let least = most.min(limits.max_young / initial_survivor_ratio);
        Self {
            limits,
            goals,
            initial: Sizes::split(limits.min_young, initial_survivor_ratio - 2, limits.min_old),
            survivor_cap: least,
            survivor_cap_bounds: (least, most),
            free,
            costs: Costs::NONE,
            young: Generation::new(8),
            old: Generation::new(2),
            survived: PaddedAverage::BYTES,
        }
    }

    /// The same, but a survivor space may grow to its largest size whatever that costs eden.
    pub fn with_largest_survivors(self) -> Self {
        let most = self.survivor_cap_bounds.1;
        Self { survivor_cap: most, survivor_cap_bounds: (most, most), ..self }
    }

    /// Room for what is expected to survive, as far as that is worth the loss to eden.
    fn survivor_size(&mut self, sizes: Sizes, outcome: &Outcome) -> usize {
        let turned_away = if outcome.overflowed { outcome.promoted } else { 0 };
        self.survived.add((outcome.survived + turned_away) as f64);
        if outcome.overflowed && sizes.survivor >= self.survivor_cap {
            // A byte more in each survivor space saves promoting one byte, and takes two from eden.
            let saving = self.costs.full() / outcome.promoted.max(1) as f64;
            let loss = 2.0 * self.costs.young() / sizes.eden.max(1) as f64;
            let (least, most) = self.survivor_cap_bounds;
            self.survivor_cap =
                scaled(self.survivor_cap, if saving > loss { GROW } else { -SHRINK }).clamp(least, most);
        }
        scaled(self.survived.padded() as usize, GROW).max(sizes.young() / 64).min(self.survivor_cap)
    }

    /// The share by which to change eden and the old generation, and the goal that asks for it.
    fn steer(&self, sizes: Sizes, old_used: usize) -> (f64, f64, &'static str) {
        let too_long = |generation: &Generation| {
            self.goals.max_pause.is_some_and(|goal| generation.pause.padded() > goal.as_secs_f64())
        };
        if too_long(&self.young) || too_long(&self.old) {
            let shrink = |generation: &Generation| {
                let helps = generation.pause_by_size.slope().is_none_or(|slope| slope > 0.0);
                if too_long(generation) && helps { -SHRINK } else { 0.0 }
            };
            (shrink(&self.young), shrink(&self.old), "pause goal")
        } else if self.costs.total() > 1.0 / (1.0 + self.goals.time_ratio as f64) {
            let young_share = self.costs.young() / (self.costs.young() + self.costs.full());
            (self.young.growth() * young_share, self.old.growth() * (1.0 - young_share), "throughput goal")
        } else {
            let headroom = sizes.old.saturating_sub(old_used);
            let eden_share = sizes.eden as f64 / (sizes.eden + headroom).max(1) as f64;
            (-SHRINK * eden_share, -SHRINK * (1.0 - eden_share), "footprint goal")
        }
    }
}

fn scaled(bytes: usize, change: f64) -> usize {
    (bytes as f64 * (1.0 + change)) as usize
}

impl Sizing for AdaptiveSizing {
    fn initial(&self) -> Sizes {
        self.initial
    }

    fn resize(&mut self, sizes: Sizes, outcome: &Outcome) -> Option<Resize> {
        let Limits { min_young, max_young, min_old, max_heap } = self.limits;
        self.costs.record(outcome);
        let (mut eden_change, mut old_change, mut reason) = (0.0, 0.0, "live data");
        let mut survivor = sizes.survivor;
        if !outcome.requested {
            if outcome.full {
                self.old.record(sizes.old, outcome.pause);
            } else {
                self.young.record(sizes.eden, outcome.pause);
                survivor = self.survivor_size(sizes, outcome);
            }
            (eden_change, old_change, reason) = self.steer(sizes, outcome.old_used);
        }
        // Only the pause goal may take eden below the size that it started with.
        let least_young = if self.goals.max_pause.is_some() { min_young / 16 } else { min_young };
        let least_eden = least_young.saturating_sub(2 * survivor).max(least_young / 3);
        let eden =
            scaled(sizes.eden, eden_change).max(least_eden).min(max_young.saturating_sub(2 * survivor));
        let mut old = sizes.old;
        if outcome.full {
            old = scaled(old, old_change).max(scaled(outcome.old_used, LEAST_HEADROOM));
            old = self.free.capacity(old, outcome.old_used).clamp(min_old, max_heap);
        }
        let wanted = Sizes { eden, survivor, old };
        (wanted != sizes).then_some(Resize { sizes: wanted, reason })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: usize = 1 << 20;
    const LIMITS: Limits =
        Limits { min_young: 16 * MB, max_young: 300 * MB, min_old: 32 * MB, max_heap: 900 * MB };

    fn sizing(max_pause_ms: Option<u64>) -> AdaptiveSizing {
        let goals = Goals { max_pause: max_pause_ms.map(Duration::from_millis), time_ratio: 99 };
        AdaptiveSizing::new(LIMITS, goals, 8, 3, FreeRatio::new(0, 100))
    }

    fn replay(
        sizing: &mut AdaptiveSizing,
        mut sizes: Sizes,
        rounds: usize,
        program: impl Fn(Sizes) -> Outcome,
    ) -> Sizes {
        for _ in 0..rounds {
            sizes = sizing.resize(sizes, &program(sizes)).map_or(sizes, |resize| resize.sizes);
            assert!(sizes.young() <= LIMITS.max_young);
        }
        sizes
    }

    #[test]
    fn eden_grows_until_throughput_is_met_and_shrinks_when_the_load_falls() {
        let mut sizing = sizing(None);
        let first = sizing.initial();
        let busy = replay(&mut sizing, first, 200, |sizes| Outcome::young(1, (sizes.eden / MB) as u64));
        assert!((85 * MB..130 * MB).contains(&busy.eden), "{busy:?}");
        assert_eq!(busy.old, first.old);
        let idle = replay(&mut sizing, busy, 200, |_| Outcome::young(1, 10_000));
        assert_eq!(idle.young(), LIMITS.min_young);
    }

    #[test]
    fn the_pause_goal_outranks_throughput() {
        let program = |sizes: Sizes| Outcome::young((sizes.eden / MB) as u64, 1);
        let (mut bounded, mut unbounded) = (sizing(Some(5)), sizing(None));
        let first = bounded.initial();
        assert!(replay(&mut bounded, first, 300, program).eden < 8 * MB);
        assert_eq!(replay(&mut unbounded, first, 300, program).young(), LIMITS.max_young);
    }

    #[test]
    fn survivor_spaces_grow_to_hold_what_overflowed() {
        let mut sizing = sizing(None);
        let first = sizing.initial();
        let sizes = replay(&mut sizing, first, 30, |sizes| {
            let survived = sizes.survivor.min(10 * MB);
            let promoted = 10 * MB - survived;
            Outcome { survived, promoted, overflowed: promoted > 0, ..Outcome::young(1, 50) }
        });
        assert!((10 * MB..13 * MB).contains(&sizes.survivor), "{sizes:?}");
    }

    #[test]
    fn survivor_spaces_take_from_eden_only_while_full_collections_are_the_greater_cost() {
        let survivor_after = |full_ms| {
            let mut sizing = sizing(None);
            let mut sizes = sizing.initial();
            for _ in 0..20 {
                sizes = replay(&mut sizing, sizes, 3, |sizes| {
                    let survived = sizes.survivor;
                    Outcome {
                        survived,
                        promoted: 150 * MB - survived,
                        overflowed: true,
                        ..Outcome::young(50, 50)
                    }
                });
                sizes = replay(&mut sizing, sizes, 1, |_| Outcome::full(full_ms, 50, 150 * MB));
            }
            sizes.survivor
        };
        assert_eq!(survivor_after(60), LIMITS.max_young / 8);
        assert_eq!(survivor_after(2000), LIMITS.max_young / 3);
    }

    #[test]
    fn a_requested_collection_only_makes_room_for_the_live_data() {
        let mut sizing = sizing(None);
        let first = sizing.initial();
        let requested = |live| Outcome { requested: true, ..Outcome::full(900, 1, live) };
        assert_eq!(sizing.resize(first, &requested(MB)), None);
        assert_eq!(sizing.resize(first, &requested(40 * MB)).unwrap().sizes, Sizes { old: 50 * MB, ..first });
    }
}
