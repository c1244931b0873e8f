//! The two files through which a measured process reports to the harness.

pub mod hand_in;
pub mod trace;

use std::time::{SystemTime, UNIX_EPOCH};

/// The time since 1970, which is the one clock that the harness and any JVM share.
pub fn epoch_ns() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
