//! Two nurseries and two old halves, of which one each is in use, and the colours that say which.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use gclab_collectors::parts::{BumpSpace, Relocation};
use gclab_core::*;

/// The colours of the four spaces, in their order. A reference has those of the two that were in use when it was
/// written or healed, so it may be stale if it has either of the others.
const YOUNG: u64 = 0b0011 << SlotBits::COLOUR_SHIFT;
const OLD: u64 = 0b1100 << SlotBits::COLOUR_SHIFT;
const FIRST: u64 = 0b0101 << SlotBits::COLOUR_SHIFT;
/// The colour of an old field that may not be in the remembered set. A store takes it away.
pub(super) const UNLOGGED: u64 = 0b1_0000 << SlotBits::COLOUR_SHIFT;

pub(super) struct Spaces {
    spaces: [BumpSpace; 4],
    /// The colours of the spaces in use, and of those that are condemned.
    good: AtomicU64,
    condemned: AtomicU64,
    /// The bytes that could still end up in an old half. Kept within its size, so that a copy always finds room.
    promised: AtomicUsize,
}

impl Spaces {
    pub(super) fn new(heap: Span) -> Self {
        let (young, old) = heap.split(heap.len() / 8);
        let [(a, b), (c, d)] = [young, old].map(|span| span.split(span.len() / 2));
        Self {
            spaces: [a, b, c, d].map(BumpSpace::new),
            good: FIRST.into(),
            condemned: AtomicU64::new(0),
            promised: AtomicUsize::new(0),
        }
    }

    fn with_colours(&self, colours: u64) -> impl Iterator<Item = &BumpSpace> {
        let numbers = (0..4).filter(move |number| colours >> SlotBits::COLOUR_SHIFT >> number & 1 != 0);
        numbers.map(|number| &self.spaces[number])
    }

    fn in_use(&self, generation: u64) -> &BumpSpace {
        self.with_colours(self.good.load(Relaxed) & generation).next().expect("one is in use")
    }

    pub(super) fn young(&self) -> &BumpSpace {
        self.in_use(YOUNG)
    }

    pub(super) fn old(&self) -> &BumpSpace {
        self.in_use(OLD)
    }

    /// What every thread's barriers test and store, until the next flip.
    pub(super) fn state(&self) -> BarrierState {
        let colour = self.good.load(Relaxed);
        let stale = (YOUNG | OLD) & !colour;
        BarrierState { colour, bad_to_read: stale, bad_to_write: stale | UNLOGGED, ..BarrierState::default() }
    }

    pub(super) fn promised(&self) -> usize {
        self.promised.load(Relaxed)
    }

    /// Memory for a mutator. An object that would take much of the nursery is born old.
    pub(super) fn take(&self, request: Request) -> Option<Span> {
        let room = |promised: usize| (self.old().capacity() - promised).min(request.wanted);
        let promise = |promised| (room(promised) >= request.bytes).then(|| promised + room(promised));
        let wanted = room(self.promised.try_update(Relaxed, Relaxed, promise).ok()?);
        let is_large = request.purpose == Purpose::Object && request.bytes > self.young().capacity() / 4;
        let span = if is_large { self.old() } else { self.young() }.allocate(request.bytes, wanted);
        self.promised.fetch_sub(wanted - span.map_or(0, Span::len), Relaxed);
        span
    }

    /// Condemns the nursery, and in a major cycle the old half too.
    pub(super) fn flip(&self, is_major: bool) {
        let generations = if is_major { YOUNG | OLD } else { YOUNG };
        self.condemned.store(self.good.fetch_xor(generations, Relaxed) & generations, Relaxed);
    }

    /// Empties the condemned spaces, after `freed` has seen what they held. `copied` bytes of that have survived.
    pub(super) fn release(&self, copied: usize, freed: impl Fn(Span)) {
        let mut released = 0;
        for space in self.with_colours(self.condemned.swap(0, Relaxed)) {
            released += space.used();
            freed(space.occupied());
            space.reset(space.span(), space.span().start);
        }
        self.promised.fetch_sub(released - copied, Relaxed);
    }
}

impl Relocation for Spaces {
    fn is_condemned(&self, address: Address) -> bool {
        self.with_colours(self.condemned.load(Relaxed)).any(|space| space.span().contains(address))
    }

    fn may_move(&self, _: Span) -> bool {
        true
    }

    fn allocate(&self, least: usize, _: usize) -> Option<Span> {
        self.old().allocate(least, least)
    }

    fn retire(&self, _: Span) {
        unreachable!("copies take no buffers");
    }

    fn stayed(&self, object: Span) {
        unreachable!("room was promised for {object:?}");
    }
}
