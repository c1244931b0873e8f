//! Marking cycles, remembered sets and mixed collections.

use gclab_core::{Goal, Mutator, PauseKind, SpaceRole};
use gclab_policies::g1::{FinishInTime, MarkingTrigger, Pacing, Race};

use super::{BY_HAND, HEAP, REGION, assert_thinned, thinned_table};
use crate::stepped::{NODE_BYTES, Stepped, VERIFY, assert_table, run_cycle};

const NODES: usize = 40_000;

fn collect_while_mixed(lab: &Stepped, mutator: &mut Mutator) {
    let is_mixed = |_: &usize| {
        mutator.collect(Goal::Young);
        lab.log.0.lock().last().unwrap().kind == PauseKind::Mixed
    };
    assert!((1..100).contains(&(0..100).take_while(is_mixed).count()));
}

#[test]
fn a_cycle_is_logged_in_hotspots_words_and_its_mixed_collections_reclaim_the_garbage() {
    let (lab, mut mutator) = Stepped::new(
        "g1",
        &[HEAP, &["-XX:G1HeapWastePercent=0", "-XX:G1NewSizePercent=30"], BY_HAND, VERIFY],
    );
    let table = thinned_table(&lab, &mut mutator, NODES);
    run_cycle(&mut mutator);
    collect_while_mixed(&lab, &mut mutator);
    assert_thinned(&mutator, &table);
    assert!(lab.used(SpaceRole::Old) < NODES * 4 + NODES / 4 * NODE_BYTES + 2 * REGION);
    let expected = [
        "GC(0) Pause Young (Normal)",
        "GC(1) Pause Young (Concurrent Start)",
        "GC(2) Concurrent Mark Cycle",
        "GC(2) Concurrent Scan Root Regions",
        "GC(2) Concurrent Scan Root Regions ends",
        "GC(2) Concurrent Mark",
        "GC(2) Pause Remark",
        "GC(2) Concurrent Mark ends",
        "GC(2) Concurrent Rebuild Remembered Sets",
        "GC(2) Pause Cleanup",
        "GC(2) Concurrent Rebuild Remembered Sets ends",
        "GC(2) Concurrent Cleanup for Next Mark",
        "GC(2) Concurrent Cleanup for Next Mark ends",
        "GC(2) Concurrent Mark Cycle ends",
        "GC(3) Pause Young (Mixed)",
    ];
    assert_eq!(lab.lines("gc")[..expected.len()], expected);
    assert!(lab.lines("gc,heap")[0].starts_with("Eden regions: 59->0("));
    assert_eq!(lab.lines("gc,heap")[3], "Humongous regions: 10->10");
}

#[test]
fn the_remark_frees_the_regions_that_were_dead_in_the_snapshot() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, BY_HAND, VERIFY]);
    let table = lab.table(&mut mutator, 2000);
    mutator.collect(Goal::Young);
    let handle = mutator.weak(mutator.get(&table));
    drop(table);
    mutator.collect(Goal::Cycle);
    assert!(mutator.upgrade(&handle).is_some());
    mutator.finish_cycle();
    assert!(lab.used(SpaceRole::Old) > 2000 * NODE_BYTES, "reading the handle revived the table");
    run_cycle(&mut mutator);
    assert_eq!((lab.used(SpaceRole::Old), lab.pauses(PauseKind::Mixed)), (0, 0));
}

#[test]
fn references_that_move_at_any_step_of_the_rebuilding_are_remembered() {
    for refinement in [
        "-XX:G1ConcRefinementThreads=0",
        "-XX:G1UpdateBufferSize=1",
        "-XX:G1UpdateBufferSize=1 -XX:G1RSetUpdatingPauseTimePercent=0",
    ] {
        let refinement: Vec<_> = refinement.split(' ').collect();
        for steps in 0..40 {
            let (lab, mut mutator) =
                Stepped::new("g1", &[&["-Xmx256k", "-XX:G1HeapWastePercent=0"], &refinement, BY_HAND]);
            let (other, table) =
                (mutator.allocate_array(lab.array, 400).unwrap(), thinned_table(&lab, &mut mutator, 400));
            mutator.collect(Goal::Cycle);
            assert!(!lab.step_towards_remark(&mut mutator, 10_000));
            (0..steps).for_each(|_| _ = mutator.step(0, 16));
            mutator.copy(mutator.get(&table), 0, mutator.get(&other), 0, 400);
            (0..400).for_each(|index| mutator.store(mutator.get(&table), index, None));
            mutator.finish_cycle();
            collect_while_mixed(&lab, &mut mutator);
            assert_thinned(&mutator, &other);
        }
    }
}

#[test]
fn a_mutator_refines_its_own_slots_once_the_log_is_too_long() {
    let refined = |percent| {
        let (lab, mut mutator) = Stepped::new("g1", &[HEAP, &[percent], BY_HAND]);
        let table = thinned_table(&lab, &mut mutator, NODES);
        run_cycle(&mut mutator);
        mutator.copy(mutator.get(&table), 0, mutator.get(&table), 0, NODES);
        (0..100).for_each(|_| _ = mutator.step(0, 1000));
        let counters =
            ["slots refined by mutators", "slots refined concurrently"].map(|name| lab.counter(name) > 0);
        (counters, !lab.runtime.statistics().stalls.is_empty())
    };
    assert_eq!(refined("-XX:G1RSetUpdatingPauseTimePercent=0"), ([true, false], true));
    assert_eq!(refined("-XX:G1RSetUpdatingPauseTimePercent=10"), ([false, true], false));
}

#[test]
fn a_remark_leaves_a_large_revived_graph_to_concurrent_marking_and_headers_alone() {
    let workers = ["-XX:GCQueueSize=2", "-XX:ParallelGCThreads=3", "-XX:+WakeAllGCWorkers"];
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, &workers, BY_HAND, VERIFY]);
    let table = lab.table(&mut mutator, 2000);
    mutator.collect(Goal::Young);
    let handle = mutator.weak(mutator.get(&table));
    drop(table);
    mutator.collect(Goal::Cycle);
    let table = mutator.local(mutator.upgrade(&handle).unwrap());
    let last = mutator.local(mutator.load(mutator.get(&table), 1999).unwrap());
    mutator.lock(&last);
    let hash = mutator.identity_hash(&last);
    mutator.finish_cycle();
    assert_eq!((lab.counter("marking restarts"), lab.pauses(PauseKind::Remark)), (1, 2));
    assert!(lab.counter("queue overflows") > 0);
    assert_table(&mutator, &table);
    assert_eq!(mutator.identity_hash(&last), hash);
    mutator.unlock(mutator.get(&last)).unwrap();
}

#[test]
fn a_survivor_keeps_what_it_referred_to_in_the_snapshot() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, &BY_HAND[..2], VERIFY]);
    let old = lab.node(&mut mutator, 7);
    mutator.collect(Goal::Full);
    let young = lab.node(&mut mutator, 0);
    mutator.store(mutator.get(&young), 0, Some(mutator.get(&old)));
    drop(old);
    mutator.collect(Goal::Cycle);
    assert_eq!(lab.used(SpaceRole::Survivor), NODE_BYTES);
    mutator.collect(Goal::Young);
    mutator.finish_cycle();
    assert_eq!(mutator.read(mutator.load(mutator.get(&young), 0).unwrap(), 0), 7);
}

#[test]
fn a_full_collection_ends_a_cycle_at_any_step() {
    for steps in 0..30 {
        let (lab, mut mutator) =
            Stepped::new("g1", &[&["-Xmx256k", "-XX:G1HeapWastePercent=0"], BY_HAND, VERIFY]);
        let table = thinned_table(&lab, &mut mutator, 400);
        mutator.collect(Goal::Cycle);
        (0..steps).for_each(|_| _ = mutator.step(0, 32));
        mutator.collect(Goal::Full);
        assert_eq!(lab.runtime.cycles().finished, 1);
        run_cycle(&mut mutator);
        mutator.collect(Goal::Young);
        assert_thinned(&mutator, &table);
    }
}

#[test]
fn a_users_trigger_starts_the_cycle_and_a_users_pace_makes_the_mutator_mark() {
    struct AfterOneMegabyte;
    impl MarkingTrigger for AfterOneMegabyte {
        fn threshold(&self, _: usize, _: usize) -> usize {
            1 << 20
        }
    }
    struct AllAtOnce;
    impl Pacing for AllAtOnce {
        fn quota(&self, race: &Race) -> usize {
            FinishInTime::default().quota(&Race { headroom: 0, next_growth: 1, ..*race })
        }
    }
    let spec = gclab_collectors::g1::spec_with(|policies| {
        (policies.trigger, policies.pacing) = (Box::new(AfterOneMegabyte), Box::new(AllAtOnce));
    });
    let (lab, mut mutator) = Stepped::of(&spec, &[HEAP, &["-Xmn256k"], BY_HAND, VERIFY]);
    let _small = lab.countdown(&mut mutator, 35_000);
    assert_eq!(lab.runtime.cycles().started, 0);
    let _large = lab.countdown(&mut mutator, 60_000);
    assert_eq!(lab.runtime.cycles().started, 1);
    assert!(!lab.runtime.statistics().stalls.is_empty());
    assert!(!lab.step_towards_remark(&mut mutator, 1), "the mutator has left nothing to mark");
}
