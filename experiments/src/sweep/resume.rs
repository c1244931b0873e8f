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

/// The runs of a shard that the store lacks, or that are to be tried again, in their order.
pub(super) fn pending(plan: &Plan, cells: &[Cell], store: &Store, shard: Shard) -> Result<Vec<Pending>> {
    let (index, mut pending) = (store.index()?, Vec::new());
    let runs = schedule::schedule(cells.len(), plan.runs, shard);
    for &(cell, run) in &runs {
        let seed = plan.seed + u64::from(run) - 1;
        let name = cells[cell].setup().run_name(run, seed);
        let replaces = index.latest(&name)?;
        if replaces.as_ref().is_none_or(deserves_another_attempt) {
            pending.push(Pending { cell, run, seed, name: index.next_name(&name), replaces });
        }
    }

    let disturbed = pending.iter().filter(|run| run.replaces_a_disturbed_run()).count();
    let failed = pending.iter().filter(|run| run.replaces.is_some()).count() - disturbed;
    let left = pending.len() - disturbed;
    if left < runs.len() || failed > 0 {
        tell(format!("Resuming: {} done, {left} left.", counted((runs.len() - left) as u64, "run")));
    }
    if failed > 0 {
        tell(format!("Trying again: {} that failed or timed out.", counted(failed as u64, "run")));
    }
    if disturbed > 0 {
        let disturbed = counted(disturbed as u64, "disturbed run");
        if machine_is_quiet(cells[0].tolerance)? {
            tell(format!("Measuring again: {disturbed}."));
        } else {
            tell(format!("The machine is busy, so {disturbed} will not be measured again."));
            pending.retain(|run| !run.replaces_a_disturbed_run());
        }
    }
    Ok(pending)
}
