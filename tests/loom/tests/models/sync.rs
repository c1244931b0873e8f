//! Loom's primitives, in the form that the protocols import.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

pub(crate) use loom::sync::atomic::{
    AtomicBool, AtomicIsize, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering,
};

#[derive(Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

/// Empty only within a wait.
pub(crate) struct Guard<'a, T>(Option<loom::sync::MutexGuard<'a, T>>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> Guard<'_, T> {
        Guard(Some(self.0.lock().unwrap()))
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().unwrap()
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().unwrap()
    }
}

#[derive(Default)]
pub(crate) struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn wait<T>(&self, guard: &mut Guard<'_, T>) {
        guard.0 = Some(self.0.wait(guard.0.take().unwrap()).unwrap());
    }

    pub(crate) fn wait_while<T>(&self, guard: &mut Guard<'_, T>, mut unmet: impl FnMut(&mut T) -> bool) {
        while unmet(guard) {
            self.wait(guard);
        }
    }

    /// Time runs out at once. Loom's preemptions supply whatever could have happened meanwhile.
    pub(crate) fn wait_while_for<T>(
        &self,
        guard: &mut Guard<'_, T>,
        mut unmet: impl FnMut(&mut T) -> bool,
        _: Duration,
    ) -> bool {
        unmet(guard)
    }

    pub(crate) fn notify_one(&self) {
        self.0.notify_one();
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// One round of a spin has every outcome that more have.
pub(crate) fn spin_until(ready: impl Fn() -> bool) -> bool {
    ready()
}

/// Each back-off stands next to an attempt of the same kind, so it adds no outcome.
pub(crate) fn back_off_until(_: std::ops::Range<u32>, _: impl FnMut() -> bool) -> bool {
    false
}

pub(crate) fn wait_until(mut ready: impl FnMut() -> bool) {
    while !ready() {
        loom::thread::yield_now();
    }
}
