//! Finds the runs of a plan that are still to be done.

use super::{Cell, Shard, schedule};
use crate::plan::Plan;
use crate::process::machine_is_quiet;
use crate::results::{Record, Status, Store};
use crate::text::{counted, tell};
use anyhow::Result;

/// A run that is to be done.
pub(super) struct Pending {
    /// The index of its cell.
    pub cell: usize,
    pub run: u32,
    pub seed: u64,
    /// The name to store it under.
    pub name: String,
    /// The stored attempt that it takes the place of.
    pub replaces: Option<Record>,
}

impl Pending {
    fn replaces_a_disturbed_run(&self) -> bool {
        self.replaces.as_ref().is_some_and(|record| record.status == Status::Ok)
    }
}

/// Whether another attempt could give a better record. A missing file, a time limit or a busy machine may have
/// been put right since, whereas a heap that was too small is a result.
fn deserves_another_attempt(record: &Record) -> bool {
    match record.status {
        Status::Failed | Status::Timeout => true,
        Status::Ok => record.is_disturbed(),
        Status::OutOfMemory => false,
    }
}

/// The runs of a shard whose latest attempt, or lack of one, is `wanted`, in their order.
fn select(
    plan: &Plan,
    cells: &[Cell],
    store: &Store,
    shard: Shard,
    wanted: fn(Option<&Record>) -> bool,
) -> Result<Vec<Pending>> {
    let (index, mut pending) = (store.index()?, Vec::new());
    for (cell, run) in schedule::schedule(cells.len(), plan.runs, shard) {
        let seed = plan.seed + u64::from(run) - 1;
        let name = cells[cell].setup().run_name(run, seed);
        let replaces = index.latest(&name)?;
        if wanted(replaces.as_ref()) {
            pending.push(Pending { cell, run, seed, name: index.next_name(&name), replaces });
        }
    }
    Ok(pending)
}

fn was_put_off(record: &Record) -> bool {
    record.status == Status::Ok && record.is_disturbed() && record.earlier.is_empty()
}

/// The disturbed runs that were not repeated because the machine was busy, if it is quiet now.
pub(super) fn put_off(plan: &Plan, cells: &[Cell], store: &Store, shard: Shard) -> Result<Vec<Pending>> {
    let mut pending = select(plan, cells, store, shard, |latest| latest.is_some_and(was_put_off))?;
    keep_disturbed_if_quiet(&mut pending, cells)?;
    Ok(pending)
}

/// Drops the runs that replace disturbed ones if the machine is busy, and says what will happen to them.
fn keep_disturbed_if_quiet(pending: &mut Vec<Pending>, cells: &[Cell]) -> Result<()> {
    let count = pending.iter().filter(|run| run.replaces_a_disturbed_run()).count();
    if count == 0 {
        return Ok(());
    }
    let disturbed = counted(count as u64, "disturbed run");
    if machine_is_quiet(cells[0].tolerance)? {
        tell(format!("Measuring again: {disturbed}."));
    } else {
        tell(format!("The machine is busy, so {disturbed} will not be measured again."));
        pending.retain(|run| !run.replaces_a_disturbed_run());
    }
    Ok(())
}

/// The runs of a shard that the store lacks, or that are to be tried again.
pub(super) fn pending(plan: &Plan, cells: &[Cell], store: &Store, shard: Shard) -> Result<Vec<Pending>> {
    let mut pending =
        select(plan, cells, store, shard, |latest| latest.is_none_or(deserves_another_attempt))?;
    let runs = schedule::schedule(cells.len(), plan.runs, shard);
    let disturbed = pending.iter().filter(|run| run.replaces_a_disturbed_run()).count();
    let failed = pending.iter().filter(|run| run.replaces.is_some()).count() - disturbed;
    let left = pending.len() - disturbed;
    if left < runs.len() || failed > 0 {
        tell(format!("Resuming: {} done, {left} left.", counted((runs.len() - left) as u64, "run")));
    }
    if failed > 0 {
        tell(format!("Trying again: {} that failed or timed out.", counted(failed as u64, "run")));
    }
    keep_disturbed_if_quiet(&mut pending, cells)?;
    Ok(pending)
}
