//! A collector that copies while the mutators run, after Baker, "List Processing in Real Time on a Serial Computer"
//! (CACM 1978). A read barrier moves whatever a mutator loads, so mutators see only objects that survive.

mod space;

use std::sync::Arc;

use gclab_collectors::parts::{CopyingTrace, Regions, Tracing, step_unless_finished};
use gclab_core::*;
use parking_lot::Mutex;
use space::*;

/// How to name and build the collector.
pub fn spec() -> CollectorSpec {
    CollectorSpec::new("baker", |setup| {
        let region_bytes = (setup.span.len() / 256).next_power_of_two().clamp(1 << 10, 1 << 20);
        let regions = Regions::new(setup.span, region_bytes)?;
        let pool =
            Pool { free: regions.all().collect(), trigger: regions.all().len() / 2, ..Pool::default() };
        let trace = CopyingTrace::new(setup.span, Space { regions, pool: pool.into() }, 1, region_bytes / 8)?;
        Ok(Baker { trace: Arc::new(trace), phase: Arc::default(), waker: setup.waker.clone() })
    })
}

#[derive(Default)]
enum Phase {
    /// Until the flip, a pause that condemns every region in use and turns the barrier on.
    #[default]
    Idle,
    /// All that is reachable moves out of the condemned regions. A second pause finds that done.
    Trace(Tracing),
    /// The barrier goes off. Once each thread has seen that, none is still looking at an old copy.
    Release(Handshake),
    /// The condemned regions from this one on have yet to be freed.
    Free(usize),
}

#[derive(Clone)]
struct Baker {
    trace: Arc<CopyingTrace<Space>>,
    phase: Arc<Mutex<Phase>>,
    waker: Waker,
}

impl Baker {
    fn space(&self) -> &Space {
        self.trace.relocator().plan()
    }

    fn is_due(&self) -> bool {
        let pool = self.space().pool.lock();
        pool.promised >= pool.trigger
    }

    /// Runs a brief pause: the flip, or the one that ends the trace.
    fn advance(&self, world: &World<'_>, demand: Demand) -> Collected {
        match &mut *self.phase.lock() {
            phase @ Phase::Idle => {
                let (regions, mut pool) = (&self.space().regions, self.space().pool.lock());
                regions.having(SMALL | LARGE).for_each(|region| regions.set_flag(region, CONDEMNED, true));
                pool.filling = [None; 2];
                pool.cycles.started += 1;
                self.trace.begin(world, demand.soft_rule(SoftRule::Keep));
                world.begin_root_scan(BarrierState { forwarding: true, ..BarrierState::default() });
                *phase = Phase::Trace(Tracing::default());
                Collected::new(PauseKind::InitialMark)
            }
            Phase::Trace(tracing @ Tracing::Seal) => {
                tracing.seal(world, self.trace.try_finish(world));
                Collected::new(PauseKind::Remark)
            }
            _ => Collected::NOTHING,
        }
    }

    /// Frees a region if it is condemned, and all that lived in it has moved.
    fn free(&self, concurrent: &Concurrent<'_>, region: usize) -> Phase {
        let Space { regions, pool } = self.space();
        if region == regions.all().end {
            let pool = &mut *pool.lock();
            pool.promised = 2 * regions.having(SMALL).count() + regions.having(LARGE).count();
            pool.trigger = pool.promised.midpoint(regions.all().len()).max(pool.promised + 1);
            pool.cycles.finished += 1;
            return Phase::Idle;
        }
        if regions.has(region, CONDEMNED) {
            self.trace.relocator().forget(regions.span(region));
            if regions.has(region, KEPT) {
                regions.set_flag(region, CONDEMNED | KEPT, false);
            } else {
                concurrent.freed(regions.occupied(region));
                regions.assign(region, 0, regions.span(region).start);
                pool.lock().free.insert(region);
            }
        }
        Phase::Free(region + 1)
    }

    /// Runs the rest of any cycle in a pause: a degenerated cycle.
    fn finish(&self, world: &World<'_>, demand: Demand) {
        while self.cycles().finished < self.cycles().started {
            if self.step(&world.concurrent()) == Step::Pause {
                self.advance(world, demand);
            }
        }
    }
}

impl Collector for Baker {
    fn allocate(&self, _: Heap<'_>, request: Request) -> Option<Span> {
        let span = self.space().take(request.bytes, request.wanted, false);
        if self.is_due() {
            self.waker.wake();
        }
        span
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        if self.is_brief(demand) {
            return self.advance(world, demand);
        }
        self.finish(world, demand);
        self.advance(world, demand);
        self.finish(world, demand);
        Collected::new(PauseKind::Full)
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        let phase = &mut *self.phase.lock();
        let unfinished = match phase {
            Phase::Idle => Some(if self.is_due() { Step::Pause } else { Step::Idle(None) }),
            Phase::Trace(tracing) => {
                tracing.step(concurrent, || self.trace.step(concurrent.heap(), 0, concurrent.budget()) != 0)
            }
            Phase::Release(handshake) => step_unless_finished(concurrent.finish_handshake(handshake)),
            Phase::Free(_) => None,
        };
        unfinished.unwrap_or_else(|| {
            let barrier_off = HandshakeRequest { state: Some(BarrierState::default()), retire_buffer: false };
            *phase = match *phase {
                Phase::Trace(_) => Phase::Release(concurrent.begin_handshake(barrier_off)),
                Phase::Free(region) => self.free(concurrent, region),
                _ => Phase::Free(self.space().regions.all().start),
            };
            Step::Worked
        })
    }

    fn usage(&self) -> Usage {
        let regions = &self.space().regions;
        let capacity = regions.all().len().midpoint(regions.having(LARGE).count()) * regions.bytes();
        Usage::single(regions.used(regions.all()), capacity)
    }

    fn barriers(&self) -> Barriers {
        let read = OnRead::InRegions { regions: self.space().regions.flags().clone(), flags: CONDEMNED };
        Barriers { read, stack_watermark: true, ..Barriers::default() }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        self.trace.barrier()
    }

    fn thread_allocator(&self) -> Option<Box<dyn ThreadAllocator>> {
        Some(Box::new(Patient { baker: self.clone(), awaited: None }))
    }

    fn is_brief(&self, demand: Demand) -> bool {
        demand.pending_bytes == 0 && !demand.last_resort
    }

    fn resolve(&self, heap: Heap<'_>, bits: SlotBits) -> Option<ObjRef> {
        bits.object().map(|object| self.trace.relocator().survivor(heap, object).unwrap_or(object))
    }

    fn is_reached(&self, heap: Heap<'_>, bits: SlotBits) -> bool {
        bits.object().and_then(|object| self.trace.relocator().survivor(heap, object)).is_some()
    }

    fn pin(&self, _: Heap<'_>, object: ObjRef) -> bool {
        self.space().regions.pin(object);
        true
    }

    fn unpin(&self, _: Heap<'_>, object: ObjRef) {
        self.space().regions.unpin(object);
    }

    fn background_threads(&self) -> usize {
        1
    }

    fn cycles(&self) -> Cycles {
        self.space().pool.lock().cycles
    }
}

/// One thread's allocator. Before it stops the world for memory, it waits for a whole cycle.
struct Patient {
    baker: Baker,
    awaited: Option<u64>,
}

impl ThreadAllocator for Patient {
    fn allocate(&mut self, heap: Heap<'_>, request: Request) -> Allocation {
        if let Some(span) = self.baker.allocate(heap, request) {
            self.awaited = None;
            return Allocation::Got(span);
        }
        let cycles = self.baker.cycles();
        if cycles.finished >= *self.awaited.get_or_insert(cycles.started + 1) {
            return Allocation::Collect;
        }
        self.baker.space().pool.lock().trigger = 0;
        self.baker.waker.wake();
        Allocation::Wait
    }
}
