//! Eager reclaim: every evacuation pause frees the humongous objects that nothing refers to.
//!
//! The pause has seen every reference from a root or a young object, and the object's remembered set lists those
//! from tenured ones. No marking is needed.

use gclab_core::{ObjRef, World};

use super::G1;
use super::cycle::Phase;
use super::plan::Plan;
use super::regions::State;

impl G1 {
    /// Returns whether it freed any.
    pub(super) fn reclaim_humongous(&self, world: &World<'_>, plan: &Plan<'_>) -> bool {
        let (heap, regions, shared, phase) =
            (world.heap(), self.regions(), &*self.shared, self.cycle.phase());
        let is_dead = |&region: &usize| {
            let object = ObjRef::at(regions.span(region).start);
            let layout = heap.layout_of(object);
            // An object of the snapshot may be the marker's only way to others, even after it has died.
            let may_lead_on = !layout.is_leaf() || layout.is_unloadable();
            let marker_needs_it =
                phase == Phase::Marking && may_lead_on && shared.snapshot.covers(object.address());
            !plan.has_reached(region)
                && !marker_needs_it
                && !shared.remsets.any(regions, region, |slot| heap.load(slot) == Some(object))
        };
        let remembered = regions.matching(|state| state.is(State::HUMONGOUS) && state.has(State::REMEMBERED));
        let dead: Vec<_> = remembered.filter(is_dead).collect();
        if dead.is_empty() {
            return false;
        }
        world.count("humongous objects reclaimed eagerly", dead.len() as u64);
        let parts: Vec<_> = dead.into_iter().flat_map(|region| regions.run_from(region)).collect();
        parts.iter().for_each(|&region| _ = shared.young_slots.drain(regions.span(region), |_| ()));
        self.free_regions(world, parts);

        // The barriers' buffers have been flushed to the marker, so nothing else still names these objects.
        let is_in_use = |address| regions.state_at(address) != State::FREE;
        match phase {
            Phase::Marking => shared.snapshot.marker.retain(is_in_use),
            Phase::Rebuilding => self.cycle.backlog.retain(|walk| is_in_use(walk.first)),
            Phase::Idle | Phase::Clearing => {}
        }
        true
    }
}
