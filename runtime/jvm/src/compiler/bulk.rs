//! Loops of the JDK over primitive arrays, which Rust vectorises.
//!
//! Each takes the Java method's arguments, with no array null. Where that method would throw, it changes
//! nothing and returns [`REFUSED`], and the interpreter runs the method instead. So it is if the work would hold up a
//! pause, except that a copy or a fill returns [`DEFERRED`], and compiled code then has it [finished](finish) between polls.

use bytemuck::Pod;
use gclab_classfile::bytecode::Element;
use gclab_core::{Mutator, ObjRef, platform};
use gclab_jit::CompiledFrame;

use super::helpers::present;
use crate::natives::{Copying, check_arraycopy, copy_casting};
use crate::thread::elements::{self, first_difference};
use crate::thread::{Deferred, Thread, element_offset};

/// No method here has this result.
pub(super) const REFUSED: i32 = i32::MIN;
/// Nor this one.
pub(super) const DEFERRED: i32 = REFUSED + 1;

/// The most elements that are sorted at once, which takes some tens of microseconds.
const MOST_SORTED: i32 = 4096;

/// Some elements of an array, unless they are out of bounds or would take too long.
#[inline(always)]
fn view<T: Pod>(t: &Thread, array: u64, start: i32, count: i32) -> Option<&[T]> {
    elements::view(t, present(t, array), start, count).filter(|found| size_of_val(*found) <= Mutator::PIECE)
}

/// What `search` finds among some bytes of an array, or else `otherwise`. It refuses if that takes more than one piece.
#[inline(always)]
fn search(
    t: &Thread,
    (array, start, count): (u64, i32, i32),
    otherwise: i32,
    search: impl FnOnce(&[u8]) -> Option<i32>,
) -> i32 {
    let Some(all) = elements::view::<u8>(t, present(t, array), start, count) else { return REFUSED };
    let piece = &all[..all.len().min(Mutator::PIECE)];
    search(piece).unwrap_or(if piece.len() == all.len() { otherwise } else { REFUSED })
}

/// Writes some UTF-16 units of an array of characters, or of bytes.
fn write_units(
    t: &Thread,
    array: u64,
    start: i32,
    count: i32,
    change: impl FnOnce(&mut [u16]),
) -> Option<()> {
    if element_bytes(t, present(t, array).raw()) == 2 {
        return write(t, array, start, count, change);
    }
    write(t, array, start.checked_mul(2)?, count.checked_mul(2)?, |bytes: &mut [u8]| {
        change(bytemuck::cast_slice_mut(bytes))
    })
}

/// Some UTF-16 units of an array of characters, or of bytes.
fn units(t: &Thread, array: u64, start: i32, count: i32) -> Option<&[u16]> {
    if element_bytes(t, present(t, array).raw()) == 2 {
        return view(t, array, start, count);
    }
    view::<u8>(t, array, start.checked_mul(2)?, count.checked_mul(2)?).map(bytemuck::cast_slice)
}

#[inline(always)]
fn write<T: Pod>(
    t: &Mutator,
    array: u64,
    start: i32,
    count: i32,
    change: impl FnOnce(&mut [T]),
) -> Option<()> {
    elements::change(t, t.adopt(ObjRef::decode(array)?), start, count, change)
}

#[inline(always)]
fn length(t: &Thread, array: u64) -> i32 {
    ObjRef::decode(array).map_or(0, |array| t.heap().length(array) as i32)
}

#[inline(always)]
fn bytes(t: &Thread, array: u64) -> Option<&[u8]> {
    view(t, array, 0, length(t, array))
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
    if length(t, a) != length(t, b) {
        return 0;
    }
    bytes(t, a).zip(bytes(t, b)).map_or(REFUSED, |(a, b)| first_difference(a, b).is_none().into())
}

/// `StringLatin1.indexOf`, of a string.
pub(super) extern "C" fn find(t: &mut Thread, text: u64, end: i32, word: u64, count: i32, from: i32) -> i32 {
    /// A shorter text does not repay setting up a search.
    const SHORT: usize = 16;
    let Some(word @ [first, ..]) = view::<u8>(t, word, 0, count) else { return REFUSED };
    search(t, (text, from, end.saturating_sub(from)), -1, |text| {
        let found = if text.len() < SHORT {
            text.windows(word.len()).position(|window| window[0] == *first && window.iter().eq(word))
        } else {
            memchr::memmem::find(text, word)
        };
        found.map(|at| from + at as i32)
    })
}

/// The hash of arrays and strings, continued from `hash` over some elements. The result is that of a `long`, so that no
/// hash looks like a refusal.
pub(super) extern "C" fn hash<T: Pod + Into<i32>>(
    t: &mut Thread,
    array: u64,
    from: i32,
    count: i32,
    hash: i32,
) -> i64 {
    let Some(elements) = view::<T>(t, array, from, count) else { return -1 };
    const LANES: usize = 32;
    let hash = if elements.len() < 4 * LANES {
        hash_runs::<T, 4>(hash, elements)
    } else {
        platform::with_bit_instructions(
            #[inline(always)]
            || hash_runs::<T, LANES>(hash, elements),
        )
    };
    (hash as u32).into()
}

/// The lanes of the sum are independent of one another, so they fit in vectors.
#[inline(always)]
fn hash_runs<T: Pod + Into<i32>, const N: usize>(hash: i32, elements: &[T]) -> i32 {
    let step = |factor: i32| move |hash: i32, element: i32| hash.wrapping_mul(factor).wrapping_add(element);
    let (runs, rest) = elements.as_chunks::<N>();
    let mut lanes = [0; N];
    lanes[N - 1] = hash;
    for run in runs {
        lanes = std::array::from_fn(|lane| step(31i32.wrapping_pow(N as u32))(lanes[lane], run[lane].into()));
    }
    let weighted =
        lanes.iter().rev().zip(0..).map(|(lane, power)| lane.wrapping_mul(31i32.wrapping_pow(power)));
    let hash = if runs.is_empty() { hash } else { weighted.fold(0, i32::wrapping_add) };
    rest.iter().map(|&element| element.into()).fold(hash, step(31))
}

/// `ArraysSupport.vectorizedMismatch`, of two arrays.
pub(super) extern "C" fn mismatch(
    t: &mut Thread,
    a: u64,
    a_offset: usize,
    b: u64,
    b_offset: usize,
    count: i32,
    scale: i32,
) -> i32 {
    let bytes = |array: u64, offset| {
        elements::bytes_at(t, t.adopt(ObjRef::decode(array)?), offset, (count as usize) << scale)
    };
    let both = bytes(a, a_offset).zip(bytes(b, b_offset)).filter(|(a, _)| a.len() <= Mutator::PIECE);
    both.map_or(REFUSED, |(a, b)| first_difference(a, b).map_or(!0, |at| (at >> scale) as i32))
}

/// `DualPivotQuicksort.sort`, of a range.
pub(super) extern "C" fn sort<T: Pod + Ord>(t: &mut Thread, array: u64, from: i32, to: i32) -> i32 {
    let count = Some(to.saturating_sub(from)).filter(|&count| count <= MOST_SORTED);
    // Another thread's stores could make the order seem inconsistent, at which Rust's sort may panic.
    let sort_copy = |elements: &mut [T]| {
        let mut copy = elements.to_vec();
        copy.sort_unstable();
        elements.copy_from_slice(&copy);
    };
    count.and_then(|count| write(t, array, from, count, sort_copy)).map_or(REFUSED, |()| 0)
}

/// `System.arraycopy`, where both arrays are known to be of one primitive type.
pub(super) extern "C" fn copy_numbers<T: Pod>(
    t: &mut Thread,
    from: u64,
    from_index: i32,
    to: u64,
    to_index: i32,
    count: i32,
) -> i32 {
    if count as usize > Mutator::PIECE / size_of::<T>() {
        return arraycopy(t, from, from_index, to, to_index, count);
    }
    elements::copy::<T>(t, [(present(t, from), from_index), (present(t, to), to_index)], count)
        .map_or(REFUSED, |()| 0)
}

/// `System.arraycopy`, where both arrays are known to be of one class that holds references.
pub(super) extern "C" fn copy_references(
    t: &mut Thread,
    from: u64,
    from_index: i32,
    to: u64,
    to_index: i32,
    count: i32,
) -> i32 {
    let fits = |array: u64, index: i32| index >= 0 && index <= length(t, array) - count;
    if count as usize > Mutator::PIECE / size_of::<u64>() || !fits(from, from_index) || !fits(to, to_index) {
        return arraycopy(t, from, from_index, to, to_index, count);
    }
    let offset = |index: i32| element_offset(Element::Reference, index as usize);
    t.copy_references_at(
        present(t, from),
        offset(from_index),
        present(t, to),
        offset(to_index),
        count as usize,
    );
    0
}

/// `StringLatin1.indexOfChar`.
pub(super) extern "C" fn index_of(t: &mut Thread, array: u64, character: i32, from: i32, end: i32) -> i32 {
    let Ok(byte) = u8::try_from(character) else { return -1 };
    search(t, (array, from, end.saturating_sub(from)), -1, |text| {
        memchr::memchr(byte, text).map(|at| from + at as i32)
    })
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
    write_units(t, to, to_index, count, widen).map_or(REFUSED, |()| 0)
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
    let Some(source) = units(t, from, from_index, count).filter(|_| from != to) else { return REFUSED };
    let mut all = 0;
    let narrow = |target: &mut [u8]| {
        target.iter_mut().zip(source).for_each(|(byte, &unit)| (*byte, all) = (unit as u8, all | unit))
    };
    let fitting = || source.iter().take_while(|&&unit| unit <= 0xff).count() as i32;
    write(t, to, to_index, count, narrow).map_or(REFUSED, |()| if all <= 0xff { count } else { fitting() })
}
