//! The bracketed decorations and the collection number that open a line.

use chrono::DateTime;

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
    /// The line has a decoration that only the unified log writes.
    pub decorated: bool,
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
    /// Returns `None` for an empty line. The log's part may follow other output on the same line.
    pub fn parse(text: &'a str) -> Option<Self> {
        let line = Self::from_start(text.trim_ascii_start());
        if line.id.is_none()
            && !line.decorated
            && let Some(start) = embedded_start(text)
        {
            return Some(Self::from_start(&text[start..]));
        }
        (!text.is_empty()).then_some(line)
    }

    fn from_start(mut text: &'a str) -> Self {
        let mut line = Self::default();
        while let Some(inside) = text.strip_prefix('[')
            && let Some(close) = inside.bytes().position(|byte| byte == b']')
        {
            line.decoration(inside[..close].trim_ascii());
            text = &inside[close + 1..];
            line.fields += 1;
        }
        line.message = text.trim_ascii_start();
        if let Some(rest) = line.message.strip_prefix("GC(")
            && let Some((id, rest)) = integer(rest)
            && let Some(rest) = rest.strip_prefix(')')
        {
            line.id = Some(id);
            line.message = rest.strip_prefix(' ').unwrap_or(rest);
        }
        line
    }

    fn decoration(&mut self, text: &'a str) {
        if let Some((value, unit)) = integer(text) {
            // HotSpot prints finer clocks later, so the last one wins.
            match unit {
                "ms" if value >= SMALLEST_EPOCH_MS => self.epoch_ms = Some(value),
                "ms" => self.uptime_ns = Some(value * 1_000_000),
                "ns" => self.uptime_ns = Some(value),
                _ if unit.starts_with('-') && unit.as_bytes().get(6) == Some(&b'T') => self.date = Some(text),
                _ => match scaled(text, 1_000_000_000) {
                    Some((ns, "s")) => self.uptime_ns = Some(ns),
                    _ => return,
                },
            }
        } else {
            match text {
                "info" | "warning" | "error" => {}
                "debug" | "trace" => self.detailed = true,
                "gc" | "safepoint" => self.tags = Some(text),
                _ if text.starts_with("gc,") || text.starts_with("safepoint,") => self.tags = Some(text),
                _ => return,
            }
        }
        self.decorated = true;
    }

    /// What all lines of one log have in common, and a program's own timestamped lines seldom share.
    pub fn layout(&self) -> Layout {
        (self.fields, self.uptime_ns.is_some(), self.epoch_ms.is_some() || self.date.is_some())
    }

    /// The time on the best clock that the line has.
    pub fn time_ns(&self) -> Option<u64> {
        self.uptime_ns.or_else(|| self.epoch_ns())
    }

    /// The time since 1970.
    pub fn epoch_ns(&self) -> Option<u64> {
        let parse =
            |date: &str| DateTime::parse_from_str(&date.replace(',', "."), "%Y-%m-%dT%H:%M:%S%.f%#z").ok();
        match self.epoch_ms {
            Some(ms) => ms.checked_mul(1_000_000),
            None => self.date.and_then(parse)?.timestamp_nanos_opt()?.try_into().ok(),
        }
    }
}

/// Where the decorations before `GC(n)` begin, in a line that starts with something else.
fn embedded_start(text: &str) -> Option<usize> {
    let mut start = text.find("] GC(")? + 1;
    while text[..start].ends_with(']') {
        start = text[..start].rfind('[')?;
    }
    Some(start)
}

/// The leading digits of `text` as a number, and the rest.
pub(super) fn integer(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let value =
        || text.as_bytes()[..digits].iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
    (1..=19).contains(&digits).then(|| (value(), &text[digits..]))
}

/// A leading decimal number times `scale`, a power of ten, and the rest. HotSpot never groups
/// digits, so a comma is a decimal comma.
pub(super) fn scaled(text: &str, mut scale: u64) -> Option<(u64, &str)> {
    let (whole, rest) = integer(text)?;
    let mut value = whole.checked_mul(scale).filter(|&value| value < 1 << 62)?;
    let Some(fraction) = rest.strip_prefix(['.', ',']) else { return Some((value, rest)) };
    let digits = fraction.bytes().take_while(u8::is_ascii_digit).count();
    for digit in &fraction.as_bytes()[..digits] {
        scale /= 10;
        value += u64::from(digit - b'0') * scale;
    }
    Some((value, &fraction[digits..]))
}
