//! Seeded random programs, on which the interpreter, the compiler and HotSpot must agree.
//!
//! `GCLAB_SEED` picks the first program, and `GCLAB_CASES` how many there are.

mod generator;
mod loops;

use std::ops::Range;
use std::path::{Path, PathBuf};

use gclab_java_tests::{compile, jdk_tool, run_class};
use generator::Size;
use rayon::prelude::*;

use crate::{EAGER_COMPILER, GCLAB, TIERED_COMPILER, collectors, scratch};

const LARGE: Size = Size {
    depths: &[2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4],
    loops: 16,
    has_shocks: true,
};
const SMALL: Size = Size { depths: &[2, 2, 3], loops: 1, has_shocks: false };

const BATCH: &str = include_str!("batch.java.txt");

fn seeds(default_count: u64) -> Range<u64> {
    let setting = |name, default| {
        std::env::var(name)
            .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
    };
    let first = setting("GCLAB_SEED", 0);
    first..first + setting("GCLAB_CASES", default_count)
}

fn name(seed: u64) -> String {
    format!("Random{seed}")
}

/// Writes and compiles programs in a folder of their own, and returns where their classes are.
fn make(folder: &str, seeds: &[u64], size: impl Fn(u64) -> Size) -> PathBuf {
    let folder = scratch(folder);
    std::fs::create_dir_all(&folder).unwrap();
    let programs = seeds.iter().map(|&seed| (name(seed), generator::program(&name(seed), seed, size(seed))));
    let write = |(name, text)| {
        let path = folder.join(format!("{name}.java"));
        std::fs::write(&path, text).unwrap();
        path
    };
    let sources: Vec<_> = programs.chain([("Batch".to_owned(), BATCH.to_owned())]).map(write).collect();
    compile(&sources, &folder.join("classes"));
    folder.join("classes")
}

/// The interpreter, both levels of the compiler, and its full level among constant collections.
fn modes(turn: usize) -> [Vec<&'static str>; 3] {
    let width = if turn.is_multiple_of(5) { "-XX:-UseCompressedOops" } else { "-XX:+UseCompressedOops" };
    let stress = ["-XX:CollectEvery=32k", "-XX:+PoisonFreedMemory", width];
    [vec!["-Xint"], TIERED_COMPILER.to_vec(), [EAGER_COMPILER, stress].concat()]
}

/// Runs programs in one process of HotSpot, and in one of gclab for each mode. Successive turns take all collectors.
fn compare(classes: &Path, seeds: &[u64], size: Size, turn: usize, modes: &[Vec<&str>]) {
    let (names, collectors) = (Vec::from_iter(seeds.iter().copied().map(name)), collectors());
    let arguments = Vec::from_iter(["Batch"].into_iter().chain(names.iter().map(String::as_str)));
    let expected =
        run_class(jdk_tool("java"), &["-Xint", "-Xmx16m", "-XX:+UseSerialGC"], classes, &arguments);
    let lines = seeds.len() * (1 + size.loops + size.depths.len());
    assert_eq!((expected.status, expected.stdout.lines().count()), (Some(0), lines), "{expected:?}");
    for mode in modes {
        let options = [&["-Xmx16m", &collectors[turn % collectors.len()]], &mode[..]].concat();
        let found = run_class(GCLAB, &options, classes, &arguments);
        assert_eq!(found, expected, "with {options:?}, in {}", classes.display());
    }
}

#[test]
fn the_interpreter_the_compiler_and_hotspot_agree() {
    let seeds = Vec::from_iter(seeds(3));
    let classes = make("random", &seeds, |_| LARGE);
    for seed in seeds {
        compare(&classes, &[seed], LARGE, seed as usize, &modes(seed as usize));
    }
}

#[test]
#[ignore = "part of the soak"]
fn ten_thousand_small_programs_agree() {
    const AT_ONE_COMPILATION: usize = 500;
    const IN_ONE_PROCESS: usize = 25;
    // Most of what can go wrong is in the compiler, and most of that needs quick code's counts.
    const MODES: [usize; 9] = [1, 2, 1, 1, 2, 1, 1, 2, 0];
    let size = |seed: u64| Size { has_shocks: seed.is_multiple_of(8), ..SMALL };
    Vec::from_iter(seeds(10_000)).par_chunks(AT_ONE_COMPILATION).for_each(|seeds| {
        let classes = make(&format!("random-from-{}", seeds[0]), seeds, size);
        for seeds in seeds.chunks(IN_ONE_PROCESS) {
            let turn = seeds[0] as usize / IN_ONE_PROCESS;
            compare(&classes, seeds, SMALL, turn, &[modes(turn)[MODES[turn % MODES.len()]].clone()]);
        }
        std::fs::remove_dir_all(classes.parent().unwrap()).unwrap();
    });
}
