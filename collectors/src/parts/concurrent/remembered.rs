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

use super::flag::{OLD, YOUNG};
use super::{Coverage, Engine, GreyQueue, Pages, Task, forget_fields, scan_fields};
use crate::parts::Backlog;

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

/// The two sets.
pub struct Remembered {
    stored: Fields,
    known: Fields,
    promoting: u8,
}

impl Remembered {
    /// Empty sets. A young page with any of the flags `promoting` is sure to be old by the end of the cycle, so its fields
    /// are watched already.
    pub fn new(heap: Span, pages: &Pages, promoting: u8) -> io::Result<Self> {
        let fields = || {
            let set = SlotSet::covering(heap, pages.regions().flags().shift());
            set.map(|set| Fields { set, unscanned: Backlog::default() })
        };
        Ok(Self { stored: fields()?, known: fields()?, promoting })
    }

    pub(super) fn barrier(&self, pages: &Pages) -> AfterWrite {
        let regions = pages.regions().flags().clone();
        AfterWrite::RememberField {
            regions,
            sources: OLD | self.promoting,
            targets: YOUNG,
            slots: self.stored.set.clone(),
        }
    }

    /// Whether either set has a field.
    pub fn contains(&self, slot: Address) -> bool {
        self.stored.set.bits.contains(slot) || self.known.set.bits.contains(slot)
    }

    /// Whether an object with these region flags is young once the cycle is over.
    #[inline(always)]
    pub fn stays_young(&self, flags: u8) -> bool {
        flags & (YOUNG | self.promoting) == YOUNG
    }

    /// Has the update come to an old field, and remember it if it must.
    #[inline]
    pub fn add(&self, slot: Address) {
        self.known.set.insert(slot);
    }

    #[inline(always)]
    fn is_needed(&self, pages: &Pages, target: Option<ObjRef>) -> bool {
        target.is_some_and(|target| self.stays_young(pages.flags_at(target.address())))
    }

    /// Remembers an old field if `target`, which it holds, stays young.
    #[inline]
    pub(super) fn add_if_young(&self, pages: &Pages, slot: Address, target: Option<ObjRef>) {
        if self.is_needed(pages, target) {
            self.add(slot);
        }
    }

    /// Prepares step 1.
    pub fn begin_marking(&self, engine: &Engine) {
        self.stored.unscanned.set(engine.pages.old_walks());
        if engine.coverage() != Coverage::Whole {
            self.known.unscanned.set(engine.pages.old_walks());
        }
    }

    /// A batch of step 1. The fields are roots, unless the marking covers their objects.
    pub fn mark(&self, engine: &Engine, task: Task<'_>) -> usize {
        let (mut queue, are_roots) = (GreyQueue::default(), engine.coverage() != Coverage::Whole);
        let mut shade = |slot| {
            if let Some(young) = task
                .heap
                .load(slot)
                .filter(|&target| are_roots && engine.pages.flags_at(target.address()) & YOUNG != 0)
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

    /// Prepares step 2.
    pub fn begin_update(&self, engine: &Engine) {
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
        let is_needed = |slot| engine.marking.is_reached(slot) && self.is_needed(&engine.pages, update(slot));
        match self.known.scan(task, is_needed) {
            0 => self.stored.scan(task, |slot| {
                update(slot);
                true
            }),
            units => units,
        }
    }

    /// Removes the fields of a span into which nobody stores.
    pub fn forget(&self, page: Span) {
        forget_fields(&self.stored.set, page);
        forget_fields(&self.known.set, page);
    }

    /// Gives back the memory of the sets for `span`, which is free regions.
    pub fn discard(&self, span: Span) {
        self.stored.set.discard(span);
        self.known.set.discard(span);
    }
}
