//! Real collectors, with a barrier that misses some of its calls.

use gclab_core::*;

/// What a barrier is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    BeforeWrite,
    AfterWrite,
    KeepAlive,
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
    /// Whether a concurrent cycle is under way.
    pub in_cycle: bool,
}

type Misses = fn(&Context<'_>) -> bool;

/// The built-in collector `name`, whose barriers do nothing whenever `misses` says so.
pub fn spec(name: &str, misses: Misses) -> CollectorSpec {
    let spec = gclab_collectors::registry().find(name).unwrap().clone();
    spec.wrapped(move |inner, _| Forgetful { inner: inner.into(), misses })
}

struct Forgetful {
    inner: std::sync::Arc<dyn Collector>,
    misses: Misses,
}

impl Collector for Forgetful {
    fn allocate(&self, heap: Heap<'_>, request: Request) -> Option<Span> {
        self.inner.allocate(heap, request)
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        self.inner.collect(world, demand)
    }

    fn usage(&self) -> Usage {
        self.inner.usage()
    }

    /// A card mark becomes a call, so that it can be missed.
    fn barriers(&self) -> Barriers {
        match self.inner.barriers() {
            barriers @ Barriers { after_write: AfterWrite::MarkCard(_), .. } => {
                Barriers { after_write: AfterWrite::Call, ..barriers }
            }
            barriers => barriers,
        }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        let cards = if let AfterWrite::MarkCard(cards) = self.inner.barriers().after_write {
            Some(cards)
        } else {
            None
        };
        let (collector, inner) = (self.inner.clone(), self.inner.thread_barrier());
        Box::new(Barrier { collector, inner, cards, misses: self.misses })
    }

    fn initialized(&self, heap: Heap<'_>, object: ObjRef) {
        self.inner.initialized(heap, object);
    }

    fn background_threads(&self) -> usize {
        self.inner.background_threads()
    }

    fn step(&self, concurrent: &Concurrent<'_>) -> Step {
        self.inner.step(concurrent)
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
    collector: std::sync::Arc<dyn Collector>,
    inner: Box<dyn ThreadBarrier>,
    cards: Option<Cards>,
    misses: Misses,
}

impl Barrier {
    fn runs(
        &self,
        call: Call,
        heap: Heap<'_>,
        field: Option<(ObjRef, Address)>,
        value: Option<ObjRef>,
    ) -> bool {
        let Cycles { started, finished } = self.collector.cycles();
        !(self.misses)(&Context { call, heap, field, value, in_cycle: started > finished })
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
            Some(cards) => cards.of(slot).store(DIRTY, std::sync::atomic::Ordering::Release),
            None => self.inner.after_write(heap, holder, slot, new),
        }
    }

    fn keep_alive(&mut self, heap: Heap<'_>, object: ObjRef) {
        if self.runs(Call::KeepAlive, heap, None, Some(object)) {
            self.inner.keep_alive(heap, object);
        }
    }

    fn flush(&mut self, heap: Heap<'_>) {
        if self.runs(Call::Flush, heap, None, None) {
            self.inner.flush(heap);
        }
    }
}
