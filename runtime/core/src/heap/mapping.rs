//! Reserved address ranges whose pages appear, zeroed, when first touched.

use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize, Ordering};

use memmap2::{Advice, MmapOptions, MmapRaw, UncheckedAdvice};

use crate::platform::{self, MappingLimits};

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

    /// Like [`new`](Self::new), for tables of which little is touched, such as stacks. They never get huge pages,
    /// even where the system hands those out unasked.
    pub fn sparse(len: usize) -> io::Result<Self> {
        let table = Self::new(len)?;
        // A kernel that refuses the advice has no huge pages.
        let _ = table.map.advise(Advice::NoHugePage);
        Ok(table)
    }

    fn aligned(len: usize, alignment: usize) -> io::Result<Self> {
        Self::mapped_by(len, alignment, |bytes| {
            MmapOptions::new().len(bytes).no_reserve_swap().map_anon().map(MmapRaw::from)
        })
    }

    fn mapped_by(len: usize, alignment: usize, map: fn(usize) -> io::Result<MmapRaw>) -> io::Result<Self> {
        let bytes = len.checked_mul(size_of::<T>()).and_then(|bytes| bytes.checked_add(alignment));
        let bytes = bytes.ok_or(io::ErrorKind::OutOfMemory)?;
        let map = map(bytes).map_err(|refusal| MappingLimits::get().explain(refusal, bytes))?;
        let skip = map.as_ptr().align_offset(alignment);
        Ok(Self { map, skip, len, elements: PhantomData })
    }

    /// Sets the elements in `range` to zero, faster than a loop of stores. It is a plain access: no other
    /// thread should use them meanwhile, as for the bulk operations of [`Memory`](super::Memory#races).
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

/// A [`SideTable`] that is filled from its start, and has room for far more than most programs use. `ulimit -d`
/// counts only the part that it has [grown to](Self::grow_to). The rest reads as zero, and a write there ends
/// the process.
pub struct GrowingTable<T: Atomics> {
    table: SideTable<T>,
    writable_bytes: AtomicUsize,
}

impl<T: Atomics> GrowingTable<T> {
    /// How many bytes become writable at a time.
    const STEP: usize = 1 << 20;

    /// Reserves `len` zeroed elements.
    pub fn new(len: usize) -> io::Result<Self> {
        let table = SideTable::mapped_by(len, PAGE, platform::map_read_only)?;
        let growing = Self { table, writable_bytes: AtomicUsize::new(0) };
        growing.make_writable(1).map(|()| growing)
    }

    /// Lets the first `len` elements be written. Like a `Vec`, it panics if the system has no more memory.
    pub fn grow_to(&self, len: usize) {
        self.make_writable(len * size_of::<T>()).unwrap_or_else(|error| panic!("{error}"));
    }

    fn make_writable(&self, bytes: usize) -> io::Result<()> {
        if bytes <= self.writable_bytes.load(Ordering::Acquire) {
            return Ok(());
        }
        let bytes = bytes.next_multiple_of(Self::STEP).min(self.table.map.len());
        // SAFETY: the range is the start of the table's own mapping. Threads that race here only repeat the work.
        unsafe { platform::make_writable(self.table.map.as_mut_ptr(), bytes) }
            .map_err(|refusal| MappingLimits::get().explain(refusal, Self::STEP))?;
        self.writable_bytes.fetch_max(bytes, Ordering::Release);
        Ok(())
    }
}

impl<T: Atomics> Deref for GrowingTable<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_growing_table_reads_as_zero_and_takes_writes_as_far_as_it_has_grown() {
        let table = GrowingTable::<AtomicU64>::new(1 << 20).unwrap();
        for index in [0, 1 << 17, 1 << 19, table.len() - 1] {
            assert_eq!(table[index].load(Ordering::Relaxed), 0);
            table.grow_to(index + 1);
            table[index].store(7, Ordering::Relaxed);
        }
        assert_eq!(table.iter().map(|element| element.load(Ordering::Relaxed)).sum::<u64>(), 28);
    }
}
