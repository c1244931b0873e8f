//! A runtime under test, and what the machines in it share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gclab_core::{
    CollectorSpec, Event, Mutator, Obj, Observer, OnRead, Registry, Runtime, SetupError, ShapeId, Width,
};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::Reached;
use crate::model::Form;
use crate::program::{Case, SMALLEST_HEAP};

/// A collector that refuses a small heap is offered larger ones, up to this.
const LARGEST_HEAP: usize = 64 << 20;

/// How far the collector has come. While this stays the same, it has decided the fate of no object.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Epoch {
    collections: u64,
    finished_cycles: u64,
}

/// Counts stalls by their reason, to show that programs have waited for memory, met watermarks and the like.
#[derive(Default)]
struct Stalls(Mutex<FxHashMap<&'static str, u64>>);

impl Observer for Stalls {
    fn observe(&self, event: &Event) {
        if let Event::Stall { reason, .. } = event {
            *self.0.lock().entry(reason).or_default() += 1;
        }
    }
}

pub(crate) struct Bench {
    pub(crate) runtime: Runtime,
    /// The options that the runtime was built with.
    pub(crate) options: Vec<String>,
    /// How many machines run at once, against the collector's own threads. `None`: one, which takes the
    /// concurrent steps itself.
    crowd: Option<usize>,
    collections: Arc<AtomicU64>,
    stalls: Arc<Stalls>,
    shapes: Mutex<FxHashMap<Form, ShapeId>>,
    /// For each machine so far, whether it is still running.
    running: Mutex<Vec<bool>>,
}

impl Bench {
    pub(crate) fn new(spec: &CollectorSpec, case: &Case, crowd: Option<usize>) -> Result<Self, String> {
        let extra_bytes = spec.least_heap_bytes.saturating_sub(SMALLEST_HEAP);
        let mut heap_bytes = (case.heap_bytes + extra_bytes) * crowd.unwrap_or(1);
        let stalls = Arc::new(Stalls::default());
        let (runtime, options) = loop {
            let given =
                case.settings.iter().flat_map(|setting| setting.split_whitespace()).map(str::to_owned);
            let arguments: Vec<_> =
                [format!("-Xmx{}k", heap_bytes.div_ceil(1 << 10))].into_iter().chain(given).collect();
            let built =
                Registry::default().with(spec.clone()).options().with(&arguments).and_then(|options| {
                    let builder = Runtime::builder(spec, &options).observer(stalls.clone());
                    if crowd.is_some() { builder } else { builder.manual_steps().simulated_clock(case.tick) }
                        .build()
                });
            match built {
                Ok(runtime) => break (runtime, arguments),
                Err(SetupError::Conflict(_)) if heap_bytes < LARGEST_HEAP => heap_bytes *= 2,
                Err(error) => {
                    return Err(format!("the collector cannot start with {}: {error}", arguments.join(" ")));
                }
            }
        };
        let collections = Arc::new(AtomicU64::new(0));
        let counter = collections.clone();
        runtime.after_collection(move |_, _| _ = counter.fetch_add(1, Ordering::Relaxed));
        Ok(Self {
            runtime,
            options,
            crowd,
            collections,
            stalls,
            shapes: Mutex::default(),
            running: Mutex::default(),
        })
    }

    /// How many collections there have been.
    pub(crate) fn collections(&self) -> u64 {
        self.collections.load(Ordering::Relaxed)
    }

    pub(super) fn epoch(&self) -> Epoch {
        Epoch { collections: self.collections(), finished_cycles: self.runtime.cycles().finished }
    }

    /// Whether objects may move outside pauses, which takes a read barrier.
    pub(super) fn has_read_barrier(&self) -> bool {
        !matches!(self.runtime.barriers().read, OnRead::Never)
    }

    /// Whether one machine knows all that is in the heap, and takes every concurrent step.
    pub(super) fn is_solitary(&self) -> bool {
        self.crowd.is_none()
    }

    /// The bytes of heap that one machine's sizes are shares of.
    pub(super) fn portion(&self) -> usize {
        self.runtime.heap().span().len() / self.crowd.unwrap_or(1)
    }

    pub(crate) fn shape(&self, form: Form) -> ShapeId {
        let define = || self.runtime.define(&form.shape(self.runtime.heap().width().bytes()));
        *self.shapes.lock().entry(form).or_insert_with(|| define().expect("every form is well made"))
    }

    /// A number for a new machine.
    pub(super) fn join(&self) -> u32 {
        let mut running = self.running.lock();
        running.push(true);
        running.len() as u32 - 1
    }

    pub(super) fn leave(&self, machine: u32) {
        self.running.lock()[machine as usize] = false;
    }

    /// Takes the oldest pending reference if it is `machine`'s, after dropping those of machines that have left.
    pub(super) fn take_pending<'m>(&self, mutator: &'m Mutator, machine: u32) -> Option<Obj<'m>> {
        let running = self.running.lock();
        for reference in mutator.pending() {
            match mutator.read_at::<u32>(reference, Form::STAMP_OFFSET) {
                owner if owner == machine => return mutator.take_pending(),
                owner if running.get(owner as usize) == Some(&false) => mutator.take_pending(),
                _ => break,
            };
        }
        None
    }

    /// What the collector has counted.
    pub(crate) fn reached(&self) -> Reached {
        let (statistics, mut reached) = (self.runtime.statistics(), Reached::default());
        for (kind, pauses) in &statistics.collections {
            reached.add(&format!("{} collections", kind.name().to_lowercase()), pauses.len());
        }
        reached.add("concurrent cycles", self.runtime.cycles().finished);
        statistics.counters.iter().for_each(|(name, &count)| reached.add(name, count));
        for (reason, &count) in &*self.stalls.0.lock() {
            reached.add(&format!("stalls: {}", reason.to_lowercase()), count);
        }
        statistics
            .locks
            .iter()
            .for_each(|(transition, count, _)| reached.add(&format!("locks: {}", transition.name()), count));
        reached
    }
}
