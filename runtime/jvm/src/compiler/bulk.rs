//! Loops of the JDK over primitive arrays, which Rust vectorises.
//!
//! Each takes the Java method's arguments, with no array null. Where that method would throw, it changes
//! nothing and returns [`REFUSED`], and the interpreter runs the method instead. A copy or a fill that
//! would hold up a pause returns [`DEFERRED`], and compiled code then has it [finished](finish) between polls.

use gclab_core::{Mutator, ObjRef, elements_offset};
use gclab_jit::CompiledFrame;

use super::helpers::present;
use crate::natives::{Copying, check_arraycopy, copy_casting};
use crate::thread::Deferred;
use crate::thread::Thread;

/// No method here has this result.
pub(super) const REFUSED: i32 = i32::MIN;
/// Nor this one.
pub(super) const DEFERRED: i32 = REFUSED + 1;

/// `count` elements of an array from `start`, taken as `T`s whatever its own type, unless they are out of bounds.
///
/// Another Java thread may write them meanwhile, which Java allows, and which leaves their values unspecified.
fn elements<T>(t: &Mutator, array: u64, start: i32, count: i32) -> Option<*mut [T]> {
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
fn write<T>(t: &Mutator, array: u64, start: i32, count: i32, change: impl FnOnce(&mut [T])) -> Option<()> {
    // SAFETY: as for `view`, and the callers make sure that this is the only slice of the array.
    elements(t, array, start, count).map(|elements| change(unsafe { &mut *elements }))
}

fn length(t: &Thread, array: u64) -> i32 {
    ObjRef::decode(array).map_or(0, |array| t.heap().length(array) as i32)
}

fn bytes(t: &Thread, array: u64) -> &[u8] {
    view(t, array, 0, length(t, array)).unwrap_or_default()
}

fn element_bytes(t: &Mutator, array: ObjRef) -> usize {
    t.heap().layout_of(array).element_bytes()
}

fn fill_now(t: &Mutator, array: ObjRef, from: i32, count: i32, bits: u64) -> Option<()> {
    let (bytes, array) = (element_bytes(t, array), ObjRef::encode(Some(array)));
    match bytes {
        1 => write(t, array, from, count, |elements| elements.fill(bits as u8)),
        2 => write(t, array, from, count, |elements| elements.fill(bits as u16)),
        4 => write(t, array, from, count, |elements| elements.fill(bits as u32)),
        _ => write(t, array, from, count, |elements| elements.fill(bits)),
    }
}

/// `Arrays.fill`, of a range.
pub(super) extern "C" fn fill(t: &mut Thread, array: u64, from: i32, to: i32, bits: u64) -> i32 {
    let (is_in_bounds, count) = (0 <= from && from <= to && to <= length(t, array), to.saturating_sub(from));
    let array = present(t, array).raw();
    if is_in_bounds && count as usize * element_bytes(t, array) > Mutator::PIECE {
        t.compiled.deferred =
            Some(Deferred::Fill { array, start: from as usize, count: count as usize, bits });
        return DEFERRED;
    }
    fill_now(t, array, from, count, bits).map_or(REFUSED, |()| 0)
}

/// `System.arraycopy`. It may have copied some elements when it refuses, which does no harm when they are copied again.
pub(super) extern "C" fn arraycopy(
    t: &mut Thread,
    from: u64,
    from_index: i32,
    to: u64,
    to_index: i32,
    count: i32,
) -> i32 {
    let (from, to) = (present(t, from), present(t, to));
    let Some(copying) = check_arraycopy(t, from, from_index, to, to_index, count) else { return REFUSED };
    let (from_index, to_index, count) = (from_index as usize, to_index as usize, count as usize);
    let is_short =
        count <= Mutator::PIECE / size_of::<u64>() || count * element_bytes(t, from.raw()) <= Mutator::PIECE;
    match copying {
        Copying::Plain if is_short => {
            t.copy(from, from_index, to, to_index, count);
            0
        }
        Copying::Plain => {
            t.compiled.deferred =
                Some(Deferred::Copy { from: from.raw(), from_index, to: to.raw(), to_index, count });
            DEFERRED
        }
        Copying::Casting if is_short && copy_casting(t, from, from_index, to, to_index, count) => 0,
        Copying::Casting => REFUSED,
    }
}

/// Does the work that has just been deferred.
pub(super) unsafe extern "C" fn finish(t: &mut Thread, frame: *mut CompiledFrame) {
    // SAFETY: it is the innermost frame, and at a site.
    unsafe { t.stack.set_top(frame.cast()) };
    t.scope(|t| match t.compiled.deferred.take().expect("work has been deferred") {
        Deferred::Fill { array, start, count, bits } => {
            let (bytes, array) = (element_bytes(t, array), t.stack.new_handle(array));
            t.in_pieces(count, bytes, false, |m, piece| {
                fill_now(m, m.get(&array).raw(), (start + piece.start) as i32, piece.len() as i32, bits);
            });
        }
        Deferred::Copy { from, from_index, to, to_index, count } => {
            let (from, to) = (t.stack.new_handle(from), t.stack.new_handle(to));
            t.copy_polling(&from, from_index, &to, to_index, count);
        }
    });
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

/// `StringCoding.countPositives`.
pub(super) extern "C" fn count_positives(t: &mut Thread, array: u64, from: i32, count: i32) -> i32 {
    let leading = |bytes: &[u8]| bytes.iter().take_while(|byte| byte.is_ascii()).count() as i32;
    view::<u8>(t, array, from, count)
        .map_or(REFUSED, |bytes| if bytes.is_ascii() { count } else { leading(bytes) })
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

/// `StringUTF16.compress`: how many units in a row fit in a byte. Older libraries give 0 unless all do, but
/// their callers only compare it with the count.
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
    let fitting = || source.iter().take_while(|&&unit| unit <= 0xff).count() as i32;
    write(t, to, to_index, count, narrow).map_or(REFUSED, |()| if all <= 0xff { count } else { fitting() })
}
