//! What a method keeps for the compiler: how hot it is, and its compiled code.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;

use super::flow::Flow;
use super::unit::Unit;

/// Where compiled code starts: at a loop's instruction, or else at the method's start.
pub type Start = Option<u32>;

/// One method's dealings with the compiler.
#[derive(Default)]
pub struct Tier {
    /// Calls, and turns of loops, since its code was last retired.
    pub heat: AtomicU32,
    pub retirements: AtomicU32,
    /// What has been requested, with its code once that is installed. A failure stays without.
    pub units: Mutex<Vec<(Start, Option<Box<Unit>>)>>,
    pub flow: OnceLock<Flow>,
}

impl Tier {
    /// Forgets a request that has not been met, so that it can be made again.
    pub fn withdraw(&self, start: Start) {
        self.units.lock().retain(|(known, _)| *known != start);
    }

    /// Makes the method wait, and longer each time, before it is compiled again.
    pub fn cool(&self, threshold: u32) {
        self.heat.store(threshold / 2, Relaxed);
        self.retirements.fetch_add(1, Relaxed);
    }
}
