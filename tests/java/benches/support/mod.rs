//! What the benchmarks share.

use std::path::{Path, PathBuf};

use gclab_java_tests::{compile, package_path, sources_in};

/// Compiles the programs in `java/`, and returns their class path.
pub fn bench_classes() -> PathBuf {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("benches");
    compile(&sources_in(&package_path("benches/java")), &classes);
    classes
}
