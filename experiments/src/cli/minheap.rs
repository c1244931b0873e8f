//! `gclab minheap`.

use super::target::Target;
use crate::plan::Heap;
use crate::sweep::{self, Progress, Search};
use crate::text::MB;
use anyhow::Result;
use gclab_core::Registry;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Collectors or groups [default: all that collect]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    gc: Vec<String>,
    #[command(flatten)]
    target: Target,
}

pub(super) fn run(Arguments { gc, target }: Arguments, registry: &Registry) -> Result<ExitCode> {
    let mut plan = target.plan(&gc, super::all_collectors(registry), registry)?;
    plan.heaps = vec![Heap::Times(1.0)];
    let mut cells = sweep::cross(&plan, registry)?;
    // What Epsilon needs is of interest only to someone who asks for it.
    if gc.is_empty() && cells.len() > 1 {
        cells.retain(|cell| cell.setup().heap != Heap::AsNeeded.to_string());
    }
    let mut shared = 0;
    for cell in &cells {
        let progress = Progress::new(None);
        let megabytes =
            Search::new(plan.seed, plan.timeout, &|what| progress.begin(what)).minimum(cell, None)? / MB;
        drop(progress);
        super::show(&format!("{:<20} {megabytes:>6} MB", cell.setup().collector))?;
        shared = shared.max(megabytes);
    }
    if cells.len() > 1 {
        super::show(&format!("{:<20} {shared:>6} MB", "all of them"))?;
    }
    Ok(ExitCode::SUCCESS)
}
