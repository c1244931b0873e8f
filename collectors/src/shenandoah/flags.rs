//! From flags to Shenandoah's geometry and [`Policies`].

use std::time::Duration;

use gclab_core::options::flags::EXPLICIT_GC_INVOKES_CONCURRENT;
use gclab_core::options::{Flag, FlagSpec};
use gclab_core::{Options, Setup, SetupError};
use gclab_policies::concurrent::{
    Adaptive, AllocatedAbove, FreeBelow, Lag, Majors, Policies, Sparsest, Timers, Trigger,
};

use crate::parts::concurrent::{Layout, flags as concurrent};

gclab_core::declare_flags! {
    pub ALL;
    MODE: String = auto_text("ShenandoahGCMode"; "`satb`, with one generation, or `generational`. Auto: `satb`.");
    HEURISTICS: String = auto_text("ShenandoahGCHeuristics"; "When cycles start: `adaptive`, `static`, `compact`, or `aggressive`, which runs them back to back and evacuates all that it can. Auto: `adaptive`.");
    REGION_SIZE: usize = auto_size("ShenandoahRegionSize"; "The size of a region: a power of two from 4k to 32m. Auto, or 0: by the heap's size.");
    MIN_FREE_THRESHOLD: usize = number("ShenandoahMinFreeThreshold", 10, 0, 100; "The free percentage below which a cycle starts, unless StartCyclesLate decides. A cycle that would leave less also evacuates dense regions.");
    INIT_FREE_THRESHOLD: usize = number("ShenandoahInitFreeThreshold", 70, 0, 100; "The same while the classic `adaptive` learns.");
    LEARNING_STEPS: usize = number("ShenandoahLearningSteps", 5, 0, 100; "The cycles for which it learns.");
    ALLOC_SPIKE_FACTOR: usize = number("ShenandoahAllocSpikeFactor", 5, 0, 100; "The percentage of the heap that it leaves for a burst of allocation.");
    ALLOCATION_THRESHOLD: usize = number("ShenandoahAllocationThreshold", 10, 0, 100; "The percentage of the heap that `compact` lets be allocated from one cycle to the next.");
    GUARANTEED_INTERVAL: usize = number("ShenandoahGuaranteedGCInterval", 300_000, 0, u32::MAX; "The most milliseconds between cycles. 0: no limit.");
    GARBAGE_THRESHOLD: usize = auto_number("ShenandoahGarbageThreshold", 0, 100; "The percentage of garbage above which a region is evacuated. Auto: 25, but 10 under `compact` and 0 under `aggressive`.");
    IMMEDIATE_THRESHOLD: usize = auto_number("ShenandoahImmediateThreshold", 0, 100; "Nothing is evacuated if wholly dead regions hold this percentage of the garbage. Auto: 70, but 100 under `compact` and `aggressive`.");
    EVAC_RESERVE: usize = number("ShenandoahEvacReserve", 5, 1, 50; "The percentage of the heap that is kept for copies.");
    EVAC_WASTE: String = auto_text("ShenandoahEvacWaste"; "The room that a byte of copies is given. Auto: 1.2.");
    EVAC_INTO_FREE: bool = heuristic("ShenandoahEvacIntoFree"; "Copies may use free and dead regions beyond the reserve, and the reserve grows to what cycles have lacked.");
    PACING: bool = switch("ShenandoahPacing", true; "Mutators are held to the cycle's progress.");
    PACING_MAX_DELAY: usize = number("ShenandoahPacingMaxDelay", 10, 0, u32::MAX; "The most milliseconds that an allocation sleeps for that, without AssistCycles.");
    FULL_GC_THRESHOLD: usize = number("ShenandoahFullGCThreshold", 3, 0, u32::MAX; "After this many degenerated cycles in a row, a full collection takes the place of the next.");
    SATB_BUFFER_SIZE: usize = number("ShenandoahSATBBufferSize", 1024, 1, 1 << 20; "The overwritten references that a thread gathers before it hands them over.");
    UNCOMMIT: bool = switch("ShenandoahUncommit", true; "Memory beyond -Xms that is not needed goes back to the system.");
    UNCOMMIT_DELAY: usize = number("ShenandoahUncommitDelay", 300_000, 0, u32::MAX; "For how many milliseconds it must not have been needed.");
}

/// The runtime's flags that have other defaults here.
pub(super) static DEFAULTS: &[&FlagSpec] = &[&EXPLICIT_GC_INVOKES_CONCURRENT.spec.with_default(1)];

/// For the checker: what makes evacuation, its failure, promotion and each kind of cycle common.
pub(super) const CHECK_SETTINGS: &[&[&str]] = &[
    &[
        "-XX:ShenandoahGCMode=generational",
        "-XX:ShenandoahGCMode=generational -XX:MaxTenuringThreshold=0",
        "-XX:ShenandoahGCMode=generational -XX:MaxTenuringThreshold=1",
    ],
    &[
        "-XX:ShenandoahGCHeuristics=aggressive",
        "-XX:ShenandoahGCHeuristics=aggressive -XX:ShenandoahEvacWaste=0.1",
        "-XX:ShenandoahGCHeuristics=compact",
        "-XX:ShenandoahGCHeuristics=static",
        "-XX:ShenandoahImmediateThreshold=100 -XX:ShenandoahGarbageThreshold=1",
    ],
    &["-XX:ShenandoahRegionSize=8k"],
    &["-XX:-ShenandoahPacing", "-XX:-ShenandoahPacing -XX:ShenandoahEvacReserve=1"],
    &["-XX:ShenandoahSATBBufferSize=2"],
    &["-XX:ShenandoahUncommitDelay=0"],
];

fn millis(options: &Options, flag: &Flag<usize>) -> Duration {
    Duration::from_millis(options.get(flag) as u64)
}

/// Which of `names` a flag has, the first being its default.
fn choice(
    options: &Options,
    flag: &Flag<String>,
    names: &[&'static str],
) -> Result<&'static str, SetupError> {
    let given = options.get_or(flag, names[0].into());
    names.iter().copied().find(|name| name.eq_ignore_ascii_case(&given)).ok_or_else(|| {
        SetupError::Option(format!(
            "Unknown -XX:{} option '{given}'. It is one of: {}",
            flag.spec.name,
            names.join(", ")
        ))
    })
}

pub(super) fn layout(setup: &Setup<'_>) -> Result<Layout, SetupError> {
    let options = setup.options;
    Ok(Layout {
        region_bytes: concurrent::region_bytes(setup, &REGION_SIZE, 32 << 20)?,
        medium_regions: 0,
        queue_size: options.get(&SATB_BUFFER_SIZE),
        uncommit_delay: options.get(&UNCOMMIT).then(|| millis(options, &UNCOMMIT_DELAY)),
    })
}

pub(super) fn policies(setup: &Setup<'_>) -> Result<Policies, SetupError> {
    let options = setup.options;
    let is_generational = choice(options, &MODE, &["satb", "generational"])? == "generational";
    let heuristics = choice(options, &HEURISTICS, &["adaptive", "static", "compact", "aggressive"])?;
    let lag = if options.get(&PACING) {
        concurrent::lag(options, || Lag::Sleep(millis(options, &PACING_MAX_DELAY)))
    } else {
        Lag::Ignore
    };
    let (floor, mut timers) = (FreeBelow(options.get(&MIN_FREE_THRESHOLD)), Timers::default());
    timers.interval = Some(millis(options, &GUARANTEED_INTERVAL)).filter(|interval| !interval.is_zero());
    let (trigger, garbage, immediate): (Box<dyn Trigger>, _, _) = match heuristics {
        "static" => (Box::new(floor), 25, 70),
        "compact" => (Box::new(AllocatedAbove::new(options.get(&ALLOCATION_THRESHOLD), floor)), 10, 100),
        "aggressive" => {
            timers.interval = Some(Duration::ZERO);
            (Box::new(floor), 0, 100)
        }
        _ => {
            let adaptive = || {
                let [initial, steps, spike] =
                    [&INIT_FREE_THRESHOLD, &LEARNING_STEPS, &ALLOC_SPIKE_FACTOR].map(|it| options.get(it));
                Adaptive::new(floor, initial, steps, spike)
            };
            (concurrent::trigger(options, lag, adaptive), 25, 70)
        }
    };
    let garbage = options.get_or(&GARBAGE_THRESHOLD, garbage);
    let selection = Sparsest {
        young_percent: garbage,
        old_percent: garbage,
        free_percent: floor.0 + options.get(&EVAC_RESERVE),
        immediate_percent: Some(options.get_or(&IMMEDIATE_THRESHOLD, immediate))
            .filter(|&percent| percent < 100),
        reserve_percent: options.get(&EVAC_RESERVE),
        frees_at_end: true,
        uses_free_pages: options.get(&EVAC_INTO_FREE),
        waste_percent: (100.0 * concurrent::decimal(options, &EVAC_WASTE, 1.2, 0.01..=100.0)?).round()
            as usize,
        wanted_reserve: 0,
    };
    Ok(Policies {
        trigger,
        timers,
        majors: is_generational.then(|| Box::new(concurrent::majors(options)) as Box<dyn Majors>),
        tenuring: if is_generational {
            crate::flags::tenuring(options)
        } else {
            concurrent::fixed_tenuring(0)
        },
        selection: Box::new(selection),
        sizing: concurrent::sizing(setup)?,
        lag,
        soft: Box::new(crate::flags::soft_references(options)),
    })
}
