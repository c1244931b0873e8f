//! Garbage-First: a heap of equal regions, of which each pause evacuates as many as its goal allows.
//!
//! 1. Mutators allocate in eden regions; an object above half a region is *humongous*, and gets its own. The
//!    barrier after a store remembers references from tenured regions to young ones. It is always on.
//! 2. When eden is as large as the pause predictor allows, a **young pause** evacuates every young region.
//! 3. Once enough regions are tenured, such a pause takes a **snapshot**, and turns on the barrier before a store,
//!    which saves the overwritten reference. Background threads **mark** what was live in the snapshot.
//! 4. The **remark** pause completes the marking, turns that barrier off, processes references, unloads classes,
//!    and frees the regions in which nothing is live. It picks the emptiest others as *candidates*, and from now
//!    on the barrier after a store logs references into them too.
//! 5. Background threads **rebuild** the candidates' remembered sets, and **refine** the log into them.
//! 6. The **cleanup** pause ranks the candidates by reclaimed bytes per predicted time.
//! 7. Until none is left, pauses are **mixed**: they evacuate the best candidates along with the young regions.
//!
//! If memory runs out all the same, a **full collection** compacts the whole heap.

mod allocate;
mod backlog;
mod barrier;
mod candidates;
mod cycle;
mod evacuate;
pub mod flags;
mod full;
mod humongous;
mod log;
mod marking;
mod plan;
mod pool;
mod refine;
mod regions;
mod remsets;
mod repack;
mod snapshot;
mod steering;
mod verify;
mod young_slots;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use gclab_core::{
    Address, AfterWrite, Barriers, BeforeWrite, Cause, Collected, Collector, CollectorSpec, Concurrent,
    Cycles, Demand, Events, Goal, Heap, ObjRef, Request, Setup, SetupError, SpaceRole, SpaceUsage, Span,
    Step, ThreadBarrier, Usage, Waker, World, platform,
};
use gclab_policies::g1::Policies;
use parking_lot::Mutex;

use self::cycle::{Cycle, Phase};
use self::pool::Pool;
use self::refine::SlotLog;
use self::regions::{Regions, State};
use self::remsets::RememberedSets;
use self::snapshot::Snapshot;
use self::steering::Steering;
use self::young_slots::YoungSlots;
use crate::generational::flags::MARK_SWEEP_DEAD_RATIO;
use crate::parts::{Compactor, Gang};

/// How to select and build G1.
pub fn spec() -> CollectorSpec {
    spec_with(|_| ())
}

/// The same, with `change` replacing any of the policies that the flags chose.
///
/// ```
/// use gclab_policies::g1::StaticOccupancy;
///
/// let early = gclab_collectors::g1::spec_with(|policies| policies.trigger = Box::new(StaticOccupancy(10)));
/// gclab_core::Runtime::new(&early, &["-Xmx1m"]).unwrap();
/// ```
pub fn spec_with(change: impl Fn(&mut Policies) + Send + Sync + 'static) -> CollectorSpec {
    CollectorSpec::new("g1", move |setup| {
        let mut policies = flags::policies(setup)?;
        change(&mut policies);
        G1::new(setup, policies)
    })
    .with_banner("G1")
    .with_bean_names(&["G1 Young Generation", "G1 Old Generation"])
    .with_selectors(&["+UseG1GC"])
    .with_flags(crate::flags::ALL)
    .with_flags(&[&MARK_SWEEP_DEAD_RATIO.spec])
    .with_flags(flags::ALL)
    .with_flags(flags::DEFAULTS)
    .with_check_settings(crate::flags::CHECK_SETTINGS)
    .with_check_settings(flags::CHECK_SETTINGS)
}

/// What the barriers use too.
struct Shared {
    regions: Regions,
    young_slots: YoungSlots,
    log: SlotLog,
    remsets: RememberedSets,
    snapshot: Snapshot,
    overwritten_per_buffer: usize,
    logged_per_buffer: usize,
    events: Arc<Events>,
    waker: Waker,
}

/// The collector. Its locks are taken in the order of its fields.
struct G1 {
    shared: Arc<Shared>,
    steering: Mutex<Steering>,
    /// The old region that promotions go on filling.
    filling_old: Mutex<Option<usize>>,
    pool: Mutex<Pool>,
    cycle: Cycle,
    index: Mutex<verify::Index>,
    /// The eden region that mutators are filling.
    current_eden: AtomicUsize,
    compactor: Compactor,
    /// How much of a region may be dead if a full collection leaves it in place.
    dead_percent: usize,
    /// Whether a pause that runs out of regions works on the cycle.
    hurries: bool,
    /// Whether free regions are faulted in ahead of the pause that copies into them.
    prefaults: bool,
    gang: Gang,
    threads: flags::Threads,
}

impl G1 {
    fn new(setup: &Setup<'_>, policies: Policies) -> Result<Self, SetupError> {
        let (options, heap, region_bytes) = (setup.options, setup.span, flags::region_bytes(setup)?);
        let (gang, threads) = (crate::flags::gang(options, true)?, flags::threads(options));
        let (regions, assistants) = (Regions::new(heap, region_bytes)?, platform::processors());
        let seats = gang.size().max(threads.marking + assistants);
        let mut pool = Pool::new(regions.all());
        pool.limits.capacity = setup.initial_bytes.div_ceil(region_bytes).min(regions.all().len());
        let g1 = Self {
            shared: Arc::new(Shared {
                young_slots: YoungSlots::new(heap, &regions)?,
                log: SlotLog::default(),
                remsets: RememberedSets::new(&regions, threads.marking.max(threads.refining) + 1),
                snapshot: Snapshot::new(heap, &regions, seats, gang.queue_size())?,
                overwritten_per_buffer: options.get(&flags::SATB_BUFFER_SIZE),
                logged_per_buffer: options.get(&flags::UPDATE_BUFFER_SIZE),
                events: setup.events.clone(),
                waker: setup.waker.clone(),
                regions,
            }),
            steering: Mutex::new(Steering::new(policies, setup.initial_bytes)),
            filling_old: Mutex::new(None),
            pool: Mutex::new(pool),
            cycle: Cycle::new(assistants),
            index: Mutex::default(),
            current_eden: AtomicUsize::new(allocate::NO_REGION),
            // Up to a chunk of each region is left unfilled.
            compactor: Compactor::new(heap, &gang, region_bytes / 128)?,
            dead_percent: options.get(&MARK_SWEEP_DEAD_RATIO),
            hurries: options.get(&flags::HURRY_CYCLE),
            prefaults: options.get(&crate::flags::PREFAULT_COPY_SPACE),
            gang,
            threads,
        };
        g1.set_limits();
        log::region_size(setup.events, region_bytes);
        Ok(g1)
    }

    #[inline(always)]
    fn regions(&self) -> &Regions {
        &self.shared.regions
    }

    /// Gives back the side tables' memory for some free regions.
    fn discard_tables(&self, span: Span) {
        self.shared.young_slots.discard(span);
        self.shared.snapshot.marker.discard(span);
        self.compactor.discard(span);
    }
}

impl Collector for G1 {
    fn allocate(&self, heap: Heap<'_>, request: Request) -> Option<Span> {
        if self.cycle.pace.is_behind() && !request.after_collection {
            self.assist(heap);
        }
        if self.is_humongous(request.bytes) {
            self.allocate_humongous(request)
        } else {
            self.allocate_in_eden(request)
        }
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        match (demand.goal, self.cycle.phase()) {
            (Goal::Full, _) => self.collect_fully(world, demand),
            (Goal::Young, _) | (Goal::Cycle, Phase::Idle) => self.evacuate(world, demand),
            (Goal::Phase, phase) if demand.cause == Cause::ALLOCATION_FAILURE => {
                self.hurry(world, phase, demand)
            }
            (Goal::Phase, Phase::Marking) => self.remark(world, demand),
            (Goal::Phase, Phase::Rebuilding) if self.awaits_pause(Phase::Rebuilding) => self.cleanup(world),
            (Goal::Cycle | Goal::Phase, _) => Collected::NOTHING,
        }
    }

    fn usage(&self) -> Usage {
        let (regions, pool) = (self.regions(), self.pool.lock());
        let space = |name, role, used, count: usize| SpaceUsage {
            name,
            role,
            used,
            capacity: count * regions.bytes(),
        };
        let (capacity, survivors) = (pool.limits.capacity, pool.survivors.len());
        let eden = pool.limits.eden.clamp(pool.eden.len(), pool.eden.len() + capacity - pool.in_use());
        let tenured = regions.used(regions.matching(|state| state.has(State::TENURED)));
        Usage {
            spaces: vec![
                space("G1 Eden Space", SpaceRole::Eden, regions.used(pool.eden.iter().copied()), eden),
                space(
                    "G1 Survivor Space",
                    SpaceRole::Survivor,
                    regions.used(pool.survivors.iter().copied()),
                    survivors,
                ),
                space("G1 Old Gen", SpaceRole::Old, tenured, capacity - eden - survivors),
            ],
        }
    }

    fn barriers(&self) -> Barriers {
        let after_write = AfterWrite::CrossRegionWithYoung {
            regions: self.regions().flags().clone(),
            young: regions::State::YOUNG,
            slots: self.shared.young_slots.set().clone(),
        };
        Barriers { before_write: BeforeWrite::WhileMarking, after_write, ..Barriers::default() }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        Box::new(barrier::Barrier::new(self.shared.clone()))
    }

    fn background_threads(&self) -> usize {
        self.threads.marking.max(self.threads.refining)
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        self.background_step(concurrent)
    }

    fn cycles(&self) -> Cycles {
        self.cycle.progress.lock().counts
    }

    fn verify_object(&self, heap: Heap<'_>, object: ObjRef) -> Result<(), String> {
        self.check_object(heap, object)
    }

    fn verify_edge(&self, _: Heap<'_>, _: ObjRef, slot: Address, target: ObjRef) -> Result<(), String> {
        self.check_edge(slot, target.address())
    }
}
