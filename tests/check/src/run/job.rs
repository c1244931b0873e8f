//! What a worker is asked to do, what it answers, and how it does it.

use std::time::Duration;

use gclab_core::CollectorSpec;
use serde::{Deserialize, Serialize};

use super::{Reached, catching};
use crate::machine::{Bench, Machine, Narrator};
use crate::program::Case;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Job {
    /// With `narrated`, each step is told before it runs, so that the account survives a crash.
    Case {
        case: Case,
        narrated: bool,
    },
    Stress {
        seed: u64,
        threads: usize,
        duration: Duration,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    Options(Vec<String>),
    /// A part of what the step with this index does.
    Step(usize, String),
    /// A round of stress is getting on.
    Progress,
    Done(Result<Reached, String>),
}

impl Job {
    /// How long it is meant to take.
    pub(super) fn duration(&self) -> Duration {
        if let Self::Stress { duration, .. } = *self { duration } else { Duration::ZERO }
    }

    /// Does the job. The last message is [`Message::Done`].
    pub(super) fn perform(&self, spec: &CollectorSpec, send: &dyn Fn(Message)) {
        send(Message::Done(catching(|| match *self {
            Self::Case { ref case, narrated } => run_case(spec, case, narrated.then_some(send)),
            Self::Stress { seed, threads, duration } => {
                let configured = |options: &[String]| send(Message::Options(options.into()));
                crate::stress::run_round(spec, seed, threads, duration, configured, || {
                    send(Message::Progress)
                })
            }
        })));
    }
}

fn run_case(spec: &CollectorSpec, case: &Case, send: Option<&dyn Fn(Message)>) -> Result<Reached, String> {
    let bench = Bench::new(spec, case, None)?;
    send.inspect(|send| send(Message::Options(bench.options.clone())));
    let position = &std::cell::Cell::new(0);
    let narrator = send.map(|send| move |text| send(Message::Step(position.get(), text)));
    let mut machine = Machine::new(&bench, narrator.as_ref().map(|narrator| narrator as Narrator<'_>));
    // The machine outlives any panic, because dropping it calls a collector that may panic again.
    let result = catching(|| {
        for (index, step) in case.steps.iter().enumerate() {
            position.set(index);
            machine.run(step)?;
        }
        machine.compare()?;
        let mut reached = bench.reached();
        reached.merge(&machine.reached);
        reached.add("steps", case.steps.len() as u64);
        Ok(reached)
    });
    let detached = catching(|| {
        drop(machine);
        Ok(())
    });
    result.and_then(|reached| detached.map(|()| reached))
}
