//! The rules of space: garbage is freed, and memory runs out only when it should.
//!
//! A collector that breaks one may still be safe. So the first such fault is noted, and the program goes on.

use std::ops::Range;

use gclab_core::{Granularity, OutOfMemory, Span};

use super::Machine;
use crate::model::Hold;

/// An object of more bytes than this may be given whole regions or blocks, and may be too large to move.
const LARGE: usize = 512;
/// How many blocks may be partly filled, by allocation and by the workers that copy.
const OPEN_BLOCKS: usize = 4;

/// The live objects, and what a collector may spend on them.
struct Census {
    objects: Vec<Span>,
    pins: usize,
    granularity: Granularity,
    heap_bytes: usize,
}

impl Census {
    fn live_bytes(&self) -> usize {
        self.objects.iter().map(|object| object.len()).sum()
    }

    /// The most that an object may take, with rounding, the ends of blocks and the like.
    fn padded(&self, bytes: usize) -> usize {
        let block = self.granularity.block_bytes;
        let is_large = bytes > LARGE || (block != 0 && bytes > block / 8);
        if is_large { 2 * bytes } else { bytes.max(16) + bytes / 4 }
    }

    /// The runs of adjacent units of `unit` bytes that objects touch, if each keeps `extra` more units after it.
    fn runs(&self, unit: usize, extra: usize) -> Vec<Range<usize>> {
        let touched =
            |object: &Span| object.start.offset() / unit..object.end.offset().div_ceil(unit) + extra;
        let mut runs: Vec<_> = self.objects.iter().map(touched).collect();
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let adjoins = next.start <= run.end;
            if adjoins {
                run.end = run.end.max(next.end);
            }
            adjoins
        });
        runs
    }

    /// The bytes of those runs, or 0 if the collector compacts.
    fn kept_in_place(&self, unit: usize, extra: usize) -> usize {
        if self.granularity.line_bytes == 0 {
            return 0;
        }
        self.runs(unit, extra).iter().map(|run| run.len() * unit).sum()
    }

    /// The bytes that may be in use with no object to account for them.
    fn slack(&self) -> usize {
        self.heap_bytes / 32 + (OPEN_BLOCKS + self.pins) * self.granularity.block_bytes
    }

    /// The most bytes that may be in use after a full collection.
    fn footprint(&self) -> usize {
        let packed: usize = self.objects.iter().map(|object| self.padded(object.len())).sum();
        packed.max(self.kept_in_place(self.granularity.line_bytes, 1)) + self.slack()
    }

    /// The room in which a request for `bytes` is sure to fit beside the live objects.
    fn room_for(&self, bytes: usize) -> usize {
        let Granularity { block_bytes, line_bytes } = self.granularity;
        let unit = block_bytes.max(line_bytes);
        // Whatever stays in place cuts the free space into pieces, and the request must fit in one.
        let obstacles = if unit != 0 && bytes > unit / 2 {
            self.runs(unit, 0).len()
        } else if bytes > LARGE {
            self.pins + self.objects.iter().filter(|object| object.len() > LARGE).count()
        } else {
            0
        };
        // The holes in a block may all be too small, or be for another size class.
        self.footprint().max(self.kept_in_place(unit, 0) + self.slack())
            + (1 + obstacles) * self.padded(bytes)
    }
}

impl Machine<'_> {
    /// The objects that are reachable in any way, where the latest comparison found them.
    fn census(&self) -> Census {
        let extent = |id| Span::sized(self.model[id].place.address(), self.model[id].plan.bytes);
        Census {
            objects: self.model.held(Hold::Phantom).objects.into_iter().map(extent).collect(),
            pins: self.model.pins.len(),
            granularity: self.bench.runtime.granularity(),
            heap_bytes: self.bench.portion(),
        }
    }

    fn note_space_fault(&mut self, fault: String) {
        self.space_fault.get_or_insert(fault);
    }

    /// Checks that links weaker than `weakest` have kept nothing.
    pub(super) fn check_no_garbage(&mut self, weakest: Hold, after: &str) {
        if let Err(fault) = self.model.check_no_garbage(weakest, after) {
            self.note_space_fault(fault);
        }
    }

    /// Checks that little is in use beyond the live objects.
    pub(super) fn check_usage(&mut self, after: &str) {
        if !self.bench.is_solitary() {
            return;
        }
        let (used, census) = (self.bench.runtime.usage().used(), self.census());
        let (live, allowed) = (census.live_bytes(), census.footprint());
        if used > allowed {
            self.note_space_fault(format!(
                "memory leaks: {used} bytes are in use after {after}, but {live} are live, which allows for {allowed}"
            ));
        }
    }

    /// Checks that an allocation of `bytes` was right to fail.
    pub(super) fn check_exhaustion(&mut self, error: OutOfMemory, bytes: usize) {
        self.reached.add("out-of-memory errors", 1);
        if !self.bench.is_solitary() {
            return;
        }
        let (runtime, heap, census) = (&self.bench.runtime, self.bench.portion(), self.census());
        let (live, room, needed) = if runtime.collects() {
            if error == OutOfMemory::HeapSpace {
                self.check_no_garbage(Hold::Anchor, "running out of memory");
            }
            let largest_space = runtime.usage().spaces.iter().map(|space| space.capacity).max();
            (census.live_bytes(), largest_space.unwrap_or(0).max(heap / 4), census.room_for(bytes))
        } else {
            let used = runtime.usage().used();
            (used, heap, used + census.padded(bytes) + census.slack())
        };
        if needed <= room {
            self.note_space_fault(format!(
                "an allocation of {bytes} bytes failed with \"{error}\", but only {live} bytes are live, in a heap of {heap}"
            ));
        }
    }
}
