//! Finds by bisection the smallest heap in which a workload completes.

use super::cell::Cell;
use super::repeat::MOST_REPEATS;
use crate::plan::Heap;
use crate::results::Status;
use crate::text::{MB, size_option};
use anyhow::{Result, bail, ensure};
use std::time::{Duration, Instant};

/// The search stops within this share of the answer, or within a megabyte if that is more.
const PRECISION: u64 = 32;

/// Near its minimum a collector can thrash for very long. A run that takes this many times as long
/// as the fastest, and a few seconds more, does not count as completing.
const PATIENCE: u32 = 20;

/// The exit code of a JVM whose `main` throws.
const UNCAUGHT_EXIT: i32 = 1;

/// The smallest number of megabytes from `least` to `most` that `fits`, to within the precision.
/// The search begins at `guess`.
fn bisect(
    least: u64,
    guess: u64,
    most: u64,
    mut fits: impl FnMut(u64) -> Result<bool>,
) -> Result<Option<u64>> {
    let (mut too_small, mut enough) = (least - 1, guess.clamp(least, most.max(least)));
    while !fits(enough)? {
        if enough >= most {
            return Ok(None);
        }
        (too_small, enough) = (enough, (2 * enough).min(most));
    }
    while enough - too_small > (enough / PRECISION).max(1) {
        let middle = too_small.midpoint(enough);
        if fits(middle)? { enough = middle } else { too_small = middle }
    }
    Ok(Some(enough))
}

/// Runs of one workload in heaps of different sizes.
pub struct Search<'a> {
    seed: u64,
    timeout: Duration,
    on_probe: &'a dyn Fn(&str),
}

impl<'a> Search<'a> {
    /// `on_probe` is told of each run as it starts.
    pub fn new(seed: u64, timeout: Duration, on_probe: &'a dyn Fn(&str)) -> Self {
        Self { seed, timeout, on_probe }
    }

    /// The minimum heap of a cell in bytes, or `at_least` if it completes in that.
    pub fn minimum(&self, cell: &Cell, at_least: Option<u64>) -> Result<u64> {
        let name = format!("{} under {} {}", cell.workload.name, cell.vm.name, cell.collector);
        let (mut fastest, mut timeouts) = (None::<Duration>, 0);
        let mut fits = |megabytes: u64| {
            (self.on_probe)(&format!("minimum heap of {name}: trying {}", size_option(megabytes * MB)));
            let cell =
                Cell { heap: Heap::Bytes(megabytes * MB), heap_bytes: Some(megabytes * MB), ..cell.clone() };
            let limit = fastest
                .map_or(self.timeout, |time| (time * PATIENCE + Duration::from_secs(5)).min(self.timeout));
            let (mut start, mut run) = (Instant::now(), cell.run(0, self.seed, limit)?);
            // A run that was slow because of the machine says nothing about its heap.
            for _ in 0..MOST_REPEATS {
                if run.record.status == Status::Timeout && run.record.is_disturbed() && limit < self.timeout {
                    (start, run) = (Instant::now(), cell.run(0, self.seed, limit)?);
                }
            }
            let record = &run.record;
            ensure!(
                record.status != Status::Ok || !record.ran_in_child(),
                "the work of {name} runs in a child process, whose heap gclab does not set; \
                 give the child's own arguments, or turn its forking off"
            );
            match record.status {
                Status::Ok => fastest = Some(start.elapsed().min(fastest.unwrap_or(Duration::MAX))),
                Status::OutOfMemory => {}
                Status::Timeout => timeouts += 1,
                // A program may wrap an OutOfMemoryError in an exception of its own. A crash has another status.
                Status::Failed if fastest.is_some() && run.exit_code == Some(UNCAUGHT_EXIT) => {}
                Status::Failed if !run.vm_started && (fastest.is_some() || megabytes < 1024) => {}
                Status::Failed => bail!(
                    "{name} failed in {megabytes} MB ({}):\n{}",
                    record.failure.as_deref().unwrap_or_default(),
                    record.output.trim()
                ),
            }
            ensure!(
                fastest.is_some() || timeouts < 3,
                "{name} keeps reaching the time limit, so it has no minimum heap"
            );
            Ok(record.status == Status::Ok)
        };
        let usual = cell.workload.usual_heap().unwrap_or(64 * MB) / MB;
        let memory = gclab_core::platform::physical_memory() as u64 / MB / 4 * 3;
        let least = at_least.map_or(1, |bytes| bytes / MB);
        // A comfortable heap goes first in any case, to learn how long a run should take.
        let comfortable = usual.max(2 * least);
        if at_least.is_some() && fits(comfortable)? && fits(least)? {
            return Ok(least * MB);
        }
        match bisect(least, comfortable, memory, fits)? {
            Some(megabytes) => Ok(megabytes * MB),
            None => bail!("{name} does not complete even in {memory} MB"),
        }
    }

    /// The smallest heap in which every one of the cells completes.
    pub fn shared_minimum<'c>(&self, cells: impl IntoIterator<Item = &'c Cell>) -> Result<Option<u64>> {
        cells.into_iter().try_fold(None, |so_far, cell| self.minimum(cell, so_far).map(Some))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_lands_on_or_just_above_the_minimum() {
        for minimum in 1..=3000 {
            let mut probes = 0;
            let found = bisect(1, 64, 3000, |size| {
                probes += 1;
                Ok(size >= minimum)
            });
            let found = found.unwrap().unwrap();
            assert!(
                found >= minimum && found - minimum <= found / PRECISION && probes <= 13,
                "{found} for {minimum}"
            );
        }
        assert_eq!(bisect(1, 64, 3000, |_| Ok(false)).unwrap(), None);
    }
}
