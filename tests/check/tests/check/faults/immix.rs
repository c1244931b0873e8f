//! Faults in the Immix family and in LXR.

use gclab_collectors::immix::{self, Immix};
use gclab_collectors::lxr::{self, Lxr};
use gclab_core::{RootSet, Span, World};

use super::*;

/// The size of a line, unless a flag changes it.
const LINE: usize = 128;

/// Marks only the first line of an object that a root holds, as if it could not reach into the next.
fn unmark_later_lines(immix: &Immix, world: &World<'_>, collect: &mut dyn FnMut()) {
    collect();
    let (space, heap) = (immix.heap().space(), world.heap());
    world.roots(RootSet::Strong).for_each(|root| {
        let object = root.get().expect("only roots that are not null are visited");
        let extent = Span::sized(object.address(), heap.size_of(object));
        space.marks().clear(Span::new((extent.start + 1).align_up(LINE).min(extent.end), extent.end));
        space.resweep(extent.end - 1);
    });
}

/// Puts back what the global handles held before, as if marking alone had left every object in place.
fn forget_that_objects_move(_: &Immix, world: &World<'_>, collect: &mut dyn FnMut()) {
    let (roots, mut before) = (world.roots(RootSet::Strong), Vec::new());
    roots.visit_group(0, |root| before.push(root.get()));
    collect();
    let mut before = before.into_iter();
    roots.visit_group(0, |root| root.set(before.next().flatten().or(root.get())));
}

/// Lets a count that has overflowed wrap round where it should stick, and take its neighbours in the table along.
fn wrap_stuck_counts(lxr: &Lxr, world: &World<'_>, collect: &mut dyn FnMut()) {
    collect();
    let (space, heap) = (lxr.space(), world.heap());
    for object in space.marks().runs(space.extent(), true).flat_map(|run| heap.walk(run)) {
        if lxr.counts().is_stuck(object) {
            lxr.counts().clear(Span::sized(object.address().align_down(LINE * 2), LINE * 2));
        }
    }
}

fn tampered_immix(tamper: wrapper::Tamper<Immix>) -> CollectorSpec {
    immix::spec_of(move |immix| wrapper::tampered(immix, tamper), |_| ())
}

faults! {
    unmarked_lines: tampered_immix(unmark_later_lines) => LOST;
    defragmentation_leaves_roots_stale: tampered_immix(forget_that_objects_move) => LOST;
    defragmentation_moves_a_pinned_object: wrapper::spec(built_in("immix"), Mistake::IgnoresPins) => &["has moved while pinned"];
    no_field_logging: missing("sticky-immix", |at| at.call == Call::BeforeWrite) => LOST;
    field_logging_skips_arrays: missing("gen-immix", |at| at.call == Call::BeforeWrite && is_into_array(at)) => LOST;
    logged_fields_stay_with_their_thread: missing("lxr", |at| at.call == Call::Flush) => LOST;
    counts_overflow: lxr::spec_of(|lxr| wrapper::tampered(lxr, wrap_stuck_counts), |_| ()) => LOST;
    the_cycle_trace_misses_weak_reads: missing("lxr", |at| at.call == Call::KeepAlive) => LOST;
}

#[test]
fn cycles_are_never_collected() {
    let failure = caught_within(200, Check::new(wrapper::spec(built_in("lxr"), Mistake::NoCycles)));
    assert_eq!(failure.rule, Rule::Space);
}
