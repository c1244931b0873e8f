//! One round of stress: real mutator threads against the collector's own.
//!
//! Each thread runs generated programs on a machine of its own, so every rule about the graph and its
//! references is checked as in a single case. Between steps the threads swap lists through one shared array,
//! which makes them race for the same fields and cards, and for the lock of one shared counter.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use fastrand::Rng;
use gclab_core::{CollectorSpec, Global, Mutator, OutOfMemory, Shape, ShapeId};
use parking_lot::Mutex;

use crate::Reached;
use crate::machine::{Bench, Machine};
use crate::program::{Generator, Scale};
use crate::run::{Fault, catching};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// One round in this many has a large heap, in which arrays are zeroed and copied between polls.
const LARGE_ROUND_INTERVAL: u64 = 16;
/// The heap of such a round for each thread.
const LARGE_PORTION: usize = 16 << 20;
const SLOTS: usize = 16;
const LONGEST_LIST: u64 = 6;

/// An array of lists that any thread may replace or read. A node's word is one more than the next node's,
/// and the last one's is a multiple of 256.
struct Exchange {
    array: Global,
    node: ShapeId,
    /// An object whose word is changed only under its lock.
    counter: Global,
    /// What that word should be.
    increments: AtomicU64,
}

impl Exchange {
    fn new(bench: &Bench) -> Result<Self, String> {
        let define = |shape| bench.runtime.define(&shape).expect("the shape is well made");
        let mut mutator = bench.runtime.attach();
        let node = define(Shape::record("Shared", 1, 1));
        let first = [
            mutator.allocate_array(define(Shape::reference_array("Exchange")), SLOTS),
            mutator.allocate(node),
        ];
        let [array, counter] = first.map(|object| match object {
            Ok(object) => Ok(mutator.global(mutator.get(&object))),
            Err(error) => Err(format!("one of the first allocations failed with \"{error}\"")),
        });
        Ok(Self { array: array?, node, counter: counter?, increments: AtomicU64::new(0) })
    }

    /// Publishes a list, at times in the middle of incrementing the counter.
    fn visit(&self, mutator: &mut Mutator, rng: &mut Rng) -> Result<(), String> {
        self.check(mutator)?;
        // Publishing may fail, since other threads may have filled the heap.
        if rng.u8(..8) != 0 {
            let _ = self.publish(mutator, rng);
            return Ok(());
        }
        mutator.synchronized(&self.counter, |mutator| {
            let count = mutator.read(mutator.get(&self.counter), 0);
            let _ = self.publish(mutator, rng);
            mutator.write(mutator.get(&self.counter), 0, count + 1);
            match self.increments.fetch_add(1, Ordering::Relaxed) {
                right if right == count => Ok(()),
                right => Err(format!("the shared counter is {count} under its lock, not {right}")),
            }
        })
    }

    /// Extends the list in one slot by a node, or starts a new one, and swaps that into another slot.
    fn publish(&self, mutator: &mut Mutator, rng: &mut Rng) -> Result<(), OutOfMemory> {
        let node = mutator.allocate(self.node)?;
        let (array, node) = (mutator.get(&self.array), mutator.get(&node));
        let next = mutator
            .load(array, rng.usize(..SLOTS))
            .filter(|&next| mutator.read(next, 0) % 256 < LONGEST_LIST);
        mutator.write(node, 0, next.map_or(rng.u64(..) << 8, |next| mutator.read(next, 0) + 1));
        mutator.store(node, 0, next);
        let slot = rng.usize(..SLOTS);
        mutator.compare_exchange(array, slot, mutator.load(array, slot), Some(node));
        Ok(())
    }

    fn check(&self, mutator: &Mutator) -> Result<(), String> {
        for slot in 0..SLOTS {
            let (mut next, mut expected) = (mutator.load(mutator.get(&self.array), slot), None);
            while let Some(node) = next {
                let word = (mutator.shape(node) == self.node).then(|| mutator.read(node, 0));
                next = word.and_then(|_| mutator.load(node, 0));
                let whole = |&word: &u64| {
                    expected.is_none_or(|right| word == right) && next.is_none() == (word % 256 == 0)
                };
                let damaged = || {
                    format!("{:?}, in the list in slot {slot} of the shared array, is damaged", node.raw())
                };
                expected = Some(word.filter(whole).ok_or_else(damaged)?.wrapping_sub(1));
            }
        }
        Ok(())
    }
}

struct Round<'a> {
    spec: &'a CollectorSpec,
    scale: Scale,
    bench: Bench,
    exchange: Exchange,
    end: Instant,
    /// The first, since it may cause others.
    fault: OnceLock<String>,
    space_fault: OnceLock<String>,
    reached: Mutex<Reached>,
    /// The steps that all threads have finished.
    steps: AtomicU64,
}

impl Round<'_> {
    fn run_programs(&self, mut rng: Rng) -> Result<(), String> {
        let generator = Generator::new(self.spec);
        while Instant::now() < self.end && self.fault.get().is_none() {
            let mut machine = Machine::new(&self.bench, None);
            for step in generator.draft_at(self.scale, rng.u64(..)).case().steps {
                machine.run(&step)?;
                self.exchange.visit(machine.mutator(), &mut rng)?;
                self.steps.fetch_add(1, Ordering::Relaxed);
            }
            machine.compare()?;
            if let Some(fault) = machine.space_fault.take() {
                self.space_fault.get_or_init(|| fault);
            }
            machine.reached.add("programs", 1);
            self.reached.lock().merge(&machine.reached);
        }
        Ok(())
    }
}

/// Runs `threads` mutators for `duration`, with the settings of `seed` and with verification. `configured` is
/// told the options. A round goes on until its last programs end, which can take long, so `progressed` is
/// told the number of collections now and then, for as long as threads finish steps or allocate.
pub(crate) fn run_round(
    spec: &CollectorSpec,
    seed: u64,
    threads: usize,
    duration: Duration,
    configured: impl FnOnce(&[String]),
    progressed: impl Fn(u64),
) -> Result<Reached, Fault> {
    let is_large = seed % LARGE_ROUND_INTERVAL == LARGE_ROUND_INTERVAL - 1;
    let scale = if is_large { Scale::Large } else { Scale::Ordinary };
    let mut case = Generator::new(spec).draft_at(scale, seed).case();
    case.heap_bytes = case.heap_bytes.min(LARGE_PORTION);
    case.settings.retain(|setting| setting != crate::program::VERIFY);
    case.settings.push(crate::program::VERIFY.into());
    let bench = Bench::new(spec, &case, Some(threads))?;
    configured(&bench.options);
    let exchange = Exchange::new(&bench)?;
    let round = Round {
        spec,
        scale,
        bench,
        exchange,
        end: Instant::now() + duration,
        fault: OnceLock::new(),
        space_fault: OnceLock::new(),
        reached: Mutex::default(),
        steps: AtomicU64::new(0),
    };
    let mut rng = Rng::with_seed(seed);
    std::thread::scope(|scope| {
        // Nothing is sent: the channel closes when the last thread ends.
        let (running, ended) = mpsc::channel::<()>();
        for (rng, running) in std::iter::repeat_with(|| rng.fork()).zip(std::iter::repeat_n(running, threads))
        {
            scope.spawn(|| {
                if let Err(fault) = catching(|| round.run_programs(rng)) {
                    round.fault.get_or_init(|| fault);
                }
                drop(running);
            });
        }
        let mut seen = (0, 0);
        while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            // In a tiny young generation one step can take thousands of collections.
            let now = (round.steps.load(Ordering::Relaxed), round.bench.runtime.allocated_bytes());
            if std::mem::replace(&mut seen, now) != now {
                progressed(round.bench.collections());
            }
        }
    });
    let mut reached = round.reached.into_inner();
    reached.merge(&round.bench.reached());
    progressed(round.bench.collections());
    match round.fault.into_inner() {
        Some(fault) => Err(fault.into()),
        None => Fault::unless_wasteful(reached, round.space_fault.into_inner()),
    }
}
