//! The boundary between collector and mutator, under the collectors that depend on each part of it.

use gclab_java_tests::test_collectors::{self, calls_logged};
use gclab_java_tests::{in_turn, run_class};

use crate::{EAGER_COMPILER, GCLAB, fixtures};

const MODES: [&[&str]; 2] = [&["-Xint"], &EAGER_COMPILER];

fn output(collector: &str, options: &[&[&str]], program: &str) -> String {
    let collector = format!("-XX:Collector={collector}");
    let options = [&["-Xmx32m", &collector][..], &options.concat()].concat();
    let ran = run_class(GCLAB, &options, fixtures(), &[program]);
    assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{program} with {options:?}: {}", ran.stdout);
    ran.stdout
}

#[test]
fn frames_behind_the_watermark_are_scanned_however_they_are_returned_to() {
    let forced = ["-XX:CollectEvery=64k", "-XX:+PoisonFreedMemory", "-Xlog:gc"];
    let expected = [
        "returning 18012",
        "throwing 72",
        "reflecting 18012",
        "locking 18012",
        "looping 3612",
        "dumping 18012",
    ];
    for collector in ["restarting", "assisted", "baker", "shenandoah", "zgc", "hush"] {
        for mode in MODES {
            let printed = output(collector, &[mode, &forced], "DeepStacks");
            let (mut results, mut has_met_watermark) = (Vec::new(), false);
            for line in printed.lines() {
                has_met_watermark |= line.contains("Stack Watermark");
                if !line.starts_with('[') {
                    // Under the others, a step may always be the first to a frame.
                    assert!(
                        std::mem::take(&mut has_met_watermark) || collector != "restarting",
                        "{line} {mode:?}"
                    );
                    results.push(line);
                }
            }
            assert_eq!(results, expected, "{collector} {mode:?}");
        }
    }
}

#[test]
fn long_copies_and_fills_are_right_when_objects_move_between_their_pieces() {
    let forced = ["-XX:CollectEvery=256k", "-XX:+PoisonFreedMemory"];
    // In these heaps the arrays are young, and small enough for a region. So they move.
    let collectors = [
        "baker",
        "assisted",
        "zgc",
        "shenandoah",
        "lxr",
        "field-logging",
        "object-logging",
        "serial",
        "g1",
        "hush",
    ];
    let options = ["-Xmx512m", "-XX:G1HeapRegionSize=4m"];
    for (index, collector) in collectors.into_iter().enumerate() {
        let options = &options[..1 + usize::from(collector == "g1")];
        for (turn, mode) in in_turn(&MODES, 1, index).enumerate() {
            let width = ["-XX:+UseCompressedOops", "-XX:-UseCompressedOops"][(index / 2 + turn) % 2];
            assert_eq!(output(collector, &[mode, &forced, options, &[width]], "LongCopies"), "done\n");
        }
    }
}

#[test]
fn the_compiler_leaves_out_the_barriers_that_a_collector_allows_and_no_others() {
    /// How many stores of each kind the program makes, and as many again that need both barriers.
    const STORES: f64 = 100_000.0;
    for (collector, expected) in
        [("probe-calls", [[2, 2]; 3]), ("probe-calls-eliding", [[1, 2], [2, 2], [2, 1]])]
    {
        let calls = calls_logged(&output(collector, &[&EAGER_COMPILER, &["-Xlog:gc"]], "Elided"));
        let per_store = |calls: u64| (calls as f64 / STORES).round() as u64;
        let found: Vec<_> =
            calls[1..].iter().map(|&[_, before, after]| [before, after].map(per_store)).collect();
        assert_eq!(found, expected, "{collector}: {calls:?}");
    }
}

#[test]
fn stores_into_objects_that_are_born_old_are_logged() {
    let born_old =
        ["-XX:-UseTLAB", "-XX:PretenureSizeThreshold=24", "-XX:CollectEvery=64k", "-XX:+VerifyBeforeGC"];
    for spec in test_collectors::collecting().iter().filter(|spec| spec.name.contains("logging")) {
        assert_eq!(output(spec.name, &[&EAGER_COMPILER, &born_old], "BornOld"), "20000\n");
    }
}
