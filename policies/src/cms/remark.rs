//! When precleaning gives way to the remark.

use std::time::Duration;

/// What precleaning has come to, at the end of a pass over the cards.
#[derive(Clone, Copy, Debug, Default)]
pub struct Precleaning {
    /// The passes so far.
    pub passes: usize,
    /// The time since the first began.
    pub elapsed: Duration,
    /// The young collections since the first began.
    pub scavenges: usize,
    /// Whether one came during this pass.
    pub interrupted: bool,
    /// The work of this pass, in units of about one object.
    pub work: usize,
    /// The work of the pass before, unless a young collection has come since that began.
    pub previous_work: Option<usize>,
    /// The bytes in eden.
    pub eden_used: usize,
    /// The bytes that eden holds.
    pub eden_capacity: usize,
    /// Whether somebody waits for the cycle, or the next young collection may not find room.
    pub urgent: bool,
}

/// What follows a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Another, at once.
    Pass,
    /// Asking again, after the next pause or this long.
    Wait(Duration),
    /// The remark, for this reason.
    Remark(&'static str),
}

/// Chooses the moment of the remark.
pub trait RemarkSchedule: Send + Sync {
    /// Called after each pass, and after each wait as if that were a pass of no work.
    fn next(&mut self, precleaning: &Precleaning) -> Next;
}

/// Remarks soon after a young collection, when the fewest young objects are alive, and once further passes
/// have stopped paying. The default has no time to spend, and remarks after one pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct AfterScavenge {
    /// An eden that holds no more than this is not worth waiting out.
    pub small_eden: usize,
    /// The percentage of eden that fills between the young collection and the remark.
    pub eden_penetration: usize,
    /// A pass of less work than this is the last.
    pub least_work: usize,
    /// How long each wait is.
    pub wait: Duration,
    /// The most time.
    pub max_time: Duration,
    /// The most passes.
    pub max_passes: usize,
}

impl AfterScavenge {
    /// If the moment has been missed after this many young collections, it will be missed again.
    const MAX_SCAVENGES: usize = 3;
}

impl RemarkSchedule for AfterScavenge {
    fn next(&mut self, pass: &Precleaning) -> Next {
        let converging = pass.work >= self.least_work
            && pass.previous_work.is_none_or(|previous| pass.work < previous / 2);
        let too_early = pass.eden_used * 100 < pass.eden_capacity * self.eden_penetration;
        if pass.elapsed >= self.max_time {
            Next::Remark("the time is up")
        } else if pass.passes >= self.max_passes {
            Next::Remark("the passes are used up")
        } else if pass.scavenges > Self::MAX_SCAVENGES {
            Next::Remark("young collections come too fast")
        } else if pass.interrupted || converging {
            Next::Pass
        } else if pass.urgent {
            Next::Remark("the cycle cannot wait")
        } else if pass.scavenges == 0 && pass.eden_used <= self.small_eden {
            Next::Remark("eden is small")
        } else if pass.scavenges == 0 || too_early {
            Next::Wait(self.wait)
        } else {
            Next::Remark("eden has just been collected")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAIT: Duration = Duration::from_millis(100);
    const SCHEDULE: AfterScavenge = AfterScavenge {
        small_eden: 20,
        eden_penetration: 0,
        least_work: 100,
        wait: WAIT,
        max_time: Duration::from_secs(5),
        max_passes: 9,
    };

    fn quiet() -> Precleaning {
        Precleaning { passes: 1, work: 5, eden_used: 300, eden_capacity: 1000, ..Precleaning::default() }
    }

    fn next(pass: Precleaning) -> Next {
        { SCHEDULE }.next(&pass)
    }

    #[test]
    fn a_busy_eden_is_waited_out() {
        assert_eq!(next(quiet()), Next::Wait(WAIT));
        assert_eq!(next(Precleaning { scavenges: 1, interrupted: true, ..quiet() }), Next::Pass);
        let collected = Precleaning { scavenges: 1, ..quiet() };
        assert_eq!(next(collected), Next::Remark("eden has just been collected"));
        assert_eq!(AfterScavenge { eden_penetration: 31, ..SCHEDULE }.next(&collected), Next::Wait(WAIT));
    }

    #[test]
    fn passes_go_on_only_while_they_shrink() {
        let after = |previous_work| next(Precleaning { work: 400, previous_work, urgent: true, ..quiet() });
        assert_eq!([after(None), after(Some(1000))], [Next::Pass; 2]);
        assert_eq!(after(Some(500)), Next::Remark("the cycle cannot wait"));
    }

    #[test]
    fn every_limit_ends_the_wait() {
        for pass in [
            Precleaning { elapsed: Duration::from_secs(5), ..quiet() },
            Precleaning { passes: 9, ..quiet() },
            Precleaning { scavenges: 4, interrupted: true, ..quiet() },
            Precleaning { eden_used: 20, ..quiet() },
        ] {
            assert!(matches!(next(pass), Next::Remark(_)), "{pass:?}");
        }
    }
}
