//! Locking that may reach a safepoint, and waiting.

use std::time::{Duration, Instant};

use super::mark::Mark;
use super::monitor::{DISPLACED, Pin};
use super::parker::INTERRUPT;
use super::records::NOTHING;
use super::{Host, bias, fast};
use crate::sync::Ordering::{Acquire, Relaxed};
use crate::sync::back_off_until;
use crate::{NotOwner, ObjRef, Transition, Woken};

/// How many rounds of back-off a thread gives a lightweight lock's owner before it inflates the lock.
const LIGHTWEIGHT_SPIN_ROUNDS: u32 = 1;

/// Locks `object`. Unless `patient`, it gives up if another thread holds the lock.
pub(crate) fn enter(host: &impl Host, object: ObjRef, patient: bool) -> bool {
    let (me, subject) = (host.me(), host.me().work_on(object));
    host.records().make_room();
    loop {
        let object = subject.get();
        let header = host.header(object).load(Acquire);
        let mark = Mark::of(header);
        if !matches!(mark, Mark::Heavyweight { .. }) && fast::try_enter(host, object) {
            return true;
        }
        let pin = match mark {
            Mark::Unlocked { .. } => None,
            Mark::Biased { .. } => {
                bias::revoke(host, &subject);
                None
            }
            Mark::Lightweight { thread, .. } if thread == me.number => None,
            Mark::Lightweight { .. } if !patient => return false,
            Mark::Lightweight { .. } => {
                if back_off_until(0..LIGHTWEIGHT_SPIN_ROUNDS, || fast::try_enter(host, object)) {
                    return true;
                }
                monitor_of(host, object, Transition::InflateOnContention)
            }
            Mark::Heavyweight { monitor } => host.monitors().pin(monitor, object),
        };
        let Some(pin) = pin else { continue };
        if pin.owner() == me.number {
            host.records().push(object, NOTHING);
            return true;
        } else if patient {
            // Backing off first lets the owner take many turns for each time that its cache lines move.
            if !me.heat.spin(|first| pin.spin(me.number, first)) {
                pin.enter(host, false);
            }
            me.count(Transition::ContendedEntry);
        } else if pin.try_enter(me.number) {
            me.count(Transition::MonitorEntry);
        } else {
            return false;
        }
        host.records().push(subject.get(), Mark::Heavyweight { monitor: pin.index }.bits());
        return true;
    }
}

/// Pins `object`'s monitor, inflating a lightweight lock for `cause`. Returns `None` if the lock is neither,
/// or changed meanwhile.
pub(super) fn monitor_of(host: &impl Host, object: ObjRef, cause: Transition) -> Option<Pin<'_>> {
    let cell = host.header(object);
    let header = cell.load(Acquire);
    match Mark::of(header) {
        Mark::Heavyweight { monitor } => host.monitors().pin(monitor, object),
        Mark::Lightweight { thread, .. } => {
            let start = Instant::now();
            let pin = host.monitors().inflate(object, cell, header)?;
            host.log(cause, object, thread, host.me().count_since(cause, start));
            if host.monitors().is_sweep_due() {
                host.sweep();
            }
            Some(pin)
        }
        Mark::Unlocked { .. } | Mark::Biased { .. } => None,
    }
}

/// The thread's records stay while it waits, and describe the lock again once it has entered.
pub(crate) fn wait(host: &impl Host, object: ObjRef, limit: Option<Duration>) -> Result<Woken, NotOwner> {
    if !fast::holds(host, object) {
        return Err(NotOwner);
    }
    let me = host.me();
    if me.parker.is_raised(INTERRUPT) {
        return Ok(Woken::Interrupted);
    }
    let subject = me.work_on(object);
    bias::revoke(host, &subject);
    let pin = loop {
        if let Some(pin) = monitor_of(host, subject.get(), Transition::InflateOnWait) {
            break pin;
        }
    };
    if pin.hash.load(Relaxed) == DISPLACED {
        super::hash::recover(&pin, me, subject.get());
    }
    Ok(pin.wait(host, limit))
}

/// Notifies up to `most` threads. A lock that is not inflated has none waiting.
pub(crate) fn notify(host: &impl Host, object: ObjRef, most: usize) -> Result<(), NotOwner> {
    if !fast::holds(host, object) {
        return Err(NotOwner);
    }
    match Mark::of(host.header(object).load(Acquire)) {
        Mark::Heavyweight { monitor } => host.monitors().held(monitor).notify(most),
        Mark::Biased { .. } => bias::revoke(host, &host.me().work_on(object)),
        Mark::Lightweight { .. } | Mark::Unlocked { .. } => {}
    }
    host.me().count(Transition::Notify);
    Ok(())
}
