//! From flags to a CMS collector.

use std::time::Duration;

use gclab_core::options::FlagSpec;
use gclab_core::{Cause, CollectorSpec, Options, Setup, SetupError};
use gclab_policies::cms::{
    AfterScavenge, LateAssists, Occupancy, Pacing, Policies, Predictive, RecentPromotion, Trigger, Unpaced,
};

use super::{Cms, Settings};
use crate::flags::{self as shared, MIN_HEAP_FREE_RATIO};
use crate::generational::flags::COPY_DEPTH_FIRST;
use crate::generational::{self, Names};

gclab_core::declare_flags! {
    pub ALL;
    INITIATING_OCCUPANCY: i64 = signed("CMSInitiatingOccupancyFraction", -1, -1, 100; "A cycle starts when more than this percentage of the old generation is used. -1: by CMSTriggerRatio.");
    TRIGGER_RATIO: usize = number("CMSTriggerRatio", 80, 0, 100; "A cycle starts when this percentage of MinHeapFreeRatio has been used up.");
    OCCUPANCY_ONLY: bool = switch("UseCMSInitiatingOccupancyOnly", false; "Only occupancy starts a cycle, and no prediction.");
    BOOTSTRAP_OCCUPANCY: usize = number("CMSBootstrapOccupancy", 50, 0, 100; "The percentage of the old generation that starts the first cycle.");
    WAIT_DURATION: usize = number("CMSWaitDuration", 2000, 1, u32::MAX; "The most milliseconds between two looks at the trigger.");
    PRECLEANING: bool = switch("CMSPrecleaningEnabled", true; "Dirty cards are rescanned concurrently before the remark.");
    MAX_PRECLEAN_TIME: usize = number("CMSMaxAbortablePrecleanTime", 5000, 0, u32::MAX; "The most milliseconds of precleaning.");
    MAX_PRECLEAN_LOOPS: usize = number("CMSMaxAbortablePrecleanLoops", 0, 0, u32::MAX; "The most passes of abortable precleaning. 0: no limit.");
    PRECLEAN_MIN_WORK: usize = number("CMSAbortablePrecleanMinWorkPerIteration", 100, 1, u32::MAX; "A pass of precleaning that scans fewer objects than this is not repeated at once.");
    PRECLEAN_WAIT: usize = number("CMSAbortablePrecleanWaitMillis", 100, 1, u32::MAX; "The most milliseconds that precleaning sleeps, while it waits for a young collection.");
    REMARK_EDEN_SIZE: usize = size("CMSScheduleRemarkEdenSizeThreshold", 2 << 20; "The remark waits for a young collection if eden holds more than this.");
    REMARK_EDEN_PENETRATION: usize = tuned("CMSScheduleRemarkEdenPenetration", 0, 50, 0, 100; "The percentage of eden that fills between the young collection that precleaning waits for and the remark.");
    SCAVENGE_BEFORE_REMARK: bool = switch("CMSScavengeBeforeRemark", false; "A young collection precedes each remark.");
    PARALLEL_REMARK: bool = switch("CMSParallelRemarkEnabled", true; "The remark has several workers.");
    PACE_MUTATORS: bool = heuristic("CMSPaceMutators"; "Mutators help a marking that is late, and a pause may finish it, to avoid a concurrent mode failure.");
    PARALLEL_FULL_GC: bool = heuristic("CMSParallelFullGC"; "The compaction that follows a failure has several workers.");
    OPTIMISTIC_PROMOTION: bool = heuristic("CMSOptimisticPromotion"; "A young collection is tried if the lesser of the last two promotions fits, and not only if their padded average does.");
    MEASURE_FLOATING_GARBAGE: bool = switch("CMSMeasureFloatingGarbage", false; "Each remark traces the heap again, to report the dead bytes that the marking kept.");
}

/// The default young generation is at most this large for each worker.
const YOUNG_PER_WORKER: usize = (64 << 20) / 10 * 13;
/// The shared flags that have other defaults here.
static DEFAULTS: &[&FlagSpec] = &[&shared::MAX_TENURING_THRESHOLD.spec.with_default(6)];

const CHECK_SETTINGS: &[&[&str]] = &[
    &[
        "-XX:CMSInitiatingOccupancyFraction=0",
        "-XX:CMSInitiatingOccupancyFraction=10 -XX:+UseCMSInitiatingOccupancyOnly",
        "-XX:CMSBootstrapOccupancy=5",
    ],
    &[
        "-XX:-CMSPrecleaningEnabled",
        "-XX:CMSAbortablePrecleanMinWorkPerIteration=1",
        "-XX:CMSScheduleRemarkEdenSizeThreshold=0 -XX:CMSMaxAbortablePrecleanLoops=4",
    ],
    &["-XX:ConcGCThreads=3"],
    &["-XX:-CMSPaceMutators"],
    &["-XX:+CMSScavengeBeforeRemark", "-XX:-CMSParallelRemarkEnabled", "-XX:+CMSMeasureFloatingGarbage"],
];

/// A young collector, with CMS for the old generation.
#[derive(Clone, Copy, Debug)]
pub struct CmsPairing {
    name: &'static str,
    selected_by: &'static [&'static str],
    names: Names,
    parallel_young: bool,
}

impl CmsPairing {
    /// ParNew + CMS.
    pub const PARNEW: Self = Self {
        name: "cms",
        selected_by: &["+UseConcMarkSweepGC", "+UseConcMarkSweepGC +UseParNewGC"],
        names: Names {
            young: "ParNew",
            old: "CMS",
            pools: ["Par Eden Space", "Par Survivor Space", "CMS Old Gen"],
            full_instead_of_young: Cause::ALLOCATION_FAILURE,
        },
        parallel_young: true,
    };

    /// Serial + CMS.
    pub const SERIAL: Self = Self {
        name: "serial-cms",
        selected_by: &["+UseConcMarkSweepGC -UseParNewGC"],
        names: Names {
            young: "DefNew",
            pools: ["Eden Space", "Survivor Space", "CMS Old Gen"],
            ..Self::PARNEW.names
        },
        parallel_young: false,
    };

    /// How to select and build this collector.
    pub fn spec(self) -> CollectorSpec {
        self.spec_with(|_| ())
    }

    /// The same, with `change` replacing any of the policies that the flags chose.
    ///
    /// ```
    /// use gclab_collectors::cms::CmsPairing;
    /// use gclab_policies::cms::{OldState, Trigger};
    ///
    /// struct EveryMegabyte;
    /// impl Trigger for EveryMegabyte {
    ///     fn reason(&self, old: &OldState) -> Option<&'static str> {
    ///         (old.grown >= 1 << 20).then_some("another megabyte")
    ///     }
    /// }
    /// let spec = CmsPairing::PARNEW.spec_with(|policies| policies.trigger = Box::new(EveryMegabyte));
    /// gclab_core::Runtime::new(&spec, &["-Xmx8m"]).unwrap();
    /// ```
    pub fn spec_with(self, change: impl Fn(&mut Policies) + Send + Sync + 'static) -> CollectorSpec {
        CollectorSpec::new(self.name, move |setup| {
            let settings = self.settings(setup.options)?;
            let mut policies = policies(setup, &settings)?;
            change(&mut policies);
            Cms::new(setup, settings, policies)
        })
        .with_banner("Concurrent Mark Sweep")
        .with_bean_names(if self.parallel_young {
            &["ParNew", "ConcurrentMarkSweep"]
        } else {
            &["Copy", "ConcurrentMarkSweep"]
        })
        .with_selectors(self.selected_by)
        .with_flags(shared::ALL)
        .with_flags(generational::flags::ALL)
        .with_flags(ALL)
        .with_flags(DEFAULTS)
        .ignoring(generational::flags::THROUGHPUT_ONLY)
        .ignoring(&[
            &generational::flags::MARK_SWEEP_DEAD_RATIO.spec,
            &generational::flags::USE_DENSE_PREFIX.spec,
        ])
        .ignoring(if self.parallel_young { generational::flags::SERIAL_ONLY } else { &[] })
        .with_log_tags(&["gc,freelist", "gc,sweep"])
        .with_check_settings(shared::CHECK_SETTINGS)
        .with_check_settings(generational::flags::CHECK_SETTINGS)
        .with_check_settings(CHECK_SETTINGS)
    }

    fn settings(self, options: &Options) -> Result<Settings, SetupError> {
        let gang = shared::gang(options, true)?;
        let workers = |parallel| if parallel { gang.clone() } else { gang.limited_to(1) };
        Ok(Settings {
            names: self.names,
            young_gang: workers(self.parallel_young),
            remark_gang: workers(options.get(&PARALLEL_REMARK)),
            background_threads: shared::threads(options, &shared::CONC_GC_THREADS, gang.size().div_ceil(4)),
            full_gang: workers(options.get(&PARALLEL_FULL_GC)),
            parallel_threads: gang.size(),
            breadth_first: !self.parallel_young && !options.get(&COPY_DEPTH_FIRST),
            trigger_interval: millis(options.get(&WAIT_DURATION)),
            precleans: options.get(&PRECLEANING),
            scavenges_before_remark: options.get(&SCAVENGE_BEFORE_REMARK),
            measures_floating_garbage: options.get(&MEASURE_FLOATING_GARBAGE),
        })
    }
}

fn millis(millis: usize) -> Duration {
    Duration::from_millis(millis as u64)
}

fn policies(setup: &Setup<'_>, settings: &Settings) -> Result<Policies, SetupError> {
    let options = setup.options;
    let limits = generational::flags::limits(setup, YOUNG_PER_WORKER * settings.parallel_threads)?;
    let mut generations = generational::flags::classic(options, limits)?;
    if options.get(&OPTIMISTIC_PROMOTION) {
        generations.promotion = Box::new(RecentPromotion::default());
    }
    generations.overhead = generational::flags::overhead_limit(options);
    // Without precleaning its flags stay unread, so that giving one is reported.
    let remark =
        Box::new(if settings.precleans { remark_schedule(options) } else { AfterScavenge::default() });
    Ok(Policies { trigger: trigger(options), remark, pacing: pacing(setup), generations })
}

fn trigger(options: &Options) -> Box<dyn Trigger> {
    let by_ratios =
        |_| Occupancy::from_ratios(options.get(&MIN_HEAP_FREE_RATIO), options.get(&TRIGGER_RATIO));
    let occupancy = usize::try_from(options.get(&INITIATING_OCCUPANCY)).map_or_else(by_ratios, Occupancy);
    if options.get(&OCCUPANCY_ONLY) {
        return Box::new(occupancy);
    }
    Box::new(Predictive::new(occupancy, Occupancy(options.get(&BOOTSTRAP_OCCUPANCY))))
}

fn remark_schedule(options: &Options) -> AfterScavenge {
    AfterScavenge {
        small_eden: options.get(&REMARK_EDEN_SIZE),
        eden_penetration: options.get(&REMARK_EDEN_PENETRATION),
        least_work: options.get(&PRECLEAN_MIN_WORK),
        wait: millis(options.get(&PRECLEAN_WAIT)),
        max_time: millis(options.get(&MAX_PRECLEAN_TIME)),
        max_passes: match options.get(&MAX_PRECLEAN_LOOPS) {
            0 => usize::MAX,
            loops => 1 + loops,
        },
    }
}

fn pacing(setup: &Setup<'_>) -> Box<dyn Pacing> {
    if !setup.options.get(&PACE_MUTATORS) {
        return Box::new(Unpaced);
    }
    // A stall takes from a tenth of a millisecond to about one, and less in a tiny heap.
    let least = (setup.span.len() >> 12).min(8192);
    Box::new(LateAssists { least, most: 8 * least })
}
