//! Reads the whole of a run's output, of which a record keeps only the beginning and the end.

use crate::process::Finished;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use xxhash_rust::xxh3::Xxh3Default;

/// A longer line is read in pieces, so that output without line ends cannot fill the memory.
const LONGEST_LINE_BYTES: u64 = 1 << 20;

/// So much of a line is quoted as the cause of a failure.
const QUOTED_CHARS: usize = 200;

/// What a run printed that bears on its status.
#[derive(Default)]
pub(super) struct Printed {
    /// A hash of standard output.
    pub hash: String,
    /// The first of the expected lines that standard output lacks.
    pub missing: Option<String>,
    /// What follows the last line's [`RESULT_PREFIX`](super::RESULT_PREFIX), among the lines that have it.
    pub result: Option<String>,
    /// The VM's first notice that a thread has died of an exception.
    pub uncaught: Option<String>,
    /// The VM's notice that it exits because of `-XX:+ExitOnOutOfMemoryError`.
    pub terminating: Option<String>,
    /// Whether the VM said that it could not start, and whether anything named an `OutOfMemoryError`.
    pub could_not_start: bool,
    pub names_out_of_memory: bool,
}

fn for_each_line(path: &Path, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let (mut reader, mut line) = (BufReader::new(File::open(path)?), Vec::new());
    while reader.by_ref().take(LONGEST_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        take(&line);
        line.clear();
    }
    Ok(())
}

/// The line from `start` on. A VM's notice may follow what another thread has printed on the same line.
fn quote(line: &str, start: &str) -> Option<String> {
    Some(line[line.find(start)?..].trim_end().chars().take(QUOTED_CHARS).collect())
}

impl Printed {
    pub fn read(finished: &Finished, expected: &[String]) -> io::Result<Self> {
        let (mut printed, mut hasher) = (Self::default(), Xxh3Default::new());
        let mut expected = expected.iter().peekable();
        for_each_line(&finished.stdout, |bytes| {
            hasher.update(bytes);
            let line = String::from_utf8_lossy(bytes);
            expected.next_if(|wanted| *wanted == line.trim());
            if let Some(result) = line.strip_prefix(super::RESULT_PREFIX) {
                printed.result = Some(result.trim_end().to_owned());
            }
            printed.note_vm_line(&line);
        })?;
        for_each_line(&finished.stderr, |bytes| {
            let line = String::from_utf8_lossy(bytes);
            if printed.uncaught.is_none() {
                // The second is what HotSpot prints when even the first fails.
                let in_handler = line.contains("thrown from the UncaughtExceptionHandler in thread \"");
                printed.uncaught = quote(&line, "Exception in thread \"")
                    .or_else(|| quote(&line, "Exception: ").filter(|_| in_handler));
            }
            printed.note_vm_line(&line);
        })?;
        Ok(Self { hash: format!("{:016x}", hasher.digest()), missing: expected.next().cloned(), ..printed })
    }

    /// VMs differ in the stream on which they print these.
    fn note_vm_line(&mut self, line: &str) {
        self.could_not_start |= line.starts_with("Error occurred during initialization of");
        if line.contains("OutOfMemoryError") {
            self.names_out_of_memory = true;
            self.terminating = quote(line, "Terminating due to ").or(self.terminating.take());
        }
    }
}
