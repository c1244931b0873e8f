//! What the fast path of each inline barrier adds to compiled code.
//!
//! `cargo bench -p gclab-java-tests --bench barriers` runs one loop with a barrier and with none, in turns. Each
//! figure is the median of `GCLAB_RUNS` runs (3 unless set).

mod support;

use std::path::Path;

use gclab_java_tests::test_collectors::calls_logged;
use gclab_java_tests::{medians, run_class};
use support::bench_classes;

const NARROW: &str = "-XX:+UseCompressedOops";
const WIDE: &str = "-XX:-UseCompressedOops";

/// What is measured, the collector that has it, the kernel of `BarrierCosts`, and the width of references.
const CASES: [(&str, &str, &str, &str); 10] = [
    ("load, InRegions, forwarding off", "probe-regions-off", "loads", NARROW),
    ("load, InRegions, forwarding on", "probe-regions-on", "loads", NARROW),
    ("load, BadColour", "probe-colour-load", "loads", WIDE),
    ("load and store, BadColour", "probe-colour-store", "stores", WIDE),
    ("store, UnloggedField", "probe-field", "stores", NARROW),
    ("store, UnloggedObject", "probe-object", "stores", NARROW),
    ("return, stack watermark", "probe-watermark", "calls", NARROW),
    ("store, G1, old to young", "g1", "stores", NARROW),
    ("store, card mark", "serial", "stores", NARROW),
    ("store, no barrier", "probe-none", "stores", NARROW),
];

fn nanoseconds(classes: &Path, collector: &str, kernel: &str, width: &str) -> f64 {
    let choice = format!("-XX:Collector={collector}");
    let options = ["-Xmx256m", "-Xbatch", "-XX:-Inline", "-Xlog:gc", &choice, width];
    let ran = run_class(env!("CARGO_BIN_EXE_java"), &options, classes, &["BarrierCosts", kernel]);
    assert!(calls_logged(&ran.stdout).iter().all(|&calls| calls == [0; 3]), "a slow path ran: {ran:?}");
    ran.stdout.lines().find_map(|line| line.parse().ok()).unwrap_or_else(|| panic!("{collector}: {ran:?}"))
}

fn main() {
    let classes = bench_classes();
    println!("{:34} {:>8} {:>8} {:>8}", "ns for a turn of the loop", "without", "with", "cost");
    for (name, collector, kernel, width) in CASES {
        let time = |collector| nanoseconds(&classes, collector, kernel, width);
        let (without, with) = medians(|| (time("probe-none"), time(collector)));
        println!("{name:34} {without:8.2} {with:8.2} {:8.2}", with - without);
    }
}
