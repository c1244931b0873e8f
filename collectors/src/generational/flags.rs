//! From flags to the [`Policies`] of a generational collector.

use std::time::Duration;

use gclab_core::options::FlagSpec;
use gclab_core::options::flags::{MAX_NEW_SIZE, NEW_SIZE};
use gclab_core::{MAX_AGE, Options, PAGE, Setup, SetupError};
use gclab_policies::generational::{
    AdaptiveSizing, BalanceCosts, Boundary, BySize, FixedBoundary, FreeRatioSizing, Goals, Limits,
    NoOverheadLimit, OverheadLimit, PaddedPromotion, Policies, ShareFreeSpace, Sizing, Tenuring,
    TimeAndSpaceLimit,
};

use crate::flags::{
    self as shared, GC_TIME_RATIO, MAX_GC_PAUSE_MILLIS, MAX_HEAP_FREE_RATIO, MAX_TENURING_THRESHOLD,
    MIN_HEAP_FREE_RATIO, NEW_RATIO, SURVIVOR_RATIO,
};

gclab_core::declare_flags! {
    pub ALL;
    PRETENURE_SIZE_THRESHOLD: usize = size("PretenureSizeThreshold", 0; "Objects at least this large are born old, unless they fit their thread's buffer. 0: none.");
    MARK_SWEEP_DEAD_RATIO: usize = number("MarkSweepDeadRatio", 5, 0, 100; "The percentage of the old generation that a full collection may leave dead, to avoid moving the rest.");
    USE_DENSE_PREFIX: bool = heuristic("UseDensePrefix"; "A full collection leaves dead space only among dense objects, and little in a crowded heap. Off: three in four leave all that MarkSweepDeadRatio allows.");
    USE_ADAPTIVE_SIZE_POLICY: bool = switch("UseAdaptiveSizePolicy", true; "The spaces are sized by the pause, throughput and footprint goals.");
    ADAPTIVE_BOUNDARY: bool = heuristic("UseAdaptiveGCBoundary"; "In a crowded heap the young generation takes at most two thirds of what is free, so that young collections go on.");
    RESTART_PROMOTION_FORECAST: bool = heuristic("RestartPromotionForecast"; "A full collection starts the promotion guarantee's average afresh, from what was alive in the young generation.");
    COPY_DEPTH_FIRST: bool = heuristic("CopyDepthFirst"; "A young collection copies depth first, and not in the order of Cheney's scan.");
    BALANCE_SURVIVOR_SIZE: bool = heuristic("BalanceSurvivorSize"; "A survivor space outgrows its first share of the young generation only while that saves more than the lost eden costs.");
    INITIAL_SURVIVOR_RATIO: usize = auto_number("InitialSurvivorRatio", 3, 1 << 20; "The young generation's first size over a survivor space's. Auto: 8, or SurvivorRatio plus 2.");
    MIN_SURVIVOR_RATIO: usize = auto_number("MinSurvivorRatio", 3, 1 << 20; "The largest young generation over the largest survivor space. Auto: 3, or SurvivorRatio plus 2.");
    INITIAL_TENURING_THRESHOLD: usize = auto_number("InitialTenuringThreshold", 0, 15; "The first tenuring threshold. Auto: 7, or MaxTenuringThreshold if that is less.");
    USE_GC_OVERHEAD_LIMIT: bool = switch("UseGCOverheadLimit", true; "An allocation fails once collections take nearly all the time and free nearly nothing.");
    GC_TIME_LIMIT: usize = number("GCTimeLimit", 98, 0, 100; "The percentage of time in collections that counts as nearly all.");
    GC_HEAP_FREE_LIMIT: usize = number("GCHeapFreeLimit", 2, 0, 100; "The percentage of the heap free that counts as nearly nothing.");
}

/// The flags whose defaults under Parallel Scavenge depend on whether it sizes adaptively.
pub(super) static THROUGHPUT_DEFAULTS: &[&FlagSpec] = &[
    &MAX_GC_PAUSE_MILLIS.spec.with_auto("The pause goal. Auto: none."),
    &SURVIVOR_RATIO.spec.with_auto("Eden's size over a survivor space's. Auto: it adapts, or is 8 without adaptive sizing."),
    &MIN_HEAP_FREE_RATIO.spec.with_auto(
        "The heap grows if a collection leaves a smaller percentage free. Auto: 0, or 40 without adaptive sizing.",
    ),
    &MAX_HEAP_FREE_RATIO.spec.with_auto(
        "The heap shrinks if collections leave a larger percentage free. Auto: 100, or 70 without adaptive sizing.",
    ),
];

/// The flags that only [`throughput`] reads.
pub static THROUGHPUT_ONLY: &[&FlagSpec] = &[
    &USE_ADAPTIVE_SIZE_POLICY.spec,
    &MAX_GC_PAUSE_MILLIS.spec,
    &GC_TIME_RATIO.spec,
    &INITIAL_SURVIVOR_RATIO.spec,
    &MIN_SURVIVOR_RATIO.spec,
    &BALANCE_SURVIVOR_SIZE.spec,
    &INITIAL_TENURING_THRESHOLD.spec,
];

/// The flags that only a young collector with one worker reads.
pub static SERIAL_ONLY: &[&FlagSpec] = &[&COPY_DEPTH_FIRST.spec];

/// The flags that only [`overhead_limit`] reads.
pub static OVERHEAD_LIMIT: &[&FlagSpec] =
    &[&USE_GC_OVERHEAD_LIMIT.spec, &GC_TIME_LIMIT.spec, &GC_HEAP_FREE_LIMIT.spec];

/// What the checker varies in every generational collector.
pub const CHECK_SETTINGS: &[&[&str]] = &[
    &["-XX:NewRatio=1", "-XX:NewRatio=6", "-Xmn16k", "-Xmn40k"],
    &["-XX:PretenureSizeThreshold=200", "-XX:PretenureSizeThreshold=2k"],
];

pub(super) const THROUGHPUT_CHECK_SETTINGS: &[&[&str]] =
    &[&["-XX:-UseAdaptiveSizePolicy", "-XX:GCTimeRatio=0", "-XX:MaxGCPauseMillis=1"]];

/// The least and the largest young generation, as far as the user gave them.
pub fn young_sizes(setup: &Setup<'_>) -> Result<(Option<usize>, Option<usize>), SetupError> {
    let (options, max_heap) = (setup.options, setup.span.len());
    let (least, most) = (options.given(&NEW_SIZE), options.given(&MAX_NEW_SIZE));
    if let Some(size) = least.into_iter().chain(most).find(|size| !(PAGE..max_heap).contains(size)) {
        return Err(SetupError::conflict(format!(
            "The young generation ({size} bytes) must be at least 4k, and smaller than the maximum heap ({max_heap} bytes)"
        )));
    }
    if least.zip(most).is_some_and(|(least, most)| least > most) {
        return Err(SetupError::conflict("NewSize is larger than MaxNewSize"));
    }
    Ok((least, most))
}

/// The bounds on the generations. Unless the user says otherwise, the young one is at most `young_cap`.
pub fn limits(setup: &Setup<'_>, young_cap: usize) -> Result<Limits, SetupError> {
    let (options, max_heap) = (setup.options, setup.span.len());
    let (least, most) = young_sizes(setup)?;
    let share = |heap: usize| (heap / (options.get(&NEW_RATIO) + 1)).min(young_cap).max(PAGE) / PAGE * PAGE;
    let max_young = most.unwrap_or_else(|| share(max_heap).max(least.unwrap_or(0)));
    let min_young = least.unwrap_or_else(|| share(setup.initial_bytes).min(max_young));
    let min_old = setup.initial_bytes.saturating_sub(min_young).max(setup.initial_bytes / 8);
    options.settle(&NEW_SIZE, min_young);
    options.settle(&MAX_NEW_SIZE, max_young);
    Ok(Limits { min_young, max_young, min_old, max_heap })
}

/// Serial's and ParNew's policies.
pub fn classic(options: &Options, limits: Limits) -> Result<Policies, SetupError> {
    let tenuring = shared::tenuring(options);
    Ok(policies(options, limits, Box::new(free_ratio_sizing(options, limits)?), tenuring))
}

/// Parallel Scavenge's policies.
pub fn throughput(options: &Options, limits: Limits) -> Result<Policies, SetupError> {
    let policies = if options.get(&USE_ADAPTIVE_SIZE_POLICY) {
        let tenuring = shared::while_dying(options, balanced_tenuring(options)?);
        policies(options, limits, Box::new(adaptive_sizing(options, limits)?), tenuring)
    } else {
        classic(options, limits)?
    };
    let placement = Box::new(placement(options, true));
    Ok(Policies { placement, overhead: overhead_limit(options), ..policies })
}

/// The limit on time spent collecting, unless it is switched off.
pub fn overhead_limit(options: &Options) -> Box<dyn OverheadLimit> {
    if !options.get(&USE_GC_OVERHEAD_LIMIT) {
        return Box::new(NoOverheadLimit);
    }
    Box::new(TimeAndSpaceLimit::new(options.get(&GC_TIME_LIMIT), options.get(&GC_HEAP_FREE_LIMIT)))
}

fn policies(
    options: &Options,
    limits: Limits,
    sizing: Box<dyn Sizing>,
    tenuring: Box<dyn Tenuring>,
) -> Policies {
    Policies {
        sizing,
        boundary: boundary(options, limits),
        tenuring,
        promotion: Box::new(PaddedPromotion::new(options.get(&RESTART_PROMOTION_FORECAST))),
        placement: Box::new(placement(options, false)),
        soft: Box::new(shared::soft_references(options)),
        overhead: Box::new(NoOverheadLimit),
    }
}

fn boundary(options: &Options, limits: Limits) -> Box<dyn Boundary> {
    if !options.get(&ADAPTIVE_BOUNDARY) {
        return Box::new(FixedBoundary(limits.max_young));
    }
    Box::new(ShareFreeSpace { max_young: limits.max_young, chosen: options.given(&NEW_SIZE).is_some() })
}

fn balanced_tenuring(options: &Options) -> Result<BalanceCosts, SetupError> {
    let max = options.get(&MAX_TENURING_THRESHOLD);
    if max > usize::from(MAX_AGE) {
        return Ok(BalanceCosts::new(max as u8, max as u8));
    }
    let initial = options.get_or(&INITIAL_TENURING_THRESHOLD, max.min(7));
    if initial > max {
        return Err(SetupError::conflict("InitialTenuringThreshold is larger than MaxTenuringThreshold"));
    }
    Ok(BalanceCosts::new(initial as u8, max as u8))
}

fn placement(options: &Options, spill_half_eden: bool) -> BySize {
    BySize {
        pretenure_bytes: options.given(&PRETENURE_SIZE_THRESHOLD).filter(|&bytes| bytes != 0),
        spill_half_eden,
    }
}

fn free_ratio_sizing(options: &Options, limits: Limits) -> Result<FreeRatioSizing, SetupError> {
    Ok(FreeRatioSizing {
        limits,
        free: shared::free_ratio(options)?,
        new_ratio: if limits.min_young == limits.max_young { 1 } else { options.get(&NEW_RATIO) },
        survivor_ratio: shared::usual(options, &SURVIVOR_RATIO),
    })
}

fn adaptive_sizing(options: &Options, limits: Limits) -> Result<AdaptiveSizing, SetupError> {
    let max_pause = options.given(&MAX_GC_PAUSE_MILLIS).map(|millis| Duration::from_millis(millis as u64));
    let goals = Goals { max_pause, time_ratio: options.get(&GC_TIME_RATIO) };
    // SurvivorRatio stands in for either of the other two ratios.
    let ratio = |flag, usual| {
        let stand_in = || options.given(&SURVIVOR_RATIO).map(|ratio| ratio + 2);
        options.settle(flag, options.given(flag).or_else(stand_in).unwrap_or(usual))
    };
    let (initial_ratio, min_ratio) = (ratio(&INITIAL_SURVIVOR_RATIO, 8), ratio(&MIN_SURVIVOR_RATIO, 3));
    options.settle(&SURVIVOR_RATIO, initial_ratio - 2);
    let free = shared::free_ratio_between(
        options.get_or(&MIN_HEAP_FREE_RATIO, 0),
        options.get_or(&MAX_HEAP_FREE_RATIO, 100),
    )?;
    let sizing = AdaptiveSizing::new(limits, goals, initial_ratio, min_ratio, free);
    Ok(if options.get(&BALANCE_SURVIVOR_SIZE) { sizing } else { sizing.with_largest_survivors() })
}
