//! Humongous objects, and their eager reclaim.

use gclab_core::{Goal, Local, Mutator, PauseKind, SpaceRole};

use super::{BY_HAND, HEAP, REGION};
use crate::stepped::{Stepped, VERIFY, assert_table};

const RECLAIMED: &str = "humongous objects reclaimed eagerly";

fn hold(lab: &Stepped, mutator: &mut Mutator, object: Local) -> Local {
    let holder = lab.node(mutator, 0);
    mutator.store(mutator.get(&holder), 0, Some(mutator.get(&object)));
    holder
}

#[test]
fn young_pauses_alone_reclaim_a_stream_of_humongous_arrays_of_any_kind() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, BY_HAND, VERIFY]);
    for shape in [lab.bytes, lab.array].repeat(100) {
        mutator.allocate_array(shape, 10 * REGION).unwrap();
    }
    assert_eq!((lab.pauses(PauseKind::Full), lab.runtime.cycles().started), (0, 0));
    assert_eq!(lab.log.0.lock()[0].cause.0, "G1 Humongous Allocation");
}

#[test]
fn one_lasts_as_long_as_a_young_or_old_object_or_a_weak_handle_refers_to_it() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, BY_HAND, VERIFY]);
    let array = mutator.allocate_array(lab.bytes, REGION).unwrap();
    let (place, holder) = (mutator.get(&array).raw(), hold(&lab, &mut mutator, array));
    for _ in 0..3 {
        mutator.collect(Goal::Young);
        let holder = mutator.get(&holder);
        assert_eq!(mutator.load(holder, 0).unwrap().raw(), place);
        // Repeats must not make it seem popular.
        (0..1000).for_each(|round| mutator.store(holder, round % 2, mutator.load(holder, 0)));
    }
    let handle = mutator.weak(mutator.load(mutator.get(&holder), 0).unwrap());
    (0..2).for_each(|field| mutator.store(mutator.get(&holder), field, None));
    mutator.collect(Goal::Young);
    assert_eq!((mutator.length(mutator.upgrade(&handle).unwrap()), lab.counter(RECLAIMED)), (REGION, 0));
    drop(handle);
    mutator.collect(Goal::Young);
    assert_eq!(lab.counter(RECLAIMED), 1);
}

#[test]
fn a_popular_one_is_left_to_marking() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, BY_HAND, VERIFY]);
    let table = mutator.allocate_array(lab.array, 500).unwrap();
    let array = mutator.allocate_array(lab.bytes, REGION).unwrap();
    (0..500).for_each(|index| mutator.store(mutator.get(&table), index, Some(mutator.get(&array))));
    (0..2).for_each(|_| mutator.collect(Goal::Young));
    drop((table, array));
    mutator.collect(Goal::Cycle);
    mutator.finish_cycle();
    assert_eq!((lab.counter(RECLAIMED), lab.used(SpaceRole::Old)), (0, 0));
}

/// At step 0 the array is only in the barrier's buffer, and a few steps later it is on the mark stack.
#[test]
fn one_that_is_dropped_at_any_step_of_a_cycle_leaves_no_stale_entry_when_its_region_is_reused() {
    for (steps, marks_before_reuse) in (0..12).flat_map(|steps| [(steps, false), (steps, true)]) {
        let (lab, mut mutator) = Stepped::new("g1", &[HEAP, BY_HAND, VERIFY]);
        let array = mutator.allocate_array(lab.bytes, REGION).unwrap();
        let (place, holder) = (mutator.get(&array).raw(), hold(&lab, &mut mutator, array));
        mutator.collect(Goal::Cycle);
        (0..steps).for_each(|_| _ = mutator.step(0, 1));
        mutator.store(mutator.get(&holder), 0, None);
        mutator.collect(Goal::Young);
        assert_eq!(lab.counter(RECLAIMED), 1);

        if marks_before_reuse {
            mutator.finish_cycle();
        }
        let table = lab.table(&mut mutator, REGION / 4);
        assert_eq!(mutator.get(&table).raw(), place);
        mutator.collect(Goal::Young);
        mutator.finish_cycle();
        assert_table(&mutator, &table);
    }
}

#[test]
fn an_array_of_the_snapshot_is_kept_for_the_marker_after_it_has_died() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, BY_HAND, VERIFY]);
    let table = lab.table(&mut mutator, REGION / 4);
    mutator.collect(Goal::Cycle);
    let node = mutator.local(mutator.load(mutator.get(&table), 9).unwrap());
    drop(table);
    mutator.collect(Goal::Young);
    assert_eq!(lab.counter(RECLAIMED), 0);
    assert!(!lab.step_towards_remark(&mut mutator, 100_000));
    mutator.collect(Goal::Young);
    assert_eq!(lab.counter(RECLAIMED), 1);
    mutator.finish_cycle();
    assert_eq!(mutator.read(mutator.get(&node), 0), 9);
}

#[test]
fn an_allocation_that_passes_the_threshold_starts_a_cycle() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP]);
    let _first = mutator.allocate_array(lab.bytes, 1 << 20).unwrap();
    assert_eq!(lab.runtime.cycles().started, 0);
    let _second = mutator.allocate_array(lab.bytes, 1 << 20).unwrap();
    let first = lab.log.0.lock()[0].clone();
    assert_eq!((&*first.title, first.cause.0), ("Young (Concurrent Start)", "G1 Humongous Allocation"));
}

#[test]
fn a_starved_cycle_is_finished_in_pauses_before_the_heap_is_compacted() {
    let (lab, mut mutator) = Stepped::new("g1", &[HEAP, &["-XX:MaxTenuringThreshold=0"]]);
    let table = lab.table(&mut mutator, 16);
    // Each array hangs from a node that is old when it dies, so only a marking can free it.
    for round in 0..1000 {
        let (node, array) =
            (lab.node(&mut mutator, 0), mutator.allocate_array(lab.bytes, 3 * REGION).unwrap());
        mutator.store(mutator.get(&node), 0, Some(mutator.get(&array)));
        mutator.store(mutator.get(&table), round % 16, Some(mutator.get(&node)));
        if round % 8 == 0 {
            mutator.collect(Goal::Young);
        }
    }
    assert!(lab.counter("hurried phases") >= 10);
    assert_eq!(lab.pauses(PauseKind::Full), 0);
}
