//! Takes lines out of the records of container runtimes and log shippers: JSON, and Kubernetes' CRI format.
//! Both may cut a line into several records.

use super::files::plain_text;
use super::source::Source;
use serde_json::{Map, Value};

/// The fields that hold the line, in the exports of Docker, journald, Fluent, Logstash, Loki, Splunk,
/// OpenTelemetry and the large clouds.
const LINE_FIELDS: [&str; 11] = [
    "log",
    "MESSAGE",
    "message",
    "@message",
    "msg",
    "textPayload",
    "line",
    "_raw",
    "body",
    "Body",
    "content",
];

/// The fields that name the source. A nested `"pod": {"name": …}` counts as `pod`.
const NAME_FIELDS: [&str; 14] = [
    "_HOSTNAME",
    "hostname",
    "host",
    "SYSLOG_IDENTIFIER",
    "CONTAINER_NAME",
    "container_name",
    "container",
    "pod_name",
    "pod",
    "logStreamName",
    "@logStream",
    "namespace_name",
    "instance",
    "service",
];
const PROCESS_FIELDS: [&str; 4] = ["_PID", "pid", "container_id", "docker_id"];

/// A line that has grown this long from its parts is passed on as it is.
const LONGEST_LINE: usize = 1 << 20;

/// Docker ends each whole line with a newline, and shippers strip it. After so many records without one, it
/// is a shipper.
const MOST_PARTS: usize = 64;

/// Receives a line with its source.
pub(super) type Visit<'v> = dyn FnMut(&Source, &str) + 'v;

#[derive(Default)]
pub(super) struct Envelopes {
    /// The parts so far of a line on standard output, and of one on standard error.
    parts: [Vec<String>; 2],
    has_seen_newline: bool,
    is_stripped: bool,
}

impl Envelopes {
    /// Calls `visit` with the lines that `text` completes. A line that is in no envelope is passed on as it is.
    pub fn open(&mut self, text: &str, visit: &mut Visit<'_>) {
        match cri_record(text) {
            Some((stream, true, part)) if length(&self.parts[stream]) < LONGEST_LINE => {
                self.parts[stream].push(part.to_owned());
            }
            Some((stream, _, last)) => {
                let line = std::mem::take(&mut self.parts[stream]).concat() + last;
                self.open_json(&line, visit);
            }
            None => self.open_json(text, visit),
        }
    }

    /// Passes on what has waited in vain for its end.
    pub fn finish(&mut self, visit: &mut Visit<'_>) {
        for parts in std::mem::take(&mut self.parts) {
            if self.has_seen_newline {
                lines(&Source::default(), &parts.concat(), visit);
            } else {
                parts.iter().for_each(|part| lines(&Source::default(), part, visit));
            }
        }
    }

    fn open_json(&mut self, text: &str, visit: &mut Visit<'_>) {
        let mut source = Source::default();
        match json_record(text) {
            Some((prefix, value)) => {
                source.add_prefix(prefix);
                if !self.records(&value, &source, visit) {
                    visit(&source, text);
                }
            }
            None => visit(&source, text),
        }
    }

    /// Passes on the line of a record, or those of a list of records. Returns whether there was any.
    fn records(&mut self, value: &Value, outer: &Source, visit: &mut Visit<'_>) -> bool {
        let mut source = outer.clone();
        let children: Vec<&Value> = match value {
            Value::Array(items) => items.iter().collect(),
            Value::Object(record) => {
                identify(record, &mut source);
                if let Some(text) = line_of(record) {
                    self.pass_on(record, &source, text, visit);
                    return true;
                }
                record.values().collect()
            }
            _ => return false,
        };
        let mut found = false;
        for child in children {
            found |= self.records(child, &source, visit);
        }
        found
    }

    fn pass_on(&mut self, record: &Map<String, Value>, source: &Source, text: String, visit: &mut Visit<'_>) {
        let is_dockers = record.contains_key("log") && *source == Source::default() && !self.is_stripped;
        let Some(stream) =
            record.get("stream").and_then(Value::as_str).and_then(stream_index).filter(|_| is_dockers)
        else {
            return lines(source, &text, visit);
        };
        let (is_whole, parts) = (text.ends_with('\n'), &mut self.parts[stream]);
        parts.push(text);
        self.has_seen_newline |= is_whole;
        if is_whole || length(parts) >= LONGEST_LINE {
            lines(source, &std::mem::take(parts).concat(), visit);
        } else if !self.has_seen_newline && parts.len() >= MOST_PARTS {
            self.is_stripped = true;
            self.finish(visit);
        }
    }
}

/// The length of a line's parts. Each counts for something, which bounds their number too.
fn length(parts: &[String]) -> usize {
    parts.iter().map(|part| part.len().max(1024)).sum()
}

fn lines(source: &Source, text: &str, visit: &mut Visit<'_>) {
    plain_text(text.as_bytes()).split(['\n', '\r']).for_each(|line| visit(source, line));
}

fn stream_index(name: &str) -> Option<usize> {
    ["stdout", "stderr"].iter().position(|&stream| stream == name)
}

/// `TIME stdout F text` as its stream, whether more parts follow, and its text.
fn cri_record(text: &str) -> Option<(usize, bool, &str)> {
    let mut words = text.splitn(4, ' ');
    words.next().filter(|time| time.starts_with(|c: char| c.is_ascii_digit()))?;
    let stream = stream_index(words.next()?)?;
    let flag = words.next().filter(|&flag| flag == "F" || flag == "P")?;
    Some((stream, flag == "P", words.next().unwrap_or("")))
}

/// The JSON in a line and what precedes it. Pretty-printed JSON has a field to a line, and that will do.
fn json_record(line: &str) -> Option<(&str, Value)> {
    let text = line.trim_ascii().trim_end_matches(',');
    if text.starts_with('"') && text.ends_with('"') {
        return Some(("", serde_json::from_str(&format!("{{{text}}}")).ok()?));
    }
    let start = if text.starts_with("[{") { 0 } else { text.find('{').filter(|_| text.ends_with('}'))? };
    Some((&text[..start], serde_json::from_str(&text[start..]).ok()?))
}

fn line_of(record: &Map<String, Value>) -> Option<String> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        // journald gives a line with colour codes as a list of bytes.
        Value::Array(bytes) => {
            let bytes: Option<Vec<u8>> = bytes.iter().map(|byte| byte.as_u64()?.try_into().ok()).collect();
            Some(String::from_utf8_lossy(&bytes?).into_owned())
        }
        _ => None,
    };
    let is_of_log = |text: &&str| ["[gc", "GC(", "[GC ", "[Full GC"].iter().any(|mark| text.contains(mark));
    let known = LINE_FIELDS.iter().find_map(|&field| text(record.get(field)?));
    known.or_else(|| record.values().filter_map(Value::as_str).find(is_of_log).map(str::to_owned))
}

fn identify(record: &Map<String, Value>, source: &mut Source) {
    for (field, value) in record {
        let text = || match value.get("name").unwrap_or(value) {
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            _ => String::new(),
        };
        if NAME_FIELDS.contains(&field.as_str()) {
            source.add_name(&text());
        } else if PROCESS_FIELDS.contains(&field.as_str()) {
            source.add_process(&text());
        } else if let Value::Object(inner) = value
            && ["kubernetes", "resource", "labels", "attrs"].contains(&field.as_str())
        {
            identify(inner, source);
        }
    }
}
