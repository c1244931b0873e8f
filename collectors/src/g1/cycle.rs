//! The states of a marking cycle, and the steps that move it on.
//!
//! ```text
//!        a young pause            the remark pause              the cleanup pause
//!  Idle ───────────────▶ Marking ─────────────────▶ Rebuilding ──────────────────▶ Clearing
//!   ▲                                                                                 │
//!   └──────────────── a background thread; from any state, a full collection ─────────┘
//! ```
//!
//! Work on a cycle never overlaps a pause, so within a step the state is stable, but for the last transition.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gclab_core::{
    Collected, Concurrent, ConcurrentPhase, Cycles, Demand, Event, Events, Goal, Heap, PauseKind, Span, Step,
    World,
};
use parking_lot::{Mutex, RwLock};

use super::G1;
use super::backlog::{Backlog, Walk};
use super::pool::Pool;

/// The most units of work between two looks at whether a pause is waiting.
const BATCH: usize = 1024;
/// One allocation does this many batches for a cycle that is behind, and more for as long as [`ASSIST_TIME`].
const ASSIST_BATCHES: usize = 4;
const ASSIST_TIME: Duration = Duration::from_micros(400);
/// The most batches in a pause that hurries a cycle.
const HURRIED_BATCHES: usize = 1024;
/// How long a background thread sleeps when others hold all the work of a cycle.
const RETRY: Duration = Duration::from_micros(200);
/// The bytes of heap whose marks are cleared in one unit of work.
const CLEARED_PER_UNIT: usize = 2048;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Idle,
    /// The snapshot barrier is on. Root regions are scanned, and then grey objects.
    Marking,
    /// The marks are final. The candidates' remembered sets are filled from the live objects.
    Rebuilding,
    /// The bitmap is made ready for the next cycle.
    Clearing,
}

#[derive(Default)]
pub(super) struct Progress {
    pub(super) phase: Phase,
    /// The cycle's number in the log.
    pub(super) id: u64,
    pub(super) counts: Cycles,
    /// Whether the program asked for the cycle.
    pub(super) is_explicit: bool,
    /// What has marks to clear.
    pub(super) covered: Vec<Span>,
    part: Option<(&'static str, ConcurrentPhase)>,
    whole: Option<ConcurrentPhase>,
}

impl Progress {
    /// Logs the start of the cycle, once.
    fn open(&mut self, events: &Arc<Events>) {
        self.whole.get_or_insert_with(|| events.concurrent(self.id, "gc", "Concurrent Mark Cycle"));
    }

    /// Logs the start of a part of the cycle, and the end of the one before.
    fn announce(&mut self, events: &Arc<Events>, name: &'static str) {
        if self.part.as_ref().is_none_or(|(current, _)| *current != name) {
            self.open(events);
            self.part = None;
            self.part = Some((name, events.concurrent(self.id, "gc,marking", name)));
        }
    }

    pub(super) fn finish(&mut self) {
        (self.part, self.whole, self.phase) = (None, None, Phase::Idle);
        self.counts.finished = self.counts.started;
    }
}

/// How much of a cycle's work is done, and how much should be. It only steers, so its races do no harm.
#[derive(Default)]
pub(super) struct Pace {
    pub(super) done: AtomicUsize,
    due: AtomicUsize,
    done_at_pause: AtomicUsize,
    quota: AtomicUsize,
}

impl Pace {
    /// Asks for this much more work by the time that eden is full.
    pub(super) fn set_quota(&self, quota: usize) {
        self.done_at_pause.store(self.done.load(Relaxed), Relaxed);
        self.quota.store(quota, Relaxed);
        self.due.store(0, Relaxed);
    }

    /// Eden now has `taken` of its regions. Nothing is due in its first quarter, while threads wake up.
    pub(super) fn advance(&self, taken: usize, eden: usize) {
        let share = self.quota.load(Relaxed) * (4 * taken).saturating_sub(eden) / (3 * eden.max(taken));
        self.due.store(self.done_at_pause.load(Relaxed) + share, Relaxed);
    }

    #[inline]
    pub(super) fn is_behind(&self) -> bool {
        self.done.load(Relaxed) < self.due.load(Relaxed)
    }
}

pub(super) struct Cycle {
    pub(super) progress: Mutex<Progress>,
    /// By phase: the root regions, the regions to rebuild from, or the marks to clear.
    pub(super) backlog: Backlog,
    pub(super) pace: Pace,
    /// Each marking step reads this lock, except that one which gets to write it marks without atomics.
    pub(super) markers: RwLock<()>,
    /// The marker's seats for mutators, which follow those of the background threads.
    assistants: Box<[Mutex<()>]>,
}

impl Cycle {
    pub(super) fn new(assistants: usize) -> Self {
        let (progress, backlog, pace, markers) = Default::default();
        Self {
            progress,
            backlog,
            pace,
            markers,
            assistants: (0..assistants).map(|_| Mutex::new(())).collect(),
        }
    }

    pub(super) fn phase(&self) -> Phase {
        self.progress.lock().phase
    }
}

impl G1 {
    /// One step of a background thread: some refinement, some of the cycle, or else care of free regions.
    pub(super) fn background_step(&self, concurrent: &Concurrent<'_>) -> Step {
        let (heap, worker) = (concurrent.heap(), concurrent.worker());
        let in_batches = |work: &dyn Fn(usize) -> usize| {
            let mut done = 0;
            while done < concurrent.budget() && (done == 0 || !concurrent.should_yield()) {
                match work(BATCH.min(concurrent.budget() - done)) {
                    0 => break,
                    units => done += units,
                }
            }
            done
        };
        let mut refined = 0;
        if worker < self.threads.refining {
            refined = in_batches(&|budget| self.shared.refine_log(heap, budget));
            concurrent.events().count("slots refined concurrently", refined as u64);
        }
        let phase =
            if worker < self.threads.marking { self.announce(concurrent.events()) } else { Phase::Idle };
        let advanced = in_batches(&|budget| self.advance(heap, phase, worker, budget));
        if advanced == 0 && worker == 0 && self.awaits_pause(phase) {
            return Step::Pause;
        }
        let tends = || {
            worker == 0
                && !concurrent.should_yield()
                && Pool::tend_memory(&self.pool, self.regions(), concurrent, |span| self.discard_tables(span))
        };
        if tends() || refined + advanced != 0 {
            return Step::Worked;
        }
        Step::Idle((phase != Phase::Idle).then_some(RETRY))
    }

    /// Brings the log up to date, ends a cycle that has nothing left to do, and returns the phase.
    fn announce(&self, events: &Arc<Events>) -> Phase {
        let mut progress = self.cycle.progress.lock();
        let is_through = self.cycle.backlog.is_empty();
        match progress.phase {
            Phase::Idle => {}
            Phase::Marking if progress.part.is_none() => {
                progress.announce(events, "Concurrent Scan Root Regions")
            }
            Phase::Marking if is_through => progress.announce(events, "Concurrent Mark"),
            Phase::Marking => {}
            Phase::Rebuilding => progress.announce(events, "Concurrent Rebuild Remembered Sets"),
            // Another thread may be in the middle of a span. It clears the rest before the next cycle starts.
            Phase::Clearing if is_through => progress.finish(),
            Phase::Clearing => progress.announce(events, "Concurrent Cleanup for Next Mark"),
        }
        progress.phase
    }

    /// Whether a phase seems to have done all that it can beside the mutators. The pause makes sure.
    pub(super) fn awaits_pause(&self, phase: Phase) -> bool {
        match phase {
            Phase::Marking => self.cycle.backlog.is_empty() && self.shared.snapshot.marker.is_drained(),
            Phase::Rebuilding => self.cycle.backlog.is_empty(),
            Phase::Idle | Phase::Clearing => false,
        }
    }

    /// Does about `budget` units of a phase on a seat of the caller's own, and returns how many.
    fn advance(&self, heap: Heap<'_>, phase: Phase, seat: usize, budget: usize) -> usize {
        let units = match phase {
            Phase::Idle => 0,
            Phase::Marking => self.mark_step(heap, seat, budget),
            Phase::Rebuilding => self.rebuild_step(heap, budget),
            Phase::Clearing => return self.clear_step(budget * CLEARED_PER_UNIT) * budget,
        };
        self.cycle.pace.done.fetch_add(units, Relaxed);
        units
    }

    /// Memory has run out: finishes a phase in this pause if little of it is left, which may save a full collection.
    pub(super) fn hurry(&self, world: &World<'_>, phase: Phase, demand: Demand) -> Collected {
        if !matches!(phase, Phase::Marking | Phase::Rebuilding) {
            return Collected::NOTHING;
        }
        // No background thread may have run since the cycle began, and the log must open it before its remark.
        self.cycle.progress.lock().open(world.events());
        let timed = world.phase("Hurry Cycle");
        (0..HURRIED_BATCHES).find(|_| self.advance(world.heap(), phase, 0, BATCH) == 0);
        drop(timed);
        world.count("hurried phases", 1);
        match phase {
            Phase::Marking => self.remark(world, demand),
            _ if self.awaits_pause(phase) => {
                Collected { follow_up: Some((Goal::Young, demand.cause)), ..self.cleanup(world) }
            }
            _ => Collected::new(PauseKind::Cleanup),
        }
    }

    /// Clears the marks of up to `bytes` of heap. Returns 1, or 0 if there were none left.
    pub(super) fn clear_step(&self, bytes: usize) -> usize {
        usize::from(self.cycle.backlog.step(bytes, |Walk { span, .. }| {
            self.shared.snapshot.marks().clear(span);
            span.end
        }))
    }

    /// Has a mutator work for a cycle that is behind its pace, which also slows the mutator down.
    #[cold]
    pub(super) fn assist(&self, heap: Heap<'_>) {
        let mut seats = self.cycle.assistants.iter().zip(self.threads.marking..);
        let Some((_held, seat)) = seats.find_map(|(lock, seat)| Some((lock.try_lock()?, seat))) else {
            return;
        };
        let (events, phase) = (&self.shared.events, self.cycle.phase());
        let start = events.now();
        let has_time = |batch: &usize| *batch < ASSIST_BATCHES || events.now() - start < ASSIST_TIME;
        let batches = (0..).take_while(|batch| self.cycle.pace.is_behind() && has_time(batch));
        let units: usize =
            batches.map(|_| self.advance(heap, phase, seat, BATCH)).take_while(|&units| units != 0).sum();
        if units != 0 {
            events.emit(&Event::Stall {
                reason: "Concurrent Mark Cycle",
                start,
                duration: events.now() - start,
            });
        }
    }
}
