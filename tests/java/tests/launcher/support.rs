//! Compiling Java, and running it on gclab and on HotSpot.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

pub use gclab_java_tests::{Ran, collectors, run};
use gclab_java_tests::{jdk_tool, package_path};

pub const GCLAB: &str = env!("CARGO_BIN_EXE_java");

/// Options that collect after every few kilobytes, and make a stale reference fail at once.
pub const FORCED_COLLECTIONS: [&str; 2] = ["-XX:CollectEvery=16k", "-XX:+PoisonFreedMemory"];

pub fn jdk() -> PathBuf {
    gclab_jvm::find_jdk(None).unwrap_or_else(|error| panic!("{error}"))
}

/// A path within these tests' folder.
pub fn local(path: &str) -> PathBuf {
    package_path("tests/launcher").join(path)
}

/// A command that takes no options from the environment.
pub fn isolated(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for variable in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    command.env("LC_ALL", "C.UTF-8");
    command
}

pub fn gclab() -> Command {
    isolated(GCLAB)
}

/// One of the JDK's own commands.
pub fn tool(name: &str) -> Command {
    isolated(jdk_tool(name))
}

pub fn hotspot() -> Command {
    tool("java")
}

pub trait Success {
    /// The standard output of a process that must have succeeded.
    fn success(self) -> String;
}

impl Success for Ran {
    #[track_caller]
    fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }
}

/// The files with an extension in a folder of these tests, in order.
pub fn sources(folder: &str, extension: &str) -> Vec<PathBuf> {
    let files = local(folder).read_dir().expect("the folder exists").map(|file| file.unwrap().path());
    let mut sources: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|end| end == extension)).collect();
    sources.sort();
    sources
}

/// A folder that `build` has filled from `sources`. It is kept for as long as they stay the same.
pub fn built_from(sources: &[PathBuf], build: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    jdk().hash(&mut hasher);
    sources.iter().for_each(|source| std::fs::read(source).unwrap().hash(&mut hasher));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("java-{:x}", hasher.finish()));
    let lock = std::fs::File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let unfinished = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        build(unfinished.path());
        std::fs::rename(unfinished.keep(), &folder).unwrap();
    }
    folder
}

/// The class path of the Java files in a folder of these tests.
pub fn classes(folder: &str) -> PathBuf {
    let sources = sources(folder, "java");
    built_from(&sources, |into| {
        run(tool("javac").args(["-Xlint", "-Werror", "-encoding", "UTF-8", "-d"]).arg(into).args(&sources))
            .success();
    })
}

/// Adds the class path of the programs that tests drive.
pub fn with_subjects(mut command: Command) -> Command {
    command.arg("-cp").arg(classes("subjects"));
    command
}
