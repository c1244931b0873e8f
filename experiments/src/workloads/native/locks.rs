//! Four ways to use locks, each of which favours a different lock state.

use super::{Outcome, on_threads, share};
use crate::workloads::Params;
use anyhow::{Context, Result, ensure};
use gclab_core::{Global, Handle, Local, Mutator, Runtime, Shape, ShapeId};
use parking_lot::Mutex;
use std::sync::{Arc, Barrier};

/// The words for the parameter `pattern`.
pub const PATTERNS: [&str; 4] = ["owner", "handoff", "contention", "queue"];

/// How often each owner locks an object before handing it on.
const USES_PER_OWNER: usize = 4;

/// The queue's words.
const PUT: usize = 0;
const TAKEN: usize = 1;

struct Run {
    threads: usize,
    operations: usize,
    locks: usize,
    counter: ShapeId,
    array: ShapeId,
    /// The object that all threads lock. As the queue, it refers to a ring of items.
    shared: Global,
    /// The batch that each thread has ready for its neighbour.
    batches: Vec<Mutex<Option<Global>>>,
    barrier: Barrier,
}

/// A thread's work. It returns how many operations it has seen take effect.
type Pattern = fn(&Run, &mut Mutator, usize) -> Result<u64>;

/// Runs one pattern. Every pattern counts under its locks, and checks the counts.
pub fn locks(runtime: &Runtime, params: &Params, _seed: u64) -> Result<Outcome> {
    let (pattern, threads_per_unit): (Pattern, _) = params.choice(
        "pattern",
        &PATTERNS,
        [(owner as Pattern, 1), (handoff, 1), (contention, 1), (queue, 2)],
    );
    let (threads, locks) =
        (params.count("threads").next_multiple_of(threads_per_unit), params.count("locks"));
    let array = runtime.define(&Shape::reference_array("Batch"))?;
    let shared = {
        let mut mutator = runtime.attach();
        let shared = mutator.allocate(runtime.define(&Shape::record("Shared", 1, 2))?)?;
        let ring = mutator.allocate_array(array, locks)?;
        mutator.store(mutator.get(&shared), 0, Some(mutator.get(&ring)));
        mutator.global(mutator.get(&shared))
    };
    let run = Arc::new(Run {
        threads,
        operations: params.count("operations"),
        locks,
        counter: runtime.define(&Shape::record("Counter", 0, 1))?,
        array,
        shared,
        batches: (0..threads).map(|_| Mutex::new(None)).collect(),
        barrier: Barrier::new(threads),
    });
    on_threads(runtime, threads, move |mutator, index| {
        Ok(Outcome { checksum: pattern(&run, mutator, index)?, latencies: Vec::new() })
    })
}

fn increment(mutator: &mut Mutator, counter: &impl Handle) -> Result<()> {
    mutator.lock(counter);
    mutator.write(mutator.get(counter), 0, mutator.read(mutator.get(counter), 0) + 1);
    Ok(mutator.unlock(mutator.get(counter))?)
}

impl Run {
    fn new_batch(&self, mutator: &mut Mutator) -> Result<Local> {
        let batch = mutator.allocate_array(self.array, self.locks)?;
        for index in 0..self.locks {
            let counter = mutator.allocate(self.counter)?;
            mutator.store(mutator.get(&batch), index, Some(mutator.get(&counter)));
        }
        Ok(batch)
    }

    /// Increments each counter of a batch `rounds` times, checks that it was `before`, and returns
    /// the number of increments.
    fn use_batch(
        &self,
        mutator: &mut Mutator,
        batch: &impl Handle,
        before: usize,
        rounds: usize,
    ) -> Result<u64> {
        let counter = mutator.local(mutator.get(batch));
        for round in 0..rounds {
            for index in 0..self.locks {
                let next = mutator.load(mutator.get(batch), index).context("a lock object has been lost")?;
                ensure!(
                    mutator.read(next, 0) == (before + round) as u64,
                    "an update under a lock has been lost"
                );
                mutator.set(&counter, next);
                increment(mutator, &counter)?;
            }
            mutator.poll();
        }
        Ok((rounds * self.locks) as u64)
    }

    fn meet(&self, mutator: &mut Mutator) {
        mutator.blocking(|| self.barrier.wait());
    }
}

/// No lock is ever seen by a second thread: the case that biased locking was made for.
fn owner(run: &Run, mutator: &mut Mutator, _: usize) -> Result<u64> {
    let batch = run.new_batch(mutator)?;
    run.use_batch(mutator, &batch, 0, run.operations.div_ceil(run.threads * run.locks))
}

/// Each lock has one owner and then another, without contention: biases have to be revoked.
fn handoff(run: &Run, mutator: &mut Mutator, index: usize) -> Result<u64> {
    let mut done = 0;
    for _ in 0..run.operations.div_ceil(run.threads * run.locks * 2 * USES_PER_OWNER) {
        let batch = run.new_batch(mutator)?;
        done += run.use_batch(mutator, &batch, 0, USES_PER_OWNER)?;
        *run.batches[index].lock() = Some(mutator.global(mutator.get(&batch)));
        run.meet(mutator);
        let received =
            run.batches[(index + 1) % run.threads].lock().take().context("no batch was handed on")?;
        done += run.use_batch(mutator, &received, USES_PER_OWNER, USES_PER_OWNER)?;
        run.meet(mutator);
    }
    Ok(done)
}

/// Every thread wants the same lock all the time, so it inflates.
fn contention(run: &Run, mutator: &mut Mutator, index: usize) -> Result<u64> {
    let operations = share(run.operations, run.threads, index);
    for _ in 0..operations {
        increment(mutator, &run.shared)?;
        mutator.poll();
    }
    run.meet(mutator);
    ensure!(
        mutator.read(mutator.get(&run.shared), 0) == run.operations as u64,
        "an update under a lock has been lost"
    );
    Ok(operations as u64)
}

/// Even threads put numbered items into a bounded queue, and odd ones take them out in order.
fn queue(run: &Run, mutator: &mut Mutator, index: usize) -> Result<u64> {
    let (queue, capacity, produces) = (&run.shared, run.locks as u64, index.is_multiple_of(2));
    let counts = |mutator: &Mutator| [PUT, TAKEN].map(|word| mutator.read(mutator.get(queue), word));
    let items = share(run.operations / 2, run.threads / 2, index / 2);
    for _ in 0..items {
        let item = produces.then(|| mutator.allocate(run.counter)).transpose()?;
        mutator.lock(queue);
        let [put, taken] = loop {
            match counts(mutator) {
                [put, taken] if put - taken == if produces { capacity } else { 0 } => {
                    mutator.wait(queue, None)?;
                }
                ready => break ready,
            }
        };
        let ring = mutator.load(mutator.get(queue), 0).context("the queue has been lost")?;
        if let Some(item) = &item {
            mutator.write(mutator.get(item), 0, put);
            mutator.store(ring, (put % capacity) as usize, Some(mutator.get(item)));
            mutator.write(mutator.get(queue), PUT, put + 1);
        } else {
            let number = mutator.load(ring, (taken % capacity) as usize).map(|item| mutator.read(item, 0));
            ensure!(number == Some(taken), "the queue has lost an item");
            mutator.write(mutator.get(queue), TAKEN, taken + 1);
        }
        mutator.notify_all(queue)?;
        mutator.unlock(mutator.get(queue))?;
        mutator.poll();
    }
    Ok(items as u64)
}
