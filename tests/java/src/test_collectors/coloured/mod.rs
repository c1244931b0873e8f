//! A generational collector that copies beside the mutators, and knows of their loads and stores only through colours.
//! The barriers are those of Karlsson's JEP 439, "Generational ZGC", and the trace is Baker's.
//!
//! 1. A pause condemns the nursery, and in a major cycle the old half too. It flips their colours, so the load barrier
//!    traps every reference that could lead there.
//! 2. Steps scan the roots, the remembered fields and the copies. They and the load barrier promote what they reach.
//! 3. A pause that finds nothing grey seals the references, and steps process them.
//! 4. After a handshake no thread is looking at an old copy, and the condemned spaces are freed.
//!
//! The store barrier traps the first store into an old field after each flip, which is all the remembered set has.

mod spaces;
mod trace;

use std::sync::Arc;

use gclab_collectors::parts::{Tracing, step_unless_finished};
use gclab_core::*;
use parking_lot::Mutex;

use self::trace::{Barrier, Trace, unlog_fields};

/// One in this many cycles is major, even if nobody asks.
const MAJOR_INTERVAL: u64 = 8;

pub(super) fn spec() -> CollectorSpec {
    let build = |setup: &Setup<'_>| {
        let trace = Arc::new(Trace::new(setup.span)?);
        Ok(Coloured { trace, phase: Mutex::default(), cycles: Mutex::default(), waker: setup.waker.clone() })
    };
    CollectorSpec::new("coloured", build).with_encoding(Encoding::Coloured)
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    Trace(Tracing),
    Release(Handshake),
}

struct Coloured {
    trace: Arc<Trace>,
    phase: Mutex<Phase>,
    cycles: Mutex<Cycles>,
    waker: Waker,
}

impl Coloured {
    fn is_due(&self) -> bool {
        let young = self.trace.spaces().young();
        young.used() >= young.capacity() / 2
    }

    fn flip(&self, world: &World<'_>, demand: Demand) -> Phase {
        let (spaces, lists, cycles) =
            (self.trace.spaces(), &mut *self.trace.lists.lock(), &mut *self.cycles.lock());
        cycles.started += 1;
        let is_major =
            matches!(demand.goal, Goal::Cycle | Goal::Full) || cycles.started % MAJOR_INTERVAL == 0;
        spaces.flip(is_major);
        lists.rule = world.referent_rule(demand.soft_rule(SoftRule::Keep));
        let remembered = std::mem::take(&mut lists.remembered);
        if is_major {
            world.begin_root_scan(spaces.state());
        } else {
            lists.stale = remembered;
            world.begin_minor_root_scan(spaces.state());
        }
        Phase::Trace(Tracing::default())
    }

    /// Runs a brief pause: the flip, or the one that ends the trace.
    fn advance(&self, world: &World<'_>, demand: Demand) -> Collected {
        match &mut *self.phase.lock() {
            phase @ Phase::Idle => {
                *phase = self.flip(world, demand);
                Collected::new(PauseKind::InitialMark)
            }
            Phase::Trace(tracing @ Tracing::Seal) => {
                let mut lists = self.trace.lists.lock();
                tracing.seal(world, lists.grey.is_empty().then(|| std::mem::take(&mut lists.discovered)));
                Collected::new(PauseKind::Remark)
            }
            _ => Collected::NOTHING,
        }
    }

    fn release(&self, concurrent: &Concurrent<'_>) -> Phase {
        let copied = std::mem::take(&mut self.trace.lists.lock().copied);
        self.trace.spaces().release(copied, |span| {
            self.trace.relocator.forget(span);
            concurrent.freed(span);
        });
        self.cycles.lock().finished += 1;
        Phase::Idle
    }

    /// Takes steps in a pause until no cycle is under way.
    fn finish(&self, world: &World<'_>) {
        while !matches!(*self.phase.lock(), Phase::Idle) {
            if self.step(&world.concurrent()) == Step::Pause {
                self.advance(world, Demand::new(Goal::Phase, Cause::NONE));
            }
        }
    }

    fn unlog_if_old(&self, heap: Heap<'_>, object: ObjRef) {
        if self.trace.spaces().old().span().contains(object.address()) {
            unlog_fields(heap, object);
        }
    }
}

impl Collector for Coloured {
    fn allocate(&self, _: Heap<'_>, request: Request) -> Option<Span> {
        let span = self.trace.spaces().take(request);
        if self.is_due() {
            self.waker.wake();
        }
        span
    }

    fn initialized(&self, heap: Heap<'_>, object: ObjRef) {
        self.unlog_if_old(heap, object);
    }

    fn array_finished(&self, heap: Heap<'_>, array: ObjRef) {
        self.unlog_if_old(heap, array);
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        if self.is_brief(demand) {
            return self.advance(world, demand);
        }
        self.finish(world);
        self.advance(world, Demand { goal: Goal::Full, ..demand });
        self.finish(world);
        Collected::new(PauseKind::Full)
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        let phase = &mut *self.phase.lock();
        let scan =
            || (0..concurrent.budget()).take_while(|_| self.trace.advance(concurrent.heap())).count() != 0;
        let unfinished = match phase {
            Phase::Idle => Some(if self.is_due() { Step::Pause } else { Step::Idle(None) }),
            Phase::Trace(tracing) => tracing.step(concurrent, scan),
            Phase::Release(handshake) => step_unless_finished(concurrent.finish_handshake(handshake)),
        };
        if let Some(step) = unfinished {
            return step;
        }
        *phase = match phase {
            Phase::Trace(_) => Phase::Release(concurrent.begin_handshake(HandshakeRequest::default())),
            _ => self.release(concurrent),
        };
        Step::Worked
    }

    fn usage(&self) -> Usage {
        let spaces = self.trace.spaces();
        Usage::single(spaces.promised(), spaces.old().capacity())
    }

    fn barriers(&self) -> Barriers {
        Barriers {
            read: OnRead::BadColour,
            before_write: BeforeWrite::BadColour,
            stack_watermark: true,
            initial_state: self.trace.spaces().state(),
            ..Barriers::default()
        }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        Box::new(Barrier(self.trace.clone()))
    }

    fn is_brief(&self, demand: Demand) -> bool {
        demand.pending_bytes == 0
    }

    fn resolve(&self, heap: Heap<'_>, bits: SlotBits) -> Option<ObjRef> {
        let object = bits.object()?;
        self.trace.relocator.survivor(heap, object).or(Some(object))
    }

    fn is_reached(&self, heap: Heap<'_>, bits: SlotBits) -> bool {
        bits.object().is_some_and(|object| self.trace.relocator.survivor(heap, object).is_some())
    }

    fn background_threads(&self) -> usize {
        1
    }

    fn cycles(&self) -> Cycles {
        *self.cycles.lock()
    }

    fn verify_edge(&self, heap: Heap<'_>, _: ObjRef, slot: Address, target: ObjRef) -> Result<(), String> {
        self.trace.verify(heap, slot, target)
    }
}
