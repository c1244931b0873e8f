//! Measurements that only the log wants, made into notes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::sizes::HeapSizes;
use crate::{Events, Level, RefWidth, World, platform};

/// A size as the `gc+init` lines give it: in megabytes if that is exact, and otherwise in kilobytes.
pub fn log_size(bytes: usize) -> String {
    match bytes % (1 << 20) {
        0 => format!("{}M", bytes >> 20),
        _ => format!("{}K", bytes >> 10),
    }
}

/// The `gc+init` lines.
pub(crate) fn note_setup(events: &Events, sizes: &HeapSizes) {
    events.note("gc,init", Level::Info, None, || {
        format!(
            "Version: gclab {}\nCPUs: {} total, {} available\nMemory: {}M\nCompressed Oops: {}\n\
             Heap Min Capacity: {initial}\nHeap Initial Capacity: {initial}\nHeap Max Capacity: {}",
            env!("CARGO_PKG_VERSION"),
            platform::machine_processors(),
            platform::processors(),
            platform::physical_memory() >> 20,
            if sizes.width == RefWidth::Narrow { "Enabled (Non-zero based)" } else { "Disabled" },
            log_size(sizes.span.len()),
            initial = log_size(sizes.initial_bytes),
        )
    });
}

/// The clock and the process's user and system time when something began, if its `gc+cpu` line is wanted.
pub(crate) struct CpuTimer(Option<(Instant, [Duration; 2])>);

impl CpuTimer {
    pub(crate) fn start(events: &Events) -> Self {
        Self(events.wants("gc,cpu", Level::Info).then(|| (Instant::now(), platform::user_and_system_time())))
    }

    /// The text of the line, if it is wanted.
    pub(crate) fn stop(self) -> Option<String> {
        let (start, before) = self.0?;
        let (real, after) = (start.elapsed().as_secs_f64(), platform::user_and_system_time());
        let [user, system] = [0, 1].map(|kind| after[kind].saturating_sub(before[kind]).as_secs_f64());
        Some(format!("User={user:.2}s Sys={system:.2}s Real={real:.2}s"))
    }

    /// Adds the line to the collection that is under way.
    pub(crate) fn note(self, world: &World<'_>) {
        if let Some(text) = self.stop() {
            world.note("gc,cpu", Level::Info, || text);
        }
    }
}

/// What one thread's allocation buffers have done since the last collection. Only its owner or its stopper
/// writes.
#[derive(Default)]
pub(crate) struct BufferCounts {
    refills: AtomicUsize,
    bytes: AtomicUsize,
    /// What was left of the buffers that refills replaced.
    waste: AtomicUsize,
    outside: AtomicUsize,
}

fn add(counter: &AtomicUsize, amount: usize) {
    counter.store(counter.load(Relaxed) + amount, Relaxed);
}

impl BufferCounts {
    pub(crate) fn refilled(&self, waste: usize, bytes: usize) {
        if bytes != 0 {
            add(&self.refills, 1);
            add(&self.bytes, bytes);
            add(&self.waste, waste);
        }
    }

    pub(crate) fn allocated_outside(&self) {
        add(&self.outside, 1);
    }
}

/// The `gc+tlab` line, before the buffers are given up.
pub(crate) fn note_buffers(world: &World<'_>) {
    world.note("gc,tlab", Level::Debug, || {
        let (mut threads, mut sum, mut max) = (0, [0; 5], [0; 5]);
        for tlab in world.threads.iter().map(|thread| &thread.tlab) {
            let BufferCounts { refills, bytes, waste, outside } = &tlab.counts;
            let [refills, bytes, waste, outside] = [refills, bytes, waste, outside].map(|count| count.swap(0, Relaxed));
            threads += usize::from(refills + outside > 0);
            for (index, count) in [refills, outside, tlab.remaining().len(), waste, bytes].into_iter().enumerate() {
                (sum[index], max[index]) = (sum[index] + count, count.max(max[index]));
            }
        }
        let ([refills, outside, unused, waste, bytes], [most_refills, most_outside, most_unused, most_waste, _]) = (sum, max);
        let percent = 100.0 * (unused + waste) as f64 / bytes.max(1) as f64;
        format!(
            "TLAB totals: thrds: {threads}  refills: {refills} max: {most_refills} slow allocs: {outside} max \
             {most_outside} waste: {percent:4.1}% gc: {unused}B max: {most_unused}B slow: {waste}B max: {most_waste}B"
        )
    });
}
