//! When soft references are cleared.

use std::time::Duration;

/// Decides how long a softly reachable object outlives its last use.
pub trait SoftReferences: Send {
    /// The longest idle time that is tolerated, given what the previous collection left free of the
    /// largest heap.
    fn max_idle(&self, free_bytes: usize) -> Duration;
}

/// Least recently used: the more is free, the longer objects stay.
#[derive(Clone, Copy, Debug)]
pub struct IdlePerFreeMegabyte(pub Duration);

impl SoftReferences for IdlePerFreeMegabyte {
    fn max_idle(&self, free_bytes: usize) -> Duration {
        self.0.saturating_mul((free_bytes >> 20).try_into().unwrap_or(u32::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patience_falls_with_free_memory() {
        let policy = IdlePerFreeMegabyte(Duration::from_secs(1));
        assert_eq!(policy.max_idle(40 << 20), Duration::from_secs(40));
        assert_eq!(policy.max_idle((1 << 20) - 1), Duration::ZERO);
    }
}
