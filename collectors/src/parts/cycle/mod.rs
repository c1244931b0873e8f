//! The driver of a concurrent cycle.
//!
//! A collector names its [phases](CyclePhase), and writes one function that does a [`Batch`] of whichever is current.
//! The driver has that function run in three ways:
//!
//! | Who | When | Call |
//! |---|---|---|
//! | A background thread | As long as no pause is waiting | [`CycleDriver::step`] |
//! | A mutator | When the [`Pacer`] finds the cycle late | [`CycleDriver::assist`] |
//! | A pause | When memory has run out: a *degenerated* cycle | [`CycleDriver::degenerate`] |
//!
//! It also counts the cycles, and logs the start and the end of each phase. No pause starts during a batch.

mod pacer;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crossbeam::atomic::AtomicCell;
use gclab_core::{Concurrent, ConcurrentPhase, Cycles, Events, HeapChange, Step};
pub use pacer::{Assists, Pacer};
use parking_lot::Mutex;

/// The most units of work, each about one object, between two looks at whether a pause is waiting.
pub const BATCH: usize = 1024;

/// Where a cycle stands, and what the log calls that.
pub trait CyclePhase: Copy + Eq + Send {
    /// Between cycles.
    const IDLE: Self;
    /// The log's name for the whole cycle, if that has lines of its own.
    const CYCLE_NAME: Option<&'static str> = None;
    /// The log's tags for the phases.
    const TAGS: &'static str = "gc";
    /// Whether a phase's two lines enclose the pause that ends it. Otherwise the second is logged when it ends.
    const ENCLOSES_PAUSE: bool = false;
    /// Whether each phase is followed by a `gc+cpu` line.
    const LOGS_CPU_TIME: bool = false;

    /// The log's name for this phase, if it is concurrent work.
    fn name(self) -> Option<&'static str>;
}

/// What came of one batch of a phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch {
    /// It used this many units of its budget, and there may be more to do.
    Worked(usize),
    /// There is nothing to do until the next pause, or for this long.
    Idle(Option<Duration>),
    /// The phase has done all that it can, and a pause must end it.
    NeedsPause,
}

impl Batch {
    /// `units` of work, or `otherwise` if that is none.
    pub fn worked_or(units: usize, otherwise: impl FnOnce() -> Self) -> Self {
        if units == 0 { otherwise() } else { Self::Worked(units) }
    }
}

/// Calls `work` with budgets of at most [`BATCH`] until the step's budget is spent, a pause is waiting, or `work`
/// has no more to do.
pub fn in_batches(concurrent: &Concurrent<'_>, mut work: impl FnMut(usize) -> Batch) -> Step {
    let mut left = concurrent.budget();
    loop {
        match work(left.min(BATCH)) {
            Batch::Worked(units) => left = left.saturating_sub(units.max(1)),
            Batch::Idle(time) => return Step::Idle(time),
            Batch::NeedsPause => return Step::Pause,
        }
        if left == 0 || concurrent.should_yield() {
            return Step::Worked;
        }
    }
}

/// The log lines that have been opened. Dropping one logs its end.
#[derive(Default)]
struct OpenLines {
    phase: Option<(&'static str, ConcurrentPhase)>,
    cycle: Option<ConcurrentPhase>,
}

/// The state of one collector's cycles. The collector sees to it that only one thread at a time changes the phase.
pub struct CycleDriver<P> {
    phase: AtomicCell<P>,
    id: AtomicU64,
    is_requested: AtomicBool,
    started: AtomicU64,
    finished: AtomicU64,
    lines: Mutex<OpenLines>,
    pacer: Pacer,
    events: Arc<Events>,
}

impl<P: CyclePhase> CycleDriver<P> {
    /// A driver that is idle.
    pub fn new(events: Arc<Events>, assists: Assists) -> Self {
        Self {
            phase: AtomicCell::new(P::IDLE),
            id: AtomicU64::new(0),
            is_requested: AtomicBool::new(false),
            started: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            lines: Mutex::default(),
            pacer: Pacer::new(assists),
            events,
        }
    }

    /// The present phase.
    pub fn phase(&self) -> P {
        self.phase.load()
    }

    /// The latest cycle's number in the log.
    pub fn id(&self) -> u64 {
        self.id.load(Relaxed)
    }

    /// The answer to [`Collector::cycles`](gclab_core::Collector::cycles).
    pub fn cycles(&self) -> Cycles {
        // Reading `finished` first keeps it from being ahead of `started`.
        let finished = self.finished.load(Acquire);
        Cycles { started: self.started.load(Relaxed), finished }
    }

    /// How much of the cycle's work is done, and how much should be.
    #[inline]
    pub fn pacer(&self) -> &Pacer {
        &self.pacer
    }

    /// The runtime's clock and event stream.
    pub fn events(&self) -> &Arc<Events> {
        &self.events
    }

    /// Notes that the cycle which is under way, or about to start, has been asked for.
    pub fn request(&self) {
        self.is_requested.store(true, Relaxed);
    }

    /// Whether [`request`](Self::request) has been called since the last cycle ended.
    pub fn is_requested(&self) -> bool {
        self.is_requested.load(Relaxed)
    }

    /// Starts a cycle, which the log shows under the number `id`.
    pub fn start(&self, first: P, id: u64) {
        self.id.store(id, Relaxed);
        self.started.fetch_add(1, Relaxed);
        self.pacer.reset();
        self.enter(first);
    }

    /// Moves on to another phase. Its start is logged by its first batch, and so after the line of this pause.
    pub fn enter(&self, phase: P) {
        let mut lines = self.lines.lock();
        self.phase.store(phase);
        if !P::ENCLOSES_PAUSE {
            lines.phase = None;
        }
    }

    /// Like [`enter`](Self::enter), for a phase that has no [name](CyclePhase::name) since its line depends on more.
    /// The former phase's line ends, with `heap` if that is given, and then `line` opens the new one.
    pub fn enter_with(
        &self,
        phase: P,
        heap: Option<HeapChange>,
        line: impl FnOnce() -> Option<ConcurrentPhase>,
    ) {
        let mut lines = self.lines.lock();
        if let (Some((_, mut line)), Some(heap)) = (lines.phase.take(), heap) {
            line.show_heap(heap);
        }
        self.phase.store(phase);
        lines.phase = line().map(|line| ("", line));
    }

    /// Ends the cycle, whether it is complete or abandoned.
    pub fn finish(&self) {
        let mut lines = self.lines.lock();
        lines.phase = None;
        lines.cycle = None;
        self.phase.store(P::IDLE);
        self.is_requested.store(false, Relaxed);
        self.pacer.stop();
        self.finished.store(self.started.load(Relaxed), Release);
    }

    /// Counts a cycle that was due as begun and ended, because a full collection has taken its place.
    pub fn skip(&self) {
        self.started.fetch_add(1, Relaxed);
        self.finish();
    }

    /// Logs the start of the present phase unless that is done, and returns the phase. Every batch outside a pause
    /// starts with this.
    pub fn announce(&self) -> P {
        let mut lines = self.lines.lock();
        let phase = self.phase();
        let announced = lines.phase.as_ref().map(|(name, _)| *name);
        if let Some(name) = phase.name().filter(|&name| announced != Some(name)) {
            self.announce_cycle(&mut lines);
            // The former phase must end before this one starts.
            lines.phase = None;
            let line = self.events.concurrent(self.id(), P::TAGS, name);
            lines.phase = Some((name, if P::LOGS_CPU_TIME { line.with_cpu_line() } else { line }));
        }
        phase
    }

    fn announce_cycle(&self, lines: &mut OpenLines) {
        if lines.cycle.is_none() {
            lines.cycle = P::CYCLE_NAME.map(|name| self.events.concurrent(self.id(), "gc", name));
        }
    }

    /// One step of a background thread, which ends with the phase at the latest. `work` gets the phase and a budget.
    pub fn step(&self, concurrent: &Concurrent<'_>, mut work: impl FnMut(P, usize) -> Batch) -> Step {
        in_batches(concurrent, |budget| {
            let phase = self.announce();
            match work(phase, budget) {
                Batch::Worked(_) if self.phase() != phase => Batch::Worked(concurrent.budget()),
                batch => batch,
            }
        })
    }

    /// Has the calling mutator work off `debt` units, and reports that as a stall. `work` gets the phase, a worker
    /// number that no other thread is using, and a budget.
    #[cold]
    pub fn assist(&self, debt: usize, mut work: impl FnMut(P, usize, usize) -> Batch) {
        self.pacer.assist(&self.events, debt, |worker, budget| work(self.announce(), worker, budget));
    }

    /// Runs at most `most_batches` batches in a pause, as worker 0. Returns whether `work` ran out of things to do.
    pub fn degenerate(&self, most_batches: usize, mut work: impl FnMut(P, usize) -> Batch) -> bool {
        // No background thread may have run since the cycle began, and the log must open it before its next pause.
        self.announce_cycle(&mut self.lines.lock());
        (0..most_batches).any(|_| !matches!(work(self.phase(), BATCH), Batch::Worked(_)))
    }
}
