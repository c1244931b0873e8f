//! Bounds-checked access to a heap's raw memory. A stray address is a panic, never a wild access, so
//! collectors need no `unsafe`.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

use super::{Address, Atomics, Span, WORD};
use crate::platform::{self, CACHE_LINE};

/// A number that the heap can hold.
pub trait Scalar: Copy {
    /// The atomic integer of the same size.
    type Cell: Atomics;
    /// Reads a cell.
    fn load(cell: &Self::Cell, order: Ordering) -> Self;
    /// Writes a cell.
    fn store(self, cell: &Self::Cell, order: Ordering);
    /// Writes a cell if it holds `expected`, sequentially consistent; returns what it held.
    fn compare_exchange(self, cell: &Self::Cell, expected: Self) -> Self;
}

macro_rules! scalars {
    ($($cell:ty: $($scalar:ty),*;)*) => {$($(
        impl Scalar for $scalar {
            type Cell = $cell;
            #[inline(always)]
            fn load(cell: &$cell, order: Ordering) -> Self {
                cell.load(order) as Self
            }
            #[inline(always)]
            fn store(self, cell: &$cell, order: Ordering) {
                cell.store(self as _, order);
            }
            #[inline(always)]
            fn compare_exchange(self, cell: &$cell, expected: Self) -> Self {
                let (Ok(held) | Err(held)) =
                    cell.compare_exchange(expected as _, self as _, Ordering::SeqCst, Ordering::SeqCst);
                held as Self
            }
        }
    )*)*};
}
scalars!(AtomicU8: u8, i8; AtomicU16: u16, i16; AtomicU32: u32, i32; AtomicU64: u64, i64;);

/// A view of a heap's memory.
///
/// # Races
///
/// The bulk operations here and on [`Window`] are plain accesses, like `memmove`, and cells of different sizes may
/// overlap. If another thread uses the same bytes meanwhile, Rust's memory model does not define the result, and the
/// types do not prevent that. Java programs may race on arrays, and an evacuation reads past the end of a small
/// object, so gclab relies on what x86-64 does: such a race gives some mixture of the bytes, and touches no others.
#[derive(Clone, Copy)]
pub struct Memory<'h>(pub(super) &'h [AtomicU64]);

#[cold]
#[inline(never)]
fn outside(address: Address) -> ! {
    panic!("address {address:?} lies outside the heap")
}

impl<'h> Memory<'h> {
    /// The word with this number.
    #[inline(always)]
    pub fn word(self, number: usize) -> &'h AtomicU64 {
        self.0.get(number).unwrap_or_else(|| outside(Address::new(number.wrapping_mul(WORD))))
    }

    /// The atomic at `address`, which must be aligned to its size.
    #[inline(always)]
    pub fn cell<A: Atomics>(self, address: Address) -> &'h A {
        const { assert!(size_of::<A>() <= WORD && size_of::<A>().is_power_of_two()) };
        debug_assert!(address.offset().is_multiple_of(size_of::<A>()), "{address:?} is misaligned");
        if address.offset() >= size_of_val(self.0) {
            outside(address);
        }
        // SAFETY: the rounded address is aligned and within one word of the heap, and `Atomics` makes any
        // content valid.
        unsafe { &*self.0.as_ptr().byte_add(address.align_down(size_of::<A>()).offset()).cast() }
    }

    /// The atomics in `span`, whose ends must be aligned to their size.
    #[inline(always)]
    pub fn cells<A: Atomics>(self, span: Span) -> &'h [A] {
        const { assert!(size_of::<A>() <= WORD && size_of::<A>().is_power_of_two()) };
        let first = self.pointer(span.start.align_down(size_of::<A>()), span.len());
        // SAFETY: `pointer` checked the range, which starts aligned, and `Atomics` makes any content valid.
        unsafe { std::slice::from_raw_parts(first.cast(), span.len() / size_of::<A>()) }
    }

    /// Reads a number, with no ordering.
    #[inline(always)]
    pub fn read<T: Scalar>(self, address: Address) -> T {
        T::load(self.cell(address), Ordering::Relaxed)
    }

    /// Writes a number, with no ordering.
    #[inline(always)]
    pub fn write<T: Scalar>(self, address: Address, value: T) {
        value.store(self.cell(address), Ordering::Relaxed);
    }

    /// A pointer to `bytes` bytes at `address`, valid while the heap lives.
    #[inline(always)]
    pub fn pointer(self, address: Address, bytes: usize) -> *mut u8 {
        if address.offset().checked_add(bytes).is_none_or(|end| end > size_of_val(self.0)) {
            outside(address);
        }
        self.0.as_ptr().cast::<u8>().cast_mut().wrapping_add(address.offset())
    }

    /// Sets every byte of `span`.
    #[inline]
    pub fn fill(self, span: Span, byte: u8) {
        // SAFETY: `pointer` checked the range, and the heap is made of atomics, so it is writable.
        unsafe { self.pointer(span.start, span.len()).write_bytes(byte, span.len()) }
    }

    /// Copies `bytes` bytes. The ranges may overlap. A constant count compiles to a few vector moves.
    #[inline(always)]
    pub fn copy(self, from: Address, to: Address, bytes: usize) {
        // SAFETY: `pointer` checked both ranges, and `ptr::copy` allows them to overlap.
        unsafe { std::ptr::copy(self.pointer(from, bytes), self.pointer(to, bytes), bytes) }
    }

    /// Like [`copy`](Self::copy), for bytes that will not be read soon. A long copy over a long way bypasses the
    /// caches, which halves its traffic to memory.
    #[inline]
    pub fn relocate(self, from: Address, to: Address, bytes: usize) {
        /// The fence that ends a shorter copy costs more than is saved.
        const LEAST_BYTES: usize = 3 << 10;
        /// A nearer destination has probably just been read.
        const LEAST_DISTANCE: usize = 1 << 20;
        if bytes < LEAST_BYTES || from.offset().abs_diff(to.offset()) < bytes.max(LEAST_DISTANCE) {
            return self.copy(from, to, bytes);
        }
        let head = to.align_up(CACHE_LINE) - to;
        let body = (bytes - head) / CACHE_LINE * CACHE_LINE;
        let [source, target] = [from, to].map(|start| self.pointer(start + head, body));
        // SAFETY: `pointer` checked both ranges, they lie further apart than they are long, and the heap
        // starts on a page.
        unsafe { platform::stream_lines(source, target, body / CACHE_LINE) };
        self.copy(from, to, head);
        self.copy(from + head + body, to + head + body, bytes - head - body);
    }

    /// The [`Window::BYTES`] bytes from the word with this number on.
    #[inline(always)]
    pub fn window(self, number: usize) -> Window<'h> {
        let words = self.0.get(number..number.wrapping_add(Window::WORDS)).and_then(<[_]>::first_chunk);
        Window(words.unwrap_or_else(|| outside(Address::new(number.wrapping_mul(WORD)))))
    }

    /// Copies bytes out of the heap.
    #[inline]
    pub fn read_bytes(self, from: Address, into: &mut [u8]) {
        // SAFETY: `pointer` checked the source, and no `&mut` slice lies in the heap.
        unsafe { into.as_mut_ptr().copy_from_nonoverlapping(self.pointer(from, into.len()), into.len()) }
    }

    /// Copies bytes into the heap.
    #[inline]
    pub fn write_bytes(self, to: Address, bytes: &[u8]) {
        // SAFETY: `pointer` checked the destination, and no `&[u8]` lies in the heap.
        unsafe { self.pointer(to, bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    /// Starts to fetch the cache line of `address`, which may be any value.
    #[inline(always)]
    pub fn prefetch(self, address: Address) {
        platform::prefetch(self.0.as_ptr().wrapping_byte_add(address.offset()));
    }
}

/// The memory of a small object, and whatever follows it. Its bounds have been checked once for all accesses.
#[derive(Clone, Copy)]
pub struct Window<'h>(&'h [AtomicU64; Window::WORDS]);

impl<'h> Window<'h> {
    /// The size of a window.
    pub const BYTES: usize = 64;
    const WORDS: usize = Self::BYTES / WORD;

    /// The atomic at `offset`, which is taken modulo the window's size and rounded down to its own.
    #[inline(always)]
    pub fn cell<A: Atomics>(self, offset: usize) -> &'h A {
        const { assert!(size_of::<A>() <= WORD && size_of::<A>().is_power_of_two()) };
        debug_assert!(offset < Self::BYTES && offset.is_multiple_of(size_of::<A>()), "offset {offset}");
        // SAFETY: the masked offset is aligned and within the window, and `Atomics` makes any content valid.
        unsafe { &*self.0.as_ptr().byte_add(offset & (Self::BYTES - size_of::<A>())).cast() }
    }

    /// Copies the first `bytes` bytes or more, with a few vector moves. The windows may overlap.
    #[inline(always)]
    pub fn copy_to(self, to: Self, bytes: usize) {
        if bytes <= Self::BYTES / 2 {
            self.copy_words::<{ Window::WORDS / 2 }>(to)
        } else {
            self.copy_words::<{ Window::WORDS }>(to)
        }
    }

    #[inline(always)]
    fn copy_words<const N: usize>(self, to: Self) {
        const { assert!(N <= Window::WORDS) };
        // SAFETY: each window has `N` aligned words, and is made of atomics, so it is writable.
        unsafe {
            to.0.as_ptr().cast::<[u64; N]>().cast_mut().write(self.0.as_ptr().cast::<[u64; N]>().read())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relocating_copies_just_what_copying_does() {
        let (mut heap, far) = (memmap2::MmapMut::map_anon(4 << 20).unwrap(), 2 << 20);
        // SAFETY: the mapping is aligned, writable and zeroed, outlives the slice, and is used through nothing else.
        let memory =
            Memory(unsafe { std::slice::from_raw_parts(heap.as_mut_ptr().cast(), heap.len() / WORD) });
        let words = || memory.0.iter().map(|word| word.load(Ordering::Relaxed)).collect::<Vec<_>>();
        for (from, to) in [(far + 8, 0), (far, 56), (24, far + 8), (4096, 8)] {
            for bytes in [8, 3064, 3072, 3080, 70_000] {
                (0..).zip(memory.0).for_each(|(number, word)| word.store(number, Ordering::Relaxed));
                let mut expected = words();
                expected.copy_within(from / WORD..(from + bytes) / WORD, to / WORD);
                memory.relocate(Address::new(from), Address::new(to), bytes);
                assert!(words() == expected, "{bytes} bytes from {from} to {to}");
            }
        }
    }
}
