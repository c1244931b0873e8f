//! Fields and elements by number, checked against the object's layout. A number that is out of range
//! panics, as it does for a slice.

use super::{Mutator, Obj};
use crate::{Layout, WORD, Width};

#[cold]
#[inline(never)]
fn no_such(what: &str, index: usize, mutator: &Mutator, object: Obj<'_>) -> ! {
    let name = mutator.heap.shape_name(mutator.shape(object)).unwrap_or_default();
    panic!("this {name} has no {what} {index}")
}

impl Mutator {
    /// An array's length.
    #[inline]
    pub fn length(&self, array: Obj<'_>) -> usize {
        assert!(self.heap.layout_of(array.0).is_array(), "the object is not an array");
        self.heap.length(array.0)
    }

    #[inline(always)]
    fn reference_offset(&self, object: Obj<'_>, index: usize) -> usize {
        let (layout, step) = (self.heap.layout_of(object.0), self.heap.width().bytes());
        if index < 64 && layout.mask() >> index & 1 != 0 {
            WORD + index * step
        } else if layout.is_reference_array() && index < self.heap.length(object.0) {
            layout.base_bytes() + index * step
        } else {
            no_such("reference", index, self, object)
        }
    }

    /// Where a record's data words start, and how many there are.
    #[inline(always)]
    fn words(&self, layout: Layout) -> (usize, usize) {
        let slots = (u64::BITS - (layout.mask() | u64::from(layout.is_reference())).leading_zeros()) as usize;
        let start = (WORD + slots * self.heap.width().bytes()).next_multiple_of(WORD);
        let end = if layout.state_offset() == 0 { layout.base_bytes() } else { layout.state_offset() };
        (start, end.saturating_sub(start) / WORD)
    }

    /// The offset and size of a data word or element.
    #[inline(always)]
    fn data_offset(&self, object: Obj<'_>, index: usize) -> (usize, usize) {
        let layout = self.heap.layout_of(object.0);
        let ((start, count), step) = if layout.is_array() {
            ((layout.base_bytes(), self.heap.length(object.0)), layout.element_bytes())
        } else {
            (self.words(layout), WORD)
        };
        if index >= count || layout.is_reference_array() {
            no_such("data word", index, self, object);
        }
        (start + index * step, step)
    }

    /// Loads a reference field of a record, or an element of a reference array.
    #[inline(always)]
    pub fn load(&self, object: Obj<'_>, index: usize) -> Option<Obj<'_>> {
        self.load_at(object, self.reference_offset(object, index))
    }

    /// Stores a reference field of a record, or an element of a reference array.
    #[inline(always)]
    pub fn store(&self, object: Obj<'_>, index: usize, value: Option<Obj<'_>>) {
        self.store_at(object, self.reference_offset(object, index), value);
    }

    /// Stores a reference if the field holds `expected`, atomically; returns what it held.
    pub fn compare_exchange(
        &self,
        object: Obj<'_>,
        index: usize,
        expected: Option<Obj<'_>>,
        value: Option<Obj<'_>>,
    ) -> Option<Obj<'_>> {
        self.compare_exchange_at(object, self.reference_offset(object, index), expected, value)
    }

    /// Reads a data word of a record, or an element of a data array.
    #[inline(always)]
    pub fn read(&self, object: Obj<'_>, index: usize) -> u64 {
        match self.data_offset(object, index) {
            (offset, WORD) => self.read_at(object, offset),
            (offset, 4) => self.read_at::<u32>(object, offset).into(),
            (offset, 2) => self.read_at::<u16>(object, offset).into(),
            (offset, _) => self.read_at::<u8>(object, offset).into(),
        }
    }

    /// Writes a data word of a record, or an element of a data array, which keeps the low bytes.
    #[inline(always)]
    pub fn write(&self, object: Obj<'_>, index: usize, value: u64) {
        match self.data_offset(object, index) {
            (offset, WORD) => self.write_at(object, offset, value),
            (offset, 4) => self.write_at(object, offset, value as u32),
            (offset, 2) => self.write_at(object, offset, value as u16),
            (offset, _) => self.write_at(object, offset, value as u8),
        }
    }

    /// Copies `count` elements between arrays of the same kind, as if through a temporary array.
    #[inline]
    pub fn copy(&self, from: Obj<'_>, from_index: usize, to: Obj<'_>, to_index: usize, count: usize) {
        let (layout, other) = (self.heap.layout_of(from.0), self.heap.layout_of(to.0));
        let kind = |layout: Layout| (layout.element_bytes(), layout.is_reference_array());
        assert!(kind(layout) == kind(other), "the arrays hold different kinds of element");
        let offset = |array, index: usize| {
            let end = index.saturating_add(count);
            if end > self.length(array) {
                no_such("element", end.saturating_sub(1), self, array);
            }
            layout.base_bytes() + index * layout.element_bytes()
        };
        let (from_offset, to_offset) = (offset(from, from_index), offset(to, to_index));
        if layout.is_reference_array() {
            self.copy_references_at(from, from_offset, to, to_offset, count);
        } else {
            let bytes = count * layout.element_bytes();
            self.heap.memory().copy(from.0.address() + from_offset, to.0.address() + to_offset, bytes);
        }
    }
}
