//! When the `gclab` command is `java`.

use crate::support::{Folder, assert_mentions};
use std::process::Command;

#[test]
fn the_executable_is_java_under_that_name() {
    let settings = Folder::new().ok("java -XshowSettings:properties -version");
    let home = settings.lines().find_map(|line| line.trim().strip_prefix("java.home = ")).unwrap();
    let output = Command::new(format!("{home}/bin/java")).arg("--version").output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &["gclab 64-Bit VM"]);
}

#[test]
fn a_first_option_that_is_not_gclabs_own_is_javas() {
    let folder = Folder::new();
    folder.write("options", "-version");
    for arguments in ["-Xmx16m -version", "@options"] {
        assert_mentions(&folder.ok(arguments), &["gclab 64-Bit VM"]);
    }
    assert_eq!(folder.ok("--version"), format!("gclab {}\n", env!("CARGO_PKG_VERSION")));
    assert_mentions(&folder.ok("--help"), &["Commands:"]);
}

#[test]
fn a_home_passes_for_a_jdk_and_overwrites_nothing() {
    let folder = Folder::new();
    for _ in 0..2 {
        assert_mentions(&folder.ok("home made/here"), &["Set JAVA_HOME to"]);
    }
    let mut java = Command::new(folder.path("made/here/bin/java"));
    let output = java.env_clear().args(["-XshowSettings:properties", "-version"]).output().unwrap();
    let home = format!("java.home = {}\n", folder.path("made/here").canonicalize().unwrap().display());
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["gclab 64-Bit VM", &home]);
    assert!(folder.path("made/here/bin/javac").exists());
    assert_mentions(&folder.error("home made"), &["is not empty"]);
}
