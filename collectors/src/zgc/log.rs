//! The log's lines, in HotSpot's words. Only those about whole collections have the tag `gc` alone.

use gclab_core::{CyclePause, World};

use crate::parts::concurrent::{Coverage, Line, Phase};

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
