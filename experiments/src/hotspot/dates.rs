//! Dates such as `2026-01-05T10:00:00.123+0100`.

use super::figures::{SECOND_NS, scaled};
use chrono::DateTime;

/// The length of `2026-01-05T10:00:`.
const MINUTE_LENGTH: usize = 17;

/// Parses dates. A calendar is slow and most lines share their minute with the one before, so that is kept.
#[derive(Default)]
pub(super) struct Dates {
    minute: String,
    zone: String,
    minute_ns: Option<u64>,
}

impl Dates {
    /// The time since 1970.
    pub fn epoch_ns(&mut self, date: &str) -> Option<u64> {
        let (minute, seconds) = date.split_at_checked(MINUTE_LENGTH)?;
        let (within_minute_ns, zone) = scaled(seconds, SECOND_NS)?;
        if minute != self.minute || zone != self.zone {
            let parsed = DateTime::parse_from_str(&format!("{minute}00{zone}"), "%Y-%m-%dT%H:%M:%S%#z");
            let minute_ns = parsed.ok().and_then(|date| date.timestamp_nanos_opt()?.try_into().ok());
            *self = Self { minute: minute.to_owned(), zone: zone.to_owned(), minute_ns };
        }
        self.minute_ns?.checked_add(within_minute_ns).filter(|&ns| ns < 1 << 62)
    }
}
