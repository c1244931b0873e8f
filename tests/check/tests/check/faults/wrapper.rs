//! Real collectors, inside a wrapper that gets one thing wrong.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use gclab_core::*;

/// What a barrier is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    BeforeWrite,
    AfterWrite,
    KeepAlive,
    ReadField,
    ReadRoot,
    ThreadRoot,
    /// The part of the scan of a shared root that writes its object's new place there.
    HealRoot,
    Flush,
}

/// The circumstances of a call.
pub struct Context<'h> {
    pub call: Call,
    pub heap: Heap<'h>,
    /// The holder and slot of a store.
    pub field: Option<(ObjRef, Address)>,
    /// The value that was overwritten, stored or read.
    pub value: Option<ObjRef>,
    /// The number of the concurrent step that is running, counted from 1 since the latest pause.
    pub step: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Mistake {
    /// The barriers do nothing whenever this says so.
    Misses(fn(&Context<'_>) -> bool),
    /// The pauses of a cycle do not scan the threads' roots.
    RemarkSkipsThreads,
    /// A concurrent step leaves clean the cards that it has visited.
    PrecleaningErasesCards,
    /// A request for a cycle is ignored, so garbage floats for ever.
    NoCycles,
    /// Nothing follows a store.
    NoBarrierAfterStores,
    /// A page's fields are watched only once it is old, and not from its snapshot on.
    WatchesPagesLate,
    /// Minor cycles pass over a weak handle that one of them has seen, although its object was new then.
    TenuresWeakHandlesEarly,
    /// A pin is accepted, and forgotten.
    IgnoresPins,
    /// Every referent counts as reached, so a program can read one that the trace has given up.
    ResurrectsReferents,
}

/// `spec`'s collector, with a mistake.
pub fn spec(spec: CollectorSpec, mistake: Mistake) -> CollectorSpec {
    spec.wrapped(move |inner, _| Wrapper {
        inner: inner.into(),
        mistake,
        steps: Arc::default(),
        tamper: None,
    })
}

/// Runs a collection, which is its last argument, and reaches into the collector before or after.
pub type Tamper<C> = fn(&C, &World<'_>, &mut dyn FnMut());

/// `collector`, with `tamper` around each of its collections.
pub fn tampered<C: Collector + 'static>(collector: C, tamper: Tamper<C>) -> impl Collector {
    let collector = Arc::new(collector);
    let (inner, mistake) = (collector.clone(), Mistake::Misses(|_| false));
    let tamper: Around = Box::new(move |world, collect| tamper(&collector, world, collect));
    Wrapper { inner, mistake, steps: Arc::default(), tamper: Some(tamper) }
}

type Around = Box<dyn Fn(&World<'_>, &mut dyn FnMut()) + Send + Sync>;

/// Where the collector is among its concurrent steps.
#[derive(Default)]
struct Steps {
    since_pause: AtomicUsize,
    is_stepping: AtomicBool,
}

struct Wrapper {
    inner: Arc<dyn Collector>,
    mistake: Mistake,
    steps: Arc<Steps>,
    tamper: Option<Around>,
}

impl Wrapper {
    fn cards(&self) -> Option<Cards> {
        if let AfterWrite::MarkCard(cards) = self.inner.barriers().after_write { Some(cards) } else { None }
    }

    /// Collects with the last thread's roots set to null.
    fn collect_without_roots(&self, world: &World<'_>, demand: Demand) -> Collected {
        let (roots, mut hidden) = (world.roots(RootSet::Strong), Vec::new());
        roots.visit_group(roots.groups() - 1, |slot| {
            hidden.push((std::ptr::from_ref(slot), slot.get()));
            slot.set(None);
        });
        let collected = self.inner.collect(world, demand);
        // SAFETY: a thread's root slots stay where they are while the world is stopped.
        hidden.into_iter().for_each(|(slot, object)| unsafe { &*slot }.set(object));
        collected
    }
}

impl Collector for Wrapper {
    fn allocate(&self, heap: Heap<'_>, request: Request) -> Option<Span> {
        self.inner.allocate(heap, request)
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        self.steps.since_pause.store(0, Relaxed);
        if let Some(tamper) = &self.tamper {
            let mut collected = Collected::NOTHING;
            tamper(world, &mut || collected = self.inner.collect(world, demand));
            return collected;
        }
        match (self.mistake, demand.goal) {
            (Mistake::RemarkSkipsThreads, Goal::Phase) => self.collect_without_roots(world, demand),
            (Mistake::NoCycles, Goal::Cycle) => Collected::NOTHING,
            _ => self.inner.collect(world, demand),
        }
    }

    fn usage(&self) -> Usage {
        self.inner.usage()
    }

    /// A card mark becomes a call, so that it can be missed.
    fn barriers(&self) -> Barriers {
        match self.inner.barriers() {
            barriers if let Mistake::NoBarrierAfterStores = self.mistake => {
                Barriers { after_write: AfterWrite::Nothing, ..barriers }
            }
            barriers
                if let Mistake::WatchesPagesLate = self.mistake
                    && let AfterWrite::RememberField { regions, targets, slots, .. } =
                        barriers.after_write.clone() =>
            {
                let sources = gclab_collectors::parts::concurrent::flag::OLD;
                Barriers {
                    after_write: AfterWrite::RememberField { regions, sources, targets, slots },
                    ..barriers
                }
            }
            barriers @ Barriers { after_write: AfterWrite::MarkCard(_), .. } => {
                Barriers { after_write: AfterWrite::Call, ..barriers }
            }
            barriers => barriers,
        }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        let misses =
            if let Mistake::Misses(misses) = self.mistake { misses } else { |_: &Context<'_>| false };
        Box::new(Barrier {
            inner: self.inner.thread_barrier(),
            cards: self.cards(),
            misses,
            steps: self.steps.clone(),
        })
    }

    fn thread_allocator(&self) -> Option<Box<dyn ThreadAllocator>> {
        self.inner.thread_allocator()
    }

    fn pin(&self, heap: Heap<'_>, object: ObjRef) -> bool {
        matches!(self.mistake, Mistake::IgnoresPins) || self.inner.pin(heap, object)
    }

    fn unpin(&self, heap: Heap<'_>, object: ObjRef) {
        if !matches!(self.mistake, Mistake::IgnoresPins) {
            self.inner.unpin(heap, object);
        }
    }

    fn is_brief(&self, demand: Demand) -> bool {
        self.inner.is_brief(demand)
    }

    fn resolve(&self, heap: Heap<'_>, bits: SlotBits) -> Option<ObjRef> {
        self.inner.resolve(heap, bits)
    }

    fn is_reached(&self, heap: Heap<'_>, bits: SlotBits) -> bool {
        matches!(self.mistake, Mistake::ResurrectsReferents) || self.inner.is_reached(heap, bits)
    }

    fn is_tenured(&self, heap: Heap<'_>, bits: SlotBits) -> bool {
        matches!(self.mistake, Mistake::TenuresWeakHandlesEarly) || self.inner.is_tenured(heap, bits)
    }

    fn collects(&self) -> bool {
        self.inner.collects()
    }

    fn initialized(&self, heap: Heap<'_>, object: ObjRef) {
        self.inner.initialized(heap, object);
    }

    fn array_finished(&self, heap: Heap<'_>, array: ObjRef) {
        self.inner.array_finished(heap, array);
    }

    fn background_threads(&self) -> usize {
        self.inner.background_threads()
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        self.steps.since_pause.fetch_add(1, Relaxed);
        self.steps.is_stepping.store(true, Relaxed);
        let step = self.inner.step(concurrent);
        self.steps.is_stepping.store(false, Relaxed);
        if let (Mistake::PrecleaningErasesCards, Some(cards)) = (self.mistake, self.cards()) {
            cards.iter().filter(|card| card.load(Relaxed) != DIRTY).for_each(|card| card.store(0, Relaxed));
        }
        step
    }

    fn cycles(&self) -> Cycles {
        self.inner.cycles()
    }

    fn verify_object(&self, heap: Heap<'_>, object: ObjRef) -> Result<(), String> {
        self.inner.verify_object(heap, object)
    }

    fn verify_edge(
        &self,
        heap: Heap<'_>,
        holder: ObjRef,
        slot: Address,
        target: ObjRef,
    ) -> Result<(), String> {
        self.inner.verify_edge(heap, holder, slot, target)
    }
}

struct Barrier {
    inner: Box<dyn ThreadBarrier>,
    cards: Option<Cards>,
    misses: fn(&Context<'_>) -> bool,
    steps: Arc<Steps>,
}

impl Barrier {
    fn runs(
        &self,
        call: Call,
        heap: Heap<'_>,
        field: Option<(ObjRef, Address)>,
        value: Option<ObjRef>,
    ) -> bool {
        let step = self.steps.is_stepping.load(Relaxed).then(|| self.steps.since_pause.load(Relaxed));
        !(self.misses)(&Context { call, heap, field, value, step })
    }
}

impl ThreadBarrier for Barrier {
    fn before_write(&mut self, heap: Heap<'_>, holder: ObjRef, slot: Address, old: Option<ObjRef>) {
        if self.runs(Call::BeforeWrite, heap, Some((holder, slot)), old) {
            self.inner.before_write(heap, holder, slot, old);
        }
    }

    fn after_write(&mut self, heap: Heap<'_>, holder: ObjRef, slot: Address, new: Option<ObjRef>) {
        match &self.cards {
            _ if !self.runs(Call::AfterWrite, heap, Some((holder, slot)), new) => {}
            Some(cards) => cards.of(slot).store(DIRTY, Release),
            None => self.inner.after_write(heap, holder, slot, new),
        }
    }

    fn keep_alive(&mut self, heap: Heap<'_>, object: ObjRef) {
        if self.runs(Call::KeepAlive, heap, None, Some(object)) {
            self.inner.keep_alive(heap, object);
        }
    }

    fn read(
        &mut self,
        heap: Heap<'_>,
        slot: Slot<'_>,
        bits: SlotBits,
        strength: Option<Strength>,
    ) -> Option<ObjRef> {
        let call = if let Slot::Root(_) = slot { Call::ReadRoot } else { Call::ReadField };
        if self.runs(call, heap, None, bits.object()) {
            self.inner.read(heap, slot, bits, strength)
        } else {
            bits.object()
        }
    }

    fn shared_root(&mut self, heap: Heap<'_>, root: &RootSlot) {
        if self.runs(Call::HealRoot, heap, None, root.get()) {
            self.inner.shared_root(heap, root);
        } else {
            self.inner.shared_root(heap, &RootSlot::new(root.get()));
        }
    }

    fn minor_root(&mut self, heap: Heap<'_>, root: &RootSlot) {
        self.inner.minor_root(heap, root);
    }

    fn thread_root(&mut self, heap: Heap<'_>, object: ObjRef) -> ObjRef {
        if self.runs(Call::ThreadRoot, heap, None, Some(object)) {
            self.inner.thread_root(heap, object)
        } else {
            object
        }
    }

    // `before_copy` is not forwarded, so that each element passes through the calls above and can be missed.

    fn flush(&mut self, heap: Heap<'_>) {
        if self.runs(Call::Flush, heap, None, None) {
            self.inner.flush(heap);
        }
    }
}
