//! Log files: their rotation order, and their lines in constant memory.

use super::dates::Dates;
use super::{legacy, locate};
use crate::text::decoded;
use flate2::read::MultiGzDecoder;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

/// A longer line is handed on in pieces.
const BUFFER_BYTES: usize = 1 << 18;

/// A file that can be read more than once.
pub(super) struct Input<'p> {
    pub path: &'p Path,
    /// What came through a pipe.
    spool: Option<File>,
}

impl<'p> Input<'p> {
    pub fn open(path: &'p Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        if file.metadata()?.is_file() {
            return Ok(Self { path, spool: None });
        }
        let mut spool = tempfile::tempfile()?;
        io::copy(&mut file, &mut spool)?;
        Ok(Self { path, spool: Some(spool) })
    }

    /// Calls `visit` with each line and its ending until it returns false.
    pub fn for_each_line(&self, visit: impl FnMut(&str) -> bool) -> io::Result<()> {
        let mut file = self.spool.as_ref().map_or_else(|| File::open(self.path), File::try_clone)?;
        file.rewind()?;
        for_each_line(file, self.path.extension().is_some_and(|extension| extension == "gz"), visit)
    }
}

fn for_each_line(file: File, gzipped: bool, mut visit: impl FnMut(&str) -> bool) -> io::Result<()> {
    let mut source =
        decoded(if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) as Box<dyn Read> });
    let mut buffer = Vec::with_capacity(BUFFER_BYTES);
    loop {
        let room = BUFFER_BYTES - buffer.len();
        let at_end = source.by_ref().take(room as u64).read_to_end(&mut buffer)? < room;
        // A final CR waits for the LF that may follow it.
        let last_ending = || memchr::memrchr2(b'\n', b'\r', &buffer[..buffer.len() - 1]);
        let whole = if at_end { buffer.len() } else { last_ending().map_or(buffer.len(), |index| index + 1) };
        let text = plain_text(&buffer[..whole]);
        let mut start = 0;
        for ending in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
            if !text[ending..].starts_with("\r\n") {
                if !visit(&text[start..=ending]) {
                    return Ok(());
                }
                start = ending + 1;
            }
        }
        if (start < text.len() && !visit(&text[start..])) || at_end {
            return Ok(());
        }
        buffer.drain(..whole);
    }
}

/// Undoes what terminals and web pages do to a log: colour codes and no-break spaces.
pub(super) fn plain_text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() && memchr::memchr(0x1b, bytes).is_none() => text.into(),
        _ => console::strip_ansi_codes(&String::from_utf8_lossy(bytes)).replace('\u{a0}', " ").into(),
    }
}

/// `gc.log.3` and `gc.log.3.gz` are part 3 of `gc.log`. So is JDK 8's `gc.log.3.current`.
fn split_rotation(path: &Path) -> (PathBuf, Option<u32>) {
    let without = |path: &Path, suffix: &str| {
        if path.extension().is_some_and(|e| e == suffix) { path.with_extension("") } else { path.to_owned() }
    };
    let path = without(&without(path, "gz"), "current");
    // HotSpot keeps at most 1000 files; a longer number is a process id or a date.
    match path.extension().and_then(|e| e.to_str()).filter(|e| e.len() <= 3).and_then(|e| e.parse().ok()) {
        Some(part) => (path.with_extension(""), Some(part)),
        None => (path, None),
    }
}

/// Whether a file found in a folder is named like a log or a rotated part of one.
pub fn is_log_name(path: &Path) -> bool {
    split_rotation(path).0.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("log"))
}

/// Groups files into logs by name, and orders each log's parts from oldest to newest.
pub fn rotation_sets(paths: &[PathBuf]) -> BTreeMap<PathBuf, Vec<PathBuf>> {
    let mut sets: BTreeMap<PathBuf, BTreeMap<(Option<u32>, bool), PathBuf>> = BTreeMap::new();
    for path in paths {
        let (log, part) = split_rotation(path);
        // After a restart, JDK 8 can leave both `gc.log.3` and `gc.log.3.current`.
        let is_current =
            part.is_some() && path.to_string_lossy().trim_end_matches(".gz").ends_with(".current");
        sets.entry(log).or_default().insert((part, is_current), path.clone());
    }
    let ordered = |mut parts: BTreeMap<(Option<u32>, bool), PathBuf>| {
        let current = parts.remove(&(None, false));
        oldest_first(parts.into_values().collect()).into_iter().chain(current).collect()
    };
    sets.into_iter().map(|(log, parts)| (log, ordered(parts))).collect()
}

/// HotSpot reuses its numbers in a ring, and logrotate counts backwards. Either way the oldest part
/// is where time jumps back; a restart of the JVM can add further jumps, which the reader splits at.
fn oldest_first(parts: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut ring: Vec<_> = parts.into_iter().map(|path| (first_position(&path), path)).collect();
    let jumps = |ring: &[(_, PathBuf)]| ring.windows(2).filter(|pair| pair[1].0 < pair[0].0).count();
    if ring.len() > 2 && jumps(&ring) == ring.len() - 1 {
        ring.reverse();
    }
    if ring.first().map(|first| first.0) >= ring.last().map(|last| last.0)
        && let Some(jump) = ring.windows(2).position(|pair| pair[1].0 < pair[0].0)
    {
        ring.rotate_left(jump + 1);
    }
    ring.into_iter().map(|(_, path)| path).collect()
}

/// The first date, uptime or collection number in a file, whichever it has.
fn first_position(path: &Path) -> Option<u64> {
    let (mut position, mut dates) = (None, Dates::default());
    let visit = |text: &str| {
        let (stamp, id) = match locate::unified(text.trim_ascii_end()) {
            Some((_, line)) if line.is_certain() => (line.stamp(&mut dates), line.id),
            _ => (legacy::first_stamp(text, &mut dates), None),
        };
        position = stamp.epoch_ns.or(stamp.uptime_ns).or(id);
        position.is_none()
    };
    // An unreadable file is reported when it is read in full.
    let _ = Input { path, spool: None }.for_each_line(visit);
    position
}
