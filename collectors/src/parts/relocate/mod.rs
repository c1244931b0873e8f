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

    #[inline(always)]
    fn take(&mut self, plan: &impl Relocation, bytes: usize) -> Option<Address> {
        if bytes > self.free.len() {
            if bytes > self.bytes / 8 {
                return Some(plan.allocate(bytes, bytes)?.start);
            }
            self.retire(plan);
            self.free = plan.allocate(bytes, self.bytes)?;
        }
        let start = self.free.start;
        self.free.start += bytes;
        Some(start)
    }

    /// Gives back what is left. That must be done before its memory can be condemned.
    pub fn retire(&mut self, plan: &impl Relocation) {
        let unused = std::mem::take(&mut self.free);
        if !unused.is_empty() {
            plan.retire(unused);
        }
    }
}

/// Gives each condemned object that is reached one place, whichever threads ask.
pub struct Relocator<P> {
    plan: P,
    claimed: HeapBits,
    stays: HeapBits,
    failures: AtomicU64,
}

impl<P: Relocation> Relocator<P> {
    /// A relocator for `heap`.
    pub fn new(heap: Span, plan: P) -> io::Result<Self> {
        let (claimed, stays) = (HeapBits::covering(heap, WORD)?, HeapBits::covering(heap, WORD)?);
        Ok(Self { plan, claimed, stays, failures: AtomicU64::new(0) })
    }

    /// The collector's side.
    pub fn plan(&self) -> &P {
        &self.plan
    }

    #[inline(always)]
    fn race<'a, W: Width>(&'a self, heap: Heap<'a, W>, object: ObjRef) -> Race<'a> {
        let ((claimed, bit), (stays, _)) =
            (self.claimed.bit(object.address()), self.stays.bit(object.address()));
        Race { header: heap.header_cell(object), claimed, stays, bit }
    }

    /// Where `object` is, if it has been reached or is not condemned. This has no effect.
    #[inline]
    pub fn survivor<W: Width>(&self, heap: Heap<'_, W>, object: ObjRef) -> Option<ObjRef> {
        if !self.plan.is_condemned(object.address()) {
            return Some(object);
        }
        self.race(heap, object).verdict().map(|verdict| place(object, verdict))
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
        let (verdict, is_first) = self.race(heap, object).run(|| {
            let extent = Span::sized(object.address(), heap.size_of(object));
            let may_move = self.plan.may_move(extent);
            let Some(copy) = may_move.then(|| buffer.take(&self.plan, extent.len())).flatten() else {
                if may_move {
                    self.failures.fetch_add(1, Relaxed);
                }
                self.plan.stayed(extent);
                return Verdict::Stays;
            };
            heap.memory().copy(extent.start, copy, extent.len());
            Verdict::Moved(heap.header(object).forwarded_to(ObjRef::at(copy)))
        });
        (place(object, verdict), is_first)
    }

    /// How many objects have stayed for lack of room since the last call.
    pub fn take_failures(&self) -> u64 {
        self.failures.swap(0, Relaxed)
    }

    /// Forgets which objects of `span` have been reached, once it is no longer condemned or is free.
    pub fn forget(&self, span: Span) {
        self.claimed.fill(span, false);
        self.stays.fill(span, false);
    }
}

#[inline(always)]
fn place(object: ObjRef, verdict: Verdict) -> ObjRef {
    match verdict {
        Verdict::Moved(header) => header.forwardee().expect("the header is forwarded"),
        Verdict::Stays => object,
    }
}
