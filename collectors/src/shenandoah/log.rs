//! The log's lines, in HotSpot's words.

use gclab_core::{CyclePause, World, log_size};
use gclab_policies::concurrent::Reason;

use crate::parts::concurrent::{Coverage, Engine, Line, Phase, Start, Why};

/// The pauses of a cycle.
#[derive(Clone, Copy)]
pub(super) enum Pause {
    InitMark,
    FinalMark,
    InitUpdateRefs,
    FinalUpdateRefs,
}

/// A name with the generation of the present cycle, if there are generations. `$unloading` follows in a cycle that
/// unloads classes.
macro_rules! named {
    ($engine:expr, $name:literal $(, $unloading:literal)?) => {
        match $engine.coverage() {
            _ if !$engine.is_generational() => concat!($name $(, $unloading)?),
            Coverage::Young | Coverage::BeginOld => concat!($name, " (Young)"),
            Coverage::EndOld => concat!($name, " (Old)" $(, $unloading)?),
            Coverage::Whole => concat!($name, " (Global)" $(, $unloading)?),
        }
    };
}

pub(super) fn title(engine: &Engine, pause: Pause) -> &'static str {
    match pause {
        Pause::InitMark => named!(engine, "Init Mark", " (unload classes)"),
        Pause::FinalMark => named!(engine, "Final Mark", " (unload classes)"),
        Pause::InitUpdateRefs => named!(engine, "Init Update Refs"),
        Pause::FinalUpdateRefs => named!(engine, "Final Update Refs"),
    }
}

pub(super) fn line(engine: &Engine, phase: Phase) -> Option<Line> {
    let name = match phase {
        Phase::Idle => return None,
        Phase::OldMark => "Concurrent marking (Old)",
        Phase::MarkRoots => named!(engine, "Concurrent marking roots"),
        Phase::Mark => named!(engine, "Concurrent marking", " (unload classes)"),
        Phase::MoveRoots => named!(engine, "Concurrent thread roots"),
        Phase::References => named!(engine, "Concurrent weak references"),
        Phase::Cleanup | Phase::Reclaim => named!(engine, "Concurrent cleanup"),
        Phase::Move => named!(engine, "Concurrent evacuation"),
        Phase::Update => named!(engine, "Concurrent update references"),
        Phase::Reset => named!(engine, "Concurrent reset after collect"),
    };
    Some(Line { tags: "gc", name, shows_heap: matches!(phase, Phase::Cleanup | Phase::Reclaim) })
}

pub(super) fn pause(engine: &Engine, world: &World<'_>) {
    world.log_briefly(CyclePause { tags: "gc", prefix: "", is_minor: !engine.coverage().frees_old() });
}

/// The line that says why a cycle starts.
pub(super) fn trigger(world: &World<'_>, start: &Start) {
    let size = |bytes: usize| log_size(bytes >> 10 << 10);
    world.note_before("gc", None, || {
        let free = size(start.heap.free());
        let why = match start.why {
            Why::Asked(cause) => format!("GC request ({})", cause.0),
            Why::Due(Reason::Learning { step, steps, threshold }) => {
                format!(
                    "Learning {step} of {steps}. Free ({free}) is below initial threshold ({})",
                    size(threshold)
                )
            }
            Why::Due(Reason::LowFree(threshold)) => {
                format!("Free ({free}) is below minimum threshold ({})", size(threshold))
            }
            Why::Due(Reason::AllocationRate) => {
                format!("Free ({free}) will last no longer than a cycle at the allocation rate")
            }
            Why::Due(Reason::Allocated(threshold)) => {
                format!(
                    "Allocated since last cycle is larger than allocation threshold ({})",
                    size(threshold)
                )
            }
            Why::Due(Reason::Timer(interval)) if interval.is_zero() => "Start next cycle immediately".into(),
            Why::Due(Reason::Timer(interval)) => {
                format!("Time since last GC is larger than guaranteed interval ({} ms)", interval.as_millis())
            }
            Why::Due(Reason::OldMarked) => "Old marking is complete".into(),
            Why::Due(Reason::AllocationFailure) => "Handle Allocation Failure".into(),
            Why::Due(Reason::WarmUp | Reason::Proactive) => "Proactive cycle".into(),
        };
        format!("Trigger: {why}")
    });
}
