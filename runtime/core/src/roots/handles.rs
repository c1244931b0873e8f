//! Handles: references that stay valid across safepoints, because collectors update them.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::table::SlotPointer;
use super::{RootSlot, RootTable};
use crate::{Mutator, ObjRef, SlotBits};

/// A strong handle, [`Local`] or [`Global`], for [`Mutator::get`] and [`Mutator::set`].
pub trait Handle {
    /// The object held. Panics if `mutator` may not use this handle.
    fn object(&self, mutator: &Mutator) -> ObjRef;

    /// Makes the handle hold another object. Panics if `mutator` may not use it.
    fn replace(&self, mutator: &Mutator, object: ObjRef);
}

const FOREIGN: &str = "the handle belongs to another mutator or heap";
const NEVER_NULL: &str = "a strong handle is never null";

/// A root that all threads share, so that only the barriers may read it. See [`Mutator::load_root`].
#[derive(Clone, Copy, Debug)]
pub struct SharedRoot<'a>(pub(crate) &'a RootSlot);

impl SharedRoot<'_> {
    /// Where compiled code loads its bits from, before [`Barriers::after_load`](crate::Barriers::after_load).
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.0).expose_provenance()
    }

    /// The root at an [`address`](Self::address).
    ///
    /// # Safety
    /// Its handle or heap must outlive the result.
    pub unsafe fn at(address: usize) -> Self {
        // SAFETY: by the caller's promise.
        Self(unsafe { &*std::ptr::with_exposed_provenance(address) })
    }

    /// What it holds, for a checker to [resolve](crate::Runtime::resolve).
    pub fn bits(self) -> SlotBits {
        self.0.bits()
    }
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

    /// What it holds, for a checker to [resolve](crate::Runtime::resolve).
    pub fn bits(&self) -> SlotBits {
        self.slot.get().bits()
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

/// A thread's own roots are scanned before it runs, so they need no barrier.
impl Handle for Local {
    #[inline(always)]
    fn object(&self, mutator: &Mutator) -> ObjRef {
        assert!(Rc::ptr_eq(&self.pool, &mutator.locals), "{FOREIGN}");
        ObjRef::decode(self.bits().0).expect(NEVER_NULL)
    }

    #[inline(always)]
    fn replace(&self, mutator: &Mutator, object: ObjRef) {
        assert!(Rc::ptr_eq(&self.pool, &mutator.locals), "{FOREIGN}");
        self.slot.get().set(Some(object));
    }
}

/// A slot in a table that all threads share.
struct Shared {
    slot: SlotPointer,
    table: Arc<RootTable>,
}

impl Shared {
    fn new(mutator: &Mutator, table: &Arc<RootTable>, object: ObjRef) -> Self {
        let slot = table.take();
        mutator.access().store_root(slot.get(), Some(object));
        Self { slot, table: table.clone() }
    }

    #[inline(always)]
    fn slot_in(&self, table: &Arc<RootTable>) -> &RootSlot {
        assert!(Arc::ptr_eq(&self.table, table), "{FOREIGN}");
        self.slot.get()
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
        Self(Shared::new(mutator, &mutator.shared().globals, object))
    }

    /// The root, whose address is fixed while the handle lives.
    pub fn root(&self) -> SharedRoot<'_> {
        SharedRoot(self.0.slot.get())
    }
}

impl Handle for Global {
    #[inline(always)]
    fn object(&self, mutator: &Mutator) -> ObjRef {
        mutator.access().load_root(self.0.slot_in(&mutator.shared().globals)).expect(NEVER_NULL)
    }

    fn replace(&self, mutator: &Mutator, object: ObjRef) {
        mutator.access().store_root(self.0.slot_in(&mutator.shared().globals), Some(object));
    }
}

/// Follows an object without keeping it alive. It is cleared when a phantom reference would be.
pub struct Weak(Shared);

impl Weak {
    pub(crate) fn new(mutator: &Mutator, object: ObjRef) -> Self {
        Self(Shared::new(mutator, &mutator.shared().weaks, object))
    }

    /// Whether the object has been collected. While a collector clears weak handles concurrently, this can lag behind
    /// [`Mutator::is_dead`].
    pub fn is_cleared(&self) -> bool {
        self.0.slot.get().get().is_none()
    }

    /// The root, whose address is fixed while the handle lives. Only code that keeps the object alive in some other
    /// way may [load](Mutator::load_root) it.
    pub fn root(&self) -> SharedRoot<'_> {
        SharedRoot(self.0.slot.get())
    }

    #[inline(always)]
    pub(crate) fn slot_for(&self, mutator: &Mutator) -> &RootSlot {
        self.0.slot_in(&mutator.shared().weaks)
    }
}

macro_rules! debug {
    ($($handle:ident: $this:ident => $bits:expr;)*) => {$(
        impl fmt::Debug for $handle {
            fn fmt(&$this, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&$bits.object()).finish()
            }
        }
    )*};
}
debug! {
    Local: self => self.bits();
    Global: self => self.root().bits();
    Weak: self => self.root().bits();
}
