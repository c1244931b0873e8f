//! All that this crate knows of Linux, and of how x86-64 encodes instructions.

mod cache;
mod landings;

pub(crate) use cache::CodeCache;
pub use cache::MachineCode;
pub(crate) use landings::Assembled;
