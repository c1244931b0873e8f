//! The order of work in a trace that scans its roots and processes its references beside the mutators.
//!
//! ```text
//!                          nothing grey           still nothing           a pause: still nothing
//!   Roots ------> Grey -------------------> Flush --------------> Seal --------------------------> References ---> done
//!                  ^                          |                     |                                  |
//!                  +--------------------------+---------------------+----------------------------------+
//!                       a barrier had grey objects, or objects were revived for their finalizers
//! ```

use std::time::Duration;

use gclab_core::{Concurrent, Discovered, Handshake, HandshakeRequest, Processed, Progress, Step, World};

/// How long a background thread sleeps while a mutator has yet to reach a poll.
const NAP: Duration = Duration::from_micros(50);

/// What a background thread does after a task has made this `progress`, unless the task is finished.
pub fn step_unless_finished(progress: Progress) -> Option<Step> {
    match progress {
        Progress::Unfinished => Some(Step::Worked),
        Progress::Waiting => Some(Step::Idle(Some(NAP))),
        Progress::Finished => None,
    }
}

/// How far such a trace has come. It starts with [`World::begin_root_scan`].
#[derive(Default)]
pub enum Tracing {
    /// The runtime passes the roots through the barrier.
    #[default]
    Roots,
    /// The collector scans grey objects.
    Grey,
    /// Barriers hand over what they have made grey.
    Flush(Handshake),
    /// It awaits the pause that calls [`seal`](Self::seal).
    Seal,
    /// The runtime clears what the trace has not reached.
    References,
}

impl Tracing {
    /// Takes one step, or returns `None` once the trace and its reference processing are complete. `scan` scans some
    /// grey objects, and returns whether there were any.
    pub fn step(&mut self, concurrent: &Concurrent<'_>, mut scan: impl FnMut() -> bool) -> Option<Step> {
        let progress = match self {
            Self::Roots => concurrent.scan_roots(),
            Self::Flush(handshake) => concurrent.finish_handshake(handshake),
            _ => Progress::Finished,
        };
        if let Some(step) = step_unless_finished(progress) {
            return Some(step);
        }
        *self = match self {
            Self::Roots => Self::Grey,
            Self::Grey | Self::Flush(_) if scan() => Self::Grey,
            Self::Grey => Self::Flush(concurrent.begin_handshake(HandshakeRequest::default())),
            Self::Flush(_) => Self::Seal,
            Self::Seal => return Some(Step::Pause),
            Self::References => match concurrent.process_references() {
                Processed::Unfinished => Self::References,
                Processed::Revived => Self::Grey,
                Processed::Finished => return None,
            },
        };
        Some(Step::Worked)
    }

    /// Ends the pause that [`step`](Self::step) has asked for. `discovered` is `None` if any object is still grey.
    pub fn seal(&mut self, world: &World<'_>, discovered: Option<Discovered>) {
        *self = if discovered.is_some() { Self::References } else { Self::Grey };
        if let Some(discovered) = discovered {
            world.seal_references(discovered);
        }
    }
}
