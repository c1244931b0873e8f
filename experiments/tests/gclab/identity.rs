//! What makes a run the same run, and what a resumed sweep therefore does again.

use crate::support::{Folder, TINY_WORKLOAD, assert_mentions, columns, jdk_tool, succeed};
use gclab::results::Status;
use std::process::Command;

fn count_files(folder: &Folder, name: &str) -> usize {
    std::fs::read_dir(folder.path(name)).unwrap().count()
}

#[test]
fn a_changed_program_is_measured_anew_and_kept_apart() {
    let folder = Folder::new();
    folder.compile("Heap");
    let jar = |arguments: &str| {
        succeed(Command::new(jdk_tool("jar")).args(arguments.split(' ')).current_dir(folder.path("")))
    };
    let sweep = |collectors: &str| {
        let workload = "[[workload]]\nname = 'mine'\njava = ['-cp', 'app.jar', 'Heap']\n";
        folder.write(
            "plan.toml",
            format!("collectors = [{collectors}]\nheaps = ['16m']\nruns = 1\n{workload}"),
        );
        folder.command("sweep plan.toml --out out")
    };
    assert_eq!(sweep("'serial'").output().unwrap().status.code(), Some(1));

    // The class is in a library, which only the manifest of the program's jar names.
    folder.write("manifest", format!("Class-Path: {} my%20library.jar\n", "./absent.jar ".repeat(9)));
    jar("cfm app.jar manifest");
    let build_library = |version: &str| {
        folder.write("version", version);
        jar("cf library.jar Heap.class version");
        std::fs::rename(folder.path("library.jar"), folder.path("my library.jar")).unwrap();
    };
    build_library("1");
    succeed(&mut sweep("'serial'"));
    assert_mentions(&succeed(&mut sweep("'serial'")), &["1 run done, 0 left"]);

    build_library("2");
    let output = succeed(&mut sweep("'serial', 'g1'"));
    assert_mentions(&output, &["[2/2]", "mine, earlier program", "The program has changed"]);
    assert_eq!(output.matches("Wall time is").count(), 1, "{output}");
    let rows = folder.rows("out");
    assert_eq!(
        columns(&rows, &["collector", "status"]),
        ["g1 ok", "serial failed", "serial ok", "serial ok"]
    );
    assert!(rows.iter().all(|row| row["jdk"].starts_with("17.")), "{rows:?}");
}

#[test]
fn failed_and_timed_out_runs_are_tried_again_and_their_records_stay() {
    let folder = Folder::new();
    let head = "collectors = ['serial']\nheaps = ['4m']\nruns = 1\n";
    let slow = "[[workload]]\nname = 'server'\nparams = { live = '1k', requests = 100, rate = 1000 }\n";
    let too_big = "[[workload]]\nname = 'trees'\n";
    let wrong = format!("{TINY_WORKLOAD}expect_output = 'never'\n");
    folder.write("plan.toml", format!("timeout = '1ms'\n{head}{slow}"));
    folder.ok("sweep plan.toml --out out");
    assert_eq!(columns(&folder.rows("out"), &["status"]), ["timeout"]);

    folder.write("plan.toml", format!("{head}{slow}{too_big}{wrong}"));
    assert_mentions(
        &folder.ok("sweep plan.toml --out out"),
        &["1 earlier attempt went wrong", "killed after 1ms"],
    );
    assert_mentions(&folder.ok("sweep plan.toml --out out"), &["2 runs done, 1 left", "Trying again: 1 run"]);
    assert_eq!(
        columns(&folder.rows("out"), &["workload", "status"]),
        ["mixed failed", "server ok", "trees out-of-memory"]
    );
    assert_eq!(count_files(&folder, "out/runs"), 5);
    let earlier =
        folder.records("out").into_iter().flat_map(|record| record.earlier).map(|attempt| attempt.status);
    assert_eq!(earlier.collect::<Vec<_>>(), [Status::Failed, Status::Timeout]);
}

#[test]
fn the_commit_is_recorded_but_is_no_part_of_a_runs_identity() {
    let folder = Folder::new();
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=Tester",
            "-c",
            "user.email=tester@example.org",
            "-c",
            "commit.gpgsign=false",
        ]);
        succeed(git.args(arguments.split(' ')).current_dir(folder.path("")))
    };
    let plan = |runs: u32| {
        folder.write("plan.toml", format!("collectors = ['serial']\nruns = {runs}\n{TINY_WORKLOAD}"))
    };
    plan(1);
    for arguments in ["init -q", "add plan.toml", "commit -qm plan"] {
        git(arguments);
    }
    folder.ok("sweep plan.toml --out out");
    plan(2);
    assert_mentions(&folder.ok("sweep plan.toml --out out"), &["1 run done, 1 left"]);
    let head = git("rev-parse HEAD").trim().to_owned();
    let commits: Vec<_> =
        folder.records("out").into_iter().filter_map(|record| record.commits.directory).collect();
    assert_eq!(commits, [head.clone(), format!("{head}-dirty")]);
    assert_mentions(&folder.read("out/report.html"), &[&head]);
}
