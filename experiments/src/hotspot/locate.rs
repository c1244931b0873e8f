//! Finds a line of the unified log behind whatever was put before it: a prefix, or the program's own output.

use super::decorations::Line;
use super::fact::Message;
use super::message;

/// How the messages that have no `GC(n)` begin, for a log without decorations.
const OPENINGS: [&str; 7] = [
    "GC(",
    "Using ",
    "Allocation Stall (",
    "Relocation Stall (",
    "Mutator Stall (",
    "Pause Safepoint (",
    "Safepoint \"",
];

/// The prefix and the line that follows it, if any part of `text` can be a line of the unified log.
pub(super) fn unified(text: &str) -> Option<(&str, Line<'_>)> {
    // A prefix can have brackets and dates of its own, so the run of brackets that says most is taken.
    let mut best: Option<(u8, usize)> = None;
    let starts = memchr::memchr_iter(b'[', text.as_bytes()).filter(|&start| !text[..start].ends_with(']'));
    for start in starts {
        let line = Line::parse(&text[start..]);
        if line.decorated && line.is_certain() {
            return Some(split(text, start));
        }
        if line.decorated {
            let is_known = text.len() - start < LONGEST_MESSAGE && message::parse(&line).0 != Message::Other;
            best = best.max(Some((2 * u8::from(is_known) + u8::from(line.has_level), start)));
        }
    }
    best.map(|(_, start)| start).or_else(|| undecorated_start(text)).map(|start| split(text, start))
}

/// No message that carries a measure is this long. Not parsing longer ones keeps the search linear.
const LONGEST_MESSAGE: usize = 1024;

fn undecorated_start(text: &str) -> Option<usize> {
    let follows_prefix = |&start: &usize| start == 0 || text[..start].ends_with([' ', '\t', '=', '"']);
    let start = OPENINGS.iter().filter_map(|opening| text.find(opening).filter(follows_prefix)).min();
    start.or_else(|| (message::parse(&Line::parse(text)).0 != Message::Other).then_some(0))
}

fn split(text: &str, start: usize) -> (&str, Line<'_>) {
    let (prefix, mut rest) = text.split_at(start);
    if prefix.ends_with('"') {
        // The line is a field of CSV or logfmt. A quote inside it is doubled or escaped.
        let is_closing = |&at: &usize| !rest[..at].ends_with(['"', '\\']) && !rest[at + 1..].starts_with('"');
        rest = &rest[..memchr::memchr_iter(b'"', rest.as_bytes()).find(is_closing).unwrap_or(rest.len())];
    }
    // rsyslog spells a carriage return this way.
    (prefix, Line::parse(rest.trim_end_matches("#015")))
}
