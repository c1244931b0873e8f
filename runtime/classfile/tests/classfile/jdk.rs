//! Runs the JDK's tools.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use gclab_classfile::Accepted;
use tempfile::TempDir;

/// Flags that shorten the life of a JVM that does little.
const SHORT_LIVED: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    let from_path = || {
        let javac = std::env::split_paths(&std::env::var_os("PATH")?)
            .find_map(|directory| directory.join("javac").canonicalize().ok())?;
        Some(javac.parent()?.parent()?.to_owned())
    };
    let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    home.or_else(from_path).expect("a JDK is needed: set JAVA_HOME, or put javac on PATH")
});

/// The class files that the JDK's own machine takes.
pub static ACCEPTED: LazyLock<Accepted> = LazyLock::new(|| {
    let version = String::from_utf8(output(Command::new(HOME.join("bin/javac")).arg("--version"))).unwrap();
    let release = version.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    Accepted { release: release.expect("javac has a version"), preview: false }
});

fn output(command: &mut Command) -> Vec<u8> {
    let output = command.stderr(Stdio::inherit()).output().expect("the JDK's tool starts");
    assert!(output.status.success(), "{command:?} ended with {}", output.status);
    output.stdout
}

/// Compiles the sources in this folder of `tests/java`.
fn javac(folder: &str, release: u8) -> TempDir {
    let classes = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java").join(folder).read_dir().unwrap();
    output(
        Command::new(HOME.join("bin/javac"))
            .args(SHORT_LIVED.map(|flag| format!("-J{flag}")))
            // The `options` lint is the notice that release 7 is obsolete.
            .args(["-Xlint:all,-options", "-Werror", "-g", "-parameters", "-encoding", "UTF-8"])
            .args(["--release", &release.to_string(), "-d"])
            .arg(classes.path())
            .args(sources.map(|entry| entry.unwrap().path())),
    );
    classes
}

/// Runs a program of `tests/java/tools` on HotSpot, and returns what it prints.
pub fn run_tool(name: &str, arguments: &[&str]) -> Vec<u8> {
    let classes = javac("tools", 17);
    let mut java = Command::new(HOME.join("bin/java"));
    output(java.args(SHORT_LIVED).arg("-cp").arg(classes.path()).arg(name).args(arguments))
}

/// The class files in each of these jars, directories and `jrt:` URIs.
pub fn classes_in_each(sources: &[&str]) -> Vec<Vec<Vec<u8>>> {
    let dump = run_tool("Dump", sources);
    let mut rest = &dump[..];
    let mut next_class = || {
        let (length, tail) = rest.split_first_chunk().unwrap();
        let class;
        (class, rest) = tail.split_at(u32::from_be_bytes(*length) as usize);
        (!class.is_empty()).then(|| class.to_vec())
    };
    sources.iter().map(|_| std::iter::from_fn(&mut next_class).collect()).collect()
}

pub fn classes_in(source: &str) -> Vec<Vec<u8>> {
    classes_in_each(&[source]).remove(0)
}

/// The class files of the module `java.base`.
pub static JAVA_BASE: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| classes_in("jrt:/java.base"));

/// The class files of the samples that are written for this Java release.
pub fn samples(release: u8) -> Vec<Vec<u8>> {
    // The compilers of JDK 21 and 25 cannot write for Java 7.
    let target = if ACCEPTED.release == 17 { release } else { release.max(8) };
    classes_in(javac(&format!("java{release}"), target).path().to_str().unwrap())
}
