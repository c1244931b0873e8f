//! An object's mark word, decoded for people and tests.

use std::fmt;
use std::sync::atomic::Ordering::Acquire;

use super::protocol::mark::Mark;
use super::protocol::{Host, Objects, bias};
use crate::{Header, Mutator, Obj};

/// The state of an object's lock. Threads appear by [number](crate::ThreadHandle::number).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockState {
    /// Nobody holds the lock, and it cannot be biased.
    Unlocked,
    /// The bias is anonymous or has expired: the next thread to lock the object claims it.
    Biasable,
    /// One thread locks and unlocks without writing the header, which does not show whether it is held.
    Biased {
        /// That thread, which may have detached.
        thread: u32,
        /// The shape's epoch.
        epoch: u8,
    },
    /// A thread holds the lock, and no other has had to wait for it.
    Lightweight {
        /// That thread.
        owner: u32,
    },
    /// The object has a monitor.
    Heavyweight {
        /// The thread that holds it, if any.
        owner: Option<u32>,
        /// How many threads sleep until they may enter.
        entering: usize,
        /// How many wait to be notified.
        waiting: usize,
    },
}

/// What an object's header says. See [`Mutator::mark_word`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MarkWord {
    /// The header's bits, with its shape and age.
    pub header: Header,
    /// The state of the lock.
    pub lock: LockState,
    /// What [`Mutator::existing_hash`] gives.
    pub hash: Option<u32>,
}

impl Mutator {
    /// Decodes an object's mark word without changing it. Other threads may change it at any moment.
    pub fn mark_word(&self, object: Obj<'_>) -> MarkWord {
        loop {
            let header = Header(self.header(object.raw()).load(Acquire));
            let lock = match Mark::of(header.0) {
                Mark::Unlocked { .. } => LockState::Unlocked,
                Mark::Biased { epoch, .. } => match bias::owner(self, header.0) {
                    Some(thread) => LockState::Biased { thread, epoch },
                    None if bias::epoch(self, header.shape()) == 0 => LockState::Unlocked,
                    None => LockState::Biasable,
                },
                Mark::Lightweight { thread } => LockState::Lightweight { owner: thread },
                Mark::Heavyweight { monitor } => {
                    let Some(pin) = self.monitors().pin(self, monitor, object.raw()) else { continue };
                    let (entering, waiting) = pin.queue_lengths();
                    LockState::Heavyweight {
                        owner: Some(pin.owner()).filter(|&owner| owner != 0),
                        entering,
                        waiting,
                    }
                }
            };
            return MarkWord { header, lock, hash: self.existing_hash(object) };
        }
    }
}

impl fmt::Display for LockState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unlocked => write!(f, "unlocked"),
            Self::Biasable => write!(f, "biasable"),
            Self::Biased { thread, epoch } => write!(f, "biased to thread {thread} in epoch {epoch}"),
            Self::Lightweight { owner } => write!(f, "lightweight, held by thread {owner}"),
            Self::Heavyweight { owner, entering, waiting } => {
                let owner = owner.map_or("nobody".to_owned(), |owner| format!("thread {owner}"));
                write!(f, "heavyweight, held by {owner}, {entering} entering, {waiting} waiting")
            }
        }
    }
}

impl fmt::Display for MarkWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}: {}; age {}", self.header.0, self.lock, self.header.age())?;
        self.hash.map_or(Ok(()), |hash| write!(f, "; hash {hash:#010x}"))
    }
}
