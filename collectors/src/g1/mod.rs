//! Garbage-First: a heap of equal regions, of which each pause evacuates as many as its goal allows. After Detlefs,
//! Flood, Heller and Printezis, "Garbage-First Garbage Collection" (ISMM 2004).
//!
//! 1. Mutators allocate in eden regions; an object above half a region is *humongous*, and gets its own. The
//!    barrier after a store remembers references from tenured regions to young ones. It is always on.
//! 2. When eden is as large as the pause predictor allows, a **young pause** evacuates every young region.
//! 3. Once enough regions are tenured, such a pause takes a **snapshot**, and turns on the SATB barrier before a store,
//!    which saves the overwritten reference. Background threads **mark** what was live in the snapshot.
//! 4. The **remark** pause completes the marking, turns that barrier off, processes references, unloads classes,
//!    and frees the regions in which nothing is live. It picks the emptiest others as *candidates*, and from now
//!    on the barrier after a store logs references into them too.
//! 5. Background threads **rebuild** the candidates' remembered sets, and **refine** the log into them.
//! 6. The **cleanup** pause ranks the candidates by reclaimed bytes per predicted time.
//! 7. Until none is left, pauses are **mixed**: they evacuate the best candidates along with the young regions.
//!
//! If memory runs out all the same, a **full collection** compacts the whole heap.

mod barrier;
mod candidates;
mod cycle;
mod ergonomics;
mod evacuate;
mod explain;
pub mod flags;
mod full;
mod humongous;
mod log;
mod map;
mod periodic;
mod plan;
mod space;
mod state;
mod verify;

use std::sync::Arc;
use std::time::Duration;

use crossbeam::atomic::AtomicCell;
use gclab_core::{
    Address, Barriers, BeforeWrite, Collected, Collector, CollectorSpec, Concurrent, Cycles, Demand,
    Elisions, Goal, Heap, ObjRef, Request, Setup, SetupError, SpaceRole, SpaceUsage, Span, Step,
    ThreadBarrier, Tile, Usage, Waker, World, platform,
};
use gclab_policies::g1::Policies;
use parking_lot::Mutex;

use self::cycle::Phase;
use self::ergonomics::Ergonomics;
use self::periodic::Periodic;
use self::space::Pool;
use self::state::State;
use crate::generational::flags::MARK_SWEEP_DEAD_RATIO;
use crate::parts::{
    AllocationRegion, Assists, Compactor, CycleDriver, Gang, RegionPool, Regions, RememberedSets, SatbQueue,
    SlotBuffer, Snapshot,
};

/// About the longest that one allocation works for a cycle that is behind.
const ASSIST_TIME: Duration = Duration::from_micros(400);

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

/// The collector. Its locks are taken in the order of its fields.
struct G1 {
    regions: Arc<Regions>,
    remembered: Arc<RememberedSets>,
    snapshot: Arc<Snapshot>,
    ergonomics: Mutex<Ergonomics>,
    filling_eden: AllocationRegion,
    /// The old region that promotions go on filling.
    filling_old: AllocationRegion,
    pool: Mutex<Pool>,
    cycle: CycleDriver<Phase>,
    /// The share of eden's regions that have been taken, or 0 if none has been since the latest pause.
    eden_fill: AtomicCell<f64>,
    satb_queue_size: usize,
    slot_buffer_size: usize,
    compactor: Compactor,
    /// How much of a region may be dead if a full collection leaves it in place.
    dead_percent: usize,
    /// Whether a pause that runs out of regions works on the cycle.
    hurries: bool,
    /// Whether free regions are faulted in ahead of the pause that copies into them.
    prefaults: bool,
    periodic: Option<Periodic>,
    gang: Gang,
    threads: flags::Threads,
    waker: Waker,
}

impl G1 {
    fn new(setup: &Setup<'_>, policies: Policies) -> Result<Self, SetupError> {
        let (options, heap, region_bytes) = (setup.options, setup.span, flags::region_bytes(setup)?);
        let (gang, threads) = (crate::flags::gang(options, true)?, flags::threads(options));
        let regions = Arc::new(Regions::new(heap, region_bytes)?);
        // The marking threads have the first worker numbers, and mutators that assist have the next.
        let assistants = threads.marking..threads.marking + platform::processors();
        let snapshot = Snapshot::new(heap, &regions, gang.size().max(assistants.end), gang.queue_size())?;
        let assists =
            Assists { reason: "Concurrent Mark Cycle", workers: assistants, time_limit: Some(ASSIST_TIME) };
        let writers = threads.marking.max(threads.refining) + 1;
        let g1 = Self {
            remembered: Arc::new(RememberedSets::new(setup, regions.clone(), State::ROLES, writers)?),
            snapshot: Arc::new(snapshot),
            ergonomics: Mutex::new(Ergonomics::new(policies, setup.initial_bytes)),
            filling_eden: AllocationRegion::default(),
            filling_old: AllocationRegion::default(),
            pool: Mutex::new(Pool::new(RegionPool::new(&regions, setup.initial_bytes))),
            cycle: CycleDriver::new(setup.events.clone(), assists),
            eden_fill: AtomicCell::new(0.0),
            satb_queue_size: options.get(&flags::SATB_BUFFER_SIZE),
            slot_buffer_size: options.get(&flags::UPDATE_BUFFER_SIZE),
            // Up to a chunk of each region is left unfilled.
            compactor: Compactor::new(heap, &gang, region_bytes / 128)?,
            dead_percent: options.get(&MARK_SWEEP_DEAD_RATIO),
            hurries: options.get(&flags::HURRY_CYCLE),
            prefaults: options.get(&crate::flags::PREFAULT_COPY_SPACE),
            periodic: Periodic::from(options),
            gang,
            threads,
            waker: setup.waker.clone(),
            regions,
        };
        g1.set_limits();
        log::region_size(setup.events, region_bytes);
        Ok(g1)
    }
}

impl Collector for G1 {
    fn allocate(&self, heap: Heap<'_>, request: Request) -> Option<Span> {
        if self.cycle.pacer().is_pacing() && !request.after_collection {
            self.assist(heap);
        }
        if self.regions.is_humongous(request.bytes) {
            self.allocate_humongous(request)
        } else {
            self.allocate_in_eden(request)
        }
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        let (phase, now) = (self.cycle.phase(), || world.events().now());
        let is_timer = demand.goal == Goal::Phase && phase == Phase::Idle && !demand.is_for_allocation();
        let demand =
            self.periodic.as_ref().filter(|_| is_timer).and_then(|it| it.due(now())).unwrap_or(demand);
        let collected = match (demand.goal, phase) {
            (Goal::Full, _) => self.collect_fully(world, demand),
            (Goal::Young, _) | (Goal::Cycle, Phase::Idle) => self.evacuate(world, demand),
            (Goal::Cycle, _) => Collected::NOTHING,
            (Goal::Phase, _) => self.collect_phase(world, demand),
        };
        if collected.kind.is_some() {
            world.timed("Sample Gauges", || self.sample_gauges(world));
        }
        self.periodic.iter().for_each(|periodic| periodic.pause_ended(now()));
        collected
    }

    fn usage(&self) -> Usage {
        let (regions, pool) = (&*self.regions, self.pool.lock());
        let space = |name, role, used, count: usize| SpaceUsage {
            name,
            role,
            used,
            capacity: count * regions.bytes(),
        };
        let (capacity, survivors) = (pool.regions.capacity(), pool.survivors.len());
        let eden =
            pool.limits.eden.clamp(pool.eden.len(), pool.eden.len() + capacity - pool.regions.in_use());
        let tenured = regions.used(regions.having(State::TENURED));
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

    fn map(&self, heap: Heap<'_>) -> Option<Vec<Tile>> {
        self.draw(heap)
    }

    fn barriers(&self) -> Barriers {
        let after_write = self.remembered.barrier();
        // An object that is not humongous starts in eden, whose fields are never remembered.
        let after_write_to_newest = !self.regions.is_humongous(Elisions::LARGEST_NEWEST);
        let elisions = Some(Elisions { after_write_to_newest, ..Elisions::ALL });
        Barriers { before_write: BeforeWrite::WhileMarking, after_write, elisions, ..Barriers::default() }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        Box::new(barrier::Barrier {
            satb: SatbQueue::new(self.snapshot.clone(), self.satb_queue_size),
            slots: SlotBuffer::new(self.remembered.clone(), self.slot_buffer_size),
        })
    }

    fn background_threads(&self) -> usize {
        self.threads.marking.max(self.threads.refining)
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        self.background_step(concurrent)
    }

    fn cycles(&self) -> Cycles {
        self.cycle.cycles()
    }

    fn verify_object(&self, heap: Heap<'_>, object: ObjRef) -> Result<(), String> {
        self.check_object(heap, object)
    }

    fn verify_edge(&self, _: Heap<'_>, _: ObjRef, slot: Address, target: ObjRef) -> Result<(), String> {
        self.remembered.verify(slot, target.address())
    }
}
