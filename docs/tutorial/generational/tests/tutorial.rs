//! The tutorial's collectors work through the commands that its page shows, and the page shows their code.

use std::process::Command;

const PAGE: &str = include_str!("../../../writing-a-collector.md");
const SEMISPACE: [&str; 2] =
    [include_str!("../../semispace/src/lib.rs"), include_str!("../../semispace/src/main.rs")];
const OTHER_SOURCES: [&str; 3] = [
    include_str!("../../semispace/build.rs"),
    include_str!("../../semispace/tests/check.rs"),
    include_str!("../src/lib.rs"),
];

/// Makes many strings, and keeps the latest few.
const PROGRAM: &str = r#"
public class Main {
    public static void main(String[] arguments) {
        var kept = new java.util.HashMap<Integer, String>();
        for (int i = 0; i < 1_000_000; i += 10) kept.put(i % 5000, "n" + i);
        System.out.println("kept " + kept.size() + " " + kept.get(4990));
    }
}"#;

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn gclab() -> Command {
    Command::new(env!("CARGO_BIN_EXE_generational"))
}

#[test]
fn both_pass_the_check_command() {
    let report =
        output(gclab().args(["check", "--gc", "semispace,generational", "--cases", "300", "--seed", "0"]));
    for words in ["semispace: passed 300 cases", "generational: passed 300 cases", "young collections"] {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn both_run_java() {
    let classes = tempfile::tempdir().unwrap();
    std::fs::write(classes.path().join("Main.java"), PROGRAM).unwrap();
    output(Command::new("javac").args(["--release", "17", "Main.java"]).current_dir(&classes));
    for (collector, pause) in [("semispace", "Pause Full"), ("generational", "Pause Young")] {
        let options = [&format!("-XX:Collector={collector}"), "-Xmx8m", "-XX:+VerifyBeforeGC", "-Xlog:gc"];
        let log = output(gclab().arg("java").args(options).args(["-cp", ".", "Main"]).current_dir(&classes));
        assert!(log.contains(pause) && log.contains("kept 500 n999990"), "{log}");
    }
}

#[test]
fn the_page_quotes_the_code_as_it_is() {
    let unindented = |code: &str| code.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let sources = unindented(&[SEMISPACE.concat(), OTHER_SOURCES.concat()].concat());
    let quotes: Vec<_> =
        PAGE.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(quotes.len() >= 10);
    for quote in quotes {
        assert!(sources.contains(&unindented(quote)), "the crates do not have this code:\n{quote}");
    }
}

#[test]
fn the_semispace_collector_has_at_most_120_lines() {
    assert!(SEMISPACE.concat().lines().count() <= 120);
}
