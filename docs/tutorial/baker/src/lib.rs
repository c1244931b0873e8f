//! A collector that copies while the mutators run, after Baker, "List Processing in Real Time on a Serial Computer"
//! (CACM 1978). A read barrier moves whatever a mutator loads, so mutators see only objects that survive.

mod space;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{sync::Arc, time::Duration};

use gclab_collectors::parts::{CopyingTrace, Regions};
use gclab_core::*;
use parking_lot::Mutex;
use space::*;

/// How to name and build the collector.
pub fn spec() -> CollectorSpec {
    CollectorSpec::new("baker", |setup| {
        let region_bytes = (setup.span.len() / 256).next_power_of_two().clamp(1 << 10, 1 << 20);
        let regions = Regions::new(setup.span, region_bytes)?;
        let (all, pins) = (regions.all(), (0..regions.all().end).map(|_| AtomicUsize::new(0)).collect());
        let pool = Mutex::new(Pool { free: all.clone().collect(), ..Pool::default() });
        let trace = CopyingTrace::new(setup.span, Space { regions, pins, pool }, 1, region_bytes / 8)?;
        let (trigger, waker) = (Arc::new(AtomicUsize::new(all.len() / 2)), setup.waker.clone());
        Ok(Baker { trace: Arc::new(trace), phase: Arc::default(), cycles: Arc::default(), trigger, waker })
    })
}

/// The cycle. A pause ends the two phases that say so, and a step ends each of the others.
#[derive(Default)]
enum Phase {
    /// Until the flip, a pause that condemns every region in use and turns the barrier on.
    #[default]
    Idle,
    Roots,
    Trace,
    /// Barriers hand over the objects that they have made grey.
    Flush(Handshake),
    /// Until the pause that finds nothing grey, and stops weak reads from reviving more.
    Seal,
    References,
    /// The barrier goes off. Once each thread has seen that, none is still looking at an old copy.
    Release(Handshake),
    /// The condemned regions from this one on have yet to be freed.
    Free(usize),
}

#[derive(Clone)]
struct Baker {
    trace: Arc<CopyingTrace<Space>>,
    phase: Arc<Mutex<Phase>>,
    cycles: Arc<Mutex<Cycles>>,
    /// A cycle is due once this many regions are promised.
    trigger: Arc<AtomicUsize>,
    waker: Waker,
}

impl Baker {
    fn space(&self) -> &Space {
        self.trace.relocator().plan()
    }

    fn is_due(&self) -> bool {
        self.space().pool.lock().promised >= self.trigger.load(Relaxed)
    }

    fn flip(&self, world: &World<'_>, demand: Demand) -> Phase {
        let Space { regions, pool, .. } = self.space();
        let in_use = regions.all().filter(|&region| regions.has(region, SMALL | LARGE));
        in_use.for_each(|region| regions.set_flag(region, CONDEMNED, true));
        pool.lock().filling = [None; 2];
        self.cycles.lock().started += 1;
        self.trace.begin(world, demand.soft_rule(SoftRule::Keep));
        world.begin_root_scan(BarrierState { forwarding: true, ..BarrierState::default() });
        Phase::Roots
    }

    fn seal(&self, world: &World<'_>) -> Phase {
        self.trace.step(world.heap(), 0, 64);
        let Some(discovered) = self.trace.try_finish(world) else { return Phase::Trace };
        world.seal_references(discovered);
        Phase::References
    }

    /// Frees a region if it is condemned, and all that lived in it has moved.
    fn free(&self, concurrent: &Concurrent<'_>, region: usize) -> Phase {
        let Space { regions, pool, .. } = self.space();
        if region == regions.all().end {
            let shares = |region| {
                2 * usize::from(regions.has(region, SMALL)) + usize::from(regions.has(region, LARGE))
            };
            let mut pool = pool.lock();
            pool.promised = regions.all().map(shares).sum();
            self.trigger.store(pool.promised.midpoint(regions.all().len()).max(pool.promised + 1), Relaxed);
            self.cycles.lock().finished += 1;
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
    fn finish(&self, world: &World<'_>) {
        while self.cycles().finished < self.cycles().started {
            if self.step(&world.concurrent()) == Step::Pause {
                *self.phase.lock() = self.seal(world);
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
        if !self.is_brief(demand) {
            self.finish(world);
            *self.phase.lock() = self.flip(world, demand);
            self.finish(world);
            return Collected::new(PauseKind::Full);
        }
        let (phase, kind) = (&mut *self.phase.lock(), Collected::new);
        let collected;
        (*phase, collected) = match phase {
            Phase::Idle => (self.flip(world, demand), kind(PauseKind::InitialMark)),
            Phase::Seal => (self.seal(world), kind(PauseKind::Remark)),
            _ => return Collected::NOTHING,
        };
        collected
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        let phase = &mut *self.phase.lock();
        let progress = match phase {
            Phase::Roots => concurrent.scan_roots(),
            Phase::Flush(handshake) | Phase::Release(handshake) => concurrent.finish_handshake(handshake),
            _ => Progress::Finished,
        };
        let is_grey = || self.trace.step(concurrent.heap(), 0, concurrent.budget()) != 0;
        let handshake = |state| concurrent.begin_handshake(HandshakeRequest { state, retire_buffer: false });
        *phase = match (progress, &*phase) {
            (Progress::Unfinished, _) => return Step::Worked,
            (Progress::Waiting, _) => return Step::Idle(Some(Duration::from_micros(50))),
            (_, Phase::Idle) if !self.is_due() => return Step::Idle(None),
            (_, Phase::Idle | Phase::Seal) => return Step::Pause,
            (_, Phase::Roots) => Phase::Trace,
            (_, Phase::Trace | Phase::Flush(_)) if is_grey() => Phase::Trace,
            (_, Phase::Trace) => Phase::Flush(handshake(None)),
            (_, Phase::Flush(_)) => Phase::Seal,
            (_, Phase::References) => match concurrent.process_references() {
                Processed::Unfinished => Phase::References,
                Processed::Revived => Phase::Trace,
                Processed::Finished => Phase::Release(handshake(Some(BarrierState::default()))),
            },
            (_, Phase::Release(_)) => Phase::Free(self.space().regions.all().start),
            (_, &Phase::Free(region)) => self.free(concurrent, region),
        };
        Step::Worked
    }

    fn usage(&self) -> Usage {
        let regions = &self.space().regions;
        let large = regions.all().filter(|&region| regions.has(region, LARGE)).count();
        Usage::single(regions.used(regions.all()), regions.all().len().midpoint(large) * regions.bytes())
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
        demand.pending_bytes == 0
    }

    fn resolve(&self, heap: Heap<'_>, bits: SlotBits) -> Option<ObjRef> {
        bits.object().map(|object| self.trace.relocator().survivor(heap, object).unwrap_or(object))
    }

    fn is_reached(&self, heap: Heap<'_>, bits: SlotBits) -> bool {
        bits.object().and_then(|object| self.trace.relocator().survivor(heap, object)).is_some()
    }

    fn pin(&self, _: Heap<'_>, object: ObjRef) -> bool {
        self.space().pins[self.space().regions.of(object.address())].fetch_add(1, Relaxed);
        true
    }

    fn unpin(&self, _: Heap<'_>, object: ObjRef) {
        self.space().pins[self.space().regions.of(object.address())].fetch_sub(1, Relaxed);
    }

    fn background_threads(&self) -> usize {
        1
    }

    fn cycles(&self) -> Cycles {
        *self.cycles.lock()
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
        self.baker.trigger.store(0, Relaxed);
        self.baker.waker.wake();
        Allocation::Wait
    }
}
