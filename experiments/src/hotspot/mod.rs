//! Reads HotSpot's unified log (JDK 9 to 25), which is also what `gclab java -Xlog:gc` writes.
//!
//! `files` puts rotated files in order and cuts them into lines, `decorations` and `message` take a
//! line apart, and `reader` turns the messages into one profile for each start of a JVM.

mod decorations;
mod files;
mod message;
mod reader;

pub use files::{is_log_name, rotation_sets};
pub use reader::{LoggedRun, Unread};

use anyhow::{Context, Result, bail};
use reader::Reader;
use std::path::PathBuf;

/// Reads the files of one log, oldest first. There is a run for each start of the JVM.
///
/// Whatever ended before `measure_from_epoch_ns` is left out as warm-up.
pub fn read(paths: &[PathBuf], measure_from_epoch_ns: Option<u64>) -> Result<Vec<LoggedRun>> {
    let mut reader = Reader::new(measure_from_epoch_ns);
    for path in paths {
        reader.start_file(&path.file_name().unwrap_or_default().to_string_lossy());
        files::for_each_line(path, |line| {
            reader.line(line);
            true
        })
        .with_context(|| format!("cannot read {}", path.display()))?;
    }
    let name = paths.last().map(|path| path.display().to_string()).unwrap_or_default();
    if reader.is_legacy() {
        bail!(
            "{name} is in the older GC log format of JDK 8 and before (-XX:+PrintGCDetails, -Xloggc), which gclab \
             does not read; it reads the unified format that JDK 9 and later write with -Xlog:gc*"
        );
    }
    let runs = reader.finish();
    if runs.is_empty() {
        bail!(
            "{name} has no lines of a unified GC log; write one with -Xlog:gc*:file=gc.log on JDK 9 or later"
        );
    }
    Ok(runs)
}

#[cfg(test)]
mod tests;
