//! Graphs and moments that have broken the tracing of production collectors.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Goal, Local, Mutator, PauseKind, SpaceRole};

use crate::stepped::Stepped;
use crate::support::{Lab, assert_countdown};

/// An array whose element `i` is a node that holds `i`.
fn numbered(lab: &Lab, mutator: &mut Mutator, length: usize) -> Local {
    let array = mutator.allocate_array(lab.array, length).unwrap();
    renumber(lab, mutator, &array, 0..length);
    array
}

fn renumber(lab: &Lab, mutator: &mut Mutator, array: &Local, indices: impl Iterator<Item = usize>) {
    for index in indices {
        let node = mutator.allocate(lab.node).unwrap();
        mutator.write(mutator.get(&node), 0, index as u64);
        mutator.store(mutator.get(array), index, Some(mutator.get(&node)));
    }
}

fn assert_numbered(mutator: &Mutator, array: &Local) {
    let array = mutator.get(array);
    for index in 0..mutator.length(array) {
        assert_eq!(mutator.read(mutator.load(array, index).unwrap(), 0), index as u64);
    }
}

fn element(mutator: &Mutator, array: &Local, index: usize) -> Local {
    mutator.local(mutator.load(mutator.get(array), index).unwrap())
}

#[test]
fn a_list_of_ten_million_nodes_needs_no_stack() {
    let lab = Lab::new("parallel", &["-Xmx400m", "-XX:ParallelGCThreads=2"]);
    let mutator = &mut lab.runtime.attach();
    let list = lab.countdown(mutator, 10_000_000);
    mutator.collect(Goal::Full);
    assert_countdown(mutator, &list, 10_000_000);
    assert_eq!(lab.counter("queue overflows"), 0);
}

#[test]
fn nothing_is_lost_when_tiny_queues_overflow() {
    Lab::each(&["-Xmx8m", "-XX:GCQueueSize=2"], |lab, mutator| {
        let array = numbered(lab, mutator, 20_000);
        for goal in [Goal::Young, Goal::Full] {
            let overflows = lab.counter("queue overflows");
            mutator.collect(goal);
            assert_numbered(mutator, &array);
            assert!(lab.counter("queue overflows") > overflows);
        }
    });
}

#[test]
fn locks_and_hashes_of_other_threads_outlast_overflowing_queues() {
    Lab::each(&["-Xmx2m", "-XX:GCQueueSize=2"], |lab, mutator| {
        let array = numbered(lab, mutator, 2000);
        let (shared, done) = (mutator.global(mutator.get(&array)), AtomicBool::new(false));
        let lock_and_hash = || {
            let mutator = &mut lab.runtime.attach();
            let (array, mut hashes) = (mutator.local(mutator.get(&shared)), vec![None; 2000]);
            for index in (0..2000).step_by(7).cycle().take_while(|_| !done.load(Relaxed)) {
                let node = element(mutator, &array, index);
                mutator.synchronized(&node, |mutator| {
                    let hash = mutator.identity_hash(&node);
                    mutator.allocate(lab.node).unwrap();
                    assert_eq!(hash, *hashes[index].get_or_insert(hash));
                    assert!(mutator.holds_lock(mutator.get(&node)));
                });
            }
        };
        std::thread::scope(|scope| {
            let threads = [scope.spawn(lock_and_hash), scope.spawn(lock_and_hash)];
            for goal in [Goal::Young, Goal::Young, Goal::Full].repeat(4) {
                mutator.blocking(|| std::thread::sleep(std::time::Duration::from_micros(300)));
                mutator.collect(goal);
            }
            done.store(true, Relaxed);
            mutator.blocking(|| threads.map(|thread| thread.join().unwrap()));
        });
        assert_numbered(mutator, &array);
    });
}

#[test]
fn workers_that_race_for_an_object_leave_one_whole_copy() {
    let lab = Lab::new("parnew", &["-Xms32m", "-Xmx32m", "-XX:ParallelGCThreads=4", "-XX:+WakeAllGCWorkers"]);
    let mutator = &mut lab.runtime.attach();
    for _ in 0..30 {
        let first = numbered(&lab, mutator, 10_000);
        let others = [(); 7].map(|()| mutator.duplicate(&first).unwrap());
        mutator.collect(Goal::Young);
        assert_numbered(mutator, &first);
        let place = |array, index| mutator.load(mutator.get(array), index).unwrap().raw();
        assert!(
            (0..10_000).all(|index| others.iter().all(|other| place(other, index) == place(&first, index)))
        );
    }
}

#[test]
fn a_promotion_failure_loses_no_object_lock_or_hash() {
    Lab::each(&["-Xmx1m", "-Xmn700k", "-XX:+VerifyAfterGC"], |lab, mutator| {
        let array = numbered(lab, mutator, 15_000);
        let chosen: Vec<_> = (0..15_000).step_by(100).map(|index| element(mutator, &array, index)).collect();
        let hashes: Vec<_> = chosen.iter().step_by(3).map(|node| mutator.identity_hash(node)).collect();
        chosen.iter().step_by(2).for_each(|node| mutator.lock(node));
        // Only roots come before the rest, so many of these are reached after the old generation is full.
        let chosen: Vec<_> = chosen.into_iter().map(|node| mutator.weak(mutator.get(&node))).collect();
        let ballast = mutator.allocate_array(lab.bytes, 40_000).unwrap();
        let mut rounds = 0..3;
        while lab.counter("promotion failures") == 0 && rounds.next().is_some() {
            mutator.collect(Goal::Young);
        }
        assert_eq!(lab.counter("promotion failures"), 1);
        assert_eq!(lab.log.0.lock().last().unwrap().kind, PauseKind::Full);
        assert_eq!(lab.notes("gc,promotion"), ["Promotion failed"]);

        assert_numbered(mutator, &array);
        assert_eq!(mutator.length(mutator.get(&ballast)), 40_000);
        let nodes = || chosen.iter().map(|weak| mutator.upgrade(weak).unwrap());
        assert!(nodes().step_by(3).map(|node| mutator.existing_hash(node).unwrap()).eq(hashes));
        nodes().step_by(2).for_each(|node| mutator.unlock(node).unwrap());
        assert!(mutator.held_locks().is_empty());
    });
}

#[test]
fn a_huge_old_array_keeps_young_objects_wherever_it_holds_them() {
    Lab::each(&["-Xms32m", "-Xmx32m"], |lab, mutator| {
        let dead_below = mutator.allocate_array(lab.bytes, 1000).unwrap();
        let array = numbered(lab, mutator, 200_000);
        mutator.collect(Goal::Full);
        for stride in [1, 127, 128, 70_001] {
            renumber(lab, mutator, &array, (0..200_000).rev().step_by(stride));
            mutator.collect(Goal::Young);
            mutator.collect(Goal::Young);
            assert_numbered(mutator, &array);
        }
        drop(dead_below);
        mutator.collect(Goal::Full);
        assert_numbered(mutator, &array);
    });
}

#[test]
fn an_empty_copy_at_the_end_of_the_heap_touches_no_card() {
    let lab =
        Lab::new("serial", &["-Xmx64k", "-XX:-UseTLAB", "-XX:-UseCompressedOops", "-XX:+VerifyAfterGC"]);
    let mutator = &mut lab.runtime.attach();
    let _all_else = mutator.allocate_array(lab.bytes, (64 << 10) - 32).unwrap();
    let last = mutator.allocate_array(lab.array, 0).unwrap();
    assert_eq!(mutator.get(&last).raw().address() + 16, mutator.heap().span().end);
    mutator.copy(mutator.get(&last), 0, mutator.get(&last), 0, 0);
    mutator.collect(Goal::Young);
    assert_eq!(lab.used(SpaceRole::Old), 64 << 10);
}

#[test]
fn objects_that_stay_in_place_follow_those_that_move() {
    Lab::each(&["-Xms4m", "-Xmx4m", "-XX:+VerifyAfterGC"], |lab, mutator| {
        let array = numbered(lab, mutator, 10_000);
        mutator.collect(Goal::Full);
        let place = mutator.get(&array).raw();
        for index in [9_999, 9_000, 5_000] {
            renumber(lab, mutator, &array, index..=index);
            mutator.collect(Goal::Full);
            assert_numbered(mutator, &array);
        }
        assert!(mutator.get(&array).raw() <= place);
    });
}

#[test]
fn the_few_elements_of_a_sparse_array_are_found_wherever_they_lie_in_a_cache_line() {
    for spec in gclab_collectors::registry().specs() {
        for width in ["-XX:+UseCompressedOops", "-XX:-UseCompressedOops"] {
            let (lab, mut mutator) = Stepped::of(spec, &[&["-Xmx4m", width]]);
            // A stride that is prime reaches every place in a line, and the lengths move the arrays' ends.
            let is_set = |index: usize, length: usize| index.is_multiple_of(67) || index == length - 1;
            let lengths = (1..40).chain([3000, 40_000]);
            let arrays: Vec<_> =
                lengths.map(|length| (mutator.allocate_array(lab.array, length).unwrap(), length)).collect();
            for goal in [Goal::Young, Goal::Full, Goal::Young, Goal::Cycle, Goal::Full] {
                for (array, length) in &arrays {
                    for index in (0..*length).filter(|&index| is_set(index, *length)) {
                        lab.replace(&mut mutator, array, index);
                    }
                }
                mutator.collect(goal);
                mutator.finish_cycle();
                for (array, length) in &arrays {
                    let value =
                        |index| mutator.load(mutator.get(array), index).map(|node| mutator.read(node, 0));
                    assert!(
                        (0..*length)
                            .all(|index| value(index) == is_set(index, *length).then_some(index as u64))
                    );
                }
            }
        }
    }
}
