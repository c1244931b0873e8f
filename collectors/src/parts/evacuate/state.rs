//! What one worker of an evacuation owns: its promotion-local allocation buffers (PLABs), and what it has found so far.

use gclab_core::{Address, MAX_AGE, ObjRef, ReferentRule, Span};

use super::claims::Held;
use super::{Destination, Evacuated, Evacuation, OLD};

/// Memory that one worker copies into without synchronising.
#[derive(Clone, Copy, Default)]
pub(super) struct Buffer {
    start: Address,
    pub(super) top: Address,
    end: Address,
    /// The bytes of the objects that were too large for what is left.
    passed_over: usize,
}

impl Buffer {
    fn new(span: Span) -> Self {
        Self { start: span.start, top: span.start, end: span.end, passed_over: 0 }
    }

    #[inline(always)]
    pub(super) fn room(&self) -> usize {
        self.end - self.top
    }
}

/// How [`State::make_room`] has found room.
pub(super) enum Room {
    InBuffer,
    /// The present buffer holds just this object. Then the worker goes back to the one that it has `set_aside`.
    ForOneObject {
        set_aside: Buffer,
    },
}

/// What a worker keeps between batches.
pub(super) struct State<L> {
    pub(super) buffers: [Buffer; 2],
    /// Drops to 0 once the survivor space is full.
    pub(super) tenuring_threshold: u8,
    pub(super) held: Held,
    /// Whether other workers allocate too, so that the rest of a buffer cannot be given back.
    has_rivals: bool,
    overflowed: bool,
    /// The bytes copied to each destination, by the age that they had or under [`OLD`].
    pub(super) copied: [[usize; OLD + 1]; 2],
    pub(super) left_behind: Vec<ObjRef>,
    pub(super) rule: ReferentRule,
    /// The reference objects whose referent it has not followed.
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
            held: Held::NONE,
            copied: Default::default(),
            left_behind: Vec::new(),
            rule: ReferentRule::default(),
            references: Vec::new(),
            local: L::default(),
        }
    }

    /// Notes that an object has found the survivor space full. After a small one, no other need try.
    pub(super) fn overflow(&mut self, is_small: bool) {
        self.overflowed = true;
        if is_small {
            self.tenuring_threshold = 0;
        }
    }

    /// Sees to it that the buffer for `destination` holds `bytes` more, unless its space is full.
    #[inline(always)]
    pub(super) fn make_room(
        &mut self,
        plan: &impl Evacuation<Local = L>,
        destination: Destination,
        bytes: usize,
    ) -> Option<Room> {
        if self.buffers[destination as usize].room() >= bytes {
            Some(Room::InBuffer)
        } else {
            self.refill(plan, destination, bytes)
        }
    }

    #[inline(never)]
    fn refill(
        &mut self,
        plan: &impl Evacuation<Local = L>,
        destination: Destination,
        bytes: usize,
    ) -> Option<Room> {
        let (buffer, wanted) = (self.buffers[destination as usize], plan.buffer_bytes(destination));
        // If too much is left to waste, the object gets a buffer of its own. Each that does makes the waste matter less.
        let tolerated = (wanted + buffer.passed_over) / 16;
        let passed_over = buffer.passed_over + bytes;
        let set_aside =
            (self.has_rivals && buffer.room() > tolerated).then_some(Buffer { passed_over, ..buffer });
        if set_aside.is_none() {
            self.replace_buffer(plan, destination, Buffer::default());
        }
        // More objects of this size may follow.
        let wanted = if set_aside.is_some() { bytes } else { (wanted / bytes).max(1) * bytes };
        self.buffers[destination as usize] =
            Buffer::new(plan.allocate(&mut self.local, destination, bytes, wanted)?);
        Some(set_aside.map_or(Room::InBuffer, |set_aside| Room::ForOneObject { set_aside }))
    }

    /// Hands the buffer for `destination` back, and goes on with `next`.
    pub(super) fn replace_buffer(
        &mut self,
        plan: &impl Evacuation<Local = L>,
        destination: Destination,
        next: Buffer,
    ) {
        let Buffer { start, top, end, .. } = std::mem::replace(&mut self.buffers[destination as usize], next);
        if start != end {
            plan.retire(&mut self.local, destination, Span::new(start, top), Span::new(top, end));
        }
    }

    pub(super) fn finish(&mut self, plan: &impl Evacuation<Local = L>, total: &mut Evacuated<L>) {
        self.replace_buffer(plan, Destination::Survivor, Buffer::default());
        self.replace_buffer(plan, Destination::Old, Buffer::default());
        let [stayed_young, promoted] = self.copied;
        for age in 0..OLD {
            total.ages[(age + 1).min(MAX_AGE.into())] += stayed_young[age];
            total.survived[age] += stayed_young[age] + promoted[age];
            total.promoted_bytes += promoted[age];
        }
        total.old_bytes += promoted[OLD];
        total.overflowed |= self.overflowed;
        total.left_behind.append(&mut self.left_behind);
        total.locals.push(std::mem::take(&mut self.local));
    }
}
