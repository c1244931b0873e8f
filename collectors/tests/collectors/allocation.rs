//! Running out of memory, and not running out too soon.

use gclab_core::{Goal, MAX_ARRAY_LENGTH, OutOfMemory, Shape, Strength};

use crate::support::{Lab, assert_countdown};

#[test]
fn the_whole_heap_fills_before_it_is_out_of_memory_and_is_usable_afterwards() {
    for collector in ["serial", "parnew", "epsilon"] {
        let lab = Lab::new(collector, &["-Xmx256k"]);
        let mutator = &mut lab.runtime.attach();
        for _ in 0..if lab.runtime.collects() { 3 } else { 1 } {
            let holder = lab.countdown(mutator, 0);
            let nodes = (0..).take_while(|&value| lab.prepend(mutator, &holder, value).is_ok()).count();
            assert!(nodes * 24 > (256 << 10) * 98 / 100, "only {nodes} nodes fit");
            assert_eq!(lab.prepend(mutator, &holder, 0), Err(OutOfMemory::HeapSpace));
            assert_countdown(mutator, &holder, nodes as u64);
        }
    }
}

#[test]
fn an_object_may_take_all_that_is_free_in_both_generations() {
    Lab::each(&["-Xms64k", "-Xmx1m"], |lab, mutator| {
        let list = lab.countdown(mutator, 1000);
        let size = |object| mutator.heap().size_of(object);
        let node = mutator.load(mutator.get(&list), 0).unwrap();
        let free = (1 << 20) - 1000 * size(node.raw()) - size(mutator.get(&list).raw());
        for _ in 0..3 {
            assert_eq!(mutator.allocate_array(lab.bytes, free).err(), Some(OutOfMemory::HeapSpace));
            mutator.allocate_array(lab.bytes, free - 16).unwrap();
            lab.countdown(mutator, 5000);
        }
        assert_countdown(mutator, &list, 1000);
    });
}

#[test]
fn the_largest_arrays_fail_after_two_full_collections_at_most() {
    Lab::each(&["-Xmx1m"], |lab, mutator| {
        assert_eq!(mutator.allocate_array(lab.array, MAX_ARRAY_LENGTH).err(), Some(OutOfMemory::HeapSpace));
        assert!(lab.log.0.lock().len() <= 3);
        let list = lab.countdown(mutator, 20_000);
        assert_countdown(mutator, &list, 20_000);
    });
}

#[test]
fn soft_references_last_while_there_is_room_and_yield_before_memory_runs_out() {
    Lab::each(&["-Xmx8m", "-XX:SoftRefLRUPolicyMSPerMB=1000000"], |lab, mutator| {
        let shape = lab.runtime.define(&Shape::reference("soft", Strength::Soft, 0, 0)).unwrap();
        let (soft, cached) =
            (mutator.allocate(shape).unwrap(), mutator.allocate_array(lab.bytes, 5 << 20).unwrap());
        mutator.set_referent(mutator.get(&soft), mutator.get(&cached));
        drop(cached);
        mutator.collect(Goal::Full);
        mutator.collect(Goal::Full);
        assert!(!mutator.refers_to(mutator.get(&soft), None));
        mutator.allocate_array(lab.bytes, 5 << 20).unwrap();
        assert!(mutator.refers_to(mutator.get(&soft), None));
    });
}

#[test]
fn an_idle_soft_reference_is_cleared() {
    let lab = Lab::new("serial", &["-Xmx8m", "-XX:SoftRefLRUPolicyMSPerMB=0"]);
    let mutator = &mut lab.runtime.attach();
    let shape = lab.runtime.define(&Shape::reference("soft", Strength::Soft, 0, 0)).unwrap();
    let (soft, cached) = (mutator.allocate(shape).unwrap(), mutator.allocate(lab.node).unwrap());
    mutator.set_referent(mutator.get(&soft), mutator.get(&cached));
    drop(cached);
    std::thread::sleep(std::time::Duration::from_millis(2));
    mutator.collect(Goal::Full);
    assert!(!mutator.refers_to(mutator.get(&soft), None));
    mutator.collect(Goal::Full);
    assert!(mutator.refers_to(mutator.get(&soft), None));
}

#[test]
fn parallel_gives_up_on_a_heap_that_stays_nearly_full() {
    for (switch, expected) in [
        (&["-XX:GCTimeLimit=0", "-XX:GCHeapFreeLimit=20"][..], OutOfMemory::OverheadLimit),
        (&["-XX:-UseGCOverheadLimit"], OutOfMemory::HeapSpace),
    ] {
        let lab = Lab::new("parallel", &[&["-Xmx1m"], switch].concat());
        let mutator = &mut lab.runtime.attach();
        let holder = lab.countdown(mutator, 0);
        let leak_slowly = |value| {
            mutator.allocate_array(lab.bytes, 100)?;
            lab.prepend(mutator, &holder, value)
        };
        assert_eq!((0..).try_for_each(leak_slowly), Err(expected));
    }
}
