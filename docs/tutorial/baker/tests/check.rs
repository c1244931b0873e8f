//! The collector against the model heap.

use std::time::Duration;

use gclab_check::Check;

#[test]
fn passes_the_checker_and_reaches_its_rare_paths() {
    let report = Check::new(baker::spec()).cases(300).run().unwrap();
    for path in [
        "evacuation failures",
        "objects pinned",
        "full collections",
        "final references enqueued",
        "references seen sealed",
        "stalls: allocation",
        "stalls: stack watermark",
        "stalls: reference processing",
    ] {
        assert!(report.reached.count(path) > 0, "no {path}\n{report}");
    }
}

#[test]
fn passes_a_moment_of_stress() {
    let report = Check::new(baker::spec()).stress(4, Duration::from_secs(1)).unwrap();
    assert!(report.reached.count("concurrent cycles") > 0, "{report}");
}
