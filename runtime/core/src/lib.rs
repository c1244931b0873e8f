//! The runtime under every gclab collector: a heap of raw memory, objects, locks, threads, safepoints,
//! roots and events.
//!
//! - A **program** builds a [`Runtime`], defines [`Shape`]s, and gives each thread a [`Mutator`].
//! - A **collector** implements [`Collector`]. It sees memory as a [`Heap`], and a pause as a [`World`].
//! - A **harness** watches as an [`Observer`].

mod access;
mod collector;
mod concurrent;
pub mod counters;
mod events;
mod gc_locker;
mod handshake;
mod heap;
mod lock;
mod log;
mod mutator;
pub mod options;
mod pause;
pub mod platform;
mod references;
mod roots;
mod runtime;
mod safepoint;
mod sizes;
mod sync;
mod thread;
mod verify;
mod world;

pub use collector::*;
pub use concurrent::{Concurrent, Waker};
pub use events::*;
pub use handshake::{Handshake, HandshakeRequest, Progress};
pub use heap::*;
pub use lock::*;
pub use log::LOG_TAG_SETS;
pub use mutator::{Mutator, MutatorLayout, Obj, OutOfMemory, Pinned, Suspended, ThreadHandle};
pub use options::{Options, SetupError};
pub use references::{Discovered, Processed, ReferentRule, SharedTask, SoftRule, Survivors, Tracer};
pub use roots::{Frames, Global, Handle, Local, RootSet, RootSlot, Roots, SharedRoot, Weak};
pub use runtime::{POISON, Runtime, RuntimeBuilder};
pub use sizes::{MAX_HEAP, MIN_HEAP};
pub use world::{PhaseTimer, World};
