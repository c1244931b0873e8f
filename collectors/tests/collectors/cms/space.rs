//! Free lists, coalescing, and what is reported of them.

use gclab_core::{Goal, Local, Mutator, ObjRef, PauseKind, SpaceRole};

use super::{BY_HAND, NODE_BYTES, Stepped, VERIFY, assert_table, run_cycle};

const SMALL_HEAP: &[&str] = &["-Xms1m", "-Xmx1m", "-Xmn256k", "-XX:ParallelGCThreads=1"];
/// A table of this many nodes nearly fills the old generation of [`SMALL_HEAP`].
const NODES: usize = 27_600;

fn places(mutator: &Mutator, table: &Local) -> Vec<Option<ObjRef>> {
    (0..NODES).map(|index| mutator.load(mutator.get(table), index).map(|node| node.raw())).collect()
}

/// A full old generation, in which every second node has then been swept.
fn perforated() -> (Stepped, Mutator, Local) {
    let (lab, mut mutator) = Stepped::new("cms", &[SMALL_HEAP, BY_HAND, VERIFY]);
    let table = lab.table(&mut mutator, NODES);
    mutator.collect(Goal::Young);
    (0..NODES).step_by(2).for_each(|index| mutator.store(mutator.get(&table), index, None));
    run_cycle(&mut mutator);
    assert_eq!(lab.counter("bytes swept") as usize, NODES / 2 * NODE_BYTES);
    (lab, mutator, table)
}

#[test]
fn promotions_fill_the_holes_and_no_old_object_moves() {
    let (lab, mut mutator, table) = perforated();
    let before = places(&mutator, &table);
    (0..NODES).step_by(2).for_each(|index| lab.replace(&mut mutator, &table, index));
    mutator.collect(Goal::Young);
    assert_table(&mutator, &table);
    assert!(
        before.iter().zip(places(&mutator, &table)).all(|(&before, now)| before.is_none() || before == now)
    );
    assert_eq!(lab.pauses(PauseKind::Full), 0);
}

#[test]
fn holes_coalesce_with_neighbours_that_die_later() {
    let (lab, mut mutator, table) = perforated();
    let _at_the_top = mutator.allocate_array(lab.bytes, 1000).unwrap();
    mutator.collect(Goal::Young);
    (0..NODES).for_each(|index| mutator.store(mutator.get(&table), index, None));
    run_cycle(&mut mutator);
    let _large = mutator.allocate_array(lab.bytes, NODES * NODE_BYTES * 9 / 10).unwrap();
    assert_eq!(lab.pauses(PauseKind::Full), 0);
    let reports = lab.lines("gc,freelist");
    assert!(reports[0].contains("323K in small holes, fragmentation 9"), "{reports:?}");
    assert!(reports[1].contains(" 0K in small holes, fragmentation "), "{reports:?}");
}

#[test]
fn fragmentation_fails_a_promotion_and_compaction_cures_it() {
    let (lab, mut mutator, table) = perforated();
    let free = (768 << 10) - lab.used(SpaceRole::Old);
    let arrays: Vec<_> = (0..100).map(|_| mutator.allocate_array(lab.bytes, 1000).unwrap()).collect();
    assert!(free > 2 * 1000 * arrays.len());
    mutator.collect(Goal::Young);
    assert_eq!((lab.counter("promotion failures"), lab.pauses(PauseKind::Full)), (1, 1));
    assert_eq!(lab.lines("gc,promotion"), ["Promotion failed"]);
    assert_eq!(mutator.read(mutator.load(mutator.get(&table), NODES - 1).unwrap(), 0), NODES as u64 - 1);
}

#[test]
fn a_promotion_sweeps_for_itself_if_the_sweeper_is_late() {
    let (lab, mut mutator) = Stepped::new("cms", &[SMALL_HEAP, BY_HAND, VERIFY]);
    let table = lab.table(&mut mutator, NODES);
    mutator.collect(Goal::Young);
    drop(table);
    mutator.collect(Goal::Cycle);
    assert!(!lab.step_towards_remark(&mut mutator, 100_000));
    let table = lab.table(&mut mutator, NODES / 2);
    mutator.finish_cycle();
    assert_table(&mutator, &table);
    assert_eq!(lab.pauses(PauseKind::Full), 0);
}

#[test]
fn floating_garbage_is_measured_and_freed_by_the_next_cycle() {
    let (lab, mut mutator) = Stepped::new("cms", &[SMALL_HEAP, BY_HAND, &["-XX:+CMSMeasureFloatingGarbage"]]);
    let table = lab.table(&mut mutator, 1024);
    mutator.collect(Goal::Cycle);
    lab.step_past(&mut mutator, "Mark");
    (0..512).for_each(|index| mutator.store(mutator.get(&table), index, None));
    mutator.finish_cycle();
    assert_eq!((lab.counter("bytes of floating garbage"), lab.counter("bytes swept")), (12 << 10, 0));
    run_cycle(&mut mutator);
    assert_eq!(lab.counter("bytes swept"), 12 << 10);
    assert_eq!(
        lab.lines("gc,sweep"),
        ["Floating garbage: 12K of 28K marked", "Floating garbage: 0K of 16K marked"]
    );
}

#[test]
fn a_large_object_that_fits_no_free_span_stays_young() {
    let (lab, mut mutator, _table) = perforated();
    let arrays: Vec<_> = (0..2).map(|_| mutator.allocate_array(lab.bytes, 12_000).unwrap()).collect();
    mutator.collect(Goal::Young);
    assert_eq!((lab.counter("promotion failures"), lab.pauses(PauseKind::Full)), (0, 0));
    assert!(lab.used(SpaceRole::Survivor) > 12_000 && mutator.length(mutator.get(&arrays[1])) == 12_000);
}
