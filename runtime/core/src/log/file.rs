//! A log file that is set aside as `NAME.0`, `NAME.1`, … when it is full, or is there at the start.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::selection::invalid;
use crate::options::parse_size;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rotation {
    /// How many files are set aside before the oldest is replaced. 0: one file, overwritten at the start.
    pub(super) files: usize,
    /// The size at which a file is set aside. 0: no limit.
    bytes: usize,
}

impl Default for Rotation {
    fn default() -> Self {
        Self { files: 5, bytes: 20 << 20 }
    }
}

impl Rotation {
    const MAX_FILES: usize = 1000;

    /// Reads `filecount=N,filesize=SIZE`, either of which may be left out.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut rotation = Self::default();
        for option in text.split(',') {
            match option.split_once('=').unwrap_or((option, "")) {
                ("filecount", count) => {
                    let count = count.parse().ok().filter(|&count| count <= Self::MAX_FILES);
                    rotation.files = count.ok_or(format!("filecount must be 0 to {}.", Self::MAX_FILES))?;
                }
                ("filesize", size) => {
                    rotation.bytes = parse_size(size).ok_or("filesize must be a size such as 20M.")?;
                }
                (name, _) => return Err(invalid("output option", name, ["filecount", "filesize"])),
            }
        }
        Ok(rotation)
    }
}

pub(super) struct RotatingFile {
    path: PathBuf,
    rotation: Rotation,
    file: File,
    written: usize,
    /// The number of the next file to be set aside.
    next: usize,
}

impl RotatingFile {
    pub(super) fn open(path: &Path, mut rotation: Rotation) -> io::Result<Self> {
        let existing = fs::symlink_metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            // A pipe, a device or a link such as /dev/stdout is written to, and never renamed.
            rotation.files = 0;
        }
        let mut next = 0;
        if existing.is_some() && rotation.files > 0 {
            let modified =
                |&number: &usize| fs::metadata(archive(path, rotation, number)).ok()?.modified().ok();
            let unused_or_oldest = (0..rotation.files).min_by_key(modified).unwrap_or(0);
            fs::rename(path, archive(path, rotation, unused_or_oldest))?;
            next = unused_or_oldest + 1;
        }
        Ok(Self { path: path.to_owned(), rotation, file: File::create(path)?, written: 0, next })
    }

    pub(super) fn append(&mut self, line: &[u8]) -> io::Result<()> {
        self.file.write_all(line)?;
        self.written += line.len();
        let Rotation { files, bytes } = self.rotation;
        if files > 0 && bytes > 0 && self.written >= bytes {
            fs::rename(&self.path, archive(&self.path, self.rotation, self.next % files))?;
            (self.file, self.written, self.next) = (File::create(&self.path)?, 0, self.next + 1);
        }
        Ok(())
    }
}

fn archive(path: &Path, rotation: Rotation, number: usize) -> PathBuf {
    let digits = (rotation.files - 1).to_string().len();
    path.with_added_extension(format!("{number:0digits$}"))
}
