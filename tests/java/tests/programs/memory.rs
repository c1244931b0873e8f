//! Programs that churn through classes, interned strings and threads must run in flat memory.

use gclab_java_tests::{Ran, run_class};

use crate::{GCLAB, collectors, fixtures};

fn churn(options: &[&str], what: &str, count: u32) -> Ran {
    run_class(
        GCLAB,
        &[&["-Xmx16m", "-Xms16m"], options].concat(),
        fixtures(),
        &["Churn", what, &count.to_string()],
    )
}

/// The program prints its resident kilobytes half-way and at the end.
fn assert_flat(options: &[&str], what: &str, count: u32) {
    let ran = churn(options, what, count);
    let sizes: Vec<u64> = ran.stdout.lines().filter_map(|line| line.parse().ok()).collect();
    assert!(
        matches!(sizes[..], [half, whole] if whole < half + half / 8),
        "{what} with {options:?}: {ran:?}"
    );
}

#[test]
fn dropped_classes_are_freed_under_every_collector() {
    for collector in gclab_java_tests::in_turn(&collectors(), 6, 0) {
        assert_flat(&[collector, "-XX:MetaspaceSize=8m", "-XX:MaxMetaspaceSize=16m"], "classes", 30_000);
    }
}

#[test]
fn dropped_strings_leave_the_pool() {
    assert_flat(&[], "strings", 4_000_000);
}

#[test]
fn ended_threads_leave_nothing() {
    assert_flat(&[], "threads", 10_000);
}

#[test]
fn a_full_metaspace_is_an_error_that_a_program_recovers_from() {
    let ran = churn(&["-XX:MaxMetaspaceSize=8m"], "hoard", 100_000);
    assert_eq!(
        (ran.status, &*ran.stdout),
        (Some(0), "java.lang.OutOfMemoryError: Metaspace\nrecovered\n"),
        "{ran:?}"
    );
}

#[test]
fn noclassgc_keeps_every_class() {
    let unloaded = |options: &[&str]| {
        churn(options, "classes", 10_000).stdout.matches("unloading class Churn$Guest").count()
    };
    assert!(unloaded(&["-Xlog:class+unload", "-XX:MetaspaceSize=8m", "-XX:+UseSerialGC"]) > 5000);
    assert_eq!(
        unloaded(&[
            "-Xlog:class+unload",
            "-XX:MetaspaceSize=8m",
            "-XX:+UseSerialGC",
            "-Xnoclassgc",
            "-Xmx64m"
        ]),
        0
    );
}

#[test]
fn a_large_array_fits_the_holes_between_others_under_every_collector_that_moves_objects() {
    let moves_large_objects =
        |option: &String| !option.ends_with("=mark-sweep") && !option.ends_with("=baker");
    for collector in collectors().into_iter().filter(moves_large_objects) {
        let ran = run_class(GCLAB, &["-Xms64m", "-Xmx64m", &collector], fixtures(), &["HumongousHoles"]);
        assert_eq!(ran.stdout, "allocated 43 MB, intact true\n", "{collector}: {ran:?}");
    }
}
