//! Identity hashes. A hash lives in the header of an unlocked object, in the owner's record of a lightweight
//! lock, and in the monitor of a heavyweight one. A biased object has none.
//!
//! ```text
//!             lock               inflate
//!   header <--------> record -------------> monitor
//!     ^      unlock                            |
//!     +----------------------------------------+
//!                      deflate
//! ```

use super::mark::Mark;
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
            Mark::Biased { .. } => 0,
            Mark::Lightweight { .. } => host.me().records.with_displacing(object, |_, hash| hash)?,
            Mark::Heavyweight { monitor } => match host.monitors().pin(host, monitor, object) {
                Some(pin) => pin.hash.load(Relaxed),
                None => continue,
            },
        };
        return (hash != 0).then_some(hash);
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
                let Some(pin) = slow::monitor_of(host, &subject, Transition::InflateOnHash) else { continue };
                let hash = me.new_hash();
                if let Err(known) = pin.hash.compare_exchange(0, hash, Relaxed, Relaxed) {
                    return known;
                }
                me.count(Transition::Hash);
                return hash;
            }
        }
    }
}
