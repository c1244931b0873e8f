//! Moving objects one at a time, on any thread, while mutators run or not.
//!
//! - A [`Relocator`] is concurrent evacuation, as in Flood et al., "Shenandoah" (PPPJ 2016): whoever first needs an
//!   object of the condemned space moves it.
//! - A [`CopyingTrace`] marks and copies in one pass, as in Blackburn and McKinley, "Immix" (PLDI 2008). With its
//!   [barrier](CopyingTrace::barrier) it runs beside the mutators, as in Baker, "List Processing in Real Time on a
//!   Serial Computer" (CACM 1978).

mod race;
mod trace;
mod tracing;

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gclab_core::{Address, Heap, HeapBits, ObjRef, Span, WORD, Width};
pub use trace::CopyingTrace;
pub use tracing::{Tracing, step_unless_finished};

use self::race::{Race, Verdict};

/// What a collector tells a [`Relocator`]. Any thread calls these, mutators included.
pub trait Relocation: Send + Sync {
    /// Whether the object at `address` is condemned: it dies unless it is reached. False for address 0.
    fn is_condemned(&self, address: Address) -> bool;

    /// Whether a condemned object should be copied, and not marked where it is.
    fn may_move(&self, object: Span) -> bool;

    /// Finds from `least` to `wanted` bytes for copies, outside the condemned space. Without them the object stays.
    fn allocate(&self, least: usize, wanted: usize) -> Option<Span>;

    /// Tells that the end of what `allocate` gave is not needed. It holds no objects, not even dead ones.
    fn retire(&self, _unused: Span) {}

    /// Tells of each condemned object that is reached and stays, once.
    fn stayed(&self, object: Span);
}

/// Where a [`CopyBuffer`] gets its memory.
pub trait CopyRoom {
    /// As [`Relocation::allocate`].
    fn room(&self, least: usize, wanted: usize) -> Option<Span>;

    /// As [`Relocation::retire`].
    fn give_back(&self, unused: Span);
}

impl<P: Relocation> CopyRoom for P {
    fn room(&self, least: usize, wanted: usize) -> Option<Span> {
        self.allocate(least, wanted)
    }

    fn give_back(&self, unused: Span) {
        self.retire(unused);
    }
}

/// One thread's local allocation buffer (LAB) for copies.
#[derive(Debug, Default)]
pub struct CopyBuffer {
    free: Span,
    /// The size to ask for.
    bytes: usize,
}

impl CopyBuffer {
    /// A buffer that takes `bytes` at a time. With 0 it takes just what each copy needs, and so never holds any.
    pub fn new(bytes: usize) -> Self {
        Self { free: Span::default(), bytes }
    }

    /// Room for a copy of `bytes` bytes.
    #[inline(always)]
    pub fn take(&mut self, plan: &impl CopyRoom, bytes: usize) -> Option<Address> {
        if bytes > self.free.len() {
            if bytes > self.bytes / 8 {
                return Some(plan.room(bytes, bytes)?.start);
            }
            self.retire(plan);
            self.free = plan.room(bytes, self.bytes)?;
        }
        let start = self.free.start;
        self.free.start += bytes;
        Some(start)
    }

    /// Gives back what is left. That must be done before its memory can be condemned.
    pub fn retire(&mut self, plan: &impl CopyRoom) {
        let unused = std::mem::take(&mut self.free);
        if !unused.is_empty() {
            plan.give_back(unused);
        }
    }
}

/// Decides, for each object that threads come to, which of them moves it. A moved object's header is forwarded.
pub struct CopyRace {
    claimed: HeapBits,
    stays: HeapBits,
}

impl CopyRace {
    /// The races for the objects of `heap`.
    pub fn new(heap: Span) -> io::Result<Self> {
        Ok(Self { claimed: HeapBits::covering(heap, WORD)?, stays: HeapBits::covering(heap, WORD)? })
    }

    #[inline(always)]
    fn race<'a, W: Width>(&'a self, heap: Heap<'a, W>, object: ObjRef) -> Race<'a> {
        let ((claimed, bit), (stays, _)) =
            (self.claimed.bit(object.address()), self.stays.bit(object.address()));
        Race { header: heap.header_cell(object), claimed, stays, bit }
    }

    /// Where `object` is, if its race is over. This has no effect.
    #[inline]
    pub fn place<W: Width>(&self, heap: Heap<'_, W>, object: ObjRef) -> Option<ObjRef> {
        self.race(heap, object).verdict().map(|verdict| place(object, verdict))
    }

    /// Returns where `object` is, and whether this call has won its race. The winner copies it to where `find_room`
    /// says, or else leaves it in place.
    #[inline(always)]
    pub fn run<W: Width>(
        &self,
        heap: Heap<'_, W>,
        object: ObjRef,
        find_room: impl FnOnce(Span) -> Option<Address>,
    ) -> (ObjRef, bool) {
        let (verdict, is_first) = self.race(heap, object).run(|| {
            let extent = Span::sized(object.address(), heap.size_of(object));
            let Some(copy) = find_room(extent) else { return Verdict::Stays };
            heap.memory().copy(extent.start, copy, extent.len());
            Verdict::Moved(heap.header(object).forwarded_to(ObjRef::at(copy)))
        });
        (place(object, verdict), is_first)
    }

    /// Forgets the races for the objects of `span`.
    pub fn forget(&self, span: Span) {
        self.forget_moved(span);
        self.stays.fill(span, false);
    }

    /// Gives back the memory of the tables for `span`, whose races have been forgotten.
    pub fn discard(&self, span: Span) {
        self.claimed.discard(span);
        self.stays.discard(span);
    }

    /// The same as [`forget`](Self::forget) but faster, if no object of `span` has stayed.
    pub fn forget_moved(&self, span: Span) {
        self.claimed.fill(span, false);
    }
}

/// Gives each condemned object that is reached one place, whichever threads ask.
pub struct Relocator<P> {
    plan: P,
    race: CopyRace,
    failures: AtomicU64,
}

impl<P: Relocation> Relocator<P> {
    /// A relocator for `heap`.
    pub fn new(heap: Span, plan: P) -> io::Result<Self> {
        Ok(Self { plan, race: CopyRace::new(heap)?, failures: AtomicU64::new(0) })
    }

    /// The collector's side.
    pub fn plan(&self) -> &P {
        &self.plan
    }

    /// Where `object` is, if it has been reached or is not condemned. This has no effect.
    #[inline]
    pub fn survivor<W: Width>(&self, heap: Heap<'_, W>, object: ObjRef) -> Option<ObjRef> {
        if self.plan.is_condemned(object.address()) { self.race.place(heap, object) } else { Some(object) }
    }

    /// Moves a condemned object or marks it in place, unless that is done. Returns where it is, and whether this
    /// call was the first to reach it.
    #[inline(always)]
    pub fn reach<W: Width>(
        &self,
        heap: Heap<'_, W>,
        buffer: &mut CopyBuffer,
        object: ObjRef,
    ) -> (ObjRef, bool) {
        self.race.run(heap, object, |extent| {
            let may_move = self.plan.may_move(extent);
            let copy = may_move.then(|| buffer.take(&self.plan, extent.len())).flatten();
            if copy.is_none() {
                self.failures.fetch_add(may_move.into(), Relaxed);
                self.plan.stayed(extent);
            }
            copy
        })
    }

    /// How many objects have stayed for lack of room since the last call.
    pub fn take_failures(&self) -> u64 {
        self.failures.swap(0, Relaxed)
    }

    /// Forgets which objects of `span` have been reached, once it is no longer condemned or is free.
    pub fn forget(&self, span: Span) {
        self.race.forget(span);
    }
}

#[inline(always)]
fn place(object: ObjRef, verdict: Verdict) -> ObjRef {
    match verdict {
        Verdict::Moved(header) => header.forwardee().expect("the header is forwarded"),
        Verdict::Stays => object,
    }
}
