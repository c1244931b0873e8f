//! References that lie outside the heap, and how a collector enumerates them.

mod handles;
mod table;

use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use handles::LocalPool;
pub use handles::{Global, Handle, Local, Weak};
pub(crate) use table::RootTable;

use crate::{ObjRef, ShapeId, World};

/// A place outside the heap that holds a reference, in 64 bits whatever the heap's width.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct RootSlot(AtomicU64);

impl RootSlot {
    /// A slot that holds `value`.
    pub fn new(value: Option<ObjRef>) -> Self {
        Self(AtomicU64::new(ObjRef::encode(value)))
    }

    /// The reference held.
    #[inline(always)]
    pub fn get(&self) -> Option<ObjRef> {
        ObjRef::decode(self.0.load(Ordering::Acquire))
    }

    /// Replaces the reference held.
    #[inline(always)]
    pub fn set(&self, value: Option<ObjRef>) {
        self.0.store(ObjRef::encode(value), Ordering::Release);
    }

    /// Replaces the reference held, unless it is null, with what `map` makes of it.
    #[inline(always)]
    pub fn update(&self, map: impl FnOnce(ObjRef) -> ObjRef) {
        if let Some(object) = self.get() {
            self.set(Some(map(object)));
        }
    }
}

/// The stack of a thread that a virtual machine runs. See [`Mutator::set_frames`](crate::Mutator::set_frames).
pub trait Frames: Send + Sync {
    /// Gives `slot` each place that holds a live reference, once, and `running` the shape of each
    /// unloadable class whose code is on the stack. It is called only while the thread is stopped.
    fn visit(&self, slot: &mut dyn FnMut(&RootSlot), running: &mut dyn FnMut(ShapeId));
}

/// Which roots a collector wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootSet {
    /// Every strong root and every anchor, each once: where a copying collection starts.
    Strong,
    /// Where a marker starts that follows [anchors](crate::Heap::anchor), and so lets classes unload. A
    /// slot may come twice, so nothing may move.
    Marking,
    /// Every root of any strength, each once: what a compaction must update.
    All,
}

/// The roots of a stopped world, in groups that workers can take one at a time.
#[derive(Clone, Copy)]
pub struct Roots<'w> {
    world: &'w World<'w>,
    set: RootSet,
}

impl<'w> Roots<'w> {
    /// Strong handles and monitors, weak handles, anchors, and pending references.
    const SHARED_GROUPS: usize = 4;

    pub(crate) fn new(world: &'w World<'w>, set: RootSet) -> Self {
        Self { world, set }
    }

    /// The number of groups.
    pub fn groups(&self) -> usize {
        Self::SHARED_GROUPS + self.world.threads.len()
    }

    /// Calls `visit` with each slot of one group that is not null.
    pub fn visit_group(&self, group: usize, mut visit: impl FnMut(&RootSlot)) {
        let shared = self.world.shared;
        let mut visit = |slot: &RootSlot| {
            if slot.get().is_some() {
                visit(slot);
            }
        };
        match group {
            0 => {
                shared.globals.for_each(&mut visit);
                shared.locks.for_each_root(visit);
            }
            1 if self.set == RootSet::All => shared.weaks.for_each(visit),
            1 => {}
            2 => (shared.storage.shapes.defined().iter())
                .filter(|entry| self.set != RootSet::Marking || !entry.layout().is_unloadable())
                .for_each(|entry| visit(&entry.anchor)),
            3 => shared.pending.for_each(visit),
            _ => {
                let mut running = Vec::new();
                self.world.threads[group - Self::SHARED_GROUPS].visit_roots(&mut visit, &mut |shape| {
                    if self.set == RootSet::Marking {
                        running.push(shape);
                    }
                });
                running.into_iter().for_each(|shape| visit(&self.world.heap().entry(shape).anchor));
            }
        }
    }

    /// What a group's slots are, for messages.
    pub(crate) fn describe_group(&self, group: usize) -> String {
        const SHARED: [&str; Roots::SHARED_GROUPS] =
            ["a global handle", "a weak handle", "the anchor of a shape", "the pending references"];
        let thread = || format!("a root of thread {}", group - Self::SHARED_GROUPS);
        SHARED.get(group).map_or_else(thread, |&name| name.to_owned())
    }

    /// Calls `visit` with each slot that is not null.
    pub fn for_each(&self, mut visit: impl FnMut(&RootSlot)) {
        (0..self.groups()).for_each(|group| self.visit_group(group, &mut visit));
    }
}
