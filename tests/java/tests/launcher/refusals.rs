//! Command lines that cannot work.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::support::*;

const FORM_A: &str = "Error: Could not create the Java Virtual Machine.\n\
    Error: A fatal exception has occurred. Program will exit.\n";
const FORM_B: &str = "Error occurred during initialization of VM\n";

#[track_caller]
fn refused(arguments: &str) -> Ran {
    let outcome = run(gclab().current_dir(local("subjects")).args(arguments.split_whitespace()));
    assert_eq!(outcome.status, Some(1), "{arguments}: {outcome:?}");
    outcome
}

#[test]
fn a_bad_option_is_named_on_stderr() {
    let cases = [
        ("-XX:+UseSerialGc", "Unrecognized VM option 'UseSerialGc'\nDid you mean 'UseSerialGC'?"),
        ("-XX:NewRatio=x", "Improperly specified VM option 'NewRatio=x'"),
        ("-XX:Collector=cereal", "Unknown collector 'cereal'. Did you mean 'serial'?"),
        ("--add-open=a/b=c", "Unrecognized option: --add-open=a/b=c\nDid you mean '--add-opens'?"),
        ("-clspath", "Did you mean '-classpath'?"),
        ("-Xmx1.5g", "Invalid maximum heap size: -Xmx1.5g"),
        ("-Xss2g", "Invalid thread stack size: -Xss2g"),
        ("-Xss8k", "too small. Specify at least 136k"),
        ("-javaagent:a.jar", "does not support Java agents"),
        ("-agentlib:jdwp=x", "does not support JVMTI agents"),
        ("-XX:StartFlightRecording=duration=1s", "does not support Java Flight Recorder"),
        ("-Xbootclasspath/p:a", "does not support replacing the boot class path"),
        ("-Xshare:on", "does not support class data sharing"),
    ];
    for (option, cause) in cases {
        let Ran { stdout, stderr, .. } = refused(&format!("{option} Echo"));
        assert!(
            stdout.is_empty() && stderr.contains(cause) && stderr.ends_with(FORM_A),
            "{option}: {stderr}"
        );
    }
}

#[test]
fn options_that_cannot_be_met_are_named_on_stdout() {
    let cases = [
        ("-XX:+UseSerialGC -XX:+UseParallelGC", "Multiple garbage collectors selected"),
        ("-Xms64m -Xmx32m", "Initial heap size set to a larger value than the maximum heap size"),
        ("-Xmx1k", "Too small maximum heap"),
        ("-Xmx64k", "Too small maximum heap"),
        ("-Xmx128k", "Too small maximum heap"),
    ];
    for (options, cause) in cases {
        let Ran { stdout, .. } = refused(&format!("{options} Echo"));
        assert!(stdout.starts_with(FORM_B) && stdout.contains(cause), "{options}: {stdout}");
    }
}

#[test]
fn a_missing_program_is_named() {
    let cases = [
        ("", "no main class, jar or module is given"),
        ("-cp", "-cp requires class path specification"),
        ("-jar", "-jar requires jar file specification"),
        ("--add-opens", "--add-opens requires a value"),
        ("Absent", "Could not find or load main class Absent"),
        ("java.lang.String", "Main method not found in class java.lang.String"),
        ("-jar absent.jar", "Unable to access jarfile absent.jar"),
        ("-jar Echo.java", "Echo.java"),
        ("-m absent", "Module absent not found"),
        ("--source 17 Absent.java", "file not found: Absent.java"),
        ("@absent", "could not open `absent'"),
    ];
    for (arguments, cause) in cases {
        let Ran { stdout, stderr, .. } = refused(arguments);
        assert!(stderr.contains(cause) || stdout.contains(cause), "{arguments}: {stdout}{stderr}");
    }
    let outcome = run(gclab().arg(OsStr::from_bytes(b"-Da=\xff")).arg("Echo"));
    assert!(outcome.status == Some(1) && outcome.stderr.contains("not valid UTF-8"), "{outcome:?}");
}

#[test]
fn other_releases_of_the_jdk_are_passed_over() {
    let other = tempfile::tempdir().unwrap();
    let (home, bin) = (other.path(), other.path().join("bin"));
    std::fs::create_dir(&bin).unwrap();
    std::fs::write(bin.join("java"), "").unwrap();
    std::fs::write(home.join("release"), "JAVA_VERSION=\"22.0.2\"\r\n").unwrap();
    let with = |path: &[&Path], options: &[&OsStr]| {
        let path = std::env::join_paths(path).unwrap();
        run(gclab().env("JAVA_HOME", home).env("PATH", path).args(options).arg("--version"))
    };
    let release = format!(" {}", gclab_java_tests::jdk_release());
    assert!(with(&[&bin, &jdk().join("bin")], &[]).success().contains(&release));
    assert!(with(&[&bin], &["--jdk".as_ref(), jdk().as_ref()]).success().contains(&release));
    for outcome in [with(&[&bin], &[]), with(&[&jdk().join("bin")], &["--jdk".as_ref(), home.as_ref()])] {
        assert!(outcome.status == Some(1) && outcome.stderr.contains("is Java 22.0.2"), "{outcome:?}");
    }
}

#[test]
fn arguments_can_be_checked_without_a_machine() {
    let check = |line: &str| {
        gclab_jvm::validate(&gclab_collectors::registry(), line.split(' ').map(Into::into).collect())
    };
    assert!(check("-Xmx64m -Xss1m -cp a Main -bad").is_ok());
    assert!(check("-bad Main").unwrap_err().to_string().starts_with("Unrecognized option: -bad"));
    assert!(check("-XX:+UseSerialGC -XX:+UseParallelGC Main").is_err());
}
