//! What one worker of an evacuation owns: its buffers, and what it has found so far.

use gclab_core::{Address, ObjRef, Span};
use gclab_policies::generational::AgeTable;

use super::{Destination, Evacuated, Evacuation};

/// Memory that one worker copies into without synchronising.
#[derive(Clone, Copy, Default)]
pub(super) struct Buffer {
    start: Address,
    pub(super) top: Address,
    end: Address,
}

impl Buffer {
    pub(super) fn new(span: Span) -> Self {
        Self { start: span.start, top: span.start, end: span.end }
    }

    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        self.end - self.top
    }
}

/// What a worker keeps between batches.
pub(super) struct State<L> {
    pub(super) buffers: [Buffer; 2],
    /// Drops to 0 once the survivor space is full.
    pub(super) tenuring_threshold: u8,
    /// Whether other workers allocate too, so that the rest of a buffer cannot be given back.
    pub(super) has_rivals: bool,
    pub(super) overflowed: bool,
    pub(super) ages: AgeTable,
    promoted_bytes: usize,
    pub(super) pinned: Vec<ObjRef>,
    pub(super) references: Vec<ObjRef>,
    pub(super) local: L,
}

impl<L: Default> State<L> {
    pub(super) fn new(tenuring_threshold: u8, workers: usize) -> Self {
        Self {
            buffers: Default::default(),
            tenuring_threshold,
            has_rivals: workers > 1,
            overflowed: false,
            ages: AgeTable::default(),
            promoted_bytes: 0,
            pinned: Vec::new(),
            references: Vec::new(),
            local: L::default(),
        }
    }

    /// Hands the buffer for `destination` back, and goes on with `next`.
    pub(super) fn replace_buffer(
        &mut self,
        plan: &impl Evacuation<Local = L>,
        destination: Destination,
        next: Buffer,
    ) {
        let Buffer { start, top, end } = std::mem::replace(&mut self.buffers[destination as usize], next);
        if start != end {
            self.promoted_bytes += if destination == Destination::Old { top - start } else { 0 };
            plan.retire(&mut self.local, destination, Span::new(start, top), Span::new(top, end));
        }
    }

    pub(super) fn finish(&mut self, plan: &impl Evacuation<Local = L>, total: &mut Evacuated<L>) {
        self.replace_buffer(plan, Destination::Survivor, Buffer::default());
        self.replace_buffer(plan, Destination::Old, Buffer::default());
        total.ages.iter_mut().zip(self.ages).for_each(|(total, bytes)| *total += bytes);
        total.promoted_bytes += self.promoted_bytes;
        total.overflowed |= self.overflowed;
        total.left_behind.append(&mut self.pinned);
        total.locals.push(std::mem::take(&mut self.local));
    }
}
