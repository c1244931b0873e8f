//! Faults in collectors that scan roots, move objects and process references beside the mutators.

use super::*;
use crate::parts::{lines, snapshot};

/// A case has three threads, and a step serves the handshake of at least one.
const HANDSHAKE_STEPS: usize = 3;

fn baker(mistake: Mistake) -> CollectorSpec {
    wrapper::spec(crate::baker::spec(), mistake)
}

fn baker_missing(misses: fn(&Context<'_>) -> bool) -> CollectorSpec {
    baker(Mistake::Misses(misses))
}

fn snapshot_missing(misses: fn(&Context<'_>) -> bool) -> CollectorSpec {
    wrapper::spec(snapshot::spec(), Mistake::Misses(misses))
}

/// Once the handshake is over, the only roots of threads that a step comes to are frames behind a watermark.
fn is_old_frame(at: &Context<'_>) -> bool {
    at.call == Call::ThreadRoot && at.step.is_some_and(|step| step > HANDSHAKE_STEPS)
}

/// The first step after the pause serves the handshakes of threads that are blocked.
fn is_by_proxy(at: &Context<'_>) -> bool {
    at.call == Call::ThreadRoot && at.step == Some(1)
}

faults! {
    missed_root_barrier: baker_missing(|at| is_by_mutator(at, Call::ReadRoot)) => LOST;
    missed_field_barrier: baker_missing(|at| is_by_mutator(at, Call::ReadField)) => LOST;
    no_healing: baker_missing(|at| at.call == Call::HealRoot) => LOST;
    lost_flush: baker_missing(|at| at.call == Call::Flush) => LOST;
    moved_pinned_object: baker(Mistake::IgnoresPins) => &["has moved while pinned"];
    pinned_object_moved_in_a_pause: wrapper::spec(lines::spec(), Mistake::IgnoresPins) => &["has moved while pinned"];
    resurrected_referent: baker(Mistake::ResurrectsReferents) => LOST;
    no_keep_alive_with_lazy_roots: snapshot_missing(|at| is_by_mutator(at, Call::KeepAlive)) => LOST;
}

fn assert_caught_with_step(spec: CollectorSpec, words: &str) {
    let failure = caught(Check::new(spec));
    assert_eq!(failure.rule, Rule::Safety);
    assert!(failure.steps.unwrap().iter().any(|step| step.contains(words)));
}

#[test]
fn skipped_frame() {
    assert_caught_with_step(baker_missing(is_old_frame), "frame");
    assert_caught_with_step(snapshot_missing(is_old_frame), "frame");
}

#[test]
fn lost_handshake() {
    assert_caught_with_step(baker_missing(is_by_proxy), "switch to thread");
    assert_caught_with_step(snapshot_missing(is_by_proxy), "switch to thread");
}

#[test]
fn stress_finds_a_moved_pinned_object() {
    let result = Check::new(baker(Mistake::IgnoresPins)).stress(3, Duration::from_secs(60));
    let is_found =
        matches!(&result, Err(CheckError::Failed(failure)) if failure.fault.contains("while pinned"));
    assert!(is_found, "{result:?}");
}
