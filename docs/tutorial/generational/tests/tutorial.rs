//! The tutorial's collectors work through the commands that its page shows.

use std::process::Command;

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
