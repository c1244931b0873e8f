//! Locks and identity hashes. The model knows who holds what, and not which state a lock is in: every state
//! must give the same answers.
//!
//! A held lock is a root. The machine follows its object with a weak handle only, so that the lock record is
//! what keeps it alive.

use std::sync::Arc;
use std::time::Duration;

use gclab_core::{Global, Goal, LockState, Mutator, NotOwner, Obj, Woken};

use super::{Machine, Operand, Outcome, Stop};
use crate::model::{Id, Link, Lock, Root};
use crate::program::{Locking, Place};

impl Machine<'_> {
    pub(super) fn locking(&mut self, action: Locking, place: Place) -> Outcome {
        match action {
            Locking::Lock => self.find(place, |_| true).and_then(|object| self.lock(object)),
            Locking::Visit => {
                let object = self.find(place, |_| true)?;
                self.lock(object)?;
                self.unlock(self.model.locks.len() - 1)
            }
            Locking::Unlock => self.unlock(self.own_lock(place)?),
            Locking::Hash => self.find(place, |_| true).and_then(|object| self.hash(object)),
            Locking::Wait | Locking::Notify => self.signal(action, self.own_lock(place)?),
            Locking::Contend => self.find(place, |_| true).and_then(|object| self.contend(object)),
            Locking::Deflate => {
                self.say(|| "deflate idle monitors".into());
                self.threads.deflate_idle_monitors();
                Ok(())
            }
        }
    }

    fn owner(&self, id: Id) -> Option<usize> {
        self.model.locks.iter().find(|lock| lock.object == id).map(|lock| lock.thread)
    }

    /// The index of one of the present thread's locks.
    fn own_lock(&self, place: Place) -> Outcome<usize> {
        let own = (0..self.model.locks.len())
            .rev()
            .filter(|&index| self.model.locks[index].thread == self.threads.turn);
        own.cycle().nth(place.depth.into()).ok_or(Stop::Idle)
    }

    fn locked_object(&mut self, index: usize) -> Outcome<Operand> {
        let (root, id) = (Root::Lock(index), self.model.locks[index].object);
        // The thread's lock record is a root that has been scanned, so the object needs no barrier.
        let found = self.resolve(self.locked[index].root().bits()).map(|object| self.threads.adopt(object));
        let object = self.receive(Link::Root(root), id, found)?;
        Ok(self.hold(self.threads.local(object), id))
    }

    fn expect(&self, id: Id, holds: bool, problem: &str) -> Outcome {
        if holds { Ok(()) } else { Err(self.model.blame(id, problem).into()) }
    }

    /// Locks an object, unless another thread rightly keeps this one out.
    fn lock(&mut self, object: Operand) -> Outcome {
        let (id, thread) = (self.id(object), self.threads.turn);
        let free = self.owner(id).is_none_or(|owner| owner == thread);
        self.say(|| if free { format!("lock {id}") } else { format!("try in vain to lock {id}") });
        self.model[id].marked = true;
        let locked = self.threads.try_lock(&self.operands[object.0]);
        self.expect(
            id,
            locked == free,
            if free { "cannot be locked" } else { "has been locked by two threads" },
        )?;
        if locked {
            self.model.locks.push(Lock { thread, object: id });
            self.locked.push(self.threads.weak(self.get(object)));
        } else {
            self.expect(
                id,
                self.threads.unlock(self.get(object)).is_err(),
                "was unlocked by the wrong thread",
            )?;
        }
        self.catch_up()?;
        if locked { Ok(()) } else { Err(Stop::Idle) }
    }

    pub(super) fn unlock(&mut self, index: usize) -> Outcome {
        let object = self.locked_object(index)?;
        self.say(|| format!("unlock {}", self.id(object)));
        self.expect(self.id(object), self.threads.unlock(self.get(object)).is_ok(), "has lost its lock")?;
        self.forget_lock(index);
        Ok(())
    }

    pub(super) fn forget_lock(&mut self, index: usize) {
        self.model.locks.remove(index);
        self.locked.remove(index);
    }

    fn hash(&mut self, object: Operand) -> Outcome {
        let id = self.id(object);
        self.say(|| format!("hash {id}"));
        let hash = self.threads.identity_hash(&self.operands[object.0]);
        self.model[id].marked = true;
        let first = *self.model[id].hash.get_or_insert(hash);
        self.expect(id, hash == first, &format!("has lost its hash: it is {hash:#x}, not {first:#x}"))?;
        Ok(self.catch_up()?)
    }

    fn signal(&mut self, action: Locking, index: usize) -> Outcome {
        let object = self.locked_object(index)?;
        let (id, waits) = (self.id(object), matches!(action, Locking::Wait));
        self.say(|| if waits { format!("wait on {id} for no time") } else { format!("notify {id}") });
        let (mutator, handle) = (&mut *self.threads, &self.operands[object.0]);
        let done = match waits {
            true => mutator.wait(handle, Some(Duration::ZERO)) == Ok(Woken::TimedOut),
            false => mutator.notify_all(handle).is_ok(),
        };
        self.expect(id, done, "has lost its lock")?;
        Ok(self.catch_up()?)
    }

    /// A real thread blocks on the object and then waits on it, and there is a collection in each state.
    fn contend(&mut self, object: Operand) -> Outcome {
        let id = self.id(object);
        if self.owner(id).is_some() {
            return Err(Stop::Idle);
        }
        self.say(|| {
            format!("collect young while a new thread blocks on {id}, and again while it waits on it")
        });
        self.model[id].marked = true;
        let shared = self.threads.global(self.get(object));
        let woken = meet(&mut self.threads, shared.into());
        self.expect(id, woken == Ok(Woken::Notified), "has lost its lock or its waiter")?;
        Ok(self.catch_up()?)
    }

    /// Checks the mark word of an object that has been locked or hashed. This only reads the header, the thread's own
    /// records and any monitor, so the object may be one that a concurrent trace has yet to reach.
    pub(super) fn compare_mark(&self, mutator: &Mutator, id: Id, object: Obj<'_>) -> Result<(), String> {
        let (mark, owner, hash) = (mutator.mark_word(object), self.owner(id), self.model[id].hash);
        let number = owner.map(|thread| self.threads.handle(thread).number());
        let owner_is_right = match mark.lock {
            LockState::Unlocked | LockState::Biasable => number.is_none(),
            LockState::Biased { thread, .. } => number.is_none_or(|number| number == thread),
            LockState::Lightweight { owner } => number == Some(owner),
            LockState::Heavyweight { owner, .. } => number == owner,
        };
        let is_mine = owner == Some(self.threads.turn);
        let is_displaced = matches!(mark.lock, LockState::Lightweight { .. }) && !is_mine;
        let problem = if !owner_is_right || mutator.holds_lock(object) != is_mine {
            number.map_or("is locked, by nobody".into(), |number| {
                format!("has lost its lock, by thread {number}")
            })
        } else if mark.hash != hash && !(is_displaced && mark.hash.is_none()) {
            hash.map_or("has gained a hash".into(), |hash| format!("has lost its hash, {hash:#010x}"))
        } else {
            return Ok(());
        };
        Err(self.model.blame(id, &format!("{problem}\nmark word: {mark}")))
    }
}

/// How many threads sleep to enter an object's monitor, and how many wait on it.
fn queue_lengths(mutator: &Mutator, object: &Global) -> (usize, usize) {
    match mutator.mark_word(mutator.get(object)).lock {
        LockState::Heavyweight { entering, waiting, .. } => (entering, waiting),
        _ => (0, 0),
    }
}

/// See [`Machine::contend`]. Returns how the other thread's wait ended.
fn meet(mutator: &mut Mutator, object: Arc<Global>) -> Result<Woken, NotOwner> {
    mutator.lock(&*object);
    let (runtime, theirs) = (mutator.runtime().clone(), object.clone());
    // Not scoped: if the collector panics, nobody will wake this thread.
    let other = std::thread::spawn(move || {
        runtime.attach().synchronized(&*theirs, |other| other.wait(&*theirs, None))
    });
    let collect_when = |mutator: &mut Mutator, queues| {
        while !other.is_finished() && queue_lengths(mutator, &object) != queues {
            mutator.blocking(|| std::thread::sleep(Duration::from_micros(20)));
        }
        mutator.collect(Goal::Young);
    };
    collect_when(mutator, (1, 0));
    mutator.unlock(mutator.get(&*object))?;
    collect_when(mutator, (0, 1));
    mutator.synchronized(&*object, |mutator| mutator.notify(&*object))?;
    mutator.blocking(|| other.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
