//! Keeping collections away from pinned objects, for collectors that cannot leave one in place. HotSpot calls this
//! the GC locker.
//!
//! ```text
//!            a thread pins                  a thread needs a collection
//!   open <--------------------> held ------------------------------------> draining
//!    ^  |     the last unpins                                                  |
//!    |  +--------------------------> collecting <------------------------------+
//!    |   a thread needs a collection     |              the last unpins
//!    +-----------------------------------+
//!              the pause has ended
//! ```
//!
//! A thread that needs a collection waits before it stops the world, so the others run on. While it waits, only
//! a thread that already has a pin gets another. The rest are refused, and need not wait either.

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
struct State {
    pins: usize,
    /// The threads that wait for a collection or run one.
    collectors: usize,
    /// How many such threads have finished.
    finished: u64,
}

#[derive(Default)]
pub(crate) struct GcLocker {
    state: Mutex<State>,
    changed: Condvar,
}

/// Refuses new pins until it is dropped.
pub(crate) struct Closed<'a> {
    locker: &'a GcLocker,
    own_pins: usize,
}

impl GcLocker {
    /// Counts a pin, unless a collection is waiting. A thread that `has_pins` keeps that one waiting anyway.
    pub(crate) fn try_pin(&self, has_pins: bool) -> bool {
        let mut state = self.state.lock();
        let allowed = has_pins || state.collectors == 0;
        state.pins += usize::from(allowed);
        allowed
    }

    pub(crate) fn unpin(&self) {
        let mut state = self.state.lock();
        state.pins -= 1;
        if state.pins == 0 {
            self.changed.notify_all();
        }
    }

    /// Waits for the end of a collection that no pin holds up, which would stop the caller in any case.
    pub(crate) fn await_imminent_collection(&self) {
        let mut state = self.state.lock();
        let finished = state.finished;
        self.changed.wait_while(&mut state, |state| {
            state.collectors != 0 && state.pins == 0 && state.finished == finished
        });
    }

    /// Announces a collection. The caller's `own_pins` do not hold it up, since that wait would never end.
    pub(crate) fn close(&self, own_pins: usize) -> Closed<'_> {
        let mut state = self.state.lock();
        state.collectors += 1;
        state.pins -= own_pins;
        if own_pins != 0 {
            self.changed.notify_all();
        }
        Closed { locker: self, own_pins }
    }
}

impl Closed<'_> {
    /// Whether no other thread has a pin.
    pub(crate) fn is_drained(&self) -> bool {
        self.locker.state.lock().pins == 0
    }

    /// Waits until no other thread has a pin.
    pub(crate) fn drain(&self) {
        self.locker.changed.wait_while(&mut self.locker.state.lock(), |state| state.pins != 0);
    }
}

impl Drop for Closed<'_> {
    fn drop(&mut self) {
        let mut state = self.locker.state.lock();
        state.collectors -= 1;
        state.finished += 1;
        state.pins += self.own_pins;
        self.locker.changed.notify_all();
    }
}
