//! The heap as equal regions, each of which is free or has one role.
//!
//! ```text
//!          a mutator ┌─▶ eden ──────┐                  a pause evacuates it, or finds it dead
//!   free ────────────┼─▶ humongous ─┼───────────────────────────────────────────────▶ free
//!            a pause ├─▶ survivor ──┤   evacuation fails, or a full collection
//!                    └─▶ old ───────┴───────────────────────────────────────────────▶ old
//! ```

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, RegionFlags, Span};

use crate::parts::BumpSpace;

/// A region's role and what is going on in it, in the byte that the write barrier reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct State(pub(super) u8);

impl State {
    pub(super) const FREE: Self = Self(0);
    pub(super) const EDEN: Self = Self(Self::SURVIVOR.0 | 1 << 2);
    pub(super) const SURVIVOR: Self = Self(Self::YOUNG | Self::REMEMBERED);
    pub(super) const OLD: Self = Self(Self::TENURED);
    /// The first region of a humongous object.
    pub(super) const HUMONGOUS: Self = Self(Self::TENURED | 1 << 3);
    /// A later region of one.
    pub(super) const CONTINUED: Self = Self(Self::TENURED | 1 << 4);

    /// Old or humongous: a pause does not look at all of it, so references out of it must be remembered.
    pub(super) const TENURED: u8 = RegionFlags::SOURCE;
    /// It has a remembered set: it is young, a candidate for a mixed collection, or one for eager reclaim.
    pub(super) const REMEMBERED: u8 = RegionFlags::TARGET;
    pub(super) const YOUNG: u8 = 1 << 5;
    /// It is in the collection set of this pause.
    pub(super) const COLLECTED: u8 = 1 << 6;
    /// It belongs to a humongous run that holds many objects side by side. See [`repack`](super::repack).
    pub(super) const JOINED: u8 = 1 << 7;

    /// Whether it has any of `flags`.
    #[inline(always)]
    pub(super) fn has(self, flags: u8) -> bool {
        self.0 & flags != 0
    }

    /// Whether it has the role of `other`.
    #[inline(always)]
    pub(super) fn is(self, other: Self) -> bool {
        (self.0 ^ other.0) & !(Self::REMEMBERED | Self::COLLECTED | Self::JOINED) == 0
    }

    /// Whether it is tenured, and its objects stay through this pause.
    #[inline(always)]
    pub(super) fn stays_tenured(self) -> bool {
        self.0 & (Self::TENURED | Self::COLLECTED) == Self::TENURED
    }

    /// Whether it is an old region that awaits a mixed collection.
    #[inline(always)]
    pub(super) fn is_candidate(self) -> bool {
        self.0 == Self::OLD.0 | Self::REMEMBERED
    }
}

/// The state and the filled part of each region. A region's number is its address over its size.
pub(super) struct Regions {
    flags: RegionFlags,
    spaces: Box<[BumpSpace]>,
    first: usize,
}

impl Regions {
    /// The whole regions of `heap`, all free.
    pub(super) fn new(heap: Span, region_bytes: usize) -> io::Result<Self> {
        let space = |region| BumpSpace::new(Span::sized(Address::new(region * region_bytes), region_bytes));
        Ok(Self {
            flags: RegionFlags::covering(heap, region_bytes.ilog2())?,
            spaces: (0..heap.end.offset() / region_bytes).map(space).collect(),
            first: heap.start.offset() / region_bytes,
        })
    }

    #[inline(always)]
    pub(super) fn flags(&self) -> &RegionFlags {
        &self.flags
    }

    /// The size of a region.
    pub(super) fn bytes(&self) -> usize {
        1 << self.flags.shift()
    }

    /// Every region's number.
    pub(super) fn all(&self) -> Range<usize> {
        self.first..self.spaces.len()
    }

    /// The regions whose state passes `test`.
    pub(super) fn matching(&self, test: impl Fn(State) -> bool) -> impl Iterator<Item = usize> {
        self.all().filter(move |&region| test(self.state(region)))
    }

    /// The region that holds `address`.
    #[inline(always)]
    pub(super) fn of(&self, address: Address) -> usize {
        address.offset() >> self.flags.shift()
    }

    #[inline(always)]
    pub(super) fn state(&self, region: usize) -> State {
        State(self.flags[region].load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn state_at(&self, address: Address) -> State {
        State(self.flags.at(address))
    }

    /// Gives a region a role, and fills it up to `top`.
    pub(super) fn assign(&self, region: usize, state: State, top: Address) {
        self.spaces[region].reset(self.span(region), top);
        self.flags[region].store(state.0, Relaxed);
    }

    pub(super) fn set_flag(&self, region: usize, flag: u8, on: bool) {
        let flags = &self.flags[region];
        _ = if on { flags.fetch_or(flag, Relaxed) } else { flags.fetch_and(!flag, Relaxed) };
    }

    #[inline]
    pub(super) fn space(&self, region: usize) -> &BumpSpace {
        &self.spaces[region]
    }

    pub(super) fn span(&self, region: usize) -> Span {
        self.spaces[region].span()
    }

    pub(super) fn occupied(&self, region: usize) -> Span {
        self.spaces[region].occupied()
    }

    /// The bytes in use in some regions.
    pub(super) fn used(&self, regions: impl IntoIterator<Item = usize>) -> usize {
        regions.into_iter().map(|region| self.spaces[region].used()).sum()
    }

    /// `first`, and the regions into which its humongous object continues.
    pub(super) fn run_from(&self, first: usize) -> Range<usize> {
        let continued = (first + 1..self.all().end).take_while(|&next| self.state(next).is(State::CONTINUED));
        first..first + 1 + continued.count()
    }
}
