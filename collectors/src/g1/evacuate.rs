//! The evacuation pause, young or mixed.
//!
//! 1. Finish what cannot wait: the root regions of a marking, and refinement.
//! 2. Choose the collection set: every young region, and the candidates that there is time for.
//! 3. Note its remembered slots, and copy what they and the roots reach.
//! 4. Free its regions, and the humongous objects that nothing refers to. A region whose objects did not all
//!    find room becomes old.
//! 5. Learn from the pause, start a cycle if one is due, and size eden.
//! 6. If memory has run out, hurry the cycle on to its next pause.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gclab_core::{Address, Cause, Collected, Demand, Goal, Level, ObjRef, PauseKind, Span, World};
use gclab_policies::g1::{Regional, Sample};
use gclab_policies::generational::Outcome;

use super::G1;
use super::allocate::NO_REGION;
use super::log::Census;
use super::plan::{Logged, Plan};
use super::regions::State;
use crate::parts::Evacuator;

/// The most heap whose young slots one worker takes at a time.
const STRIPE: usize = 1 << 20;
/// How many remembered slots are fetched at once.
const FETCHED: usize = 32;

impl G1 {
    pub(super) fn evacuate(&self, world: &World<'_>, demand: Demand) -> Collected {
        let (regions, before, cause) = (self.regions(), Census::of(self), self.cause_of(demand));
        self.finish_root_regions(world);
        self.close_epoch(world);

        let (eden, survivors) = self.take_young_regions();
        let mut collected = Regional {
            eden: regions.used(eden.iter().copied()),
            survivor: regions.used(survivors.iter().copied()),
            old: 0,
        };
        let (old, had_candidates) = self.choose_old_regions(world, collected);
        collected.old = regions.used(old.iter().copied());
        let collection_set = [&eden[..], &survivors, &old].concat();
        collection_set.iter().for_each(|&region| regions.set_flag(region, State::COLLECTED, true));

        let (threshold, survivor_regions) = self.steering.lock().tenuring();
        let plan = Plan::new(self, world.heap(), survivor_regions);
        let evacuator = Evacuator::new(world.heap(), &self.gang, &plan, threshold);
        let (young_slots, old_slots, slot_time) = self.scan_remembered(world, &evacuator, &old);
        let mut evacuated = evacuator.run(world, self.soft_rule(demand));
        world.promoted(evacuated.promoted_bytes);
        world.count("survivor overflows", evacuated.overflowed.into());

        let phase = world.phase("Free Collection Set");
        let left_bytes =
            self.keep_failed_regions(world, &plan, &mut evacuated.left_behind, &mut evacuated.locals[0]);
        self.free_regions(
            world,
            collection_set.into_iter().filter(|&it| regions.state(it).has(State::COLLECTED)),
        );
        let reclaimed_humongous = self.reclaim_humongous(world, &plan);
        for mut logged in evacuated.locals {
            if reclaimed_humongous {
                logged.retain(|&slot| regions.state_at(slot).has(State::TENURED));
            }
            self.shared.log.push(logged);
        }
        drop(phase);

        let [eden, survivors @ ..] = evacuated.survived;
        let survived =
            Regional { eden: eden + left_bytes, survivor: survivors.iter().sum(), old: evacuated.old_bytes };
        let (copy_time, pause) = (evacuated.copy_time, world.events().now() - world.start());
        let sample = Sample { collected, survived, young_slots, old_slots, slot_time, copy_time, pause };
        let (promoted, survived_by_age) = (evacuated.promoted_bytes + left_bytes, evacuated.survived);
        self.learn(
            world,
            demand,
            &sample,
            &evacuated.ages,
            Outcome { promoted, survived_by_age, ..Outcome::default() },
        );
        let out_of_room = self.hurries && self.is_out_of_room(demand);
        let starts_cycle = self.is_cycle_due(world, demand, out_of_room);
        if starts_cycle {
            self.start_cycle(world, demand);
        }
        self.plan_interval(world);
        before.log_change(world, self);

        let title = match () {
            () if starts_cycle => "Young (Concurrent Start)",
            () if !old.is_empty() => "Young (Mixed)",
            () if had_candidates => "Young (Prepare Mixed)",
            () => "Young (Normal)",
        };
        let kind = if old.is_empty() { PauseKind::Young } else { PauseKind::Mixed };
        // The cycle's next pause may free enough to save a full collection.
        let follow_up = out_of_room.then_some((Goal::Phase, demand.cause));
        Collected { title: Some(title.into()), cause: Some(cause), follow_up, ..Collected::new(kind) }
    }

    fn cause_of(&self, demand: Demand) -> Cause {
        let pool = self.pool.lock();
        match demand.cause {
            cause if cause != Cause::ALLOCATION_FAILURE || demand.goal != Goal::Young => cause,
            _ if self.is_humongous(demand.pending_bytes) => Cause("G1 Humongous Allocation"),
            _ if pool.eden.len() < pool.limits.eden => Cause("G1 Preventive Collection"),
            _ => Cause("G1 Evacuation Pause"),
        }
    }

    /// Ends allocation, and returns the eden and survivor regions.
    pub(super) fn take_young_regions(&self) -> (Vec<usize>, Vec<usize>) {
        let mut pool = self.pool.lock();
        self.current_eden.store(NO_REGION, Relaxed);
        (std::mem::take(&mut pool.eden), std::mem::take(&mut pool.survivors))
    }

    /// Completes the remembered sets. From here on the pause may free regions.
    pub(super) fn close_epoch(&self, world: &World<'_>) {
        let Self { shared, gang, .. } = self;
        const TASK: usize = 4096;
        if let slots @ 1.. = shared.log.waiting() {
            let phase = world.phase("Refine Logged Slots");
            gang.for_each(slots.div_ceil(TASK), |_, _| shared.refine_log(world.heap(), TASK));
            self.steering.lock().policies.refinement.record(slots, phase.elapsed());
            world.count("slots refined in pauses", slots as u64);
        }
        shared.remsets.next_epoch();
    }

    /// Notes the slots outside the collection set that may refer into it. Returns how many the young and the `old`
    /// regions had, and how long it took.
    fn scan_remembered(
        &self,
        world: &World<'_>,
        evacuator: &Evacuator<'_, Plan<'_>>,
        old: &[usize],
    ) -> (usize, usize, Duration) {
        let phase = world.phase("Scan Remembered Sets");
        let (regions, shared) = (self.regions(), &*self.shared);
        let (dirty, stripe) = (shared.young_slots.take_regions(), STRIPE.min(regions.bytes()));
        let stripes = regions.bytes() / stripe;
        let runs: Vec<_> = old.iter().flat_map(|&region| shared.remsets.take(region)).collect();
        let memory = world.heap().memory();
        let counts = [AtomicUsize::new(0), AtomicUsize::new(0)];
        evacuator.scan(runs.len() + dirty.len() * stripes, |task, edges| {
            // Each slot waits in a ring while it is fetched. The ring starts with address 0, which is in no region.
            let (mut ring, mut turn) = ([Address::new(0); FETCHED], 0);
            let mut note = |slot| {
                memory.prefetch(slot);
                let fetched = std::mem::replace(&mut ring[turn % FETCHED], slot);
                turn += 1;
                // A slot in the collection set is found when its object is copied, if that is live.
                if regions.state_at(fetched).stays_tenured() {
                    edges.slot(fetched);
                }
            };
            let slots = match task.checked_sub(runs.len()) {
                Some(task) => {
                    let start = regions.span(dirty[task / stripes]).start + task % stripes * stripe;
                    shared.young_slots.drain(Span::sized(start, stripe), &mut note)
                }
                None => shared.remsets.slots(regions, &runs[task]).map(&mut note).count(),
            };
            (0..FETCHED).for_each(|_| note(Address::new(0)));
            counts[usize::from(task < runs.len())].fetch_add(slots, Relaxed);
            1 + slots / 2
        });
        let [young_slots, old_slots] = counts.map(AtomicUsize::into_inner);
        (young_slots, old_slots, phase.elapsed())
    }

    /// After an evacuation failure, makes old regions of those in which objects were left. Returns their bytes.
    fn keep_failed_regions(
        &self,
        world: &World<'_>,
        plan: &Plan<'_>,
        left: &mut [ObjRef],
        logged: &mut Logged,
    ) -> usize {
        if left.is_empty() {
            return 0;
        }
        world.count("evacuation failures", 1);
        world.note("gc", Level::Info, || "To-space exhausted".to_owned());
        let (heap, regions) = (world.heap(), self.regions());
        left.sort_unstable();
        for objects in left.chunk_by(|a, b| regions.of(a.address()) == regions.of(b.address())) {
            let region = regions.of(objects[0].address());
            let mut top = regions.span(region).start;
            for &object in objects {
                let gap = Span::new(top, object.address());
                world.freed(gap);
                heap.fill(gap);
                top = object.address() + heap.size_of(object);
            }
            self.shared.remsets.vacate(region);
            regions.assign(region, State::OLD, top);
        }
        for &object in &*left {
            heap.for_each_slot(object, heap.layout_of(object), |slot| {
                heap.load(slot).into_iter().for_each(|target| plan.remember(logged, slot, target.address()));
            });
        }
        left.iter().map(|&object| heap.size_of(object)).sum()
    }

    /// Frees regions to which no live object refers.
    pub(super) fn free_regions(&self, world: &World<'_>, dead: impl IntoIterator<Item = usize>) {
        let (regions, mut filling, mut pool) = (self.regions(), self.filling_old.lock(), self.pool.lock());
        for region in dead {
            world.freed(regions.occupied(region));
            if regions.state(region).has(State::TENURED) {
                self.shared.remsets.take(region);
                self.shared.remsets.vacate(region);
                self.shared.snapshot.exclude(region);
                filling.take_if(|filling| *filling == region);
            }
            pool.give_back(regions, region);
        }
    }
}
