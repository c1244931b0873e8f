//! When a reference-counting collector traces, to find dead cycles and objects whose counts are stuck.

use super::Census;

/// Decides when a concurrent trace starts.
pub trait TraceTrigger: Send {
    /// Tells what a trace has left, whether it ran concurrently or in a pause.
    fn traced(&mut self, heap: &Census);

    /// Whether to start one, given what counting has left.
    fn is_due(&self, heap: &Census) -> bool;
}

/// Traces once garbage that counting cannot free has taken a share of the room that the last trace made.
#[derive(Clone, Copy, Debug)]
pub struct ShrinkingRoom {
    left_percent: usize,
    room_after_trace: Option<usize>,
}

impl ShrinkingRoom {
    /// Traces when `left_percent` of that room is left.
    pub fn new(left_percent: usize) -> Self {
        Self { left_percent, room_after_trace: None }
    }
}

impl TraceTrigger for ShrinkingRoom {
    fn traced(&mut self, heap: &Census) {
        self.room_after_trace = Some(heap.available());
    }

    fn is_due(&self, heap: &Census) -> bool {
        heap.available() * 100 <= self.room_after_trace.unwrap_or(heap.capacity) * self.left_percent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_that_frees_little_is_not_repeated_at_once() {
        let using = |used| Census { capacity: 1000, used, ..Census::default() };
        let mut trigger = ShrinkingRoom::new(50);
        assert_eq!([400, 600].map(|used| trigger.is_due(&using(used))), [false, true]);
        trigger.traced(&using(600));
        assert_eq!([600, 790, 810].map(|used| trigger.is_due(&using(used))), [false, false, true]);
    }
}
