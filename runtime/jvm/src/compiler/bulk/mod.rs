//! Loops of the JDK over primitive arrays, which Rust vectorises.
//!
//! Each takes the Java method's arguments, with no array null. Where that method would throw, it changes
//! nothing and returns [`REFUSED`], and the interpreter runs the method instead. So it is if the work would hold up a
//! pause, except that a copy or a fill returns [`DEFERRED`], and compiled code then has it [finished](finish) between polls.

pub(super) mod text;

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
    units(t, array, start, count).filter(is_brief)
}

#[inline(always)]
fn is_brief<T>(elements: &&[T]) -> bool {
    size_of_val(*elements) <= Mutator::PIECE
}

/// Whether an array holds bytes that are to be taken as `T`s. The JDK keeps UTF-16 so.
#[inline(always)]
fn is_packed<T>(t: &Thread, array: u64) -> bool {
    size_of::<T>() == 2 && element_bytes(t, present(t, array).raw()) == 1
}

/// Some elements of an array, which may be [packed](is_packed), unless they are out of bounds.
#[inline(always)]
fn units<T: Pod>(t: &Thread, array: u64, start: i32, count: i32) -> Option<&[T]> {
    if !is_packed::<T>(t, array) {
        return elements::view(t, present(t, array), start, count);
    }
    elements::view::<u8>(t, present(t, array), start.checked_mul(2)?, count.checked_mul(2)?)
        .map(bytemuck::cast_slice)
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

/// The hash of arrays and strings, continued from `hash` over some elements. The result is that of a `long`, so that no
/// hash looks like a refusal.
pub(super) extern "C" fn hash<T: Pod + Into<i32>>(
    t: &mut Thread,
    array: u64,
    from: i32,
    count: i32,
    hash: i32,
) -> i64 {
    const LANES: usize = 32;
    let Some(elements) = view::<T>(t, array, from, count) else { return -1 };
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
    let fits = |array: u64, index: i32| elements::has_range(t, present(t, array), index, count);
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
