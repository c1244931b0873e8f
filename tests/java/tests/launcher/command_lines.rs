//! Command lines that work, each compared with HotSpot's reading of it.

use std::path::Path;
use std::process::Command;

use crate::support::*;

/// Runs the same command line on both machines, in `folder`, and returns what both printed.
#[track_caller]
fn alike(folder: &Path, variables: &[(&str, &str)], arguments: &[&str]) -> String {
    let outcome =
        |mut java: Command| run(java.current_dir(folder).envs(variables.iter().copied()).args(arguments));
    let actual = outcome(gclab());
    assert_eq!(actual, outcome(hotspot()), "{arguments:?}");
    actual.success()
}

/// A folder with `Echo` in `lib/echo.jar`, `app.jar` that only names it, and the module `greeter` in `modules`.
fn installation() -> std::path::PathBuf {
    let module = [local("subjects/greeter/module-info.java"), local("subjects/greeter/greeting/Main.java")];
    built_from(&[&module[..], &[local("subjects/Echo.java")]].concat(), |into| {
        let jar = |arguments: &[&str]| run(tool("jar").current_dir(into).args(arguments)).success();
        std::fs::create_dir(into.join("lib")).unwrap();
        std::fs::write(into.join("manifest"), "Main-Class: Echo\nClass-Path: lib/echo.jar\n").unwrap();
        jar(&["cf", "lib/echo.jar", "-C", classes("subjects").to_str().unwrap(), "Echo.class"]);
        jar(&["cfm", "app.jar", "manifest"]);
        run(tool("javac").args(["-Xlint", "-Werror", "-d"]).arg(into.join("modules/greeter")).args(&module))
            .success();
    })
}

#[test]
fn finds_classes_by_path_wildcard_variable_and_manifest() {
    let folder = installation();
    let ask = "java.class.path";
    assert!(alike(&folder, &[], &["--class-path=none:lib/*", "Echo", ask]).contains("none:lib/echo.jar"));
    assert!(alike(&folder, &[("CLASSPATH", "lib/*")], &["Echo", ask]).contains("lib/echo.jar"));
    assert!(
        alike(&folder, &[], &["-cp", "ignored", "-jar", "-Da=b", "app.jar", ask, "a"]).contains("=app.jar")
    );
    assert!(alike(&classes("subjects"), &[], &["Echo", ask]).contains("java.class.path=.\n"));
}

#[test]
fn passes_properties_and_arguments_on_unchanged() {
    let arguments = [
        "-Da=1",
        "-Da=é=2",
        "-Dempty",
        "Echo",
        "a",
        "empty",
        "",
        "-Xmx1",
        "@none",
        "ü 𝄞",
        "sun.java.command",
    ];
    assert!(alike(&classes("subjects"), &[], &arguments).contains("a=é=2\n"));
    let variables = [
        ("JAVA_TOOL_OPTIONS", "-Da=1 -Db=1"),
        ("JDK_JAVA_OPTIONS", "-Db='2 2' -Dc=2"),
        ("_JAVA_OPTIONS", "-Dd=4"),
    ];
    let outcome = run(gclab()
        .current_dir(classes("subjects"))
        .envs(variables)
        .args(["-Dc=3", "-Dd=3", "Echo", "a", "b", "c", "d"]));
    assert!(outcome.stderr.contains("Picked up JAVA_TOOL_OPTIONS: -Da=1 -Db=1"), "{outcome:?}");
    assert!(outcome.success().starts_with("a=1\nb=2 2\nc=3\nd=4\n"));
}

#[test]
fn reads_argument_files() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "# options\r\n\r\n-cp '{}'\r\n\"-Da=x \\\r\n  y\"\r\nEcho a @b\r\n",
        classes("subjects").display()
    );
    std::fs::write(folder.path().join("options"), text).unwrap();
    assert!(
        alike(folder.path(), &[], &["@options", "@options"]).starts_with("a=x y\n@b=null\n@options=null\n")
    );
}

#[test]
fn runs_modules_and_opens_packages() {
    let (folder, main) = (installation(), "greeter/greeting.Main");
    assert_eq!(alike(&folder, &[], &["-p", "modules", "-m", main, "x"]), "greeter x false false\n");
    let opens = ["--add-opens", "java.base/java.io=greeter", "--add-opens=java.base/java.lang=greeter"];
    let arguments =
        [&opens[..], &["--module-path=modules", "--add-modules", "java.se", "--module", main, "y"]].concat();
    assert_eq!(alike(&folder, &[], &arguments), "greeter y true true\n");
    assert!(
        alike(&folder, &[], &["-p", "modules", "--describe-module", "greeter"]).contains("contains greeting")
    );
    assert!(
        alike(&folder, &[], &["--limit-modules", "java.logging", "--list-modules"]).contains("java.logging")
    );
}

#[test]
fn switches_assertions() {
    for (options, on) in [
        (&[][..], false),
        (&["-ea"], true),
        (&["-ea", "-da:Echo"], false),
        (&["-ea:..."], true),
        (&["-esa"], false),
    ] {
        let output = alike(&classes("subjects"), &[], &[options, &["Echo"]].concat());
        assert!(output.contains(&format!("assertions {on}")), "{options:?}: {output}");
    }
}

#[test]
fn sizes_stacks_and_direct_memory() {
    let number = |options: &[&str], what| -> u64 {
        run(with_subjects(gclab()).args(options).args(["Limits", what])).success().trim().parse().unwrap()
    };
    assert!(number(&["-Xss4m"], "depth") > 8 * number(&["-Xss256k"], "depth"));
    assert_eq!(number(&["-XX:MaxDirectMemorySize=3m"], "direct"), 3);
}

#[test]
fn warns_of_an_option_without_effect() {
    let stderr = |collector| {
        run(gclab().args([collector, "-XX:NewRatio=3", "-Xnoclassgc", "-Xverify:none", "--version"])).stderr
    };
    assert_eq!(stderr("-XX:+UseSerialGC"), "");
    assert_eq!(
        stderr("-XX:+UseEpsilonGC"),
        "warning: -XX:NewRatio=3 has no effect under the epsilon collector\n"
    );
}

#[test]
fn answers_questions_about_itself() {
    let version = run(gclab().arg("-version"));
    assert!(
        version.stderr.contains(&format!("version \"{}", gclab_java_tests::jdk_release()))
            && version.stderr.contains("gclab"),
        "{version:?}"
    );
    assert_eq!(version.success(), "");
    assert!(run(gclab().arg("--help")).success().starts_with("Usage: gclab java"));
    assert!(run(gclab().args(["-XshowSettings", "-version"])).stderr.contains("java.vm.name = gclab"));
    assert_eq!(run(with_subjects(gclab()).args(["--dry-run", "Echo"])).success(), "");
}

#[test]
fn the_manual_lists_every_flag() {
    let manual = std::fs::read_to_string(gclab_java_tests::package_path("../../docs/options.md")).unwrap();
    let tables = run(gclab().arg("--list-flags")).success();
    assert!(
        manual.ends_with(&tables),
        "replace the tables of docs/options.md with what `gclab java --list-flags` prints"
    );
}
