//! Identity hashes. A hash lives in the header of an unlocked object, in the owner's record of a lightweight
//! lock, and in the monitor of a heavyweight one. A biased object has none.
//!
//! ```text
//!             lock                 inflate                  owner: exit, wait, hash
//!   header <--------> record ------------------> record, ----------------------------> monitor
//!     ^      unlock                       monitor says DISPLACED    other: handshake      |
//!     +-----------------------------------------------------------------------------------+
//!                                       deflate
//! ```

use super::locker::{Locker, Subject};
use super::mark::Mark;
use super::monitor::{DISPLACED, Pin};
use super::{Host, bias, slow};
use crate::sync::Ordering::{AcqRel, Acquire, Relaxed};
use crate::{ObjRef, Transition};

/// The hash, if there is one and it is not in another thread's record.
#[inline(always)]
pub(crate) fn existing(host: &impl Host, object: ObjRef) -> Option<u32> {
    match Mark::of(host.header(object).load(Relaxed)) {
        Mark::Unlocked { hash } => (hash != 0).then_some(hash),
        Mark::Biased { .. } => None,
        Mark::Lightweight { .. } | Mark::Heavyweight { .. } => existing_of_locked(host, object),
    }
}

#[inline(never)]
fn existing_of_locked(host: &impl Host, object: ObjRef) -> Option<u32> {
    loop {
        let hash = match Mark::of(host.header(object).load(Acquire)) {
            Mark::Unlocked { hash } => hash,
            Mark::Biased { .. } | Mark::Lightweight { hashed: false, .. } => 0,
            Mark::Lightweight { .. } => DISPLACED,
            Mark::Heavyweight { monitor } => match host.monitors().pin(monitor, object) {
                Some(pin) => pin.hash.load(Relaxed),
                None => continue,
            },
        };
        return match hash {
            0 => None,
            DISPLACED => host.me().records.displaced_hash(object),
            hash => Some(hash),
        };
    }
}

/// The hash, which is chosen now if there is none.
pub(crate) fn assign(host: &impl Host, object: ObjRef) -> u32 {
    let (me, subject) = (host.me(), host.me().work_on(object));
    loop {
        let object = subject.get();
        let cell = host.header(object);
        let header = cell.load(Acquire);
        match Mark::of(header) {
            Mark::Unlocked { hash: hash @ 1.. } => return hash,
            Mark::Biased { .. } if bias::owner(host, header).is_some() => bias::revoke(host, &subject),
            mark @ (Mark::Unlocked { .. } | Mark::Biased { .. }) => {
                let hash = me.new_hash();
                if cell
                    .compare_exchange(header, Mark::Unlocked { hash }.onto(header), AcqRel, Relaxed)
                    .is_ok()
                {
                    me.count(Transition::Hash);
                    if mark != Mark::PLAIN {
                        me.count(Transition::DropBias);
                    }
                    return hash;
                }
            }
            Mark::Lightweight { .. } | Mark::Heavyweight { .. } => {
                if let Some(pin) = slow::monitor_of(host, object, Transition::InflateOnHash) {
                    return assign_in_monitor(host, &pin, &subject);
                }
            }
        }
    }
}

fn assign_in_monitor(host: &impl Host, pin: &Pin<'_>, subject: &Subject<'_>) -> u32 {
    loop {
        // Read first: once the first owner has gone, the hash that it left behind is visible.
        let owner = pin.owner();
        match pin.hash.load(Relaxed) {
            0 => {
                if pin.hash.compare_exchange(0, host.me().new_hash(), Relaxed, Relaxed).is_ok() {
                    host.me().count(Transition::Hash);
                }
            }
            DISPLACED => host.with_stopped(owner, |owner| {
                owner.inspect(|owner| recover(pin, owner, subject.get()));
            }),
            hash => return hash,
        }
    }
}

/// Copies the hash from the record of `owner`, which is the caller or is stopped, if it is still there.
pub(super) fn recover(pin: &Pin<'_>, owner: &Locker, object: ObjRef) {
    if let Some(hash) = owner.records.displaced_hash(object) {
        pin.hash.store(hash, Relaxed);
    }
}
