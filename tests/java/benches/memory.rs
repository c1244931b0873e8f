//! gclab beside HotSpot under each collector: the memory that a shrunken heap keeps, and the cost of sparse arrays.
//!
//! `JDK11=… cargo bench -p gclab-java-tests --bench memory -- [GROUP…]` runs the named groups, or all. The peer is
//! JDK 11 for CMS, and 17 for the rest. The two machines take turns, and each figure is the median of `GCLAB_RUNS`
//! runs (3 unless set).

use std::path::{Path, PathBuf};
use std::process::Command;

use gclab_java_tests::{jdk_tool, medians, package_path, run, run_class, touch_heap};

const CMS: &str = "ConcMarkSweep";
const EVERY: &[&str] = &["Serial", "Parallel", CMS, "G1"];
const CONCURRENT: &[&str] = &[CMS, "G1"];

struct Case {
    group: &'static str,
    /// The main class and its argument. It prints one figure.
    program: &'static [&'static str],
    name: &'static str,
    options: &'static str,
    collectors: &'static [&'static str],
}

const fn give_back(name: &'static str, options: &'static str, collectors: &'static [&'static str]) -> Case {
    Case { group: "give-back", program: &["GiveBack"], name, options, collectors }
}

const fn sparse(
    program: &'static [&'static str],
    options: &'static str,
    collectors: &'static [&'static str],
) -> Case {
    Case { group: "sparse", program, name: program[1], options, collectors }
}

const CASES: [Case; 6] = [
    give_back("full", "-Xms32m -Xmx2g", EVERY),
    give_back("cycle", "-Xms32m -Xmx2g -XX:+ExplicitGCInvokesConcurrent", CONCURRENT),
    sparse(&["SparseArrays", "full"], "-Xms512m -Xmx512m", EVERY),
    sparse(&["SparseArrays", "cycle"], "-Xms512m -Xmx512m -XX:+ExplicitGCInvokesConcurrent", CONCURRENT),
    sparse(&["SparseArrays", "copy"], "-Xms512m -Xmx512m -Xmn200m", EVERY),
    sparse(&["SparseArrays", "cards"], "-Xms512m -Xmx512m -Xmn32m", EVERY),
];

fn peer(collector: &str) -> PathBuf {
    if collector != CMS {
        return jdk_tool("java");
    }
    Path::new(&std::env::var_os("JDK11").expect("JDK11 names the top folder of a JDK 11")).join("bin/java")
}

/// Compiles the programs for the oldest peer.
fn compile_programs() -> PathBuf {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("memory");
    let sources = ["GiveBack", "SparseArrays"].map(|name| package_path(&format!("benches/java/{name}.java")));
    let compiled =
        run(Command::new(jdk_tool("javac")).args(["--release", "11", "-d"]).arg(&classes).args(sources));
    assert_eq!(compiled.status, Some(0), "{compiled:?}");
    classes
}

fn measure(java: &Path, case: &Case, collector: &str, classes: &Path) -> f64 {
    let options = format!("-XX:+Use{collector}GC -XX:+UseTransparentHugePages {}", case.options);
    let options: Vec<_> = options.split(' ').collect();
    touch_heap(&options);
    let ran = run_class(java, &options, classes, case.program);
    ran.stdout.trim().parse().unwrap_or_else(|_| panic!("{options:?} {:?}: {ran:?}", case.program))
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let (gclab, classes) = (Path::new(env!("CARGO_BIN_EXE_java")), compile_programs());
    for (group, unit) in [("give-back", "MB"), ("sparse", "ms")] {
        if !chosen.is_empty() && !chosen.iter().any(|name| name == group) {
            continue;
        }
        println!("\n{group:22} {:>7} {unit} {:>7} {unit} {:>6}", "gclab", "HotSpot", "ratio");
        for case in CASES.iter().filter(|case| case.group == group) {
            for collector in case.collectors {
                let figure = |java: &Path| measure(java, case, collector, &classes);
                let (ours, theirs) = medians(|| (figure(gclab), figure(&peer(collector))));
                println!("  {:6} {collector:13} {ours:10.1} {theirs:10.1} {:6.2}", case.name, ours / theirs);
            }
        }
    }
}
