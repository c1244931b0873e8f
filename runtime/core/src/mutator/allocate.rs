//! Allocation: a pointer bump in the thread's buffer, then the collector, then ever wider collections.

use std::sync::atomic::{Ordering, fence};

use super::{Mutator, Obj};
use crate::{
    Address, Cause, Demand, Goal, Handle, Header, LENGTH_OFFSET, Local, MAX_ARRAY_LENGTH, ObjRef, Purpose,
    Request, ShapeId, Span, WORD, Width, counters,
};

/// Why an allocation failed. The messages are Java's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OutOfMemory {
    /// There is no room, even after a full collection that cleared soft references.
    #[error("Java heap space")]
    HeapSpace,
    /// Collections take nearly all the time, and free nearly nothing.
    #[error("GC overhead limit exceeded")]
    OverheadLimit,
    /// An array may have at most [`MAX_ARRAY_LENGTH`] elements.
    #[error("Requested array size exceeds VM limit")]
    ArrayTooLong,
}

const MIN_BUFFER: usize = 2 << 10;
/// A buffer is zeroed when it is taken, and should still be in the cache when it is used.
const MAX_BUFFER: usize = 128 << 10;
/// A buffer is given up when at most this share of it is left.
const WASTE_FRACTION: usize = 32;

/// What steers a thread's slow path.
#[derive(Default)]
pub(super) struct Sizing {
    /// The size of the latest buffer. Each is twice the last, so a thread leaves unused at most about what
    /// it has allocated.
    buffer_bytes: usize,
    /// Grows with each allocation beside the buffer, so that a useless remainder is given up in the end.
    extra_waste: usize,
    refills: usize,
    collections_seen: u64,
    allocated_at_forced_collection: u64,
}

impl Mutator {
    /// Allocates an instance with null references and zero data.
    #[inline]
    pub fn allocate(&mut self, shape: ShapeId) -> Result<Local, OutOfMemory> {
        let object = self.allocate_unrooted(shape)?.raw();
        Ok(Local::new(&self.locals, object))
    }

    /// Allocates an array of nulls or zeroes.
    #[inline]
    pub fn allocate_array(&mut self, shape: ShapeId, length: usize) -> Result<Local, OutOfMemory> {
        let array = self.allocate_array_unrooted(shape, length)?.raw();
        Ok(Local::new(&self.locals, array))
    }

    /// Like [`allocate`](Self::allocate), for a caller that keeps its own roots.
    #[inline(always)]
    pub fn allocate_unrooted(&mut self, shape: ShapeId) -> Result<Obj<'_>, OutOfMemory> {
        let layout = self.heap.layout(shape);
        assert!(layout.is_defined() && !layout.is_array(), "the shape is not that of an instance");
        self.allocate_bytes(shape, layout.base_bytes(), 0)
    }

    /// Like [`allocate_array`](Self::allocate_array), for a caller that keeps its own roots.
    #[inline(always)]
    pub fn allocate_array_unrooted(&mut self, shape: ShapeId, length: usize) -> Result<Obj<'_>, OutOfMemory> {
        let layout = self.heap.layout(shape);
        assert!(layout.is_array(), "the shape is not that of an array");
        if length > MAX_ARRAY_LENGTH {
            return Err(OutOfMemory::ArrayTooLong);
        }
        self.allocate_bytes(shape, layout.array_bytes(length), length as u32)
    }

    /// Allocates a shallow copy, with no lock or hash.
    pub fn duplicate(&mut self, original: &impl Handle) -> Result<Local, OutOfMemory> {
        let (heap, object) = (self.heap, self.get(original).0);
        let (shape, layout) = (heap.header(object).shape(), heap.layout_of(object));
        let (bytes, length) =
            (heap.size(object, layout), if layout.is_array() { heap.length(object) } else { 0 });
        let copy = self.allocate_bytes(shape, bytes, length as u32)?.0;
        let (from, to) = (self.get(original), self.adopt(copy));
        if layout.is_array() {
            self.copy(from, 0, to, 0, length);
            return Ok(self.local(to));
        }
        // Data is copied around the references, so that no field ever holds one without its barriers.
        let mut copied = WORD;
        let copy_data = |start: usize, end: usize| {
            heap.memory().copy(from.0.address() + start, copy.address() + start, end - start);
        };
        heap.for_each_slot(copy, layout, |slot| {
            let offset = slot - copy.address();
            copy_data(copied, offset);
            let is_referent = layout.is_reference() && slot == heap.referent_slot(copy);
            self.store_at(
                to,
                offset,
                if is_referent { self.referent(from) } else { self.load_at(from, offset) },
            );
            copied = offset + heap.width().bytes();
        });
        copy_data(copied, bytes);
        Ok(self.local(to))
    }

    #[inline(always)]
    fn allocate_bytes(&mut self, shape: ShapeId, bytes: usize, length: u32) -> Result<Obj<'_>, OutOfMemory> {
        let object = match self.state.tlab.bump(bytes) {
            Some(address) => self.initialize(address, shape, length),
            None => self.allocate_slowly(shape, bytes, length)?,
        };
        Ok(self.adopt(object))
    }

    #[inline(always)]
    fn initialize(&self, address: Address, shape: ShapeId, length: u32) -> ObjRef {
        if length != 0 {
            self.heap.memory().write(address + LENGTH_OFFSET, length);
        }
        let object = ObjRef::at(address);
        self.heap.set_header(object, Header(self.heap.entry(shape).prototype.load(Ordering::Relaxed)));
        object
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, shape: ShapeId, bytes: usize, length: u32) -> Result<ObjRef, OutOfMemory> {
        self.poll();
        self.force_collection_if_due();
        self.shared().locks.tend(self.shared());
        let mut request = Request {
            bytes,
            wanted: bytes,
            purpose: Purpose::Object,
            threads: self.shared().mutators.load(Ordering::Relaxed),
            after_collection: false,
        };
        if let Some(wanted) = self.next_buffer_bytes(bytes, request.threads) {
            let request = Request { wanted, purpose: Purpose::Buffer, ..request };
            if let Some(buffer) = self.ask_collector(request) {
                self.heap.memory().fill(buffer, 0);
                self.state.tlab.replace(self.heap, buffer);
                self.sizing = Sizing {
                    buffer_bytes: wanted,
                    extra_waste: 0,
                    refills: self.sizing.refills + 1,
                    ..self.sizing
                };
                let address = self.state.tlab.bump(bytes).expect("the buffer was checked to fit the object");
                return Ok(self.initialize(address, shape, length));
            }
        }
        let span = match self.ask_collector(request) {
            Some(span) => span,
            None => self
                .collect_for(&mut request)
                .inspect_err(|_| self.shared().events.count(counters::OUT_OF_MEMORY, 1))?,
        };
        self.heap.memory().fill(span, 0);
        self.state.tlab.count_outside(bytes);
        let object = self.initialize(span.start, shape, length);
        fence(Ordering::Release);
        self.shared().collector.initialized(self.heap, object);
        Ok(object)
    }

    fn ask_collector(&self, request: Request) -> Option<Span> {
        let span = self.shared().collector.allocate(self.heap, request)?;
        let aligned = (span.start.offset() | span.end.offset()).is_multiple_of(WORD);
        let fits = span.intersect(self.heap.span()) == span
            && (request.bytes..=request.wanted).contains(&span.len());
        assert!(aligned && fits, "the collector answered {request:?} with {span:?}");
        Some(span)
    }

    /// The size of the buffer to ask for, or `None` to allocate `bytes` beside the present one.
    fn next_buffer_bytes(&mut self, bytes: usize, threads: usize) -> Option<usize> {
        let (shared, sizing) = (&*self.runtime.shared, &mut self.sizing);
        let settings = &shared.settings;
        let collections = shared.collections.load(Ordering::Relaxed);
        if std::mem::replace(&mut sizing.collections_seen, collections) != collections
            && std::mem::take(&mut sizing.refills) < 8
        {
            sizing.buffer_bytes /= 8;
        }
        let ceiling = (self.heap.span().len() / (128 * threads)).clamp(MIN_BUFFER / 4, MAX_BUFFER);
        let mut wanted = match settings.fixed_tlab_bytes {
            0 => (2 * sizing.buffer_bytes.max(bytes)).max(MIN_BUFFER).min(ceiling),
            fixed => fixed,
        };
        if settings.collect_every != 0 {
            wanted = wanted.min(settings.collect_every);
        }
        let waste_limit = sizing.buffer_bytes / WASTE_FRACTION + sizing.extra_waste;
        sizing.extra_waste += 4 * WORD;
        let worthwhile = bytes <= wanted / 2 && self.state.tlab.remaining().len() <= waste_limit;
        (settings.use_tlab && worthwhile).then_some(wanted / WORD * WORD)
    }

    /// Collects, ever more thoroughly, until `request` is met.
    fn collect_for(&mut self, request: &mut Request) -> Result<Span, OutOfMemory> {
        if !self.shared().collector.collects() {
            return self
                .ask_collector(Request { after_collection: true, ..*request })
                .ok_or(OutOfMemory::HeapSpace);
        }
        let collections = self.shared().collections.load(Ordering::Relaxed);
        let stopper = self.collecting_stopper();
        if self.shared().collections.load(Ordering::Relaxed) != collections
            && let Some(span) = self.ask_collector(*request)
        {
            return Ok(span);
        }
        request.after_collection = true;
        let demand =
            Demand { pending_bytes: request.bytes, ..Demand::new(Goal::Young, Cause::ALLOCATION_FAILURE) };
        stopper.pause(demand.cause.0, |stopped| {
            for (goal, last_resort) in [(Goal::Young, false), (Goal::Full, false), (Goal::Full, true)] {
                if stopped.collected_fully() && !last_resort {
                    continue;
                }
                stopped.collect(Demand { goal, last_resort, ..demand });
                if stopped.overhead_limit_exceeded {
                    return Err(OutOfMemory::OverheadLimit);
                }
                if let Some(span) = self.ask_collector(*request) {
                    return Ok(span);
                }
            }
            Err(OutOfMemory::HeapSpace)
        })
    }

    /// Serves `-XX:CollectEvery`.
    fn force_collection_if_due(&mut self) {
        let settings = &self.shared().settings;
        let (every, interval) = (settings.collect_every as u64, settings.forced_full_interval);
        let allocated = self.state.tlab.allocated();
        if every == 0 || allocated + every / 8 < self.sizing.allocated_at_forced_collection + every {
            return;
        }
        self.sizing.allocated_at_forced_collection = allocated;
        let number = self.shared().forced_collections.fetch_add(1, Ordering::Relaxed) + 1;
        let goal = match number.checked_rem(interval) {
            Some(0) => Goal::Full,
            Some(turn) if turn == interval.div_ceil(8) && self.runtime.background_threads() > 0 => {
                Goal::Cycle
            }
            _ => Goal::Young,
        };
        self.collect_with(Demand::new(goal, Cause::FORCED));
    }
}
