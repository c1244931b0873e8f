//! Stored results: one self-describing JSON file for each run, never overwritten.

mod commits;
mod contender;
mod disturbance;
mod machine;
mod manifest;
mod record;
mod setup;
mod store;

pub use commits::Commits;
pub use contender::Contender;
pub use disturbance::Disturbance;
pub use machine::{Machine, executable_hash, this_build};
pub use manifest::Manifest;
pub use record::{Attempt, FORMAT, Record, Status};
pub use setup::{Jdk, OptionRoles, Setup};
pub use store::{Index, Store, create_writable_folder, write_atomically};
