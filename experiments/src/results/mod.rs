//! Stored results: one self-describing JSON file for each run, never overwritten.

mod machine;
mod record;
mod store;

pub use machine::{Machine, this_build};
pub use record::{FORMAT, Record, Setup, Status};
pub use store::{Store, write_atomically};
