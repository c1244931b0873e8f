//! What a worker is asked to do, what it answers, and how it does it.

use std::cell::Cell;
use std::time::{Duration, Instant};

use gclab_core::CollectorSpec;
use serde::{Deserialize, Serialize};

use super::{Fault, Reached, Rule, catching};
use crate::machine::{Bench, Machine, Narrator};
use crate::program::Case;

/// A case that takes longer than this says between its steps and allocations that it is getting on.
const HEARTBEAT: Duration = Duration::from_millis(20);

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
    /// The job is getting on, and there have been this many collections.
    Progress(u64),
    Done(Result<Reached, Fault>),
}

impl Job {
    /// How long it is meant to take.
    pub(super) fn duration(&self) -> Duration {
        if let Self::Stress { duration, .. } = *self { duration } else { Duration::ZERO }
    }

    /// Does the job. The last message is [`Message::Done`].
    pub(super) fn perform(&self, spec: &CollectorSpec, send: &dyn Fn(Message)) {
        send(Message::Done(catching(|| match *self {
            Self::Case { ref case, narrated } => run_case(spec, case, narrated, send),
            Self::Stress { seed, threads, duration } => {
                let configured = |options: &[String]| send(Message::Options(options.into()));
                crate::stress::run_round(spec, seed, threads, duration, configured, |collections| {
                    send(Message::Progress(collections))
                })
            }
        })));
    }
}

fn run_case(
    spec: &CollectorSpec,
    case: &Case,
    narrated: bool,
    send: &dyn Fn(Message),
) -> Result<Reached, Fault> {
    let bench = Bench::new(spec, case, None)?;
    if narrated {
        send(Message::Options(bench.options.clone()));
    }
    let position = Cell::new(0);
    let narrator = |text| send(Message::Step(position.get(), text));
    let last_beat = Cell::new(Instant::now());
    let beat = |at_once: bool| {
        if at_once || last_beat.get().elapsed() > HEARTBEAT {
            send(Message::Progress(bench.collections()));
            last_beat.set(Instant::now());
        }
    };
    let heartbeat = || beat(false);
    let mut machine = Machine::new(&bench, narrated.then_some(&narrator as Narrator<'_>));
    machine.heartbeat = &heartbeat;
    // The machine outlives any panic, because dropping it calls a collector that may panic again.
    let result = catching(|| {
        for (index, step) in case.steps.iter().enumerate() {
            beat(narrated);
            position.set(index);
            machine.run(step)?;
        }
        machine.compare()?;
        let mut reached = bench.reached();
        reached.merge(&machine.reached);
        reached.add("steps", case.steps.len() as u64);
        Fault::unless_wasteful(reached, machine.space_fault.take())
    });
    if result.is_err() {
        send(Message::Progress(bench.collections()));
    }
    let detached = catching(|| {
        drop(machine);
        Ok(())
    });
    match &result {
        Err(Fault { rule: Rule::Safety, .. }) => result,
        _ => detached.and(result),
    }
}
