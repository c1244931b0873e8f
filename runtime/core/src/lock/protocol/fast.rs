//! Locking and unlocking without a safepoint. [`LockLayout`](crate::LockLayout) describes the inlined
//! parts to a compiler.

use super::mark::{BITS, Mark, STATE};
use super::records::NOTHING;
use super::{Host, bias};
use crate::sync::Ordering::{AcqRel, Acquire, Relaxed};
use crate::{Header, ObjRef, Transition};

/// Locks `object`, unless that takes a wait, a revocation, more room for records or a second attempt.
#[inline(always)]
pub(crate) fn try_enter(host: &impl Host, object: ObjRef) -> bool {
    let (me, cell) = (host.me(), host.header(object));
    host.records().push_if(
        object,
        #[inline(always)]
        || {
            let header = cell.load(Acquire);
            let prototype = host.prototype(Header(header).shape()).load(Relaxed);
            if (header ^ (prototype | me.bias)) & BITS == 0 {
                Some(NOTHING)
            } else if header & STATE == Header::UNLOCKED {
                lock_lightly(host, object, header, header & BITS)
            } else {
                try_enter_otherwise(host, object, header)
            }
        },
    )
}

#[inline(always)]
fn lock_lightly(host: &impl Host, object: ObjRef, header: u64, displaced: u64) -> Option<u64> {
    let locked = Mark::Lightweight { thread: host.me().number };
    host.header(object).compare_exchange(header, locked.onto(header), AcqRel, Relaxed).ok()?;
    host.me().count(Transition::Lightweight);
    Some(displaced)
}

#[inline(never)]
fn try_enter_otherwise(host: &impl Host, object: ObjRef, header: u64) -> Option<u64> {
    let me = host.me();
    match Mark::of(header) {
        Mark::Heavyweight { monitor: index } => {
            let monitor = host.monitors().get(index);
            if !monitor.try_enter(me.number) {
                return (monitor.owner() == me.number && monitor.is_of(host, object)).then_some(NOTHING);
            }
            if !monitor.is_of(host, object) {
                monitor.exit(me.number);
                return None;
            }
            me.count(Transition::MonitorEntry);
            Some(header & BITS)
        }
        Mark::Lightweight { thread } => (thread == me.number).then_some(NOTHING),
        Mark::Biased { thread, .. } if bias::owner(host, header).is_none() => {
            let epoch = bias::epoch(host, Header(header).shape());
            if epoch == 0 {
                let displaced = lock_lightly(host, object, header, Mark::PLAIN.bits());
                return displaced.inspect(|_| me.count(Transition::DropBias));
            }
            let biased = Mark::Biased { thread: me.number, epoch }.onto(header);
            host.header(object).compare_exchange(header, biased, AcqRel, Relaxed).ok()?;
            me.count(if thread == 0 { Transition::Bias } else { Transition::Rebias });
            Some(NOTHING)
        }
        Mark::Biased { .. } | Mark::Unlocked { .. } => None,
    }
}

/// Releases the newest acquisition of `object`. Returns false if there is none.
#[inline(always)]
pub(crate) fn exit(host: &impl Host, object: ObjRef) -> bool {
    let Some(displaced) = host.records().remove(object) else { return false };
    if displaced & STATE == Header::UNLOCKED {
        bias::set_mark(host, object, Mark::of(displaced));
    } else if let Mark::Heavyweight { monitor } = Mark::of(displaced) {
        exit_monitor(host, monitor);
    }
    true
}

#[inline(never)]
fn exit_monitor(host: &impl Host, monitor: u32) {
    host.monitors().get(monitor).exit(host.me().number);
}

pub(crate) fn holds(host: &impl Host, object: ObjRef) -> bool {
    let me = host.me().number;
    match Mark::of(host.header(object).load(Acquire)) {
        Mark::Unlocked { .. } => false,
        Mark::Biased { thread, .. } => thread == me && host.records().contains(object),
        Mark::Lightweight { thread } => thread == me,
        Mark::Heavyweight { monitor } => {
            let monitor = host.monitors().get(monitor);
            monitor.owner() == me && monitor.is_of(host, object)
        }
    }
}
