//! Moments that have broken production collectors, at every step of a cycle of Shenandoah, ZGC and Hush.

use gclab_core::{Goal, Local, MAX_ARRAY_LENGTH, Mutator, OutOfMemory, Shape};

use crate::stepped::{Stepped, VERIFY, assert_table, run_cycle};
use crate::support::assert_countdown;

/// Each is set to move all that it can.
const COLLECTORS: [(&str, &[&str]); 4] = [
    ("shenandoah", &["-XX:ShenandoahGarbageThreshold=0", "-XX:ShenandoahImmediateThreshold=100"]),
    ("shenandoah", &["-XX:ShenandoahGCMode=generational", "-XX:ShenandoahImmediateThreshold=100"]),
    ("zgc", &["-XX:ZFragmentationLimit=0", "-XX:ZYoungCompactionLimit=0"]),
    ("hush", &["-XX:HushGarbageThreshold=0", "-XX:HushImmediateThreshold=100"]),
];

fn each(options: &[&[&str]], test: impl Fn(&Stepped, &mut Mutator)) {
    for (collector, own) in COLLECTORS {
        let (lab, mut mutator) = Stepped::new(collector, &[&options.concat(), own]);
        test(&lab, &mut mutator);
    }
}

/// Builds a heap and starts a cycle; then `disturb`s it, finishes the cycle and `check`s it. That is repeated for every
/// step of the cycle.
fn at_every_step<Built, Kept>(
    build: impl Fn(&Stepped, &mut Mutator) -> Built,
    disturb: impl Fn(&mut Mutator, &Built) -> Kept,
    check: impl Fn(&Mutator, &Built, Kept),
) {
    for (collector, own) in COLLECTORS {
        for steps in 0.. {
            let (lab, mut mutator) =
                Stepped::new(collector, &[&["-Xmx256k", "-XX:GCQueueSize=2"], own, VERIFY]);
            let built = build(&lab, &mut mutator);
            mutator.collect(Goal::Cycle);
            (0..steps).for_each(|_| _ = mutator.step(0, 4));
            if lab.runtime.cycles().finished != 0 {
                assert!(steps > 10, "the cycle took {steps} steps");
                break;
            }
            let kept = disturb(&mut mutator, &built);
            mutator.finish_cycle();
            check(&mutator, &built, kept);
        }
    }
}

fn weakly_held(lab: &Stepped, mutator: &mut Mutator) -> (Local, Local) {
    let (reference, node) = (mutator.allocate(lab.weak).unwrap(), lab.node(mutator, 7));
    mutator.set_referent(mutator.get(&reference), mutator.get(&node));
    (reference, node)
}

#[test]
fn a_wide_graph_keeps_its_nodes_locks_and_hashes_when_tiny_queues_overflow() {
    at_every_step(
        |lab, mutator| lab.table(mutator, 40),
        |mutator, table| {
            let node = mutator.local(mutator.load(mutator.get(table), 33).unwrap());
            mutator.lock(&node);
            mutator.identity_hash(&node)
        },
        |mutator, table, hash| {
            assert_table(mutator, table);
            let node = mutator.load(mutator.get(table), 33).unwrap();
            assert!(mutator.holds_lock(node) && mutator.existing_hash(node) == Some(hash));
        },
    );
}

#[test]
fn an_object_survives_whose_only_edge_moves_to_a_local() {
    at_every_step(
        |lab, mutator| lab.table(mutator, 8),
        |mutator, table| {
            let taken = mutator.local(mutator.load(mutator.get(table), 7).unwrap());
            mutator.store(mutator.get(table), 7, None);
            taken
        },
        |mutator, _, node| assert_eq!(mutator.read(mutator.get(&node), 0), 7),
    );
}

#[test]
fn what_is_read_weakly_survives_and_what_reads_as_null_stays_so() {
    at_every_step(
        |lab, mutator| {
            let (reference, node) = (weakly_held(lab, mutator).0, lab.node(mutator, 7));
            let class = lab.runtime.define(&Shape::record("class", 0, 0).unloadable()).unwrap();
            let mirror = lab.node(mutator, 7);
            mutator.set_anchor(class, mutator.get(&mirror));
            (reference, mutator.weak(mutator.get(&node)), class)
        },
        |mutator, (reference, handle, class)| {
            [mutator.referent(mutator.get(reference)), mutator.upgrade(handle), mutator.anchor(*class)]
                .map(|read| read.map(|node| mutator.local(node)))
        },
        |mutator, (reference, handle, class), kept| {
            let now =
                [mutator.referent(mutator.get(reference)), mutator.upgrade(handle), mutator.anchor(*class)];
            for (now, kept) in now.into_iter().zip(&kept) {
                assert!(now == kept.as_ref().map(|node| mutator.get(node)));
                assert!(now.is_none_or(|node| mutator.read(node, 0) == 7));
            }
        },
    );
}

#[test]
fn a_referent_that_is_cleared_in_mid_cycle_dies_in_that_cycle() {
    at_every_step(
        |lab, mutator| {
            let (reference, node) = weakly_held(lab, mutator);
            (reference, mutator.weak(mutator.get(&node)))
        },
        |mutator, (reference, _)| mutator.clear_referent(mutator.get(reference)),
        |mutator, (_, handle), ()| assert!(mutator.upgrade(handle).is_none()),
    );
}

#[test]
fn a_reference_that_only_the_pending_list_reaches_is_marked() {
    each(&[&["-Xmx256k"], VERIFY], |lab, mutator| {
        let reference = weakly_held(lab, mutator).0;
        run_cycle(mutator);
        let handle = mutator.weak(mutator.get(&reference));
        drop(reference);
        run_cycle(mutator);
        let pending = mutator.take_pending().unwrap();
        assert!(mutator.upgrade(&handle) == Some(pending) && mutator.refers_to(pending, None));
    });
}

#[test]
fn a_list_of_ten_million_nodes_needs_no_stack() {
    each(&[&["-Xmx1g", "-Xms1g"]], |lab, mutator| {
        let list = lab.countdown(mutator, 10_000_000);
        run_cycle(mutator);
        assert_countdown(mutator, &list, 10_000_000);
    });
}

#[test]
fn a_huge_old_array_keeps_young_objects_wherever_it_holds_them() {
    each(&[&["-Xms32m", "-Xmx32m"]], |lab, mutator| {
        let table = lab.table(mutator, 200_000);
        mutator.collect(Goal::Full);
        for stride in [1, 127, 128, 70_001] {
            (0..200_000).rev().step_by(stride).for_each(|index| lab.replace(mutator, &table, index));
            for _ in 0..2 {
                mutator.collect(Goal::Young);
                mutator.finish_cycle();
            }
            assert_table(mutator, &table);
        }
    });
}

#[test]
fn an_array_too_long_to_mark_at_once_keeps_its_first_and_last_elements() {
    const LENGTH: usize = 1_400_000;
    each(&[&["-Xms64m", "-Xmx64m"], VERIFY], |lab, mutator| {
        let table = mutator.allocate_array(lab.array, LENGTH).unwrap();
        let indices = [0, 300_000, 700_001, LENGTH - 1];
        for _ in 0..3 {
            indices.into_iter().for_each(|index| lab.replace(mutator, &table, index));
            run_cycle(mutator);
            let held = indices
                .map(|index| mutator.read(mutator.load(mutator.get(&table), index).unwrap(), 0) as usize);
            assert_eq!(held, indices);
        }
    });
}

#[test]
fn a_full_heap_and_the_largest_array_are_refused_and_allocation_goes_on() {
    each(&[&["-Xmx1m"]], |lab, mutator| {
        for _ in 0..3 {
            let largest = mutator.allocate_array(lab.array, MAX_ARRAY_LENGTH);
            assert_eq!(largest.err(), Some(OutOfMemory::HeapSpace));
            let holder = lab.countdown(mutator, 0);
            let nodes = (0..).take_while(|&value| lab.prepend(mutator, &holder, value).is_ok()).count();
            assert!(nodes * 32 > (1 << 20) * 95 / 100, "only {nodes} nodes fit");
            assert_countdown(mutator, &holder, nodes as u64);
        }
    });
}
