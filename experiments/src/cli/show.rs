//! `gclab show`.

use super::target::Target;
use crate::plan::{Heap, Plan};
use crate::process::{Respite, Scratch};
use crate::results::{Status, create_writable_folder};
use crate::show::{self, MOST_RUNS, Recording, Shown};
use crate::sweep::{self, Cell};
use crate::text::{counted, printable, tell};
use anyhow::{Context, Result, ensure};
use gclab_core::Registry;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The collector, or two to play side by side
    #[arg(long, value_name = "NAME[,NAME]", value_delimiter = ',')]
    gc: Vec<String>,
    /// The heap: a size such as 64m, or a multiple of the minimum such as 2x
    #[arg(long, value_name = "SIZE")]
    heap: Option<Heap>,
    /// The folder for heap.html and trace.json; earlier ones in it are replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Draw the heap at every step, even if that slows the run by more than a few percent
    #[arg(long)]
    all_maps: bool,
    #[command(flatten)]
    target: Target,
}

pub(super) fn run(
    Arguments { gc, heap, out, all_maps, target }: Arguments,
    registry: &Registry,
) -> Result<ExitCode> {
    let plan = target.plan_in_heap(&gc, heap, registry)?;
    ensure!(
        plan.collectors.len() <= MOST_RUNS,
        "`show` takes one collector or two, not {}: {}",
        plan.collectors.len(),
        plan.collectors.join(", ")
    );
    let mut cells = sweep::cross(&plan, registry)?;
    // A folder that cannot be written must show before the run, and not after it.
    create_writable_folder(&out).with_context(|| format!("cannot write in {}", out.display()))?;
    sweep::settle_heaps(&plan, &mut cells, None)?;

    let respite = Respite::begin();
    let runs: Vec<Shown> =
        cells.iter().map(|cell| record(cell, &plan, all_maps, &respite)).collect::<Result<_>>()?;
    let workload = &plan.workloads[0].name;
    show::write(&out, workload, &runs)?;

    for run in &runs {
        if let Some(problem) = &run.problem {
            tell(format!("gclab: {workload} under {}: {problem}", run.collector));
        }
    }
    let mut lines: Vec<String> = runs.iter().map(summary).collect();
    let [page, trace] = [show::PAGE, show::TRACE].map(|name| out.join(name));
    lines.push(format!("Open {} in a browser, or {} in Perfetto.", page.display(), trace.display()));
    super::show(&printable(&lines.join("\n")))?;
    Ok(if runs.iter().all(|run| run.problem.is_none()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Does one run. However that ends, what was recorded of it can be shown.
fn record(cell: &Cell, plan: &Plan, all_maps: bool, respite: &Respite) -> Result<Shown> {
    let scratch = Scratch::new()?;
    let path = scratch.path().join("recording.json");
    let mut options = vec![format!("--show={}", path.display())];
    options.extend(all_maps.then(|| "--all-maps".to_owned()));
    let finished = cell.run_with(1, plan.seed, plan.timeout, &options);
    let recording = Recording::read(&path)?;
    let (problem, output) = match finished.map(sweep::Run::into_record) {
        Err(_) if respite.is_interrupted() => (Some("interrupted".to_owned()), String::new()),
        Err(error) => (Some(format!("{error:#}")), String::new()),
        Ok(record) if record.status != Status::Ok => {
            (Some(crate::report::why_it_failed(&record)), record.output)
        }
        Ok(record) if !recording.is_whole() => (Some("the recording ends early".to_owned()), record.output),
        Ok(record) => (None, record.output),
    };
    Ok(Shown { collector: cell.setup().collector, problem, output: printable(output.trim_end()), recording })
}

/// What the program printed, and how much of its run the page has.
fn summary(run: &Shown) -> String {
    let steps = match run.recording.step_counts() {
        (kept, seen) if kept == seen => counted(seen, "step"),
        (kept, seen) => format!("{kept} of {seen} steps"),
    };
    let mapless = match run.recording.steps_without_maps() {
        0 => String::new(),
        count => format!(", {count} of them without a map; --all-maps draws every one"),
    };
    format!("{}\n{}: {steps}{mapless}", run.output, run.collector).trim_start_matches('\n').to_owned()
}
