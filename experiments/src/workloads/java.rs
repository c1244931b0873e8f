//! The Java workloads travel as sources inside the binary, and are compiled on first use.

use super::{Builtin, Params, Source};
use crate::process::{self, Scratch};
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::{env, fs};

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../java/gclab/workloads/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    "Workload.java",
    "Divided.java",
    "Trees.java",
    "Cache.java",
    "Graph.java",
    "Backlog.java",
    "Humongous.java",
    "Fragmentation.java",
    "Index.java",
    "Versions.java",
    "Temporaries.java",
    "Stores.java",
    "Server.java",
    "Sessions.java",
    "Locks.java",
    "Application.java",
    "Bank.java",
    "Compile.java",
    "Unit.template",
    "Python.java",
    "graphs.py",
    "Search.java",
    "Reports.java",
    "report.xsl",
    "Warehouse.java",
    "Build.java",
    "Project.java",
    "Books.java",
    "Documents.java",
    "Spreadsheet.java",
    "spreadsheet.js",
];

/// Class files for JDK 11 and later. Plain string concatenation keeps the start-up of
/// `invokedynamic` out of the measurements.
const JAVAC_OPTIONS: [&str; 5] =
    ["--release", "11", "-XDstringConcat=inline", "-Xlint:all,-path", "-proc:none"];

/// The arguments with which any `java` runs a bundled workload, less its seed.
pub fn arguments(builtin: &Builtin, params: &Params) -> Result<Vec<String>> {
    let Source::Java { class, package, jars } = builtin.source else {
        bail!("{} is a Rust workload; the Java ones are listed by `gclab workloads`", builtin.name);
    };
    let jars = jars.iter().map(|jar| find_jar(jar, package)).collect::<Result<Vec<_>>>()?;
    let classes =
        compiled(class, &jars).with_context(|| format!("cannot compile the workload {}", builtin.name))?;
    let class_path = env::join_paths([classes].into_iter().chain(jars))?.to_string_lossy().into_owned();
    Ok(["-cp".to_owned(), class_path, format!("gclab.workloads.{class}")]
        .into_iter()
        .chain(params.plain_words())
        .collect())
}

fn find_jar(start: &str, package: &str) -> Result<PathBuf> {
    let folder = env::var_os("GCLAB_JARS").map_or_else(|| PathBuf::from("/usr/share/java"), PathBuf::from);
    let names = fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    match names.filter(|name| name.starts_with(start) && name.ends_with(".jar")).min() {
        Some(name) => Ok(std::path::absolute(folder.join(name))?),
        None => bail!(
            "{start} is not in {}; install the Debian package {package}, or set GCLAB_JARS to a folder that has it",
            folder.display()
        ),
    }
}

/// The folder with the class files, which is named after everything that goes into them.
fn compiled(class: &str, jars: &[PathBuf]) -> Result<PathBuf> {
    let cache =
        dirs::cache_dir().context("there is no cache folder; set HOME or XDG_CACHE_HOME")?.join("gclab");
    let inputs = format!("{FILES:?}{JAVAC_OPTIONS:?}{jars:?}");
    let classes = cache.join(format!("{class}-{:016x}", xxhash_rust::xxh3::xxh3_64(inputs.as_bytes())));
    if classes.is_dir() {
        return Ok(classes);
    }
    let staging = fs::create_dir_all(&cache).and_then(|()| Scratch::within(&cache));
    let staging =
        staging.with_context(|| format!("cannot write to {}; set XDG_CACHE_HOME", cache.display()))?;
    let package = staging.path().join("gclab/workloads");
    fs::create_dir_all(&package)?;
    process::uninterrupted(|| FILES.iter().try_for_each(|(name, text)| fs::write(package.join(name), text)))?;
    let class_path = env::join_paths([staging.path()].into_iter().chain(jars.iter().map(PathBuf::as_path)))?;
    let mut words = vec![javac()?.into_os_string()];
    words.extend(JAVAC_OPTIONS.map(Into::into));
    words.extend(["-cp".into(), class_path, package.join(format!("{class}.java")).into()]);
    let words = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let (succeeded, output) = process::tool(words, Some(Path::new(".")))?;
    ensure!(succeeded, "javac (JDK 11 or later is needed) said:\n{output}");
    // The rename fails if another process has finished first, which is as good.
    let renamed = fs::rename(staging.path(), &classes);
    if !classes.is_dir() {
        renamed?;
    }
    Ok(classes)
}

fn javac() -> Result<PathBuf> {
    let at_home = env::var_os("JAVA_HOME")
        .map(|home| Path::new(&home).join("bin/javac"))
        .filter(|javac| javac.exists());
    at_home.or_else(|| which::which("javac").ok()).context(
        "there is no javac in JAVA_HOME or on PATH; install a JDK, such as Debian's default-jdk-headless",
    )
}
