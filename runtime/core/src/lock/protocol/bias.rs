//! Revoking biases.
//!
//! A bias is in force while it names a thread and its shape's epoch. That thread then locks and unlocks with
//! no write that others see, so only it, or a thread that has stopped it, may change the header.
//!
//! ```text
//!                    one object: its owner stopped     whole shape: everyone stopped
//!                                                      bulk rebias        bulk revoke
//!   held             lightweight                       biased, new epoch  lightweight
//!   not held         unlocked                          expired            expired
//!   the prototype    unchanged                         new epoch          unlocked
//! ```
//!
//! An expired bias is left in its header. Nobody holds that lock, so any thread may replace it.

use std::time::Instant;

use super::Host;
use super::locker::{Locker, Subject};
use super::mark::Mark;
use super::records::Record;
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::{Header, ObjRef, ShapeId, Transition};

/// What to do about a bias that is in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// Revoke that one.
    Revoke,
    /// Also let every bias of the shape expire whose lock is not held.
    BulkRebias,
    /// Revoke every bias of the shape, and grant no more.
    BulkRevoke,
}

/// A shape's epoch, or 0 if it cannot be biased.
#[inline]
pub(crate) fn epoch(host: &impl Host, shape: ShapeId) -> u8 {
    Mark::of(host.prototype(shape).load(Relaxed)).epoch()
}

/// The thread whose bias is in force in `header`.
#[inline]
pub(crate) fn owner(host: &impl Host, header: u64) -> Option<u32> {
    match Mark::of(header) {
        Mark::Biased { thread: thread @ 1.., epoch: own } if own == epoch(host, Header(header).shape()) => {
            Some(thread)
        }
        _ => None,
    }
}

/// Ends the bias that is in force in `subject`, if any. Another may have begun by the time this returns.
pub(super) fn revoke(host: &impl Host, subject: &Subject<'_>) {
    let (me, start) = (host.me(), Instant::now());
    let header = || host.header(subject.get()).load(Acquire);
    let Some(thread) = owner(host, header()) else { return };
    let shape = Header(header()).shape();
    let remedy = host.remedy(shape);

    // Another thread may get there first while this one waits for the right to stop the owner.
    let unchanged = || owner(host, header()) == Some(thread);
    let revoke_from = |owner: Option<&Locker>, transition| {
        unchanged().then(|| {
            revoke_one(host, subject.get(), owner);
            host.revoked(shape, remedy);
            transition
        })
    };
    let transition = match remedy {
        Remedy::Revoke if thread == me.number => revoke_from(Some(me), Transition::RevokeOwn),
        Remedy::Revoke => host.with_stopped(thread, |owner| {
            revoke_from(owner, if owner.is_some() { Transition::Revoke } else { Transition::RevokeDetached })
        }),
        Remedy::BulkRebias | Remedy::BulkRevoke => host.with_all_stopped(|threads| {
            (unchanged() && host.remedy(shape) == remedy).then(|| {
                let transition = end_epoch(host, shape, remedy, threads);
                if unchanged() {
                    revoke_one(host, subject.get(), threads.iter().copied().find(|one| one.number == thread));
                }
                host.revoked(shape, remedy);
                transition
            })
        }),
    };
    match transition {
        Some(transition) => host.log(transition, subject.get(), thread, me.count_since(transition, start)),
        None => revoke(host, subject),
    }
}

/// Only for a header that no other thread may write.
#[inline(always)]
pub(super) fn set_mark(host: &impl Host, object: ObjRef, mark: Mark) {
    let cell = host.header(object);
    cell.store(mark.onto(cell.load(Relaxed)), Release);
}

/// Turns a biased lock into a lightweight one, given its oldest record.
fn make_lightweight(host: &impl Host, object: ObjRef, owner: &Locker, oldest: &Record) {
    oldest.displaced.store(Mark::PLAIN.bits(), Relaxed);
    set_mark(host, object, Mark::Lightweight { thread: owner.number });
}

fn revoke_one(host: &impl Host, object: ObjRef, owner: Option<&Locker>) {
    let held = owner.and_then(|owner| {
        owner.records.with(|records| {
            let oldest = records.iter().find(|record| record.object.get() == Some(object))?;
            make_lightweight(host, object, owner, oldest);
            Some(())
        })
    });
    if held.is_none() {
        set_mark(host, object, Mark::PLAIN);
    }
}

/// An epoch comes round again after 255. A bias that it revives is one more to revoke, and no danger: its
/// lock is not held.
fn end_epoch(host: &impl Host, shape: ShapeId, remedy: Remedy, threads: &[&Locker]) -> Transition {
    let rebias = remedy == Remedy::BulkRebias;
    let epoch = epoch(host, shape) % u8::MAX + 1;
    let prototype = if rebias { Mark::Biased { thread: 0, epoch } } else { Mark::PLAIN };
    host.prototype(shape).store(prototype.onto(Header::new(shape).0), Relaxed);
    for owner in threads {
        owner.familiar.store(Locker::UNFAMILIAR, Relaxed);
        owner.records.with(|records| {
            for (record, object) in records.iter().filter_map(|record| Some((record, record.object.get()?))) {
                let header = host.header(object).load(Relaxed);
                if Header(header).shape() != shape || !matches!(Mark::of(header), Mark::Biased { .. }) {
                    continue;
                }
                if rebias {
                    set_mark(host, object, Mark::Biased { thread: owner.number, epoch });
                } else {
                    make_lightweight(host, object, owner, record);
                }
            }
        });
    }
    if rebias { Transition::BulkRebias } else { Transition::BulkRevoke }
}
