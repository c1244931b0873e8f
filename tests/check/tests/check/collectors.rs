//! A quick, seeded share of the checker for every built-in collector.

use std::time::Duration;

use gclab_check::Check;
use gclab_core::Transition;

const CASES: u64 = 400;

/// What the cases must reach under each collector, so that passing them means something.
fn rare_paths(collector: &str) -> &'static [&'static str] {
    match collector {
        "epsilon" => &[],
        "cms" | "serial-cms" => &[
            "promotion failures",
            "queue overflows",
            "classes unloaded",
            "concurrent mode failures",
            "hurried remarks",
            "checks for floating garbage",
            "cards rescanned at remark",
            "bytes in small holes after sweeps",
        ],
        "g1" => &[
            "evacuation failures",
            "queue overflows",
            "classes unloaded",
            "old regions evacuated",
            "regions reclaimed at remark",
            "humongous objects reclaimed eagerly",
            "slots refined concurrently",
            "slots refined by mutators",
            "cycles abandoned",
        ],
        "shenandoah" => &[
            "classes unloaded",
            "evacuation failures",
            "cycles degenerated from the start",
            "cycles degenerated in marking",
            "cycles degenerated in evacuation",
            "cycles degenerated in the update",
            "full collections",
            "old markings ended",
            "regions uncommitted",
            "stalls: assist",
            "stalls: pacing",
        ],
        "zgc" => &[
            "classes unloaded",
            "pages relocated in place",
            "blocks left in place",
            "allocation stalls",
            "full collections",
            "old markings ended",
            "regions uncommitted",
            "stalls: assist",
        ],
        "hush" => &[
            "classes unloaded",
            "evacuation failures",
            "allocation stalls",
            "full collections",
            "old markings ended",
            "regions uncommitted",
            "stalls: assist",
        ],
        "semispace" => &["classes unloaded", "compactions", "evacuation failures"],
        "mark-compact" => &["classes unloaded", "queue overflows"],
        "mark-sweep" => &["classes unloaded", "stalls: lazy sweep"],
        "immix" => &[
            "classes unloaded",
            "bytes moved by defragmentation",
            "blocks left for lack of room",
            "compactions",
        ],
        "sticky-immix" | "gen-immix" => {
            &["classes unloaded", "logged fields", "young bytes marked in place", "compactions"]
        }
        "lxr" => &[
            "classes unloaded",
            "objects freed by counting",
            "bytes freed by tracing",
            "mature bytes moved",
            "degenerated traces",
            "traces abandoned",
        ],
        _ => &["promotion failures", "queue overflows", "classes unloaded"],
    }
}

#[test]
fn every_collector_passes_and_reaches_its_rare_paths() {
    for spec in gclab_collectors::registry().specs() {
        let report = Check::new(spec.clone()).cases(CASES).run().unwrap();
        let locks = Transition::ALL.map(|transition| format!("locks: {}", transition.name()));
        let common = locks.iter().map(String::as_str).chain(["out-of-memory errors"]);
        for path in common.chain(rare_paths(spec.name).iter().copied()) {
            assert!(report.reached.count(path) > 0, "no {path}\n{report}");
        }
    }
}

#[test]
fn every_collector_passes_a_moment_of_stress() {
    for spec in gclab_collectors::registry().specs() {
        let report = Check::new(spec.clone()).stress(4, Duration::from_millis(500)).unwrap();
        assert!(report.reached.count("programs") >= 1, "{report}");
    }
}
