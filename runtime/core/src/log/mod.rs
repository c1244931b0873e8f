//! HotSpot's unified log: an [`Observer`] that turns events into lines, as `-Xlog` asks.

mod config;
mod decorators;
mod file;
mod lines;
mod order;
mod probes;
mod selection;
mod tags;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::time::Duration;

pub(crate) use config::{FLAGS, LogConfig};
use config::{OutputConfig, Target};
use decorators::{Clock, Decorators};
use file::RotatingFile;
use order::Backlog;
pub(crate) use order::HeldLines;
use parking_lot::Mutex;
pub use probes::log_size;
pub(crate) use probes::{BufferCounts, CpuTimer, note_buffers, note_setup};
use selection::Selections;
pub use tags::LOG_TAG_SETS;

use crate::{Event, Level, Observer, Options, SetupError};

/// What a line's decorations are made from.
#[derive(Clone, Copy)]
struct Stamp<'a> {
    at: Duration,
    tags: &'a str,
    level: Level,
}

enum Sink {
    Stdout,
    Stderr,
    File(RotatingFile),
    /// A write has failed, which was said once.
    Broken,
}

struct Output {
    selections: Selections,
    writer: Mutex<(Decorators, Sink)>,
}

impl Output {
    fn open(config: OutputConfig, clock: &Clock) -> Result<Self, SetupError> {
        let sink = match config.target {
            Target::Stdout => Sink::Stdout,
            Target::Stderr => Sink::Stderr,
            Target::File(pattern) => {
                let path = clock.expand(&pattern);
                let refused = |error| SetupError::Option(format!("Error opening log file '{path}': {error}"));
                Sink::File(RotatingFile::open(path.as_ref(), config.rotation).map_err(refused)?)
            }
        };
        Ok(Self { selections: config.selections, writer: Mutex::new((config.decorators, sink)) })
    }

    /// Each line is one unbuffered write, so it is whole and survives any exit.
    fn write(&self, clock: &Clock, stamp: Stamp<'_>, text: &str) {
        let (decorators, sink) = &mut *self.writer.lock();
        for line in text.lines() {
            let line = decorators.decorate(clock, stamp, line);
            let written = match sink {
                Sink::Stdout => io::stdout().write_all(line.as_bytes()),
                Sink::Stderr => io::stderr().write_all(line.as_bytes()),
                Sink::File(file) => file.append(line.as_bytes()),
                Sink::Broken => Ok(()),
            };
            if let Err(error) = written {
                *sink = Sink::Broken;
                if error.kind() != io::ErrorKind::BrokenPipe {
                    // There is nowhere to report a failure of stderr.
                    let _ = writeln!(io::stderr(), "Could not write the log, which ends here: {error}");
                }
            }
        }
    }
}

/// The outputs of one runtime.
pub(crate) struct Log {
    outputs: Vec<Output>,
    clock: Clock,
    backlog: Mutex<Backlog>,
    /// The time on the last line written.
    latest: Mutex<Duration>,
    last_pause_end: Mutex<Duration>,
}

impl Log {
    /// Opens the outputs that `options` ask for. Its clock starts now.
    pub(crate) fn open(options: &Options) -> Result<Self, SetupError> {
        let config = options.log.with_flags(options)?;
        let named_at = Clock::start();
        let outputs = config.outputs.into_iter().map(|output| Output::open(output, &named_at));
        let outputs = outputs.collect::<Result<_, _>>()?;
        let log = Self {
            outputs,
            clock: Clock::start(),
            backlog: Mutex::default(),
            latest: Mutex::default(),
            last_pause_end: Mutex::default(),
        };
        for warning in &config.warnings {
            let stamp = Stamp { at: Duration::ZERO, tags: "logging", level: Level::Warning };
            if log.wants(stamp.tags, stamp.level) {
                log.line(stamp, || warning.clone());
            } else {
                eprintln!("{warning}");
            }
        }
        Ok(log)
    }

    /// The reading of the monotonic clock from which the log, and so the runtime, counts time.
    pub(crate) fn origin(&self) -> Duration {
        self.clock.monotonic
    }

    fn line(&self, stamp: Stamp<'_>, text: impl FnOnce() -> String) {
        if self.wants(stamp.tags, stamp.level) {
            // A line that had to wait for its turn takes the time of the one before, so time never runs back.
            let mut latest = self.latest.lock();
            *latest = stamp.at.max(*latest);
            let stamp = Stamp { at: *latest, ..stamp };
            let text = text();
            let outputs =
                self.outputs.iter().filter(|output| output.selections.allow(stamp.tags, stamp.level));
            outputs.for_each(|output| output.write(&self.clock, stamp, &text));
        }
    }
}

impl Observer for Log {
    fn observe(&self, event: &Event) {
        self.write_in_order(event);
    }

    fn wants(&self, tags: &str, level: Level) -> bool {
        self.outputs.iter().any(|output| output.selections.allow(tags, level))
    }
}
