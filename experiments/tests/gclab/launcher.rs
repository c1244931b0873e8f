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
