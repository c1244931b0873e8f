//! What only an incremental-update marking has to get right.

use gclab_core::{Goal, Mutator, SpaceRole, Weak};

use super::{BY_HAND, NODE_BYTES, Stepped, VERIFY, assert_table};

#[test]
fn a_remark_that_overflows_its_queues_misses_nothing_and_leaves_headers_alone() {
    let workers = ["-Xmx4m", "-XX:GCQueueSize=2", "-XX:ParallelGCThreads=3", "-XX:+WakeAllGCWorkers"];
    let (lab, mut mutator) = Stepped::new("cms", &[&workers, BY_HAND, VERIFY]);
    let table = lab.table(&mut mutator, 20_000);
    mutator.collect(Goal::Young);
    let handle = mutator.weak(mutator.get(&table));
    drop(table);
    mutator.collect(Goal::Cycle);
    lab.step_past(&mut mutator, "Mark");

    // The whole table comes back into view, too late for the concurrent marking.
    let table = mutator.local(mutator.upgrade(&handle).unwrap());
    let node = |mutator: &Mutator, index| mutator.local(mutator.load(mutator.get(&table), index).unwrap());
    let mut hashes = Vec::new();
    for index in 0..50 {
        let node = node(&mutator, index);
        mutator.lock(&node);
        hashes.push(mutator.identity_hash(&node));
    }
    let overflows = lab.counter("queue overflows");
    mutator.finish_cycle();
    assert!(lab.counter("queue overflows") > overflows);
    assert_table(&mutator, &table);
    for (index, hash) in hashes.into_iter().enumerate().rev() {
        let node = node(&mutator, index);
        assert_eq!(mutator.identity_hash(&node), hash);
        mutator.unlock(mutator.get(&node)).unwrap();
    }
}

/// A marking that has begun while only a weak handle led to an old node.
fn marking_without_an_old_node() -> (Stepped, Mutator, Weak) {
    let (lab, mut mutator) = Stepped::new("cms", &[&["-Xmx256k"], BY_HAND, VERIFY]);
    let old = lab.node(&mut mutator, 1);
    mutator.collect(Goal::Young);
    let handle = mutator.weak(mutator.get(&old));
    drop(old);
    mutator.collect(Goal::Cycle);
    (lab, mutator, handle)
}

#[test]
fn a_dead_young_object_keeps_no_old_one_alive() {
    let (lab, mut mutator, handle) = marking_without_an_old_node();
    let young = lab.node(&mut mutator, 2);
    mutator.store(mutator.get(&young), 0, mutator.upgrade(&handle));
    drop(young);
    mutator.finish_cycle();
    assert!(mutator.upgrade(&handle).is_none());
}

#[test]
fn a_dead_old_object_is_no_root_while_it_awaits_the_sweep() {
    let (lab, mut mutator, handle) = marking_without_an_old_node();
    let young = lab.node(&mut mutator, 2);
    mutator.store(mutator.upgrade(&handle).unwrap(), 0, Some(mutator.get(&young)));
    drop(young);
    assert!(!lab.step_towards_remark(&mut mutator, 1000));
    mutator.collect(Goal::Young);
    assert_eq!(lab.used(SpaceRole::Old), NODE_BYTES, "the young object was promoted");
}

#[test]
fn a_pass_rescans_an_object_that_has_joined_its_last_card() {
    for steps in 0..16 {
        let (lab, mut mutator) =
            Stepped::new("cms", &[&["-Xmx256k", "-XX:ParallelGCThreads=1"], BY_HAND, VERIFY]);
        let _table = lab.table(&mut mutator, 100);
        mutator.collect(Goal::Cycle);
        lab.step_past(&mut mutator, "Mark");
        mutator.step(0, 1);
        let newcomer = lab.node(&mut mutator, 1);
        mutator.collect(Goal::Young);
        lab.step_towards_remark(&mut mutator, steps);
        let young = lab.node(&mut mutator, 2);
        mutator.store(mutator.get(&newcomer), 0, Some(mutator.get(&young)));
        let handle = mutator.weak(mutator.get(&young));
        drop(young);
        mutator.finish_cycle();
        assert!(mutator.upgrade(&handle).is_some());
    }
}

#[test]
fn precleaning_leaves_the_remark_no_card() {
    let rescanned = |precleaning| {
        let (lab, mut mutator) = Stepped::new("cms", &[&["-Xmx4m", precleaning], BY_HAND, VERIFY]);
        let table = lab.table(&mut mutator, 12_800);
        mutator.collect(Goal::Cycle);
        mutator.copy(mutator.get(&table), 0, mutator.get(&table), 0, 12_800);
        mutator.finish_cycle();
        lab.counter("cards rescanned at remark")
    };
    assert_eq!(rescanned("-XX:+CMSPrecleaningEnabled"), 0);
    assert_eq!(rescanned("-XX:-CMSPrecleaningEnabled"), 101);
}
