//! The record of one run.
//!
//! Every release must read every earlier format. Add fields with `#[serde(default)]`; never rename
//! or reinterpret one. Raise [`FORMAT`] only when an older gclab would misread the new files.

use super::Machine;
use crate::hotspot::Unread;
use crate::profile::Profile;
use crate::stats::Distribution;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

/// The version of the format that this release writes.
pub const FORMAT: u32 = 1;

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It finished and exited with zero.
    #[default]
    Ok,
    /// The heap was too small.
    OutOfMemory,
    /// It was killed at the time limit.
    Timeout,
    /// Anything else.
    Failed,
}

impl Status {
    /// The word in tables and in summary.csv.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::OutOfMemory => "out-of-memory",
            Self::Timeout => "timeout",
            Self::Failed => "failed",
        }
    }
}

/// Everything that repeated runs have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setup {
    /// `gclab`, or the name that the plan gave another JVM.
    pub vm: String,
    /// The version of the VM; for gclab, also a hash of the executable.
    pub build: String,
    /// The collector's name.
    pub collector: String,
    /// The workload's name.
    pub workload: String,
    /// The workload's parameters or Java arguments, so that namesakes stay apart.
    pub definition: Vec<String>,
    /// The heap as the plan wrote it: `2x`, `256m`, `min`, `as needed` or `default`.
    pub heap: String,
    /// The fixed size of the heap, unless the VM or the workload chose it.
    pub heap_bytes: Option<u64>,
    /// The VM options other than the collector and the heap size.
    pub options: Vec<String>,
}

/// One run and all that was measured in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The version of this format.
    pub format: u32,
    /// The title of the plan.
    pub title: Option<String>,
    /// What was run.
    pub setup: Setup,
    /// Whether the plan keeps this workload apart, as one that no collector was tuned on.
    #[serde(default)]
    pub held_out: bool,
    /// Which repetition this was, from 1.
    pub run: u32,
    /// The seed given to a built-in workload.
    pub seed: u64,
    /// The exact command.
    pub command: Vec<String>,
    /// The folder that it ran in.
    pub directory: String,
    /// When it started, in RFC 3339 form.
    pub started: String,
    /// Where it ran; unknown for a run that was read from a log.
    pub machine: Option<Machine>,
    /// How it ended.
    pub status: Status,
    /// Why it did not end well.
    pub failure: Option<String>,
    /// The beginning and the end of its standard output and error.
    pub output: String,
    /// What a built-in workload computed. It depends on the parameters and the seed alone.
    pub result: Option<String>,
    /// Time from start to exit, less any warm-up inside the process.
    pub wall_ns: Option<u64>,
    /// User and system time of all threads over the same period.
    pub cpu_ns: Option<u64>,
    /// The peak resident memory of the process.
    pub peak_rss_bytes: Option<u64>,
    /// What the collector did.
    pub profile: Profile,
    /// The latencies that the program handed in.
    pub latencies: Distribution,
    /// The lines of a log that could not be read.
    pub unread: Unread,
}

impl Record {
    /// Reads a record of this or any earlier format.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let Version { format } = serde_json::from_slice(json)?;
        if format > FORMAT {
            bail!("it is in format {format}, and this gclab reads up to format {FORMAT}; use a newer gclab");
        }
        Ok(serde_json::from_slice(json)?)
    }

    /// The heap's size: as fixed by the plan, or else the most that the VM committed or used.
    pub fn heap_bytes(&self) -> Option<u64> {
        let used = || self.profile.heap.iter().map(|sample| sample.before).max();
        let as_needed = (self.setup.heap == Setup::AS_NEEDED).then(used).flatten();
        self.setup.heap_bytes.or(as_needed).or(self.profile.capacity_bytes).or_else(used)
    }
}

impl Setup {
    /// The `vm` of runs on gclab itself.
    pub const GCLAB: &str = "gclab";
    /// The `heap` of a run that never collects, and takes what it needs.
    pub const AS_NEEDED: &str = "as needed";
    /// The `heap` of a run in the smallest heap that its own VM and collector need.
    pub const MINIMUM: &str = "min";

    /// A name for one repetition, which is the same whenever and wherever the plan is run.
    ///
    /// The build is part of it, so a changed collector is measured anew instead of being resumed.
    pub fn run_name(&self, run: u32, seed: u64) -> String {
        let identity = serde_json::to_vec(&(self, run, seed)).expect("plain data serialises");
        let label = crate::text::slug(&format!(
            "{} {} {} {} {run}",
            self.workload, self.vm, self.collector, self.heap
        ));
        format!("{label}-{:016x}", xxhash_rust::xxh3::xxh3_64(&identity))
    }
}
