//! The heap as equal regions, each of which is free or has one role.
//!
//! ```text
//!          a mutator ┌─▶ eden ──────┐                  a pause evacuates it, or finds it dead
//!   free ────────────┼─▶ humongous ─┼───────────────────────────────────────────────▶ free
//!            a pause ├─▶ survivor ──┤   evacuation fails, or a full collection
//!                    └─▶ old ───────┴───────────────────────────────────────────────▶ old
//! ```

use std::ops::Range;

use gclab_core::{Address, RegionFlags};

use crate::parts::{RegionRoles, Regions};

/// A region's role and what is going on in it, in the byte that the write barrier reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct State(pub(super) u8);

impl State {
    pub(super) const FREE: Self = Self(0);
    pub(super) const EDEN: Self = Self(Self::SURVIVOR.0 | 1 << 2);
    pub(super) const SURVIVOR: Self = Self(Self::YOUNG | Self::REMEMBERED);
    pub(super) const OLD: Self = Self(Self::TENURED);
    /// The first region of a humongous object.
    pub(super) const HUMONGOUS: Self = Self(Self::TENURED | Self::ROLES.humongous);
    /// A later region of one.
    pub(super) const CONTINUED: Self = Self(Self::TENURED | 1 << 4);

    /// Old or humongous: a pause does not look at all of it, so references out of it must be remembered.
    pub(super) const TENURED: u8 = RegionFlags::SOURCE;
    /// It has a remembered set: it is young, a candidate for a mixed collection, or one for eager reclaim.
    pub(super) const REMEMBERED: u8 = RegionFlags::TARGET;
    pub(super) const YOUNG: u8 = 1 << 5;
    /// It is in the collection set of this pause.
    pub(super) const COLLECTED: u8 = 1 << 6;
    /// It belongs to a humongous run that holds many objects side by side. See [`crate::parts::repack()`].
    pub(super) const JOINED: u8 = 1 << 7;

    pub(super) const ROLES: RegionRoles =
        RegionRoles { young: Self::YOUNG, humongous: 1 << 3, collected: Self::COLLECTED };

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
}

/// Reads the flags of [`Regions`] as states.
pub(super) trait RegionStates {
    fn state(&self, region: usize) -> State;

    fn state_at(&self, address: Address) -> State;

    /// The regions whose state passes `test`.
    fn matching(&self, test: impl Fn(State) -> bool) -> impl Iterator<Item = usize>;

    /// `first`, and the regions into which its humongous object continues.
    fn run_from(&self, first: usize) -> Range<usize>;
}

impl RegionStates for Regions {
    fn state(&self, region: usize) -> State {
        State(self.flags_of(region))
    }

    fn state_at(&self, address: Address) -> State {
        State(self.flags().at(address))
    }

    fn matching(&self, test: impl Fn(State) -> bool) -> impl Iterator<Item = usize> {
        self.all().filter(move |&region| test(self.state(region)))
    }

    fn run_from(&self, first: usize) -> Range<usize> {
        let continued = (first + 1..self.all().end).take_while(|&next| self.state(next).is(State::CONTINUED));
        first..first + 1 + continued.count()
    }
}
