//! The lines that open and close a minor or a major collection, in the words of HotSpot's ZGC.

use gclab_core::{Cause, Level, World};
use gclab_policies::concurrent::Reason;

use super::{Coverage, Engine, Start, Why};

/// The word for what has started a cycle.
pub fn cause(reason: Reason) -> Cause {
    Cause(match reason {
        Reason::WarmUp | Reason::Learning { .. } => "Warmup",
        Reason::LowFree(_) => "High Usage",
        Reason::AllocationRate | Reason::Allocated(_) => "Allocation Rate",
        Reason::Timer(_) | Reason::OldMarked => "Timer",
        Reason::Proactive => "Proactive",
        Reason::AllocationFailure => "Allocation Stall",
    })
}

fn name(start: &Start) -> String {
    let kind = if start.coverage == Coverage::Young { "Minor" } else { "Major" };
    let Cause(why) = match start.why {
        Why::Due(reason) => cause(reason),
        Why::Asked(cause) => cause,
    };
    format!("{kind} Collection ({why})")
}

/// Logs the start of a collection.
pub fn start(world: &World<'_>, start: &Start) {
    if start.coverage != Coverage::EndOld {
        world.note_before("gc", Some(start.id), || name(start));
    }
}

/// Logs the end of the collection that began with `start`.
pub fn end(engine: &Engine, start: &Start) {
    engine.events().note("gc", Level::Info, Some(start.id), || {
        let (after, most) = (engine.occupancy(), engine.pages.max_bytes());
        let [before, used] =
            [start.heap.used, after.used].map(|used| format!("{}M({}%)", used >> 20, used * 100 / most));
        format!(
            "{} {before}->{used} {:.3}s",
            name(start),
            after.now.saturating_sub(start.heap.now).as_secs_f64()
        )
    });
}
