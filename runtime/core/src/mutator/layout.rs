//! What a compiler needs to inline polls, allocation and barriers.

use std::mem::offset_of;

use super::{Mutator, Obj};
use crate::thread::ThreadState;

/// The offsets of a mutator's fast paths.
///
/// ```text
/// poll:      if thread[STOP] != 0: Mutator::poll
/// allocate:  start = thread[CURSOR];  if start + bytes > thread[LIMIT]: Mutator::allocate_unrooted
///            thread[CURSOR] = start + bytes;  write any length, and the shape's prototype as the header
/// store:     if thread[MARKING] != 0: Mutator::store_at
///            write the field;  do as AfterWrite says, calling Mutator::after_write_at
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MutatorLayout {
    /// The mutator's own data, which stays in place while it is attached.
    pub thread: *const u8,
}

impl MutatorLayout {
    /// 32 bits that are zero unless a stop is requested.
    pub const STOP: usize = offset_of!(ThreadState, gate);
    /// A byte that is zero unless the before-write barrier is on.
    pub const MARKING: usize = offset_of!(ThreadState, marking);
    /// The [`Address`](crate::Address) of the next object. The memory from there on is zero.
    pub const CURSOR: usize = offset_of!(ThreadState, tlab.cursor);
    /// The address where the allocation buffer ends.
    pub const LIMIT: usize = offset_of!(ThreadState, tlab.limit);
}

impl Mutator {
    /// The address that this thread's compiled code polls and allocates with.
    pub fn layout(&self) -> MutatorLayout {
        MutatorLayout { thread: std::sync::Arc::as_ptr(&self.state).cast() }
    }

    /// Runs the barrier for a reference that compiled code has just stored at `offset`.
    pub fn after_write_at(&self, object: Obj<'_>, offset: usize, value: Option<Obj<'_>>) {
        self.after_write(object.0, object.0.address() + offset, value.map(Obj::raw));
    }
}
