//! Compiles and runs Java programs, on HotSpot and on gclab, for this package's tests and benchmarks.

pub mod test_collectors;

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use wait_timeout::ChildExt;

/// A run that takes this long has hung.
const HUNG: Duration = Duration::from_secs(300);

/// Options that halve the processor time of a JDK's tool that runs for some seconds.
pub const BRIEF_TOOL: [&str; 2] = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"];

/// A tool of the JDK that `gclab java` takes, such as `javac`, or `java` for HotSpot.
pub fn jdk_tool(name: &str) -> PathBuf {
    gclab_jvm::find_jdk(None).unwrap_or_else(|error| panic!("{error}")).join("bin").join(name)
}

/// That JDK's release, such as 21, as its own `javac` tells it.
pub fn jdk_release() -> u16 {
    static RELEASE: LazyLock<u16> = LazyLock::new(|| {
        let version = run(Command::new(jdk_tool("javac")).arg("--version")).stdout;
        version
            .split(|c: char| !c.is_ascii_digit())
            .find_map(|digits| digits.parse().ok())
            .expect("javac has a version")
    });
    *RELEASE
}

/// The option that selects each built-in collector that frees memory, and the tutorial's concurrent one.
pub fn collectors() -> Vec<String> {
    let registry = gclab_collectors::registry().with(baker::spec());
    let names = registry.specs().iter().map(|spec| spec.name).filter(|&name| name != "epsilon");
    names.map(|name| format!("-XX:Collector={name}")).collect()
}

/// Whether every combination is to run, as under `scripts/soak`.
pub fn is_full_matrix() -> bool {
    std::env::var_os("GCLAB_FULL_MATRIX").is_some()
}

/// At most `count` of `all`, evenly spaced, unless the [full matrix](is_full_matrix) runs. Consecutive turns take all
/// the others before any comes again. So a test's time does not grow with the number of collectors.
pub fn in_turn<T>(all: &[T], count: usize, turn: usize) -> impl Iterator<Item = &T> {
    let stride = if is_full_matrix() { 1 } else { all.len().div_ceil(count) };
    all.iter().skip(turn % stride).step_by(stride)
}

/// A path within this package.
pub fn package_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The Java sources in a folder, by name.
pub fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.expect("the folder can be listed").path());
    let mut sources: Vec<_> = paths.filter(|path| path.extension() == Some(OsStr::new("java"))).collect();
    sources.sort();
    sources
}

/// Compiles `sources` into `classes`, which is emptied first.
pub fn compile(sources: &[PathBuf], classes: &Path) {
    if classes.exists() {
        std::fs::remove_dir_all(classes).expect("old classes can be removed");
    }
    let compiled = run(Command::new(jdk_tool("javac"))
        .args(BRIEF_TOOL)
        .args(["-encoding", "UTF-8", "-d"])
        .arg(classes)
        .args(sources));
    assert_eq!(compiled.status, Some(0), "javac failed:\n{}", compiled.stderr);
}

/// What a process did.
#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    /// Its exit status, unless a signal ended it.
    pub status: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs a command with no input. Panics if it hangs.
pub fn run(command: &mut Command) -> Ran {
    let mut outputs = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file can be made"));
    let [stdout, stderr] = outputs.each_ref().map(|file| file.try_clone().expect("the file can be shared"));
    let started = command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).spawn();
    let mut child = started.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let ended = child.wait_timeout(HUNG).expect("the child can be waited for");
    child.kill().and_then(|()| child.wait()).expect("the child can be ended");
    let [stdout, stderr] = outputs.each_mut().map(|file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("the output can be read");
        String::from_utf8_lossy(&bytes).into_owned()
    });
    let status = ended.unwrap_or_else(|| panic!("{command:?} hung after printing:\n{stdout}{stderr}"));
    Ran { status: status.code(), stdout, stderr }
}

/// Runs a main class with `java`, which may be HotSpot's or gclab's.
pub fn run_class(
    java: impl AsRef<OsStr>,
    options: &[&str],
    classes: &Path,
    class_and_arguments: &[&str],
) -> Ran {
    run(Command::new(java).args(options).arg("-cp").arg(classes).args(class_and_arguments))
}

/// For a benchmark: touches the memory that `-Xms` in `options` will take, as a plan's `touch_memory` does. Otherwise
/// the pauses of a machine that does not pre-touch would time a virtual machine's host.
pub fn touch_heap(options: &[&str]) {
    if let Some(size) = options.iter().find_map(|option| option.strip_prefix("-Xms")) {
        let bytes = gclab_core::options::parse_size(size).expect("-Xms has a size");
        gclab::sweep::touch_memory(bytes as u64).expect("memory can be touched");
    }
}

/// How often a benchmark measures each case: `GCLAB_RUNS` times, or three.
pub fn runs() -> usize {
    std::env::var("GCLAB_RUNS").map_or(3, |runs| runs.parse().expect("GCLAB_RUNS is a count"))
}

/// The middle one of some figures.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// For a benchmark: the medians of [`runs`] pairs of figures.
pub fn medians(mut measure: impl FnMut() -> (f64, f64)) -> (f64, f64) {
    let (first, second) = (0..runs()).map(|_| measure()).unzip();
    (median(first), median(second))
}
