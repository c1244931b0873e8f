//! What the compiler's options do, as a user sees it.

use gclab_java_tests::{jdk_tool, run_class};

use crate::{EAGER_COMPILER, GCLAB, fixtures};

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

/// The result that `Hot` has printed. Printing it can make a method hot, so its line need not be the last.
fn total(printed: &str) -> u64 {
    let total = printed.lines().find_map(|line| line.strip_prefix("total ")?.parse().ok());
    total.unwrap_or_else(|| panic!("there is no total in {printed}"))
}

#[test]
fn a_hot_loop_is_entered_and_recompiled_when_a_new_path_runs() {
    let printed = output(&["-XX:+PrintCompilation"], &["Hot", "phases"]);
    let lines = |text| {
        printed.lines().filter(|line| line.contains("%  Hot::phases @") && line.contains(text)).count()
    };
    assert!(lines("bytes of code") >= 2 && lines("made not entrant") >= 1, "{printed}");
    assert_eq!(total(&printed), 3000000, "{printed}");
    assert_eq!(
        output(&["-XX:-UseOnStackReplacement", "-XX:+PrintCompilation"], &["Hot", "phases"])
            .matches('%')
            .count(),
        0
    );
}

#[test]
fn loops_that_take_turns_share_one_full_compilation_and_a_later_one_gets_its_own() {
    let printed = output(&["-XX:+PrintCompilation"], &["Hot", "turns"]);
    let count =
        |text| printed.lines().filter(|line| line.contains("%  Hot::turns @") && line.contains(text)).count();
    assert_eq!(count("Full:"), 2, "{printed}");
    assert_eq!(total(&printed), 10000000, "{printed}");
}

#[test]
fn escape_analysis_spares_the_collector() {
    let pauses = |option| {
        let printed = output(&["-Xlog:gc", option], &["Hot", "temporaries"]);
        assert_eq!(total(&printed), 9000000, "{printed}");
        printed.matches("Pause Young").count()
    };
    assert!(pauses("-XX:+DoEscapeAnalysis") <= 1);
    assert!(pauses("-XX:-DoEscapeAnalysis") >= 10);
    assert!(pauses("-XX:-EliminateAllocations") >= 10);
    // An object that is really locked must really exist.
    assert!(pauses("-XX:-EliminateLocks") >= 10);
}

#[test]
fn an_object_that_meets_another_at_a_merge_is_eliminated() {
    let pauses = |option| {
        let printed = output(&["-Xlog:gc", option], &["Hot", "merges"]);
        assert_eq!(total(&printed), 3000000, "{printed}");
        printed.matches("Pause Young").count()
    };
    assert!(pauses("-XX:+DoEscapeAnalysis") <= 1 && pauses("-XX:-DoEscapeAnalysis") >= 5);
}

#[test]
fn a_call_that_settles_on_one_class_is_inlined() {
    let printed = output(&["-XX:+PrintCompilation", "-XX:-UseOnStackReplacement"], &["Hot", "settling"]);
    let full = printed.lines().find(|line| line.contains("Hot::measure") && line.contains("Full:"));
    assert!(full.is_some_and(|line| line.contains(" 1 allocations")), "{printed}");
    assert_eq!(total(&printed), 40000, "{printed}");
}

#[test]
fn copying_from_outside_the_heap_deoptimises_only_if_it_throws() {
    for (case, deoptimises) in [("copies", false), ("failures", true)] {
        let printed = output(&["-XX:+PrintCompilation"], &["Hot", case]);
        assert_eq!(printed.contains("keeps deoptimising in"), deoptimises, "{printed}");
        assert_eq!(total(&printed), 40000, "{printed}");
    }
}

#[test]
fn a_full_code_cache_leaves_methods_to_the_interpreter() {
    let printed = output(
        &["-XX:+PrintCompilation", "-XX:ReservedCodeCacheSize=4k", "-XX:CompileThreshold=50"],
        &["Hot", "phases"],
    );
    assert!(
        printed.contains("COMPILE SKIPPED: the code cache is full") && total(&printed) == 3000000,
        "{printed}"
    );
}

#[test]
fn a_compiled_counted_loop_stops_for_a_collection() {
    assert_eq!(output(&[], &["Hot", "spinning"]), "total 20\n");
}

#[test]
fn hot_code_is_compiled_quickly_and_then_fully_with_vectors() {
    let levels = |options: &[&str]| {
        let printed = output(&[options, &["-XX:+PrintCompilation"]].concat(), &["Hot", "arrays"]);
        assert_eq!(total(&printed), 2000000, "{printed}");
        let lines = printed.lines().filter(|line| line.contains("   Hot::scale ("));
        let level = |line: &str| (line.contains("Full:"), line.contains(" 1 loops vectorised"));
        lines.map(level).collect::<Vec<_>>()
    };
    assert_eq!(levels(&[]), [(false, false), (true, true)]);
    assert_eq!(levels(&["-XX:-TieredCompilation"]), [(true, true)]);
    for option in ["-XX:-UseSuperWord", "-XX:-UseLoopPredicate"] {
        assert_eq!(levels(&[option]), [(false, false), (true, false)], "{option}");
    }
}

#[test]
fn full_code_inlines_by_what_quick_code_has_counted() {
    for (case, eliminated) in [("usual", 1), ("rare", 0)] {
        let printed = output(&["-XX:+PrintCompilation", "-XX:-UseOnStackReplacement"], &["Hot", case]);
        let full = printed.lines().find(|line| line.contains("Hot::sometimes") && line.contains("Full:"));
        assert!(full.is_some_and(|line| line.contains(&format!(" {eliminated} allocations"))), "{printed}");
        assert_eq!(total(&printed), 40000, "{printed}");
    }
}

#[test]
fn a_loop_whose_hoisted_checks_fail_ends_up_with_code_that_stays() {
    let printed = output(&["-XX:+PrintCompilation", "-XX:-Inline"], &["Hot", "searches"]);
    let lines: Vec<_> = printed.lines().filter(|line| line.contains("   Hot::search (")).collect();
    let retirements = lines.iter().filter(|line| line.ends_with("made not entrant")).count();
    assert!((1..=2).contains(&retirements) && lines[lines.len() - 1].contains("Full:"), "{printed}");
    assert_eq!(total(&printed), 3500000, "{printed}");
}

#[test]
fn a_division_by_a_constant_zero_stays_behind_its_check() {
    assert_eq!(output(&EAGER_COMPILER, &["Hot", "remainders"]), "total 30000\n");
}

#[test]
fn the_perf_map_names_compiled_methods() {
    let printed = output(&["-XX:+DumpPerfMapAtExit"], &["Hot", "process"]);
    let path = format!("/tmp/perf-{}.map", total(&printed));
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let line = map.lines().find(|line| line.ends_with(" Hot::scale [Full]")).expect("it is listed");
    assert!(
        line.split(' ').take(2).all(|number| usize::from_str_radix(number, 16).is_ok_and(|it| it > 0)),
        "{line}"
    );
}

#[test]
fn the_machines_own_kernels_agree_with_hotspot() {
    let expected = run_class(jdk_tool("java"), &[], fixtures(), &["Kernels"]);
    assert_eq!((expected.status, expected.stdout.lines().count()), (Some(0), 25), "{expected:?}");
    let options = [&EAGER_COMPILER[..], &["-XX:CollectEvery=1m", "-XX:+PoisonFreedMemory"]].concat();
    assert_eq!(output(&options, &["Kernels"]), expected.stdout);
}
