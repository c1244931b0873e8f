//! The generator behind every Rust preset.
//!
//! Each thread owns a table of live structures. One step builds a structure, which either dies at
//! once or replaces a live one; which one it replaces gives the lifetime distribution. Each live
//! structure also has a tag, and mutation moves tags between structures or replaces them. A model
//! outside the heap says what every structure and tag must contain.

use super::structure::Structures;
use super::{Outcome, on_threads, share};
use crate::workloads::Params;
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use gclab_core::{Global, Local, Mutator, Obj, OutOfMemory, Runtime, Shape, ShapeId};
use std::sync::Arc;

/// The words for the parameter `lifetimes`.
pub const LIFETIMES: [&str; 3] = ["fixed", "exponential", "heavy-tailed"];

const STRUCTURE: usize = 0;
const TAG: usize = 1;
/// A holder, its tag and its place in the table.
const SLOT_BYTES: usize = 36;

#[derive(Clone, Copy)]
enum Lifetimes {
    /// The oldest structure goes.
    Fixed,
    /// Any structure is as likely to go.
    Exponential,
    /// A few places in the table turn over fast, and most slowly.
    HeavyTailed,
}

/// What the threads of one run have in common.
pub(super) struct Generator {
    structures: Structures,
    holder: ShapeId,
    tag: ShapeId,
    pub threads: usize,
    slots_per_thread: usize,
    survival: f64,
    lifetimes: Lifetimes,
    mutations_per_step: f64,
    contention: f64,
    /// The shared lock. Its word counts the steps taken under it.
    lock: Global,
    seed: u64,
}

/// One thread's live data, and its model.
pub(super) struct Worker<'g> {
    generator: &'g Generator,
    random: Rng,
    table: Local,
    /// The number of each slot's structure, and of its tag.
    model: Vec<(u64, u64)>,
    oldest: usize,
    mutations_due: f64,
    checksum: u64,
}

impl Generator {
    pub fn new(runtime: &Runtime, params: &Params, seed: u64) -> Result<Arc<Self>> {
        let (structures, threads) = (Structures::define(runtime, params)?, params.count("threads"));
        let tag = runtime.define(&Shape::record("Tag", 0, 1))?;
        let mut mutator = runtime.attach();
        let lock = mutator.allocate(runtime.define(&Shape::record("Counter", 0, 1))?)?;
        Ok(Arc::new(Self {
            structures,
            holder: runtime.define(&Shape::record("Holder", 2, 0))?,
            tag,
            threads,
            slots_per_thread: (params.count("live") / threads / (structures.bytes() + SLOT_BYTES)).max(1),
            survival: params.number("survival"),
            lifetimes: params.choice(
                "lifetimes",
                &LIFETIMES,
                [Lifetimes::Fixed, Lifetimes::Exponential, Lifetimes::HeavyTailed],
            ),
            mutations_per_step: params.number("mutation") * structures.objects as f64,
            contention: params.number("contention"),
            lock: mutator.global(mutator.get(&lock)),
            seed,
        }))
    }

    /// Builds the live data of thread `index`.
    pub fn worker(&self, mutator: &mut Mutator, index: usize) -> Result<Worker<'_>> {
        let table = mutator.allocate_array(self.structures.references, self.slots_per_thread)?;
        let random = Rng::with_seed(self.seed ^ (index as u64) << 40);
        let mut worker = Worker {
            generator: self,
            random,
            table,
            model: Vec::new(),
            oldest: 0,
            mutations_due: 0.0,
            checksum: 0,
        };
        for slot in 0..self.slots_per_thread {
            let id = worker.random.u64(..);
            let structure = self.structures.build(mutator, id)?;
            worker.model.push((0, 0));
            worker.install(mutator, slot, &structure, id)?;
        }
        Ok(worker)
    }
}

impl Worker<'_> {
    /// Builds and checks one structure, and does the mutation that goes with it.
    pub fn step(&mut self, mutator: &mut Mutator) -> Result<()> {
        let generator = self.generator;
        let id = self.random.u64(..);
        let structure = if self.random.f64() < generator.contention {
            mutator.lock(&generator.lock);
            let count = mutator.read(mutator.get(&generator.lock), 0);
            let structure = generator.structures.build(mutator, id);
            let alone = mutator.read(mutator.get(&generator.lock), 0) == count;
            mutator.write(mutator.get(&generator.lock), 0, count + 1);
            mutator.unlock(mutator.get(&generator.lock))?;
            ensure!(alone, "two threads held the lock at once");
            structure?
        } else {
            generator.structures.build(mutator, id)?
        };
        if self.random.f64() < generator.survival {
            let slot = self.victim();
            self.check(mutator, slot)?;
            self.install(mutator, slot, &structure, id)?;
        } else {
            generator.structures.check(mutator, Some(mutator.get(&structure)), id)?;
            self.checksum = self.checksum.wrapping_add(id);
        }
        self.mutations_due += generator.mutations_per_step;
        while self.mutations_due >= 1.0 {
            self.mutations_due -= 1.0;
            self.mutate(mutator)?;
        }
        Ok(())
    }

    fn victim(&mut self) -> usize {
        let slots = self.model.len();
        match self.generator.lifetimes {
            Lifetimes::Fixed => {
                self.oldest = (self.oldest + 1) % slots;
                self.oldest
            }
            Lifetimes::Exponential => self.random.usize(..slots),
            Lifetimes::HeavyTailed => (self.random.f64().powi(4) * slots as f64) as usize,
        }
    }

    fn holder<'m>(&self, mutator: &'m Mutator, slot: usize) -> Result<Obj<'m>> {
        mutator.load(mutator.get(&self.table), slot).context("a structure has been lost")
    }

    fn new_tag(&mut self, mutator: &mut Mutator, slot: usize) -> Result<Local, OutOfMemory> {
        let tag = mutator.allocate(self.generator.tag)?;
        self.model[slot].1 = self.random.u64(..);
        mutator.write(mutator.get(&tag), 0, self.model[slot].1);
        Ok(tag)
    }

    fn install(&mut self, mutator: &mut Mutator, slot: usize, structure: &Local, id: u64) -> Result<()> {
        let (holder, tag) = (mutator.allocate(self.generator.holder)?, self.new_tag(mutator, slot)?);
        let holder = mutator.get(&holder);
        mutator.store(holder, STRUCTURE, Some(mutator.get(structure)));
        mutator.store(holder, TAG, Some(mutator.get(&tag)));
        mutator.store(mutator.get(&self.table), slot, Some(holder));
        self.model[slot].0 = id;
        Ok(())
    }

    /// Moves one structure's tag to another, which hides it from a careless concurrent marker, and
    /// gives the first a new one, which makes an old object point to a young one.
    fn mutate(&mut self, mutator: &mut Mutator) -> Result<()> {
        let [from, to] = [(); 2].map(|()| self.random.usize(..self.model.len()));
        self.model[to].1 = self.model[from].1;
        let tag = self.new_tag(mutator, from)?;
        let (from, to) = (self.holder(mutator, from)?, self.holder(mutator, to)?);
        mutator.store(to, TAG, mutator.load(from, TAG));
        mutator.store(from, TAG, Some(mutator.get(&tag)));
        Ok(())
    }

    fn check(&mut self, mutator: &Mutator, slot: usize) -> Result<()> {
        let (holder, (id, tag)) = (self.holder(mutator, slot)?, self.model[slot]);
        ensure!(
            mutator.load(holder, TAG).map(|found| mutator.read(found, 0)) == Some(tag),
            "a tag has been lost"
        );
        self.checksum = self.checksum.wrapping_add(id ^ tag);
        self.generator.structures.check(mutator, mutator.load(holder, STRUCTURE), id)
    }

    /// Checks all the live data, and returns the checksum of everything checked.
    pub fn finish(mut self, mutator: &mut Mutator) -> Result<u64> {
        for slot in 0..self.model.len() {
            self.check(mutator, slot)?;
            mutator.poll();
        }
        Ok(self.checksum)
    }
}

/// Takes steps as fast as possible, until `allocate` bytes have been built.
pub fn churn(runtime: &Runtime, params: &Params, seed: u64) -> Result<Outcome> {
    let generator = Generator::new(runtime, params, seed)?;
    let steps = params.count("allocate") / generator.structures.bytes();
    on_threads(runtime, generator.threads, move |mutator, index| {
        let mut worker = generator.worker(mutator, index)?;
        (0..share(steps, generator.threads, index)).try_for_each(|_| worker.step(mutator))?;
        Ok(Outcome { checksum: worker.finish(mutator)?, latencies: Vec::new() })
    })
}
