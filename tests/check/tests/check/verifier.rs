//! The heap verifier against heaps that are damaged by hand.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gclab_core::*;

use crate::faults::copier::{self, Fault};

/// The address of each node of a list that a global handle holds.
type List<'a> = &'a [ObjRef];

/// What the verifier says after `damage` to a list of 30 nodes, or `None` if it is content.
fn complaint(flag: &str, damage: impl FnOnce(&mut Mutator, List<'_>)) -> Option<String> {
    let runtime = Runtime::new(&copier::spec("copier", Fault::None), &["-Xmx64k", flag]).unwrap();
    let (shape, mut mutator) = (runtime.define(&Shape::record("Node", 1, 2)).unwrap(), runtime.attach());
    let nodes: Vec<_> = (0..30).map(|_| mutator.allocate(shape).unwrap()).collect();
    nodes.windows(2).for_each(|pair| mutator.store(mutator.get(&pair[0]), 0, Some(mutator.get(&pair[1]))));
    let _head = mutator.global(mutator.get(&nodes[0]));
    let list: Vec<_> = nodes.into_iter().map(|node| mutator.get(&node).raw()).collect();
    let result = catch_unwind(AssertUnwindSafe(|| {
        damage(&mut mutator, &list);
        mutator.collect(Goal::Full);
    }));
    result.err().map(|panic| *panic.downcast().unwrap())
}

fn before(damage: impl FnOnce(Heap<'_>, List<'_>)) -> String {
    complaint("-XX:+VerifyBeforeGC", |mutator, list| damage(mutator.heap(), list)).unwrap()
}

fn next(node: ObjRef) -> Address {
    node.address() + WORD
}

#[test]
fn a_sound_heap_passes() {
    assert_eq!(
        ["-XX:+VerifyBeforeGC", "-XX:+VerifyAfterGC"].map(|flag| complaint(flag, |_, _| ())),
        [None, None]
    );
}

#[test]
fn a_fault_names_the_child_the_field_the_parent_and_the_path() {
    assert_eq!(
        before(|heap, list| heap.set_header(list[2], heap.header(list[2]).with_pinned(true))),
        "VerifyBeforeGC failed: Node@0x10040, in the field at offset 8 of Node@0x10020, is still pinned\n  \
         path: a global handle -> Node@0x10000, the field at offset 8 -> Node@0x10020, the field at offset 8"
    );
    let long = before(|heap, list| heap.set_header(list[29], Header(0)));
    assert!(long.contains(" -> (14 more) -> "), "{long}");
}

#[test]
fn each_kind_of_damage_is_told_apart() {
    type Damage = fn(Heap<'_>, List<'_>);
    let damages: [(Damage, &str); 8] = [
        (|heap, list| heap.set_header(list[3], Header(0)), "is no object"),
        (
            |heap, list| heap.set_header(list[3], heap.header(list[3]).forwarded_to(list[9])),
            "is a stale copy",
        ),
        (|heap, list| heap.fill(Span::sized(list[3].address(), 32)), "overwritten by a filler"),
        (|heap, list| heap.memory().fill(Span::sized(list[3].address(), 32), POISON), "has been freed"),
        (|heap, list| heap.memory().fill(Span::sized(next(list[3]), WORD), POISON), "is poison"),
        (|heap, list| heap.store(next(list[3]), Some(ObjRef::at(heap.span().end))), "outside the heap"),
        (|heap, list| plant(heap, list, heap.span().end - WORD), "runs past the end"),
        (|heap, list| plant(heap, list, list[29].address() + 3 * WORD), "lies inside Node@0x103a0"),
    ];
    for (damage, words) in damages {
        let complaint = before(damage);
        assert!(complaint.contains(words), "{complaint}");
    }
}

/// Makes up a node at `address`, at the end of the list.
fn plant(heap: Heap<'_>, list: List<'_>, address: Address) {
    heap.set_header(ObjRef::at(address), heap.header(list[0]));
    heap.store(next(list[29]), Some(ObjRef::at(address)));
}

#[test]
fn verification_poisons_what_is_freed() {
    let complaint = complaint("-XX:+VerifyBeforeGC", |mutator, list| {
        mutator.collect(Goal::Full);
        std::mem::forget(mutator.global(mutator.adopt(list[0])));
    });
    assert!(complaint.unwrap().contains("@0x10000, in a global handle, has been freed"));
}

#[test]
fn a_marking_is_audited_only_when_asked() {
    let audit = |mutator: &mut Mutator, list: List<'_>| {
        mutator.stop_the_world("Remark", |world| world.verify_marking(|object| object != list[1]));
    };
    assert_eq!(complaint("-XX:+VerifyAfterGC", audit), None);
    let complaint = complaint("-XX:+VerifyDuringGC", audit).unwrap();
    assert!(complaint.starts_with(
        "VerifyDuringGC failed: Node@0x10020, in the field at offset 8 of Node@0x10000, is not marked"
    ));
}
