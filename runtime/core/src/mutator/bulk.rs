//! Work on long arrays, in pieces between polls so that it holds up no pause.

use std::ops::Range;

use super::Mutator;
use crate::Handle;

impl Mutator {
    /// The most bytes to copy or fill between two polls: some tens of microseconds' worth.
    pub const PIECE: usize = 256 << 10;

    /// Runs `work` on pieces of `0..count`, first to last or `backwards`, and polls between them. Objects may
    /// therefore move from one piece to the next.
    #[inline]
    pub fn in_pieces(
        &mut self,
        count: usize,
        element_bytes: usize,
        backwards: bool,
        mut work: impl FnMut(&Self, Range<usize>),
    ) {
        let mut left = 0..count;
        loop {
            let length = left.len().min(Self::PIECE / element_bytes);
            if backwards {
                work(self, left.end - length..left.end);
                left.end -= length;
            } else {
                work(self, left.start..left.start + length);
                left.start += length;
            }
            if left.is_empty() {
                return;
            }
            self.poll();
        }
    }

    /// Like [`copy`](Self::copy), for any number of elements.
    #[inline]
    pub fn copy_polling(
        &mut self,
        from: &impl Handle,
        from_index: usize,
        to: &impl Handle,
        to_index: usize,
        count: usize,
    ) {
        let element_bytes = self.heap.layout_of(self.get(from).0).element_bytes().max(1);
        self.in_pieces(count, element_bytes, from_index < to_index, |m, piece| {
            m.copy(m.get(from), from_index + piece.start, m.get(to), to_index + piece.start, piece.len());
        });
    }
}
