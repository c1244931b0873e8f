//! The full collection, in which all workers mark and compact the whole heap.
//!
//! Humongous objects and dense old regions stay where they are. Everything else slides down into the lowest
//! regions, which all become old. If that leaves no room, the next one [moves everything](super::repack).

use gclab_core::{Cause, Collected, Demand, PauseKind, Span, World};

use super::G1;
use super::log::Census;
use super::regions::State;
use crate::parts::{Compaction, Marks};

impl G1 {
    pub(super) fn collect_fully(&self, world: &World<'_>, demand: Demand) -> Collected {
        let (regions, shared, before) = (self.regions(), &*self.shared, Census::of(self));
        self.abandon_cycle(world);
        self.drop_candidates();
        self.forget_remembered();
        self.take_young_regions();

        let marked = self.compactor.mark(world, &self.gang, self.soft_rule(demand));
        let young = regions.matching(|state| state.has(State::YOUNG));
        world.promoted(young.map(|region| marked.marks().live_bytes(regions.occupied(region))).sum());
        let has_joined = regions.matching(|state| state.has(State::JOINED)).next().is_some();
        let placed = if demand.last_resort || has_joined {
            self.repack(world, marked, demand)
        } else {
            let compaction = self.plan_compaction(marked.marks(), demand);
            marked.compact(&compaction, |_| ()).into_iter().map(|used| (State::OLD, used)).collect()
        };

        let mut pool = self.pool.lock();
        let last_old = placed.iter().rfind(|(state, used)| state.is(State::OLD) && !used.is_empty());
        *self.filling_old.lock() = last_old.map(|(_, used)| regions.of(used.start));
        for (state, used) in placed {
            let region = regions.of(used.start);
            let old_top = regions.occupied(region).end;
            world.freed(Span::new(used.end, old_top.max(used.end)));
            shared.remsets.vacate(region);
            if used.is_empty() {
                pool.give_back(regions, region);
            } else {
                pool.claim(region);
                regions.assign(region, state, used.end);
            }
        }
        drop(pool);

        self.resize_after_marking(world, true);
        self.steering.lock().collected_fully(self.tenured_bytes(), world.events().now());
        self.plan_interval(world);
        before.log_change(world, self);
        let cause = match demand.cause {
            Cause::ALLOCATION_FAILURE => Cause("G1 Compaction Pause"),
            cause => cause,
        };
        Collected { cause: Some(cause), ..Collected::new(PauseKind::Full) }
    }

    /// Slots are about to move. Afterwards nothing is young, and the humongous objects that stay are left to marking.
    fn forget_remembered(&self) {
        let (regions, shared) = (self.regions(), &*self.shared);
        shared.young_slots.retain(regions, |_| false);
        while shared.log.pop(usize::MAX).is_some() {}
        shared.remsets.next_epoch();
        for region in regions.matching(|state| state.is(State::HUMONGOUS)) {
            regions.set_flag(region, State::REMEMBERED, false);
            shared.remsets.take(region);
        }
    }

    fn plan_compaction(&self, marks: Marks<'_>, demand: Demand) -> Compaction {
        let regions = self.regions();
        let is_thorough = demand.cause != Cause::ALLOCATION_FAILURE;
        let dense_bytes = regions.bytes() * if is_thorough { 99 } else { 100 - self.dead_percent } / 100;
        let mut compaction = Compaction { fixed_are_recorded: true, ..Compaction::default() };
        for region in regions.all() {
            let (state, occupied) = (regions.state(region), regions.occupied(region));
            let is_humongous = state.has(State::TENURED) && !state.is(State::OLD);
            if is_humongous && marks.contains(occupied.start) {
                // The compactor must see the object as one span.
                match compaction.fixed.last_mut().filter(|_| state.is(State::CONTINUED)) {
                    Some(object) => object.end = occupied.end,
                    None => compaction.fixed.push(occupied),
                }
            } else if state.is(State::OLD) && marks.live_bytes(occupied) >= dense_bytes.max(1) {
                compaction.fixed.push(occupied);
            } else {
                compaction.sources.extend((!is_humongous).then_some(occupied));
                compaction.destinations.push(regions.span(region));
            }
        }
        compaction
    }
}
