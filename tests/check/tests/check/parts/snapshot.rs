//! A concurrent mark-sweep collector behind a snapshot-at-the-beginning (SATB) barrier. Its roots are scanned and its
//! references processed beside the mutators, and a mutator that finds no memory assists. Nothing moves in a cycle.
//! A full collection is that of [`Lines`]. It pins through the GC locker.

use std::sync::Arc;

use gclab_collectors::parts::{Tracing, step_unless_finished};
use gclab_core::*;
use parking_lot::Mutex;

use super::lines::Lines;
use super::space;

/// How many units of work a mutator does before it asks for memory again.
const ASSIST_UNITS: usize = 64;

pub fn spec() -> CollectorSpec {
    let build = |setup: &Setup<'_>| {
        let (lines, waker) = (Arc::new(Lines::new(setup, 1)?), setup.waker.clone());
        Ok(Snapshot { lines, waker, phase: Arc::default(), pacing: Arc::default() })
    };
    CollectorSpec::new("snapshot", build).with_granularity(space::granularity)
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    Mark(Tracing),
    /// The barrier goes off. After that no thread asks about marks, which the sweep erases.
    Quiesce(Handshake),
    /// The next line to sweep.
    Sweep(usize),
}

#[derive(Default)]
struct Pacing {
    cycles: Cycles,
    /// The bytes handed out since the latest cycle began.
    allocated: usize,
}

#[derive(Clone)]
struct Snapshot {
    lines: Arc<Lines>,
    waker: Waker,
    phase: Arc<Mutex<Phase>>,
    pacing: Arc<Mutex<Pacing>>,
}

impl Snapshot {
    fn is_due(&self, heap: Heap<'_>) -> bool {
        self.pacing.lock().allocated > heap.span().len() / 3
    }

    fn pause_briefly(&self, world: &World<'_>) -> Collected {
        let (phase, trace) = (&mut *self.phase.lock(), &self.lines.trace);
        if let Phase::Mark(tracing @ Tracing::Seal) = phase {
            tracing.seal(world, trace.try_finish(world));
            return Collected::new(PauseKind::Remark);
        }
        let Phase::Idle = phase else { return Collected::NOTHING };
        *phase = Phase::Mark(Tracing::default());
        let mut pacing = self.pacing.lock();
        pacing.cycles.started += 1;
        pacing.allocated = 0;
        // Lines that are taken from now on are not condemned, so new objects are black.
        self.lines.space().condemn(|_| false);
        trace.begin(world, SoftRule::Keep);
        world.begin_root_scan(BarrierState { marking: true, ..BarrierState::default() });
        Collected::new(PauseKind::InitialMark)
    }

    fn sweep(&self, concurrent: &Concurrent<'_>, first: usize) -> Phase {
        let last = self.lines.space().lines.end;
        let end = last.min(first + 8 * concurrent.budget());
        (first..end).for_each(|line| self.lines.sweep(line, |span| concurrent.freed(span)));
        if end < last {
            return Phase::Sweep(end);
        }
        self.pacing.lock().cycles.finished += 1;
        Phase::Idle
    }
}

impl Collector for Snapshot {
    fn allocate(&self, heap: Heap<'_>, request: Request) -> Option<Span> {
        let span = self.lines.allocate(heap, request)?;
        self.pacing.lock().allocated += span.len();
        if self.is_due(heap) {
            self.waker.wake();
        }
        Some(span)
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        if self.is_brief(demand) {
            return self.pause_briefly(world);
        }
        while !matches!(*self.phase.lock(), Phase::Idle) {
            if self.step(&world.concurrent()) == Step::Pause {
                self.pause_briefly(world);
            }
        }
        self.lines.collect(world, demand)
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        let (phase, heap) = (&mut *self.phase.lock(), concurrent.heap());
        *phase = match phase {
            Phase::Idle if self.is_due(heap) => return Step::Pause,
            Phase::Idle => return Step::Idle(None),
            Phase::Mark(tracing) => {
                let scan = || self.lines.trace.step(heap, 0, concurrent.budget()) != 0;
                if let Some(step) = tracing.step(concurrent, scan) {
                    return step;
                }
                let state = Some(BarrierState::default());
                Phase::Quiesce(concurrent.begin_handshake(HandshakeRequest { state, retire_buffer: false }))
            }
            Phase::Quiesce(handshake) => match step_unless_finished(concurrent.finish_handshake(handshake)) {
                Some(step) => return step,
                None => Phase::Sweep(self.lines.space().lines.start),
            },
            Phase::Sweep(line) => self.sweep(concurrent, *line),
        };
        Step::Worked
    }

    fn usage(&self) -> Usage {
        self.lines.usage()
    }

    fn barriers(&self) -> Barriers {
        Barriers { before_write: BeforeWrite::WhileMarking, stack_watermark: true, ..Barriers::default() }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        Box::new(SnapshotBarrier(self.lines.trace.barrier()))
    }

    fn thread_allocator(&self) -> Option<Box<dyn ThreadAllocator>> {
        Some(Box::new(Assistant { collector: self.clone(), cycle: None }))
    }

    fn is_brief(&self, demand: Demand) -> bool {
        matches!(demand.goal, Goal::Cycle | Goal::Phase)
    }

    fn is_reached(&self, heap: Heap<'_>, bits: SlotBits) -> bool {
        bits.object().is_some_and(|object| self.lines.trace.relocator().survivor(heap, object).is_some())
    }

    fn background_threads(&self) -> usize {
        1
    }

    fn cycles(&self) -> Cycles {
        self.pacing.lock().cycles
    }
}

/// Makes objects grey by passing them through the trace's read barrier, which moves none in a cycle.
struct SnapshotBarrier(Box<dyn ThreadBarrier>);

impl ThreadBarrier for SnapshotBarrier {
    fn before_write(&mut self, heap: Heap<'_>, _: ObjRef, _: Address, old: Option<ObjRef>) {
        if let Some(old) = old {
            self.keep_alive(heap, old);
        }
    }

    fn keep_alive(&mut self, heap: Heap<'_>, object: ObjRef) {
        self.0.thread_root(heap, object);
    }

    fn flush(&mut self, heap: Heap<'_>) {
        self.0.flush(heap);
    }
}

/// One thread's allocator. When it finds no memory, it helps to finish the cycle that is under way.
struct Assistant {
    collector: Snapshot,
    /// That cycle's number. Later ones do not count, or a full heap would never end in a collection.
    cycle: Option<u64>,
}

impl ThreadAllocator for Assistant {
    fn allocate(&mut self, heap: Heap<'_>, request: Request) -> Allocation {
        let (span, cycles) = (self.collector.allocate(heap, request), self.collector.cycles());
        if span.is_none() && cycles.finished < *self.cycle.get_or_insert(cycles.started) {
            return Allocation::Assist(ASSIST_UNITS);
        }
        self.cycle = None;
        span.map_or(Allocation::Collect, Allocation::Got)
    }
}
