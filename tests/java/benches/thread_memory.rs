//! What parked threads cost on gclab and on HotSpot 17, and what is left of it once they have ended.
//!
//! `cargo bench -p gclab-java-tests --bench thread_memory`

use std::path::Path;
use std::process::Command;

use gclab_java_tests::{compile, jdk_tool, package_path, run};

/// `ulimit -v`, the number of threads, and how many calls deep each is parked.
const CASES: [[&str; 3]; 3] =
    [["8000000", "500", "0"], ["8000000", "500", "2000"], ["unlimited", "5000", "0"]];

fn main() {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("thread-memory");
    compile(&[package_path("benches/java/ParkedThreads.java")], &classes);
    let machines = [("gclab", env!("CARGO_BIN_EXE_java").into()), ("HotSpot", jdk_tool("java"))];
    for [limit, threads, depth] in CASES {
        println!("\n{threads} threads, {depth} calls deep, ulimit -v {limit}, in MB");
        println!("  {:8}{:>16}{:>16}{:>16}", "", "added resident", "once ended", "address space");
        for (name, java) in &machines {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", r#"ulimit -v "$0" && exec "$@""#, limit]).arg(java);
            let ran = run(shell.arg("-cp").arg(&classes).args(["ParkedThreads", threads, depth]));
            assert_eq!(ran.status, Some(0), "{name}: {ran:?}");
            print!("  {name:8}");
            for word in ran.stdout.split_whitespace() {
                print!("{:16.1}", word.parse::<f64>().expect("the program prints kilobytes") / 1024.0);
            }
            println!();
        }
    }
}
