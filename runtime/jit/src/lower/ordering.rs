//! Fences, and what else keeps memory accesses in order.
//!
//! x86-64 reorders only a store with a later load (Sewell et al., "x86-TSO", CACM 2010), so most orderings ask
//! nothing of the processor. Cranelift knows no memory model, though. It never moves one access past another,
//! nor out of a loop unless it is marked `can_move`, but its alias analysis *removes* accesses:
//!
//! - a load of a place that has been loaded or stored, even an atomic load, which then orders nothing;
//! - a store of the value that a place is known to hold;
//! - a store that is overwritten before this thread reads it.
//!
//! It forgets all that it knows at a call, at an atomic update, at a sequence point, and where a path with one
//! of those joins another. Only the sequence point is free, so that is our fence for the compiler.
//!
//! | Ordering | What keeps it |
//! |---|---|
//! | Acquire and release fences, release stores | Sequence points |
//! | Volatile, acquire and opaque loads | A sequence point, so that the atomic load after it stays |
//! | Volatile and opaque stores, compare-and-set | Atomic updates, which the processor orders too |
//! | Taking and releasing a lock | Each joins a slow path with a call. The fast paths need no more on x86-64 |
//! | A poll, and the barriers' flags that a stop changes | The poll joins a slow path with a call |
//! | A card is dirtied after every store, as another thread may have cleaned it | A sequence point between the two |
//! | A header and final fields are written before their object is published | Stores stay in order |

use cranelift_codegen::ir::InstBuilder;

use super::Lowering;

impl Lowering<'_, '_> {
    /// Keeps Cranelift from using what it knows of memory before this point to remove an access. It costs no
    /// instruction.
    pub(super) fn compiler_fence(&mut self) {
        self.b.ins().sequence_point();
    }

    /// Keeps accesses on their side. Only a `full` fence keeps an earlier store before a later load.
    pub(super) fn fence(&mut self, full: bool) {
        if full {
            self.b.ins().fence();
        } else {
            self.compiler_fence();
        }
    }
}
