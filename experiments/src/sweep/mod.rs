//! Carries out a plan: a process for each run, and a record on disk as each one ends.

mod baseline;
mod cell;
mod content;
mod crossing;
mod fair;
mod launch;
mod minheap;
mod printed;
mod progress;
mod repeat;
mod resume;
mod schedule;
mod targets;
mod verdict;
mod vm;
mod window;

pub use baseline::baseline;
pub use cell::{Cell, RESULT_PREFIX};
pub use crossing::{cross, selects_collector};
pub use launch::Run;
pub use minheap::Search;
pub use progress::Progress;
pub use schedule::Shard;

use crate::plan::{Heap, Plan};
use crate::results::{Commits, Setup, Status, Store};
use crate::text::{MB, mb, plain, size_option, tell};
use anyhow::{Context, Result};
use gclab_core::Registry;
use repeat::Repeats;
use resume::{Agenda, Pending};
use std::collections::BTreeSet;

/// The cell of a plan for one workload, collector and heap, ready to run.
pub fn only_cell(plan: &Plan, registry: &Registry) -> Result<Cell> {
    let mut cells = cross(plan, registry)?;
    settle_heaps(plan, &mut cells, None)?;
    Ok(cells.swap_remove(0))
}

/// Turns minimum heaps, and multiples of them, into sizes. Each search is done once for a store.
pub fn settle_heaps(plan: &Plan, cells: &mut [Cell], store: Option<&Store>) -> Result<()> {
    for cell in cells.iter_mut().filter(|cell| cell.heap == Heap::Minimum) {
        cell.heap_bytes = Some(minimum(plan, &[cell], store, false)?);
    }
    let definer = baseline::min_heap_collector(plan, cells)?;
    for workload in &plan.workloads {
        let relative =
            |cell: &Cell| cell.workload.name == workload.name && matches!(cell.heap, Heap::Times(_));
        let mut seen = BTreeSet::new();
        let probes: Vec<&Cell> = cells
            .iter()
            .filter(|cell| {
                relative(cell) && definer.as_ref().is_none_or(|definer| definer.ran(&cell.setup()))
            })
            .filter(|cell| definer.is_some() || !cell.vm.has_twin_minimum())
            .filter(|cell| seen.insert((&cell.vm.name, &cell.collector)))
            .collect();
        if !cells.iter().any(relative) {
            continue;
        }
        let minimum =
            workload.min_heap.map_or_else(|| minimum(plan, &probes, store, definer.is_some()), Ok)?;
        tell(format!("The minimum heap of {} is {} MB.", workload.name, plain(mb(minimum))));
        for cell in cells.iter_mut().filter(|cell| relative(cell)) {
            if let Heap::Times(factor) = cell.heap {
                cell.heap_bytes = Some(((minimum as f64 * factor).round() as u64).next_multiple_of(MB));
            }
        }
    }
    Ok(())
}

/// The smallest heap in which all of some cells of one workload complete.
///
/// To add a collector is to make a new build, and a second search can end a megabyte away from the first. So a
/// minimum that is to move nobody's heaps is stored `for_any_build`.
fn minimum(plan: &Plan, probes: &[&Cell], store: Option<&Store>, for_any_build: bool) -> Result<u64> {
    let search = || {
        let progress = Progress::new(None);
        let found = Search::new(plan.seed, plan.timeout, &|what| progress.begin(what))
            .shared_minimum(probes.iter().copied())?;
        found.context("there is no collector to find a minimum heap for")
    };
    let Some(store) = store else { return search() };
    // The name changes with anything that changes one of the runs.
    let setup = |cell: &Cell| {
        let setup = Setup { heap: "minimum".to_owned(), counters: false, ..cell.setup() };
        if for_any_build { Setup { build: String::new(), ..setup } } else { setup }
    };
    let names = probes.iter().map(|cell| setup(cell).run_name(0, plan.seed));
    let key = Setup { options: names.collect(), ..setup(probes[0]) };
    store.min_heap(&key.run_name(0, plan.seed), search)
}

/// Does the runs of a shard that the store does not have yet.
pub fn carry_out(plan: &Plan, cells: &[Cell], store: &Store, shard: Shard) -> Result<()> {
    let agenda = Agenda::new(plan, cells, store, shard)?;
    agenda.manifest.write(store.root())?;
    if do_runs(&agenda, agenda.pending()?)? {
        do_runs(&agenda, agenda.put_off()?)?;
    }
    Ok(())
}

/// Does and stores some runs. Returns whether any of them stayed disturbed.
fn do_runs(agenda: &Agenda<'_>, pending: Vec<Pending>) -> Result<bool> {
    let Agenda { plan, cells, store, .. } = *agenda;
    if pending.is_empty() {
        return Ok(false);
    }
    let commits = Commits::of(&plan.directory);
    let mut cold: BTreeSet<usize> = pending.iter().map(|pending| pending.cell).collect();
    let progress = Progress::new(Some((pending.len() + cold.len() * plan.warmup as usize) as u64));
    let mut all_shards = progress::AllShards::default();
    let (mut repeats, mut any_disturbed) = (Repeats::default(), false);
    for Pending { cell: index, run, seed, name, replaces } in pending {
        let (cell, label) = (&cells[index], describe(&cells[index].setup()));
        for _ in 0..if cold.remove(&index) { plan.warmup } else { 0 } {
            progress.begin(&format!("{label}, warm-up"));
            cell.run(0, plan.seed, plan.timeout)?;
            progress.end();
        }
        let label = format!("{label}, run {run}");
        progress.begin(&format!("{label}{}", all_shards.so_far(&agenda.manifest, store)?));
        let attempt = || {
            if plan.touch_memory {
                touch_memory(cell.heap_bytes.unwrap_or(0)).context("cannot touch the memory for a run")?;
            }
            cell.run(run, seed, plan.timeout)
        };
        let mut finished = repeats.run(attempt, |disturbed| {
            progress
                .say(&format!("{label}: repeating it, since {}", disturbed.disturbance.unwrap_or_default()));
        })?;
        let record = &mut finished.record;
        (record.title, record.commits) = (plan.title.clone(), commits.clone());
        if let Some(replaced) = replaces {
            record.replace(replaced);
        }
        store.add(&name, record, &finished.raw)?;
        if let Some(failure) = record.failure.as_ref().filter(|_| record.status != Status::Ok) {
            progress.say(&format!("{label}: {} ({failure})", record.status.name()));
        } else if record.is_disturbed() {
            progress.say(&format!("{label}: disturbed ({})", record.disturbance.unwrap_or_default()));
        }
        any_disturbed |= record.is_disturbed();
        progress.end();
    }
    Ok(any_disturbed)
}

/// Touches and frees a heap's worth of memory.
///
/// A virtual machine's host takes back memory that has lain free, and its next use can cost a hundred times a page
/// fault. That would fall on whichever run follows a smaller one.
pub fn touch_memory(heap_bytes: u64) -> std::io::Result<()> {
    let most = gclab_core::platform::physical_memory() / 2;
    let pages = memmap2::MmapMut::map_anon(((heap_bytes + heap_bytes / 8 + 64 * MB) as usize).min(most))?;
    // A kernel without huge pages refuses the advice, and gives the runs none either.
    let _ = pages.advise(memmap2::Advice::HugePage);
    pages.advise(memmap2::Advice::PopulateWrite)
}

/// A setup in one line.
pub fn describe(setup: &Setup) -> String {
    let heap = setup.heap_bytes.map_or_else(|| setup.heap.clone(), size_option);
    let options: String = setup.options.iter().map(|option| format!(" {option}")).collect();
    format!("{} on {} {}{options}, heap {heap}", setup.workload, setup.vm, setup.collector)
}
