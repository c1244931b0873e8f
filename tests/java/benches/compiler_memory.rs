//! The memory of gclab and of HotSpot 17 while a program makes code hot and drops it, which must level off.
//!
//! `cargo bench -p gclab-java-tests --bench compiler_memory`

use std::path::Path;

use gclab_java_tests::{compile, jdk_tool, package_path, run_class};

/// How many handles are made, and how often each is called. The compiler cannot keep up with the first case,
/// whose requests pile up. It compiles most handles of the second.
const CASES: [[&str; 2]; 2] = [["100000", "3000"], ["15000", "20000"]];

fn main() {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiler-memory");
    compile(&[package_path("benches/java/HandleChurn.java")], &classes);
    let machines = [("gclab", env!("CARGO_BIN_EXE_java").into()), ("HotSpot", jdk_tool("java"))];
    for [handles, calls] in CASES {
        println!("\n{handles} handles, {calls} calls each: peak resident MB after each fifth");
        for (name, java) in &machines {
            let ran = run_class(java, &["-Xmx16m"], &classes, &["HandleChurn", handles, calls]);
            assert_eq!(ran.status, Some(0), "{name}: {ran:?}");
            print!("  {name:8}");
            for line in ran.stdout.lines() {
                let kilobytes: u64 = line.parse().expect("the program prints numbers");
                print!("{:6}", kilobytes / 1024);
            }
            println!();
        }
    }
}
