//! The colours of a field or a shared root. Each pair of bits has one that is good, and a pause flips which.
//!
//! | Pair | Flipped by | A bad bit means | Trapped by |
//! |---|---|---|---|
//! | Young | Each Relocate Start | The object may have moved with the young generation | Loads and stores |
//! | Old | A Relocate Start that moves old pages | It may have moved with the old one | Loads and stores |
//! | Remembered | Each Mark Start | The field has not been stored into since | Stores |
//!
//! A store writes all three good bits. Healing writes only the bit of the object's generation, so a reference to an
//! old object stays good through any number of minor cycles. It also writes *both* remembered bits, so that the next
//! store is trapped whichever is good by then.
//!
//! Two flips make a bad bit good again. So each marking heals every live field that has a bit of a generation which
//! it covers. Young objects it visits anyway, and an old field with a young bit is always in a remembered set.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{BarrierState, SlotBits};

use crate::parts::concurrent::flag::OLD;

pub(super) const YOUNG_BITS: u64 = 0b11 << SlotBits::COLOUR_SHIFT;
pub(super) const OLD_BITS: u64 = YOUNG_BITS << 2;
pub(super) const REMEMBERED_BITS: u64 = OLD_BITS << 2;
const REMAPPED_BITS: u64 = YOUNG_BITS | OLD_BITS;

/// The good bits. They change only in pauses.
pub(super) struct Colours(AtomicU64);

impl Default for Colours {
    fn default() -> Self {
        Self(AtomicU64::new(0b01_01_01 << SlotBits::COLOUR_SHIFT))
    }
}

impl Colours {
    #[inline(always)]
    fn good(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// Flips some pairs, and returns the bits that have turned bad.
    pub(super) fn flip(&self, pairs: u64) -> u64 {
        self.0.fetch_xor(pairs, Relaxed) & pairs
    }

    /// What the threads' fast paths test and write.
    pub(super) fn state(&self, marking: bool) -> BarrierState {
        let colour = self.good();
        let (bad_to_read, bad_to_write) =
            (REMAPPED_BITS & !colour, (REMAPPED_BITS | REMEMBERED_BITS) & !colour);
        BarrierState { marking, forwarding: false, bad_to_read, bad_to_write, colour }
    }

    /// Which of the two remembered sets stores add to.
    #[inline(always)]
    pub(super) fn parity(&self) -> usize {
        usize::from(self.good() & REMEMBERED_BITS == REMEMBERED_BITS & REMEMBERED_BITS << 1)
    }

    /// The bad bits of `bits` that say that its object may have moved.
    #[inline(always)]
    pub(super) fn stale(&self, bits: SlotBits) -> u64 {
        bits.0 & REMAPPED_BITS & !self.good()
    }

    /// Whether a flip to come could make `bits` look good while they are not.
    #[inline(always)]
    pub(super) fn needs_healing(&self, bits: SlotBits) -> bool {
        let was_stored_before_mark_start = bits.0 & REMEMBERED_BITS == REMEMBERED_BITS & !self.good();
        was_stored_before_mark_start | (self.stale(bits) != 0)
    }

    /// The colour of a healed reference to an object whose region has these flags.
    #[inline(always)]
    pub(super) fn healed(&self, flags: u8) -> u64 {
        self.good() & if flags & OLD == 0 { YOUNG_BITS } else { OLD_BITS } | REMEMBERED_BITS
    }
}
