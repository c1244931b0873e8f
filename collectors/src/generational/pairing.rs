//! The collectors that stop the world for both generations. They differ only in which collections have
//! several workers, and in their policies.

use gclab_core::{Cause, CollectorSpec, Setup, SetupError};
use gclab_policies::generational::Policies;

use super::{Config, Generational, Names, Tenured, flags};
use crate::flags::{self as shared, CONC_GC_THREADS, PARALLEL_GC_THREADS, WAKE_ALL_GC_WORKERS};

/// A young collector and an old one.
#[derive(Clone, Copy, Debug)]
pub struct Pairing {
    name: &'static str,
    banner: &'static str,
    bean_names: &'static [&'static str],
    selected_by: &'static [&'static str],
    names: Names,
    parallel_young: bool,
    parallel_full: bool,
    /// Whether it has Parallel Scavenge's policies.
    throughput: bool,
}

impl Pairing {
    /// Serial + Serial Old: one thread does everything.
    pub const SERIAL: Self = Self {
        name: "serial",
        banner: "Serial",
        bean_names: &["Copy", "MarkSweepCompact"],
        selected_by: &["+UseSerialGC"],
        names: Names {
            young: "DefNew",
            old: "Tenured",
            pools: ["Eden Space", "Survivor Space", "Tenured Gen"],
            full_instead_of_young: Cause::ALLOCATION_FAILURE,
        },
        parallel_young: false,
        parallel_full: false,
        throughput: false,
    };

    /// ParNew + Serial Old: Serial with parallel young collections.
    pub const PARNEW: Self = Self {
        name: "parnew",
        banner: "ParNew",
        bean_names: &["ParNew", "MarkSweepCompact"],
        selected_by: &["+UseParNewGC"],
        names: Names {
            young: "ParNew",
            pools: ["Par Eden Space", "Par Survivor Space", "Tenured Gen"],
            ..Self::SERIAL.names
        },
        parallel_young: true,
        ..Self::SERIAL
    };

    /// Parallel Scavenge + Parallel Old: both collections are parallel, and the sizes adapt.
    pub const PARALLEL: Self = Self {
        name: "parallel",
        banner: "Parallel",
        bean_names: &["PS Scavenge", "PS MarkSweep"],
        selected_by: &["+UseParallelGC", "+UseParallelOldGC", "+UseParallelGC +UseParallelOldGC"],
        names: Names {
            young: "PSYoungGen",
            old: "ParOldGen",
            pools: ["PS Eden Space", "PS Survivor Space", "PS Old Gen"],
            full_instead_of_young: Cause("Ergonomics"),
        },
        parallel_young: true,
        parallel_full: true,
        throughput: true,
    };

    /// Parallel Scavenge + Serial Old.
    pub const SCAVENGE_SERIAL_OLD: Self = Self {
        name: "scavenge-serial-old",
        selected_by: &["+UseParallelGC -UseParallelOldGC"],
        names: Names { old: "PSOldGen", ..Self::PARALLEL.names },
        parallel_full: false,
        ..Self::PARALLEL
    };

    /// How to select and build this collector.
    pub fn spec(self) -> CollectorSpec {
        self.spec_with(|_| ())
    }

    /// The same, with `change` replacing any of the policies that the flags chose.
    ///
    /// ```
    /// use gclab_collectors::generational::Pairing;
    /// use gclab_policies::generational::FillSurvivor;
    ///
    /// let eager = Pairing::SERIAL.spec_with(|policies| policies.tenuring = Box::new(FillSurvivor::new(1, 10)));
    /// gclab_core::Runtime::new(&eager, &["-Xmx1m"]).unwrap();
    /// ```
    pub fn spec_with(self, change: impl Fn(&mut Policies) + Send + Sync + 'static) -> CollectorSpec {
        let spec = CollectorSpec::new(self.name, move |setup| {
            let mut config = self.config(setup)?;
            change(&mut config.policies);
            Generational::new(setup, config, |reserved| Ok(Tenured::new(setup.span, reserved)?))
        })
        .with_banner(self.banner)
        .with_bean_names(self.bean_names)
        .with_selectors(self.selected_by)
        .with_check_settings(if self.throughput { flags::THROUGHPUT_CHECK_SETTINGS } else { &[] })
        .with_check_settings(shared::CHECK_SETTINGS)
        .with_check_settings(flags::CHECK_SETTINGS)
        .with_check_settings(&[&["-XX:MarkSweepDeadRatio=0"]]);
        self.declare_flags(spec)
    }

    fn declare_flags(self, spec: CollectorSpec) -> CollectorSpec {
        let mut spec = spec.with_flags(shared::ALL).with_flags(flags::ALL).ignoring(&[&CONC_GC_THREADS.spec]);
        if self.parallel_young {
            spec = spec.ignoring(flags::SERIAL_ONLY);
        } else {
            spec = spec.ignoring(&[&PARALLEL_GC_THREADS.spec, &WAKE_ALL_GC_WORKERS.spec]);
        }
        if self.parallel_full {
            spec = spec.ignoring(&[&flags::USE_DENSE_PREFIX.spec]);
        }
        if self.throughput {
            spec.with_flags(flags::THROUGHPUT_DEFAULTS)
        } else {
            spec.ignoring(flags::THROUGHPUT_ONLY).ignoring(flags::OVERHEAD_LIMIT)
        }
    }

    fn config(self, setup: &Setup<'_>) -> Result<Config, SetupError> {
        let (options, limits) = (setup.options, flags::limits(setup, usize::MAX)?);
        let policies = if self.throughput {
            flags::throughput(options, limits)
        } else {
            flags::classic(options, limits)
        }?;
        let young_gang = shared::gang(options, self.parallel_young)?;
        let full_gang = if self.parallel_full { young_gang.clone() } else { young_gang.limited_to(1) };
        let dead_percent = options.get(&flags::MARK_SWEEP_DEAD_RATIO);
        let prefaults = options.get(&shared::PREFAULT_COPY_SPACE);
        let breadth_first = !self.parallel_young && !options.get(&flags::COPY_DEPTH_FIRST);
        // The parallel compactor has a dense prefix in the textbook too.
        let dense_prefix = self.parallel_full || options.get(&flags::USE_DENSE_PREFIX);
        Ok(Config {
            names: self.names,
            young_gang,
            full_gang,
            dead_percent,
            dense_prefix,
            prefaults,
            breadth_first,
            policies,
        })
    }
}
