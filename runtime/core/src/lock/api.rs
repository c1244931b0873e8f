//! Locking, waiting and hashing, as a mutator's methods.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::Activity;
use super::protocol::{Host, fast, hash, slow};
use crate::{Handle, Mutator, Obj, ObjRef};

/// The thread does not hold the lock. The message is Java's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("current thread is not owner")]
pub struct NotOwner;

/// Why a wait or a sleep ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Woken {
    /// Another thread notified this one.
    Notified,
    /// The time has passed.
    TimedOut,
    /// The thread's interrupt flag is set. It stays so until [taken](Mutator::take_interrupt).
    Interrupted,
}

impl Mutator {
    /// Locks an object, waiting for as long as another thread holds it. Locks are re-entrant, and keep their
    /// objects alive.
    #[inline]
    pub fn lock(&mut self, object: &impl Handle) {
        let object = self.get(object).raw();
        if !fast::try_enter(self, object) {
            self.lock_slowly(object, true);
        }
    }

    /// Locks an object unless another thread holds it. It may stop that thread to revoke a bias.
    #[inline]
    pub fn try_lock(&mut self, object: &impl Handle) -> bool {
        let object = self.get(object).raw();
        fast::try_enter(self, object) || self.lock_slowly(object, false)
    }

    #[cold]
    #[inline(never)]
    fn lock_slowly(&mut self, object: ObjRef, patient: bool) -> bool {
        slow::enter(self, object, patient)
    }

    /// Locks an object if that needs no safepoint. If not, nothing has changed: call [`lock`](Self::lock).
    #[inline(always)]
    #[must_use]
    pub fn try_lock_fast(&self, object: Obj<'_>) -> bool {
        fast::try_enter(self, object.raw())
    }

    /// Releases one acquisition of an object's lock. Any order will do, but the newest is found soonest.
    #[inline(always)]
    pub fn unlock(&self, object: Obj<'_>) -> Result<(), NotOwner> {
        if fast::exit(self, object.raw()) { Ok(()) } else { Err(NotOwner) }
    }

    /// Runs `work` with an object locked, and unlocks it even if `work` panics. It panics itself if `work`
    /// has unlocked the object.
    #[inline]
    pub fn synchronized<T>(&mut self, object: &impl Handle, work: impl FnOnce(&mut Self) -> T) -> T {
        // `work` may point the caller's handle at another object.
        let object = self.local(self.get(object));
        self.lock(&object);
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        let unlocked = self.unlock(self.get(&object));
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        unlocked.expect("the object was unlocked within `synchronized`");
        result
    }

    /// Whether this thread holds an object's lock.
    pub fn holds_lock(&self, object: Obj<'_>) -> bool {
        fast::holds(self, object.raw())
    }

    /// The objects that this thread has locked, once for each acquisition, oldest first.
    pub fn held_locks(&self) -> Vec<Obj<'_>> {
        super::threads::locked_by(self.me()).into_iter().map(|object| self.adopt(object)).collect()
    }

    /// Releases an object's lock fully until notified, interrupted or out of time, and then takes it again.
    /// It never returns for another reason.
    pub fn wait(&mut self, object: &impl Handle, limit: Option<Duration>) -> Result<Woken, NotOwner> {
        slow::wait(self, self.get(object).raw(), limit)
    }

    /// Ends the longest wait on an object, if there is any.
    pub fn notify(&mut self, object: &impl Handle) -> Result<(), NotOwner> {
        slow::notify(self, self.get(object).raw(), 1)
    }

    /// Ends every wait on an object.
    pub fn notify_all(&mut self, object: &impl Handle) -> Result<(), NotOwner> {
        slow::notify(self, self.get(object).raw(), usize::MAX)
    }

    /// An object's identity hash: 31 bits, not 0, and fixed for its life. The hashes that a thread assigns
    /// depend only on how many mutators attached before it.
    #[inline]
    pub fn identity_hash(&mut self, object: &impl Handle) -> u32 {
        let object = self.get(object).raw();
        hash::existing(self, object).unwrap_or_else(|| hash::assign(self, object))
    }

    /// An object's identity hash, unless it has none yet or another thread's lock has displaced it.
    #[inline(always)]
    pub fn existing_hash(&self, object: Obj<'_>) -> Option<u32> {
        hash::existing(self, object.raw())
    }

    /// Deflates the monitors that no thread holds or waits for, while other threads run on. Every pause does
    /// so too.
    pub fn deflate_idle_monitors(&self) {
        self.sweep();
    }

    /// Releases every lock and the thread's number, as it detaches. No pause may be under way.
    pub(crate) fn retire_locker(&self) {
        while let Some(object) = self.records().newest() {
            fast::exit(self, object);
        }
        self.shared().locks.retire(self.me());
        self.me().parker.set_activity(Activity::Detached);
    }
}
