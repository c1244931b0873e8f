//! The format of JDK 8 and before, as `-Xloggc`, `-verbose:gc` and `-XX:+PrintGCDetails` write it.
//!
//! A pause is a record in brackets, such as `0.2: [GC (cause) [ParNew: …, 0.003 secs] 17K->7K(47K), 0.004 secs]`.
//! HotSpot writes it piece by piece as the pause runs, so tenuring tables, other reports and the lines of
//! concurrent threads land in the middle of it. The scanner therefore follows brackets, not lines.

mod noise;
mod record;

use super::dates::Dates;
use super::fact::{Fact, Message, Stamp};
use super::figures::{SECOND_NS, after, integer, last_word, scaled, seconds};
use super::message::stopping_time;
pub(super) use noise::is_of_log;
use record::Record;

/// No record nests brackets this deep or has this much text, so one that does has lost its end.
const MOST_DEPTH: usize = 16;
const MOST_TEXT: usize = 1 << 16;

/// The first part of a rotated log holds the JVM's start only if its first record comes this early.
/// Otherwise the ring of files has come round.
const LATEST_FIRST_RECORD_NS: u64 = 60 * SECOND_NS;

/// The length of `2026-01-05T10:00:00.123+0100`.
const DATE_LENGTH: usize = 28;

pub(super) type Emit<'e> = dyn FnMut(Fact<'_>) + 'e;

/// What the lines at the top of a file have said. The stamp of the first record completes it.
#[derive(Default)]
struct Header {
    version: Option<String>,
    /// The collector, once the flags have been seen.
    collector: Option<Option<&'static str>>,
    /// For a rotated file, whether it is the first of the ring.
    is_first_part: Option<bool>,
}

/// Follows the records of one source.
#[derive(Default)]
pub(super) struct Scanner {
    dates: Dates,
    header: Header,
    has_emitted: bool,
    latest: Stamp,
    /// The record whose closing bracket is still to come.
    open: Option<Record>,
    /// The text so far of each bracket that is open inside it.
    inner: Vec<String>,
    /// A record that has ended. G1's details and the CPU times come after that.
    closed: Option<Record>,
    previous_line: String,
    /// How many lines have differed from the one before, and how many have not.
    fresh_lines: u64,
    repeated_lines: u64,
    /// The records that never ended, and the ends that had no beginning.
    pub abandoned: u64,
    pub stray_ends: u64,
    /// Some record took more than one line, so the order of the lines matters.
    pub spans_lines: bool,
    /// The log is that of a Shenandoah built for JDK 8, which has a format of its own.
    pub is_shenandoah: bool,
}

impl Scanner {
    /// Takes a line that [`is_of_log`]. Returns false if that showed part of a pause to be lost.
    pub fn line(&mut self, line: &str, emit: &mut Emit<'_>) -> bool {
        if self.is_copy(line) || self.header_line(line, emit) {
            return true;
        }
        let losses = self.abandoned + self.stray_ends;
        if let Some(message) = line.contains("Total time for which").then(|| stopping_time(line)).flatten() {
            let stamp = self.stamp_before(line.split("Total time").next().unwrap_or_default());
            self.emit(Fact::new(stamp, message, ""), emit);
        } else if noise::has_part_of_record(line) {
            self.scan(line, emit);
        }
        losses == self.abandoned + self.stray_ends
    }

    pub fn finish(&mut self, emit: &mut Emit<'_>) {
        self.abandon();
        self.flush(emit);
        self.emit_header(Stamp::default(), emit);
    }

    /// Whether `line` merely repeats the one before. Two pauses without stamps can be alike to the last
    /// digit, so such a line counts as a copy only in a log whose every line has been doubled.
    fn is_copy(&mut self, line: &str) -> bool {
        if line != self.previous_line {
            line.clone_into(&mut self.previous_line);
            self.fresh_lines += 1;
            return false;
        }
        self.repeated_lines += 1;
        self.latest != Stamp::default() || self.open.is_some() || self.repeated_lines >= self.fresh_lines
    }

    fn header_line(&mut self, line: &str, emit: &mut Emit<'_>) -> bool {
        if let Some(flags) = after(line, "CommandLine flags:") {
            self.abandon();
            self.flush(emit);
            if self.header.collector.is_some() {
                // The JVM before this one never collected.
                self.emit_header(Stamp::default(), emit);
            }
            self.is_shenandoah |= flags.contains("+UseShenandoahGC");
            self.header.collector = Some(record::collector_of_flags(flags));
        } else if let Some(name) = after(line, "GC log file created ") {
            self.header.is_first_part = Some(name.trim_end_matches(".current").ends_with(".0"));
        } else if line.contains(" VM (") && line.contains(" JRE (") {
            let version = after(line, "(1.").and_then(|rest| rest.split_once(')'));
            self.header.version = version.map(|(version, _)| format!("1.{version}"));
        } else {
            return false;
        }
        true
    }

    /// Reports the header, if one is waiting, as of the start of the JVM whose first record has `stamp`.
    fn emit_header(&mut self, stamp: Stamp, emit: &mut Emit<'_>) {
        let Some(collector) = self.header.collector else { return };
        let Header { version, is_first_part, .. } = std::mem::take(&mut self.header);
        let is_early = stamp.uptime_ns.is_some_and(|ns| ns < LATEST_FIRST_RECORD_NS) && !self.has_emitted;
        let is_start = is_first_part.is_none_or(|is_first| is_first && is_early);
        let at = match stamp.uptime_ns {
            Some(_) if is_start => Stamp { uptime_ns: Some(0), epoch_ns: stamp.start_epoch_ns() },
            _ => stamp,
        };
        if is_start {
            emit(Fact::new(at, Message::Banner(collector), ""));
        } else if let Some(collector) = collector {
            emit(Fact::new(at, Message::Collector(collector), ""));
        }
        if let Some(version) = version.filter(|_| is_start || !self.has_emitted) {
            emit(Fact::new(at, Message::Version, &version));
        }
        self.has_emitted = true;
    }

    fn emit(&mut self, fact: Fact<'_>, emit: &mut Emit<'_>) {
        self.flush(emit);
        self.emit_header(fact.stamp, emit);
        emit(fact);
    }

    fn flush(&mut self, emit: &mut Emit<'_>) {
        if let Some(record) = self.closed.take() {
            self.emit_header(record.start, emit);
            self.has_emitted = true;
            record.emit(emit);
        }
    }

    fn abandon(&mut self) {
        self.abandoned += u64::from(self.open.take().is_some());
        self.inner.clear();
    }

    fn scan(&mut self, line: &str, emit: &mut Emit<'_>) {
        let (mut at, mut opened_here) = (0, false);
        // Brackets outside any record are counted so as to notice an end that has lost its beginning.
        let mut foreign_depth = 0usize;
        while let Some(offset) = memchr::memchr2(b'[', b']', &line.as_bytes()[at..]) {
            let bracket = at + offset;
            let (before, rest) = (&line[at..bracket], &line[bracket + 1..]);
            self.add_text(before);
            at = bracket + 1;
            if line.as_bytes()[bracket] == b']' {
                if self.open.is_some() {
                    self.close();
                } else if foreign_depth == 0 && before.ends_with(" secs") {
                    self.stray_ends += 1;
                }
                foreign_depth = foreign_depth.saturating_sub(1);
            } else if rest.starts_with("CMS-concurrent-") || rest.starts_with("GC concurrent-") {
                let (text, rest) = rest.split_once(']').unwrap_or((rest, ""));
                self.concurrent(before, text, emit);
                // These times are the whole process's during the phase, and belong to no pause.
                let rest = rest.strip_prefix(" [Times:").and_then(|times| after(times, "]")).unwrap_or(rest);
                at = line.len() - rest.len();
            } else if record::opens(rest) && !self.nests(opened_here) {
                self.abandon();
                self.flush(emit);
                self.open = Some(Record::new(self.stamp_before(before)));
                opened_here = true;
            } else if self.open.is_some() {
                // The addresses in a description of the heap open with a bracket and close with a parenthesis.
                if !rest.starts_with("0x") {
                    self.inner.push(String::new());
                }
            } else {
                foreign_depth += 1;
                let text = &rest[..memchr::memchr2(b'[', b']', rest.as_bytes()).unwrap_or(rest.len())];
                if let Some(record) = &mut self.closed
                    && record.add_sequel(text)
                {
                    self.spans_lines |= !opened_here;
                }
            }
            if self.inner.len() > MOST_DEPTH {
                self.abandon();
            }
        }
        self.add_text(&line[at..]);
        self.add_text("\n");
        self.spans_lines |= self.open.is_some();
    }

    /// Whether a record that opens now is the young collection that CMS may run inside a remark.
    fn nests(&self, opened_here: bool) -> bool {
        self.inner.is_empty() && self.open.as_ref().is_some_and(|open| opened_here || open.awaits_scavenge())
    }

    fn add_text(&mut self, text: &str) {
        let Some(record) = &mut self.open else { return };
        let target = self.inner.last_mut().unwrap_or(&mut record.text);
        target.push_str(text);
        if target.len() > MOST_TEXT {
            self.abandon();
        }
    }

    fn close(&mut self) {
        let Some(record) = &mut self.open else { return };
        if let Some(text) = self.inner.pop() {
            record.add_inner(&text, self.inner.is_empty());
        } else if record.ns().is_some() {
            self.closed = self.open.take();
        } else {
            self.abandon();
        }
    }

    /// `CMS-concurrent-mark: 0.002/0.006 secs`, or `GC concurrent-mark-end, 0.0057653 secs`.
    fn concurrent(&mut self, before: &str, text: &str, emit: &mut Emit<'_>) {
        let stamp = self.stamp_before(before);
        let collector = if text.starts_with("CMS") { "cms" } else { "g1" };
        self.emit(Fact::new(stamp, Message::Collector(collector), ""), emit);
        let Some((name, time)) = text.strip_suffix(" secs").and_then(last_word) else { return };
        // CMS gives its thread's working time first, and the time that passed second.
        let Some(ns) = seconds(after(time, "/").unwrap_or(time)) else { return };
        let name = match after(name, "concurrent-").unwrap_or(name).trim_end_matches([':', ',']) {
            "mark" | "mark-end" => "Concurrent Mark",
            "preclean" => "Concurrent Preclean",
            "abortable-preclean" => "Concurrent Abortable Preclean",
            "sweep" => "Concurrent Sweep",
            "reset" => "Concurrent Reset",
            "root-region-scan-end" => "Concurrent Scan Root Regions",
            "cleanup-end" => "Concurrent Cleanup",
            _ => return,
        };
        emit(Fact::new(stamp, Message::Concurrent { heap: None, ns }, name));
    }

    /// The stamp at the end of `text`. Where two threads have garbled each other's, the latest one stands in.
    fn stamp_before(&mut self, text: &str) -> Stamp {
        let stamp = stamp_before(text, &mut self.dates);
        if stamp.time_ns().is_some() && (stamp.uptime_ns.is_some() || self.latest.uptime_ns.is_none()) {
            self.latest = stamp;
        }
        self.latest
    }
}

/// The stamp of the pause that `line` opens, if it opens one.
pub(super) fn first_stamp(line: &str, dates: &mut Dates) -> Stamp {
    let bracket = memchr::memchr_iter(b'[', line.as_bytes()).find(|at| record::opens(&line[at + 1..]));
    stamp_before(&line[..bracket.unwrap_or(0)], dates)
}

/// The `DATE: UPTIME: #ID: ` at the end of `text`, of which each part is optional.
fn stamp_before(text: &str, dates: &mut Dates) -> Stamp {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut text = text.strip_suffix(": ").unwrap_or("");
    if let Some(rest) = text.trim_end_matches(is_digit).strip_suffix('#') {
        text = rest.strip_suffix(": ").unwrap_or("");
    }
    let mut uptime_ns = None;
    let fraction = text.len() - text.trim_end_matches(is_digit).len();
    if fraction == 3
        && let Some(whole) = text[..text.len() - 3].strip_suffix(['.', ','])
    {
        let rest = whole.trim_end_matches(is_digit);
        let is_garbled = rest.strip_suffix(['.', ',']).is_some_and(|rest| rest.ends_with(is_digit));
        uptime_ns = scaled(&text[rest.len()..], SECOND_NS).map(|(ns, _)| ns).filter(|_| !is_garbled);
        text = rest.strip_suffix(": ").unwrap_or("");
    }
    let date = text.len().checked_sub(DATE_LENGTH).and_then(|start| text.get(start..));
    let epoch_ns = date.filter(|date| integer(date).is_some()).and_then(|date| dates.epoch_ns(date));
    Stamp { uptime_ns, epoch_ns }
}
