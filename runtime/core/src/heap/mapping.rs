//! Reserved address ranges whose pages appear, zeroed, when first touched.

use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize};

use memmap2::{Advice, MmapOptions, MmapRaw, UncheckedAdvice};

/// Bytes in a page.
pub const PAGE: usize = 4 << 10;
/// Bytes in a huge page.
pub const HUGE_PAGE: usize = 2 << 20;

/// A type made only of atomic integers.
///
/// # Safety
/// Every bit pattern must be a valid value, and every byte must be mutable through `&Self`.
pub unsafe trait Atomics: Sync {}

macro_rules! atomics {
    ($($atomic:ty),*) => {$(
        // SAFETY: an atomic integer has no invalid value and no byte outside its `UnsafeCell`.
        unsafe impl Atomics for $atomic {}
    )*};
}
atomics!(AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize);

/// A zero-initialised slice of atomics that costs memory only where it is touched: the heap itself,
/// card tables, mark bitmaps and the like.
pub struct SideTable<T: Atomics> {
    map: MmapRaw,
    /// Where the elements start in `map`.
    skip: usize,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Atomics> SideTable<T> {
    /// Reserves `len` zeroed elements.
    pub fn new(len: usize) -> io::Result<Self> {
        Self::aligned(len, PAGE)
    }

    /// Like [`new`](Self::new), for tables that are used densely: those that span huge pages get them.
    pub fn huge(len: usize) -> io::Result<Self> {
        if len.saturating_mul(size_of::<T>()) < 2 * HUGE_PAGE {
            return Self::new(len);
        }
        let table = Self::aligned(len, HUGE_PAGE)?;
        // The advice is a hint, which kernels built without huge pages refuse.
        let _ = table.map.advise(Advice::HugePage);
        Ok(table)
    }

    fn aligned(len: usize, alignment: usize) -> io::Result<Self> {
        let bytes = len.checked_mul(size_of::<T>()).and_then(|bytes| bytes.checked_add(alignment));
        let bytes = bytes.ok_or(io::ErrorKind::OutOfMemory)?;
        let map = MmapRaw::from(MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?);
        let skip = map.as_ptr().align_offset(alignment);
        Ok(Self { map, skip, len, elements: PhantomData })
    }

    /// Sets the elements in `range` to zero, faster than a loop of stores. No other thread should use
    /// them meanwhile.
    pub fn clear(&self, range: Range<usize>) {
        let elements = &self[range];
        // SAFETY: the slice is in bounds, and `Atomics` makes it writable and zero valid.
        unsafe { elements.as_ptr().cast_mut().write_bytes(0, elements.len()) }
    }

    /// The same memory as whole words, to scan many small elements at a time.
    #[inline]
    pub fn words(&self) -> &[AtomicU64] {
        let words = size_of_val::<[T]>(self).div_ceil(size_of::<u64>());
        // SAFETY: the table is page-aligned, and its mapping has at least a page to spare at the end.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), words) }
    }

    /// The whole pages of `range`, as an offset and length in `map`.
    fn pages_within(&self, range: Range<usize>) -> (usize, usize) {
        let first = (range.start * size_of::<T>()).next_multiple_of(PAGE);
        let end = (range.start * size_of::<T>() + size_of_val(&self[range])) / PAGE * PAGE;
        (self.skip + first, end.saturating_sub(first))
    }

    /// Backs the whole pages of `range` with memory now, so that a pause need not fault them in.
    pub fn populate(&self, range: Range<usize>) {
        if let (offset, bytes @ 1..) = self.pages_within(range) {
            // A refusal only means that the pages are faulted in on first use.
            let _ = self.map.advise_range(Advice::PopulateWrite, offset, bytes);
        }
    }

    /// Gives the whole pages of `range` back to the operating system. They read as zero afterwards.
    pub fn discard(&self, range: Range<usize>) {
        if let (offset, bytes @ 1..) = self.pages_within(range) {
            // SAFETY: this acts as a store of zeroes, which `Atomics` allows through a shared reference.
            unsafe { self.map.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, bytes) }
                .expect("the range lies in a private anonymous mapping");
        }
    }
}

impl<T: Atomics> Deref for SideTable<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping holds `len` aligned elements after `skip` for as long as `self` lives, and
        // `Atomics` makes any content valid.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(self.skip).cast(), self.len) }
    }
}

impl<T: Atomics> std::fmt::Debug for SideTable<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SideTable({} elements)", self.len)
    }
}
