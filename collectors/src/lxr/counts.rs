//! The reference counts: two bits for each word of heap.
//!
//! A mature object's mark stands for its first reference, and the two bits count the others. So most objects, which
//! have just one, never touch this table.
//!
//! | Marked | Bits | References |
//! |---|---|---|
//! | no | 0 | None are counted: the object is young, or the memory is free |
//! | yes | 0, 1, 2 | 1, 2, 3 |
//! | yes | 3 | *Stuck*: only a trace can free the object |

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{ObjRef, SideTable, Span, WORD};

use crate::parts::Marks;

/// A cell has the low bits of this many words' counts in its low half, and their high bits in its high half.
const WORDS_PER_CELL: usize = 32;

/// The table.
pub struct Counts(SideTable<AtomicU64>);

/// Where one object's count is.
#[derive(Clone, Copy)]
struct Count<'a> {
    cell: &'a AtomicU64,
    low: u64,
    both: u64,
}

impl Count<'_> {
    /// Stores what `change` makes of the cell, unless it gives `None`. Returns what the cell held.
    #[inline(always)]
    fn update<const SHARED: bool>(self, change: impl Fn(u64) -> Option<u64>) -> u64 {
        if SHARED {
            return self.cell.try_update(Relaxed, Relaxed, change).unwrap_or_else(|held| held);
        }
        let held = self.cell.load(Relaxed);
        if let Some(changed) = change(held) {
            self.cell.store(changed, Relaxed);
        }
        held
    }
}

impl Counts {
    pub(super) fn covering(heap: Span) -> io::Result<Self> {
        SideTable::huge(heap.end.word() / WORDS_PER_CELL + 1).map(Self)
    }

    #[inline(always)]
    fn of(&self, object: ObjRef) -> Count<'_> {
        let low = 1 << (object.word() % WORDS_PER_CELL);
        Count { cell: &self.0[object.word() / WORDS_PER_CELL], low, both: low | low << WORDS_PER_CELL }
    }

    /// Counts one more reference to a mature object. Without `SHARED`, no other thread may be counting.
    #[inline(always)]
    pub fn increment<const SHARED: bool>(&self, object: ObjRef) {
        let count @ Count { low, both, .. } = self.of(object);
        count.update::<SHARED>(|cell| {
            (cell & both != both).then_some(cell ^ if cell & low == 0 { low } else { both })
        });
    }

    /// Counts one reference fewer, and returns whether it was the last.
    #[inline(always)]
    pub fn decrement<const SHARED: bool>(&self, object: ObjRef) -> bool {
        let count @ Count { low, both, .. } = self.of(object);
        let lowered = |cell| {
            (cell & both != both && cell & both != 0)
                .then_some(cell ^ if cell & low == 0 { both } else { low })
        };
        count.update::<SHARED>(lowered) & both == 0
    }

    /// Has only a trace free `object`.
    pub fn stick(&self, object: ObjRef) {
        let count @ Count { both, .. } = self.of(object);
        count.update::<true>(|cell| (cell & both != both).then_some(cell | both));
    }

    /// Whether only a trace can free `object`.
    pub fn is_stuck(&self, object: ObjRef) -> bool {
        let Count { cell, both, .. } = self.of(object);
        cell.load(Relaxed) & both == both
    }

    /// Zeroes the bits of the unmarked words of `span`, which is whole cells of `marks`.
    pub fn retain(&self, marks: Marks<'_>, span: Span) {
        let cells = &self.0[span.start.word() / WORDS_PER_CELL..][..span.len() / WORD / WORDS_PER_CELL];
        let halves = marks.cells_of(span).flat_map(|cell| [cell as u32, (cell >> WORDS_PER_CELL) as u32]);
        for (cell, marked) in cells.iter().zip(halves.map(u64::from)) {
            let held = cell.load(Relaxed);
            let kept = held & (marked | marked << WORDS_PER_CELL);
            // Most of the table is never written, and so takes no memory.
            if kept != held {
                cell.store(kept, Relaxed);
            }
        }
    }

    /// Zeroes the bits of `span`, which is whole blocks.
    pub fn clear(&self, span: Span) {
        let cells = &self.0[span.start.word() / WORDS_PER_CELL..span.end.word() / WORDS_PER_CELL];
        cells.iter().filter(|cell| cell.load(Relaxed) != 0).for_each(|cell| cell.store(0, Relaxed));
    }
}

#[cfg(test)]
mod tests {
    use gclab_core::Address;

    use super::*;

    #[test]
    fn three_references_are_counted_and_a_fourth_sticks() {
        let counts = Counts::covering(Span::sized(Address::new(4096), 4096)).unwrap();
        let object = |references: usize| ObjRef::at(Address::new(4096 + (29 + references) * WORD));
        for references in 1..=6 {
            (1..references).for_each(|_| counts.increment::<true>(object(references)));
        }
        let decrements_to_die = |references| (1..=9).find(|_| counts.decrement::<false>(object(references)));
        assert_eq!([1, 2, 3, 4, 5, 6].map(decrements_to_die), [Some(1), Some(2), Some(3), None, None, None]);
    }
}
