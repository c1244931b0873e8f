//! When a parallel phase is over.
//!
//! ```text
//!            enter (a helper)            leave (any worker)
//!   1 inside ────────────────▶ n inside ───────────────────▶ 0 inside: over, for good
//! ```
//!
//! The phase starts with its first worker inside. Only a worker that is inside makes work, and it leaves
//! only when it has none, so no work remains once the last has left. A helper that wakes later than that
//! is turned away, which is why nobody needs to wait for it.

use crate::sync::{AtomicUsize, Ordering};

/// Counts the workers inside a phase.
pub(crate) struct Termination {
    inside: AtomicUsize,
}

impl Termination {
    /// A phase with its first worker inside.
    pub(crate) fn new() -> Self {
        Self { inside: AtomicUsize::new(1) }
    }

    /// Lets a worker in, unless the phase is over.
    pub(crate) fn enter(&self) -> bool {
        let joined = |inside: usize| (inside != 0).then(|| inside + 1);
        self.inside.try_update(Ordering::Acquire, Ordering::Relaxed, joined).is_ok()
    }

    /// Lets a worker out. Returns whether that ended the phase.
    pub(crate) fn leave(&self) -> bool {
        self.inside.fetch_sub(1, Ordering::Release) == 1
    }

    /// Whether the phase is over. If so, all that its workers did is visible to the caller.
    pub(crate) fn is_over(&self) -> bool {
        self.inside.load(Ordering::Acquire) == 0
    }
}
