//! Back-off that carries over from one acquisition to the next.
//!
//! Threads that do little but take the same locks spend their time moving cache lines. They finish sooner if
//! they take long turns, so a thread that meets contention again at once stays away for longer each time.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Contention that comes back within this time counts as coming at once.
const AT_ONCE: Duration = Duration::from_micros(10);
const MAX_FIRST_ROUND: u32 = 4;

/// When a thread's latest spin ended, and the round that it began with. Only that thread uses it.
#[derive(Default)]
pub(crate) struct Heat(Mutex<Option<(Instant, u32)>>);

impl Heat {
    /// Runs `spin`, giving it the round of back-off to begin with.
    pub(super) fn spin(&self, spin: impl FnOnce(u32) -> bool) -> bool {
        let latest = &mut *self.0.lock();
        let recent = latest.filter(|(end, _)| end.elapsed() < AT_ONCE);
        let first = recent.map_or(0, |(_, first)| MAX_FIRST_ROUND.min(first + 1));
        let won = spin(first);
        *latest = Some((Instant::now(), first));
        won
    }
}
