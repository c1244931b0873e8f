//! Mark-compact: sliding the live objects of the whole heap together, in their order.
//!
//! 1. **Mark** every live word in a bitmap.
//! 2. **Summarize:** count the live words of each chunk, and give each chunk its destination. From here on,
//!    any object's new address can be computed without touching the object.
//! 3. **Adjust** the roots and the large arrays.
//! 4. **Slide:** for each chunk, update its objects' references and then move them.
//!
//! In plain form, with `live(a, b)` for the number of marked words from `a` up to `b`:
//!
//! ```text
//! new_address(object) = destination[chunk of object] + live(start of that chunk, object)
//! for each marked object, in address order:
//!     for each of its slots: *slot = new_address(*slot)
//!     move it to new_address(object)
//! ```
//!
//! Computing addresses from the bitmap and a table is from Abuaiadh, Ossia, Petrank and Silbershtein, "An Efficient
//! Parallel Heap Compaction Algorithm" (OOPSLA 2004), and doing so in one pass from Kermany and Petrank, "The
//! Compressor" (PLDI 2006). Headers are never written,
//! so locks and hashes need no saving.

mod chunks;
mod slide;

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Prefault, SoftRule, Span, World, platform};

use self::chunks::{Chunks, Tables};
use self::slide::{Piece, Slide};
use super::{Gang, Marker, Marks};

/// How many chunks make one task in the phases that only touch tables.
const CHUNKS_PER_TASK: usize = 32;

/// What moves where. Each list is in address order, and every live object lies in `fixed` or `sources`.
#[derive(Clone, Debug, Default)]
pub struct Compaction {
    /// Spans whose objects stay, and whose gaps are filled with dead objects. Each starts on a chunk; if it
    /// ends inside one, no source has an object in that chunk, unless it is a [`Marked::prefix`].
    pub fixed: Vec<Span>,
    /// Spans whose objects move.
    pub sources: Vec<Span>,
    /// Spans that are filled in turn. No object may have to move up: it is enough that every source lies
    /// in a destination. The objects of a chunk are never parted, so up to a chunk of each is left over.
    pub destinations: Vec<Span>,
    /// Whether the objects in `fixed` are known to the collector, and need not be reported as placed.
    pub fixed_are_recorded: bool,
}

/// The tables for compacting one heap.
pub struct Compactor {
    marker: Marker,
    tables: Tables,
}

impl Compactor {
    /// The largest chunk, and the best for large spaces.
    pub const MAX_CHUNK: usize = 32 << 10;

    /// A compactor for `gang`. `chunk_bytes` is a power of two, and is brought within bounds.
    pub fn new(heap: Span, gang: &Gang, chunk_bytes: usize) -> io::Result<Self> {
        assert!(chunk_bytes.is_power_of_two(), "a chunk of {chunk_bytes} bytes");
        let tables = Tables::new(heap, chunk_bytes.clamp(Marks::BLOCK, Self::MAX_CHUNK))?;
        Ok(Self { marker: Marker::new(heap, gang.size(), gang.queue_size())?, tables })
    }

    /// Adds to `pages` what marking the objects of `span` writes to.
    pub fn prefault(&self, pages: &mut Prefault, span: Span) {
        self.marker.prefault(pages, span);
    }

    /// Gives back the memory of the tables for `span`. No compaction may be under way.
    pub fn discard(&self, span: Span) {
        self.marker.discard(span);
        self.tables.discard(span);
    }

    /// Step 1, with reference processing.
    pub fn mark<'a>(&'a self, world: &'a World<'a>, gang: &'a Gang, soft: SoftRule) -> Marked<'a> {
        let _phase = world.phase("Mark live objects");
        let chunks = self.tables.chunks(self.marker.marks());
        self.marker.roots(world, gang, &chunks);
        self.marker.finish(world, gang, &chunks, soft);
        Marked { world, gang, chunks, large_arrays: std::mem::take(&mut self.tables.large_arrays.lock()) }
    }
}

/// A heap that is marked, and must now be compacted.
#[must_use = "only compacting clears the marks"]
pub struct Marked<'a> {
    world: &'a World<'a>,
    gang: &'a Gang,
    chunks: Chunks<'a>,
    large_arrays: Vec<Address>,
}

impl<'a> Marked<'a> {
    /// The marks, from which to choose a [`Compaction`].
    pub fn marks(&self) -> Marks<'a> {
        self.chunks.marks
    }

    /// The longest start of `span` that is worth leaving in place, with at most `allowed_dead` dead bytes.
    /// `span` starts on a chunk.
    pub fn dense_prefix(&self, span: Span, allowed_dead: usize) -> Span {
        self.prefix(span, allowed_dead, 50)
    }

    /// The longest start of `span` with at most `allowed_dead` dead bytes whose last chunk is at least
    /// `live_percent` live. `span` starts on a chunk.
    pub fn prefix(&self, span: Span, allowed_dead: usize, live_percent: usize) -> Span {
        let (mut prefix, mut dead) = (Span::sized(span.start, 0), 0);
        for extent in self.chunks.covering(span).map(|chunk| self.chunks.extent(chunk)) {
            let dead_here = extent.len() - self.marks().live_bytes(extent.intersect(span));
            dead += dead_here;
            if extent.end > span.end || dead > allowed_dead {
                break;
            }
            if dead_here * 100 <= extent.len() * (100 - live_percent) {
                prefix.end = extent.end;
            }
        }
        prefix
    }

    /// What each chunk of `sources` owns, in address order. The live objects of one are never parted.
    pub fn extents(&self, sources: &[Span]) -> impl Iterator<Item = Span> {
        let heap = self.world.heap().span();
        self.chunks_of(sources).into_iter().map(move |chunk| self.chunks.extent(chunk).intersect(heap))
    }

    /// Where the chunk starts that holds `address`.
    pub fn chunk_start(&self, address: Address) -> Address {
        self.chunks.span(self.chunks.of(address)).start
    }

    /// Steps 2 to 4. `placed` hears of the new place of each object and filler, from many workers and
    /// perhaps before it is there. Returns the part of each destination that is now in use.
    pub fn compact(self, compaction: &Compaction, placed: impl Fn(Span) + Sync) -> Vec<Span> {
        let Self { world, gang, chunks, .. } = self;
        let heap = world.heap();
        let phase = world.phase("Compute new object addresses");
        let sources = self.chunks_of(&compaction.sources);
        let (mut pieces, filled) = self.assign(&sources, &compaction.destinations);
        let lowest_moving = pieces.first().map_or(usize::MAX, |piece| chunks.of(piece.source.start));
        for &span in &compaction.fixed {
            let extents = chunks.covering(span).map(|chunk| chunks.extent(chunk).intersect(span));
            pieces.extend(extents.filter(|extent| !extent.is_empty()).map(Piece::fixed));
        }
        drop(phase);

        let slide = Slide {
            heap,
            chunks,
            pieces,
            lowest_moving,
            fixed_are_recorded: compaction.fixed_are_recorded,
            placed,
        };
        let phase = world.phase("Adjust pointers");
        slide.adjust_roots(world, gang);
        slide.adjust_arrays(gang, &self.large_arrays);
        drop(phase);

        let _phase = world.phase("Move objects");
        slide.run(&gang.one_per_processor());
        for touched in [sources, self.chunks_of(&compaction.fixed)] {
            self.in_parallel(touched.len(), |indices| {
                touched[indices].iter().for_each(|&chunk| chunks.reset(chunk, heap.span()))
            });
        }
        filled
    }

    fn chunks_of(&self, spans: &[Span]) -> Vec<usize> {
        let mut chunks: Vec<_> = spans.iter().flat_map(|&span| self.chunks.covering(span)).collect();
        chunks.dedup();
        assert!(chunks.is_sorted(), "spans are not in address order: {spans:?}");
        chunks
    }

    fn in_parallel(&self, chunks: usize, work: impl Fn(Range<usize>) + Sync) {
        self.gang.for_each(chunks.div_ceil(CHUNKS_PER_TASK), |_, task| {
            work(task * CHUNKS_PER_TASK..chunks.min((task + 1) * CHUNKS_PER_TASK));
            4 * CHUNKS_PER_TASK
        });
    }

    /// Step 2. Returns the pieces that move, and what they fill of each destination.
    fn assign(&self, sources: &[usize], destinations: &[Span]) -> (Vec<Piece>, Vec<Span>) {
        let (chunks, heap) = (self.chunks, self.world.heap().span());
        let live: Vec<_> = sources.iter().map(|_| AtomicUsize::new(0)).collect();
        self.in_parallel(sources.len(), |indices| {
            for (&chunk, live) in sources[indices.clone()].iter().zip(&live[indices]) {
                let bytes = chunks.marks.live_bytes(chunks.extent(chunk).intersect(heap));
                if bytes != 0 {
                    live.store(bytes, Relaxed);
                    platform::with_bit_instructions(
                        #[inline(always)]
                        || chunks.summarize(chunk, heap),
                    );
                }
            }
        });

        let mut filled: Vec<_> = destinations.iter().map(|span| Span::sized(span.start, 0)).collect();
        let (mut pieces, mut current) = (Vec::new(), 0);
        for (&chunk, bytes) in sources.iter().zip(live.into_iter().map(AtomicUsize::into_inner)) {
            if bytes == 0 {
                continue;
            }
            while filled[current].end + bytes > destinations[current].end {
                current += 1;
            }
            let (source, target) =
                (chunks.extent(chunk).intersect(heap), Span::sized(filled[current].end, bytes));
            assert!(
                target.start <= source.start || target.start <= chunks.marks.find(source, true),
                "{source:?} would move up"
            );
            chunks.send(chunk, target.start);
            pieces.push(Piece::moving(source, target));
            filled[current].end = target.end;
        }
        (pieces, filled)
    }
}
