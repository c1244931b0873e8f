//! Where one thread sleeps until it is signalled.
//!
//! A signal is a bit that any thread raises and only the sleeper lowers, so none is lost by coming early.
//!
//! ```text
//!             any: raise
//!    lowered ------------> raised: ends each sleep that listens for it
//!            <------------
//!            sleeper: take
//! ```

use std::time::Duration;

use crate::Activity;
use crate::sync::{AtomicU32, Condvar, Mutex, Ordering};

/// A monitor has taken the thread off its entry queue.
pub(crate) const TURN: u32 = 1;
pub(crate) const PERMIT: u32 = 2;
pub(crate) const INTERRUPT: u32 = 4;

#[derive(Default)]
pub(crate) struct Parker {
    signals: AtomicU32,
    /// For show only: it orders nothing.
    activity: std::sync::atomic::AtomicU8,
    lock: Mutex<()>,
    raised: Condvar,
}

impl Parker {
    pub(crate) fn raise(&self, signal: u32) {
        if self.signals.fetch_or(signal, Ordering::AcqRel) & signal == 0 {
            drop(self.lock.lock());
            self.raised.notify_one();
        }
    }

    #[inline]
    pub(crate) fn is_raised(&self, signals: u32) -> bool {
        self.signals.load(Ordering::Acquire) & signals != 0
    }

    /// Lowers a signal, and returns whether it was raised.
    #[inline]
    pub(crate) fn take(&self, signal: u32) -> bool {
        self.is_raised(signal) && self.signals.fetch_and(!signal, Ordering::AcqRel) & signal != 0
    }

    /// Returns once one of `signals` is raised, or `limit` has passed.
    pub(crate) fn sleep(&self, signals: u32, limit: Option<Duration>) {
        let (mut lock, lowered) = (self.lock.lock(), |_: &mut ()| !self.is_raised(signals));
        match limit {
            Some(limit) => _ = self.raised.wait_while_for(&mut lock, lowered, limit),
            None => self.raised.wait_while(&mut lock, lowered),
        }
    }

    pub(crate) fn activity(&self) -> Activity {
        Activity::ALL[usize::from(self.activity.load(Ordering::Acquire))]
    }

    pub(crate) fn set_activity(&self, activity: Activity) {
        self.activity.store(activity as u8, Ordering::Release);
    }
}
