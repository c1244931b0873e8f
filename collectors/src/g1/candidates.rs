//! From a finished marking to the candidates of mixed collections.
//!
//! 1. At remark, the policy shortlists old regions, and the barrier starts to log references into them.
//! 2. Beside the mutators, one walk over the live tenured objects finds the references that were there already.
//! 3. At cleanup the remembered sets are complete, and the policy ranks the candidates.

use gclab_core::{Address, Collected, Heap, Level, ObjRef, PauseKind, Span, World, with_width};
use gclab_policies::g1::Candidate;

use super::G1;
use super::backlog::Walk;
use super::cycle::Phase;
use super::marking::WALKED_PER_UNIT;
use super::regions::State;

impl G1 {
    /// Step 1.
    pub(super) fn start_rebuilding(&self, world: &World<'_>) {
        let _phase = world.phase("Select for Rebuild");
        let (regions, filling) = (self.regions(), *self.filling_old.lock());
        let mut shortlist: Vec<_> = regions
            .matching(|state| state.is(State::OLD))
            .filter(|&region| Some(region) != filling)
            .map(|region| {
                let live_bytes = self.shared.snapshot.live_bytes(regions.occupied(region));
                Candidate { region, live_bytes, reclaimable_bytes: regions.bytes() - live_bytes, slots: 0 }
            })
            .collect();
        let (capacity, free) = self.capacity_and_free();
        let mut steering = self.steering.lock();
        steering.policies.mixed.shortlist(&mut shortlist, capacity, free);
        shortlist.iter().for_each(|it| regions.set_flag(it.region, State::REMEMBERED, true));
        if !shortlist.is_empty() {
            self.cycle.backlog.set(self.walks_over_tenured(world.heap()));
        }
        steering.shortlist = shortlist;
    }

    /// What is tenured later has its references remembered as it is copied or written.
    fn walks_over_tenured(&self, heap: Heap<'_>) -> Vec<Walk> {
        let (regions, mut walks) = (self.regions(), Vec::new());
        for region in regions.matching(|state| state.is(State::OLD) || state.is(State::HUMONGOUS)) {
            let first = regions.span(region).start;
            if regions.state(region).has(State::JOINED) {
                // Nothing says which object covers the start of a later region, so the run is one walk.
                let end = regions.occupied(regions.run_from(region).end - 1).end;
                walks.push(Walk::over(Span::new(first, end)));
            } else if regions.state(region).is(State::OLD) || !heap.layout_of(ObjRef::at(first)).is_leaf() {
                walks.extend(
                    regions.run_from(region).map(|part| Walk { first, span: regions.occupied(part) }),
                );
            }
        }
        walks
    }

    /// Step 2: about `budget` units of it. Returns how many it did. A slot may change just after it is read, and
    /// then the barrier logs it.
    pub(super) fn rebuild_step(&self, heap: Heap<'_>, budget: usize) -> usize {
        let (regions, snapshot, mut units) = (self.regions(), &self.shared.snapshot, 0);
        self.cycle.backlog.step(budget * WALKED_PER_UNIT, |walk| {
            units = walk.span.len().div_ceil(WALKED_PER_UNIT);
            let (mut writer, source) = (self.shared.remsets.writer(regions), regions.of(walk.span.start));
            let any_width = heap;
            with_width!(heap => walk.live_objects(heap, snapshot, #[inline(always)] |object, layout| {
                heap.for_each_slot_within(object, layout, walk.span, #[inline(always)] |slot| {
                    let target = heap.load(slot).map_or(Address::new(0), ObjRef::address);
                    if regions.state_at(target).is_candidate() & (regions.of(target) != source) {
                        writer.add(any_width, slot, target);
                    }
                });
            }))
        });
        units
    }

    /// Step 3, which also ends the snapshot.
    pub(super) fn cleanup(&self, world: &World<'_>) -> Collected {
        let mut progress = self.cycle.progress.lock();
        world.use_id(progress.id);
        self.shared.snapshot.release();
        self.cycle.backlog.set(progress.covered.drain(..).map(Walk::over));
        progress.phase = Phase::Clearing;
        drop(progress);

        let mut steering = self.steering.lock();
        let mut candidates = std::mem::take(&mut steering.shortlist);
        self.update_candidates(&mut candidates);
        let policies = &mut steering.policies;
        policies.mixed.rank(&mut candidates, &*policies.predictor);
        world.note("gc,ergo", Level::Debug, || {
            let reclaimable: usize = candidates.iter().map(|it| it.reclaimable_bytes).sum();
            format!("{} candidate regions, with {}K to reclaim", candidates.len(), reclaimable >> 10)
        });
        steering.candidates = candidates;
        steering.cycle_ended(self.tenured_bytes(), &self.cycle.pace);
        drop(steering);
        self.plan_interval(world);
        Collected::new(PauseKind::Cleanup)
    }

    /// Counts the candidates' slots anew, and drops those that have proved too popular to be remembered.
    pub(super) fn update_candidates(&self, candidates: &mut Vec<Candidate>) {
        candidates.retain_mut(|candidate| {
            candidate.slots = self.shared.remsets.len(candidate.region);
            let is_remembered = self.regions().state(candidate.region).is_candidate();
            if !is_remembered {
                self.shared.remsets.take(candidate.region);
            }
            is_remembered
        });
    }

    /// Forgets what the last marking found.
    pub(super) fn drop_candidates(&self) {
        let steering = &mut *self.steering.lock();
        for Candidate { region, .. } in steering.candidates.drain(..).chain(steering.shortlist.drain(..)) {
            self.regions().set_flag(region, State::REMEMBERED, false);
            self.shared.remsets.take(region);
        }
    }
}
