//! The VMs that a plan runs on: how to ask each for a collector, and whether it will start.

use super::process;
use crate::results::{Setup, this_build};
use crate::text::unknown;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::time::Duration;

/// HotSpot's switches for each collector.
const HOTSPOT_COLLECTORS: &[(&str, &str)] = &[
    ("serial", "-XX:+UseSerialGC"),
    ("parnew", "-XX:+UseParNewGC"),
    ("parallel", "-XX:+UseParallelGC"),
    ("cms", "-XX:+UseConcMarkSweepGC"),
    ("g1", "-XX:+UseG1GC"),
    ("epsilon", "-XX:+UseEpsilonGC"),
    ("serial-cms", "-XX:+UseConcMarkSweepGC -XX:-UseParNewGC"),
    ("scavenge-serial-old", "-XX:+UseParallelGC -XX:-UseParallelOldGC"),
    ("shenandoah", "-XX:+UseShenandoahGC"),
    ("zgc", "-XX:+UseZGC"),
];

/// gclab asks for huge pages by default, and locks no options; HotSpot is put on the same footing.
const HOTSPOT_OPTIONS: [&str; 2] = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseTransparentHugePages"];

/// gclab itself, or another JVM.
#[derive(Debug)]
pub struct Vm {
    pub(super) name: String,
    pub(super) build: String,
    /// The program that starts it.
    pub(super) executable: String,
}

impl Vm {
    pub(super) fn gclab() -> Result<Self> {
        let executable = std::env::current_exe()?.to_string_lossy().into_owned();
        Ok(Self { name: Setup::GCLAB.to_owned(), build: this_build()?, executable })
    }

    pub(super) fn other(name: &str, java: &Path) -> Result<Self> {
        let mut vm = Self {
            name: name.to_owned(),
            build: String::new(),
            executable: java.to_string_lossy().into_owned(),
        };
        let version = vm.starts_with(&[])?;
        vm.starts_with(&["-Xlog:disable".to_owned()])
            .context("gclab reads the unified log, which needs JDK 9 or later")?;
        vm.build = version.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default().to_owned();
        Ok(vm)
    }

    pub(super) fn is_gclab(&self) -> bool {
        self.name == Setup::GCLAB
    }

    /// The options that choose a collector.
    pub(super) fn collector_options(&self, collector: &str) -> Result<Vec<String>> {
        if self.is_gclab() {
            return Ok(vec![format!("-XX:Collector={collector}")]);
        }
        let known = HOTSPOT_COLLECTORS.iter().find(|(name, _)| *name == collector);
        let (_, switches) = known
            .ok_or_else(|| unknown("HotSpot collector", collector, HOTSPOT_COLLECTORS.iter().map(|c| c.0)))?;
        Ok(HOTSPOT_OPTIONS.into_iter().chain(switches.split(' ')).map(String::from).collect())
    }

    /// Starts another JVM with `options` and no program, and returns what it says of itself.
    pub(super) fn starts_with(&self, options: &[String]) -> Result<String> {
        let mut words = vec![self.executable.clone()];
        words.extend(options.iter().cloned().chain(["-version".to_owned()]));
        // Any files that the options ask for go to a scratch folder.
        let finished = process::run(&words, tempfile::tempdir()?.path(), Duration::from_secs(60))?;
        let output = finished.output.trim();
        ensure!(
            finished.status.success() && !output.contains("Ignoring option"),
            "{} does not start:\n{output}",
            self.name
        );
        Ok(finished.output)
    }
}
