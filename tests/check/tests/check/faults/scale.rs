//! Faults that show only in a large heap or a long run. A check of the default 1000 cases must find them.

use super::*;

fn caught_by_default(fault: Fault) -> Failure {
    caught_within(1000, Check::new(copier(fault)))
}

#[test]
fn a_fault_above_four_megabytes() {
    let failure = caught_by_default(Fault::NarrowCopyLength);
    assert!(failure.fault.contains("is damaged") && failure.fault.contains("last seen @0x"));
}

#[test]
fn a_fault_after_hundreds_of_collections() {
    let failure = caught_by_default(Fault::WrappingEpoch);
    // The verifier finds it before the collection is counted, and the model after.
    assert!((255..=256).contains(&failure.collections));
    assert!(failure.to_string().contains(&format!("FAILED after {} collections", failure.collections)));
}
