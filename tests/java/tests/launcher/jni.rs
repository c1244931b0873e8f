//! A C library that calls every JNI function, checked against HotSpot.

use std::process::Command;

use crate::support::*;

fn compiler() -> Command {
    let mut cc = Command::new("cc");
    cc.args(["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter"]);
    cc.arg("-I").arg(jdk().join("include")).arg("-I").arg(jdk().join("include/linux"));
    cc.args(sources("native", "c"));
    cc
}

/// Adds the paths of the subjects and of their C library.
fn with_library(command: Command) -> Command {
    let folder = built_from(&[sources("native", "c"), sources("native", "h")].concat(), |into| {
        run(compiler().args(["-O1", "-shared", "-fPIC", "-pthread", "-o"]).arg(into.join("libnatives.so")))
            .success();
    });
    let mut command = with_subjects(command);
    command
        .arg("--enable-native-access=ALL-UNNAMED")
        .arg(format!("-Djava.library.path={}", folder.display()));
    command
}

#[test]
fn the_library_calls_every_function_of_the_header() {
    let header = std::fs::read_to_string(jdk().join("include/jni.h")).unwrap();
    let functions: Vec<_> =
        header.split("(JNICALL *").skip(1).map(|rest| rest.split(')').next().unwrap().trim()).collect();
    let source: String = run(compiler().args(["-E", "-P"])).success().split_whitespace().collect();
    let unused: Vec<_> = functions.iter().filter(|name| !source.contains(&format!("->{name}("))).collect();
    let count = match gclab_java_tests::jdk_release() {
        17 => 235,
        21 => 236,
        _ => 237,
    };
    assert_eq!((functions.len(), unused), (count, Vec::<&&str>::new()));
}

#[test]
fn every_function_does_what_it_does_on_hotspot() {
    let expected = run(with_library(hotspot()).arg("Natives"));
    assert!(expected.stdout.ends_with("done\n"), "{expected:?}");
    let collectors = collectors();
    for (turn, width) in ["-XX:+UseCompressedOops", "-XX:-UseCompressedOops"].into_iter().enumerate() {
        for collector in gclab_java_tests::in_turn(&collectors, collectors.len().div_ceil(2), turn) {
            let mut java = with_library(gclab());
            java.args(["-Xmx16m", collector, width]).args(FORCED_COLLECTIONS).arg("Natives");
            assert_eq!(run(&mut java), expected, "{collector} {width}");
        }
    }
}

#[test]
fn a_critical_array_holds_up_only_the_thread_that_collects_and_not_even_that_where_objects_can_be_pinned() {
    let locked = "a bystander got a copy: [1, 2, 3]\nthe collection waits\nfalse [1, 2, 3]\n";
    let pinned = "the collection is over\nfalse [1, 2, 3]\n";
    for (collector, expected) in [
        ("serial", locked),
        ("g1", locked),
        ("baker", pinned),
        ("shenandoah", pinned),
        ("zgc", pinned),
        ("hush", pinned),
        ("immix", pinned),
    ] {
        let mut java = with_library(gclab());
        java.args(["-Xms256m", "-Xmx256m", "-XX:+PoisonFreedMemory", &format!("-XX:Collector={collector}")]);
        assert_eq!(run(java.arg("HeldArrays")).success(), expected, "{collector}");
    }
}

#[test]
fn deleted_local_references_take_no_room() {
    assert_eq!(run(with_library(gclab()).args(["-Xmx16m", "Natives", "churn"])).success(), "5000000\n");
}

#[test]
fn a_thread_may_hold_millions_of_local_references() {
    let options = ["-XX:+UseSerialGC", "-Xmx32m", "-XX:+PoisonFreedMemory"];
    assert_eq!(run(with_library(gclab()).args(options).args(["Natives", "hoard"])).success(), "4300000\n");
}

#[test]
fn misuse_ends_the_process_with_its_cause() {
    let cases = [
        ("fatal", "the library gave up"),
        ("unreleased", "without releasing a critical array"),
        ("notArray", "java.lang.String is not an array"),
        ("notString", "passed as a jstring"),
        ("notClass", "not a Class"),
    ];
    for (mistake, cause) in cases {
        let outcome = run(with_library(gclab()).args(["Natives", mistake]));
        assert!(outcome.status != Some(0) && outcome.stderr.contains(cause), "{mistake}: {outcome:?}");
        assert!(outcome.stderr.contains("at Natives.misuse"), "{mistake}: {outcome:?}");
    }
}

#[test]
fn the_executable_has_every_import_of_the_jdks_libraries() {
    let symbols = |option: &str, files: &[std::path::PathBuf]| {
        let listing = run(Command::new("nm").args(["-D", option]).args(files)).success();
        let names =
            listing.split_whitespace().filter(|word| word.starts_with("JVM_") || word.starts_with("jio_"));
        names.map(|name| name.replace("@@", "@")).collect::<std::collections::BTreeSet<_>>()
    };
    let libraries = jdk().join("lib").read_dir().unwrap().map(|file| file.unwrap().path());
    let libraries: Vec<_> =
        libraries.filter(|file| file.extension().is_some_and(|end| end == "so") && file.exists()).collect();
    let (mut imports, exports) = (symbols("-u", &libraries), symbols("--defined-only", &[GCLAB.into()]));
    // Only the updates up to 17.0.8 import this.
    imports.insert("JVM_IsThreadAlive".into());
    let missing: Vec<_> =
        imports.iter().filter(|name| !exports.iter().any(|export| export.starts_with(*name))).collect();
    assert!(imports.len() > 180 && missing.is_empty(), "{missing:?}");
}
