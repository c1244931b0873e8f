//! The safepoint protocol. Loom fails a model in which two accesses to `heap` are not ordered.

use std::iter::once;
use std::rc::Rc;

use loom::cell::Cell;

use crate::safepoint::{Gate, Rendezvous};

fn stops_against(mutator: fn(&Rendezvous, &Gate, &Cell<u32>)) {
    crate::explore(4, move || {
        let shared = Rc::new((Rendezvous::new(), Gate::safe(), Cell::new(0)));
        let other = shared.clone();
        let thread = loom::thread::spawn(move || mutator(&other.0, &other.1, &other.2));
        let (rendezvous, gate, heap) = &*shared;
        for _ in 0..2 {
            rendezvous.stop(once(gate));
            heap.set(heap.get() + 10);
            rendezvous.resume(once(gate));
            rendezvous.wake();
        }
        thread.join().unwrap();
        assert_eq!(heap.get(), 22);
    });
}

#[test]
fn back_to_back_stops_exclude_a_thread_that_blocks() {
    stops_against(|rendezvous, gate, heap| {
        for _ in 0..2 {
            rendezvous.leave_safe(gate);
            heap.set(heap.get() + 1);
            rendezvous.enter_safe(gate);
        }
    });
}

#[test]
fn back_to_back_stops_exclude_a_thread_that_polls() {
    stops_against(|rendezvous, gate, heap| {
        rendezvous.leave_safe(gate);
        heap.set(heap.get() + 1);
        if gate.is_stop_requested() {
            rendezvous.enter_safe(gate);
            rendezvous.leave_safe(gate);
        }
        heap.set(heap.get() + 1);
        rendezvous.enter_safe(gate);
    });
}

#[test]
fn a_stop_that_is_withdrawn_leaves_the_next_one_exact() {
    crate::explore(4, || {
        let shared = Rc::new((Rendezvous::new(), Gate::safe(), Cell::new(0)));
        let other = shared.clone();
        let thread = loom::thread::spawn(move || {
            let (rendezvous, gate, heap) = &*other;
            for _ in 0..2 {
                rendezvous.leave_safe(gate);
                heap.set(heap.get() + 1);
                rendezvous.enter_safe(gate);
            }
        });
        let (rendezvous, gate, heap) = &*shared;
        let mut expected = 2;
        for patience in [Some(std::time::Duration::ZERO), None] {
            if rendezvous.stop_within(once(gate), patience) {
                heap.set(heap.get() + 10);
                expected += 10;
            }
            rendezvous.resume(once(gate));
            rendezvous.wake();
        }
        thread.join().unwrap();
        assert!(expected > 2 && heap.get() == expected);
    });
}
