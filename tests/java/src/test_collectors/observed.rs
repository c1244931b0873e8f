//! A collector whose every barrier is a call: the path that a barrier of a new shape takes.

use std::sync::atomic::Ordering::Release;

use gclab_core::*;

use super::wrapper::{cards_of, forward, serial, wrap};

/// Serial, with its cards marked by a call.
pub(super) fn spec() -> CollectorSpec {
    wrap(serial(), "observed", |inner, _| Observed { inner })
}

struct Observed {
    inner: Box<dyn Collector>,
}

impl Collector for Observed {
    forward!(allocate, collect, usage, verify_object, verify_edge);

    fn barriers(&self) -> Barriers {
        Barriers {
            before_write: BeforeWrite::Always,
            after_write: AfterWrite::Call,
            read: OnRead::Always,
            ..Barriers::default()
        }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        Box::new(Calls { cards: cards_of(&*self.inner), announced: None })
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
