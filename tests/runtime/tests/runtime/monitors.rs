//! Contention, waiting, interrupts and deflation.

use std::sync::OnceLock;
use std::time::Duration;

use gclab_core::{Activity, Goal, LockState, Mutator, ThreadHandle, Woken};
use gclab_runtime_tests::{add, beside, new, shared, soak};

use crate::{everywhere, start, state, until};

#[test]
fn sixty_four_threads_lose_no_update() {
    for spec in gclab_collectors::registry().specs() {
        for options in [&[][..], &["-XX:-UseCompressedOops", "-XX:-UseBiasedLocking"]] {
            assert!(soak(spec, options, Duration::ZERO).0 > 0);
        }
    }
}

#[test]
fn a_wait_outlasts_moves_and_shows_in_a_thread_dump() {
    everywhere(|m, shape| {
        let (cell, outer, thread) = (shared(m, shape), shared(m, shape), OnceLock::new());
        let waiter = |m: &mut Mutator, _| {
            thread.get_or_init(|| m.thread());
            [&outer, &cell, &cell].into_iter().for_each(|object| m.lock(object));
            assert_eq!(m.wait(&cell, None), Ok(Woken::Notified));
            assert_eq!(m.held_locks(), [m.get(&outer), m.get(&cell), m.get(&cell)]);
            assert_eq!(add(m, &cell, 0), 5);
        };
        beside(m, 1, waiter, |m| {
            until(m, |_| thread.get().is_some_and(|thread| thread.activity() == Activity::Waiting));
            [Goal::Young, Goal::Cycle, Goal::Full].into_iter().for_each(|goal| m.collect(goal));
            let thread = thread.get().unwrap();
            m.synchronized(&cell, |m| {
                let dump = m.inspect_stopped("Dump", |world, m| {
                    let now = |handle: &dyn gclab_core::Handle| Some(handle.object(m));
                    assert_eq!(thread.awaited_lock(world), now(&cell));
                    thread.held_locks(world) == [now(&outer).unwrap()]
                });
                assert!(dump);
                m.notify(&cell).unwrap();
                assert_eq!(thread.activity(), Activity::Blocked);
                m.collect(Goal::Full);
                add(m, &cell, 5);
            });
        });
        assert_eq!(thread.get().unwrap().activity(), Activity::Detached);
    });
}

#[test]
fn notify_wakes_one_and_notify_all_the_rest() {
    start(&[], |m, shape| {
        let cell = shared(m, shape);
        let waiter = |m: &mut Mutator, _| {
            assert_eq!(m.synchronized(&cell, |m| m.wait(&cell, Some(Duration::MAX))), Ok(Woken::Notified));
        };
        let waiting = |waiting| LockState::Heavyweight { owner: None, entering: 0, waiting };
        beside(m, 5, waiter, |m| {
            until(m, |m| state(m, &cell) == waiting(5));
            m.synchronized(&cell, |m| m.notify(&cell)).unwrap();
            until(m, |m| state(m, &cell) == waiting(4));
            m.synchronized(&cell, |m| m.notify_all(&cell)).unwrap();
        });
    });
}

#[test]
fn an_interrupt_ends_wait_sleep_and_park_and_stays_until_taken() {
    start(&[], |m, shape| {
        let (cell, me): (_, ThreadHandle) = (new(m, shape), m.thread());
        m.lock(&cell);
        for activity in [Activity::Waiting, Activity::Sleeping, Activity::Parked] {
            let interrupter = |m: &mut Mutator, _| {
                until(m, |_| me.activity() == activity);
                me.interrupt();
            };
            beside(m, 1, interrupter, |m| match activity {
                Activity::Waiting => assert_eq!(m.wait(&cell, None), Ok(Woken::Interrupted)),
                Activity::Sleeping => assert_eq!(m.sleep(Duration::MAX), Woken::Interrupted),
                _ => m.park(None),
            });
            assert_eq!(m.wait(&cell, None), Ok(Woken::Interrupted));
            assert!(m.take_interrupt() && !m.take_interrupt());
        }
        me.unpark();
        assert_eq!(m.wait(&cell, Some(Duration::from_millis(1))), Ok(Woken::TimedOut));
        m.park(None);
    });
}

#[test]
fn idle_monitors_deflate_and_keep_nothing_alive() {
    everywhere(|m, shape| {
        let inflate = |m: &mut Mutator| {
            let cell = new(m, shape);
            (m.synchronized(&cell, |m| m.identity_hash(&cell)), cell)
        };
        let cells: Vec<_> = (0..5000).map(|_| inflate(m)).collect();
        assert!((2..=1024).contains(&m.runtime().statistics().locks.peak_monitors));
        assert!(cells.iter().all(|(hash, cell)| m.identity_hash(cell) == *hash));
        let (_, last) = inflate(m);
        let weak = m.weak(m.get(&last));
        drop(last);
        m.collect(Goal::Full);
        assert_eq!(weak.is_cleared(), m.runtime().collects());
        until(m, |m| {
            (0..100).for_each(|_| _ = new(m, shape));
            m.runtime().statistics().locks.monitors == 0
        });
    });
}
