//! The bracketed decorations and the collection number that open a line of the unified log.

use super::dates::Dates;
use super::fact::Stamp;
use super::figures::{MILLISECOND_NS, SECOND_NS, integer, scaled};

/// Milliseconds since 1970 passed this in 1973; an uptime never does.
const SMALLEST_EPOCH_MS: u64 = 100_000_000_000;

/// The number of decorations, and whether they include an uptime and a date.
pub(super) type Layout = (usize, bool, bool);

/// A line of the log, taken apart.
#[derive(Default)]
pub(super) struct Line<'a> {
    uptime_ns: Option<u64>,
    epoch_ms: Option<u64>,
    date: Option<&'a str>,
    pub host: &'a str,
    /// The process's number and the thread's. If there is only one, nothing tells which it is.
    pub numbers: [&'a str; 2],
    /// The line has a decoration that only the unified log writes.
    pub decorated: bool,
    pub has_level: bool,
    /// How many bracketed fields it has.
    fields: usize,
    /// The line is logged at debug or trace level.
    pub detailed: bool,
    pub tags: Option<&'a str>,
    /// The number in `GC(n)`.
    pub id: Option<u64>,
    pub message: &'a str,
}

impl<'a> Line<'a> {
    /// Reads the decorations at the very start of `whole`, if there are any.
    #[inline(always)]
    pub fn parse(whole: &'a str) -> Self {
        let (mut line, mut text) = (Self::default(), whole);
        while let Some(inside) = text.strip_prefix('[')
            && let Some(close) = memchr::memchr2(b']', b'[', inside.as_bytes())
            && inside.as_bytes()[close] == b']'
        {
            line.decoration(inside[..close].trim_ascii());
            text = &inside[close + 1..];
        }
        if line.fields == 1 && line.date.is_some_and(|date| date.ends_with('Z')) {
            // This is a build server's stamp, since HotSpot spells the zone in digits.
            return Self { message: whole, ..Self::default() };
        }
        line.message = text.trim_ascii_start();
        if let Some(rest) = line.message.strip_prefix("GC(")
            && let Some((id, rest)) = integer(rest)
            && let Some(rest) = rest.strip_prefix(')')
        {
            line.id = Some(id).filter(|&id| id <= u64::from(u32::MAX));
            line.message = rest.strip_prefix(' ').unwrap_or(rest);
        }
        line
    }

    /// HotSpot's order is fixed: clocks, host, process, thread, level, tags.
    fn decoration(&mut self, text: &'a str) {
        self.fields += 1;
        if text.as_bytes().first().is_some_and(u8::is_ascii_digit) && self.clock(text) {
            if !self.decorated {
                // Whatever came before the first clock belongs to a prefix or to the program.
                (self.fields, self.host, self.numbers) = (1, "", ["", ""]);
            }
            self.decorated = true;
            return;
        }
        match text {
            "info" | "warning" | "error" => self.has_level = true,
            "debug" | "trace" => (self.has_level, self.detailed) = (true, true),
            "gc" | "safepoint" => self.tags = Some(text),
            _ if text.starts_with("gc,") || text.starts_with("safepoint,") => self.tags = Some(text),
            _ => return self.identity(text),
        }
        self.decorated = true;
    }

    /// Takes `text` if it is a time. HotSpot prints finer clocks later, so the last one wins.
    fn clock(&mut self, text: &'a str) -> bool {
        if text.as_bytes().get(4) == Some(&b'-') && text.as_bytes().get(10) == Some(&b'T') {
            self.date = Some(text);
            return true;
        }
        if let Some((ns, "s")) = scaled(text, SECOND_NS) {
            self.uptime_ns = Some(ns);
            return true;
        }
        match integer(text) {
            Some((ms, "ms")) if ms >= SMALLEST_EPOCH_MS => self.epoch_ms = Some(ms),
            Some((ms, "ms")) => self.uptime_ns = Some(ms * MILLISECOND_NS),
            Some((ns, "ns")) if ns < 1 << 62 => self.uptime_ns = Some(ns),
            _ => return false,
        }
        true
    }

    fn identity(&mut self, text: &'a str) {
        // After the level come tags that have nothing to do with collection, and no host is named like a time.
        if self.has_level || text.contains([':', ' ']) {
            return;
        }
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            self.numbers[usize::from(!self.numbers[0].is_empty())] = text;
        } else if self.host.is_empty() && self.numbers[0].is_empty() {
            self.host = text;
        }
    }

    /// Whether nothing but a GC log would have such a line.
    pub fn is_certain(&self) -> bool {
        self.id.is_some() || self.tags.is_some()
    }

    /// What all lines of one log have in common, and a program's own timestamped lines seldom share.
    pub fn layout(&self) -> Layout {
        (self.fields, self.uptime_ns.is_some(), self.epoch_ms.is_some() || self.date.is_some())
    }

    pub fn stamp(&self, dates: &mut Dates) -> Stamp {
        let epoch_ns = match self.epoch_ms {
            Some(ms) => ms.checked_mul(MILLISECOND_NS).filter(|&ns| ns < 1 << 62),
            None => self.date.and_then(|date| dates.epoch_ns(date)),
        };
        Stamp { uptime_ns: self.uptime_ns, epoch_ns }
    }
}
