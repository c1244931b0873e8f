//! Snapshot-at-the-beginning (SATB) marking of pages, for a cycle and for the old generation between cycles.
//!
//! The two markers share one bitmap, since no page is covered by both. Pages that are taken during a marking are not
//! covered, so all in them counts as live. A page that is promoted in place during an old marking keeps its marks,
//! and so joins that marking with its live objects black.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};

use gclab_core::{
    Address, Discovered, Heap, Layout, ObjRef, RegionFlags, SideTable, Slot, SoftRule, Span, Width, World,
};
use parking_lot::Mutex;

use super::flag::{COVERED, OLD, YOUNG};
use super::{Coverage, Design, Pages, Task};
use crate::parts::{Backlog, Found, Marker, Marks, Scope, Walk};

/// One marker, and the reference objects that it has met.
struct Trace {
    marker: Marker,
    discovered: Mutex<Discovered>,
    /// The parts of huge objects that have yet to get their marks, which would take too long for one batch.
    unmarked: Backlog,
}

impl Trace {
    fn new(marker: Marker) -> Self {
        Self { marker, discovered: Mutex::default(), unmarked: Backlog::default() }
    }

    fn is_complete(&self) -> bool {
        self.marker.is_drained() && self.unmarked.is_empty()
    }
}

/// The markings of one heap.
pub struct Marking {
    cycle: Trace,
    old: Trace,
    flags: RegionFlags,
    /// For each worker, the bytes that it has marked in each region. A row of its own spares it atomic additions.
    live: SideTable<AtomicUsize>,
    queue_size: usize,
    /// The generations that are being marked, as region flags. These fields change only in pauses.
    active: AtomicU8,
    /// The generations whose unmarked objects the present cycle gives up.
    judged: AtomicU8,
    /// Whether the old generation has a marking of its own.
    is_overlapped: AtomicBool,
    /// Whether the cycle's marker hands old objects to that marking.
    hands_over: AtomicBool,
}

/// The pages of one marker, as one worker sees them.
struct Covered<'a, D> {
    design: &'a D,
    flags: &'a [AtomicU8],
    shift: u32,
    /// The flags that they all have.
    wanted: u8,
    hands_over: bool,
    live: &'a [AtomicUsize],
    unmarked: &'a Backlog,
}

impl<D> Covered<'_, D> {
    #[inline(always)]
    fn has(&self, address: Address, wanted: u8) -> bool {
        self.flags[address.offset() >> self.shift].load(Relaxed) & wanted == wanted
    }
}

impl<D: Design> Scope for Covered<'_, D> {
    /// Counting an object twice only makes its page look fuller.
    const TOLERATES_REPEATS: bool = true;
    const MOST_MARKED_AT_ONCE: usize = 1 << 20;

    #[inline(always)]
    fn contains(&self, address: Address) -> bool {
        self.has(address, self.wanted)
    }

    #[inline(always)]
    fn load<W: Width>(&self, heap: Heap<'_, W>, slot: Slot<'_>) -> Option<ObjRef> {
        self.design.load_to_mark(heap, slot)
    }

    #[inline(always)]
    fn is_beyond(&self, address: Address) -> bool {
        self.hands_over && self.has(address, COVERED | OLD)
    }

    #[inline(always)]
    fn marked(&self, object: Span, _: Layout) {
        let live = &self.live[object.start.offset() >> self.shift];
        live.store(live.load(Relaxed) + object.len(), Relaxed);
        self.design.marked(object);
        if object.len() > Self::MOST_MARKED_AT_ONCE {
            self.unmarked.push(Walk::over(object.split(Self::MOST_MARKED_AT_ONCE).1));
        }
    }
}

/// A thread's SATB queue: the objects that it has kept alive, until it hands them to the markers.
#[derive(Default)]
pub struct GreyQueue(Vec<ObjRef>);

impl Marking {
    /// `queue_size` is that of a [`GreyQueue`], and `stack_size` that of a worker's stack.
    pub(super) fn new(
        heap: Span,
        pages: &Pages,
        workers: usize,
        queue_size: usize,
        stack_size: usize,
    ) -> io::Result<Self> {
        let (marker, flags) = (Marker::new(heap, workers, stack_size)?, pages.regions().flags().clone());
        Ok(Self {
            old: Trace::new(marker.sibling(workers, stack_size)),
            cycle: Trace::new(marker),
            live: SideTable::new(workers * flags.len())?,
            flags,
            queue_size,
            active: AtomicU8::new(0),
            judged: AtomicU8::new(0),
            is_overlapped: AtomicBool::new(false),
            hands_over: AtomicBool::new(false),
        })
    }

    /// The marks.
    #[inline(always)]
    pub fn marks(&self) -> Marks<'_> {
        self.cycle.marker.marks()
    }

    /// Whether any marking is under way, so that the barriers must be on.
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        self.active.load(Relaxed) != 0
    }

    /// Whether the old generation's own marking has begun, and its result has not been used yet.
    pub fn is_overlapped(&self) -> bool {
        self.is_overlapped.load(Relaxed)
    }

    /// Whether a region with these flags is one whose unmarked objects the present cycle gives up.
    #[inline(always)]
    pub fn judges(&self, flags: u8) -> bool {
        flags & COVERED != 0 && flags & self.judged.load(Relaxed) != 0
    }

    /// Whether the word at `address` is marked or out of the cycle's reach. After marking, that means live.
    #[inline(always)]
    pub fn is_reached(&self, address: Address) -> bool {
        !self.judges(self.flags.at(address)) || self.marks().contains(address)
    }

    /// Whether the overwritten references of an object with these region flags may be in a snapshot. Those of a young
    /// one that is not covered are not: it is newer than the cycle's, and than the old generation's or traced since.
    #[inline(always)]
    pub fn must_log(&self, holder_flags: u8) -> bool {
        holder_flags & (OLD | COVERED) != 0 && self.is_active()
    }

    /// Makes `object` survive any marking that covers it.
    #[inline(always)]
    pub fn keep_alive(&self, queue: &mut GreyQueue, object: ObjRef) {
        let flags = self.flags.at(object.address());
        if flags & COVERED != 0 && flags & self.active.load(Relaxed) != 0 {
            queue.0.push(object);
            if queue.0.len() >= self.queue_size {
                self.flush(queue);
            }
        }
    }

    /// Hands a queue over. Marks are looked up only here, so that the cache misses overlap.
    #[inline(never)]
    pub fn flush(&self, queue: &mut GreyQueue) {
        let marks = self.marks();
        queue.0.retain(|&object| !marks.is_marked(object));
        if self.is_overlapped() {
            self.old.marker.push(queue.0.extract_if(.., |object| self.flags.at(object.address()) & OLD != 0));
        }
        self.cycle.marker.push(queue.0.drain(..));
    }

    /// Starts a cycle's marking of the pages that are covered.
    pub(super) fn begin(&self, world: &World<'_>, coverage: Coverage, soft: SoftRule) {
        self.cycle.marker.follow_soft_references(world, soft);
        if coverage == Coverage::BeginOld {
            self.old.marker.follow_soft_references(world, soft);
            self.is_overlapped.store(true, Relaxed);
        }
        self.hands_over.store(coverage == Coverage::BeginOld, Relaxed);
        self.active.fetch_or(if coverage == Coverage::Young { YOUNG } else { YOUNG | OLD }, Relaxed);
        self.judged.store(if coverage.frees_old() { YOUNG | OLD } else { YOUNG }, Relaxed);
    }

    fn scope<'a, D>(&'a self, design: &'a D, worker: usize, is_old: bool) -> Covered<'a, D> {
        let generation = match self.judged.load(Relaxed) {
            _ if is_old => OLD,
            judged if judged == YOUNG || self.is_overlapped() => YOUNG,
            _ => 0,
        };
        Covered {
            design,
            flags: &self.flags,
            shift: self.flags.shift(),
            wanted: COVERED | generation,
            hands_over: !is_old && self.hands_over.load(Relaxed),
            live: &self.live[worker * self.flags.len()..][..self.flags.len()],
            unmarked: &if is_old { &self.old } else { &self.cycle }.unmarked,
        }
    }

    /// Scans some of the grey objects of the cycle, or of the old marking. Returns the units of work done.
    pub(super) fn step<D: Design>(&self, design: &D, task: Task<'_>, is_old: bool) -> usize {
        let (trace, scope) =
            (if is_old { &self.old } else { &self.cycle }, self.scope(design, task.worker, is_old));
        let units = match trace.marker.step(task.heap, &scope, task.worker, task.budget) {
            0 => trace.unmarked.set_marks(self.marks(), task.budget),
            units => units,
        };
        let Found { references, mut beyond } = trace.marker.take_found(task.worker);
        if !references.is_empty() {
            let discovered = &mut *trace.discovered.lock();
            references.into_iter().for_each(|reference| discovered.push(task.heap, reference));
        }
        beyond.dedup();
        self.old.marker.push(beyond);
        units
    }

    /// Whether the present cycle completes the old marking.
    pub(super) fn ends_old(&self) -> bool {
        self.is_overlapped() && self.judged.load(Relaxed) & OLD != 0
    }

    /// If nothing that the cycle judges is grey, takes the references that it must process. Marking ends, unless those
    /// may revive objects. The world is stopped.
    pub(super) fn try_finish(&self) -> Option<Discovered> {
        if !self.cycle.is_complete() || self.ends_old() && !self.old.is_complete() {
            return None;
        }
        let mut discovered = std::mem::take(&mut *self.cycle.discovered.lock());
        if self.ends_old() {
            discovered.append(&mut self.old.discovered.lock());
        }
        if !discovered.may_revive() {
            self.active.fetch_and(!self.judged.load(Relaxed), Relaxed);
            self.is_overlapped.store(self.is_active(), Relaxed);
        }
        Some(discovered)
    }

    /// Gives up the old marking, between cycles. The caller unmarks its regions.
    pub(super) fn abandon(&self) {
        self.old.marker.abandon();
        self.old.unmarked.set([]);
        *self.old.discovered.lock() = Discovered::default();
        self.active.store(0, Relaxed);
        self.is_overlapped.store(false, Relaxed);
    }

    /// The bytes of the marked objects that start in a region. It is 0 only if there are none.
    pub fn live_bytes(&self, region: usize) -> usize {
        self.live[region..].iter().step_by(self.flags.len()).map(|bytes| bytes.load(Relaxed)).sum()
    }

    /// Clears a region's marks, and returns the units of work done.
    pub(super) fn unmark(&self, region: usize) -> usize {
        const BYTES_PER_UNIT: usize = 8 << 10;
        self.live[region..].iter().step_by(self.flags.len()).for_each(|bytes| bytes.store(0, Relaxed));
        let bytes = 1 << self.flags.shift();
        self.marks().clear(Span::sized(Address::new(region * bytes), bytes));
        1 + bytes / BYTES_PER_UNIT
    }

    /// Gives back the memory of the marks for `span`, which is free regions.
    pub(super) fn discard(&self, span: Span) {
        self.cycle.marker.discard(span);
    }
}
