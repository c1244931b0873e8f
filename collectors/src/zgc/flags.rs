//! From flags to ZGC's geometry and [`Policies`].

use std::time::Duration;

use gclab_core::{Options, Setup, SetupError};
use gclab_policies::concurrent::{Lag, Policies, Sparsest, TimeToExhaustion, Timers};

use crate::parts::concurrent::{Layout, flags as concurrent};

gclab_core::declare_flags! {
    pub ALL;
    GENERATIONAL: bool = switch("ZGenerational", true; "There are two generations. It cannot be turned off.");
    GRANULE_SIZE: usize = auto_size("ZGranuleSize"; "The size of a small page: a power of two from 4k to 2m. Auto, or 0: by the heap's size.");
    SPIKE_TOLERANCE: String = auto_text("ZAllocationSpikeTolerance"; "How many times the mean allocation rate the classic trigger allows for. Auto: 2.");
    FRAGMENTATION_LIMIT: String = auto_text("ZFragmentationLimit"; "The percentage of garbage above which an old page is relocated. Auto: 25, or 5 without ZSpareDensePages.");
    YOUNG_COMPACTION_LIMIT: String = auto_text("ZYoungCompactionLimit"; "The same for a young page. Auto: 25.");
    SPARE_DENSE_PAGES: bool = heuristic("ZSpareDensePages"; "Old pages with little garbage are relocated only while under a sixth of the heap would be free.");
    TENURING_THRESHOLD: i64 = signed("ZTenuringThreshold", -1, -1, 15; "The minor collections that an object survives before it is promoted. -1: it adapts.");
    SKIP_WARM_UP: bool = heuristic("ZSkipWarmUp"; "No major collections run as the heap first fills to 10, 20 and 30%.");
    PROACTIVE: bool = switch("ZProactive", true; "Major collections run while they take under 2% of the time, if the old generation has grown by a tenth of the heap or five minutes have passed.");
    INTERVAL: String = auto_text("ZCollectionInterval"; "The default of ZCollectionIntervalMajor. Auto: 0.");
    INTERVAL_MINOR: String = auto_text("ZCollectionIntervalMinor"; "The most seconds between collections. Auto, -1 or 0: no limit.");
    INTERVAL_MAJOR: String = auto_text("ZCollectionIntervalMajor"; "The most seconds between major collections. Auto, -1 or 0: no limit.");
    COMPACT_AS_LAST_RESORT: bool = heuristic("ZCompactAsLastResort"; "Before memory runs out, a pause slides the whole heap together, large pages too.");
    STORE_BUFFER_SIZE: usize = number("ZStoreBufferSize", 512, 1, 1 << 20; "The overwritten references that a thread gathers before it hands them over.");
    UNCOMMIT: bool = switch("ZUncommit", true; "Memory beyond -Xms that is not needed goes back to the system.");
    UNCOMMIT_DELAY: usize = number("ZUncommitDelay", 300, 0, u32::MAX; "For how many seconds it must not have been needed.");
}

/// For the checker: what makes promotion, relocation of both generations and full queues common.
pub(super) const CHECK_SETTINGS: &[&[&str]] = &[
    &["-XX:ZTenuringThreshold=0", "-XX:ZTenuringThreshold=1", "-XX:ZTenuringThreshold=3"],
    &[
        "-XX:ZFragmentationLimit=0 -XX:ZYoungCompactionLimit=0",
        "-XX:ZFragmentationLimit=0",
        "-XX:ZYoungCompactionLimit=100",
    ],
    &["-XX:ZGranuleSize=8k"],
    &["-XX:ZCollectionIntervalMinor=0.000001", "-XX:ZCollectionIntervalMinor=0.001"],
    &["-XX:ZStoreBufferSize=2"],
    &["-XX:ZUncommitDelay=0"],
];

/// A medium page has at most this many granules, and at most this share of the heap.
const MEDIUM_GRANULES: usize = 16;
const MEDIUM_SHARE: usize = 32;

pub(super) fn layout(setup: &Setup<'_>) -> Result<Layout, SetupError> {
    let (options, region_bytes) = (setup.options, concurrent::region_bytes(setup, &GRANULE_SIZE, 2 << 20)?);
    let granules = (setup.span.len() / MEDIUM_SHARE / region_bytes).min(MEDIUM_GRANULES);
    Ok(Layout {
        region_bytes,
        medium_regions: if granules < 4 { 0 } else { 1 << granules.ilog2() },
        queue_size: options.get(&STORE_BUFFER_SIZE),
        uncommit_delay: options
            .get(&UNCOMMIT)
            .then(|| Duration::from_secs(options.get(&UNCOMMIT_DELAY) as u64)),
    })
}

fn timers(options: &Options) -> Result<Timers, SetupError> {
    let seconds = |flag, default| concurrent::decimal(options, flag, default, -1.0..=1e9);
    let interval = |seconds: f64| (seconds > 0.0).then(|| Duration::from_secs_f64(seconds));
    let mut timers = Timers::default();
    timers.interval = interval(seconds(&INTERVAL_MINOR, -1.0)?);
    timers.major_interval = interval(seconds(&INTERVAL_MAJOR, seconds(&INTERVAL, 0.0)?)?);
    timers.warms_up = !options.get(&SKIP_WARM_UP);
    timers.is_proactive = options.get(&PROACTIVE);
    Ok(timers)
}

pub(super) fn policies(setup: &Setup<'_>) -> Result<Policies, SetupError> {
    let options = setup.options;
    if !options.get(&GENERATIONAL) {
        return Err(SetupError::conflict(
            "-XX:-ZGenerational is not supported: ZGC always has two generations",
        ));
    }
    let percent =
        |flag, default| concurrent::decimal(options, flag, default, 0.0..=100.0).map(|it| it.ceil() as usize);
    let spares_dense = options.get(&SPARE_DENSE_PAGES);
    let selection = Sparsest {
        young_percent: percent(&YOUNG_COMPACTION_LIMIT, 25.0)?,
        old_percent: percent(&FRAGMENTATION_LIMIT, if spares_dense { 25.0 } else { 5.0 })?,
        free_percent: if spares_dense { 16 } else { 0 },
        // The load barrier cannot compact in place, so it needs a little room.
        reserve_percent: 1,
        ..Sparsest::default()
    };
    let lag = concurrent::lag(options, || Lag::Ignore);
    let tolerance = concurrent::decimal(options, &SPIKE_TOLERANCE, 2.0, 1.0..=1000.0)?;
    Ok(Policies {
        trigger: concurrent::trigger(options, lag, || TimeToExhaustion::new(tolerance)),
        timers: timers(options)?,
        majors: Some(Box::new(concurrent::majors(options))),
        tenuring: match u8::try_from(options.get(&TENURING_THRESHOLD)) {
            Ok(threshold) => concurrent::fixed_tenuring(threshold),
            Err(_) => crate::flags::tenuring(options),
        },
        selection: Box::new(selection),
        sizing: concurrent::sizing(setup)?,
        lag,
        soft: Box::new(crate::flags::soft_references(options)),
    })
}
