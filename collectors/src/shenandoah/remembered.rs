//! The old fields that may refer to young objects.
//!
//! The barrier adds to one set, with no call and no fence, and the collector keeps another:
//!
//! 1. Marking moves every field from the barrier's set to the known one, whatever it holds. So a store that races with
//!    the move, and finds its field still in the barrier's set, is not lost.
//! 2. The update, at least a pause later, sees what such a store has written. It drops the known fields that hold no
//!    young object. A later store has put its field in the barrier's set again.

use std::io;

use gclab_core::{Address, AfterWrite, ObjRef, SlotSet, Span};

use crate::parts::Backlog;
use crate::parts::concurrent::flag::YOUNG;
use crate::parts::concurrent::{Coverage, Engine, GreyQueue, Pages, Task, forget_fields, scan_fields};

/// A set of fields, and the pages in which the present phase has yet to scan it.
struct Fields {
    set: SlotSet,
    unscanned: Backlog,
}

impl Fields {
    /// See [`scan_fields`].
    #[inline]
    fn scan(&self, task: Task<'_>, keep: impl FnMut(Address) -> bool) -> usize {
        self.unscanned.advance(|walk| scan_fields(&self.set, &mut walk.span, task.budget, keep))
    }
}

pub(super) struct Remembered {
    stored: Fields,
    known: Fields,
}

impl Remembered {
    pub(super) fn new(heap: Span, pages: &Pages) -> io::Result<Self> {
        let fields = || {
            let set = SlotSet::covering(heap, pages.regions().flags().shift());
            set.map(|set| Fields { set, unscanned: Backlog::default() })
        };
        Ok(Self { stored: fields()?, known: fields()? })
    }

    pub(super) fn barrier(&self, pages: &Pages) -> AfterWrite {
        let regions = pages.regions().flags().clone();
        AfterWrite::CrossRegionWithYoung { regions, young: YOUNG, slots: self.stored.set.clone() }
    }

    pub(super) fn contains(&self, slot: Address) -> bool {
        self.stored.set.bits.contains(slot) || self.known.set.bits.contains(slot)
    }

    /// Remembers an old field if `target`, which it holds, is young.
    #[inline]
    pub(super) fn add_if_young(&self, pages: &Pages, slot: Address, target: Option<ObjRef>) {
        if is_young(pages, target) {
            self.known.set.insert(slot);
        }
    }

    pub(super) fn begin_marking(&self, engine: &Engine) {
        self.stored.unscanned.set(engine.pages.old_walks());
        if engine.coverage() != Coverage::Whole {
            self.known.unscanned.set(engine.pages.old_walks());
        }
    }

    /// A batch of step 1. The fields are roots, unless the marking covers their objects.
    pub(super) fn mark(&self, engine: &Engine, task: Task<'_>) -> usize {
        let (mut queue, are_roots) = (GreyQueue::default(), engine.coverage() != Coverage::Whole);
        let mut shade = |slot| {
            if let Some(young) =
                task.heap.load(slot).filter(|&target| are_roots && is_young(&engine.pages, Some(target)))
            {
                engine.marking.keep_alive(&mut queue, young);
            }
        };
        let units = match self.known.scan(task, |slot| {
            shade(slot);
            true
        }) {
            0 => self.stored.scan(task, |slot| {
                shade(slot);
                self.known.set.insert(slot);
                false
            }),
            units => units,
        };
        engine.marking.flush(&mut queue);
        units
    }

    pub(super) fn begin_update(&self, engine: &Engine) {
        self.stored.unscanned.set(engine.pages.old_walks());
        self.known.unscanned.set(engine.pages.old_walks());
    }

    /// A batch of step 2. `update` points a field at its object's new place, and returns that.
    pub(super) fn update(
        &self,
        engine: &Engine,
        task: Task<'_>,
        update: impl Fn(Address) -> Option<ObjRef>,
    ) -> usize {
        // The field of a dead object may lead into a region that has been freed.
        let is_needed = |slot| engine.marking.is_reached(slot) && is_young(&engine.pages, update(slot));
        match self.known.scan(task, is_needed) {
            0 => self.stored.scan(task, |slot| {
                update(slot);
                true
            }),
            units => units,
        }
    }

    pub(super) fn forget(&self, page: Span) {
        forget_fields(&self.stored.set, page);
        forget_fields(&self.known.set, page);
    }

    pub(super) fn discard(&self, span: Span) {
        self.stored.set.discard(span);
        self.known.set.discard(span);
    }
}

#[inline(always)]
fn is_young(pages: &Pages, object: Option<ObjRef>) -> bool {
    object.is_some_and(|object| pages.flags_at(object.address()) & YOUNG != 0)
}
