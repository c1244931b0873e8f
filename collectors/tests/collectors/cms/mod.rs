//! CMS, with its concurrent steps taken by the test.

mod cycles;
mod marking;
mod space;

use crate::stepped::{NODE_BYTES, Stepped, VERIFY, assert_table, run_cycle};

/// No cycle starts unasked, and one young collection tenures everything.
pub const BY_HAND: &[&str] = &[
    "-XX:+UseCMSInitiatingOccupancyOnly",
    "-XX:CMSInitiatingOccupancyFraction=100",
    "-XX:MaxTenuringThreshold=0",
];
