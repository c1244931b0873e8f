//! Requests that arrive on a schedule, whether or not the server is ready.
//!
//! Latency runs from the scheduled arrival to the end of the work. A pause, a stall or a core taken
//! by the collector therefore counts against every request that queues up behind it.

use super::generator::Generator;
use super::{Outcome, on_threads, share};
use crate::workloads::Params;
use anyhow::Result;
use gclab_core::Runtime;
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

/// Each thread serves its own Poisson stream of requests with the generator's steps.
pub fn server(runtime: &Runtime, params: &Params, seed: u64) -> Result<Outcome> {
    let generator = Generator::new(runtime, params, seed)?;
    let (threads, requests, work) = (generator.threads, params.count("requests"), params.count("work"));
    let mean_gap_seconds = threads as f64 / params.number("rate");
    let ready = Arc::new(Barrier::new(threads));
    on_threads(runtime, threads, move |mutator, index| {
        let mut worker = generator.worker(mutator, index)?;
        let mut arrivals = fastrand::Rng::with_seed(!seed ^ index as u64);
        let mut latencies = Vec::with_capacity(share(requests, threads, index));
        mutator.blocking(|| ready.wait());
        let mut due = Instant::now();
        for _ in 0..share(requests, threads, index) {
            due += Duration::from_secs_f64(-mean_gap_seconds * (1.0 - arrivals.f64()).ln());
            if let Some(idle) = due.checked_duration_since(Instant::now()) {
                mutator.blocking(|| std::thread::sleep(idle));
            }
            (0..work).try_for_each(|_| worker.step(mutator))?;
            latencies.push(due.elapsed().as_nanos() as u64);
        }
        Ok(Outcome { checksum: worker.finish(mutator)?, latencies })
    })
}
