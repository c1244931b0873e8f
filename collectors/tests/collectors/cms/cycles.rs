//! When cycles start, how they go, and how they fail.

use fastrand::Rng;
use gclab_collectors::cms::CmsPairing;
use gclab_core::{Goal, Local, Mutator, PauseKind, SpaceRole};
use gclab_policies::cms::{OldState, Trigger};

use super::{BY_HAND, NODE_BYTES, Stepped, VERIFY, assert_table, run_cycle};
use crate::support::{Lab, assert_countdown};

const HEAP: &[&str] = &["-Xms3m", "-Xmx3m"];
/// A table of this many nodes takes a third of [`HEAP`].
const THIRD: usize = (1 << 20) / (NODE_BYTES + 4);

/// Replaces nodes of the table at random, and gives the collector a step of `budget` for every 256.
fn churn(lab: &Stepped, mutator: &mut Mutator, table: &Local, nodes: usize, budget: usize) {
    let (mut random, length) = (Rng::with_seed(1), mutator.length(mutator.get(table)));
    for count in 0..nodes {
        lab.replace(mutator, table, random.usize(..length));
        if budget != 0 && count % 256 == 0 {
            mutator.step(0, budget);
        }
    }
    assert_table(mutator, table);
}

#[test]
fn a_cycle_is_logged_under_one_number() {
    let (lab, mut mutator) = Stepped::new("cms", &[HEAP, BY_HAND]);
    let _table = lab.table(&mut mutator, 1024);
    run_cycle(&mut mutator);
    let phases = |names: &[&str]| {
        names
            .iter()
            .flat_map(|name| ["", " ends"].map(|end| format!("GC(1) Concurrent {name}{end}")))
            .collect()
    };
    let expected: [Vec<String>; 4] = [
        vec!["GC(0) Pause Young".into(), "GC(1) Pause Initial Mark".into()],
        phases(&["Mark", "Preclean"]),
        vec!["GC(1) Pause Remark".into()],
        phases(&["Sweep", "Reset"]),
    ];
    assert_eq!(lab.lines("gc"), expected.concat());
    assert_eq!(lab.lines("gc,heap").last().unwrap(), "Old: 28K->28K(2048K)");
}

#[test]
fn the_remark_waits_for_a_young_collection_while_eden_is_busy() {
    let occupancy = ["-XX:CMSInitiatingOccupancyFraction=0", "-XX:CMSScheduleRemarkEdenSizeThreshold=1k"];
    let (lab, mut mutator) =
        Stepped::new("cms", &[HEAP, BY_HAND, &occupancy, &["-XX:CMSMaxAbortablePrecleanTime=600000"]]);
    let _old = lab.table(&mut mutator, 100);
    mutator.collect(Goal::Young);
    let _young = lab.table(&mut mutator, 100);
    assert!(lab.step_towards_remark(&mut mutator, 2000));
    mutator.collect(Goal::Young);
    assert!(!lab.step_towards_remark(&mut mutator, 2000));
    assert!(lab.lines("gc").contains(&"GC(1) Concurrent Abortable Preclean ends".to_owned()));
    assert_eq!(lab.lines("gc,ergo").last().unwrap(), "Remark is due: eden has just been collected");
}

#[test]
fn occupancy_starts_a_cycle_after_a_young_collection_or_a_large_allocation() {
    for large in [false, true] {
        let (lab, mut mutator) =
            Stepped::new("cms", &[HEAP, BY_HAND, &["-XX:CMSInitiatingOccupancyFraction=60"]]);
        let _below = lab.table(&mut mutator, THIRD);
        mutator.collect(Goal::Young);
        mutator.step(0, 1);
        assert_eq!(lab.runtime.cycles().started, 0);
        let _above = mutator.allocate_array(lab.bytes, if large { 900 << 10 } else { 300 << 10 });
        if large {
            _ = mutator.step(0, 1)
        } else {
            mutator.collect(Goal::Young)
        }
        assert_eq!(lab.runtime.cycles().started, 1);
        assert!(lab.lines("gc,ergo")[0].starts_with("Cycle is due (occupancy)"));
    }
}

#[test]
fn a_trigger_can_be_replaced() {
    struct Always;
    impl Trigger for Always {
        fn reason(&self, _: &OldState) -> Option<&'static str> {
            Some("always")
        }
    }
    let spec = CmsPairing::SERIAL.spec_with(|policies| policies.trigger = Box::new(Always));
    let (lab, mut mutator) = Stepped::of(&spec, &[HEAP]);
    mutator.collect(Goal::Young);
    assert_eq!(lab.pauses(PauseKind::InitialMark), 1);
    assert!(lab.lines("gc,ergo")[0].starts_with("Cycle is due (always)"));
}

#[test]
fn a_marking_that_stands_still_ends_in_a_concurrent_mode_failure() {
    let (lab, mut mutator) = Stepped::new("cms", &[HEAP, VERIFY, &["-XX:-CMSPaceMutators"]]);
    let table = lab.table(&mut mutator, THIRD);
    churn(&lab, &mut mutator, &table, 6 * THIRD, 0);
    assert!(lab.counter("concurrent mode failures") > 0);
    assert!(lab.lines("gc").contains(&"Concurrent mode failure".to_owned()));
    assert_eq!((lab.pauses(PauseKind::Remark), lab.runtime.statistics().stalls.len()), (0, 0));
}

#[test]
fn paced_mutators_do_that_marking_themselves() {
    let (lab, mut mutator) = Stepped::new("cms", &[HEAP, VERIFY]);
    let table = lab.table(&mut mutator, THIRD);
    churn(&lab, &mut mutator, &table, 12 * THIRD, 0);
    assert!(lab.pauses(PauseKind::Remark) >= 3 && !lab.runtime.statistics().stalls.is_empty());
    assert_eq!(lab.pauses(PauseKind::Full), 0);
}

#[test]
fn mutators_never_stall_for_a_marking_that_is_on_time() {
    let (lab, mut mutator) = Stepped::new("cms", &[HEAP]);
    let table = lab.table(&mut mutator, THIRD);
    churn(&lab, &mut mutator, &table, 12 * THIRD, 8192);
    assert!(lab.pauses(PauseKind::Remark) >= 3);
    assert_eq!((lab.runtime.statistics().stalls.len(), lab.counter("hurried remarks")), (0, 0));
}

#[test]
fn a_cycle_that_leaves_too_little_room_is_followed_by_another_at_once() {
    let (lab, mut mutator) = Stepped::new("cms", &[HEAP, &["-XX:MaxTenuringThreshold=0"]]);
    let first = lab.table(&mut mutator, THIRD * 3 / 4);
    mutator.collect(Goal::Cycle);
    let second = lab.table(&mut mutator, THIRD * 3 / 4);
    mutator.collect(Goal::Young);
    lab.step_past(&mut mutator, "Preclean");
    drop((first, second));
    mutator.finish_cycle();
    assert!(lab.used(SpaceRole::Old) > 1 << 20);
    mutator.step(0, 1);
    mutator.finish_cycle();
    assert_eq!((lab.used(SpaceRole::Old), lab.pauses(PauseKind::Full)), (0, 0));
}

#[test]
fn an_explicit_collection_interrupts_a_cycle() {
    let (lab, mut mutator) = Stepped::new("cms", &[HEAP, BY_HAND, VERIFY]);
    let table = lab.table(&mut mutator, 1000);
    for phase in ["Mark", "Preclean", "Sweep"] {
        mutator.collect(Goal::Cycle);
        lab.step_past(&mut mutator, phase);
        mutator.collect(Goal::Full);
    }
    assert_eq!((lab.counter("interrupted cycles"), lab.counter("concurrent mode failures")), (3, 0));
    run_cycle(&mut mutator);
    assert_table(&mutator, &table);
}

#[test]
fn a_heap_of_three_times_the_live_data_needs_no_full_collection() {
    for pairing in [CmsPairing::PARNEW, CmsPairing::SERIAL] {
        for budget in [256, 4096] {
            let (lab, mut mutator) = Stepped::of(&pairing.spec(), &[HEAP]);
            let table = lab.table(&mut mutator, THIRD);
            churn(&lab, &mut mutator, &table, 30 * THIRD, budget);
            assert!(lab.runtime.cycles().finished >= 10);
            assert_eq!(lab.pauses(PauseKind::Full), 0);
        }
    }
}

#[test]
fn cycles_grow_and_shrink_the_heap_without_a_full_collection() {
    let (lab, mut mutator) = Stepped::new("cms", &[&["-Xms1m", "-Xmx64m"]]);
    let capacity =
        |role| lab.runtime.usage().spaces.iter().find(|space| space.role == role).unwrap().capacity;
    let eden = capacity(SpaceRole::Eden);
    let table = lab.table(&mut mutator, 4 * THIRD);
    churn(&lab, &mut mutator, &table, 4 * THIRD, 4096);
    assert!(capacity(SpaceRole::Old) > 6 << 20 && capacity(SpaceRole::Eden) > 4 * eden);
    drop(table);
    (0..8).for_each(|_| run_cycle(&mut mutator));
    assert!(capacity(SpaceRole::Old) < 1 << 20);
    assert_eq!(lab.pauses(PauseKind::Full), 0);
}

#[test]
fn background_threads_mark_a_long_list() {
    let lab = Lab::new("cms", &["-Xmx128m", "-XX:ConcGCThreads=3", "-XX:+ExplicitGCInvokesConcurrent"]);
    let mut mutator = lab.runtime.attach();
    let list = lab.countdown(&mut mutator, 2_000_000);
    mutator.explicit_collection();
    assert_countdown(&mutator, &list, 2_000_000);
    assert!(lab.runtime.cycles().finished > 0);
    assert_eq!(lab.runtime.statistics().collections_of(PauseKind::Full), 0);
}
