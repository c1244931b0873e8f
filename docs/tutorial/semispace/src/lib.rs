//! A semispace collector: allocate in one half of the heap, and copy what is live to the other.

use gclab_core::*;
use parking_lot::Mutex;

/// How to name and build the collector.
pub fn spec() -> CollectorSpec {
    CollectorSpec::new("semispace", |setup| {
        let (active, spare) = setup.span.split(setup.span.len() / 2);
        Ok(Semispace(Mutex::new((Space::empty(active), spare))))
    })
}

/// Memory that is handed out from its start.
pub struct Space {
    /// All of it.
    pub span: Span,
    /// The part that is not handed out yet.
    pub free: Span,
}

impl Space {
    /// A space with nothing in it.
    pub fn empty(span: Span) -> Self {
        Self { span, free: span }
    }

    /// Takes `wanted` bytes, or as few as `least` if no more are left.
    pub fn take(&mut self, least: usize, wanted: usize) -> Option<Span> {
        let taken = (least <= self.free.len()).then(|| self.free.split(wanted.min(self.free.len())).0)?;
        self.free.start = taken.end;
        Some(taken)
    }

    /// The part that has been handed out.
    pub fn used(&self) -> Span {
        Span::new(self.span.start, self.free.start)
    }
}

/// The half in use, and the spare one.
struct Semispace(Mutex<(Space, Span)>);

impl Collector for Semispace {
    fn allocate(&self, _: Heap<'_>, request: Request) -> Option<Span> {
        self.0.lock().0.take(request.bytes, request.wanted)
    }

    fn collect(&self, world: &World<'_>, demand: Demand) -> Collected {
        let (active, spare) = &mut *self.0.lock();
        let from = std::mem::replace(active, Space::empty(*spare));
        evacuate(world, demand, from.span, active, &[]);
        world.freed(from.used());
        *spare = from.span;
        Collected::new(PauseKind::Full)
    }

    fn usage(&self) -> Usage {
        let active = &self.0.lock().0;
        Usage::single(active.used().len(), active.span.len())
    }
}

/// Copies into `to` whatever in `from` is reachable from the roots or from the fields `slots`.
pub fn evacuate(world: &World<'_>, demand: Demand, from: Span, to: &mut Space, slots: &[Address]) {
    let mut copier = Copier { heap: world.heap(), from, scanned: to.free.start, to };
    world.roots(RootSet::Strong).for_each(|root| root.update(|object| copier.trace(object)));
    slots.iter().for_each(|&slot| copier.update(slot));
    world.process_references(&mut copier, demand.soft_rule(SoftRule::Keep));
}

/// Cheney's algorithm: the copies from `scanned` on are the queue of objects to scan.
struct Copier<'a> {
    heap: Heap<'a>,
    from: Span,
    to: &'a mut Space,
    scanned: Address,
}

impl Copier<'_> {
    fn update(&mut self, slot: Address) {
        let moved = self.heap.load(slot).map(|object| self.trace(object));
        self.heap.store(slot, moved);
    }
}

impl Tracer for Copier<'_> {
    fn survivor(&mut self, object: ObjRef) -> Option<ObjRef> {
        if self.from.contains(object.address()) { self.heap.header(object).forwardee() } else { Some(object) }
    }

    fn trace(&mut self, object: ObjRef) -> ObjRef {
        self.survivor(object).unwrap_or_else(|| {
            let bytes = self.heap.size_of(object);
            let copy = ObjRef::at(self.to.take(bytes, bytes).expect("there is room for all").start);
            self.heap.memory().copy(object.address(), copy.address(), bytes);
            self.heap.set_header(object, self.heap.header(object).forwarded_to(copy));
            copy
        })
    }

    fn drain(&mut self) -> Vec<ObjRef> {
        let (heap, mut references) = (self.heap, Vec::new());
        while self.scanned < self.to.free.start {
            let object = ObjRef::at(self.scanned);
            let layout = heap.layout_of(object);
            heap.for_each_strong_slot(object, layout, |slot| self.update(slot));
            references.extend(layout.is_reference().then_some(object));
            self.scanned += heap.size(object, layout);
        }
        references
    }
}
