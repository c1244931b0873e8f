//! From flags to Hush's geometry and [`Policies`]. The flags are for experiments: none needs to be set.

use std::time::Duration;

use gclab_core::options::FlagSpec;
use gclab_core::{Setup, SetupError};
use gclab_policies::concurrent::{Headroom, Lag, Policies, Sparsest, Timers};

use crate::flags as shared;
use crate::parts::concurrent::{Layout, flags as concurrent};

gclab_core::declare_flags! {
    pub ALL;
    QUANTUM: usize = number("HushQuantumMicros", 60, 0, 1_000_000; "For how long a mutator works at a time, and how long a pause waits for a thread before it is withdrawn.");
    REGION_SIZE: usize = auto_size("HushRegionSize"; "The size of a page of small objects: a power of two from 4k to 2m. Auto, or 0: by the heap's size.");
    GARBAGE_THRESHOLD: usize = number("HushGarbageThreshold", 40, 0, 100; "The percentage of garbage above which a page is moved.");
    IMMEDIATE_THRESHOLD: usize = number("HushImmediateThreshold", 90, 0, 100; "Nothing is moved if wholly dead pages hold this percentage of the garbage. 100: never.");
    COPY_WASTE: usize = number("HushCopyRoomPercent", 112, 1, 1000; "The room that is set aside for copies, as a percentage of their size. Below 100, some may find none.");
    QUEUE_SIZE: usize = number("HushSATBBufferSize", 256, 1, 1 << 20; "The overwritten references that a thread gathers before it hands them over.");
    UNCOMMIT_DELAY: usize = number("HushUncommitDelay", 300_000, 0, u32::MAX; "For how many milliseconds memory beyond -Xms must not have been needed before it goes back to the system.");
}

/// The flags of other modules that Hush reads.
pub(super) static SHARED: &[&FlagSpec] = &[
    &shared::PARALLEL_GC_THREADS.spec,
    &shared::CONC_GC_THREADS.spec,
    &shared::WAKE_ALL_GC_WORKERS.spec,
    &shared::GC_QUEUE_SIZE.spec,
    &shared::GC_TIME_RATIO.spec.with_default(32),
    &shared::SOFT_REF_LRU_POLICY_MS_PER_MB.spec,
    &concurrent::SOFT_MAX_HEAP_SIZE.spec,
    &concurrent::SPARE_PROCESSORS_ONLY.spec,
    &concurrent::FIT_HEAP_TO_LOAD.spec,
    &concurrent::SHORT_MAJORS_AT_ONCE.spec,
];

/// For the checker: what makes moving, its failure, each kind of cycle and full queues common.
pub(super) const CHECK_SETTINGS: &[&[&str]] = &[
    &["-XX:ParallelGCThreads=1", "-XX:ParallelGCThreads=3 -XX:+WakeAllGCWorkers"],
    &["-XX:ConcGCThreads=2"],
    &["-XX:GCQueueSize=2", "-XX:GCQueueSize=64"],
    &["-XX:SoftRefLRUPolicyMSPerMB=0"],
    &["-XX:-ShortMajorsAtOnce", "-XX:SoftMaxHeapSize=64k -XX:-ShortMajorsAtOnce"],
    &["-XX:HushQuantumMicros=0"],
    &[
        "-XX:HushGarbageThreshold=0",
        "-XX:HushGarbageThreshold=0 -XX:HushCopyRoomPercent=10",
        "-XX:HushGarbageThreshold=100",
    ],
    &["-XX:HushImmediateThreshold=100"],
    &["-XX:HushRegionSize=8k", "-XX:HushRegionSize=16k"],
    &["-XX:HushSATBBufferSize=2"],
    &["-XX:HushUncommitDelay=0"],
];

/// An object of up to half a region moves in one piece, so this bounds the longest barrier.
const LARGEST_REGION: usize = 2 << 20;

pub(super) fn layout(setup: &Setup<'_>) -> Result<Layout, SetupError> {
    Ok(Layout {
        region_bytes: concurrent::region_bytes(setup, &REGION_SIZE, LARGEST_REGION)?,
        medium_regions: 0,
        queue_size: setup.options.get(&QUEUE_SIZE),
        uncommit_delay: Some(Duration::from_millis(setup.options.get(&UNCOMMIT_DELAY) as u64)),
    })
}

pub(super) fn policies(setup: &Setup<'_>) -> Result<Policies, SetupError> {
    let options = setup.options;
    let selection = Sparsest {
        young_percent: options.get(&GARBAGE_THRESHOLD),
        old_percent: options.get(&GARBAGE_THRESHOLD),
        free_percent: 15,
        immediate_percent: Some(options.get(&IMMEDIATE_THRESHOLD)).filter(|&percent| percent < 100),
        reserve_percent: 3,
        frees_at_end: true,
        uses_free_pages: true,
        waste_percent: options.get(&COPY_WASTE),
        wanted_reserve: 0,
    };
    Ok(Policies {
        trigger: Box::new(Headroom::default()),
        timers: Timers::default(),
        majors: Some(Box::new(concurrent::majors(options).sooner_in_background())),
        tenuring: concurrent::fixed_tenuring(0),
        selection: Box::new(selection),
        sizing: concurrent::sizing(setup)?,
        lag: Lag::Ration(Duration::from_micros(options.get(&QUANTUM) as u64)),
        soft: Box::new(shared::soft_references(options)),
    })
}
