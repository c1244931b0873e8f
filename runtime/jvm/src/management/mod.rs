//! What a running machine tells about itself: `java.lang.management`, counters and thread dumps.

mod counters;
mod dump;

pub use dump::print_thread_dump;

use crate::natives::Builtins;

pub fn register(table: &mut Builtins) {
    counters::register(table);
}
