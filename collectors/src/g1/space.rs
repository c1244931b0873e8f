//! Handing out regions: to eden, to a pause's copies, and to humongous objects.

use gclab_core::{Concurrent, Purpose, Request, Span};

use super::G1;
use super::state::State;
use crate::parts::{RegionPool, Regions};

/// What the latest pause allows mutators to take, in regions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limits {
    pub(super) eden: usize,
    /// What the next pause may need for copies.
    pub(super) copies: usize,
    /// How many of those should have memory behind them.
    pub(super) warm: usize,
    /// The tenured regions beyond which a cycle starts, if one can.
    pub(super) marking_threshold: Option<usize>,
}

/// The free regions and the young ones.
pub(super) struct Pool {
    pub(super) regions: RegionPool,
    pub(super) eden: Vec<usize>,
    pub(super) survivors: Vec<usize>,
    pub(super) limits: Limits,
}

impl Pool {
    pub(super) fn new(regions: RegionPool) -> Self {
        Self { regions, eden: Vec::new(), survivors: Vec::new(), limits: Limits::default() }
    }

    pub(super) fn tenured(&self) -> usize {
        self.regions.in_use() - self.eden.len() - self.survivors.len()
    }

    /// Takes an empty region for a role. The heap grows if it must.
    pub(super) fn take(&mut self, regions: &Regions, state: State) -> Option<usize> {
        let spared = if state == State::EDEN { self.limits.warm } else { 0 };
        let region = self.regions.take_sparing(spared)?;
        regions.assign(region, state.0, regions.span(region).start);
        match state {
            State::EDEN => self.eden.push(region),
            State::SURVIVOR => self.survivors.push(region),
            _ => {}
        }
        Some(region)
    }

    /// Whether the next pause is near, and would have to copy into cold regions.
    fn wants_warming(&self) -> bool {
        self.eden.len() * 2 >= self.limits.eden && self.regions.can_warm(self.limits.warm)
    }
}

impl G1 {
    pub(super) fn allocate_in_eden(&self, request: Request) -> Option<Span> {
        // No TLAB may be large enough to hold a humongous object.
        let wanted = request.wanted.min(self.regions.bytes() / 2);
        self.filling_eden.allocate(&self.regions, request.bytes, wanted, || {
            let mut pool = self.pool.lock();
            let is_full = pool.eden.len() >= pool.limits.eden || pool.regions.free() <= pool.limits.copies;
            if is_full && !pool.eden.is_empty() {
                return None;
            }
            let region = pool.take(&self.regions, State::EDEN)?;
            self.eden_fill.store(pool.eden.len() as f64 / pool.limits.eden.max(1) as f64);
            if pool.wants_warming() {
                self.waker.wake();
            }
            Some(region)
        })
    }

    /// Unless a pause has just run, this asks for one rather than grow the heap, take the room for survivors,
    /// or pass the marking threshold. That pause may reclaim other humongous objects, or start a cycle.
    pub(super) fn allocate_humongous(&self, request: Request) -> Option<Span> {
        let mut pool = self.pool.lock();
        let count = request.bytes.div_ceil(self.regions.bytes());
        let needs_pause = pool.regions.in_use() + count > pool.regions.capacity()
            || pool.regions.free() < count + pool.limits.copies
            || pool.limits.marking_threshold.is_some_and(|threshold| pool.tenured() + count > threshold);
        if request.purpose == Purpose::Buffer || (needs_pause && !request.after_collection) {
            return None;
        }
        let first = pool.regions.take_run(count)?.start;
        let object = self.regions.assign_run(first, State::CONTINUED.0, request.bytes);
        self.regions.assign(first, State::HUMONGOUS.0, self.regions.occupied(first).end);
        self.remembered.start_tracking(first);
        Some(object)
    }

    /// Gives one region's memory back to the system if the heap has shrunk, or warms one. Returns whether there was
    /// either to do. A pause may run meanwhile.
    pub(super) fn tend_memory(&self, concurrent: &Concurrent<'_>) -> bool {
        let discard_tables = |span| {
            self.remembered.discard(span);
            self.snapshot.discard(span);
            self.compactor.discard(span);
        };
        let mut pool = self.pool.lock();
        if pool.regions.uncommit_one(concurrent.heap(), &self.regions, discard_tables) {
            return true;
        }
        let warmed = if pool.wants_warming() { pool.regions.warm_one() } else { None };
        drop(pool);
        warmed.map(|region| concurrent.populate(self.regions.span(region))).is_some()
    }
}
