//! The Rust workloads. They use only the safe Mutator API, and check whatever they read back.

mod generator;
mod locks;
mod server;
mod structure;

pub(super) use generator::{LIFETIMES, churn};
pub(super) use locks::{PATTERNS, locks};
pub(super) use server::server;
pub(super) use structure::{SHAPES, SIZES};

use super::Params;
use anyhow::Result;
use gclab_core::{Mutator, Runtime};
use std::sync::mpsc;
use std::thread;

/// A Rust workload: it takes a heap, its parameters and a seed.
pub type Main = fn(&Runtime, &Params, u64) -> Result<Outcome>;

/// What a workload found.
#[derive(Debug, Default)]
pub struct Outcome {
    /// A checksum that depends on the parameters and the seed, never on the collector.
    pub checksum: u64,
    /// The latency of each request in nanoseconds, if it serves any.
    pub latencies: Vec<u64>,
}

/// Runs `work` on `count` mutator threads and joins their outcomes. The first error is returned at
/// once, because the other threads may be waiting for the one that failed.
fn on_threads(
    runtime: &Runtime,
    count: usize,
    work: impl Fn(&mut Mutator, usize) -> Result<Outcome> + Clone + Send + 'static,
) -> Result<Outcome> {
    let (sender, outcomes) = mpsc::channel();
    for index in 0..count {
        let (runtime, work, sender) = (runtime.clone(), work.clone(), sender.clone());
        thread::Builder::new().name(format!("mutator-{index}")).spawn(move || {
            let run = std::panic::AssertUnwindSafe(|| work(&mut runtime.attach(), index));
            let outcome =
                std::panic::catch_unwind(run).unwrap_or_else(|_| Err(anyhow::anyhow!("a thread panicked")));
            // Nobody listens after another thread's error.
            let _ = sender.send(outcome);
        })?;
    }
    outcomes.iter().take(count).try_fold(Outcome::default(), |mut all, outcome| {
        let outcome = outcome?;
        all.checksum = all.checksum.wrapping_add(outcome.checksum);
        all.latencies.extend(outcome.latencies);
        Ok(all)
    })
}

/// Thread `index`'s part of `total`, such that the parts add up.
fn share(total: usize, threads: usize, index: usize) -> usize {
    (total + index) / threads
}
