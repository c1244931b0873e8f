//! A results folder. A file appears whole or not at all, so a kill at any moment leaves it readable.
//!
//! ```text
//! runs/NAME.json      one record per run
//! runs/NAME+2.json    a second attempt at that run, which takes the place of the first in reports
//! raw/NAME.*          the run's trace or log
//! sweep.json          the runs and the baseline of the latest sweep
//! minheap/NAME.json   each workload's minimum heap
//! ```

use super::Record;
use crate::process::uninterrupted;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A folder of results, which several processes may fill at once.
pub struct Store {
    root: PathBuf,
}

/// Creates a folder if need be and tries a file in it, so that one that cannot be written costs no run.
pub fn create_writable_folder(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    tempfile::tempfile_in(folder).map(drop)
}

/// The latest attempt at each run that a store held at some moment: its number, from 1, and its file.
pub struct Index(BTreeMap<String, (u32, PathBuf)>);

impl Index {
    /// Whether the run `name` has been attempted.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The record of the latest attempt at the run `name`.
    pub fn latest(&self, name: &str) -> Result<Option<Record>> {
        self.0.get(name).map(|(_, path)| read_record(path)).transpose()
    }

    /// The name under which to [add](Store::add) the next attempt at the run `name`.
    pub fn next_name(&self, name: &str) -> String {
        self.0.get(name).map_or_else(|| name.to_owned(), |(number, _)| format!("{name}+{}", number + 1))
    }
}

fn read_record(path: &Path) -> Result<Record> {
    let record = fs::read(path).map_err(Into::into).and_then(|json| Record::from_json(&json));
    record.with_context(|| {
        format!("cannot read the result {} (move it away to go on without it)", path.display())
    })
}

/// A finished temporary file beside `path`, ready to be renamed.
fn staged(path: &Path, contents: &[u8]) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(contents)?;
    Ok(file)
}

/// Writes or replaces a file that can be derived again, such as a report.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let written = uninterrupted(|| staged(path, contents).and_then(|file| Ok(file.persist(path)?)));
    written.map(drop).with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a file durably unless it exists. Returns whether it was written.
fn write_once(path: &Path, contents: &[u8]) -> Result<bool> {
    let written: std::io::Result<bool> = uninterrupted(|| {
        let file = staged(path, contents)?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => Ok(other.map(|_| true)?),
        }
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}

impl Store {
    /// Opens `root` for writing, and creates it if need be.
    pub fn create(root: &Path) -> Result<Self> {
        create_writable_folder(&root.join("runs"))
            .with_context(|| format!("cannot write results to {}", root.display()))?;
        Ok(Self { root: std::path::absolute(root)? })
    }

    /// Opens `root` for reading, if it is a results folder.
    pub fn open(root: &Path) -> Option<Self> {
        root.join("runs").is_dir().then(|| Self { root: root.to_owned() })
    }

    /// Whether a folder is one of results, and not merely one with a folder `runs` in it.
    pub fn holds_results(root: &Path) -> bool {
        Self::open(root).is_some() && root.join("raw").is_dir()
    }

    /// The folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    fn record_path(&self, name: &str) -> PathBuf {
        self.root.join("runs").join(format!("{name}.json"))
    }

    /// Stores a record, and a copy of its raw trace or log. An earlier record of that name stays.
    pub fn add(&self, name: &str, record: &Record, raw: &Path) -> Result<()> {
        if write_once(&self.record_path(name), &serde_json::to_vec(record)?)? && raw.exists() {
            let extension = raw.extension().unwrap_or_default().display();
            let copy = self.root.join("raw").join(format!("{name}.{extension}"));
            fs::create_dir_all(self.root.join("raw"))
                .and_then(|()| uninterrupted(|| fs::copy(raw, &copy)))
                .with_context(|| format!("cannot write {}", copy.display()))?;
        }
        Ok(())
    }

    fn record_paths(&self) -> Result<Vec<PathBuf>> {
        let folder = self.root.join("runs");
        let entries = fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort();
        Ok(paths)
    }

    /// Which runs have been recorded so far.
    pub fn index(&self) -> Result<Index> {
        let mut latest = BTreeMap::new();
        for path in self.record_paths()? {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let numbered =
                stem.rsplit_once('+').and_then(|(name, number)| Some((name, number.parse().ok()?)));
            let (name, number) = numbered.unwrap_or((&stem, 1));
            if latest.get(name).is_none_or(|&(known, _)| known < number) {
                latest.insert(name.to_owned(), (number, path.clone()));
            }
        }
        Ok(Index(latest))
    }

    /// The record of each run's latest attempt.
    pub fn records(&self) -> Result<Vec<Record>> {
        self.index()?.0.values().map(|(_, path)| read_record(path)).collect()
    }

    /// Waits until no other process holds the lock `name`, and holds it until the file is dropped.
    pub fn lock(&self, name: &str) -> Result<File> {
        let file = File::create(self.root.join(format!(".{name}.lock")))?;
        // Some cluster file systems have no locks. Work then overlaps, but no stored file is replaced.
        let _ = file.lock();
        Ok(file)
    }

    /// The minimum heap stored under `name`, or else the one that `search` finds. Shards that share
    /// the folder wait for the first one's search, so that they all use one value.
    pub fn min_heap(&self, name: &str, search: impl FnOnce() -> Result<u64>) -> Result<u64> {
        let path = self.root.join("minheap").join(format!("{name}.json"));
        let _turn = self.lock("minheap")?;
        if !path.exists() {
            write_once(
                &path,
                &serde_json::to_vec(&serde_json::json!({ "format": super::FORMAT, "bytes": search()? }))?,
            )?;
        }
        let stored = serde_json::from_slice::<serde_json::Value>(&fs::read(&path)?).ok();
        stored
            .and_then(|json| json["bytes"].as_u64())
            .with_context(|| format!("{} is damaged; delete it", path.display()))
    }

    /// Moves any results, with `derived` files and folders, into a new subfolder `earlier-N`.
    pub fn set_aside(&self, derived: &[&str]) -> Result<Option<PathBuf>> {
        if self.record_paths()?.is_empty() {
            return Ok(None);
        }
        let mut names = (1..).map(|number| self.root.join(format!("earlier-{number}")));
        let earlier = names.find(|path| !path.exists()).expect("the numbers do not end");
        fs::create_dir(&earlier)?;
        for name in ["runs", "raw", super::Manifest::FILE]
            .iter()
            .chain(derived)
            .filter(|name| self.root.join(name).exists())
        {
            fs::rename(self.root.join(name), earlier.join(name))?;
        }
        fs::create_dir(self.root.join("runs"))?;
        Ok(Some(earlier))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::FORMAT;

    #[test]
    fn the_first_record_of_a_name_stays() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap();
        for run in [1, 2] {
            store.add("a", &Record { format: FORMAT, run, ..Record::default() }, Path::new("none")).unwrap();
        }
        assert_eq!(store.records().unwrap().iter().map(|record| record.run).collect::<Vec<_>>(), [1]);

        let earlier = store.set_aside(&[]).unwrap().unwrap();
        assert!(store.records().unwrap().is_empty());
        assert_eq!(Store::open(&earlier).unwrap().records().unwrap().len(), 1);
    }

    #[test]
    fn the_latest_attempt_stands_for_a_run_and_all_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap();
        for seed in 1..=11 {
            let name = store.index().unwrap().next_name("a-1.5x");
            store
                .add(&name, &Record { format: FORMAT, seed, ..Record::default() }, Path::new("none"))
                .unwrap();
        }
        assert_eq!(store.records().unwrap().iter().map(|record| record.seed).collect::<Vec<_>>(), [11]);
        assert_eq!(store.record_paths().unwrap().len(), 11);
    }

    #[test]
    fn a_minimum_heap_is_searched_for_once() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap();
        assert_eq!([5, 6].map(|bytes| store.min_heap("w", || Ok(bytes)).unwrap()), [5, 5]);
    }

    #[test]
    fn a_later_format_is_refused_by_name() {
        let error = Record::from_json(br#"{"format": 99}"#).unwrap_err().to_string();
        assert!(error.contains("format 99"), "{error}");
    }
}
