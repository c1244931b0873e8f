//! Small right collectors, which use the parts and the runtime in ways that no built-in or tutorial collector does.

pub mod lines;
pub mod snapshot;
mod space;

use std::time::Duration;

use gclab_check::Check;
use gclab_core::CollectorSpec;

fn assert_passes_and_reaches(spec: CollectorSpec, paths: &[&str]) {
    let report = Check::new(spec.clone()).cases(300).run().unwrap();
    for path in paths {
        assert!(report.reached.count(path) > 0, "no {path}\n{report}");
    }
    let report = Check::new(spec).stress(4, Duration::from_millis(500)).unwrap();
    assert!(report.reached.count("programs") > 0, "{report}");
}

#[test]
fn a_trace_in_a_pause_passes_with_honest_usage() {
    assert_passes_and_reaches(
        lines::spec(),
        &["objects pinned", "evacuation failures", "out-of-memory errors"],
    );
}

#[test]
fn a_snapshot_marking_with_lazy_roots_passes() {
    assert_passes_and_reaches(
        snapshot::spec(),
        &[
            "references seen sealed",
            "final references enqueued",
            "stalls: assist",
            "stalls: stack watermark",
            "stalls: reference processing",
            "checks for floating garbage",
        ],
    );
}

#[test]
fn no_case_has_less_than_the_least_heap() {
    const LEAST: usize = 1 << 20;
    let spec = lines::spec().with_least_heap(LEAST).with_granularity(|setup| {
        assert!(setup.span.len() >= LEAST);
        space::granularity(setup)
    });
    assert_eq!(Check::new(spec).cases(20).run().unwrap().cases, 20);
}
