//! `gclab run`.

use super::target::Target;
use crate::plan::Heap;
use crate::results::Status;
use crate::text::{printable, tell};
use crate::{report, sweep};
use anyhow::{Result, bail};
use gclab_core::Registry;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The collector
    #[arg(long, value_name = "NAME")]
    gc: Option<String>,
    /// The heap: a size such as 64m, or a multiple of the minimum such as 2x
    #[arg(long, value_name = "SIZE")]
    heap: Option<Heap>,
    #[command(flatten)]
    target: Target,
}

pub(super) fn run(Arguments { gc, heap, target }: Arguments, registry: &Registry) -> Result<ExitCode> {
    let default = registry.select(&registry.options())?.name.to_owned();
    let mut plan = target.plan(gc.as_slice(), vec![default], registry)?;
    if let [first, _, ..] = &plan.collectors[..] {
        bail!("`run` takes one collector, such as {first}; `compare` takes a group");
    }
    plan.heaps = vec![heap.unwrap_or(Heap::Usual)];
    let mut cells = sweep::cross(&plan, registry)?;
    sweep::settle_heaps(&plan, &mut cells, None)?;
    let record = cells[0].run(1, plan.seed, plan.timeout)?.into_record();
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
