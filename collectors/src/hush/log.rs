//! The log's lines for pauses and phases.

use gclab_core::{CyclePause, World};

use crate::parts::concurrent::{Coverage, Line, Phase};

pub(super) fn line(phase: Phase) -> Option<Line> {
    let name = match phase {
        Phase::Idle => return None,
        Phase::OldMark => "Concurrent Mark Old",
        Phase::MarkRoots => "Concurrent Mark Roots",
        Phase::Mark => "Concurrent Mark",
        Phase::MoveRoots => "Concurrent Move Roots",
        Phase::References => "Concurrent References",
        Phase::Cleanup => "Concurrent Free Dead Pages",
        Phase::Move => "Concurrent Move",
        Phase::Update => "Concurrent Update",
        Phase::Reclaim => "Concurrent Free Moved Pages",
        Phase::Reset => "Concurrent Promote",
    };
    Some(Line { tags: "gc,phases", name, shows_heap: false })
}

pub(super) fn pause(coverage: Coverage, world: &World<'_>) {
    world.log_briefly(CyclePause { tags: "gc", prefix: "", is_minor: coverage == Coverage::Young });
}
