//! The `check` command, for any program that has a registry of collectors.

use std::io::{self, Write};
use std::time::Duration;

use clap::value_parser;
use gclab_core::{Registry, platform};

use crate::{Check, CheckError, serve_if_worker};

/// Property-test collectors against a model of the heap
#[derive(Clone, Debug, clap::Args)]
pub struct CheckCommand {
    /// Collectors or groups to check, separated by commas [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    gc: Vec<String>,
    /// Generated programs to run on each
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    cases: u64,
    /// Seed of the first case; each later case adds one [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Cases to run at once [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Instead of cases, run real mutator threads against the collector's threads for this long
    #[arg(long, value_name = "SECONDS", conflicts_with_all = ["cases", "jobs"], value_parser = value_parser!(u32).range(1..))]
    stress: Option<u32>,
    /// Mutator threads under --stress
    #[arg(long, value_name = "N", default_value_t = 4, requires = "stress", value_parser = value_parser!(u16).range(1..=256))]
    threads: u16,
    /// How long a step of a case may take before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
}

impl CheckCommand {
    /// Checks each collector and prints what it found. Returns whether all passed.
    ///
    /// Workers are this program started with the same arguments, so they must lead here again.
    pub fn run(&self, registry: &Registry) -> Result<bool, Box<dyn std::error::Error + Send + Sync>> {
        serve_if_worker(registry);
        let named: Vec<_> =
            registry.expand(&self.gc).iter().map(|name| registry.find(name)).collect::<Result<_, _>>()?;
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000_000));
        let mut passed = true;
        for spec in if named.is_empty() { registry.specs().iter().collect() } else { named } {
            let check = Check::new(spec.clone())
                .seed(seed)
                .cases(self.cases)
                .jobs(self.jobs.map_or_else(platform::processors, usize::from))
                .patience(Duration::from_secs(self.timeout.into()))
                .in_processes(std::env::args_os().skip(1));
            let result = match self.stress {
                Some(seconds) => check.stress(self.threads.into(), Duration::from_secs(seconds.into())),
                None => check.run(),
            };
            passed &= result.is_ok();
            match result {
                Ok(report) => writeln!(io::stdout(), "{report}")?,
                Err(CheckError::Failed(failure)) => writeln!(io::stdout(), "{failure}")?,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(passed)
    }
}
