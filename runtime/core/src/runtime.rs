//! A heap with its collector and threads.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use crate::gc_locker::GcLocker;
use crate::handshake::Handshakes;
use crate::heap::Storage;
use crate::lock::{Locker, Locks};
use crate::log::{Log, note_setup};
use crate::options::flags;
use crate::platform::PerfCounters;
use crate::references::References;
use crate::roots::RootTable;
use crate::safepoint::Rendezvous;
use crate::sizes::HeapSizes;
use crate::thread::{Private, ThreadState};
use crate::verify::Verifier;
use crate::{
    Barriers, Collector, CollectorSpec, Cycles, DetailKind, Encoding, Event, Events, Granularity, Heap,
    Mutator, ObjRef, Observer, Options, PauseKind, Setup, SetupError, Shape, ShapeError, ShapeId, SlotBits,
    Span, Statistics, Summary, Tile, Usage, Waker, World,
};

/// Every byte of freed memory, when it is poisoned.
pub const POISON: u8 = 0xbd;

type Hook = Box<dyn Fn(&World<'_>, PauseKind) + Send + Sync>;

/// The options that the runtime consults while it runs.
pub(crate) struct Settings {
    pub(crate) use_tlab: bool,
    pub(crate) fixed_tlab_bytes: usize,
    pub(crate) resize_tlab: bool,
    pub(crate) collect_every: usize,
    pub(crate) forced_full_interval: usize,
    pub(crate) disable_explicit_gc: bool,
    pub(crate) explicit_gc_is_concurrent: bool,
    pub(crate) shares_references: bool,
    pub(crate) manual_steps: bool,
    pub(crate) poison: bool,
}

/// What all threads of a runtime share.
pub(crate) struct Shared {
    pub(crate) storage: Storage,
    pub(crate) collector: Box<dyn Collector>,
    pub(crate) spec: CollectorSpec,
    pub(crate) granularity: Granularity,
    pub(crate) barriers: Barriers,
    pub(crate) settings: Settings,
    pub(crate) events: Arc<Events>,
    pub(crate) waker: Waker,
    /// Wakes the mutators that wait for memory or for the end of a cycle.
    pub(crate) allocators: Waker,
    /// Every attached thread. Holding the lock is the right to stop them.
    pub(crate) threads: Mutex<Vec<Arc<ThreadState>>>,
    pub(crate) mutators: AtomicUsize,
    pub(crate) rendezvous: Rendezvous,
    /// Whether a stopper is waiting for threads.
    pub(crate) stopping: AtomicBool,
    pub(crate) withdrawn_pauses: AtomicU64,
    /// Whether the collector has panicked.
    pub(crate) broken: AtomicBool,
    pub(crate) handshakes: Handshakes,
    pub(crate) globals: Arc<RootTable>,
    pub(crate) weaks: Arc<RootTable>,
    pub(crate) references: References,
    pub(crate) locks: Locks,
    pub(crate) gc_locker: GcLocker,
    /// The time of the latest collection, in milliseconds.
    pub(crate) soft_clock: AtomicU64,
    pub(crate) collections: AtomicU64,
    pub(crate) forced_collections: AtomicUsize,
    pub(crate) allocated_by_detached: AtomicU64,
    pub(crate) after_collection: OnceLock<Hook>,
    pub(crate) verifier: Option<Verifier>,
    pub(crate) perf: Option<PerfCounters>,
}

impl Shared {
    /// Adds a thread, which starts in a safe region.
    pub(crate) fn register(&self, is_mutator: bool) -> Arc<ThreadState> {
        let allocator = if is_mutator { self.collector.thread_allocator() } else { None };
        let private = Private { barrier: self.collector.thread_barrier(), allocator };
        let make = |locker| ThreadState::new(private, locker, is_mutator);
        let state = if is_mutator { self.locks.enrol(make) } else { Arc::new(make(Locker::new(0, 0))) };
        self.events.introduce(&state.name(), state.role());
        let mut threads = self.threads.lock();
        self.handshakes.enrol(&state);
        self.mutators.fetch_add(usize::from(is_mutator), Ordering::Relaxed);
        threads.push(state.clone());
        state
    }

    pub(crate) fn allocated_bytes(&self, threads: &[Arc<ThreadState>]) -> u64 {
        let attached: u64 = threads.iter().map(|thread| thread.tlab.allocated()).sum();
        attached + self.allocated_by_detached.load(Ordering::Relaxed)
    }

    pub(crate) fn assert_usable(&self) {
        assert!(
            !self.broken.load(Ordering::Relaxed),
            "the collector has panicked and left the heap unusable"
        );
    }

    pub(crate) fn freed(&self, span: Span) {
        if self.settings.poison {
            self.storage.heap().memory().fill(span, POISON);
        }
    }
}

/// Stops the background threads when the last [`Runtime`] goes. They hold only [`Shared`].
struct Owner {
    shared: Arc<Shared>,
    background: Vec<JoinHandle<()>>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.shared.waker.shut_down();
        for thread in self.background.drain(..) {
            // A panic there has already been printed, and has marked the runtime as broken.
            let _ = thread.join();
        }
    }
}

/// Collects what a [`Runtime`] is made from.
pub struct RuntimeBuilder<'a> {
    spec: &'a CollectorSpec,
    options: &'a Options,
    observers: Vec<Arc<dyn Observer>>,
    manual_steps: bool,
    tick: Option<Duration>,
}

impl RuntimeBuilder<'_> {
    /// Adds an observer of events.
    pub fn observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observers.push(observer);
        self
    }

    /// Starts no background threads: concurrent work happens only in [`Mutator::step`].
    pub fn manual_steps(self) -> Self {
        Self { manual_steps: true, ..self }
    }

    /// Makes [`Events::now`] advance by `tick` with each reading instead of with time, so that a policy that
    /// goes by the clock decides alike in every run of a test.
    pub fn simulated_clock(self, tick: Duration) -> Self {
        Self { tick: Some(tick), ..self }
    }

    /// Reserves the heap and starts the collector.
    pub fn build(self) -> Result<Runtime, SetupError> {
        let Self { spec, options, observers, manual_steps, tick } = self;
        let options = &options.for_collector(spec);
        let mut sizes = HeapSizes::choose(options)?;
        sizes.width = spec.encoding.width(spec.name, sizes.width)?;
        let HeapSizes { span, initial_bytes, width } = sizes;
        options.settle(&flags::MAX_HEAP_SIZE, span.len());
        options.settle(&flags::INITIAL_HEAP_SIZE, initial_bytes);
        options.settle(&flags::USE_COMPRESSED_OOPS, width == crate::RefWidth::Narrow);
        let verifier = Verifier::new(options, span)?;
        let events = Arc::new(Events::new(observers, Log::open(options)?, tick));
        // Only threads that start after this are counted, so it comes before the collector's workers.
        let perf = events.wants_detail(DetailKind::Counters).then(PerfCounters::open);
        let storage = Storage::reserve(span, width, options.get(&flags::USE_TRANSPARENT_HUGE_PAGES))?;
        if options.get(&flags::ALWAYS_PRE_TOUCH) {
            storage.heap().populate(Span { end: span.start + initial_bytes.min(span.len()), ..span });
        }
        let waker = Waker::default();
        let setup = Setup { span, initial_bytes, width, options, events: &events, waker: &waker };
        let (collector, granularity) = (spec.build(&setup)?, (spec.granularity)(&setup));
        let (barriers, background_threads) = (collector.barriers(), collector.background_threads());
        assert_eq!(
            barriers.uses_colours(),
            spec.encoding == Encoding::Coloured,
            "a coloured encoding and a read barrier that tests colours need each other"
        );

        // Nothing is ever locked, so these two have had their effect.
        options.get(&flags::UNLOCK_EXPERIMENTAL_VM_OPTIONS);
        options.get(&flags::UNLOCK_DIAGNOSTIC_VM_OPTIONS);
        let settings = Settings {
            use_tlab: options.get(&flags::USE_TLAB),
            fixed_tlab_bytes: options.get(&flags::TLAB_SIZE),
            shares_references: options.get(&flags::PARALLEL_REF_PROC),
            resize_tlab: options.get(&flags::RESIZE_TLAB),
            collect_every: if collector.collects() { options.get(&flags::COLLECT_EVERY) } else { 0 },
            forced_full_interval: options.get(&flags::FORCED_FULL_INTERVAL),
            disable_explicit_gc: options.get(&flags::DISABLE_EXPLICIT_GC),
            explicit_gc_is_concurrent: background_threads > 0
                && options.get(&flags::EXPLICIT_GC_INVOKES_CONCURRENT),
            manual_steps,
            poison: options.get(&flags::POISON_FREED_MEMORY) || verifier.is_some(),
        };
        let locks = Locks::new(options, manual_steps)?;
        let usage = collector.usage();
        events.emit(&Event::Start {
            collector: spec.name,
            banner: spec.banner,
            max_heap_bytes: span.len(),
            usage,
        });
        note_setup(&events, &sizes);
        let shared = Arc::new(Shared {
            storage,
            collector,
            spec: spec.clone(),
            granularity,
            handshakes: Handshakes::new(&barriers),
            barriers,
            settings,
            events,
            waker,
            allocators: Waker::default(),
            threads: Mutex::default(),
            mutators: AtomicUsize::new(0),
            rendezvous: Rendezvous::new(),
            withdrawn_pauses: AtomicU64::new(0),
            stopping: AtomicBool::new(false),
            broken: AtomicBool::new(false),
            globals: Arc::default(),
            weaks: Arc::default(),
            references: References::default(),
            locks,
            gc_locker: GcLocker::default(),
            soft_clock: AtomicU64::new(0),
            collections: AtomicU64::new(0),
            forced_collections: AtomicUsize::new(0),
            allocated_by_detached: AtomicU64::new(0),
            after_collection: OnceLock::new(),
            verifier,
            perf,
        });
        let mut owner = Owner { shared: shared.clone(), background: Vec::new() };
        for worker in 0..if manual_steps { 0 } else { background_threads } {
            let shared = shared.clone();
            let thread = std::thread::Builder::new().name(format!("gc-concurrent-{worker}"));
            owner.background.push(thread.spawn(move || crate::concurrent::run_background(&shared, worker))?);
        }
        Ok(Runtime { shared, _owner: Arc::new(owner) })
    }
}

/// A heap, its collector and its threads. Clones share them, and a process may hold many.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) shared: Arc<Shared>,
    _owner: Arc<Owner>,
}

impl Runtime {
    /// A runtime with HotSpot-style `arguments`, such as `["-Xmx64m", "-XX:NewRatio=3"]`. One that this
    /// collector does not read is an error.
    pub fn new(spec: &CollectorSpec, arguments: &[&str]) -> Result<Self, SetupError> {
        let options = crate::Registry::default().with(spec.clone()).options().with(arguments)?;
        let runtime = Self::builder(spec, &options).build()?;
        match options.unread().first() {
            Some(unread) => Err(SetupError::conflict(format!("{unread} has no effect under {}", spec.name))),
            None => Ok(runtime),
        }
    }

    /// Starts to build a runtime, for more control than [`new`](Self::new) gives.
    pub fn builder<'a>(spec: &'a CollectorSpec, options: &'a Options) -> RuntimeBuilder<'a> {
        RuntimeBuilder { spec, options, observers: Vec::new(), manual_steps: false, tick: None }
    }

    /// Makes the calling thread a mutator. A pause waits for every mutator that is not in a safe region, so
    /// a thread that has one already must [`suspend`](Mutator::suspend) it first.
    pub fn attach(&self) -> Mutator {
        Mutator::attach(self)
    }

    /// Registers a kind of object.
    pub fn define(&self, shape: &Shape) -> Result<ShapeId, ShapeError> {
        self.shared.storage.shapes.define(shape).inspect(|&id| self.shared.locks.admit(self.heap(), id))
    }

    /// Gives up a shape that has no reachable instance and no anchor, so that its index can be used again.
    pub fn retire(&self, shape: ShapeId) {
        assert!(self.heap().anchor(shape).is_none(), "the shape still has its anchor");
        self.shared.storage.shapes.retire(shape);
    }

    /// The heap, without barriers. Objects may move unless the caller is a running mutator.
    #[inline]
    pub fn heap(&self) -> Heap<'_> {
        self.shared.storage.heap()
    }

    /// What the collector was built from.
    pub fn spec(&self) -> &CollectorSpec {
        &self.shared.spec
    }

    /// The collector's [granularity](CollectorSpec::granularity) in this heap.
    pub fn granularity(&self) -> Granularity {
        self.shared.granularity
    }

    /// The barriers that mutators run.
    pub fn barriers(&self) -> &Barriers {
        &self.shared.barriers
    }

    /// Whether the collector ever frees memory.
    pub fn collects(&self) -> bool {
        self.shared.collector.collects()
    }

    /// How many workers take concurrent steps.
    pub fn background_threads(&self) -> usize {
        self.shared.collector.background_threads()
    }

    /// How many concurrent cycles there have been.
    pub fn cycles(&self) -> Cycles {
        self.shared.collector.cycles()
    }

    /// How many collections have finished clearing anchors and weak handles. When it has changed, classes may have
    /// died.
    pub fn unloadings(&self) -> u64 {
        self.shared.references.unloadings.load(Ordering::Relaxed)
    }

    /// [`Collector::resolve`], for a checker. The caller must be a running mutator.
    pub fn resolve(&self, bits: SlotBits) -> Option<ObjRef> {
        self.shared.collector.resolve(self.heap(), bits)
    }

    /// How full the heap is.
    pub fn usage(&self) -> Usage {
        self.shared.collector.usage()
    }

    /// [`Collector::map`]. The caller must be a running mutator.
    pub fn map(&self) -> Option<Vec<Tile>> {
        self.shared.collector.map(self.heap())
    }

    /// The clock and event stream.
    pub fn events(&self) -> &Arc<Events> {
        &self.shared.events
    }

    /// Pause distributions and counters so far.
    pub fn statistics(&self) -> Statistics {
        let locks = self.shared.locks.statistics();
        let mut statistics = Statistics { locks, ..self.shared.events.statistics.lock().clone() };
        statistics.concurrent_cpu += self.shared.storage.prefault_cpu.get();
        statistics.perf_counts = self.shared.perf.as_ref().map(PerfCounters::totals).unwrap_or_default();
        statistics
    }

    /// The time of the latest collection in milliseconds, which soft references record when read.
    pub fn soft_clock(&self) -> u64 {
        self.shared.soft_clock.load(Ordering::Relaxed)
    }

    /// Has `hook` run after each collection, while the world is still stopped. There is one hook.
    pub fn after_collection(&self, hook: impl Fn(&World<'_>, PauseKind) + Send + Sync + 'static) {
        assert!(self.shared.after_collection.set(Box::new(hook)).is_ok(), "the hook is already set");
    }

    /// The bytes that mutators have allocated. It waits for any pause, so the caller must not be a running
    /// mutator.
    pub fn allocated_bytes(&self) -> u64 {
        self.shared.allocated_bytes(&self.shared.threads.lock())
    }

    /// Tells observers that the run is over, and returns its totals. It waits for any pause, so the caller
    /// must not be a running mutator.
    pub fn finish(&self) -> Summary {
        if self.shared.collector.collects_at_exit() {
            self.attach().collect_with(crate::Demand::new(crate::Goal::Full, crate::Cause::EXIT));
        }
        let threads = self.shared.threads.lock();
        self.shared.draw_ended_phases();
        let summary = Summary {
            uptime: self.events().now(),
            allocated_bytes: self.shared.allocated_bytes(&threads),
            usage: self.usage(),
            statistics: self.statistics(),
        };
        self.events().emit(&Event::Exit(summary.clone()));
        summary
    }
}
