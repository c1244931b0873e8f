//! Pacing: keeping a concurrent cycle ahead of allocation, by having mutators do the work that it is late with.
//!
//! Charging collector work to allocation goes back to Baker, "List Processing in Real Time on a Serial Computer"
//! (CACM 1978). Here background threads do the work, and mutators pay only for what those leave undone:
//!
//! 1. A pause sets a *quota*: the work that must be done by the time that eden is full again.
//! 2. The quota falls due as eden fills. A mutator that finds less done than is due *assists*.
//!
//! Step 2 is [`Race::debt`] for every collector. Step 1 depends on what a collector knows of its heap, and is
//! [`g1::Pacing`](crate::g1::Pacing) or [`cms::Pacing`](crate::cms::Pacing). Work is in units of about one object.

/// How a cycle stands against the mutators.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    /// The work that should be done, in all, by the time that eden is full.
    pub expected: usize,
    /// The work done when eden was last empty.
    pub done_before: usize,
    /// The work done by now.
    pub done: usize,
    /// How full eden is, from 0 to 1.
    pub eden_fill: f64,
}

impl Race {
    /// The work that is due and not done. Nothing is due until the share `grace` of eden is full, so that background
    /// threads get a head start. From then on `quota` falls due evenly.
    pub fn debt(&self, quota: usize, grace: f64) -> usize {
        let share = ((self.eden_fill - grace) / (1.0 - grace)).clamp(0.0, 1.0);
        let due = self.done_before + (quota as f64 * share) as usize;
        due.saturating_sub(self.done)
    }
}

/// The work that a cycle has yet to do. `expected` is only an estimate, and a cycle that has overrun it must still be
/// paced, so at least a quarter of the estimate is always taken to remain.
pub fn remaining_work(expected: usize, done: usize) -> usize {
    expected.saturating_sub(done).max(expected / 4)
}

/// HotSpot's way with G1 and CMS: mutators never help, and a cycle that is too slow ends in a full collection.
#[derive(Clone, Copy, Debug)]
pub struct Unpaced;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_falls_due_evenly_after_the_grace() {
        let debt =
            |done, eden_fill| Race { expected: 700, done_before: 100, done, eden_fill }.debt(600, 0.25);
        assert_eq!([0.0, 0.25, 0.625, 1.0, 1.5].map(|fill| debt(100, fill)), [0, 0, 300, 600, 600]);
        assert_eq!([debt(250, 0.625), debt(900, 1.0)], [150, 0]);
    }
}
