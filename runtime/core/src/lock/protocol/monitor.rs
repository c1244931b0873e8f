//! A heavyweight lock: one word of state, an entry queue and a wait set.
//!
//! ```text
//!          inflate               enter              wait
//!   FREE ----------> owned <--------------> not owned      owner --------> wait set
//!    ^                           exit          |             ^                | notify
//!    +-----------------------------------------+             | enter          v
//!         deflate: no owner and no pin                      heir <------- entry queue
//!                                                                 exit: first in line
//! ```
//!
//! Monitors are reused but never freed, so a thread may reach one through a stale header. It therefore
//! enters or pins the monitor first, which keeps it from deflating, and then checks whose it is.
//!
//! An exit does not hand the lock over: it wakes an heir, who competes for it. While the entry queue is not
//! empty, either `WAKE` is set or an heir is on its way, and will set it. So a busy lock has one thread
//! waking at a time, and most exits make no system call.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::mark::MAX_THREAD;
use super::parker::{INTERRUPT, Parker, TURN};
use super::{Host, Objects};
use crate::sync::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sync::{AtomicU32, AtomicU64, Mutex, back_off_until};
use crate::{Activity, ObjRef, RootSlot, Transition, Woken};

const OWNER: u64 = MAX_THREAD as u64;
/// The next exit must wake an heir.
const WAKE: u64 = 1 << 30;
/// The monitor is no object's, or is just being tied to or untied from one.
const FREE: u64 = 1 << 31;
const ONE_PIN: u64 = 1 << 32;

/// The bounds of a monitor's spin, in rounds of back-off.
const SPIN_ROUNDS: (u32, u32) = (1, 4);

#[derive(Default)]
struct Queues {
    entering: VecDeque<Arc<Parker>>,
    waiting: VecDeque<Arc<Parker>>,
}

pub(crate) struct Monitor {
    state: AtomicU64,
    pub(crate) object: RootSlot,
    /// The object's hash, or 0.
    pub(crate) hash: AtomicU32,
    /// Grows when spinning wins the lock and shrinks when it does not. A lost update does no harm.
    spin_rounds: std::sync::atomic::AtomicU32,
    queues: Mutex<Queues>,
}

/// Keeps a monitor tied to its object. Whoever holds one over a safepoint also holds the object in a root.
pub(crate) struct Pin<'a> {
    monitor: &'a Monitor,
    pub(crate) index: u32,
}

impl Deref for Pin<'_> {
    type Target = Monitor;

    fn deref(&self) -> &Monitor {
        self.monitor
    }
}

impl Drop for Pin<'_> {
    fn drop(&mut self) {
        self.monitor.state.fetch_sub(ONE_PIN, Release);
    }
}

impl Monitor {
    pub(super) fn free() -> Self {
        Self {
            state: AtomicU64::new(FREE),
            object: RootSlot::default(),
            hash: AtomicU32::new(0),
            spin_rounds: 0.into(),
            queues: Mutex::default(),
        }
    }

    /// Gives a free monitor to an object whose lock `owner` holds.
    pub(super) fn tie(
        &self,
        objects: &impl Objects,
        index: u32,
        object: ObjRef,
        owner: u32,
        hash: u32,
    ) -> Pin<'_> {
        objects.replace(&self.object, Some(object));
        self.hash.store(hash, Relaxed);
        self.spin_rounds.store(SPIN_ROUNDS.1, Relaxed);
        self.state.swap(ONE_PIN | u64::from(owner), AcqRel);
        Pin { monitor: self, index }
    }

    /// Frees the monitor if it is idle, and returns its object and that object's hash.
    pub(super) fn untie(&self, objects: &impl Objects) -> Option<(ObjRef, u32)> {
        self.state.compare_exchange(0, FREE, Acquire, Relaxed).ok()?;
        let object = objects.replace(&self.object, None).expect("a monitor in use has an object");
        Some((object, self.hash.load(Relaxed)))
    }

    /// Pins the monitor, if it is `object`'s.
    pub(super) fn pin(&self, objects: &impl Objects, index: u32, object: ObjRef) -> Option<Pin<'_>> {
        self.state
            .try_update(Acquire, Relaxed, |state| (state & FREE == 0).then_some(state + ONE_PIN))
            .ok()?;
        // Dropping this takes the pin back, if the monitor has gone to another object.
        let pin = Pin { monitor: self, index };
        self.is_of(objects, object).then_some(pin)
    }

    /// The answer lasts only for a thread that owns or pins the monitor.
    #[inline]
    pub(super) fn is_of(&self, objects: &impl Objects, object: ObjRef) -> bool {
        objects.names(&self.object, object)
    }

    /// The owner's number, or 0.
    #[inline]
    pub(crate) fn owner(&self) -> u32 {
        (self.state.load(Acquire) & OWNER) as u32
    }

    /// How many threads sleep until they may enter, and how many until they are notified.
    pub(crate) fn queue_lengths(&self) -> (usize, usize) {
        let queues = self.queues.lock();
        (queues.entering.len(), queues.waiting.len())
    }

    #[inline]
    pub(super) fn try_enter(&self, thread: u32) -> bool {
        let enter = |state| (state & (OWNER | FREE) == 0).then_some(state | u64::from(thread));
        self.state.try_update(Acquire, Relaxed, enter).is_ok()
    }

    #[inline]
    pub(super) fn exit(&self, thread: u32) {
        if self.state.fetch_sub(thread.into(), Release) & WAKE != 0 {
            self.wake_heir();
        }
    }

    /// The monitor may be another object's by now. An heir that is woken too early only queues again.
    #[cold]
    fn wake_heir(&self) {
        let mut queues = self.queues.lock();
        if self.state.fetch_and(!WAKE, Relaxed) & WAKE != 0
            && let Some(heir) = queues.entering.pop_front()
        {
            drop(queues);
            heir.raise(TURN);
        }
    }

    /// The owner moves up to `most` threads from the wait set to the entry queue, where they sleep on.
    pub(super) fn notify(&self, most: usize) {
        let Queues { entering, waiting } = &mut *self.queues.lock();
        if !waiting.is_empty() {
            let notified = waiting.drain(..most.min(waiting.len()));
            entering.extend(notified.inspect(|parker| parker.set_activity(Activity::Blocked)));
            self.state.fetch_or(WAKE, Relaxed);
        }
    }
}

impl Pin<'_> {
    /// Spins for the lock, skipping the rounds of back-off before `first`.
    pub(super) fn spin(&self, thread: u32, first: u32) -> bool {
        let rounds = self.spin_rounds.load(Relaxed);
        let won = back_off_until(first..rounds.max(first + 1), || self.try_enter(thread));
        let next = if won { rounds + 1 } else { rounds - 1 };
        self.spin_rounds.store(next.clamp(SPIN_ROUNDS.0, SPIN_ROUNDS.1), Relaxed);
        won
    }

    /// Joins the entry queue, unless the monitor has no owner. An heir keeps its place at the head.
    fn enqueue(&self, parker: &Arc<Parker>, is_heir: bool) -> bool {
        let entering = &mut self.queues.lock().entering;
        let ask = |state| (state & OWNER != 0).then_some(state | WAKE);
        let owned = self.state.try_update(Relaxed, Relaxed, ask).is_ok();
        if owned {
            parker.set_activity(Activity::Blocked);
            entering.insert(if is_heir { 0 } else { entering.len() }, parker.clone());
        }
        owned
    }

    fn await_turn(host: &impl Host) {
        let (me, start) = (host.me(), Instant::now());
        host.in_safe_region(|| me.parker.sleep(TURN, None));
        me.parker.take(TURN);
        me.count_since(Transition::Block, start);
    }

    /// Enters, however long it takes. Only a running thread enters, so a stopped world has no owner in doubt.
    pub(super) fn enter(&self, host: &impl Host, mut is_heir: bool) {
        let me = host.me();
        while !self.try_enter(me.number) {
            if self.enqueue(&me.parker, is_heir) {
                Self::await_turn(host);
                is_heir = true;
                if self.try_enter(me.number) || self.spin(me.number, 0) {
                    break;
                }
            }
        }
        if is_heir && !self.queues.lock().entering.is_empty() {
            self.state.fetch_or(WAKE, Relaxed);
        }
        me.parker.set_activity(Activity::Running);
    }

    /// The owner exits, sleeps in the wait set, and enters again. A thread that is notified says so even if
    /// it is also interrupted or out of time, so no notification is lost.
    pub(super) fn wait(&self, host: &impl Host, limit: Option<Duration>) -> Woken {
        let (me, start) = (host.me(), Instant::now());
        let parker = &me.parker;
        parker.set_activity(if limit.is_some() { Activity::TimedWaiting } else { Activity::Waiting });
        self.queues.lock().waiting.push_back(parker.clone());
        self.exit(me.number);
        host.in_safe_region(|| parker.sleep(TURN | INTERRUPT, limit));
        me.count_since(Transition::Wait, start);

        let woken = if parker.take(TURN) {
            Woken::Notified
        } else if !self.leave_wait_set(parker) {
            Self::await_turn(host);
            Woken::Notified
        } else if parker.is_raised(INTERRUPT) {
            Woken::Interrupted
        } else {
            Woken::TimedOut
        };
        self.enter(host, woken == Woken::Notified);
        woken
    }

    fn leave_wait_set(&self, parker: &Arc<Parker>) -> bool {
        let waiting = &mut self.queues.lock().waiting;
        let place = waiting.iter().position(|waiter| Arc::ptr_eq(waiter, parker));
        place.and_then(|place| waiting.remove(place)).is_some()
    }
}
