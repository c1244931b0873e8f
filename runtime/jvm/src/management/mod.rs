//! What a running machine tells about itself: the beans of `java.lang.management`, and thread dumps.

mod dump;
mod flags;
mod ledger;
mod machine;
mod memory;
mod notifications;
mod snapshot;
mod tally;
mod threads;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use dump::print_thread_dump;
use gclab_core::Options;
pub use ledger::Ledger;
pub use tally::Tally;

use crate::natives::Builtins;
use crate::vm::vm;

/// What the beans keep.
pub struct Management {
    ledger: Arc<Ledger>,
    options: Options,
    beans: memory::Beans,
    times_contention: AtomicBool,
}

impl Management {
    /// `ledger` must be among the observers of the runtime that `options` built.
    pub fn new(ledger: Arc<Ledger>, options: Options) -> Self {
        Self { ledger, options, beans: memory::Beans::default(), times_contention: AtomicBool::new(false) }
    }
}

fn state() -> &'static Management {
    &vm().management
}

pub fn register(table: &mut Builtins) {
    flags::register(table);
    machine::register(table);
    memory::register(table);
    notifications::register(table);
    threads::register(table);
}
