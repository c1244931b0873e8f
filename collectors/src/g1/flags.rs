//! From flags to G1's geometry, threads and [`Policies`].

use std::time::Duration;

use gclab_core::{Options, PAGE, Setup, SetupError};
use gclab_policies::g1::{
    AdaptiveOccupancy, FinishInTime, GarbageFirst, LargestThatFits, LinearCosts, MarkingTrigger, Policies,
    SampleSurvivors, ShareOfPause, StaticOccupancy, TimeShareSizing,
};

use crate::flags::{self as shared, GC_TIME_RATIO, MAX_GC_PAUSE_MILLIS, NEW_RATIO, SURVIVOR_RATIO};

gclab_core::declare_flags! {
    pub ALL;
    REGION_SIZE: usize = size("G1HeapRegionSize", 0; "The size of a region: a power of two from 4k to 32m. Default: by the heap's size and the pause goal.");
    NEW_SIZE_PERCENT: usize = number("G1NewSizePercent", 5, 0, 100; "The least young generation, as a percentage of the heap. Unless this is given, the pause goal outranks it.");
    MAX_NEW_SIZE_PERCENT: usize = number("G1MaxNewSizePercent", 60, 0, 100; "The largest young generation, as a percentage of the heap.");
    RESERVE_PERCENT: usize = number("G1ReservePercent", 10, 0, 50; "The percentage of the heap that eden leaves free, against evacuation failure.");
    CONFIDENCE_PERCENT: usize = number("G1ConfidencePercent", 100, 0, 400; "The percentage of its mean deviation that is added to each prediction.");
    INITIATING_OCCUPANCY: usize = number("InitiatingHeapOccupancyPercent", 45, 0, 100; "The percentage of the heap in old and humongous regions at which marking starts; if that adapts, the first.");
    USE_ADAPTIVE_IHOP: bool = switch("G1UseAdaptiveIHOP", true; "Marking starts as late as past cycles show to be safe.");
    LIVE_THRESHOLD_PERCENT: usize = number("G1MixedGCLiveThresholdPercent", 85, 0, 100; "Old regions that are at least this live are not evacuated.");
    HEAP_WASTE_PERCENT: usize = number("G1HeapWastePercent", 5, 0, 100; "The percentage of the heap that mixed collections may leave as garbage.");
    MIXED_COUNT_TARGET: usize = number("G1MixedGCCountTarget", 8, 1, u32::MAX; "How many mixed collections follow a marking, if the pause goal allows.");
    OLD_REGION_THRESHOLD_PERCENT: usize = number("G1OldCSetRegionThresholdPercent", 10, 0, 100; "The most old regions in one collection set, as a percentage of the heap.");
    UPDATING_PAUSE_TIME_PERCENT: usize = number("G1RSetUpdatingPauseTimePercent", 10, 0, 100; "The percentage of a pause that refinement may take.");
    REFINEMENT_THREADS: usize = number("G1ConcRefinementThreads", 0, 0, 1024; "The background threads that refine. Default: as many as mark.");
    UPDATE_BUFFER_SIZE: usize = number("G1UpdateBufferSize", 1024, 1, 1 << 20; "The slots that a thread logs before it hands them over.");
    SATB_BUFFER_SIZE: usize = number("G1SATBBufferSize", 1024, 1, 1 << 20; "The overwritten references that a thread gathers before it hands them over.");
}

/// For the checker: what makes mixed collections, evacuation failure and full buffers common.
pub(super) const CHECK_SETTINGS: &[&[&str]] = &[
    &["-XX:G1HeapRegionSize=8k", "-XX:G1HeapRegionSize=16k"],
    &[
        "-Xmn8k",
        "-Xmn32k",
        "-Xmn56k -XX:SurvivorRatio=2",
        "-XX:G1ReservePercent=0 -XX:G1MaxNewSizePercent=100",
    ],
    &["-XX:InitiatingHeapOccupancyPercent=0 -XX:-G1UseAdaptiveIHOP", "-XX:InitiatingHeapOccupancyPercent=15"],
    &[
        "-XX:G1HeapWastePercent=0",
        "-XX:G1HeapWastePercent=0 -XX:G1MixedGCLiveThresholdPercent=100",
        "-XX:G1HeapWastePercent=0 -XX:G1MixedGCLiveThresholdPercent=100 -XX:G1OldCSetRegionThresholdPercent=0",
        "-XX:G1HeapWastePercent=0 -XX:G1MixedGCLiveThresholdPercent=100 -XX:G1OldCSetRegionThresholdPercent=100",
    ],
    &[
        "-XX:G1SATBBufferSize=2 -XX:G1UpdateBufferSize=2",
        "-XX:G1UpdateBufferSize=1 -XX:G1RSetUpdatingPauseTimePercent=0",
    ],
    &["-XX:ConcGCThreads=2", "-XX:ConcGCThreads=1 -XX:G1ConcRefinementThreads=0"],
];

const LEAST_REGIONS: usize = 8;
const MOST_REGIONS: usize = 1 << 18;
const LARGEST_REGION: usize = 32 << 20;
/// Pauses are at least twice as fast as HotSpot's, and a heap that grew only to its ratio of 12 would spend the
/// gain on having more of them.
const DEFAULT_TIME_RATIO: usize = 32;

/// About 2048 regions in a large heap, and 256 in a small one. A region is the least that a pause can evacuate,
/// so a short goal asks for small ones.
pub(super) fn region_bytes(setup: &Setup<'_>) -> Result<usize, SetupError> {
    let heap = setup.span.len();
    let Some(given) = setup.options.given(&REGION_SIZE).filter(|&bytes| bytes != 0) else {
        let for_goal = setup.options.get(&MAX_GC_PAUSE_MILLIS) * (128 << 10);
        let bytes = (heap / 2048).max((heap / 256).min(1 << 20)).min(for_goal.max(heap / 8192));
        return Ok(1 << bytes.clamp(PAGE, LARGEST_REGION).ilog2());
    };
    if !given.is_power_of_two() || !(PAGE..=LARGEST_REGION).contains(&given) {
        return Err(SetupError::conflict(format!(
            "G1HeapRegionSize ({given} bytes) must be a power of two from 4k to 32m"
        )));
    }
    if !(LEAST_REGIONS..=MOST_REGIONS).contains(&(heap / given)) {
        return Err(SetupError::conflict(format!(
            "G1HeapRegionSize ({given} bytes) must divide the maximum heap ({heap} bytes) into {LEAST_REGIONS} to {MOST_REGIONS} regions"
        )));
    }
    Ok(given)
}

/// How many of the background threads do each job. The first few do both.
#[derive(Clone, Copy, Debug)]
pub(super) struct Threads {
    pub(super) marking: usize,
    pub(super) refining: usize,
}

pub(super) fn threads(options: &Options) -> Threads {
    let marking = options.given(&shared::CONC_GC_THREADS).filter(|&threads| threads != 0);
    let marking = marking.unwrap_or_else(|| ((shared::parallel_threads(options) + 2) / 4).max(1));
    Threads { marking, refining: options.given(&REFINEMENT_THREADS).unwrap_or(marking) }
}

pub(super) fn policies(setup: &Setup<'_>) -> Result<Policies, SetupError> {
    let options = setup.options;
    let goal = Duration::from_millis(options.get(&MAX_GC_PAUSE_MILLIS) as u64);
    let (waste, fixed) =
        (options.get(&HEAP_WASTE_PERCENT), StaticOccupancy(options.get(&INITIATING_OCCUPANCY)));
    let trigger: Box<dyn MarkingTrigger> = match options.get(&USE_ADAPTIVE_IHOP) {
        true => Box::new(AdaptiveOccupancy::new(fixed, options.get(&RESERVE_PERCENT))),
        false => Box::new(fixed),
    };
    let [live, count, most] = [&LIVE_THRESHOLD_PERCENT, &MIXED_COUNT_TARGET, &OLD_REGION_THRESHOLD_PERCENT]
        .map(|flag| options.get(flag));
    let time_ratio = options.given(&GC_TIME_RATIO).unwrap_or(DEFAULT_TIME_RATIO);
    Ok(Policies {
        predictor: Box::new(LinearCosts::new(goal, options.get(&CONFIDENCE_PERCENT))),
        eden: Box::new(eden_sizing(setup)?),
        tenuring: shared::tenuring(options, 15),
        trigger,
        pacing: Box::new(FinishInTime::default()),
        mixed: Box::new(GarbageFirst::new(live, waste, count, most)),
        refinement: Box::new(ShareOfPause::new(options.get(&UPDATING_PAUSE_TIME_PERCENT))),
        heap: Box::new(TimeShareSizing::new(time_ratio, shared::free_ratio(options, (40, 70))?)),
        soft: Box::new(shared::soft_references(options)),
    })
}

fn eden_sizing(setup: &Setup<'_>) -> Result<LargestThatFits, SetupError> {
    let (options, heap) = (setup.options, setup.span.len());
    let (mut least, mut most) = crate::generational::flags::young_sizes(setup)?;
    if least.or(most).is_none()
        && let Some(ratio) = options.given(&NEW_RATIO)
    {
        (least, most) = (Some(setup.initial_bytes / (ratio + 1)), Some(heap / (ratio + 1)));
    }
    let least_percent = if least.is_some() { None } else { options.given(&NEW_SIZE_PERCENT) };
    let most_percent = if most.is_some() { 100 } else { options.get(&MAX_NEW_SIZE_PERCENT) };
    if let Some(least_percent) = least_percent.filter(|&percent| percent > most_percent) {
        return Err(SetupError::conflict(format!(
            "G1NewSizePercent ({least_percent}) must be less than or equal to G1MaxNewSizePercent ({most_percent})"
        )));
    }
    let least = least.or(least_percent.map(|percent| setup.initial_bytes * percent / 100));
    Ok(LargestThatFits {
        percent: least_percent.unwrap_or(NEW_SIZE_PERCENT.spec.default as usize)..=most_percent,
        chosen_bytes: least.unwrap_or(0)..=most.unwrap_or(usize::MAX),
        reserve_percent: options.get(&RESERVE_PERCENT),
        survivor_ratio: options.get(&SURVIVOR_RATIO),
        futile_ageing: options.given(&SURVIVOR_RATIO).is_none().then(SampleSurvivors::default),
        surviving_share: 1.0 / 7.0,
    })
}
