//! The longest pause beside each large set of roots, time to safepoint included.
//!
//! `cargo bench -p gclab-java-tests --bench root_sets -- [NAME...]` takes the names of collectors (`baker` unless
//! given) and of root sets (all unless given). Each case runs `GCLAB_RUNS` times (3 unless set).

mod support;

use std::path::Path;

use gclab_java_tests::{median, run_class, runs, touch_heap};
use support::bench_classes;

/// The argument of `RootSets`, what that builds, and a heap in which it has several cycles.
const ROOT_SETS: [(&str, &str, &str); 7] = [
    ("none", "nothing", "-Xmx256m"),
    ("stacks", "4 stacks of 200,000 frames", "-Xmx256m"),
    ("threads", "1,000 threads", "-Xmx256m"),
    ("weak", "1 M weak references", "-Xmx512m"),
    ("interned", "1 M interned strings", "-Xmx512m"),
    ("loaders", "10,000 class loaders", "-Xmx256m"),
    ("arrays", "a thread clearing 1 GB arrays", "-Xmx6g"),
];

/// One run's times, in milliseconds.
struct Times {
    pauses: Vec<f64>,
    stalls: Vec<f64>,
}

fn measure(classes: &Path, collector: &str, root_set: &str, heap: &str) -> Times {
    let choice = format!("-XX:Collector={collector}");
    let options = [heap, &choice, "-Xlog:gc,safepoint"];
    touch_heap(&[&heap.replace("-Xmx", "-Xms")]);
    let ran = run_class(env!("CARGO_BIN_EXE_java"), &options, classes, &["RootSets", root_set]);
    assert_eq!(ran.status, Some(0), "{collector} beside {root_set}: {}", ran.stderr);
    // The last word of each line that has `marker`, once `unit` is taken off.
    let figures = |marker: &str, unit: &str| -> Vec<f64> {
        let lines = ran.stdout.lines().filter(|line| line.contains(marker));
        let figure = |line: &str| line.strip_suffix(unit)?.rsplit(' ').next()?.parse().ok();
        lines.map(|line| figure(line).unwrap_or_else(|| panic!("no time in: {line}"))).collect()
    };
    // Every stop of the world has a safepoint line, whatever the collector calls its pauses.
    let pauses: Vec<_> = figures("Reaching safepoint", " ns").iter().map(|nanos| nanos / 1e6).collect();
    assert!(!pauses.is_empty(), "{collector} never collected beside {root_set}");
    Times { pauses, stalls: figures("Stall (", "ms") }
}

fn longest(times: &[f64]) -> f64 {
    times.iter().copied().fold(0.0, f64::max)
}

fn main() {
    let names = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let (chosen, mut collectors): (Vec<_>, Vec<_>) =
        names.partition(|name| ROOT_SETS.iter().any(|(root_set, ..)| root_set == name));
    if collectors.is_empty() {
        collectors.push("baker".to_owned());
    }
    let classes = bench_classes();
    println!(
        "Times are in ms. A longest time is the median of the runs' longest, and the worst is of all runs."
    );
    println!(
        "{:12} {:30} {:>7} {:>8} {:>8} {:>8} {:>14}",
        "", "beside", "pauses", "median", "longest", "worst", "longest stall"
    );
    for collector in &collectors {
        for (root_set, title, heap) in ROOT_SETS {
            if !chosen.is_empty() && !chosen.iter().any(|name| name == root_set) {
                continue;
            }
            let runs: Vec<_> = (0..runs()).map(|_| measure(&classes, collector, root_set, heap)).collect();
            let pauses: Vec<_> = runs.iter().flat_map(|run| run.pauses.iter().copied()).collect();
            let (count, worst) = (pauses.len(), longest(&pauses));
            let pause = median(runs.iter().map(|run| longest(&run.pauses)).collect());
            let stall = median(runs.iter().map(|run| longest(&run.stalls)).collect());
            let usual = median(pauses);
            println!("{collector:12} {title:30} {count:7} {usual:8.3} {pause:8.3} {worst:8.3} {stall:14.3}");
        }
    }
}
