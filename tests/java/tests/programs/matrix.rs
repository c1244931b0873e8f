//! Every program in `programs/`, under every collector and in every mode.
//!
//! In the ordinary tests the collectors take turns: each program meets two of them at each reference
//! width, and one in each slow mode. The three slowest modes, which compile nearly everything, share the programs out.
//! `GCLAB_FULL_MATRIX=1` runs every combination.

use std::path::PathBuf;
use std::sync::LazyLock;

use gclab_core::CollectorSpec;
use gclab_java_tests::{
    Ran, compile, in_turn, jdk_tool, package_path, run_class, sources_in, test_collectors,
};

use crate::{EAGER_COMPILER, GCLAB, TIERED_COMPILER, collectors, scratch};

const HEAP: &str = "-Xmx32m";
const FORCED: [&str; 3] = ["-XX:CollectEvery=8k", "-XX:ForcedFullInterval=128", "-XX:+PoisonFreedMemory"];
const VERIFIED: [&str; 4] =
    ["-XX:CollectEvery=256k", "-XX:ForcedFullInterval=8", "-XX:+VerifyBeforeGC", "-XX:+VerifyAfterGC"];

struct Program {
    name: String,
    /// Whether it can tell that no memory is freed.
    needs_collection: bool,
    /// Whether it can tell that a class stays loaded while one of its methods is being compiled.
    sees_compilation: bool,
    on_hotspot: Ran,
}

static PROGRAMS: LazyLock<(PathBuf, Vec<Program>)> = LazyLock::new(|| {
    let (sources, classes) = (sources_in(&package_path("programs")), scratch("programs"));
    compile(&sources, &classes);
    let program = |source: &PathBuf| {
        let name = source.file_stem().unwrap().to_str().unwrap().to_owned();
        // A compilation pending in the background keeps its class loaded, which a program can observe.
        let on_hotspot = run_class(jdk_tool("java"), &[HEAP, "-Xbatch"], &classes, &[&name]);
        assert!(!on_hotspot.stdout.is_empty(), "{name} prints nothing on HotSpot: {on_hotspot:?}");
        let text = std::fs::read_to_string(source).unwrap();
        let [needs_collection, sees_compilation] =
            ["Needs a collector", "Needs -Xbatch"].map(|it| text.contains(it));
        Program { name, needs_collection, sees_compilation, on_hotspot }
    };
    let programs = sources.iter().map(program).collect();
    (classes, programs)
});

fn check(program: &Program, options: &[&str]) {
    let options = &[options, program.sees_compilation.then_some("-Xbatch").as_slice()].concat();
    let ran = run_class(GCLAB, options, &PROGRAMS.0, &[&program.name]);
    let (found, expected) = (&ran.stdout, &program.on_hotspot.stdout);
    let difference = found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
    assert!(
        ran == program.on_hotspot,
        "{} with {options:?}: {difference:?}\n{ran:#?}\n{:#?}",
        program.name,
        program.on_hotspot
    );
}

fn all() -> impl Iterator<Item = &'static Program> {
    PROGRAMS.1.iter()
}

/// One of three shares of the programs.
fn third(turn: usize) -> impl Iterator<Item = &'static Program> {
    in_turn(&PROGRAMS.1, PROGRAMS.1.len().div_ceil(3), turn)
}

/// The options for the collectors that only tests use.
fn test_collectors() -> Vec<String> {
    let option = |spec: &CollectorSpec| format!("-XX:Collector={}", spec.name);
    test_collectors::collecting().iter().map(option).collect()
}

/// Runs each program under `count` of the collectors, starting from turn `first`.
fn check_each(
    programs: impl Iterator<Item = &'static Program>,
    collectors: &[String],
    options: &[&str],
    count: usize,
    first: usize,
) {
    for (row, program) in programs.enumerate() {
        for collector in in_turn(collectors, count, row + first) {
            check(program, &[&[HEAP, collector], options].concat());
        }
    }
}

#[test]
fn with_narrow_references() {
    check_each(all(), &collectors(), &[], 2, 0);
}

/// The brief run that `scripts/test-releases` makes on each other JDK.
#[test]
fn under_one_collector_each() {
    check_each(all(), &collectors(), &["-XX:CollectEvery=1m", "-XX:+PoisonFreedMemory"], 1, 0);
}

#[test]
fn with_wide_references() {
    check_each(all(), &collectors(), &["-XX:-UseCompressedOops"], 2, 1);
}

#[test]
fn interpreted_with_a_collection_every_few_kilobytes() {
    check_each(all(), &collectors(), &[&FORCED[..], &["-Xint"]].concat(), 1, 0);
}

#[test]
fn compiled_with_forced_collections_and_verification() {
    check_each(third(0), &collectors(), &[&VERIFIED[..], &TIERED_COMPILER].concat(), 1, 0);
}

#[test]
fn compiled_with_wide_references_and_a_collection_every_few_kilobytes() {
    check_each(
        third(1),
        &collectors(),
        &[&FORCED[..], &TIERED_COMPILER, &["-XX:-UseCompressedOops"]].concat(),
        1,
        3,
    );
}

#[test]
fn interpreted_under_the_test_collectors() {
    check_each(all(), &test_collectors(), &[&FORCED[..], &["-Xint"]].concat(), 1, 0);
}

#[test]
fn compiled_and_verified_under_the_test_collectors() {
    check_each(third(2), &test_collectors(), &[&VERIFIED[..], &TIERED_COMPILER].concat(), 1, 2);
}

#[test]
#[ignore = "takes minutes: part of the soak"]
fn compiled_with_wide_references_under_the_test_collectors() {
    check_each(
        all(),
        &test_collectors(),
        &[&FORCED[..], &EAGER_COMPILER, &["-XX:-UseCompressedOops"]].concat(),
        1,
        4,
    );
}

#[test]
#[ignore = "takes minutes: part of the soak"]
fn with_everything_compiled() {
    check_each(all(), &collectors(), &["-Xcomp"], 1, 0);
}

#[test]
fn without_collection() {
    for program in PROGRAMS.1.iter().filter(|program| !program.needs_collection) {
        check(program, &["-Xmx2g", "-XX:+UseEpsilonGC", "-XX:-ExitOnOutOfMemoryError"]);
    }
}

#[test]
fn with_barriers_that_are_all_calls() {
    for program in &PROGRAMS.1 {
        check(
            program,
            &[HEAP, "-XX:Collector=observed", "-XX:CollectEvery=64k", "-Xbatch", "-XX:CompileThreshold=200"],
        );
    }
}
