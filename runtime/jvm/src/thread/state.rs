//! The fields of a `Thread` object that the machine shares with the class library.

use super::objects::FieldValue;
use super::{Known, Ref, Thread};
use crate::vm::vm;

const THREAD: &str = "java/lang/Thread";
static HOLDER: Known<Option<Ref>> = Known::new(THREAD, "holder");
static SCOPED_VALUE_CACHE: Known<Option<Ref>> = Known::new(THREAD, "vmScopedValueCache");

pub(super) static STATUS: State<i32> = State::new("threadStatus");
pub(super) static DAEMON: State<bool> = State::new("daemon");
pub(super) static STACK_SIZE: State<i64> = State::new("stackSize");
pub(super) static PRIORITY: State<i32> = State::new("priority");

/// A field that lies in the thread's holder where there are virtual threads, and otherwise in the thread.
pub(super) struct State<T> {
    own: Known<T>,
    held: Known<T>,
}

impl<T: FieldValue + Default> State<T> {
    const fn new(name: &'static str) -> Self {
        Self { own: Known::new(THREAD, name), held: Known::new("java/lang/Thread$FieldHolder", name) }
    }

    /// A thread that is still constructing its own object has no holder.
    fn place(&self, t: &Thread, thread: Ref) -> Option<(Ref, &Known<T>)> {
        if vm().release().has_virtual_threads {
            t.field(thread, &HOLDER).map(|holder| (holder, &self.held))
        } else {
            Some((thread, &self.own))
        }
    }

    pub(super) fn get(&self, t: &Thread, thread: Ref) -> T {
        self.place(t, thread).map_or_else(T::default, |(object, field)| t.field(object, field))
    }

    pub(super) fn set(&self, t: &Thread, thread: Ref, value: T) {
        // Callers wait in loops, so the holder's handle must not pile up.
        let mark = t.stack.handle_mark();
        if let Some((object, field)) = self.place(t, thread) {
            t.set_field(object, field, value);
        }
        t.stack.release_handles(mark);
    }
}

impl Thread {
    /// Whether an object is a virtual thread.
    pub fn is_virtual(&self, thread: Ref) -> bool {
        self.is_instance_of_boot(thread, "java/lang/BaseVirtualThread")
    }

    /// The scoped values that this thread has read lately.
    pub fn scoped_value_cache(&self) -> Option<Ref> {
        self.field(self.object(), &SCOPED_VALUE_CACHE)
    }

    pub fn set_scoped_value_cache(&self, cache: Option<Ref>) {
        if self.stack.object.get().is_some() {
            self.set_field(self.object(), &SCOPED_VALUE_CACHE, cache);
        }
    }
}
