//! Keeping a concurrent cycle ahead of allocation.

/// A cycle's race against the mutators, as a pause sees it.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    /// The bytes of the old generation when the cycle began.
    pub covered_bytes: usize,
    /// The units of work done so far, each about one object.
    pub work_done: usize,
    /// The bytes by which the old generation can grow before evacuation fails.
    pub headroom: usize,
    /// The bytes by which it will probably grow at the next pause.
    pub next_growth: usize,
}

/// Sets the pace of a cycle. A mutator that finds the cycle behind it does some of the work.
pub trait Pacing: Send {
    /// The units of work that must be done by the next pause.
    fn quota(&self, race: &Race) -> usize;

    /// Learns from a finished cycle.
    fn record(&mut self, _race: &Race) {}
}

/// Mutators never help: a cycle that is too slow ends in a full collection.
#[derive(Clone, Copy, Debug)]
pub struct Unpaced;

impl Pacing for Unpaced {
    fn quota(&self, _: &Race) -> usize {
        0
    }
}

/// Spreads the remaining work over the pauses that the headroom will last for.
#[derive(Clone, Copy, Debug)]
pub struct FinishInTime {
    work_per_byte: f64,
}

impl Default for FinishInTime {
    /// Expects small objects, all live, each visited twice.
    fn default() -> Self {
        Self { work_per_byte: 2.0 / 32.0 }
    }
}

impl Pacing for FinishInTime {
    fn quota(&self, race: &Race) -> usize {
        let expected = (race.covered_bytes as f64 * self.work_per_byte) as usize;
        let remaining = expected.saturating_sub(race.work_done).max(expected / 4);
        (remaining as f64 * (race.next_growth as f64 / race.headroom.max(1) as f64).min(1.0)) as usize
    }

    fn record(&mut self, race: &Race) {
        self.work_per_byte = race.work_done as f64 / race.covered_bytes.max(1) as f64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quota_rises_as_the_headroom_goes() {
        let race = Race { covered_bytes: 8000, work_done: 1000, headroom: 1000, next_growth: 100 };
        let mut pacing = FinishInTime::default();
        pacing.record(&race);
        let quota = |work_done, headroom| pacing.quota(&Race { work_done, headroom, ..race });
        assert_eq!([quota(0, 1000), quota(500, 1000), quota(500, 200), quota(500, 0)], [100, 50, 250, 500]);
        assert_eq!(quota(2000, 200), 125, "a cycle that overruns its estimate is still paced");
        assert_eq!(pacing.quota(&Race { next_growth: 0, ..race }), 0);
    }
}
