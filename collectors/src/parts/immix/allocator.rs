//! Bump allocation into the holes of recyclable blocks, and then into free blocks.
//!
//! A thread takes a *stretch* of a block under the space's lock, and finds the holes in it by itself. Stretches grow
//! with the thread's buffers, so that many threads that allocate little do not hold a block each.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::fence;

use gclab_core::{Allocation, Heap, Purpose, Request, Span, ThreadAllocator};

use super::large::LargeObjectSpace;
use super::{ImmixSpace, Pool};
use crate::parts::Marks;

/// One thread's place in the heap: a mutator's, or that of a worker that copies.
#[derive(Debug, Default)]
pub struct Cursor {
    hole: Span,
    /// The part of its stretch that it has yet to search.
    unsearched: Span,
    /// Free memory for the *medium* objects, those above a line, that do not fit the hole.
    overflow: Span,
    /// The most that it has asked for at once.
    appetite: usize,
}

/// Hands out the front of `free`.
fn bump(free: &mut Span, wanted: usize) -> Span {
    let (span, rest) = free.split(wanted.min(free.len()));
    *free = rest;
    span
}

impl Pool {
    /// The next stretch of a recyclable block.
    fn recycled(&mut self, bytes: usize) -> Option<Span> {
        if self.recycling.is_empty() {
            self.recycling = self.recycles.then(|| self.blocks.take_recyclable(self.limit))??;
        }
        Some(bump(&mut self.recycling, bytes.next_multiple_of(Marks::BLOCK)))
    }

    fn fresh(&mut self, least: usize, wanted: usize) -> Option<Span> {
        self.blocks.take_adjacent(&mut self.tail, least, wanted, self.limit)
    }
}

impl Cursor {
    /// Finds from `least` to `wanted` bytes in the present hole or the next. A medium object gets none if that hole is
    /// too small for it, since to skip the hole would waste it.
    #[inline]
    pub(super) fn in_hole(
        &mut self,
        space: &ImmixSpace,
        heap: Heap<'_>,
        least: usize,
        wanted: usize,
    ) -> Option<Span> {
        self.appetite = self.appetite.max(wanted);
        if self.hole.len() < least.min(space.lines.bytes()) {
            self.advance(space, heap, least)?;
        }
        (self.hole.len() >= least).then(|| bump(&mut self.hole, wanted))
    }

    /// Finds room for one medium object in a free block or, once those have run out, in any hole.
    pub(super) fn overflow(&mut self, space: &ImmixSpace, heap: Heap<'_>, bytes: usize) -> Option<Span> {
        if self.overflow.len() < bytes {
            // A whole number of such objects leaves nothing over if more of them follow.
            let wanted = (self.appetite.min(space.block_bytes()) / bytes).max(1) * bytes;
            match space.with_pool(heap, |pool| pool.fresh(bytes, wanted)) {
                Some(fresh) => self.overflow = fresh,
                None => return self.skip_to_fit(space, heap, bytes),
            }
        }
        Some(bump(&mut self.overflow, bytes))
    }

    fn skip_to_fit(&mut self, space: &ImmixSpace, heap: Heap<'_>, bytes: usize) -> Option<Span> {
        while self.hole.len() < bytes {
            self.advance(space, heap, bytes)?;
        }
        Some(bump(&mut self.hole, bytes))
    }

    /// Moves on to the next hole. A fresh one has at least `least` bytes.
    fn advance(&mut self, space: &ImmixSpace, heap: Heap<'_>, least: usize) -> Option<()> {
        loop {
            if let Some(hole) = space.lines.first_hole(space.marks(), self.unsearched) {
                // A collector that frees beside the mutators has finished with an object before it clears its marks.
                fence(Acquire);
                self.hole = hole;
                self.unsearched.start = hole.end;
                return Some(());
            }
            let recycled = space.with_pool(heap, |pool| pool.recycled(4 * self.appetite));
            self.unsearched = recycled.unwrap_or_default();
            if recycled.is_none() {
                self.hole = space.with_pool(heap, |pool| pool.fresh(least, self.appetite))?;
                return Some(());
            }
        }
    }
}

impl ImmixSpace {
    /// Finds memory for a mutator that keeps its place in `cursor`.
    #[inline]
    pub fn allocate(&self, heap: Heap<'_>, cursor: &mut Cursor, request: Request) -> Option<Span> {
        let Request { bytes, wanted, purpose, after_collection, .. } = request;
        let span = if after_collection {
            self.allocate_after_collection(heap, cursor, bytes)
        } else if bytes <= self.large_bytes {
            let span = cursor.in_hole(self, heap, bytes, wanted);
            // A thread that is refused a buffer keeps the one that it has, and asks for the one object.
            let overflows = span.is_none() && purpose == Purpose::Object && bytes > self.lines.bytes();
            if overflows { cursor.overflow(self, heap, bytes) } else { span }
        } else if purpose == Purpose::Object {
            self.with_pool(heap, |pool| pool.large.allocate(&mut pool.blocks, bytes, pool.limit))
        } else {
            None
        }?;
        if let Some(unlogged) = &self.unlogged {
            unlogged.fill(span, false);
        }
        Some(span)
    }

    /// Finds any room that there is, beyond the limit and across blocks. The world is stopped, and has just been swept.
    #[cold]
    fn allocate_after_collection(&self, heap: Heap<'_>, cursor: &mut Cursor, bytes: usize) -> Option<Span> {
        let is_small = bytes <= self.lines.bytes();
        if is_small && let Some(span) = cursor.in_hole(self, heap, bytes, bytes) {
            return Some(span);
        }
        self.with_pool(heap, |pool| {
            pool.large.allocate(&mut pool.blocks, bytes, usize::MAX).or_else(|| {
                let span = self.first_fit(pool, bytes)?;
                pool.blocks.take_span(span);
                Some(span)
            })
        })
    }

    /// Where an object of `bytes` could go in a heap that has just been swept.
    pub(super) fn first_fit(&self, pool: &Pool, bytes: usize) -> Option<Span> {
        let is_allowed =
            |span: &Span| !self.grid.covering(*span).any(|block| self.has(block, Self::RESERVED));
        // The bitmap of a large heap is mostly untouched, and should stay so.
        let end = (pool.blocks.frontier + bytes).align_up(self.block_bytes()).min(self.grid.heap.end);
        LargeObjectSpace::first_fit(self.marks(), Span::new(self.grid.heap.start, end), pool.grain, bytes)
            .filter(is_allowed)
    }

    /// The allocator for a mutator.
    pub fn thread_allocator(self: &Arc<Self>) -> Box<dyn ThreadAllocator> {
        Box::new(Allocator { space: self.clone(), cursor: Cursor::default() })
    }
}

struct Allocator {
    space: Arc<ImmixSpace>,
    cursor: Cursor,
}

impl ThreadAllocator for Allocator {
    fn allocate(&mut self, heap: Heap<'_>, request: Request) -> Allocation {
        self.space.allocate(heap, &mut self.cursor, request).map_or(Allocation::Collect, Allocation::Got)
    }

    fn flush(&mut self, _: Heap<'_>) {
        self.cursor = Cursor::default();
    }
}
