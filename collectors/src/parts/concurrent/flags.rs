//! The flags that these collectors share, and the policies that follow from them.

use std::ops::RangeInclusive;

use gclab_core::options::{Flag, FlagSpec};
use gclab_core::{Options, PAGE, Setup, SetupError};
use gclab_policies::concurrent::{FitToLoad, Lag, LateStart, Sizing, Trigger, WhenRepaid, WholeHeap};
use gclab_policies::generational::{AtAge, Tenuring};

use crate::flags as shared;

gclab_core::declare_flags! {
    pub ALL;
    SOFT_MAX_HEAP_SIZE: usize = auto_size("SoftMaxHeapSize"; "Cycles start so as to keep the heap within this size, which only need makes it exceed. Auto, or 0: the largest heap.");
    ASSIST_CYCLES: bool = heuristic("AssistCycles"; "A mutator does the work that a cycle is late with, and does not sleep or stall for it.");
    START_CYCLES_LATE: bool = heuristic("StartCyclesLate"; "A cycle gets at most 15 to 40% of the free memory to run in, and mutators make up for the rest. It needs AssistCycles.");
    SPARE_PROCESSORS_ONLY: bool = heuristic("SpareProcessorsOnly"; "Background threads leave the work to allocating mutators while those fill every processor. It needs AssistCycles.");
    FIT_HEAP_TO_LOAD: bool = heuristic("FitHeapToLoad"; "Beyond -Xms, the heap grows only until cycles meet GCTimeRatio.");
    SHORT_MAJORS_AT_ONCE: bool = heuristic("ShortMajorsAtOnce"; "A major cycle that is worth only a few young ones marks both generations at once.");
}

/// The flags of [`crate::flags`] that these collectors read.
pub static SHARED: &[&FlagSpec] = &[
    &shared::PARALLEL_GC_THREADS.spec,
    &shared::CONC_GC_THREADS.spec,
    &shared::WAKE_ALL_GC_WORKERS.spec,
    &shared::GC_QUEUE_SIZE.spec,
    &shared::MAX_TENURING_THRESHOLD.spec,
    &shared::TENURE_BY_MORTALITY.spec,
    &shared::TARGET_SURVIVOR_RATIO.spec,
    &shared::GC_TIME_RATIO.spec.with_default(32),
    &shared::SOFT_REF_LRU_POLICY_MS_PER_MB.spec,
];

/// What the checker varies in all of them.
pub const CHECK_SETTINGS: &[&[&str]] = &[
    &["-XX:ParallelGCThreads=1", "-XX:ParallelGCThreads=3 -XX:+WakeAllGCWorkers"],
    &["-XX:ConcGCThreads=2"],
    &["-XX:GCQueueSize=2", "-XX:GCQueueSize=64"],
    &["-XX:SoftRefLRUPolicyMSPerMB=0"],
    &[
        "-XX:+ClassicPolicies",
        "-XX:-AssistCycles",
        "-XX:-ShortMajorsAtOnce",
        "-XX:SoftMaxHeapSize=64k -XX:-ShortMajorsAtOnce",
    ],
];

const LEAST_REGIONS: usize = 16;
const MOST_REGIONS: usize = 1 << 18;

/// The size of a region, from `flag`, and up to `largest`. A large heap gets about 2,048, and a small one 256.
pub fn region_bytes(setup: &Setup<'_>, flag: &Flag<usize>, largest: usize) -> Result<usize, SetupError> {
    let (heap, name) = (setup.span.len(), flag.spec.name);
    let Some(given) = setup.options.given(flag).filter(|&bytes| bytes != 0) else {
        let bytes =
            (heap / 2048).max((heap / 256).min(256 << 10)).clamp(PAGE, largest).max(heap / MOST_REGIONS * 2);
        return Ok(setup.options.settle(flag, 1 << bytes.ilog2()));
    };
    if !given.is_power_of_two() || !(PAGE..=largest).contains(&given) {
        let largest = largest >> 20;
        return Err(SetupError::conflict(format!(
            "{name} ({given} bytes) must be a power of two from 4k to {largest}m"
        )));
    }
    if !(LEAST_REGIONS..=MOST_REGIONS).contains(&(heap / given)) {
        return Err(SetupError::conflict(format!(
            "{name} ({given} bytes) must divide the maximum heap ({heap} bytes) into {LEAST_REGIONS} to {MOST_REGIONS} regions"
        )));
    }
    Ok(given)
}

/// How much of the heap is used.
pub fn sizing(setup: &Setup<'_>) -> Result<Box<dyn Sizing>, SetupError> {
    let (options, heap) = (setup.options, setup.span.len());
    let most = options.given(&SOFT_MAX_HEAP_SIZE).filter(|&bytes| bytes != 0).unwrap_or(heap);
    if options.settle(&SOFT_MAX_HEAP_SIZE, most) > heap {
        return Err(SetupError::conflict(format!(
            "SoftMaxHeapSize ({most} bytes) must be less than or equal to the maximum heap size ({heap} bytes)"
        )));
    }
    if !options.get(&FIT_HEAP_TO_LOAD) {
        return Ok(Box::new(WholeHeap(most)));
    }
    Ok(Box::new(FitToLoad::new(setup.initial_bytes, most, options.get(&shared::GC_TIME_RATIO))))
}

/// Assists, unless they are off and mutators do as HotSpot's: `classic`.
pub fn lag(options: &Options, classic: impl FnOnce() -> Lag) -> Lag {
    if options.get(&ASSIST_CYCLES) { Lag::Assist } else { classic() }
}

/// The late start, unless it is off or mutators do not assist.
pub fn trigger<T: Trigger + 'static>(
    options: &Options,
    lag: Lag,
    classic: impl FnOnce() -> T,
) -> Box<dyn Trigger> {
    if options.get(&START_CYCLES_LATE) && lag == Lag::Assist {
        Box::new(LateStart::default())
    } else {
        Box::new(classic())
    }
}

/// When the old generation is collected.
pub fn majors(options: &Options) -> WhenRepaid {
    WhenRepaid::new(!options.get(&SHORT_MAJORS_AT_ONCE))
}

/// The value of a flag that takes a decimal fraction, as `-XX:ShenandoahEvacWaste=1.2` does.
pub fn decimal(
    options: &Options,
    flag: &Flag<String>,
    default: f64,
    range: RangeInclusive<f64>,
) -> Result<f64, SetupError> {
    let text = options.get_or(flag, default.to_string());
    text.parse().ok().filter(|value| range.contains(value)).ok_or_else(|| {
        let (name, least, most) = (flag.spec.name, range.start(), range.end());
        SetupError::Option(format!(
            "{name}={text} must be a number from {least} to {most}, with a point for any fraction"
        ))
    })
}

/// Promotion at one age.
pub fn fixed_tenuring(threshold: u8) -> Box<dyn Tenuring> {
    Box::new(AtAge(threshold))
}
