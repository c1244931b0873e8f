//! Storage for handles: slots that never move.

use std::ptr::NonNull;

use parking_lot::RwLock;

use super::RootSlot;

/// A slot of a [`RootTable`]. Whoever holds one keeps that table alive.
pub(super) struct SlotPointer(NonNull<RootSlot>);

// SAFETY: it is used only as a `&RootSlot`, which is `Sync`.
unsafe impl Send for SlotPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for SlotPointer {}

impl SlotPointer {
    #[inline(always)]
    pub(super) fn get(&self) -> &RootSlot {
        // SAFETY: the holder keeps the table alive, and a table neither frees nor moves its slots.
        unsafe { self.0.as_ref() }
    }

    /// The pointer for a free list, when the holder is being dropped.
    #[inline(always)]
    pub(super) fn vacate(&mut self) -> Self {
        self.get().set(None);
        Self(self.0)
    }
}

#[derive(Default)]
struct Chunks {
    /// Each is a `Vec` that is never resized: moving a `Box` would invalidate pointers into it.
    chunks: Vec<Vec<RootSlot>>,
    capacity: usize,
    free: Vec<SlotPointer>,
    /// The slots that [`RootTable::retain_recent`] has kept, and those taken since. `None` stands for all.
    recent: Option<Vec<SlotPointer>>,
    /// While a concurrent scan is under way, the slots that have been given back but still hold their objects.
    lingering: Option<Vec<SlotPointer>>,
}

/// What is left of a pass over the recent slots of a table, which must outlive it.
pub(crate) enum Unvisited {
    /// The table did not know which are recent.
    ChunksFrom(usize),
    Slots(Slots),
}

pub(crate) struct Slots(Vec<SlotPointer>);

/// A growing set of root slots. Free ones hold null.
#[derive(Default)]
pub(crate) struct RootTable(RwLock<Chunks>);

impl Chunks {
    /// Adds a chunk. The first are small, so that an idle thread has little to scan, and none is too much for one step.
    fn grow(&mut self) {
        let len = 32 << self.chunks.len().min(4);
        let chunk: Vec<_> = std::iter::repeat_with(RootSlot::default).take(len).collect();
        self.free.extend(chunk.iter().rev().map(|slot| SlotPointer(slot.into())));
        self.chunks.push(chunk);
        self.capacity += len;
    }
}

impl RootTable {
    /// Takes one free slot.
    pub(super) fn take(&self) -> SlotPointer {
        let mut chunks = self.0.write();
        if chunks.free.is_empty() {
            chunks.grow();
        }
        let slot = chunks.free.pop().expect("a new chunk has free slots");
        let Chunks { recent, capacity, .. } = &mut *chunks;
        // A slot that is freed and taken again comes twice, so the list could outgrow the table.
        recent.take_if(|recent| recent.len() > *capacity);
        if let Some(recent) = recent {
            recent.push(SlotPointer(slot.0));
        }
        slot
    }

    /// Takes a new chunk's slots, for a caller that keeps its own free list.
    pub(super) fn take_many(&self) -> Vec<SlotPointer> {
        let mut chunks = self.0.write();
        chunks.grow();
        std::mem::take(&mut chunks.free)
    }

    /// Frees a slot. The lock keeps a collector that is updating it from writing after that.
    pub(super) fn give_back(&self, slot: &mut SlotPointer) {
        let mut chunks = self.0.write();
        match &mut chunks.lingering {
            Some(lingering) => lingering.push(SlotPointer(slot.0)),
            None => chunks.free.push(slot.vacate()),
        }
    }

    /// Makes slots that are given back keep their objects until [`end_scan`](Self::end_scan). A thread may have
    /// read one that the scan has yet to reach, and dropping a handle runs no barrier.
    pub(crate) fn begin_scan(&self) {
        self.0.write().lingering.get_or_insert_default();
    }

    pub(crate) fn end_scan(&self) {
        let Chunks { free, lingering, .. } = &mut *self.0.write();
        free.extend(lingering.take().into_iter().flatten().map(|mut slot| slot.vacate()));
    }

    pub(crate) fn for_each(&self, visit: impl FnMut(&RootSlot)) {
        self.0.read().chunks.iter().flatten().for_each(visit);
    }

    /// How many slots there are, free or not.
    pub(crate) fn capacity(&self) -> usize {
        self.0.read().capacity
    }

    /// How many chunks there are. The number only grows.
    pub(crate) fn chunks(&self) -> usize {
        self.0.read().chunks.len()
    }

    /// Visits the slots of one chunk, and returns how many it has.
    pub(crate) fn visit_chunk(&self, chunk: usize, visit: impl FnMut(&RootSlot)) -> usize {
        self.0.read().chunks[chunk].iter().map(visit).count()
    }

    /// Visits the slots that have been taken since the last call and those that passed `keep` then, and returns
    /// how many that was. A slot may come twice.
    pub(crate) fn retain_recent(&self, mut keep: impl FnMut(&RootSlot) -> bool) -> usize {
        let Chunks { chunks, capacity, recent, .. } = &mut *self.0.write();
        let Some(recent) = recent else {
            let kept = chunks.iter().flatten().filter(|slot| keep(slot));
            *recent = Some(kept.map(|slot| SlotPointer(slot.into())).collect());
            return *capacity;
        };
        let visited = recent.len();
        recent.retain(|slot| keep(slot.get()));
        visited
    }

    /// Begins to do what [`retain_recent`](Self::retain_recent) does, beside the mutators. They must be stopped, so that
    /// every slot that has been taken holds its object.
    pub(crate) fn begin_recent(&self) -> Unvisited {
        self.0
            .write()
            .recent
            .replace(Vec::new())
            .map_or(Unvisited::ChunksFrom(0), |slots| Unvisited::Slots(Slots(slots)))
    }

    /// Goes on with that for about `count` slots, and returns whether there were any.
    pub(crate) fn retain_some(
        &self,
        unvisited: &mut Unvisited,
        count: usize,
        mut keep: impl FnMut(&RootSlot) -> bool,
    ) -> bool {
        let mut slots = match unvisited {
            Unvisited::Slots(Slots(slots)) => slots.split_off(slots.len().saturating_sub(count)),
            Unvisited::ChunksFrom(next) => {
                let (table, chunk) = (self.0.read(), std::mem::replace(next, *next + 1));
                table.chunks.get(chunk).into_iter().flatten().map(|slot| SlotPointer(slot.into())).collect()
            }
        };
        let has_visited = !slots.is_empty();
        slots.retain(|slot| keep(slot.get()));
        if let Some(recent) = &mut self.0.write().recent {
            recent.append(&mut slots);
        }
        has_visited
    }

    /// Makes the next [`retain_recent`](Self::retain_recent) visit every slot.
    pub(crate) fn forget_ages(&self) {
        self.0.write().recent = None;
    }
}
