//! Running a phase on several threads, and sharing its work among them.

mod gang;
mod job;
mod lookahead;
mod stack;
mod termination;
mod work_list;

pub use gang::Gang;
pub use job::Worker;
pub(crate) use lookahead::{Lookahead, Next, Queue, is_near};
pub(crate) use stack::SLICE_BYTES;
pub use stack::{Entry, Stack};
pub(crate) use work_list::batch;
pub use work_list::{Seat, WorkList};
