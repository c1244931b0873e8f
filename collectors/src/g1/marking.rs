//! Marking: its start at the end of a young pause, its concurrent steps, and the remark pause.
//!
//! The snapshot is the heap as that young pause leaves it. Its survivor regions are *root regions*: young
//! objects are never marked, so all that they refer to is made grey, before the next pause moves them.

use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Cause, Collected, Demand, Heap, Level, PauseKind, World};

use super::G1;
use super::backlog::Walk;
use super::cycle::Phase;
use super::regions::State;
use crate::parts::{Greys, Scope};

/// The bytes of heap that are walked in one unit of work.
pub(super) const WALKED_PER_UNIT: usize = 32;

impl G1 {
    /// Takes the snapshot, and makes its roots grey.
    pub(super) fn start_cycle(&self, world: &World<'_>, demand: Demand) {
        let _phase = world.phase("Start Marking");
        let (regions, snapshot) = (self.regions(), &self.shared.snapshot);
        self.abandon_cycle(world);
        self.drop_candidates();
        let tenured = regions.matching(|state| state.has(State::TENURED));
        let covered: Vec<_> = tenured.map(|region| regions.occupied(region)).collect();
        snapshot.take(&covered);
        snapshot.marker.follow_soft_references(world, self.soft_rule(demand));
        snapshot.marker.roots(world, &self.gang, &snapshot.scope());
        self.cycle.backlog.set(self.pool.lock().survivors.iter().map(|&it| Walk::over(regions.occupied(it))));
        self.cycle.pace.done.store(0, Relaxed);
        self.steering.lock().cycle_started(self.tenured_bytes());
        world.set_marking(true);
        world.count("marking cycles", 1);

        // The pause takes its number first.
        world.id();
        let mut progress = self.cycle.progress.lock();
        (progress.phase, progress.id, progress.covered) = (Phase::Marking, world.events().new_id(), covered);
        progress.is_explicit = demand.cause == Cause::EXPLICIT;
        progress.counts.started += 1;
    }

    /// Does about `budget` units of marking beside the mutators, and returns how many.
    pub(super) fn mark_step(&self, heap: Heap<'_>, seat: usize, budget: usize) -> usize {
        let (marker, scope) = (&self.shared.snapshot.marker, self.shared.snapshot.scope_of(seat));
        if !self.cycle.backlog.is_empty() {
            return marker.greys(heap, &scope, seat, |greys| {
                self.scan_root_region(heap, greys, budget * WALKED_PER_UNIT)
            });
        }
        let is_usually_alone = seat == 0 && self.threads.marking == 1;
        if let Some(_alone) = is_usually_alone.then(|| self.cycle.markers.try_write()).flatten() {
            return marker.step_alone(heap, &scope, seat, budget);
        }
        let _in_company = self.cycle.markers.read();
        marker.step(heap, &scope, seat, budget)
    }

    /// Nothing young may enter the marker's lists, since it will move. So a referent counts as strong here, and
    /// an array is not left for later. Returns the units of work done.
    fn scan_root_region(&self, heap: Heap<'_>, greys: &mut Greys<'_, impl Scope>, bytes: usize) -> usize {
        let mut units = 0;
        self.cycle.backlog.step(bytes, |walk| {
            units = walk.span.len().div_ceil(WALKED_PER_UNIT);
            walk.live_objects(heap, &self.shared.snapshot, |object, layout| {
                let anchor = layout.is_unloadable().then(|| heap.anchor(heap.header(object).shape()));
                anchor.flatten().into_iter().for_each(|anchor| greys.object(anchor));
                heap.for_each_slot_within(object, layout, walk.span, |slot| {
                    heap.load(slot).into_iter().for_each(|target| greys.object(target));
                });
            })
        });
        units
    }

    /// Scans what the background threads have left of the root regions.
    pub(super) fn finish_root_regions(&self, world: &World<'_>) {
        let (heap, snapshot) = (world.heap(), &self.shared.snapshot);
        if self.cycle.phase() == Phase::Marking && !self.cycle.backlog.is_empty() {
            let _phase = world.phase("Scan Root Regions");
            snapshot.marker.scan(
                heap,
                &self.gang,
                &snapshot.scope(),
                self.cycle.backlog.len(),
                |_, greys| self.scan_root_region(heap, greys, usize::MAX),
            );
        }
    }

    /// Completes the marking, unless the mutators' last buffers lead to more than a short pause can mark.
    pub(super) fn remark(&self, world: &World<'_>, demand: Demand) -> Collected {
        let (heap, snapshot) = (world.heap(), &self.shared.snapshot);
        world.use_id(self.cycle.progress.lock().id);
        self.finish_root_regions(world);
        let phase = world.phase("Finalize Marking");
        snapshot.marker.step_alone(heap, &snapshot.scope_of(0), 0, self.gang.queue_size());
        drop(phase);
        if !snapshot.marker.is_drained() {
            world.count("marking restarts", 1);
            world.note("gc,marking", Level::Info, || "Concurrent Mark Restart for Remaining Work".to_owned());
            return Collected::new(PauseKind::Remark);
        }
        snapshot.marker.finish(world, &self.gang, &snapshot.scope(), self.soft_rule(demand));
        world.verify_marking(|object| !snapshot.is_unreached(object.address()));
        world.set_marking(false);

        // Dead objects are about to have dangling references, so none of their slots may be followed.
        self.close_epoch(world);
        self.shared.young_slots.retain(self.regions(), |slot| !snapshot.is_unreached(slot));
        self.reclaim_dead_regions(world);
        // A program that asks for a cycle may be idle, and then no pause shows that it can spare the memory.
        let is_explicit = self.cycle.progress.lock().is_explicit;
        self.resize_after_marking(world, is_explicit);
        self.start_rebuilding(world);
        self.cycle.progress.lock().phase = Phase::Rebuilding;
        self.plan_interval(world);
        Collected::new(PauseKind::Remark)
    }

    fn reclaim_dead_regions(&self, world: &World<'_>) {
        let _phase = world.phase("Reclaim Empty Regions");
        let regions = self.regions();
        let is_dead = |region| self.shared.snapshot.live_bytes(regions.occupied(region)) == 0;
        let dead: Vec<_> = regions
            .matching(|state| state.is(State::OLD) || state.is(State::HUMONGOUS))
            .map(|region| regions.run_from(region))
            .filter(|run| run.clone().all(is_dead))
            .flatten()
            .collect();
        world.count("regions reclaimed at remark", dead.len() as u64);
        self.free_regions(world, dead);
    }

    /// Gives up the cycle that is under way, if any, leaving the bitmap clear.
    pub(super) fn abandon_cycle(&self, world: &World<'_>) {
        let (snapshot, mut progress) = (&self.shared.snapshot, self.cycle.progress.lock());
        if matches!(progress.phase, Phase::Marking | Phase::Rebuilding) {
            world.set_marking(false);
            snapshot.marker.abandon();
            snapshot.release();
            self.cycle.backlog.set(progress.covered.drain(..).map(Walk::over));
            world.count("cycles abandoned", 1);
            world
                .events()
                .note("gc,marking", Level::Info, Some(progress.id), || "Concurrent Mark Abort".to_owned());
        }
        while self.clear_step(usize::MAX) != 0 {}
        progress.finish();
    }
}
