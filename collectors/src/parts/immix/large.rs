//! The large-object space (LOS): objects that are too large to copy, or to look for a hole for.
//!
//! They lie side by side in runs of free blocks, apart from small objects, and are marked and swept like any other.
//! So the two spaces share one pool of memory, and a large object wastes no more than the end of its last line.

use gclab_core::Span;

use super::blocks::Blocks;
use crate::parts::{Lines, Marks};

/// Places the large objects of an [`ImmixSpace`](super::ImmixSpace).
#[derive(Debug, Default)]
pub(super) struct LargeObjectSpace {
    /// What the latest object left of its last block.
    tail: Span,
}

impl LargeObjectSpace {
    /// Finds room in free blocks, unless that would take the bytes in use beyond `limit`.
    pub(super) fn allocate(&mut self, blocks: &mut Blocks, bytes: usize, limit: usize) -> Option<Span> {
        blocks.take_adjacent(&mut self.tail, bytes, bytes, limit)
    }

    /// The first hole in `heap` that holds `bytes`, whichever blocks it lies in. It reads the whole bitmap, and is
    /// right only if nothing has been allocated since the sweep.
    pub(super) fn first_fit(marks: Marks<'_>, heap: Span, lines: Lines, bytes: usize) -> Option<Span> {
        lines.holes(marks, heap).find(|hole| hole.len() >= bytes).map(|hole| Span::sized(hole.start, bytes))
    }
}
