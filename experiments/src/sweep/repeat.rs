//! Repeats a run that something else on the machine has disturbed.

use super::Run;
use crate::results::{Record, Status};
use anyhow::Result;

/// A run is done again at most so often.
pub(super) const MOST_REPEATS: usize = 2;

/// Decides on repeats over a series of runs.
#[derive(Default)]
pub(super) struct Repeats {
    /// The last run stayed disturbed. Repeating each one would then only treble the time of the sweep, so
    /// repeats start again once a run has been undisturbed.
    machine_is_busy: bool,
}

impl Repeats {
    /// A run that has gone wrong is never repeated here, since the repeat could hide a fault.
    fn is_worth_repeating(&self, record: &Record) -> bool {
        let was_stopped = record.disturbance.is_some_and(|disturbance| disturbance.stopped_ns > 0);
        record.status == Status::Ok
            && record.is_disturbed()
            && record.earlier.len() < MOST_REPEATS
            && (was_stopped || !self.machine_is_busy)
    }

    /// Calls `attempt` until its run is not worth repeating. `on_repeat` is told of each that is.
    pub fn run(
        &mut self,
        mut attempt: impl FnMut() -> Result<Run>,
        on_repeat: impl Fn(&Record),
    ) -> Result<Run> {
        let mut run = attempt()?;
        while self.is_worth_repeating(&run.record) {
            on_repeat(&run.record);
            let replaced = run.into_record();
            run = attempt()?;
            run.record.replace(replaced);
        }
        self.machine_is_busy = run.record.is_disturbed();
        Ok(run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Scratch;
    use crate::results::Disturbance;

    /// The attempts that each run takes on a machine that is in turn quiet (`.`), busy (`b`), stopped (`s`), or
    /// busy during a run that fails (`f`).
    fn attempts(machine: &str) -> Vec<usize> {
        let (mut moments, mut repeats, mut counts) =
            (machine.chars().peekable(), Repeats::default(), Vec::new());
        while moments.peek().is_some() {
            let attempt = || {
                let moment = moments.next().unwrap();
                let disturbance = Disturbance {
                    others_percent: if "bf".contains(moment) { 50.0 } else { 0.0 },
                    stopped_ns: u64::from(moment == 's'),
                    tolerated_percent: 5.0,
                    ..Disturbance::default()
                };
                let status = if moment == 'f' { Status::Failed } else { Status::Ok };
                let record = Record { status, disturbance: Some(disturbance), ..Record::default() };
                Ok(Run {
                    record,
                    raw: Default::default(),
                    exit_code: None,
                    vm_started: true,
                    _scratch: Scratch::new()?,
                })
            };
            counts.push(repeats.run(attempt, |_| {}).unwrap().record.earlier.len() + 1);
        }
        counts
    }

    #[test]
    fn repeats_are_bounded_and_cease_while_the_machine_stays_busy() {
        assert_eq!(attempts(".b.bb."), [1, 2, 3]);
        assert_eq!(attempts("bbbbb.b."), [3, 1, 1, 1, 2]);
        assert_eq!(attempts("bbbs."), [3, 2]);
        assert_eq!(attempts("f.bf"), [1, 1, 2]);
    }
}
