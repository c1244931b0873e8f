//! What a thread keeps for compiled code.

use std::sync::atomic::AtomicU32;

use gclab_core::{Address, ObjRef, RootSlot};

/// The part of a thread that compiled code reads.
#[repr(C)]
pub struct Context {
    pub mutator: *const u8,
    pub locks: *const u8,
    /// The root with its `Thread` object.
    pub object: *const RootSlot,
    /// The lowest address that the native stack may reach before a call is refused.
    pub native_stack_limit: usize,
    /// The address of the heap's first byte.
    pub heap_base: usize,
    pub scratch: [u64; 4],
    /// See [`gclab_jit::ThreadOffsets::has_faulted`].
    pub has_faulted: AtomicU32,
    pub deferred: Option<Deferred>,
}

impl Context {
    pub fn new(mutator: &gclab_core::Mutator, object: &RootSlot, native_stack_limit: usize) -> Self {
        Self {
            mutator: mutator.layout().thread,
            locks: mutator.lock_layout().thread,
            object,
            native_stack_limit,
            heap_base: mutator.heap().memory().pointer(Address::new(0), 0).expose_provenance(),
            scratch: [0; 4],
            has_faulted: AtomicU32::new(0),
            deferred: None,
        }
    }
}

/// Work whose arguments have been checked. No safepoint comes before it is taken up, so its references hold.
pub enum Deferred {
    Fill { array: ObjRef, start: usize, count: usize, bits: u64 },
    Copy { from: ObjRef, from_index: usize, to: ObjRef, to_index: usize, count: usize },
}
