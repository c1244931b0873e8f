//! The elements of primitive arrays, as slices.
//!
//! Another Java thread may write them meanwhile, which Java allows, and which leaves their values unspecified.

use bytemuck::Pod;
use gclab_core::{Mutator, Obj, elements_offset};

use super::{INDEX_OUT_OF_BOUNDS, Ref, Result, Thread};

/// Whether an array of any type has `count` elements from `start`. A negative number counts as too large.
#[inline(always)]
pub fn has_range(m: &Mutator, array: Obj<'_>, start: i32, count: i32) -> bool {
    start as u32 as usize + count as u32 as usize <= m.heap().length(array.raw())
}

/// `count` elements of an array of `T` from `start`, unless they are out of bounds. With an array of another type they
/// are still in the heap.
#[inline(always)]
fn locate<T>(m: &Mutator, array: Obj<'_>, start: i32, count: i32) -> Option<*mut [T]> {
    has_range(m, array, start, count).then(|| {
        let (start, count) = (start as u32 as usize, count as u32 as usize);
        let first = array.raw().address() + elements_offset(size_of::<T>()) + start * size_of::<T>();
        std::ptr::slice_from_raw_parts_mut(
            m.heap().memory().pointer(first, count * size_of::<T>()).cast(),
            count,
        )
    })
}

/// Some elements of an array, if it has them.
#[inline(always)]
pub fn view<'m, T: Pod>(m: &'m Mutator, array: Obj<'_>, start: i32, count: i32) -> Option<&'m [T]> {
    // SAFETY: the elements are aligned and in the heap, and stay in place while the mutator is borrowed.
    locate(m, array, start, count).map(|elements| unsafe { &*elements })
}

/// The bytes at an offset in a primitive array, if it has them.
#[inline(always)]
pub fn bytes_at<'m>(m: &'m Mutator, array: Obj<'_>, offset: usize, count: usize) -> Option<&'m [u8]> {
    let (heap, array) = (m.heap(), array.raw());
    let layout = heap.layout_of(array);
    let fits = layout.is_array()
        && !layout.is_reference_array()
        && offset.checked_add(count)? <= heap.size_of(array);
    // SAFETY: the bytes are in the heap, and stay in place while the mutator is borrowed.
    fits.then(|| unsafe {
        std::slice::from_raw_parts(heap.memory().pointer(array.address() + offset, count), count)
    })
}

/// Writes some elements of an array, if it has them. No [`view`] of the same array may be in use.
#[inline(always)]
pub fn change<T: Pod, R>(
    m: &Mutator,
    array: Obj<'_>,
    start: i32,
    count: i32,
    write: impl FnOnce(&mut [T]) -> R,
) -> Option<R> {
    // SAFETY: as for `view`, and the callers make sure that this is the only slice of the array.
    locate(m, array, start, count).map(|elements| write(unsafe { &mut *elements }))
}

/// Copies elements, which may overlap, if both arrays have them.
#[inline(always)]
pub fn copy<T: Pod>(m: &Mutator, [from, to]: [(Obj<'_>, i32); 2], count: i32) -> Option<()> {
    let (source, target) = (locate::<T>(m, from.0, from.1, count)?, locate::<T>(m, to.0, to.1, count)?);
    // SAFETY: both ranges are in the heap, and have that length.
    unsafe { source.cast::<T>().copy_to(target.cast(), source.len()) };
    Some(())
}

/// The index of the first byte in which two slices differ, within the shorter.
#[inline(always)]
pub fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    fn equal_prefix<const N: usize>(a: &[u8], b: &[u8]) -> usize {
        N * a.as_chunks::<N>().0.iter().zip(b.as_chunks::<N>().0).take_while(|(a, b)| a == b).count()
    }
    if a.first()? != b.first()? {
        return Some(0);
    }
    // A comparison this long is the C library's, which has wider vectors.
    let mut same = equal_prefix::<1024>(a, b);
    same += equal_prefix::<32>(&a[same..], &b[same..]);
    same += equal_prefix::<8>(&a[same..], &b[same..]);
    a[same..].iter().zip(&b[same..]).position(|(a, b)| a != b).map(|at| same + at)
}

impl Thread {
    /// What was done with an array's elements, or else an exception for their not being there.
    #[inline(always)]
    pub fn in_bounds<T>(&mut self, done: Option<T>) -> Result<T> {
        done.ok_or_else(|| self.throw(INDEX_OUT_OF_BOUNDS, None))
    }

    /// Throws unless an array has `count` elements from `start`.
    pub fn check_range(&mut self, array: Ref, start: i32, count: i32) -> Result<()> {
        self.in_bounds(has_range(self, self.get(&array), start, count).then_some(()))
    }

    /// Shows `visit` a range of a byte array, in pieces of whole blocks. It polls between them.
    pub fn visit_bytes(
        &mut self,
        array: Ref,
        start: i32,
        count: i32,
        mut visit: impl FnMut(&[u8]),
    ) -> Result<()> {
        self.check_range(array, start, count)?;
        self.in_pieces(count as usize, 1, false, |m, piece| {
            visit(
                view(m, m.get(&array), start + piece.start as i32, piece.len() as i32)
                    .expect("it was checked"),
            );
        });
        Ok(())
    }
}
