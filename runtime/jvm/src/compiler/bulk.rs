//! Loops of the JDK over primitive arrays, which Rust vectorises.
//!
//! Each takes the Java method's arguments, with no array null. Where that method would throw, it changes
//! nothing and returns [`REFUSED`], and the interpreter runs the method instead.

use gclab_core::{ObjRef, elements_offset};

use crate::thread::Thread;

/// No method here has this result.
pub(super) const REFUSED: i32 = i32::MIN;

/// `count` elements of an array from `start`, taken as `T`s whatever its own type, unless they are out of bounds.
///
/// Another Java thread may write them meanwhile, which Java allows, and which leaves their values unspecified.
fn elements<T>(t: &Thread, array: u64, start: i32, count: i32) -> Option<*mut [T]> {
    let (heap, array) = (t.heap(), ObjRef::decode(array)?);
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    let fits = (start + count) * size_of::<T>() <= heap.length(array) * heap.layout_of(array).element_bytes();
    let first = array.address() + elements_offset(size_of::<T>()) + start * size_of::<T>();
    fits.then(|| {
        std::ptr::slice_from_raw_parts_mut(heap.memory().pointer(first, count * size_of::<T>()).cast(), count)
    })
}

fn view<T>(t: &Thread, array: u64, start: i32, count: i32) -> Option<&[T]> {
    // SAFETY: the elements are aligned and in the heap, and stay in place while the thread is borrowed.
    elements(t, array, start, count).map(|elements| unsafe { &*elements })
}

/// Writes `count` elements. No [`view`] of the same array may exist.
fn write<T>(t: &Thread, array: u64, start: i32, count: i32, change: impl FnOnce(&mut [T])) -> Option<()> {
    // SAFETY: as for `view`, and the callers make sure that this is the only slice of the array.
    elements(t, array, start, count).map(|elements| change(unsafe { &mut *elements }))
}

fn length(t: &Thread, array: u64) -> i32 {
    ObjRef::decode(array).map_or(0, |array| t.heap().length(array) as i32)
}

fn bytes(t: &Thread, array: u64) -> &[u8] {
    view(t, array, 0, length(t, array)).unwrap_or_default()
}

/// `Arrays.fill`, of a range.
pub(super) extern "C" fn fill(t: &mut Thread, array: u64, from: i32, to: i32, bits: u64) -> i32 {
    let count = to.saturating_sub(from);
    let filled = match ObjRef::decode(array).map(|array| t.heap().layout_of(array).element_bytes()) {
        Some(1) => write(t, array, from, count, |elements| elements.fill(bits as u8)),
        Some(2) => write(t, array, from, count, |elements| elements.fill(bits as u16)),
        Some(4) => write(t, array, from, count, |elements| elements.fill(bits as u32)),
        _ => write(t, array, from, count, |elements| elements.fill(bits)),
    };
    filled.map_or(REFUSED, |()| 0)
}

/// `StringLatin1.equals`.
pub(super) extern "C" fn equals(t: &mut Thread, a: u64, b: u64) -> i32 {
    (bytes(t, a) == bytes(t, b)).into()
}

/// `StringLatin1.indexOfChar`.
pub(super) extern "C" fn index_of(t: &mut Thread, array: u64, character: i32, from: i32, end: i32) -> i32 {
    let Some(searched) = view(t, array, from, end.saturating_sub(from)) else { return REFUSED };
    let found = u8::try_from(character).ok().and_then(|byte| memchr::memchr(byte, searched));
    found.map_or(-1, |at| from + at as i32)
}

/// `StringCoding.hasNegatives`.
pub(super) extern "C" fn has_negatives(t: &mut Thread, array: u64, from: i32, count: i32) -> i32 {
    view::<u8>(t, array, from, count).map_or(REFUSED, |bytes| (!bytes.is_ascii()).into())
}

/// `StringLatin1.inflate`.
pub(super) extern "C" fn inflate(
    t: &mut Thread,
    from: u64,
    from_index: i32,
    to: u64,
    to_index: i32,
    count: i32,
) -> i32 {
    let Some(source) = view::<u8>(t, from, from_index, count).filter(|_| from != to) else { return REFUSED };
    let widen =
        |target: &mut [u16]| target.iter_mut().zip(source).for_each(|(unit, &byte)| *unit = byte.into());
    write(t, to, to_index, count, widen).map_or(REFUSED, |()| 0)
}

/// `StringUTF16.compress`: the count if every unit fits in a byte, and otherwise 0.
pub(super) extern "C" fn compress(
    t: &mut Thread,
    from: u64,
    from_index: i32,
    to: u64,
    to_index: i32,
    count: i32,
) -> i32 {
    let Some(source) = view::<u16>(t, from, from_index, count).filter(|_| from != to) else { return REFUSED };
    let mut all = 0;
    let narrow = |target: &mut [u8]| {
        target.iter_mut().zip(source).for_each(|(byte, &unit)| (*byte, all) = (unit as u8, all | unit))
    };
    write(t, to, to_index, count, narrow).map_or(REFUSED, |()| if all <= 0xff { count } else { 0 })
}
