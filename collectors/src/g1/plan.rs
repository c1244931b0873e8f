//! What the shared evacuator needs to know of regions: which are collected, where copies go, and which of the
//! references that it meets must be remembered.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use gclab_core::{Address, Heap, ObjRef, Span};

use super::G1;
use super::state::{RegionStates, State};
use crate::parts::{AllocationRegion, Destination, Evacuation};

pub(super) struct Plan<'a> {
    g1: &'a G1,
    heap: Heap<'a>,
    /// The regions' flags and their shift, as few loads away as can be.
    states: (&'a [AtomicU8], u32),
    filling_survivor: AllocationRegion,
    most_survivor_regions: usize,
    /// Set once no more survivor regions may be taken, which saves each later object two locks.
    survivors_are_full: AtomicBool,
    /// The remembered tenured regions that something has been seen to refer into.
    reached: Box<[AtomicBool]>,
}

/// What one worker gathers: slots for refinement.
pub(super) type Logged = Vec<Address>;

impl<'a> Plan<'a> {
    pub(super) fn new(g1: &'a G1, heap: Heap<'a>, most_survivor_regions: usize) -> Self {
        let reached = (0..g1.regions.all().end).map(|_| AtomicBool::new(false)).collect();
        Self {
            g1,
            heap,
            states: (g1.regions.flags(), g1.regions.flags().shift()),
            filling_survivor: AllocationRegion::default(),
            most_survivor_regions,
            survivors_are_full: AtomicBool::new(false),
            reached,
        }
    }

    pub(super) fn has_reached(&self, region: usize) -> bool {
        self.reached[region].load(Relaxed)
    }

    #[inline(always)]
    fn state(&self, address: Address) -> State {
        State(self.states.0[address.offset() >> self.states.1].load(Relaxed))
    }
}

impl Evacuation for Plan<'_> {
    type Local = Logged;

    #[inline(always)]
    fn is_collected(&self, address: Address) -> bool {
        self.state(address).has(State::COLLECTED)
    }

    #[inline(always)]
    fn is_young(&self, object: ObjRef) -> bool {
        self.state(object.address()).has(State::YOUNG)
    }

    fn is_minor(&self) -> bool {
        let is_old_and_collected = |state: State| state.has(State::TENURED) && state.has(State::COLLECTED);
        self.g1.regions.matching(is_old_and_collected).next().is_none()
    }

    /// A humongous object never is, since any pause may reclaim it.
    fn is_tenured(&self, object: ObjRef) -> bool {
        self.state(object.address()).is(State::OLD)
    }

    fn buffer_bytes(&self, _: Destination) -> usize {
        (self.g1.regions.bytes() / 4).min(64 << 10)
    }

    fn allocate(
        &self,
        _: &mut Logged,
        destination: Destination,
        least: usize,
        wanted: usize,
    ) -> Option<Span> {
        let regions = &*self.g1.regions;
        let (filling, state) = match destination {
            Destination::Survivor if self.survivors_are_full.load(Relaxed) => return None,
            Destination::Survivor => (&self.filling_survivor, State::SURVIVOR),
            Destination::Old => (&self.g1.filling_old, State::OLD),
        };
        filling.allocate(regions, least, wanted, || {
            let mut pool = self.g1.pool.lock();
            if state == State::SURVIVOR && pool.survivors.len() >= self.most_survivor_regions {
                self.survivors_are_full.store(true, Relaxed);
                return None;
            }
            pool.take(regions, state)
        })
    }

    fn retire(&self, _: &mut Logged, _: Destination, used: Span, unused: Span) {
        let regions = &*self.g1.regions;
        if !regions.space(regions.of(used.start)).give_back(unused) {
            self.heap.fill(unused);
        }
    }

    #[inline(always)]
    fn updated(&self, logged: &mut Logged, slot: Address, target: ObjRef) {
        if self.state(slot).stays_tenured() & self.state(target.address()).has(State::REMEMBERED) {
            self.g1.remembered.remember(logged, slot, target.address());
        }
    }

    #[inline(always)]
    fn skipped(&self, logged: &mut Logged, slot: Option<Address>, target: ObjRef) {
        if self.state(target.address()).has(State::REMEMBERED) {
            let reached = &self.reached[target.address().offset() >> self.states.1];
            if !reached.load(Relaxed) {
                reached.store(true, Relaxed);
            }
            if let Some(slot) = slot {
                self.updated(logged, slot, target);
            }
        }
    }
}
