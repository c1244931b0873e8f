//! Handles: references that stay valid across safepoints, because collectors update them.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::table::SlotPointer;
use super::{RootSlot, RootTable};
use crate::{Mutator, ObjRef};

/// A strong handle, [`Local`] or [`Global`]. [`Mutator::get`] reads it.
pub trait Handle {
    /// The slot that collectors update. Its address is fixed while the handle lives.
    fn slot(&self) -> &RootSlot;

    /// Whether `mutator` may use this handle.
    fn belongs_to(&self, mutator: &Mutator) -> bool;
}

/// One thread's local handles.
pub(crate) struct LocalPool {
    table: Arc<RootTable>,
    free: RefCell<Vec<SlotPointer>>,
}

impl LocalPool {
    pub(crate) fn new(table: Arc<RootTable>) -> Rc<Self> {
        Rc::new(Self { table, free: RefCell::default() })
    }
}

/// Keeps an object alive for one mutator, until dropped.
pub struct Local {
    slot: SlotPointer,
    pool: Rc<LocalPool>,
}

impl Local {
    #[inline]
    pub(crate) fn new(pool: &Rc<LocalPool>, object: ObjRef) -> Self {
        let mut free = pool.free.borrow_mut();
        if free.is_empty() {
            free.append(&mut pool.table.take_many());
        }
        let slot = free.pop().expect("a new chunk has free slots");
        slot.get().set(Some(object));
        Self { slot, pool: pool.clone() }
    }
}

impl Drop for Local {
    /// In a safe region this races with a collector that is updating the slot. The worst outcome is that
    /// the object stays alive until the slot is used again.
    #[inline]
    fn drop(&mut self) {
        self.pool.free.borrow_mut().push(self.slot.vacate());
    }
}

impl Handle for Local {
    #[inline(always)]
    fn slot(&self) -> &RootSlot {
        self.slot.get()
    }

    #[inline(always)]
    fn belongs_to(&self, mutator: &Mutator) -> bool {
        Rc::ptr_eq(&self.pool, &mutator.locals)
    }
}

/// A slot in a table that all threads share.
struct Shared {
    slot: SlotPointer,
    table: Arc<RootTable>,
}

impl Shared {
    fn new(table: &Arc<RootTable>, object: ObjRef) -> Self {
        let slot = table.take();
        slot.get().set(Some(object));
        Self { slot, table: table.clone() }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.table.give_back(&mut self.slot);
    }
}

/// Keeps an object alive for any mutator of its heap, until dropped.
pub struct Global(Shared);

impl Global {
    pub(crate) fn new(mutator: &Mutator, object: ObjRef) -> Self {
        Self(Shared::new(&mutator.shared().globals, object))
    }
}

impl Handle for Global {
    #[inline(always)]
    fn slot(&self) -> &RootSlot {
        self.0.slot.get()
    }

    #[inline(always)]
    fn belongs_to(&self, mutator: &Mutator) -> bool {
        Arc::ptr_eq(&self.0.table, &mutator.shared().globals)
    }
}

/// Follows an object without keeping it alive. It is cleared when a phantom reference would be.
pub struct Weak(Shared);

impl Weak {
    pub(crate) fn new(mutator: &Mutator, object: ObjRef) -> Self {
        Self(Shared::new(&mutator.shared().weaks, object))
    }

    /// Whether the object has been collected.
    pub fn is_cleared(&self) -> bool {
        self.slot().get().is_none()
    }

    /// Where the object is, for a checker: unlike [`Mutator::upgrade`], this does not keep it alive.
    pub fn peek(&self) -> Option<ObjRef> {
        self.slot().get()
    }

    /// The slot that collectors update. Reading it does not keep the object alive.
    pub fn slot(&self) -> &RootSlot {
        self.0.slot.get()
    }

    pub(crate) fn belongs_to(&self, mutator: &Mutator) -> bool {
        Arc::ptr_eq(&self.0.table, &mutator.shared().weaks)
    }
}

macro_rules! debug {
    ($($handle:ident),*) => {$(
        impl fmt::Debug for $handle {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.slot().get()).finish()
            }
        }
    )*};
}
debug!(Local, Global, Weak);
