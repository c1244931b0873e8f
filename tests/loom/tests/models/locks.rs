//! Races of the lock protocol. A lost wake-up is a deadlock, which loom reports.

use std::time::Duration;

use crate::Woken;
use crate::lock_host::{OBJECT, Thread, model};
use crate::protocol::bias::Remedy;
use crate::protocol::mark::Mark;
use crate::protocol::parker::{INTERRUPT, PERMIT};
use crate::protocol::{Host, fast, hash, slow};

const BIASED: Mark = Mark::Biased { thread: 1, epoch: 1 };
const HASHED: Mark = Mark::Unlocked { hash: 77 };

fn increment(thread: &Thread) {
    thread.locked(|| thread.add(1));
}

fn increment_nested(thread: &Thread) {
    thread.locked(|| {
        thread.locked(|| thread.poll());
        assert!(fast::holds(thread, OBJECT));
        thread.add(1);
    });
}

/// Leaves the object with an idle monitor, unless another thread has it.
fn inflate(thread: &Thread) {
    thread.locked(|| assert_eq!(slow::wait(thread, OBJECT, Some(Duration::ZERO)), Ok(Woken::TimedOut)));
}

fn inflate_and_deflate(thread: &Thread) {
    inflate(thread);
    thread.sweep();
}

fn wait_for_field(thread: &Thread) {
    thread.locked(|| {
        if thread.scene.field.get() == 0 {
            assert_eq!(slow::wait(thread, OBJECT, None), Ok(Woken::Notified));
        }
        assert_ne!(thread.scene.field.get(), 0);
    });
}

fn set_and_notify(thread: &Thread) {
    thread.locked(|| {
        thread.add(1);
        slow::notify(thread, OBJECT, 1).unwrap();
    });
}

#[test]
fn revocation_against_entry_and_exit() {
    for remedy in [Remedy::Revoke, Remedy::BulkRebias, Remedy::BulkRevoke] {
        model(BIASED, remedy, &[increment_nested, increment], |field, _| assert_eq!(field, 2));
    }
}

#[test]
fn two_threads_claim_one_anonymous_bias() {
    let anonymous = Mark::Biased { thread: 0, epoch: 1 };
    model(anonymous, Remedy::Revoke, &[increment, increment], |field, _| assert_eq!(field, 2));
}

#[test]
fn inflation_against_unlock_and_recursion() {
    model(HASHED, Remedy::Revoke, &[increment_nested, increment], |field, mark| {
        assert_eq!((field, mark), (2, HASHED));
    });
}

#[test]
fn three_contenders_are_all_woken() {
    model(Mark::PLAIN, Remedy::Revoke, &[increment, increment, increment], |field, _| assert_eq!(field, 3));
}

#[test]
fn entry_against_deflation() {
    model(HASHED, Remedy::Revoke, &[inflate_and_deflate, increment], |field, mark| {
        assert_eq!((field, mark), (1, HASHED));
    });
}

#[test]
fn hashing_against_deflation() {
    let hasher = |thread: &Thread| thread.add(hash::assign(thread, OBJECT));
    const fn check(hash: u32, mark: Mark) {
        assert!(hash != 0 && matches!(mark, Mark::Unlocked { hash: kept } if kept == hash));
    }
    model(Mark::PLAIN, Remedy::Revoke, Vec::leak(vec![inflate_and_deflate, hasher]), check);
}

#[test]
fn a_displaced_hash_is_found_by_another_thread() {
    let hasher = |thread: &Thread| assert_eq!(hash::assign(thread, OBJECT), 77);
    model(HASHED, Remedy::Revoke, Vec::leak(vec![increment_nested, hasher]), |_, mark| {
        assert_eq!(mark, HASHED)
    });
}

#[test]
fn wait_against_notify() {
    for mark in [BIASED, HASHED] {
        model(mark, Remedy::Revoke, &[wait_for_field, set_and_notify], |field, _| assert_eq!(field, 1));
    }
}

#[test]
fn timeout_against_notify() {
    let waiter = |thread: &Thread| {
        thread.locked(|| {
            let before = thread.scene.field.get();
            let woken = slow::wait(thread, OBJECT, Some(Duration::ZERO)).unwrap();
            assert!(woken == Woken::TimedOut || (before, thread.scene.field.get()) == (0, 1));
            assert!(!thread.me().parker.is_raised(u32::MAX));
        });
    };
    model(Mark::PLAIN, Remedy::Revoke, Vec::leak(vec![waiter, set_and_notify]), |field, _| {
        assert_eq!(field, 1)
    });
}

#[test]
fn interrupt_against_wait_and_notify() {
    let waiter = |thread: &Thread| {
        thread.locked(|| {
            match slow::wait(thread, OBJECT, None).unwrap() {
                Woken::Notified => assert_eq!(thread.scene.field.get(), 1),
                woken => assert!(woken == Woken::Interrupted && thread.me().parker.take(INTERRUPT)),
            }
            assert!(!thread.me().parker.is_raised(!INTERRUPT));
        });
    };
    let interrupter = |thread: &Thread| {
        thread.scene.threads[0].0.parker.raise(INTERRUPT);
        set_and_notify(thread);
    };
    model(Mark::PLAIN, Remedy::Revoke, Vec::leak(vec![waiter, interrupter]), |field, _| assert_eq!(field, 1));
}

#[test]
fn an_heir_passes_the_wake_up_on() {
    let holder = |thread: &Thread| {
        thread.locked(|| {
            thread.scene.threads[1..].iter().for_each(|(other, _)| other.parker.raise(PERMIT));
            while thread.monitors().in_use() == 0 || thread.monitors().get(0).queue_lengths().0 < 2 {
                thread.poll();
                loom::thread::yield_now();
            }
        });
    };
    let latecomer = |thread: &Thread| {
        thread.me().parker.sleep(PERMIT, None);
        increment(thread);
    };
    model(Mark::PLAIN, Remedy::Revoke, Vec::leak(vec![holder, latecomer, latecomer]), |field, _| {
        assert_eq!(field, 2)
    });
}
