//! Follows a log line by line, and feeds each start of the JVM to a profile of its own.

use super::decorations::{Layout, Line};
use super::message::Message;
use crate::profile::{Entry, Profile, ProfileBuilder, pause_kind};
use crate::text::printable;
use serde::{Deserialize, Serialize};
use std::mem;

const SECOND_NS: u64 = 1_000_000_000;

/// The lines that were not part of the log, or were damaged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    /// How many there were.
    pub count: u64,
    /// The first few, each as `file:line: text`.
    pub examples: Vec<String>,
}

/// One life of a JVM, as its log tells it.
#[derive(Debug, Default)]
pub struct LoggedRun {
    /// The collector's name in gclab's spelling, if the log shows it.
    pub collector: Option<&'static str>,
    /// The JVM's version, if the log shows it.
    pub version: Option<String>,
    /// The measures.
    pub profile: Profile,
    /// What could not be read.
    pub unread: Unread,
}

/// The state of the run being read.
#[derive(Default)]
struct Current {
    run: LoggedRun,
    builder: ProfileBuilder,
    has_banner: bool,
    has_gc_lines: bool,
    /// The reading of the log's clock that is time zero.
    origin_ns: Option<u64>,
    latest_ns: Option<u64>,
    region_bytes: Option<u64>,
    old_growth: Option<u64>,
    /// The number and duration of the last pause, and whether it was a full collection.
    last_pause: Option<(u64, u64, bool)>,
    /// A CPU line now would describe a pause. After a concurrent phase it includes the program's time.
    after_pause: bool,
}

pub(super) struct Reader {
    measure_from_epoch_ns: Option<u64>,
    file: String,
    line_number: u64,
    legacy_lines: u64,
    /// The decorations of the last line that was certainly the log's.
    layout: Option<Layout>,
    current: Current,
    runs: Vec<LoggedRun>,
}

impl Reader {
    pub fn new(measure_from_epoch_ns: Option<u64>) -> Self {
        let (file, current, runs) = Default::default();
        Self { measure_from_epoch_ns, file, line_number: 0, legacy_lines: 0, layout: None, current, runs }
    }

    pub fn start_file(&mut self, name: &str) {
        (self.file, self.line_number) = (name.to_owned(), 0);
    }

    /// Takes one line with its ending.
    pub fn line(&mut self, raw: &str) {
        self.line_number += 1;
        let text = raw.trim_ascii_end();
        let Some(line) = Line::parse(text) else { return };
        let message = Message::parse(&line);
        // A last line without its ending may have lost a pause's figures.
        let cut =
            message == Message::PauseBegins && !raw.ends_with(['\n', '\r']) && line.tags != Some("gc,start");
        let is_certain =
            line.id.is_some() || line.tags.is_some() || message != Message::Other && self.layout.is_none();
        if is_certain || line.decorated && matches!(message, Message::Banner(_)) {
            self.layout = Some(line.layout());
        }
        let plausible = line.decorated || message != Message::Other;
        let foreign = !(is_certain || plausible && self.layout.is_none_or(|layout| layout == line.layout()));
        if cut || foreign || message == Message::Damaged {
            return self.unread(text);
        }
        let time_ns = self.layout.and_then(|_| line.time_ns());
        if self.restarts(&line, &message, time_ns) {
            self.close_run();
        }
        let run = &mut self.current;
        if matches!(message, Message::Banner(_)) {
            // An earlier line's clock entry goes with the old builder, so the origin is found again.
            (run.builder, run.origin_ns) = (ProfileBuilder::from_start(self.measure_from_epoch_ns), None);
        }
        let end_ns = time_ns.map(|now| run.since_origin(now, &line, &message));
        run.take(&line, message, end_ns);
    }

    /// Whether this line comes from a later start of the JVM than the lines before it.
    fn restarts(&self, line: &Line<'_>, message: &Message<'_>, time_ns: Option<u64>) -> bool {
        let run = &self.current;
        let rewound = |now: u64| {
            run.origin_ns.zip(run.latest_ns).is_some_and(|(o, t)| now < (o + t).saturating_sub(SECOND_NS))
        };
        match message {
            Message::Banner(_) => run.has_banner || run.last_pause.is_some(),
            // Only a pause counts: a wall clock can be set back, but collection numbers cannot.
            Message::Pause { .. } => {
                time_ns.is_some_and(rewound) && line.id < run.last_pause.map(|pause| pause.0)
            }
            _ => false,
        }
    }

    fn unread(&mut self, text: &str) {
        let opens_legacy =
            |marker: &&str| text.contains(marker) && (text.contains("->") || text.contains(": ["));
        if !self.current.has_gc_lines && ["[GC", "[Full GC"].iter().any(opens_legacy) {
            self.legacy_lines += 1;
        }
        let unread = &mut self.current.run.unread;
        unread.count += 1;
        if unread.examples.len() < 10 {
            let start: String = text.chars().take(160).collect();
            unread.examples.push(printable(&format!("{}:{}: {start}", self.file, self.line_number)));
        }
    }

    fn close_run(&mut self) {
        let Current { mut run, mut builder, has_gc_lines, latest_ns, region_bytes, .. } =
            mem::take(&mut self.current);
        // JDK 11 gives the region size just before the banner.
        self.current.region_bytes = region_bytes;
        if let Some(end_ns) = latest_ns {
            builder.push(Entry::End { end_ns, allocated: None });
        }
        run.profile = builder.finish();
        self.runs.extend(has_gc_lines.then_some(run));
    }

    /// Whether the input was a log of JDK 8 or before, and nothing else.
    pub fn is_legacy(&self) -> bool {
        self.legacy_lines > 0 && self.runs.is_empty() && !self.current.has_gc_lines
    }

    pub fn finish(mut self) -> Vec<LoggedRun> {
        self.close_run();
        self.runs
    }
}

impl Current {
    /// Time counts from the JVM's start if the log begins there, and otherwise from its first line.
    fn since_origin(&mut self, now: u64, line: &Line<'_>, message: &Message<'_>) -> u64 {
        let origin = self.origin_ns.unwrap_or_else(|| {
            let began = if let Message::Pause { ns, .. } = message { now.saturating_sub(*ns) } else { now };
            let origin = if began < SECOND_NS { 0 } else { began };
            if let Some(epoch_ns) = line.epoch_ns() {
                self.builder.push(Entry::Clock { epoch_ns: epoch_ns.saturating_sub(now - origin) });
            }
            (self.origin_ns, self.latest_ns) = (Some(origin), None);
            origin
        });
        let time = now.saturating_sub(origin);
        self.latest_ns = self.latest_ns.max(Some(time));
        time
    }

    fn take(&mut self, line: &Line<'_>, message: Message<'_>, end_ns: Option<u64>) {
        self.has_gc_lines |= line.id.is_some();
        let mut heap = None;
        match message {
            Message::Banner(collector) => {
                (self.run.collector, self.has_banner, self.has_gc_lines) = (Some(collector), true, true);
            }
            Message::Version(version) if line.tags == Some("gc,init") => {
                self.run.version = Some(printable(version))
            }
            Message::RegionSize(bytes) => self.region_bytes = Some(bytes),
            Message::Pause { what, heap: sizes, ns } => {
                self.pause(line.id.unwrap_or(0), what, end_ns, ns);
                heap = sizes;
            }
            Message::Concurrent { name, heap: sizes, ns } => {
                self.builder.push(Entry::Concurrent { name: name.into(), end_ns, ns });
                (heap, self.after_pause) = (sizes, false);
            }
            Message::Phase { name, ns } => self.builder.push(Entry::Phase { name: name.into(), ns }),
            Message::Heap(sizes) => heap = Some(sizes),
            Message::OldBytes(bytes) => self.old_growth = Some(bytes),
            Message::OldRegions(count) => {
                self.old_growth = self.region_bytes.map(|size| size.saturating_mul(count))
            }
            Message::Cpu(ns) if self.after_pause => self.builder.push(Entry::Cpu { ns }),
            Message::Stall(ns) => self.builder.push(Entry::Stall { end_ns, ns }),
            Message::ToSafepoint(ns) => self.builder.push(Entry::ToSafepoint { ns }),
            Message::Version(_)
            | Message::Cpu(_)
            | Message::PauseBegins
            | Message::Damaged
            | Message::Other => {}
        }
        if let Some(occupancy) = heap {
            self.builder.push(Entry::Heap { end_ns, occupancy });
        }
    }

    fn pause(&mut self, id: u64, what: &str, mut end_ns: Option<u64>, mut ns: u64) {
        let kind = pause_kind(what);
        let mut promoted = self.old_growth.take().filter(|_| kind == "Young");
        // Up to JDK 12, a young pause that turns into a full collection is logged around it, and its
        // time includes the full one's.
        if let Some((inner_id, inner_ns, true)) = self.last_pause
            && kind == "Young"
            && inner_id == id + 1
            && inner_ns <= ns
        {
            (ns, end_ns, promoted) = (ns - inner_ns, end_ns.map(|end| end.saturating_sub(inner_ns)), None);
            self.after_pause = false;
        } else {
            self.after_pause = true;
        }
        if self.run.collector.is_none() {
            self.run.collector = collector_of(what);
        }
        if let Some(bytes) = promoted {
            self.builder.push(Entry::Promoted { bytes });
        }
        self.builder.push(Entry::Pause { what: what.into(), end_ns, ns });
        self.last_pause = Some((id, ns, kind == "Full"));
    }
}

/// The collector that a pause gives away, for a log that has lost its banner.
fn collector_of(what: &str) -> Option<&'static str> {
    match what {
        "Initial Mark" => Some("cms"),
        "Full (Ergonomics)" => Some("parallel"),
        "Mark End" => Some("zgc"),
        _ if what.starts_with("Init Mark") => Some("shenandoah"),
        _ => what.contains("(G1 ").then_some("g1"),
    }
}
