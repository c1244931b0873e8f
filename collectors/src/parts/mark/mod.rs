//! Marking: finding the live objects of a [`Scope`] without moving them.
//!
//! An object is *grey* while it is on the work list, and gets its mark when it is taken off and scanned. A
//! marking is made of these calls, in pauses or beside the mutators:
//!
//! 1. [`Marker::roots`], [`Marker::scan`], [`Marker::greys`] and [`Marker::push`] make objects grey.
//! 2. [`Marker::step`] scans some of them, and [`Marker::drain`] all.
//! 3. [`Marker::finish`] completes the trace and processes references.

mod bitmap;
mod floating;
mod lines;
mod scanner;

use std::io;

pub use bitmap::{MarkBitmap, Marks};
pub use floating::report_floating_garbage;
use gclab_core::{
    Address, Heap, Layout, ObjRef, Prefault, RefWidth, ReferentRule, RootSet, SharedTask, Slot, SoftRule,
    Span, Survivors, Tracer, Width, World, with_width,
};

pub use self::lines::Lines;
use self::scanner::Scanner;
use super::Gang;
use super::workers::{Entry, Seat, WorkList, batch};

/// Which objects a marking covers. Those outside count as live, and are not scanned.
pub trait Scope: Sync {
    /// Whether [`marked`](Self::marked) may hear twice of an object that is neither a reference array nor
    /// a reference object. That spares workers most atomic operations.
    const TOLERATES_REPEATS: bool = false;

    /// Only so many bytes of an object get their marks. [`marked`](Self::marked) must see to the rest.
    const MOST_MARKED_AT_ONCE: usize = usize::MAX;

    /// Whether the object at `address` is covered. False for address 0, which stands for null.
    fn contains(&self, address: Address) -> bool;

    /// The object in a field or an anchor that is being scanned. A scope whose slots may be stale heals them here.
    #[inline(always)]
    fn load<W: Width>(&self, heap: Heap<'_, W>, slot: Slot<'_>) -> Option<ObjRef> {
        slot.bits(heap).object()
    }

    /// Whether an object that is not covered must be reported, if it is met unmarked. See [`Found::beyond`].
    #[inline(always)]
    fn is_beyond(&self, _address: Address) -> bool {
        false
    }

    /// Tells of each object, once, when it is marked.
    #[inline(always)]
    fn marked(&self, _object: Span, _layout: Layout) {}

    /// Tells of each scanned reference and of each referent that stays. A null may come too, as address 0.
    #[inline(always)]
    fn edge(&self, _slot: Address, _target: Address) {}
}

/// All the objects of a span.
impl Scope for Span {
    const TOLERATES_REPEATS: bool = true;

    #[inline(always)]
    fn contains(&self, address: Address) -> bool {
        Span::contains(*self, address)
    }
}

/// A bitmap and a work list. The collector clears the marks before it marks again.
pub struct Marker {
    bitmap: MarkBitmap,
    work: WorkList<Discovery>,
}

/// What one worker knows of reference objects.
#[derive(Default)]
struct Discovery {
    rule: ReferentRule,
    /// Those whose referent it has not followed.
    references: Vec<ObjRef>,
    beyond: Vec<ObjRef>,
}

/// What a worker has met and not followed. See [`Marker::take_found`].
pub struct Found {
    /// Reference objects whose referents were unmarked.
    pub references: Vec<ObjRef>,
    /// The objects that [`Scope::is_beyond`] has accepted. One may come often.
    pub beyond: Vec<ObjRef>,
}

/// Makes objects grey. See [`Marker::greys`].
pub struct Greys<'a, S: Scope>(Scanner<'a, S, RefWidth, true>);

impl<S: Scope> Greys<'_, S> {
    /// Makes `object` grey, unless it is marked or out of scope.
    #[inline]
    pub fn object(&mut self, object: ObjRef) {
        self.0.shade(object.address());
    }

    /// Makes grey what `object` refers to, whether it is marked, unmarked or out of scope.
    #[inline]
    pub fn fields_of(&mut self, object: ObjRef) {
        self.fields_within(object, self.0.heap.span());
    }

    /// Like [`fields_of`](Self::fields_of), but of an array only the elements in `span`.
    #[inline(always)]
    pub fn fields_within(&mut self, object: ObjRef, span: Span) {
        let heap = self.0.heap;
        with_width!(heap => self.0.lend_as(heap).rescan(object, span));
    }
}

impl Marker {
    /// A marker for `heap`, for at most `seats` workers or background threads at once.
    pub fn new(heap: Span, seats: usize, queue_size: usize) -> io::Result<Self> {
        Ok(Self {
            bitmap: MarkBitmap::covering(heap)?,
            work: WorkList::new(seats, queue_size, Discovery::default),
        })
    }

    /// A second marker with the same marks, for a scope that has no object in common with this one's.
    pub fn sibling(&self, seats: usize, queue_size: usize) -> Self {
        Self { bitmap: self.bitmap.clone(), work: WorkList::new(seats, queue_size, Discovery::default) }
    }

    /// Takes what has been met on a seat that nobody else is using, for a marking that does not end in
    /// [`finish`](Self::finish).
    pub fn take_found(&self, seat: usize) -> Found {
        let Discovery { references, beyond, .. } = &mut self.work.seat(seat).state;
        Found { references: std::mem::take(references), beyond: std::mem::take(beyond) }
    }

    /// The marks.
    #[inline(always)]
    pub fn marks(&self) -> Marks<'_> {
        self.bitmap.marks()
    }

    /// Adds the marks for `span` to `pages`.
    pub fn prefault(&self, pages: &mut Prefault, span: Span) {
        self.bitmap.prefault(pages, span);
    }

    /// Gives back the memory of the marks for `span`, which holds no object.
    pub fn discard(&self, span: Span) {
        self.bitmap.discard(span);
    }

    /// Makes grey some objects, which must be in scope. Any thread may call this at any time.
    pub fn push(&self, objects: impl IntoIterator<Item = ObjRef>) {
        self.work.inject(objects.into_iter().map(|object| Entry::single(object.address())).collect());
    }

    /// Lets `work` make objects grey, on a seat that nobody else is using.
    pub fn greys<S: Scope, T>(
        &self,
        heap: Heap<'_>,
        scope: &S,
        seat: usize,
        work: impl FnOnce(&mut Greys<'_, S>) -> T,
    ) -> T {
        self.work.visit(seat, |seat| work(&mut Greys(Scanner::new(heap, self.marks(), scope, seat))))
    }

    /// Runs `task` as [`Gang::for_each`] does, to make objects grey.
    pub fn scan<S: Scope>(
        &self,
        heap: Heap<'_>,
        gang: &Gang,
        scope: &S,
        tasks: usize,
        task: impl Fn(usize, &mut Greys<'_, S>) -> usize + Sync,
    ) {
        gang.for_each(tasks, |worker, number| {
            self.greys(heap, scope, worker.seat(), |greys| task(number, greys))
        });
    }

    /// Makes the objects of [`RootSet::Marking`] grey.
    pub fn roots(&self, world: &World<'_>, gang: &Gang, scope: &impl Scope) {
        let roots = world.roots(RootSet::Marking);
        self.scan(world.heap(), gang, scope, roots.groups(), |group, greys| {
            let mut units = 1;
            roots.visit_group(group, |root| {
                if let Some(object) = root.get() {
                    greys.object(object);
                }
                units += 1;
            });
            units
        });
    }

    /// Scans about `budget` objects on a seat that nobody else is using, while mutators and other seats
    /// run. Returns the units of work done: 0 if it found nothing grey.
    pub fn step<S: Scope>(&self, heap: Heap<'_>, scope: &S, seat: usize, budget: usize) -> usize {
        self.work.step(seat, budget, |seat, budget| self.batch::<S, true>(heap, scope, seat, budget))
    }

    /// A faster [`step`](Self::step), for when no other thread is marking.
    pub fn step_alone<S: Scope>(&self, heap: Heap<'_>, scope: &S, seat: usize, budget: usize) -> usize {
        self.work.step(seat, budget, |seat, budget| self.batch::<S, false>(heap, scope, seat, budget))
    }

    fn batch<S: Scope, const SHARED: bool>(
        &self,
        heap: Heap<'_>,
        scope: &S,
        seat: &mut Seat<Discovery>,
        budget: usize,
    ) -> usize {
        let marks = self.marks();
        with_width!(heap => batch(#[inline(always)] || Scanner::<S, _, SHARED>::new(heap, marks, scope, seat).drain(budget)))
    }

    /// Whether nothing is grey and no seat is in use. While other threads step, this is only a hint.
    pub fn is_drained(&self) -> bool {
        self.work.is_empty()
    }

    /// Scans until nothing is grey. The world must be stopped.
    pub fn drain<S: Scope>(&self, heap: Heap<'_>, gang: &Gang, scope: &S) {
        self.work.drain(gang, |seat, alone, budget| match alone {
            true => self.batch::<S, false>(heap, scope, seat, budget),
            false => self.batch::<S, true>(heap, scope, seat, budget),
        });
    }

    /// Has the rest of this marking follow the soft references that `soft` keeps. A concurrent marking calls this as
    /// it starts, since otherwise all that they lead to is left for [`finish`](Self::finish).
    pub fn follow_soft_references(&self, world: &World<'_>, soft: SoftRule) {
        self.set_rule(world.referent_rule(soft));
    }

    fn set_rule(&self, rule: ReferentRule) {
        self.work.seats().for_each(|mut seat| seat.state.rule = rule);
    }

    /// Completes the marking, and settles references, weak handles and anchors.
    pub fn finish(&self, world: &World<'_>, gang: &Gang, scope: &impl Scope, soft: SoftRule) {
        self.follow_soft_references(world, soft);
        self.drain(world.heap(), gang, scope);
        let _phase = world.phase("Reference Processing");
        world.process_references(&mut Trace { marker: self, heap: world.heap(), gang, scope }, soft);
        self.set_rule(ReferentRule::default());
        world.count("queue overflows", self.work.take_overflows());
    }

    /// Forgets the grey objects, array slices and discovered references whose address fails `keep`, as when
    /// their memory is freed in mid-mark. Nobody may be marking.
    pub fn retain(&self, keep: impl Fn(Address) -> bool) {
        self.work.retain(|entry| keep(entry.start()));
        self.work
            .seats()
            .for_each(|mut seat| seat.state.references.retain(|reference| keep(reference.address())));
    }

    /// Forgets a marking that is under way, but for its marks. Nobody may be marking.
    pub fn abandon(&self) {
        self.retain(|_| false);
        self.set_rule(ReferentRule::default());
    }
}

/// A marking, as reference processing drives it.
struct Trace<'a, S> {
    marker: &'a Marker,
    heap: Heap<'a>,
    gang: &'a Gang,
    scope: &'a S,
}

impl<S: Scope> Survivors for &Trace<'_, S> {
    fn survivor(&mut self, object: ObjRef) -> Option<ObjRef> {
        (!self.scope.contains(object.address()) || self.marker.marks().is_marked(object)).then_some(object)
    }

    fn kept(&mut self, slot: Address, target: ObjRef) {
        self.scope.edge(slot, target.address());
    }
}

impl<S: Scope> Tracer for Trace<'_, S> {
    fn survivor(&mut self, object: ObjRef) -> Option<ObjRef> {
        Survivors::survivor(&mut &*self, object)
    }

    fn trace(&mut self, object: ObjRef) -> ObjRef {
        let mut seat = self.marker.work.seat(0);
        Scanner::<S, _, true>::new(self.heap, self.marker.marks(), self.scope, &mut seat)
            .shade(object.address());
        object
    }

    fn drain(&mut self) -> Vec<ObjRef> {
        self.marker.drain(self.heap, self.gang, self.scope);
        self.marker.work.seats().flat_map(|mut seat| std::mem::take(&mut seat.state.references)).collect()
    }

    fn kept(&mut self, slot: Address, target: ObjRef) {
        Survivors::kept(&mut &*self, slot, target);
    }

    fn share(&mut self, tasks: usize, task: &SharedTask<'_>) {
        self.gang.for_each(tasks, |_, number| task(number, &mut &*self));
    }
}
