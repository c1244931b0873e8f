//! The content of a Java program and of a JDK, as hashes. A run is the same run only while these stay the same.

use crate::results::{Jdk, Store};
use crate::workloads::arguments::Launcher;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::Xxh3Default;

/// No manifest of a real jar is longer than this.
const LONGEST_MANIFEST_BYTES: u64 = 16 << 20;

/// A program's content at the start of a sweep.
pub(super) struct Content {
    pub hash: String,
    /// Each jar and class file, to notice one that is rebuilt during the sweep.
    code: Vec<CodeFile>,
}

struct CodeFile {
    path: PathBuf,
    stamp: Option<(u64, SystemTime)>,
    hash: Option<u64>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Opens a regular file. Opening a named pipe would wait for ever.
fn open(path: &Path) -> Option<BufReader<File>> {
    path.is_file().then(|| File::open(path).ok())?.map(|file| BufReader::with_capacity(1 << 16, file))
}

/// The hash of a file, or `None` if it cannot be read: the VM will not load it either.
fn hash_of(path: &Path) -> Option<u64> {
    let mut hasher = Xxh3Default::new();
    io::copy(&mut open(path)?, &mut hasher).ok()?;
    Some(hasher.digest())
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Collects a program's files. Only names within a folder go into the hash, so that a program is the same one in
/// another checkout.
struct Reader {
    /// Where the program starts.
    directory: PathBuf,
    hasher: Xxh3Default,
    seen: BTreeSet<PathBuf>,
    code: Vec<CodeFile>,
}

impl Content {
    /// Reads the code that `launcher` names, further `inputs`, and `words` that came from @files.
    pub fn read(
        launcher: &Launcher<'_>,
        inputs: &[String],
        words: &[String],
        directory: &Path,
    ) -> Result<Self> {
        let directory =
            directory.canonicalize().with_context(|| format!("cannot read {}", directory.display()))?;
        let mut reader =
            Reader { directory, hasher: Xxh3Default::new(), seen: BTreeSet::new(), code: Vec::new() };
        reader.hasher.update(words.join("\0").as_bytes());
        for entry in code_paths(launcher).iter().flat_map(|list| list.split(':')) {
            reader.class_path_entry(entry);
        }
        for input in inputs {
            reader.folder(&reader.directory.join(input), |_| true);
        }
        Ok(Self { hash: format!("{:016x}", reader.hasher.digest()), code: reader.code })
    }

    /// Fails if the program's code is no longer what was read.
    pub fn check_unchanged(&self) -> Result<()> {
        for file in &self.code {
            ensure!(
                stamp(&file.path) == file.stamp || hash_of(&file.path) == file.hash,
                "{} has changed since the first run, so later runs would measure another program; start again",
                file.path.display()
            );
        }
        Ok(())
    }
}

/// The places that code is loaded from, each a list of paths with colons between them.
fn code_paths(launcher: &Launcher<'_>) -> Vec<String> {
    let is_jar = launcher.last(&["-jar"]).is_some();
    let is_module = launcher.last(&["-p", "--module-path"]).is_some() && launcher.program.contains('/');
    let mut lists = Vec::new();
    if is_jar || launcher.program.ends_with(".java") {
        lists.push(launcher.program.to_owned());
    }
    if !is_jar {
        let given = launcher.last(&["-cp", "-classpath", "--class-path"]).map(String::from);
        let usual = || (!is_module).then(|| ".".to_owned());
        lists.extend(given.or_else(|| std::env::var("CLASSPATH").ok()).or_else(usual));
    }
    for &(name, value) in &launcher.options {
        let agent = || ["-javaagent:", "-agentpath:"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let list = match name {
            "-p" | "--module-path" | "--upgrade-module-path" => Some(value),
            "--patch-module" => value.split_once('=').map(|(_, list)| list),
            _ => name.strip_prefix("-Xbootclasspath/a:").or_else(|| agent()?.split('=').next()),
        };
        lists.extend(list.map(String::from));
    }
    lists
}

/// Whether something in the folder that a program starts in can be told to be part of the program. The rest of
/// that folder holds the plan, logs and what the program writes, which change from one sweep to the next.
fn is_plainly_code(entry: &DirEntry) -> bool {
    let is_package = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$');
    if entry.path().components().any(|part| part.as_os_str() == "META-INF") {
        true
    } else if entry.file_type().is_dir() {
        entry.file_name().to_str().is_some_and(is_package)
    } else {
        let is_jar_at_top = entry.depth() == 1 && has_extension(entry.path(), "jar");
        is_jar_at_top || has_extension(entry.path(), "class") || has_extension(entry.path(), "properties")
    }
}

impl Reader {
    fn class_path_entry(&mut self, entry: &str) {
        let Some(folder) = entry.strip_suffix('*') else { return self.code(&self.directory.join(entry)) };
        let files = WalkDir::new(self.directory.join(folder)).max_depth(1).sort_by_file_name();
        for jar in files.into_iter().flatten().filter(|file| has_extension(file.path(), "jar")) {
            self.code(jar.path());
        }
    }

    /// Adds a class folder, or a jar with those that its manifest names.
    fn code(&mut self, path: &Path) {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if !self.seen.insert(path.clone()) {
            return;
        }
        if !path.is_dir() {
            self.file(&path, true);
            for named in manifest_class_path(&path).unwrap_or_default() {
                self.code(&path.with_file_name("").join(named));
            }
        } else if self.directory.starts_with(&path) {
            self.folder(&path, is_plainly_code);
        } else {
            self.folder(&path, |_| true);
        }
    }

    fn folder(&mut self, folder: &Path, wanted: fn(&DirEntry) -> bool) {
        let is_part = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_results = || entry.file_type().is_dir() && Store::holds_results(entry.path());
            entry.depth() == 0 || !is_hidden && wanted(entry) && !is_results()
        };
        let entries =
            WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_part);
        for file in entries.flatten().filter(|entry| entry.file_type().is_file()) {
            let path = file.path();
            self.hasher.update(path.strip_prefix(folder).unwrap_or(path).as_os_str().as_encoded_bytes());
            self.file(path, has_extension(path, "class") || has_extension(path, "jar"));
        }
    }

    fn file(&mut self, path: &Path, is_code: bool) {
        // The stamp is taken first, so that a change in between is noticed later.
        let file = CodeFile { path: path.to_owned(), stamp: stamp(path), hash: hash_of(path) };
        self.hasher.update(&file.hash.unwrap_or(0).to_le_bytes());
        self.code.extend(is_code.then_some(file));
    }
}

/// The paths in the `Class-Path` of a jar's manifest, or `None` if the file is no jar or has none.
fn manifest_class_path(jar: &Path) -> Option<Vec<String>> {
    let mut archive = zip::ZipArchive::new(open(jar)?).ok()?;
    let reader = archive.by_name("META-INF/MANIFEST.MF").ok()?;
    let mut manifest = Vec::new();
    reader.take(LONGEST_MANIFEST_BYTES).read_to_end(&mut manifest).ok()?;
    // A line that starts with a blank continues the one before it.
    let manifest = String::from_utf8_lossy(&manifest).replace("\r\n", "\n").replace("\n ", "");
    let mut attributes = manifest.lines().filter_map(|line| line.split_once(':'));
    let (_, urls) = attributes.find(|(name, _)| name.eq_ignore_ascii_case("Class-Path"))?;
    let path = |url: &str| {
        percent_encoding::percent_decode_str(url.trim_start_matches("file:")).decode_utf8_lossy().into_owned()
    };
    Some(urls.split_whitespace().map(path).collect())
}

/// The JDK in `home`. gclab uses only its class library, and another JVM also its `libjvm.so`.
pub(super) fn jdk(home: &Path, with_its_vm: bool) -> Jdk {
    let release = fs::read_to_string(home.join("release")).unwrap_or_default();
    let value = |key: &str| release.lines().find_map(|line| line.strip_prefix(key));
    let version = value("JAVA_RUNTIME_VERSION=").or_else(|| value("JAVA_VERSION=")).unwrap_or("unknown");
    let mut hasher = Xxh3Default::new();
    for part in ["lib/modules"].into_iter().chain(with_its_vm.then_some("lib/server/libjvm.so")) {
        hasher.update(&hash_of(&home.join(part)).unwrap_or(0).to_le_bytes());
    }
    Jdk {
        version: version.trim().trim_matches('"').to_owned(),
        hash: format!("{:08x}", hasher.digest() as u32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(folder: &Path, name: &str, text: &str) {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }

    fn content(folder: &Path, line: &str) -> Content {
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        Content::read(&Launcher::of(&words), &["data.csv".to_owned()], &[], folder).unwrap()
    }

    #[test]
    fn a_program_is_its_code_and_inputs_and_nothing_else() {
        for (line, file, counts) in [
            ("-jar app.jar", "app.jar", true),
            ("-cp a.jar:b.jar Main", "b.jar", true),
            ("--class-path=lib/* Main", "lib/new.JAR", true),
            ("-cp classes Main", "classes/pack/age/script.py", true),
            ("-cp . Main", "pack/age/Other.class", true),
            ("-cp . Main", "META-INF/services/Codec", true),
            ("-cp . Main", "app.properties", true),
            ("-p mods -m app/Main", "mods/app.jar", true),
            ("--patch-module app=patch -cp a.jar Main", "patch/A.class", true),
            ("-javaagent:agent.jar=verbose -cp a.jar Main", "agent.jar", true),
            ("-cp a.jar Main", "data.csv", true),
            ("-cp a.jar Main -cp b.jar", "b.jar", false),
            ("-cp lib/* Main", "lib/notes.txt", false),
            ("-cp . Main", "plan.toml", false),
            ("-cp . Main", "out/runs/run.json", false),
            ("-cp classes Main", "classes/.swap", false),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let hashes = ["one", "two"].map(|text| {
                write(folder.path(), file, text);
                content(folder.path(), line).hash
            });
            assert_eq!(hashes[0] != hashes[1], counts, "{file} for {line}");
        }
    }

    #[test]
    fn a_copy_elsewhere_is_the_same_program_and_a_rebuild_is_noticed() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [first, second] = folders.each_ref().map(|folder| {
            write(folder.path(), "classes/Main.class", "code");
            content(folder.path(), "-cp classes Main")
        });
        assert_eq!(first.hash, second.hash);
        write(folders[0].path(), "classes/Main.class", "code");
        write(folders[1].path(), "classes/Main.class", "other code");
        first.check_unchanged().unwrap();
        assert!(second.check_unchanged().unwrap_err().to_string().contains("Main.class has changed"));
    }

    #[test]
    fn two_builds_of_one_jdk_version_differ() {
        let home = tempfile::tempdir().unwrap();
        write(home.path(), "release", "JAVA_VERSION=\"17.0.2\"\r\n");
        let [first, second] = ["one", "two"].map(|text| {
            write(home.path(), "lib/server/libjvm.so", text);
            jdk(home.path(), true)
        });
        assert_eq!((&*first.version, &*second.version), ("17.0.2", "17.0.2"));
        assert_ne!(first.hash, second.hash);
    }
}
