//! The flags that several collectors share.

use std::time::Duration;

use gclab_core::options::Flag;
use gclab_core::{Options, SetupError, platform};
use gclab_policies::generational::{FillSurvivor, FreeRatio, Tenuring, WhileDying};
use gclab_policies::soft::IdlePerFreeMegabyte;

use crate::parts::Gang;

gclab_core::declare_flags! {
    pub ALL;
    PARALLEL_GC_THREADS: usize = number("ParallelGCThreads", 0, 0, 1024; "The most workers in a pause. Default: the processors up to 8, and 5/8 of the rest.");
    CONC_GC_THREADS: usize = number("ConcGCThreads", 0, 0, 1024; "The threads that mark while mutators run. Default: about a quarter of ParallelGCThreads.");
    WAKE_ALL_GC_WORKERS: bool = switch("WakeAllGCWorkers", false; "Every parallel phase starts with all workers, however small it is. For testing.");
    GC_QUEUE_SIZE: usize = number("GCQueueSize", 8192, 2, 1 << 24; "The entries of a worker's private stack, beyond which it overflows to the shared queues.");
    NEW_RATIO: usize = number("NewRatio", 2, 1, 1 << 20; "The old generation's size over the young generation's.");
    SURVIVOR_RATIO: usize = number("SurvivorRatio", 8, 1, 1 << 20; "Eden's size over a survivor space's.");
    MAX_TENURING_THRESHOLD: usize = number("MaxTenuringThreshold", 15, 0, 16; "The most young collections that an object survives before it is promoted. 16: no limit.");
    TARGET_SURVIVOR_RATIO: usize = number("TargetSurvivorRatio", 50, 0, 100; "The percentage of a survivor space beyond which objects are promoted sooner.");
    MIN_HEAP_FREE_RATIO: usize = number("MinHeapFreeRatio", 40, 0, 100; "The heap grows if a collection leaves a smaller percentage free. Adaptive sizing: 0.");
    MAX_HEAP_FREE_RATIO: usize = number("MaxHeapFreeRatio", 70, 0, 100; "The heap shrinks if collections leave a larger percentage free. Adaptive sizing: 100.");
    MAX_GC_PAUSE_MILLIS: usize = number("MaxGCPauseMillis", 200, 1, u32::MAX; "The pause goal. Parallel has none unless this is given.");
    GC_TIME_RATIO: usize = number("GCTimeRatio", 99, 0, u32::MAX; "The throughput goal: the mutators' time over the collector's.");
    SOFT_REF_LRU_POLICY_MS_PER_MB: usize = number("SoftRefLRUPolicyMSPerMB", 1000, 0, u32::MAX; "How many milliseconds an unused soft reference lasts, for each free megabyte.");
}

/// What the checker varies in every collector that has workers, ages and soft references.
pub const CHECK_SETTINGS: &[&[&str]] = &[
    &[
        "-XX:ParallelGCThreads=1",
        "-XX:ParallelGCThreads=2 -XX:+WakeAllGCWorkers",
        "-XX:ParallelGCThreads=3 -XX:+WakeAllGCWorkers",
    ],
    &["-XX:GCQueueSize=2", "-XX:GCQueueSize=8", "-XX:GCQueueSize=64"],
    &[
        "-XX:MaxTenuringThreshold=0",
        "-XX:MaxTenuringThreshold=1",
        "-XX:MaxTenuringThreshold=3",
        "-XX:MaxTenuringThreshold=16",
    ],
    &["-XX:SurvivorRatio=1", "-XX:SurvivorRatio=30"],
    &["-XX:SoftRefLRUPolicyMSPerMB=0"],
];

/// The number of workers that a parallel phase may use.
pub fn parallel_threads(options: &Options) -> usize {
    match (options.get(&PARALLEL_GC_THREADS), platform::processors()) {
        (0, processors @ ..=8) => processors,
        (0, processors) => 8 + (processors - 8) * 5 / 8,
        (threads, _) => threads,
    }
}

/// The workers of a pause: only the pausing thread, unless `parallel`.
pub fn gang(options: &Options, parallel: bool) -> Result<Gang, SetupError> {
    let queue_size = options.get(&GC_QUEUE_SIZE);
    if !parallel {
        return Ok(Gang::solo(queue_size));
    }
    Ok(Gang::new(parallel_threads(options), queue_size, options.get(&WAKE_ALL_GC_WORKERS))?)
}

/// Tenuring by the age table, with `default_max` unless the user gave a largest threshold.
pub fn tenuring(options: &Options, default_max: usize) -> Box<dyn Tenuring> {
    let max = options.given(&MAX_TENURING_THRESHOLD).unwrap_or(default_max);
    let limit = FillSurvivor::new(max as u8, options.get(&TARGET_SURVIVOR_RATIO));
    while_dying(options, limit, &TARGET_SURVIVOR_RATIO)
}

/// `limit`, lowered to the age at which objects stop dying. It holds as it is if the user gave a largest threshold,
/// or its `own` flag.
pub fn while_dying(
    options: &Options,
    limit: impl Tenuring + 'static,
    own: &Flag<usize>,
) -> Box<dyn Tenuring> {
    let is_tuned = [&MAX_TENURING_THRESHOLD, own].iter().any(|flag| options.given(flag).is_some());
    if is_tuned { Box::new(limit) } else { Box::new(WhileDying::new(limit)) }
}

/// The bounds on the free share of the heap, with these percentages unless the user gave others.
pub fn free_ratio(options: &Options, defaults: (usize, usize)) -> Result<FreeRatio, SetupError> {
    let min = options.given(&MIN_HEAP_FREE_RATIO).unwrap_or(defaults.0);
    let max = options.given(&MAX_HEAP_FREE_RATIO).unwrap_or(defaults.1);
    if min > max {
        return Err(SetupError::conflict(format!(
            "MinHeapFreeRatio ({min}) must be less than or equal to MaxHeapFreeRatio ({max})"
        )));
    }
    Ok(FreeRatio::new(min, max))
}

/// When soft references are cleared.
pub fn soft_references(options: &Options) -> IdlePerFreeMegabyte {
    IdlePerFreeMegabyte(Duration::from_millis(options.get(&SOFT_REF_LRU_POLICY_MS_PER_MB) as u64))
}
