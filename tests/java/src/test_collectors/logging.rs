//! Serial, with a logging barrier as the only way in which a store reaches its remembered set. See Blackburn, "Design
//! and Analysis of Field-Logging Write Barriers" (ISMM 2019).
//!
//! A set bit means that the field or object is old, and has not been written since the last pause. The first store
//! clears the bit and dirties the cards, and the next pause sets the bit again.

use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use gclab_core::*;
use parking_lot::Mutex;

use super::wrapper::{cards_of, forward, serial, wrap};

/// A copy of fewer bytes is left to the runtime, so that tests take both ways.
const LEAST_RANGE: usize = 32;

/// What one bit stands for.
#[derive(Clone, Copy)]
enum Unit {
    Field,
    Object,
}

pub(super) fn specs() -> [CollectorSpec; 4] {
    [
        spec("field-logging", Unit::Field, false),
        spec("object-logging", Unit::Object, false),
        spec("field-logging-eliding", Unit::Field, true),
        spec("object-logging-eliding", Unit::Object, true),
    ]
}

fn spec(name: &'static str, unit: Unit, elides: bool) -> CollectorSpec {
    wrap(serial(), name, move |inner, setup| {
        let grain = match unit {
            Unit::Field => setup.width.bytes(),
            Unit::Object => WORD,
        };
        let unlogged = HeapBits::covering(setup.span, grain).expect("the bits can be reserved");
        unlogged.fill(setup.span, true);
        let log = Arc::new(Log { unit, unlogged, cards: cards_of(&*inner) });
        Logging { inner, log, elides, buffers: Mutex::default() }
    })
}

struct Log {
    unit: Unit,
    unlogged: HeapBits,
    cards: Cards,
}

impl Log {
    fn remember(&self, span: Span) {
        self.cards[Cards::range(span)].iter().for_each(|card| card.store(DIRTY, Release));
    }

    fn remember_object(&self, heap: Heap<'_>, object: ObjRef) {
        self.remember(Span::sized(object.address(), heap.size_of(object)));
    }
}

struct Logging {
    inner: Box<dyn Collector>,
    log: Arc<Log>,
    elides: bool,
    /// The buffers given out since the last pause. They are young, so their bits are clear.
    buffers: Mutex<Vec<Span>>,
}

impl Collector for Logging {
    forward!(usage, verify_object, verify_edge);

    fn allocate(&self, heap: Heap<'_>, request: Request) -> Option<Span> {
        let span = self.inner.allocate(heap, request)?;
        if request.purpose == Purpose::Buffer {
            self.log.unlogged.fill(span, false);
            self.buffers.lock().push(span);
        }
        Some(span)
    }

    fn initialized(&self, heap: Heap<'_>, object: ObjRef) {
        self.inner.initialized(heap, object);
        // The object may have been born old, and its first stores will run no barrier.
        if self.elides {
            self.log.remember_object(heap, object);
        }
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        self.buffers.lock().drain(..).for_each(|buffer| self.log.unlogged.fill(buffer, true));
        self.inner.collect(world, demand)
    }

    fn barriers(&self) -> Barriers {
        let bits = self.log.unlogged.clone();
        Barriers {
            before_write: match self.log.unit {
                Unit::Field => BeforeWrite::UnloggedField(bits),
                Unit::Object => BeforeWrite::UnloggedObject(bits),
            },
            elisions: Some(Elisions {
                before_write_to_newest: self.elides,
                after_write_to_newest: false,
                after_write_of_null: self.elides,
            }),
            ..Barriers::default()
        }
    }

    fn thread_barrier(&self) -> Box<dyn ThreadBarrier> {
        Box::new(Logger { log: self.log.clone(), logged: Vec::new() })
    }
}

struct Logger {
    log: Arc<Log>,
    /// The addresses whose bits this thread has cleared.
    logged: Vec<Address>,
}

impl ThreadBarrier for Logger {
    fn before_write(&mut self, heap: Heap<'_>, holder: ObjRef, slot: Address, _: Option<ObjRef>) {
        let logged = match self.log.unit {
            Unit::Field => Span::sized(slot, heap.width().bytes()),
            Unit::Object => Span::sized(holder.address(), heap.size_of(holder)),
        };
        if self.log.unlogged.remove(logged.start) {
            self.log.remember(logged);
            self.logged.push(logged.start);
        }
    }

    fn before_copy(&mut self, _: Heap<'_>, _: Span, _: ObjRef, to: Span) -> bool {
        let is_long = to.len() >= LEAST_RANGE;
        if is_long {
            self.log.remember(to);
        }
        is_long
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.logged.drain(..).for_each(|address| _ = self.log.unlogged.insert(address));
    }
}
