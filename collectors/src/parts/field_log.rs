//! The slow path of a field-logging barrier, after Blackburn, "Design and Analysis of Field-Logging Write Barriers"
//! (ISMM 2019).
//!
//! Each field has a bit, which is set while the field is mature and *unlogged*. The inlined fast path only tests it.
//! The first store after a pause clears the bit and logs the field, and the next pause sets the bit again. The fields
//! of young objects have clear bits, so stores into them never leave the fast path.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{
    Address, Barriers, BeforeWrite, Elisions, Heap, HeapBits, ObjRef, RefWidth, Span, ThreadBarrier, Width,
};
use parking_lot::Mutex;

/// Buffers that threads have filled, for the next pause.
#[derive(Debug)]
pub struct Buffers<T>(Mutex<Vec<Vec<T>>>);

impl<T> Default for Buffers<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Buffers<T> {
    /// Takes over what `buffer` holds.
    pub fn add(&self, buffer: &mut Vec<T>) {
        if !buffer.is_empty() {
            // A thread that logs much keeps the memory of its buffer, and one that logs little leaves little behind.
            self.0.lock().push(buffer.split_off(0));
        }
    }

    /// Takes all the buffers.
    pub fn take(&self) -> Vec<Vec<T>> {
        std::mem::take(&mut self.0.lock())
    }
}

/// The bits, and the fields that have been logged since the last pause.
#[derive(Debug)]
pub struct FieldLog {
    unlogged: HeapBits,
    buffer_entries: usize,
    /// The logged fields. Whoever takes them must set their bits again.
    pub fields: Buffers<Address>,
}

impl FieldLog {
    /// A log whose bits are all clear. Threads hand over `buffer_entries` fields at a time.
    pub fn new(heap: Span, width: RefWidth, buffer_entries: usize) -> io::Result<Self> {
        Ok(Self {
            unlogged: HeapBits::covering(heap, width.bytes())?,
            buffer_entries,
            fields: Buffers::default(),
        })
    }

    /// The bits, for the space that keeps them.
    #[inline(always)]
    pub fn unlogged(&self) -> &HeapBits {
        &self.unlogged
    }

    /// How many entries a thread's buffer holds.
    #[inline(always)]
    pub fn buffer_entries(&self) -> usize {
        self.buffer_entries
    }

    /// The fast path, for a collector whose new objects are all young.
    pub fn barriers(&self) -> Barriers {
        Barriers {
            before_write: BeforeWrite::UnloggedField(self.unlogged.clone()),
            elisions: Some(Elisions::ALL),
            ..Barriers::default()
        }
    }

    /// The first unlogged field among some adjacent `elements`. It reads 64 bits at a time.
    #[inline]
    fn first_unlogged(&self, heap: Heap<'_>, elements: Span) -> Option<Address> {
        let step = heap.width().bytes();
        let mut at = elements.start;
        while at < elements.end {
            let (cell, first_bit) = self.unlogged.bit(at);
            let cell_start = at.align_down(64 * step);
            let bits = cell.load(Relaxed) & !(first_bit - 1);
            if bits != 0 {
                return Some(cell_start + bits.trailing_zeros() as usize * step)
                    .filter(|&slot| slot < elements.end);
            }
            at = cell_start + 64 * step;
        }
        None
    }

    /// Has `barrier` log each unlogged field among the `elements` of `holder`, before a copy overwrites them.
    #[inline]
    pub fn log_range<B: ThreadBarrier>(
        barrier: &mut B,
        log: impl Fn(&B) -> &Self,
        heap: Heap<'_>,
        holder: ObjRef,
        mut elements: Span,
    ) {
        while let Some(slot) = log(barrier).first_unlogged(heap, elements) {
            barrier.before_write(heap, holder, slot, heap.load(slot));
            elements.start = slot;
        }
    }

    /// The slow path for a collector that only needs to know which fields were written: a remembered set.
    pub fn remembering_barrier(self: &Arc<Self>) -> Box<dyn ThreadBarrier> {
        Box::new(Remembering { log: self.clone(), fields: Vec::new() })
    }
}

struct Remembering {
    log: Arc<FieldLog>,
    fields: Vec<Address>,
}

impl ThreadBarrier for Remembering {
    #[inline]
    fn before_write(&mut self, heap: Heap<'_>, _: ObjRef, slot: Address, _: Option<ObjRef>) {
        if self.log.unlogged.remove(slot) {
            self.fields.push(slot);
            if self.fields.len() >= self.log.buffer_entries {
                self.flush(heap);
            }
        }
    }

    fn before_copy(&mut self, heap: Heap<'_>, _: Span, holder: ObjRef, to: Span) -> bool {
        FieldLog::log_range(self, |barrier| &barrier.log, heap, holder, to);
        true
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.log.fields.add(&mut self.fields);
    }
}
