//! The old fields that may refer to young objects.
//!
//! The barrier adds to one set, through each thread's store buffer. A cycle goes through the set twice, each time after a
//! handshake has emptied the buffers:
//!
//! 1. Marking takes the fields for roots.
//! 2. The update takes each out, points it at its object's new place, and puts it back if that object stays young.

use std::io;

use gclab_core::{Address, AfterWrite, ObjRef, SlotSet, Span};

use super::flag::{OLD, YOUNG};
use super::{Coverage, Engine, GreyQueue, Pages, Task, forget_fields, read_fields, take_fields};
use crate::parts::Backlog;

/// A set of fields, and the pages in which the present phase has yet to go through it.
pub struct Remembered {
    set: SlotSet,
    unscanned: Backlog,
    promoting: u8,
}

impl Remembered {
    /// An empty set. A young page with any of the flags `promoting` is sure to be old by the end of the cycle, so its
    /// fields are watched already.
    pub fn new(heap: Span, pages: &Pages, promoting: u8) -> io::Result<Self> {
        let set = SlotSet::covering(heap, pages.regions().flags().shift())?;
        Ok(Self { set, unscanned: Backlog::default(), promoting })
    }

    pub(super) fn barrier(&self, pages: &Pages) -> AfterWrite {
        let regions = pages.regions().flags().clone();
        AfterWrite::RememberField {
            regions,
            sources: OLD | self.promoting,
            targets: YOUNG,
            slots: self.set.clone(),
        }
    }

    /// Whether the set has a field.
    pub fn contains(&self, slot: Address) -> bool {
        self.set.bits.contains(slot)
    }

    /// Whether an object with these region flags is young once the cycle is over.
    #[inline(always)]
    pub fn stays_young(&self, flags: u8) -> bool {
        flags & (YOUNG | self.promoting) == YOUNG
    }

    /// Adds an old field. If step 2 has yet to begin, it will update the field.
    #[inline(never)]
    pub fn add(&self, slot: Address) {
        self.set.insert(slot);
    }

    /// Adds an old field if `target`, which it holds, stays young.
    #[inline(always)]
    pub(super) fn add_if_young(&self, pages: &Pages, slot: Address, target: Option<ObjRef>) {
        if target.is_some_and(|target| self.stays_young(pages.flags_at(target.address()))) {
            self.add(slot);
        }
    }

    /// Prepares step 1, which a marking of everything does without.
    pub fn begin_marking(&self, engine: &Engine) {
        if engine.coverage() != Coverage::Whole {
            self.unscanned.set(engine.pages.old_walks());
        }
    }

    /// A batch of step 1.
    pub fn mark(&self, engine: &Engine, task: Task<'_>) -> usize {
        let mut queue = GreyQueue::default();
        let mut shade = |slot| {
            if let Some(young) =
                task.heap.load(slot).filter(|target| engine.pages.flags_at(target.address()) & YOUNG != 0)
            {
                engine.marking.keep_alive(&mut queue, young);
            }
        };
        let units = self.unscanned.advance(|walk| read_fields(&self.set, task, &mut walk.span, &mut shade));
        engine.marking.flush(&mut queue);
        units
    }

    /// Prepares step 2.
    pub fn begin_update(&self, engine: &Engine) {
        self.unscanned.set(engine.pages.old_walks());
    }

    /// A batch of step 2. `update` points a field at its object's new place, and returns that.
    pub(super) fn update(
        &self,
        engine: &Engine,
        task: Task<'_>,
        update: impl Fn(Address) -> Option<ObjRef>,
    ) -> usize {
        self.unscanned.advance(|walk| {
            take_fields(&self.set, task, &mut walk.span, |slot| {
                // The field of a dead object may lead into a region that has been freed.
                if engine.marking.is_reached(slot) {
                    self.add_if_young(&engine.pages, slot, update(slot));
                }
            })
        })
    }

    /// Removes the fields of a span into which nobody stores.
    pub fn forget(&self, page: Span) {
        forget_fields(&self.set, page);
    }

    /// Gives back the memory of the set for `span`, which is free regions.
    pub fn discard(&self, span: Span) {
        self.set.discard(span);
    }
}
