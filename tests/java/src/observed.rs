//! A collector for tests, whose every barrier is a call: the path that a barrier of a new shape takes.

use std::sync::atomic::Ordering::Release;

use gclab_core::{
    Address, AfterWrite, Barriers, BeforeWrite, Cards, Collected, Collector, CollectorSpec, DIRTY, Demand,
    Heap, ObjRef, OnRead, Request, Slot, SlotBits, Span, Strength, ThreadBarrier, Usage, World,
};

/// Serial, with its cards marked by a call, under the name `observed`.
pub fn spec(serial: &CollectorSpec) -> CollectorSpec {
    let mut spec = serial.clone().with_selectors(&[]).wrapped(|inner, _| Observed(inner));
    spec.name = "observed";
    spec
}

struct Observed(Box<dyn Collector>);

impl Collector for Observed {
    fn allocate(&self, heap: Heap<'_>, request: Request) -> Option<Span> {
        self.0.allocate(heap, request)
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        self.0.collect(world, demand)
    }

    fn usage(&self) -> Usage {
        self.0.usage()
    }

    fn barriers(&self) -> Barriers {
        Barriers {
            before_write: BeforeWrite::Always,
            after_write: AfterWrite::Call,
            read: OnRead::Always,
            ..Barriers::default()
        }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        let AfterWrite::MarkCard(cards) = self.0.barriers().after_write else { panic!("Serial marks cards") };
        Box::new(Calls { cards, announced: None })
    }
}

struct Calls {
    cards: Cards,
    /// The slot that is about to be written.
    announced: Option<Address>,
}

impl ThreadBarrier for Calls {
    fn before_write(&mut self, heap: Heap<'_>, holder: ObjRef, slot: Address, _: Option<ObjRef>) {
        assert!(
            Span::sized(holder.address(), heap.size_of(holder)).contains(slot),
            "{slot:?} is not in {holder:?}"
        );
        self.announced = Some(slot);
    }

    fn after_write(&mut self, _: Heap<'_>, _: ObjRef, slot: Address, _: Option<ObjRef>) {
        assert_eq!(self.announced.take(), Some(slot), "a store skipped the barrier before it");
        self.cards.of(slot).store(DIRTY, Release);
    }

    fn read(
        &mut self,
        heap: Heap<'_>,
        slot: Slot<'_>,
        bits: SlotBits,
        _: Option<Strength>,
    ) -> Option<ObjRef> {
        assert!(
            bits.object().is_some_and(|object| heap.layout_of(object).is_defined()),
            "{slot:?} holds no object"
        );
        bits.object()
    }
}
