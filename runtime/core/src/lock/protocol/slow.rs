//! Locking that may reach a safepoint, and waiting.

use std::time::{Duration, Instant};

use super::locker::{Locker, Subject};
use super::mark::Mark;
use super::monitor::Pin;
use super::parker::INTERRUPT;
use super::records::NOTHING;
use super::{Host, bias, fast};
use crate::sync::Ordering::{Acquire, Relaxed};
use crate::sync::back_off_until;
use crate::{NotOwner, ObjRef, Transition, Woken};

/// How many rounds of back-off a thread gives a lightweight lock's owner before it inflates the lock.
const LIGHTWEIGHT_SPIN_ROUNDS: u32 = 5;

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
            Mark::Lightweight { thread } if thread == me.number => None,
            Mark::Lightweight { .. } if !patient => return false,
            Mark::Lightweight { .. } => {
                let rounds = |first| first..first + LIGHTWEIGHT_SPIN_ROUNDS;
                if me.heat.spin(|first| back_off_until(rounds(first), || fast::try_enter(host, object))) {
                    return true;
                }
                monitor_of(host, &subject, Transition::InflateOnContention)
            }
            Mark::Heavyweight { monitor } => host.monitors().pin(host, monitor, object),
        };
        let Some(pin) = pin else { continue };
        if pin.owner() == me.number {
            host.records().push(subject.get(), NOTHING);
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

/// Pins the subject's monitor, inflating a lightweight lock for `cause`. Returns `None` if the lock is neither,
/// or changed meanwhile.
pub(super) fn monitor_of<'h>(
    host: &'h impl Host,
    subject: &Subject<'_>,
    cause: Transition,
) -> Option<Pin<'h>> {
    match Mark::of(host.header(subject.get()).load(Acquire)) {
        Mark::Heavyweight { monitor } => host.monitors().pin(host, monitor, subject.get()),
        Mark::Lightweight { thread } => {
            let (me, start) = (host.me(), Instant::now());
            let pin = if thread == me.number {
                inflate(host, subject.get(), me)
            } else {
                host.with_stopped(thread, |owner| inflate(host, subject.get(), owner?))
            }?;
            host.log(cause, subject.get(), thread, me.count_since(cause, start));
            if host.monitors().is_sweep_due() {
                host.sweep();
            }
            Some(pin)
        }
        Mark::Unlocked { .. } | Mark::Biased { .. } => None,
    }
}

/// Turns the lightweight lock of `owner`, which is the caller or is stopped, into a monitor that it holds. Returns
/// `None` if it has no such lock any more.
fn inflate<'h>(host: &'h impl Host, object: ObjRef, owner: &Locker) -> Option<Pin<'h>> {
    owner.records.with_displacing(object, |record, hash| {
        let pin = host.monitors().tie(host, object, owner.number, hash);
        let inflated = Mark::Heavyweight { monitor: pin.index };
        record.displaced.store(inflated.bits(), Relaxed);
        bias::set_mark(host, object, inflated);
        pin
    })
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
        if let Some(pin) = monitor_of(host, &subject, Transition::InflateOnWait) {
            break pin;
        }
    };
    Ok(pin.wait(host, limit))
}

/// Notifies up to `most` threads. A lock that is not inflated has none waiting.
pub(crate) fn notify(host: &impl Host, object: ObjRef, most: usize) -> Result<(), NotOwner> {
    if !fast::holds(host, object) {
        return Err(NotOwner);
    }
    match Mark::of(host.header(object).load(Acquire)) {
        Mark::Heavyweight { monitor } => host.monitors().get(monitor).notify(most),
        Mark::Biased { .. } => bias::revoke(host, &host.me().work_on(object)),
        Mark::Lightweight { .. } | Mark::Unlocked { .. } => {}
    }
    host.me().count(Transition::Notify);
    Ok(())
}
