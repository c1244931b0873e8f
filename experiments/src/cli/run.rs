//! `gclab run`.

use super::target::Target;
use crate::plan::Heap;
use crate::results::Status;
use crate::text::{printable, tell};
use crate::{report, sweep};
use anyhow::{Context, Result, bail};
use gclab_core::Registry;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The collector
    #[arg(long, value_name = "NAME")]
    gc: Option<String>,
    /// The heap: a size such as 64m, or a multiple of the minimum such as 2x
    #[arg(long, value_name = "SIZE")]
    heap: Option<Heap>,
    /// Write the run's raw events to this file, as lines of JSON
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Read the kernel's performance counters, in pauses and outside them
    #[arg(long)]
    counters: bool,
    #[command(flatten)]
    target: Target,
}

pub(super) fn run(
    Arguments { gc, heap, events, counters, target }: Arguments,
    registry: &Registry,
) -> Result<ExitCode> {
    let mut plan = target.plan_in_heap(gc.as_slice(), heap, registry)?;
    if let [first, _, ..] = &plan.collectors[..] {
        bail!("`run` takes one collector, such as {first}; `compare` takes a group");
    }
    plan.counters = counters;
    let cell = sweep::only_cell(&plan, registry)?;
    // The file is made first, so that a path that will not do costs no run.
    let create =
        |path: &PathBuf| File::create(path).with_context(|| format!("cannot create {}", path.display()));
    let events = events.as_ref().map(create).transpose()?;
    let run = cell.run(1, plan.seed, plan.timeout)?;
    if let Some(mut events) = events.filter(|_| run.raw.exists()) {
        std::io::copy(&mut File::open(&run.raw)?, &mut events).context("cannot write the events")?;
    }
    let record = run.into_record();
    if record.status != Status::Ok {
        tell(record.output.trim_end());
        bail!(
            "{} under {}: {}",
            record.setup.workload,
            record.setup.collector,
            report::why_it_failed(&record)
        );
    }
    super::show(&format!("{}\n\n{}", printable(record.output.trim_end()), report::describe_run(&record)))?;
    Ok(ExitCode::SUCCESS)
}
