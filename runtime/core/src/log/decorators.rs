//! The bracketed fields before each line.

use std::fmt::Write;
use std::time::Duration;

use chrono::{DateTime, Local, Utc};

use super::Stamp;
use super::selection::{LEVELS, invalid};
use crate::platform;

/// The other clocks' readings at the runtime's time zero.
pub(super) struct Clock {
    wall: DateTime<Utc>,
    pub(super) monotonic: Duration,
}

impl Clock {
    pub(super) fn start() -> Self {
        Self { wall: Utc::now(), monotonic: platform::monotonic_time() }
    }

    /// A file name with `%p` replaced by the process's number and `%t` by the time of the start.
    pub(super) fn expand(&self, pattern: &str) -> String {
        let time = self.wall.with_timezone(&Local).format("%Y-%m-%d_%H-%M-%S");
        pattern.replace("%p", &std::process::id().to_string()).replace("%t", &time.to_string())
    }
}

const ISO_8601: &str = "%Y-%m-%dT%H:%M:%S%.3f%z";

type Render = fn(&Clock, Stamp<'_>) -> String;

/// Each decorator's name, abbreviation and text, in the order that they are printed.
pub(super) static DECORATORS: [(&str, &str, Render); 12] = [
    ("time", "t", |clock, line| (clock.wall + line.at).with_timezone(&Local).format(ISO_8601).to_string()),
    ("utctime", "utc", |clock, line| (clock.wall + line.at).format(ISO_8601).to_string()),
    ("uptime", "u", |_, line| format!("{:.3}s", line.at.as_secs_f64())),
    ("timemillis", "tm", |clock, line| format!("{}ms", (clock.wall + line.at).timestamp_millis())),
    ("uptimemillis", "um", |_, line| format!("{}ms", line.at.as_millis())),
    ("timenanos", "tn", |clock, line| format!("{}ns", (clock.monotonic + line.at).as_nanos())),
    ("uptimenanos", "un", |_, line| format!("{}ns", line.at.as_nanos())),
    ("hostname", "hn", |_, _| platform::host_name()),
    ("pid", "p", |_, _| std::process::id().to_string()),
    ("tid", "ti", |_, _| platform::thread_number().to_string()),
    ("level", "l", |_, line| {
        LEVELS.iter().filter(|&&(_, level)| level == Some(line.level)).map(|&(name, _)| name).collect()
    }),
    ("tags", "tg", |_, line| line.tags.to_owned()),
];

/// For each decorator that is on, the widest that it has been.
#[derive(Clone, Debug)]
pub(super) struct Decorators([Option<usize>; DECORATORS.len()]);

impl Decorators {
    /// Reads a comma-separated list, `none`, or nothing for the default.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut widths = [None; DECORATORS.len()];
        let text = if text.is_empty() { "uptime,level,tags".to_owned() } else { text.to_ascii_lowercase() };
        for word in text.split(',').filter(|_| text != "none") {
            let index = DECORATORS.iter().position(|&(name, short, _)| word == name || word == short);
            let names = DECORATORS.iter().map(|&(name, ..)| name);
            widths[index.ok_or_else(|| invalid("decorator", word, names))?] = Some(0);
        }
        Ok(Self(widths))
    }

    /// The whole line, with its end.
    pub(super) fn decorate(&mut self, clock: &Clock, stamp: Stamp<'_>, text: &str) -> String {
        let mut line = String::new();
        for (width, (.., render)) in self.0.iter_mut().zip(&DECORATORS) {
            if let Some(width) = width {
                let field = render(clock, stamp);
                *width = field.len().max(*width);
                write!(line, "[{field:width$}]", width = *width).expect("a string takes any text");
            }
        }
        let space = if line.is_empty() { "" } else { " " };
        line + space + text + "\n"
    }
}
