//! Immix's line marks, read off the mark bitmap.
//!
//! Every word of a marked object has its bit, so a line is occupied just if any of its bits is set. No trace need mark
//! lines, and no line is kept for fear that an object reaches into it.

use gclab_core::{Address, Span, WORD};

use super::Marks;

/// A size of line: a power of two from a word to [`Marks::BLOCK`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    bytes: usize,
    /// The bit of the last word of each line in a cell of the bitmap.
    last_words: u64,
}

impl Lines {
    /// Lines of `bytes` bytes.
    pub fn new(bytes: usize) -> Self {
        assert!(bytes.is_power_of_two() && (WORD..=Marks::BLOCK).contains(&bytes), "a line of {bytes} bytes");
        let words = bytes / WORD;
        Self { bytes, last_words: (words - 1..64).step_by(words).fold(0, |bits, word| bits | 1 << word) }
    }

    /// The size of a line.
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// The last bit of each line of a cell that has any bit set. Adding ones to a line's other bits carries into its
    /// last bit unless they are all clear.
    #[inline(always)]
    fn occupied(self, cell: u64) -> u64 {
        (((cell & !self.last_words) + !self.last_words) | cell) & self.last_words
    }

    /// The marked bytes of `span`, and the bytes of the lines that they lie in. `span` is whole cells.
    #[inline(always)]
    pub fn count(self, marks: Marks<'_>, span: Span) -> (usize, usize) {
        let (mut words, mut lines) = (0, 0);
        for cell in marks.cells_of(span) {
            words += cell.count_ones() as usize;
            lines += self.occupied(cell).count_ones() as usize;
        }
        (words * WORD, lines * self.bytes)
    }

    /// The first *hole* of `span`: a run of free lines. `span` starts on a line, and ends on a cell.
    #[inline]
    pub fn first_hole(self, marks: Marks<'_>, span: Span) -> Option<Span> {
        let mut cell_start = span.start.align_down(Marks::BLOCK);
        let mut wanted = self.last_words & u64::MAX << ((span.start - cell_start) / WORD);
        for cell in marks.cells_of(Span::new(cell_start, span.end)) {
            let free = !self.occupied(cell) & wanted;
            if free != 0 {
                let start = (cell_start + free.trailing_zeros() as usize * WORD).align_down(self.bytes);
                return Some(Span::new(start, self.end_of_hole(marks, start, span.end)));
            }
            cell_start += Marks::BLOCK;
            wanted = self.last_words;
        }
        None
    }

    /// The first line is known to be free, so the search starts after it.
    #[inline]
    fn end_of_hole(self, marks: Marks<'_>, start: Address, limit: Address) -> Address {
        marks.find(Span::new(start + self.bytes, limit), true).align_down(self.bytes)
    }

    /// All the holes of such a span, in address order.
    pub fn holes(self, marks: Marks<'_>, span: Span) -> impl Iterator<Item = Span> {
        let next = move |from: Address| self.first_hole(marks, Span::new(from, span.end));
        std::iter::successors(next(span.start), move |hole| next(hole.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parts::MarkBitmap;

    #[test]
    fn the_holes_are_just_the_lines_that_no_object_touches() {
        let span = Span::sized(Address::new(4096), 8192);
        let mut random = fastrand::Rng::with_seed(1);
        for line in [8, 16, 128, 256, 512] {
            let (bitmap, lines) = (MarkBitmap::covering(span).unwrap(), Lines::new(line));
            let marks = bitmap.marks();
            for _ in 0..30 {
                let object =
                    Span::sized(span.start + random.usize(..1024) * WORD, random.usize(1..20) * WORD);
                marks.mark_span(object.intersect(span));
                let all = (0..span.len() / line).map(|index| Span::sized(span.start + index * line, line));
                let free: Vec<_> =
                    all.filter(|&line| marks.live_bytes(line) == 0).map(|line| line.start).collect();
                let starts = |hole: Span| (0..hole.len() / line).map(move |index| hole.start + index * line);
                assert_eq!(lines.holes(marks, span).flat_map(starts).collect::<Vec<_>>(), free);
                assert_eq!(
                    lines.count(marks, span),
                    (marks.live_bytes(span), span.len() - free.len() * line)
                );
            }
        }
    }
}
