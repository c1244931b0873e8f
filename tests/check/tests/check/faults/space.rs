//! Faults that waste memory, and harm no program.

use super::*;

/// A failure of space does not end a check, so each of these runs all its cases.
const CASES: u64 = 60;

fn assert_wasteful(spec: CollectorSpec, words: &str) {
    let failure = caught_within(CASES, Check::new(spec));
    assert_eq!(failure.rule, Rule::Space);
    assert!(failure.fault.contains(words) && failure.to_string().contains("FAILED a rule of space"));
}

#[test]
fn leak() {
    assert_wasteful(copier(Fault::Leak), "memory leaks");
}

#[test]
fn early_out_of_memory() {
    assert_wasteful(copier(Fault::EarlyOutOfMemory), "failed with \"Java heap space\"");
}

#[test]
fn weak_references_are_strong() {
    assert_wasteful(copier(Fault::WeakReferencesAreStrong), "is garbage");
}

#[test]
fn soft_references_never_clear() {
    assert_wasteful(copier(Fault::SoftReferencesNeverClear), "is garbage");
}

#[test]
fn garbage_floats_for_ever() {
    // Only one case in six runs two cycles.
    let failure = caught_within(5 * CASES, Check::new(wrapper::spec(built_in("cms"), Mistake::NoCycles)));
    assert!(failure.rule == Rule::Space && failure.fault.contains("after two concurrent cycles"));
}

#[test]
fn lines_that_are_not_declared() {
    let undeclared = crate::parts::lines::spec().with_granularity(|_| gclab_core::Granularity::default());
    assert_wasteful(undeclared, "bytes");
}

#[test]
fn a_leak_hides_no_lost_object() {
    let failure = caught(Check::new(copier(Fault::LeakAndSkippedFarFields)));
    assert_eq!(failure.rule, Rule::Safety);
    let earlier = caught_within(failure.seed, Check::new(copier(Fault::Leak)));
    assert_eq!(earlier.rule, Rule::Space);
}
