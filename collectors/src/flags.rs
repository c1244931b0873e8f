//! The flags that several collectors share.

use std::time::Duration;

use gclab_core::options::Flag;
use gclab_core::{MAX_AGE, Options, SetupError, platform};
use gclab_policies::generational::{FillSurvivor, FreeRatio, Tenuring, WhileDying};
use gclab_policies::soft::IdlePerFreeMegabyte;

use crate::parts::Gang;

gclab_core::declare_flags! {
    pub ALL;
    PARALLEL_GC_THREADS: usize = auto_number("ParallelGCThreads", 0, 1024; "The most workers in a pause. Auto, or 0: the processors up to 8, and 5/8 of the rest.");
    CONC_GC_THREADS: usize = auto_number("ConcGCThreads", 0, 1024; "The threads that mark while mutators run. Auto, or 0: about a quarter of ParallelGCThreads.");
    WAKE_ALL_GC_WORKERS: bool = switch("WakeAllGCWorkers", false; "Every parallel phase starts with all workers, however small it is. For testing.");
    GC_QUEUE_SIZE: usize = number("GCQueueSize", 8192, 2, 1 << 24; "The entries of a worker's private stack, beyond which it overflows to the shared queues.");
    NEW_RATIO: usize = number("NewRatio", 2, 1, 1 << 20; "The old generation's size over the young generation's.");
    SURVIVOR_RATIO: usize = number("SurvivorRatio", 8, 1, 1 << 20; "Eden's size over a survivor space's.");
    MAX_TENURING_THRESHOLD: usize = number("MaxTenuringThreshold", 15, 0, 16; "The most young collections that an object survives before it is promoted. 16: it is promoted only if the survivor space overflows.");
    TENURE_BY_MORTALITY: bool = heuristic("TenureByMortality"; "The tenuring threshold is lowered to the age at which objects stop dying.");
    PREFAULT_COPY_SPACE: bool = heuristic("PrefaultCopyRoom"; "A background thread faults in the pages that the next pause will probably copy into.");
    TARGET_SURVIVOR_RATIO: usize = number("TargetSurvivorRatio", 50, 0, 100; "The percentage of a survivor space beyond which objects are promoted sooner.");
    MIN_HEAP_FREE_RATIO: usize = number("MinHeapFreeRatio", 40, 0, 100; "The heap grows if a collection leaves a smaller percentage free.");
    MAX_HEAP_FREE_RATIO: usize = number("MaxHeapFreeRatio", 70, 0, 100; "The heap shrinks if collections leave a larger percentage free.");
    MAX_GC_PAUSE_MILLIS: usize = number("MaxGCPauseMillis", 200, 1, u32::MAX; "The pause goal.");
    GC_TIME_RATIO: usize = number("GCTimeRatio", 99, 0, u32::MAX; "The throughput goal: the mutators' time over the collector's.");
    SOFT_REF_LRU_POLICY_MS_PER_MB: usize = number("SoftRefLRUPolicyMSPerMB", 1000, 0, u32::MAX; "How many milliseconds an unused soft reference lasts, for each free megabyte.");
}

/// The last resort of the collectors that otherwise leave objects in place, or use half of the heap.
pub static COMPACT_BEFORE_OUT_OF_MEMORY: Flag<bool> = Flag::switch(
    "CompactBeforeOutOfMemory",
    true,
    "The live objects are slid together if memory would otherwise run out while there is room.",
);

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
    &["-XX:+ClassicPolicies", "-XX:-TenureByMortality"],
];

/// A count of threads: `chosen`, if the flag is `auto` or 0.
pub fn threads(options: &Options, flag: &Flag<usize>, chosen: usize) -> usize {
    options.settle(flag, options.given(flag).filter(|&threads| threads != 0).unwrap_or(chosen))
}

/// The number of workers that a parallel phase may use.
pub fn parallel_threads(options: &Options) -> usize {
    let processors = platform::processors();
    threads(options, &PARALLEL_GC_THREADS, processors.min(8) + processors.saturating_sub(8) * 5 / 8)
}

/// The number of threads that mark while mutators run.
pub fn concurrent_threads(options: &Options) -> usize {
    threads(options, &CONC_GC_THREADS, ((parallel_threads(options) + 2) / 4).max(1))
}

/// The workers of a pause: only the pausing thread, unless `parallel`.
pub fn gang(options: &Options, parallel: bool) -> Result<Gang, SetupError> {
    let queue_size = options.get(&GC_QUEUE_SIZE);
    if !parallel {
        return Ok(Gang::solo(queue_size));
    }
    Ok(Gang::new(parallel_threads(options), queue_size, options.get(&WAKE_ALL_GC_WORKERS))?)
}

/// A flag's value. Where a collector has made it `auto`, that stands for the default that it was declared with.
pub fn usual(options: &Options, flag: &Flag<usize>) -> usize {
    options.get_or(flag, flag.spec.default as usize)
}

/// Tenuring by the age table.
pub fn tenuring(options: &Options) -> Box<dyn Tenuring> {
    let max = options.get(&MAX_TENURING_THRESHOLD);
    while_dying(options, FillSurvivor::new(max as u8, options.get(&TARGET_SURVIVOR_RATIO)))
}

/// `limit`, lowered to the age at which objects stop dying, unless that is off or no age is to promote.
pub fn while_dying(options: &Options, limit: impl Tenuring + 'static) -> Box<dyn Tenuring> {
    if limit.max_threshold() <= MAX_AGE && options.get(&TENURE_BY_MORTALITY) {
        Box::new(WhileDying::new(limit))
    } else {
        Box::new(limit)
    }
}

/// The bounds on the free share of the heap.
pub fn free_ratio(options: &Options) -> Result<FreeRatio, SetupError> {
    free_ratio_between(usual(options, &MIN_HEAP_FREE_RATIO), usual(options, &MAX_HEAP_FREE_RATIO))
}

/// The same, given both percentages.
pub fn free_ratio_between(min: usize, max: usize) -> Result<FreeRatio, SetupError> {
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
