//! `gclab profile`: a plain run for what depends on speed, and then one under the profiler for the rest.

use super::target::Target;
use crate::demographics::{Observations, profiler};
use crate::measure::trace;
use crate::plan::{Heap, Plan};
use crate::process::Scratch;
use crate::report::{WorkloadReport, why_it_failed};
use crate::results::{Status, create_writable_folder};
use crate::sweep::{self, Run};
use crate::text::{parse_size, split_option, tell};
use anyhow::{Context, Result, bail, ensure};
use gclab_core::Registry;
use std::path::PathBuf;
use std::process::ExitCode;

/// If the plain run keeps to the time limit, the profiled one gets this many times as long.
const SLOWDOWN: u32 = 5;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The collector of the plain run, which gives the allocation rate
    #[arg(long, value_name = "NAME")]
    gc: Option<String>,
    /// The heap: a size such as 64m, or a multiple of the minimum such as 2x
    #[arg(long, value_name = "SIZE")]
    heap: Option<Heap>,
    /// The mean allocation from one census to the next; less is slower and finer [default: by their cost]
    #[arg(long, value_name = "SIZE", value_parser = parse_interval)]
    interval: Option<u64>,
    /// The folder for report.html and profile.csv
    #[arg(long, value_name = "DIR", default_value = "gclab-results/profile")]
    out: PathBuf,
    #[command(flatten)]
    target: Target,
}

fn parse_interval(text: &str) -> Result<u64> {
    let bytes = parse_size(text)?;
    ensure!((4 << 10..=1 << 40).contains(&bytes), "the interval must lie between 4k and 1t");
    Ok(bytes)
}

/// The collectors with the profiler, which only its own runs may choose.
pub(super) fn with_profiler(registry: &Registry) -> Registry {
    registry.clone().with(profiler::spec())
}

fn run_once(plan: &Plan, registry: &Registry) -> Result<Run> {
    sweep::only_cell(plan, registry)?.run(1, plan.seed, plan.timeout)
}

pub(super) fn run(
    Arguments { gc, heap, interval, out, target }: Arguments,
    registry: &Registry,
) -> Result<ExitCode> {
    let mut plan = target.plan_in_heap(gc.as_slice(), heap, registry)?;
    if let [first, _, ..] = &plan.collectors[..] {
        bail!("`profile` takes one collector, such as {first}, and not a group");
    }
    create_writable_folder(&out).with_context(|| format!("cannot write the profile to {}", out.display()))?;

    let plain = run_once(&plan, registry)?;
    if !plain.vm_started {
        tell(plain.record.output.trim_end());
        bail!("{} did not start: {}", plain.record.setup.workload, why_it_failed(&plain.record));
    }
    // The record leaves out any warm-up, and the profiler does not.
    let whole = trace::read(&plain.raw, None).ok().filter(|(_, account)| account.mishaps.is_some());
    let totals = whole.and_then(|(whole, _)| whole.allocated_bytes.zip(whole.elapsed_ns));

    let scratch = Scratch::new()?;
    let file = scratch.path().join("observations.json");
    plan.collectors = vec![profiler::NAME.to_owned()];
    plan.options.retain(|option| !is_for_the_collector(option, &plain));
    plan.options.extend(profiler::options(&file, totals, interval));
    if let (Some(Heap::Times(_) | Heap::Minimum), Some(bytes)) = (heap, plain.record.setup.heap_bytes) {
        plan.heaps = vec![Heap::Bytes(bytes)];
    }
    if plain.record.status != Status::Timeout {
        plan.timeout = plan.timeout.saturating_mul(SLOWDOWN);
    }
    let profiled = run_once(&plan, &with_profiler(registry))?.into_record();
    let failed = [&profiled, &plain.record].into_iter().find(|run| run.status != Status::Ok).cloned();
    failed.iter().for_each(|run| tell(run.output.trim_end()));
    let Some(seen) = Observations::read(&file)? else {
        bail!("{} ended before the first collection: {}", profiled.setup.workload, why_it_failed(&profiled));
    };

    let report = WorkloadReport::new(plain.into_record(), totals.map(|(bytes, _)| bytes), profiled, seen);
    let page = report.write(&out)?;
    super::show(&format!("{}\nReport: {}", report.to_text(), page.display()))?;
    match failed {
        Some(run) => bail!("{} under {}: {}", run.setup.workload, run.setup.collector, why_it_failed(&run)),
        None => Ok(ExitCode::SUCCESS),
    }
}

/// Whether an option is only for the plain run's collector, or had no effect even there.
fn is_for_the_collector(option: &String, plain: &Run) -> bool {
    let name = split_option(option).0;
    let is_shared = profiler::spec().flags.iter().any(|flag| flag.name == name);
    let mut roles = plain.record.roles.iter();
    roles.any(|roles| {
        roles.without_effect.contains(option) || roles.of_collector.contains(option) && !is_shared
    })
}
