//! What a check found.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How often each thing happened, such as "young collections" or "promotion failures". It holds the
/// collector's own counters too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reached(BTreeMap<String, u64>);

impl Reached {
    /// How often `name` happened.
    pub fn count(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    pub(crate) fn add(&mut self, name: &str, count: u64) {
        if count > 0 {
            *self.0.entry(name.to_owned()).or_default() += count;
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, &count)| self.add(name, count));
    }
}

/// A check that passed.
#[derive(Clone, Debug)]
pub struct Report {
    /// The collector's name.
    pub collector: &'static str,
    /// The seed of the first case.
    pub seed: u64,
    /// How many cases, or rounds of stress, ran.
    pub cases: u64,
    /// Whether they were rounds of stress.
    pub stress: bool,
    /// How long they took.
    pub elapsed: Duration,
    /// What they reached.
    pub reached: Reached,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { collector, seed, cases, .. }, seconds) = (self, self.elapsed.as_secs_f64());
        if self.stress {
            write!(f, "{collector}: passed {cases} rounds of stress from seed {seed} in {seconds:.1} s")?;
        } else {
            let rate = *cases as f64 / seconds;
            write!(
                f,
                "{collector}: passed {cases} cases from seed {seed} in {seconds:.1} s, {rate:.0} a second"
            )?;
        }
        self.reached.0.iter().try_for_each(|(name, count)| write!(f, "\n{count:>12}  {name}"))
    }
}

/// The two kinds of rule that a collector can break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// A program would see the wrong thing, crash or hang.
    Safety,
    /// Garbage stays, too many bytes are in use, or memory runs out too soon. This is reported only if no case
    /// breaks a rule of safety.
    Space,
}

/// What went wrong in one case or round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub(crate) rule: Rule,
    pub(crate) text: String,
}

impl Fault {
    /// What a run has reached, unless it has broken a rule of space.
    pub(crate) fn unless_wasteful(reached: Reached, space_fault: Option<String>) -> Result<Reached, Self> {
        space_fault.map_or(Ok(reached), |text| Err(Self { rule: Rule::Space, text }))
    }
}

impl From<String> for Fault {
    fn from(text: String) -> Self {
        Self { rule: Rule::Safety, text }
    }
}

/// A case that a collector got wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The collector's name.
    pub collector: &'static str,
    /// The seed that makes this case the first.
    pub seed: u64,
    /// The options of its heap.
    pub options: Vec<String>,
    /// Its steps after shrinking, or `None` for a round of stress.
    pub steps: Option<Vec<String>>,
    /// What went wrong.
    pub fault: String,
    /// The kind of rule that this breaks.
    pub rule: Rule,
    /// How many collections there had been. After a crash or a hang, that is as of the start of the last step.
    pub collections: u64,
    /// Whether it went wrong in some runs only.
    pub racy: bool,
    /// What the worker process wrote to its standard error.
    pub stderr: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { collector, seed, collections, .. } = self;
        let rule = if self.rule == Rule::Space { " a rule of space" } else { "" };
        let noun = if *collections == 1 { "collection" } else { "collections" };
        writeln!(
            f,
            "{collector}: FAILED{rule} after {collections} {noun} with {}\n",
            self.options.join(" ")
        )?;
        for (index, step) in self.steps.iter().flatten().enumerate() {
            writeln!(f, "{:>4}. {step}", index + 1)?;
        }
        writeln!(f, "\n{}\n", self.fault)?;
        let said =
            |line: &&str| !line.is_empty() && !self.fault.contains(line) && !line.starts_with("note: ");
        self.stderr.lines().filter(said).take(40).try_for_each(|line| writeln!(f, "stderr: {line}"))?;
        if self.rule == Rule::Space {
            writeln!(
                f,
                "No rule of safety was broken. A collector that works in blocks or lines says so with"
            )?;
            writeln!(
                f,
                "CollectorSpec::with_granularity, and one that needs a larger heap with with_least_heap."
            )?;
        }
        if self.racy {
            writeln!(f, "It depends on timing, so it may take several runs to fail again.")?;
        }
        let extent = if self.steps.is_some() { "--cases 1" } else { "--stress 10" };
        write!(f, "Replay: check --gc {collector} --seed {seed} {extent}")
    }
}

/// Why a check did not pass.
#[derive(thiserror::Error)]
pub enum CheckError {
    /// The collector is wrong.
    #[error("{0}")]
    Failed(Box<Failure>),
    /// The checker could not run.
    #[error("cannot run the checker's worker: {0}")]
    Worker(#[from] std::io::Error),
}

/// The same as `Display`, so that `unwrap` in a test shows the steps.
impl fmt::Debug for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}
