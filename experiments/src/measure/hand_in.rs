//! What a program hands in: its own latencies, and the end of its warm-up.
//!
//! The file is named by the system property `gclab.latencies`. Each line is a latency in whole
//! nanoseconds, or `measure EPOCH_MICROSECONDS CPU_MILLISECONDS`, before which nothing counts.

use crate::stats::{Distribution, Recorder};
use crate::text::{decoded, printable};
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

/// The system property that names the file.
pub const PROPERTY: &str = "gclab.latencies";

/// The moment at which a warm-up ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WarmedUp {
    /// The time since 1970.
    pub epoch_ns: u64,
    /// The CPU time that the process had used.
    pub cpu_ns: u64,
}

/// The content of the file.
#[derive(Debug, Default)]
pub struct HandIn {
    /// The latencies after the warm-up.
    pub latencies: Distribution,
    /// The end of the warm-up, if there was one.
    pub warmed_up: Option<WarmedUp>,
}

/// Writes latencies.
pub fn write(path: &Path, latencies: &[u64]) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    latencies.iter().try_for_each(|ns| writeln!(file, "{ns}"))?;
    Ok(file.flush()?)
}

/// Reads the file, which a program need not write.
pub fn read(path: &Path) -> Result<HandIn> {
    if !path.exists() {
        return Ok(HandIn::default());
    }
    let (mut latencies, mut warmed_up) = (Recorder::default(), None);
    for (index, line) in BufReader::new(decoded(File::open(path)?)).lines().enumerate() {
        let line = line.context("the latencies are not text")?;
        let scaled = |word: &str, unit: u64| {
            word.parse::<u64>().ok().and_then(|number| number.checked_mul(unit)).with_context(|| {
                let start: String = printable(&line).chars().take(80).collect();
                format!("line {} of the latencies is `{start}`, not a whole number of nanoseconds", index + 1)
            })
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["measure", epoch, cpu] => {
                warmed_up =
                    Some(WarmedUp { epoch_ns: scaled(epoch, 1000)?, cpu_ns: scaled(cpu, 1_000_000)? });
                latencies = Recorder::default();
            }
            _ => latencies.record(scaled(line.trim(), 1)?),
        }
    }
    Ok(HandIn { latencies: latencies.finish(), warmed_up })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: &str) -> Result<HandIn> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read(file.path())
    }

    #[test]
    fn only_latencies_after_the_warm_up_count() {
        let hand_in = read_text("900\r\nmeasure 7 2\r\n\r\n 10 \r\n20").unwrap();
        assert_eq!(hand_in.latencies, [10, 20].into_iter().collect());
        assert_eq!(hand_in.warmed_up, Some(WarmedUp { epoch_ns: 7000, cpu_ns: 2_000_000 }));
    }

    #[test]
    fn another_unit_is_not_guessed_at() {
        assert!(read_text("10\n1.5\n").unwrap_err().to_string().contains("line 2"));
    }
}
