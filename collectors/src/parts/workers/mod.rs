//! Running a phase on several threads, and sharing its work among them.

mod gang;
mod job;
mod stack;
mod termination;
mod work_list;

pub use gang::Gang;
pub use job::Worker;
pub(crate) use stack::{Entry, Stack};
pub(crate) use work_list::{Seat, WorkList};
