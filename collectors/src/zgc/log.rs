//! The log's lines, in HotSpot's words. Only those about whole collections have the tag `gc` alone.

use gclab_core::{Cause, CyclePause, Level, World};
use gclab_policies::concurrent::Reason;

use crate::parts::concurrent::{Coverage, Engine, Line, Phase, Start, Why};

/// A name after the prefix of a minor collection, or of a major one's young or old part.
macro_rules! prefixed {
    ($coverage:expr, $name:literal) => {
        match $coverage {
            Coverage::Young => concat!("y: ", $name),
            Coverage::BeginOld => concat!("Y: ", $name),
            Coverage::EndOld | Coverage::Whole => concat!("O: ", $name),
        }
    };
}

pub(super) fn line(coverage: Coverage, phase: Phase) -> Option<Line> {
    let name = match phase {
        Phase::OldMark => "O: Concurrent Mark",
        Phase::MarkRoots => prefixed!(coverage, "Concurrent Mark Roots"),
        Phase::Mark => prefixed!(coverage, "Concurrent Mark"),
        Phase::References => prefixed!(coverage, "Concurrent Process Non-Strong"),
        Phase::Cleanup => prefixed!(coverage, "Concurrent Select Relocation Set"),
        Phase::MoveRoots => prefixed!(coverage, "Concurrent Remap Roots"),
        Phase::Move => prefixed!(coverage, "Concurrent Relocate"),
        Phase::Reset => prefixed!(coverage, "Concurrent Mark Free"),
        Phase::Idle | Phase::Update | Phase::Reclaim => return None,
    };
    Some(Line { tags: "gc,phases", name, shows_heap: false })
}

pub(super) fn pause(coverage: Coverage, world: &World<'_>) {
    let is_minor = coverage == Coverage::Young;
    world.log_briefly(CyclePause { tags: "gc,phases", prefix: prefixed!(coverage, ""), is_minor });
}

pub(super) fn cause(reason: Reason) -> Cause {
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

pub(super) fn start(world: &World<'_>, start: &Start) {
    if start.coverage != Coverage::EndOld {
        world.note_before("gc", Some(start.id), || name(start));
    }
}

pub(super) fn end(engine: &Engine, start: &Start) {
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
