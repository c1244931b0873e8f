//! Sleeping, parking and interrupting, and what a thread dump shows of them.

use std::time::Duration;

use super::Locker;
use super::protocol::Host;
use super::protocol::parker::{INTERRUPT, PERMIT};
use crate::{Mutator, ObjRef, ThreadHandle, Woken, World};

/// What a thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// None of the below. It may be in a safe region.
    Running,
    /// It sleeps until it may take a lock, perhaps again after a wait.
    Blocked,
    /// It [waits](Mutator::wait) with no limit.
    Waiting,
    /// It waits with a limit.
    TimedWaiting,
    /// It is [parked](Mutator::park) with no limit.
    Parked,
    /// It is parked with a limit.
    TimedParked,
    /// It [sleeps](Mutator::sleep).
    Sleeping,
    /// Its mutator has been dropped.
    Detached,
}

impl Activity {
    /// Every activity, in the order declared.
    pub const ALL: [Self; 8] = [
        Self::Running,
        Self::Blocked,
        Self::Waiting,
        Self::TimedWaiting,
        Self::Parked,
        Self::TimedParked,
        Self::Sleeping,
        Self::Detached,
    ];
}

pub(super) fn locked_by(locker: &Locker) -> Vec<ObjRef> {
    locker.records.with(|records| records.iter().filter_map(|record| record.object.get()).collect())
}

impl Mutator {
    fn doze(&mut self, activity: Activity, signals: u32, limit: Option<Duration>) {
        let parker = &self.me().parker;
        if !parker.is_raised(signals) {
            parker.set_activity(activity);
            self.in_safe_region(|| parker.sleep(signals, limit));
            parker.set_activity(Activity::Running);
        }
    }

    /// Sleeps until the time has passed or the thread is interrupted. It keeps its locks.
    pub fn sleep(&mut self, time: Duration) -> Woken {
        self.doze(Activity::Sleeping, INTERRUPT, Some(time));
        if self.me().parker.is_raised(INTERRUPT) { Woken::Interrupted } else { Woken::TimedOut }
    }

    /// Sleeps until the thread has a [permit](ThreadHandle::unpark), which this uses up, is interrupted or is
    /// out of time.
    pub fn park(&mut self, limit: Option<Duration>) {
        let activity = if limit.is_some() { Activity::TimedParked } else { Activity::Parked };
        self.doze(activity, PERMIT | INTERRUPT, limit);
        self.me().parker.take(PERMIT);
    }

    /// Clears the thread's interrupt flag, and returns whether it was set.
    #[inline]
    pub fn take_interrupt(&self) -> bool {
        self.me().parker.take(INTERRUPT)
    }
}

impl ThreadHandle {
    /// The thread's number in mark words and in the log. Another gets it once this one has detached.
    pub fn number(&self) -> u32 {
        self.0.locker.number
    }

    /// Gives the thread a permit, which ends its present or next [`park`](Mutator::park). Permits do not add up.
    pub fn unpark(&self) {
        self.0.locker.parker.raise(PERMIT);
    }

    /// Sets the thread's interrupt flag, which ends every wait, sleep and park until it is
    /// [taken](Mutator::take_interrupt).
    pub fn interrupt(&self) {
        self.0.locker.parker.raise(INTERRUPT);
    }

    /// Whether the thread's interrupt flag is set.
    pub fn is_interrupted(&self) -> bool {
        self.0.locker.parker.is_raised(INTERRUPT)
    }

    /// What the thread is doing.
    pub fn activity(&self) -> Activity {
        self.0.locker.parker.activity()
    }

    /// The object that the thread is blocked or waiting on.
    pub fn awaited_lock(&self, _stopped: &World<'_>) -> Option<ObjRef> {
        let awaits =
            matches!(self.activity(), Activity::Blocked | Activity::Waiting | Activity::TimedWaiting);
        self.0.locker.subject.get().filter(|_| awaits)
    }

    /// Like [`held_locks`](Self::held_locks), but with any that the thread has released to wait.
    pub fn taken_locks(&self, _stopped: &World<'_>) -> Vec<ObjRef> {
        locked_by(&self.0.locker)
    }

    /// The objects whose locks the thread holds, once for each acquisition, oldest first. One that it has
    /// released to wait is not among them.
    pub fn held_locks(&self, stopped: &World<'_>) -> Vec<ObjRef> {
        let (mut locked, awaited) = (self.taken_locks(stopped), self.awaited_lock(stopped));
        locked.retain(|&object| Some(object) != awaited);
        locked
    }
}
