//! The slow path of LXR's one barrier.
//!
//! The first store into a mature field after a pause logs the field and the reference that it held. The field will
//! give an increment, and the old reference a decrement, so the stores in between cost nothing: they are *coalesced*,
//! as in Levanoni and Petrank, "An On-the-Fly Reference Counting Garbage Collector for Java" (OOPSLA 2001). The old
//! reference is also what a snapshot trace must be told of.

use std::sync::Arc;

use gclab_core::{Address, Heap, ObjRef, Span, ThreadBarrier};

use super::trace::Trace;
use crate::parts::{Buffers, FieldLog};

/// One thread's buffers.
pub(super) struct Barrier {
    log: Arc<FieldLog>,
    decrements: Arc<Buffers<ObjRef>>,
    trace: Arc<Trace>,
    fields: Vec<Address>,
    overwritten: Vec<ObjRef>,
    /// Referents that have been cleared. They lose a count, but must not be traced.
    cleared: Vec<ObjRef>,
    /// Objects that have been read through a weak link. They must be traced, but lose no count.
    revived: Vec<ObjRef>,
}

impl Barrier {
    pub(super) fn new(log: Arc<FieldLog>, decrements: Arc<Buffers<ObjRef>>, trace: Arc<Trace>) -> Self {
        let (fields, overwritten, cleared, revived) = Default::default();
        Self { log, decrements, trace, fields, overwritten, cleared, revived }
    }
}

impl ThreadBarrier for Barrier {
    /// `old` was read before the bit is cleared here, and no store passes until it is. So the one thread that clears
    /// the bit has seen what the field held at the last pause.
    #[inline]
    fn before_write(&mut self, heap: Heap<'_>, holder: ObjRef, slot: Address, old: Option<ObjRef>) {
        if !self.log.unlogged().remove(slot) {
            return;
        }
        self.fields.push(slot);
        if let Some(old) = old {
            let is_referent = slot == heap.referent_slot(holder) && heap.layout_of(holder).is_reference();
            if is_referent { self.cleared.push(old) } else { self.overwritten.push(old) }
        }
        if self.fields.len() >= self.log.buffer_entries() {
            self.flush(heap);
        }
    }

    fn before_copy(&mut self, heap: Heap<'_>, _: Span, holder: ObjRef, to: Span) -> bool {
        FieldLog::log_range(self, |barrier| &barrier.log, heap, holder, to);
        true
    }

    fn keep_alive(&mut self, _: Heap<'_>, object: ObjRef) {
        if self.revived.last() != Some(&object) {
            self.revived.push(object);
        }
        if self.revived.len() >= self.log.buffer_entries() {
            self.trace.shade(self.revived.drain(..));
        }
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.trace.shade(self.overwritten.iter().copied().chain(self.revived.drain(..)));
        self.overwritten.append(&mut self.cleared);
        self.decrements.add(&mut self.overwritten);
        self.log.fields.add(&mut self.fields);
    }
}
