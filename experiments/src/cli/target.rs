//! The arguments that say what to run, which several commands share.

use crate::plan::{Heap, Plan, parse_timeout};
use crate::sweep::selects_collector;
use crate::workloads::{CATALOG, Expected, Mishap, Workload};
use anyhow::{Context, Result, ensure};
use gclab_core::Registry;
use std::path::Path;
use std::time::Duration;

/// A workload with its options.
#[derive(clap::Args)]
pub(super) struct Target {
    /// A built-in workload; see `gclab workloads` [default: mixed]
    workload: Option<String>,
    /// Change a parameter of the workload
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// A VM option, as for `java`: -XX:NewRatio=3, -XX:-UseTLAB, -Xmn8m
    #[arg(short = 'X', value_name = "OPTION")]
    options: Vec<String>,
    /// The seed of a built-in workload
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(..1 << 62))]
    pub seed: u64,
    /// Kill a run after this long
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_timeout)]
    timeout: Duration,
    /// Do not count this against a run: out-of-memory, uncaught-exception
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    expect: Vec<Mishap>,
    /// Fail a run unless its standard output has these lines
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    expect_output: Option<String>,
    /// Your own program, as the arguments of `java`
    #[arg(last = true, value_name = "JAVA ARGS", conflicts_with = "workload")]
    pub java: Vec<String>,
}

impl Target {
    pub fn workload(&self) -> Result<Workload> {
        let mut workload = match &self.workload {
            _ if !self.java.is_empty() => Workload::java(&self.java, Path::new("."))?,
            name => Workload::builtin(name.as_deref().unwrap_or(CATALOG[0].name))?,
        };
        apply(&mut workload, &self.set)?;
        workload.expected =
            Expected::new(self.expect.iter().copied().collect(), self.expect_output.as_deref());
        Ok(workload)
    }

    pub fn options(&self) -> Vec<String> {
        self.options.iter().map(|option| format!("-X{option}")).collect()
    }

    /// A plan for the collectors named by `--gc`, or else the one that an option selects, or else `otherwise`.
    pub fn plan(&self, named: &[String], otherwise: Vec<String>, registry: &Registry) -> Result<Plan> {
        let (mut workload, mut plan) = (self.workload()?, Plan::default());
        plan.options = [self.options(), std::mem::take(&mut workload.options)].concat();
        plan.collectors =
            named.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect();
        if let Some(option) = plan.options.iter().find(|option| selects_collector(option)) {
            ensure!(plan.collectors.is_empty(), "{option} conflicts with --gc; give only one of them");
            let selecting = plan.options.extract_if(.., |option| selects_collector(option));
            plan.collectors = vec![registry.select(&registry.options().with(selecting)?)?.name.to_owned()];
        } else if plan.collectors.is_empty() {
            plan.collectors = otherwise;
        }
        plan.collectors = registry.expand(&plan.collectors);
        (plan.workloads, plan.seed, plan.timeout) = (vec![workload], self.seed, self.timeout);
        Ok(plan)
    }

    /// A plan with one heap. Where the arguments choose none, it has the default collector and the usual heap.
    pub fn plan_in_heap(&self, named: &[String], heap: Option<Heap>, registry: &Registry) -> Result<Plan> {
        let default = registry.select(&registry.options())?.name.to_owned();
        let mut plan = self.plan(named, vec![default], registry)?;
        plan.heaps = vec![heap.unwrap_or(Heap::Usual)];
        Ok(plan)
    }
}

/// Applies the arguments of `--set`.
pub(super) fn apply(workload: &mut Workload, settings: &[String]) -> Result<()> {
    settings.iter().try_for_each(|setting| {
        let (name, value) =
            setting.split_once('=').with_context(|| format!("write --set NAME=VALUE, not `{setting}`"))?;
        workload.set(name, value)
    })
}
