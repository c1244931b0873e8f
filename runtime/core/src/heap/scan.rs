//! Finding the reference fields of an object.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Address, Heap, Layout, ObjRef, REFERENT_OFFSET, SlotBits, Span, WORD, Width, Window};

impl<W: Width> Heap<'_, W> {
    /// Calls `visit` with the offsets of the fields that `mask`, part or all of a [`Layout::mask`], names.
    #[inline(always)]
    pub fn for_each_masked_offset(self, mut mask: u64, mut visit: impl FnMut(usize)) {
        // Stepping and testing, unlike counting zeroes, lets the processor guess the slots and load them
        // before it has the layout.
        let mut offset = WORD;
        while mask != 0 {
            if mask & 1 != 0 {
                visit(offset);
            }
            offset += self.width.bytes();
            mask >>= 1;
        }
    }

    /// Calls `visit` with those fields of `object`.
    #[inline(always)]
    pub fn for_each_masked_slot(self, object: ObjRef, mask: u64, mut visit: impl FnMut(Address)) {
        self.for_each_masked_offset(
            mask,
            #[inline(always)]
            |offset| visit(object.address() + offset),
        );
    }

    /// The elements of a reference array.
    #[inline(always)]
    pub fn elements(self, array: ObjRef) -> Span {
        Span::sized(array.address() + self.width.elements_offset(), self.length(array) * self.width.bytes())
    }

    /// The slots in a span of array elements.
    #[inline(always)]
    pub fn slots_in(self, elements: Span) -> impl DoubleEndedIterator<Item = Address> {
        let bytes = self.width.bytes();
        (0..elements.len() / bytes).map(move |index| elements.start + index * bytes)
    }

    /// A span of array elements in parts of at most a cache line, without the lines that hold only nulls. A line of
    /// those takes one branch, so a sparse array costs little more than reading it.
    #[inline(always)]
    pub fn occupied_parts(self, elements: Span) -> impl DoubleEndedIterator<Item = Span> {
        const LINE: usize = Window::BYTES;
        let lines = elements.start.offset() / LINE..elements.end.offset().div_ceil(LINE);
        lines.map(|line| Span::sized(Address::new(line * LINE), LINE)).filter_map(
            #[inline(always)]
            move |line| {
                let (window, mut bits) = (self.memory.window(line.start.word()), 0);
                for word in 0..LINE / WORD {
                    bits |= window.cell::<AtomicU64>(word * WORD).load(Relaxed);
                }
                (bits != 0).then(|| line.intersect(elements))
            },
        )
    }

    /// Calls `visit` with the slots of the [`occupied_parts`](Self::occupied_parts): all that are not null, and some
    /// that are.
    #[inline(always)]
    pub fn for_each_element(self, elements: Span, mut visit: impl FnMut(Address)) {
        for part in self.occupied_parts(elements) {
            for slot in self.slots_in(part) {
                visit(slot);
            }
        }
    }

    /// Where `N` adjacent slots point, with address 0 for null. They are read with a few vector moves, so no
    /// mutator may be running.
    #[inline(always)]
    pub fn targets<const N: usize>(self, first: Address) -> [Address; N] {
        let address = |bits: u64| Address::new((bits as usize).wrapping_mul(WORD));
        if self.width.bytes() == 4 {
            let mut slots = [[0; 4]; N];
            self.memory.read_bytes(first, slots.as_flattened_mut());
            slots.map(|slot| address(u32::from_ne_bytes(slot).into()))
        } else {
            let mut slots = [[0; 8]; N];
            self.memory.read_bytes(first, slots.as_flattened_mut());
            slots.map(|slot| address(u64::from_ne_bytes(slot) & !SlotBits::COLOURS))
        }
    }

    /// Where a reference object holds its referent.
    #[inline(always)]
    pub fn referent_slot(self, reference: ObjRef) -> Address {
        reference.address() + REFERENT_OFFSET
    }

    /// Calls `visit` with each strong reference field, in address order. A tracer hands an object that
    /// [is a reference](Layout::is_reference) to [`World::process_references`](crate::World::process_references)
    /// instead of following its referent. An array's null elements may be left out.
    #[inline(always)]
    pub fn for_each_strong_slot(self, object: ObjRef, layout: Layout, mut visit: impl FnMut(Address)) {
        self.for_each_masked_slot(object, layout.mask(), &mut visit);
        if layout.is_reference_array() {
            self.for_each_element(self.elements(object), visit);
        } else if layout.has_far_references() {
            for &offset in &*self.storage.shapes.far_references(self.header(object).shape()) {
                visit(object.address() + offset as usize);
            }
        }
    }

    /// Calls `visit` with each reference field, the referent included, in address order.
    #[inline(always)]
    pub fn for_each_slot(self, object: ObjRef, layout: Layout, mut visit: impl FnMut(Address)) {
        if layout.is_reference() {
            visit(self.referent_slot(object));
        }
        self.for_each_strong_slot(object, layout, visit);
    }

    /// Like [`for_each_slot`](Self::for_each_slot), for the fields within a span of whole words. An
    /// array costs only the part that the span covers.
    #[inline(always)]
    pub fn for_each_slot_within(
        self,
        object: ObjRef,
        layout: Layout,
        span: Span,
        mut visit: impl FnMut(Address),
    ) {
        if layout.is_reference_array() {
            self.for_each_element(self.elements(object).intersect(span), visit);
        } else {
            self.for_each_slot(object, layout, |slot| {
                if span.contains(slot) {
                    visit(slot);
                }
            });
        }
    }
}
