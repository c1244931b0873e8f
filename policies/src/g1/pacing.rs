//! How much of a concurrent cycle must be done by the next pause. See [`crate::pacing`].

use crate::pacing::{Unpaced, remaining_work};

/// What a pause knows of a cycle, and of the room that is left for it.
#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// The bytes of the old generation when the cycle began.
    pub covered_bytes: usize,
    /// The units of work done so far, each about one object.
    pub work_done: usize,
    /// The bytes by which the old generation can grow before evacuation fails.
    pub headroom: usize,
    /// The bytes by which it will probably grow at the next pause.
    pub next_growth: usize,
}

/// Another name for [`Outlook`]. What mutators see between two pauses is a [`pacing::Race`](crate::pacing::Race).
pub type Race = Outlook;

/// Sets the pace of a cycle. A mutator that finds the cycle behind that pace does some of the work.
pub trait Pacing: Send {
    /// The units of work that must be done by the next pause.
    fn quota(&self, outlook: &Outlook) -> usize;

    /// Learns from a finished cycle.
    fn record(&mut self, _outlook: &Outlook) {}
}

impl Pacing for Unpaced {
    fn quota(&self, _: &Outlook) -> usize {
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
    fn quota(&self, outlook: &Outlook) -> usize {
        let expected = (outlook.covered_bytes as f64 * self.work_per_byte) as usize;
        let remaining = remaining_work(expected, outlook.work_done);
        (remaining as f64 * (outlook.next_growth as f64 / outlook.headroom.max(1) as f64).min(1.0)) as usize
    }

    fn record(&mut self, outlook: &Outlook) {
        self.work_per_byte = outlook.work_done as f64 / outlook.covered_bytes.max(1) as f64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quota_rises_as_the_headroom_goes() {
        let outlook = Outlook { covered_bytes: 8000, work_done: 1000, headroom: 1000, next_growth: 100 };
        let mut pacing = FinishInTime::default();
        pacing.record(&outlook);
        let quota = |work_done, headroom| pacing.quota(&Outlook { work_done, headroom, ..outlook });
        assert_eq!([quota(0, 1000), quota(500, 1000), quota(500, 200), quota(500, 0)], [100, 50, 250, 500]);
        assert_eq!(quota(2000, 200), 125, "a cycle that overruns its estimate is still paced");
        assert_eq!(pacing.quota(&Outlook { next_growth: 0, ..outlook }), 0);
    }
}
