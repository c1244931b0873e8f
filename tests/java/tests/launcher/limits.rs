//! Running within the limits of control groups and of `ulimit`.

use std::process::Command;

use crate::support::*;

/// gclab under `ulimit OPTION KILOBYTES`.
fn limited(option: &str, kilobytes: &str) -> Command {
    let mut shell = isolated("/bin/sh");
    shell.args(["-c", r#"ulimit "$1" "$2" && shift 2 && exec "$@""#, "sh", option, kilobytes, GCLAB]);
    shell
}

#[track_caller]
fn ask<const N: usize>(java: Command, options: &[&str], questions: [&str; N]) -> [u64; N] {
    let output = run(with_subjects(java).args(options).arg("Resources").args(questions)).success();
    let answers: Vec<_> = output.lines().map(|line| line.parse().unwrap()).collect();
    answers.try_into().unwrap()
}

#[test]
fn the_heap_and_the_processors_follow_a_group_above_the_process() {
    let source = [local("mocks/cgroup.c")];
    let built = built_from(&source, |into| {
        run(Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(into.join("mock.so")).args(&source))
            .success();
    });
    let mock = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(mock.path().join("job/task")).unwrap();
    let mounts = format!("30 25 0:26 / {} rw - cgroup2 cgroup2 rw\n", mock.path().display());
    let files = [
        ("cgroup", "0::/job/task\n"),
        ("mountinfo", &mounts),
        ("job/memory.max", "1073741824\n"),
        ("job/cpu.max", "100000 100000\n"),
    ];
    for (file, text) in files {
        std::fs::write(mock.path().join(file), text).unwrap();
    }
    let mut java = gclab();
    java.env("LD_PRELOAD", built.join("mock.so")).env("MOCK_PROCESS", mock.path());
    assert_eq!(ask(java, &[], ["heap", "processors"]), [256, 1]);
}

#[test]
fn the_default_heap_fits_a_ulimit() {
    for collector in collectors() {
        for (option, kilobytes, heap) in [("-v", "1441792", 96), ("-d", "262144", 64)] {
            let answers = ask(limited(option, kilobytes), &[&collector], ["heap", "fill"]);
            assert_eq!(answers, [heap, heap / 4], "{collector} under ulimit {option}");
        }
    }
}

#[test]
fn a_heap_beyond_a_ulimit_is_refused_with_the_limit() {
    for option in ["-v", "-d"] {
        let Ran { status, stdout, .. } = run(limited(option, "2097152").args(["-Xmx3g", "--version"]));
        assert!(status == Some(1) && stdout.contains(&format!("ulimit {option} allows 2048 MB")), "{stdout}");
    }
}

#[test]
fn five_hundred_threads_fit_in_eight_gigabytes_of_address_space() {
    assert_eq!(ask(limited("-v", "8000000"), &[], ["threads"]), [500]);
}

#[test]
fn running_out_of_threads_is_an_exception_and_ended_ones_make_room() {
    for (option, kilobytes) in [("-v", "2000000"), ("-d", "1000000")] {
        let [at_once, in_turn] = ask(limited(option, kilobytes), &["-Xmx32m"], ["threads", "turnover"]);
        assert!((100..500).contains(&at_once) && in_turn == 2000, "ulimit {option}: {at_once}, {in_turn}");
    }
}

#[test]
fn stacks_get_no_huge_pages() {
    // Each of the twenty threads has four megabytes of stack and more. A kernel without huge pages marks nothing.
    let has_huge_pages = std::path::Path::new("/sys/kernel/mm/transparent_hugepage").exists();
    let [megabytes] = ask(gclab(), &[], ["pages"]);
    assert_eq!(megabytes >= 20 * 4, has_huge_pages, "{megabytes}");
}
