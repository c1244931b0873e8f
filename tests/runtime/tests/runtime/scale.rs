//! Many threads, deep locks, and safepoints under load.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gclab_core::{Goal, Mutator};
use gclab_runtime_tests::{add, beside, new, shared};

use crate::{as_another, everywhere, start};

#[test]
fn locks_nest_deeply_keep_their_objects_alive_and_unlock_in_any_order() {
    start(&[], |m, shape| {
        for index in 0..120_000 {
            let cell = new(m, shape);
            m.lock(&cell);
            add(m, &cell, index);
        }
        m.collect(Goal::Full);
        let held = m.held_locks();
        assert!(held.iter().map(|&cell| m.read(cell, 0)).eq(0..120_000));
        held[..10].iter().chain(held[10..].iter().rev()).for_each(|&cell| m.unlock(cell).unwrap());
        assert!(m.held_locks().is_empty());
    });
}

#[test]
fn short_threads_reuse_one_number() {
    start(&[], |m, shape| {
        let cell = shared(m, shape);
        for _ in 0..100_000 {
            let number =
                as_another(m, |m| m.synchronized(&cell, |m| (add(m, &cell, 1), m.thread().number()).1));
            assert_eq!(number, 2);
        }
        assert_eq!(add(m, &cell, 0), 100_000);
    });
}

#[test]
fn ten_thousand_threads_wait_on_one_object() {
    const THREADS: u64 = 10_001;
    start(&[], |m, shape| {
        let cell = shared(m, shape);
        let arrive = |m: &mut Mutator, _| {
            m.lock(&cell);
            if add(m, &cell, 1) < THREADS {
                m.wait(&cell, None).unwrap();
            } else {
                m.collect(Goal::Full);
                m.notify_all(&cell).unwrap();
            }
            add(m, &cell, 1);
        };
        beside(m, THREADS as usize, arrive, |_| ());
        assert_eq!(add(m, &cell, 0), 2 * THREADS);
    });
}

#[test]
fn back_to_back_collections_stop_spinning_threads_and_starve_none() {
    everywhere(|m, shape| {
        let done = [(); 4].map(|()| AtomicBool::new(false));
        let spin = |m: &mut Mutator, index: usize| {
            let cell = new(m, shape);
            (0..10).for_each(|_| (add(m, &cell, 1), m.collect(Goal::Young)).1);
            done[index].store(true, Relaxed);
            while !done.iter().all(|done| done.load(Relaxed)) {
                m.poll();
            }
            assert_eq!(add(m, &cell, 0), 10);
        };
        beside(m, done.len(), spin, |_| ());
    });
}
