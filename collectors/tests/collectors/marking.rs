//! What mutators may do in mid-mark, under each concurrent collector.

use gclab_core::{Goal, Local, Mutator, PauseKind, Shape};

use crate::stepped::{Stepped, VERIFY, run_cycle};

const COLLECTORS: [(&str, &[&str]); 2] = [("cms", crate::cms::BY_HAND), ("g1", crate::g1::BY_HAND)];

/// Builds a heap, tenures it and starts a cycle; then `disturb`s it, finishes the cycle and `check`s it.
/// That is repeated for every step of the marking, with and without a young collection after the disturbance.
fn at_every_step<Built, Kept>(
    build: impl Fn(&Stepped, &mut Mutator) -> Built,
    disturb: impl Fn(&Stepped, &mut Mutator, &Built) -> Kept,
    check: impl Fn(&Mutator, &Built, Kept),
) {
    for ((collector, by_hand), scavenges) in COLLECTORS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        for steps in 0.. {
            let (lab, mut mutator) =
                Stepped::new(collector, &[&["-Xmx256k", "-XX:ParallelGCThreads=1"], by_hand, VERIFY]);
            let _to_mark = lab.table(&mut mutator, 2);
            let built = build(&lab, &mut mutator);
            mutator.collect(Goal::Cycle);
            if !lab.step_towards_remark(&mut mutator, steps) {
                assert!(steps > 3, "the marking took {steps} steps");
                break;
            }
            let kept = disturb(&lab, &mut mutator, &built);
            if scavenges {
                mutator.collect(Goal::Young);
            }
            mutator.finish_cycle();
            assert_eq!((lab.pauses(PauseKind::Remark), lab.pauses(PauseKind::Full)), (1, 0));
            check(&mutator, &built, kept);
        }
    }
}

fn take(mutator: &Mutator, holder: &Local, index: usize) -> Local {
    let taken = mutator.local(mutator.load(mutator.get(holder), index).unwrap());
    mutator.store(mutator.get(holder), index, None);
    taken
}

#[test]
fn an_object_survives_whose_only_edge_moves_to_a_local() {
    at_every_step(
        |lab, mutator| lab.table(mutator, 8),
        |_, mutator, table| take(mutator, table, 7),
        |mutator, _, node| assert_eq!(mutator.read(mutator.get(&node), 0), 7),
    );
}

#[test]
fn an_object_survives_whose_only_edge_moves_to_a_scanned_object() {
    for (from, to) in [(0, 1), (1, 0)] {
        for through_young in [false, true] {
            at_every_step(
                |lab, mutator| [lab.table(mutator, 4), lab.table(mutator, 4)],
                |lab, mutator, tables| {
                    let mut moved = take(mutator, &tables[from], 3);
                    if through_young {
                        let link = lab.node(mutator, 9);
                        mutator.store(mutator.get(&link), 0, Some(mutator.get(&moved)));
                        moved = link;
                    }
                    mutator.store(mutator.get(&tables[to]), 0, Some(mutator.get(&moved)));
                },
                |mutator, tables, ()| {
                    let first = mutator.load(mutator.get(&tables[to]), 0).unwrap();
                    assert_eq!(mutator.read(mutator.load(first, 0).unwrap_or(first), 0), 3);
                },
            );
        }
    }
}

/// A weak reference to a node that holds `value`, and the node.
fn weakly_held(lab: &Stepped, mutator: &mut Mutator, value: u64) -> (Local, Local) {
    let (reference, node) = (mutator.allocate(lab.weak).unwrap(), lab.node(mutator, value));
    mutator.set_referent(mutator.get(&reference), mutator.get(&node));
    (reference, node)
}

#[test]
fn what_is_read_from_a_weak_reference_or_handle_survives() {
    at_every_step(
        |lab, mutator| {
            let ((reference, referent), node) = (weakly_held(lab, mutator, 1), lab.node(mutator, 2));
            let handle = mutator.weak(mutator.get(&node));
            mutator.collect(Goal::Young);
            drop((referent, node));
            (reference, handle)
        },
        |_, mutator, (reference, handle)| {
            [mutator.referent(mutator.get(reference)), mutator.upgrade(handle)]
                .map(|read| mutator.local(read.unwrap()))
        },
        |mutator, (reference, handle), kept| {
            assert_eq!(kept.each_ref().map(|node| mutator.read(mutator.get(node), 0)), [1, 2]);
            assert!(mutator.referent(mutator.get(reference)).is_some() && mutator.upgrade(handle).is_some());
        },
    );
}

#[test]
fn a_referent_that_is_cleared_in_mid_mark_dies_in_that_cycle() {
    at_every_step(
        |lab, mutator| {
            let (reference, node) = weakly_held(lab, mutator, 1);
            mutator.collect(Goal::Young);
            (reference, mutator.weak(mutator.get(&node)))
        },
        |_, mutator, (reference, _)| mutator.clear_referent(mutator.get(reference)),
        |mutator, (_, handle), ()| assert!(mutator.upgrade(handle).is_none() && !mutator.has_pending()),
    );
}

#[test]
fn a_reference_that_only_the_pending_list_reaches_is_marked() {
    for (collector, by_hand) in COLLECTORS {
        let (lab, mut mutator) = Stepped::new(collector, &[&["-Xmx256k"], by_hand, VERIFY]);
        let (reference, node) = weakly_held(&lab, &mut mutator, 1);
        mutator.collect(Goal::Young);
        drop(node);
        run_cycle(&mut mutator);
        let handle = mutator.weak(mutator.get(&reference));
        drop(reference);
        run_cycle(&mut mutator);
        let pending = mutator.take_pending().unwrap();
        assert!(mutator.upgrade(&handle) == Some(pending) && mutator.refers_to(pending, None));
    }
}

#[test]
fn a_class_is_unloaded_at_the_remark_unless_it_is_looked_up_again() {
    at_every_step(
        |lab, mutator| {
            let classes = ["used", "unused"].map(|name| Shape::record(name, 0, 0).unloadable());
            let classes = classes.map(|shape| lab.runtime.define(&shape).unwrap());
            for class in classes {
                let mirror = lab.node(mutator, 5);
                mutator.set_anchor(class, mutator.get(&mirror));
            }
            (classes, lab.table(mutator, 4))
        },
        |_, mutator, ([used, _], _)| mutator.local(mutator.anchor(*used).unwrap()),
        |mutator, (classes, _), _| {
            assert_eq!(classes.map(|class| mutator.anchor(class).is_some()), [true, false])
        },
    );
}

#[test]
fn an_old_instance_keeps_a_young_anchor() {
    at_every_step(
        |lab, mutator| {
            let class = lab.runtime.define(&Shape::record("class", 0, 0).unloadable()).unwrap();
            (class, mutator.allocate(class).unwrap(), lab.table(mutator, 4))
        },
        |lab, mutator, (class, ..)| {
            let mirror = lab.node(mutator, 5);
            mutator.set_anchor(*class, mutator.get(&mirror));
        },
        |mutator, (class, ..), ()| assert_eq!(mutator.read(mutator.anchor(*class).unwrap(), 0), 5),
    );
}
