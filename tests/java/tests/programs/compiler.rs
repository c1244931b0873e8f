//! What the compiler's options do, as a user sees it.

use gclab_java_tests::run_class;

use crate::{GCLAB, fixtures};

fn output(options: &[&str], arguments: &[&str]) -> String {
    let ran = run_class(
        GCLAB,
        &[&["-Xbatch", "-Xmx32m", "-Xmn4m", "-XX:+UseSerialGC"], options].concat(),
        fixtures(),
        arguments,
    );
    assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{}", ran.stdout);
    ran.stdout
}

#[test]
fn a_hot_loop_is_entered_and_recompiled_when_a_new_path_runs() {
    let printed = output(&["-XX:+PrintCompilation"], &["Hot", "phases"]);
    let lines = |text| {
        printed.lines().filter(|line| line.contains("%  Hot::phases @") && line.contains(text)).count()
    };
    assert!(lines("bytes of code") >= 2 && lines("made not entrant") >= 1, "{printed}");
    assert!(printed.ends_with("total 3000000\n"), "{printed}");
    assert_eq!(
        output(&["-XX:-UseOnStackReplacement", "-XX:+PrintCompilation"], &["Hot", "phases"])
            .matches('%')
            .count(),
        0
    );
}

#[test]
fn escape_analysis_spares_the_collector() {
    let pauses = |option| {
        let printed = output(&["-Xlog:gc", option], &["Hot", "temporaries"]);
        assert!(printed.ends_with("total 9000000\n"), "{printed}");
        printed.matches("Pause Young").count()
    };
    assert!(pauses("-XX:+DoEscapeAnalysis") <= 1);
    assert!(pauses("-XX:-DoEscapeAnalysis") >= 10);
    assert!(pauses("-XX:-EliminateAllocations") >= 10);
    // An object that is really locked must really exist.
    assert!(pauses("-XX:-EliminateLocks") >= 10);
}

#[test]
fn a_full_code_cache_leaves_methods_to_the_interpreter() {
    let printed = output(
        &["-XX:+PrintCompilation", "-XX:ReservedCodeCacheSize=4k", "-XX:CompileThreshold=50"],
        &["Hot", "phases"],
    );
    assert!(
        printed.contains("COMPILE SKIPPED: the code cache is full") && printed.ends_with("total 3000000\n"),
        "{printed}"
    );
}

#[test]
fn a_compiled_counted_loop_stops_for_a_collection() {
    assert_eq!(output(&[], &["Hot", "spinning"]), "total 20\n");
}
