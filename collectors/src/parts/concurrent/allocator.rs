//! A mutator's way to memory: it first pays what it owes a late cycle, and may wait for cycles if nothing is free.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gclab_core::{Allocation, Heap, Request, Span, ThreadAllocator};
use gclab_policies::concurrent::{Lag, Reason};

use super::ration::UNITS_PER_LOOK;
use super::{Design, Engine, Exhaustion, Why};

/// The most units of work between two looks at the debt, and so between two polls.
const SLICE: usize = 4096;
/// How often a thread tries to assist while no thread gets anything done, before it goes on without.
const MOST_FRUITLESS_TRIES: usize = 16;
/// How many whole cycles a thread waits for, as long as each frees much and other threads take it all.
const MOST_WHOLE_CYCLES: usize = 4;

/// The work that a thread waits for, before its present allocation.
struct Debt {
    /// The number of the stretch that it is for.
    stretch: u64,
    /// The cycle's work at which it is paid.
    paid_at: usize,
    done_when_asked: Option<usize>,
    fruitless_tries: usize,
    since: Option<Duration>,
}

/// How far a thread is with one allocation.
#[derive(Default)]
enum Progress {
    #[default]
    New,
    Paying(Debt),
    /// It has worked for a quantum.
    Rationed,
    /// It waits for the count of finished cycles to reach `ticket`, having asked for `whole_cycles` so far.
    Stalled {
        ticket: u64,
        whole_cycles: usize,
    },
    /// Only a pause can help.
    Failed,
}

pub(super) struct Allocator<D> {
    design: Arc<D>,
    progress: Progress,
    /// The region in which this thread last got memory.
    region: usize,
    reason: Option<&'static str>,
}

impl Engine {
    /// Memory that can be had at once.
    pub(super) fn allocate(&self, request: Request) -> Option<Span> {
        let spared = if request.after_collection { 0 } else { self.pages.reserve() };
        let span = self.pages.allocate(0, request.bytes, request.wanted, spared)?;
        self.allocated.fetch_add(span.len(), Relaxed);
        Some(span)
    }

    /// Asks the trigger whether the memory that has been taken calls for a cycle.
    pub(super) fn ask_trigger(&self) {
        if !self.is_in_cycle() && !self.is_wanted.load(Relaxed) {
            // The heap is read under the lock, so that the policy never sees it go back in time.
            self.with_schedule(|schedule| schedule.ask_trigger(&self.occupancy()));
        }
    }

    /// All that mutators could still take.
    pub(super) fn spendable_bytes(&self) -> usize {
        self.pages.free_bytes().saturating_sub(self.pages.reserve() * self.pages.regions().bytes())
    }

    /// What an allocation of `bytes` owes.
    fn debt(&self, bytes: usize) -> Debt {
        let pacer = self.driver.pacer();
        let units = if self.lag == Lag::Ignore {
            0
        } else if self.is_wanted.load(Relaxed) && !self.is_in_cycle() {
            // No background thread has come to start the cycle yet.
            usize::from(self.lag == Lag::Assist)
        } else if pacer.is_pacing() {
            self.pacing.charge(pacer, bytes, self.allocated.load(Relaxed), self.spendable_bytes())
        } else {
            0
        };
        let stretch = self.pacing.number.load(Relaxed);
        let paid_at = if units == 0 { 0 } else { pacer.done() + units };
        Debt { stretch, paid_at, done_when_asked: None, fruitless_tries: 0, since: None }
    }
}

impl Debt {
    /// What to do about it, unless it is paid. Work that other threads do pays it too.
    fn pay(&mut self, engine: &Engine) -> Option<Allocation> {
        let done = engine.driver.pacer().done();
        if done >= self.paid_at || engine.pacing.number.load(Relaxed) != self.stretch {
            return None;
        }
        if let Lag::Sleep(limit) = engine.lag {
            let now = engine.events().now();
            return (now - *self.since.get_or_insert(now) < limit).then_some(Allocation::Wait);
        }
        let was_fruitless = self.done_when_asked.replace(done) == Some(done);
        self.fruitless_tries = if was_fruitless { self.fruitless_tries + 1 } else { 0 };
        let can_work = engine.driver.pacer().is_pacing() || engine.is_wanted.load(Relaxed);
        (can_work && self.fruitless_tries < MOST_FRUITLESS_TRIES)
            .then_some(Allocation::Assist((self.paid_at - done).clamp(SLICE / 16, SLICE)))
    }
}

impl<D: Design> Allocator<D> {
    pub(super) fn new(design: Arc<D>) -> Self {
        Self { design, progress: Progress::New, region: 0, reason: None }
    }

    /// Works for any cycle that is under way. Returns `None` once there is none.
    fn finish_cycle(&mut self) -> Option<Allocation> {
        let engine = self.design.engine();
        let is_assisting =
            engine.lag.is_working() && engine.is_in_cycle() && !matches!(self.progress, Progress::Failed);
        let ticket = match self.progress {
            Progress::Stalled { ticket, .. } => ticket,
            _ => engine.cycles().finished + 1,
        };
        self.progress = Progress::Stalled { ticket, whole_cycles: 0 };
        engine.cost.lock().is_late |= is_assisting;
        (is_assisting && engine.cycles().finished < ticket).then_some(Allocation::Assist(SLICE))
    }

    /// Waits for any cycle, and then for whole ones. Returns `None` once those have not helped.
    fn stall(&mut self, bytes: usize) -> Option<Allocation> {
        let (engine, why) = (self.design.engine(), Why::Due(Reason::AllocationFailure));
        self.reason = Some("Allocation Stall");
        self.progress = engine.with_schedule(|schedule| match self.progress {
            Progress::Failed => Progress::Failed,
            Progress::New | Progress::Paying(_) | Progress::Rationed => {
                engine.events().count("allocation stalls", 1);
                engine.cost.lock().is_late = true;
                Progress::Stalled { ticket: schedule.want(why), whole_cycles: 0 }
            }
            Progress::Stalled { ticket, whole_cycles } if schedule.counts.finished < ticket => {
                Progress::Stalled { ticket, whole_cycles }
            }
            Progress::Stalled { whole_cycles, .. } => {
                let freed_much = engine.reclaimed.load(Relaxed) > bytes + engine.pages.max_bytes() / 32;
                if whole_cycles != 0 && !freed_much || whole_cycles == MOST_WHOLE_CYCLES {
                    return Progress::Failed;
                }
                Progress::Stalled { ticket: schedule.request(why, true), whole_cycles: whole_cycles + 1 }
            }
        });
        let wait = if engine.lag.is_working() { Allocation::Assist(SLICE) } else { Allocation::Wait };
        matches!(self.progress, Progress::Stalled { .. }).then_some(wait)
    }
}

impl<D: Design> ThreadAllocator for Allocator<D> {
    fn allocate(&mut self, _: Heap<'_>, mut request: Request) -> Allocation {
        let engine = self.design.engine();
        if request.after_collection {
            self.progress = Progress::New;
            return engine.allocate(request).map_or(Allocation::Collect, Allocation::Got);
        }
        match (&self.progress, engine.lag) {
            (Progress::New, Lag::Ration(_)) if engine.is_short(request.wanted) => {
                self.progress = Progress::Rationed;
                return Allocation::Assist(UNITS_PER_LOOK);
            }
            (Progress::New, Lag::Ration(_)) => {}
            (Progress::New, _) => self.progress = Progress::Paying(engine.debt(request.wanted)),
            (Progress::Rationed, _) => request = engine.grant(request),
            _ => {}
        }
        if let Progress::Paying(debt) = &mut self.progress
            && let Some(answer) = debt.pay(engine)
        {
            self.reason = (answer == Allocation::Wait).then_some("Pacing");
            return answer;
        }
        let Some(span) = engine.allocate(request) else {
            let answer = match D::EXHAUSTION {
                Exhaustion::FinishCycle => self.finish_cycle(),
                Exhaustion::Stall => self.stall(request.bytes),
            };
            return answer.unwrap_or_else(|| {
                self.progress = Progress::Failed;
                Allocation::Collect
            });
        };
        self.progress = Progress::New;
        let region = engine.pages.regions().of(span.start);
        if std::mem::replace(&mut self.region, region) != region
            || span.len() > engine.pages.regions().bytes() / 4
        {
            engine.ask_trigger();
        }
        Allocation::Got(span)
    }

    fn stall_reason(&mut self) -> Option<&'static str> {
        self.reason.take()
    }
}
