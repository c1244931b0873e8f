//! A worker's private stack of things to trace.

use gclab_core::{Address, Span};

/// The bytes of array elements in one entry. Longer arrays are cut up, so that workers can share them.
pub(crate) const SLICE_BYTES: usize = 1024;
/// The unit of the longer slices that stand for the parts of a huge array.
const STRETCH_BYTES: usize = 1 << 20;

/// A stack that has grown no further than this keeps its memory.
const KEPT_ENTRIES: usize = 1 << 16;

/// One address, or a slice of a reference array.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry(u64);

impl Entry {
    const LENGTH_SHIFT: u32 = 48;

    /// An entry for one address: an object or a slot, as the loop likes.
    #[inline(always)]
    pub fn single(address: Address) -> Self {
        Self(address.offset() as u64)
    }

    /// The address of an entry that is not a slice.
    #[inline(always)]
    pub fn address(self) -> Address {
        Address::new(self.0 as usize)
    }

    /// Where the entry points, whichever kind it is.
    #[inline(always)]
    pub fn start(self) -> Address {
        Address::new((self.0 & ((1 << Self::LENGTH_SHIFT) - 1)) as usize)
    }

    /// The elements, if the entry is a slice.
    #[inline(always)]
    pub fn as_slice(self) -> Option<Span> {
        let length = (self.0 >> Self::LENGTH_SHIFT) as usize;
        let bytes = || if length <= SLICE_BYTES { length } else { (length - SLICE_BYTES) * STRETCH_BYTES };
        (length != 0).then(|| Span::sized(self.start(), bytes()))
    }

    /// A `length` up to [`SLICE_BYTES`] counts bytes, and one beyond that counts stretches.
    fn slice(start: Address, length: usize) -> Self {
        Self(start.offset() as u64 | (length as u64) << Self::LENGTH_SHIFT)
    }
}

/// Last in, first out, so that tracing goes depth first and the stack stays short.
#[derive(Debug, Default)]
pub struct Stack {
    entries: Vec<Entry>,
    len: usize,
}

impl Stack {
    /// The number of entries.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no entry.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds an entry.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.push_if(true, entry);
    }

    /// Pushes without a branch on `wanted`, which the processor could not predict.
    #[inline(always)]
    pub fn push_if(&mut self, wanted: bool, entry: Entry) {
        match self.entries.get_mut(self.len) {
            Some(place) => *place = entry,
            None => self.grow(entry),
        }
        self.len += usize::from(wanted);
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, entry: Entry) {
        self.entries.resize((2 * self.len).max(256), entry);
    }

    /// Pushes the elements of a reference array, so that they are popped in ascending order.
    #[inline]
    pub fn push_slices(&mut self, elements: Span) {
        for slice in (0..elements.len().div_ceil(SLICE_BYTES)).rev() {
            let start = elements.start + slice * SLICE_BYTES;
            let bytes = (elements.end - start).min(SLICE_BYTES);
            self.push(Entry::slice(start, bytes));
        }
    }

    /// Like [`push_slices`](Self::push_slices), but in bounded time: a huge array is only halved. Whoever pops a slice of
    /// more than [`SLICE_BYTES`] passes it to this again.
    #[inline]
    pub(crate) fn push_halves(&mut self, elements: Span) {
        let stretches = elements.len() / STRETCH_BYTES;
        let (whole, rest) = elements.split(if stretches < 2 { 0 } else { stretches * STRETCH_BYTES });
        self.push_slices(rest);
        if !whole.is_empty() {
            let first = stretches / 2;
            self.push(Entry::slice(whole.start + first * STRETCH_BYTES, SLICE_BYTES + stretches - first));
            self.push(Entry::slice(whole.start, SLICE_BYTES + first));
        }
    }

    /// Takes the newest entry.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry> {
        let entry = *self.entries.get(self.len.wrapping_sub(1))?;
        self.len -= 1;
        Some(entry)
    }

    /// Frees the memory of an empty stack that a huge array has stretched. A marker's stacks last for ever.
    pub(crate) fn trim(&mut self) {
        if self.len == 0 && self.entries.len() > KEPT_ENTRIES {
            self.entries = Vec::new();
        }
    }

    pub(crate) fn extend(&mut self, entries: &[Entry]) {
        entries.iter().for_each(|&entry| self.push(entry));
    }

    /// Removes every entry, and returns them from the oldest on.
    #[inline(always)]
    pub(crate) fn take_all(&mut self) -> &[Entry] {
        &self.entries[..std::mem::take(&mut self.len)]
    }

    /// Removes the `count` oldest entries, in pieces of at most `piece`. In a depth-first trace the oldest
    /// lead to the most work.
    pub(crate) fn take_oldest(&mut self, count: usize, piece: usize, take: impl FnMut(Vec<Entry>)) {
        self.entries[..count].chunks(piece).map(<[Entry]>::to_vec).for_each(take);
        self.entries.copy_within(count..self.len, 0);
        self.len -= count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halving_gives_every_slice_once_and_keeps_the_stack_short() {
        let (array, mut stack) = (Span::sized(Address::new(12), 37 * STRETCH_BYTES + 2052), Stack::default());
        stack.push_halves(array);
        let mut next = array.start;
        while let Some(slice) = stack.pop().and_then(Entry::as_slice) {
            assert!(slice.start == next && stack.len() < 2 * STRETCH_BYTES / SLICE_BYTES);
            if slice.len() > SLICE_BYTES { stack.push_halves(slice) } else { next = slice.end }
        }
        assert_eq!(next, array.end);
    }

    #[test]
    fn only_a_stretched_stack_that_is_empty_gives_its_memory_back() {
        for (slices, keeps_memory) in [(1000, true), (2 * KEPT_ENTRIES, false)] {
            let mut stack = Stack::default();
            stack.push_slices(Span::sized(Address::new(8), slices * SLICE_BYTES));
            stack.trim();
            assert_eq!(std::iter::from_fn(|| stack.pop()).count(), slices);
            stack.trim();
            assert_eq!(stack.entries.capacity() != 0, keeps_memory);
        }
    }
}
