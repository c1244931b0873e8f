//! The loops for strings and character coding. A `Unit` is a `u8` for Latin-1, and a `u16` for UTF-16.

use bytemuck::Pod;
use gclab_core::Mutator;

use super::{REFUSED, is_packed, length, units, view, write};
use crate::thread::Thread;
use crate::thread::elements::first_difference;

/// The index of the first unit that passes `test`. Whole runs are tested at once, which Rust vectorises.
#[inline(always)]
fn position<Unit: Copy>(units: &[Unit], test: impl Fn(Unit) -> bool) -> Option<usize> {
    const RUN: usize = 32;
    let fails = |run: &&[Unit; RUN]| !run.iter().fold(false, |passes, &unit| passes | test(unit));
    let skipped = RUN * units.as_chunks().0.iter().take_while(fails).count();
    units[skipped..].iter().position(|&unit| test(unit)).map(|at| skipped + at)
}

/// The index at which `search` finds something in a range of a string, or else -1. It refuses if that takes more than one piece.
#[inline(always)]
fn search<Unit: Pod>(
    t: &Thread,
    (text, from, end): (u64, i32, i32),
    search: impl FnOnce(&[Unit]) -> Option<usize>,
) -> i32 {
    let Some(all) = units::<Unit>(t, text, from, end.saturating_sub(from)) else { return REFUSED };
    let piece = &all[..all.len().min(Mutator::PIECE / size_of::<Unit>())];
    search(piece).map_or(if piece.len() == all.len() { -1 } else { REFUSED }, |at| from + at as i32)
}

/// All of a string.
#[inline(always)]
fn whole<Unit: Pod>(t: &Thread, string: u64) -> Option<&[Unit]> {
    view(t, string, 0, length(t, string) / size_of::<Unit>() as i32)
}

/// Writes some UTF-16 units of an array of characters, or of bytes.
fn write_wide(t: &Thread, array: u64, start: i32, count: i32, change: impl FnOnce(&mut [u16])) -> Option<()> {
    if !is_packed::<u16>(t, array) {
        return write(t, array, start, count, change);
    }
    write(t, array, start.checked_mul(2)?, count.checked_mul(2)?, |bytes: &mut [u8]| {
        change(bytemuck::cast_slice_mut(bytes))
    })
}

/// `StringLatin1.equals`.
pub extern "C" fn equals(t: &mut Thread, a: u64, b: u64) -> i32 {
    if length(t, a) != length(t, b) {
        return 0;
    }
    whole(t, a).zip(whole(t, b)).map_or(REFUSED, |(a, b)| first_difference(a, b).is_none().into())
}

/// `compareTo`.
pub extern "C" fn compare<Unit: Pod + Into<i32>>(t: &mut Thread, a: u64, b: u64) -> i32 {
    let Some((a, b)) = whole::<Unit>(t, a).zip(whole::<Unit>(t, b)) else { return REFUSED };
    match first_difference(bytemuck::cast_slice(a), bytemuck::cast_slice(b)).map(|at| at / size_of::<Unit>())
    {
        Some(at) => a[at].into() - b[at].into(),
        None => a.len() as i32 - b.len() as i32,
    }
}

/// `StringLatin1.indexOfChar`.
pub extern "C" fn index_of_byte(t: &mut Thread, text: u64, character: i32, from: i32, end: i32) -> i32 {
    u8::try_from(character).map_or(-1, |byte| search(t, (text, from, end), |text| memchr::memchr(byte, text)))
}

/// `StringUTF16.indexOfChar`.
pub extern "C" fn index_of_wide(t: &mut Thread, text: u64, character: i32, from: i32, end: i32) -> i32 {
    u16::try_from(character)
        .map_or(-1, |wanted| search(t, (text, from, end), |text| position(text, |unit: u16| unit == wanted)))
}

/// `StringLatin1.indexOf`, of a string.
pub extern "C" fn find_bytes(t: &mut Thread, text: u64, end: i32, word: u64, count: i32, from: i32) -> i32 {
    /// A shorter text does not repay setting up a search.
    const SHORT: usize = 16;
    let Some(word @ [first, ..]) = view::<u8>(t, word, 0, count) else { return REFUSED };
    search(t, (text, from, end), |text| {
        if text.len() < SHORT {
            text.windows(word.len()).position(|window| window[0] == *first && window.iter().eq(word))
        } else {
            memchr::memmem::find(text, word)
        }
    })
}

/// `StringUTF16.indexOf`, of a string of either kind.
pub extern "C" fn find_wide<Unit: Pod + Into<u16>>(
    t: &mut Thread,
    text: u64,
    end: i32,
    word: u64,
    count: i32,
    from: i32,
) -> i32 {
    let Some(word @ [_, ..]) = view::<Unit>(t, word, 0, count) else { return REFUSED };
    let word: Vec<u16> = word.iter().map(|&unit| unit.into()).collect();
    search(t, (text, from, end), |text: &[u16]| {
        let (bytes, finder, mut start) = (
            bytemuck::cast_slice(text),
            memchr::memmem::Finder::new(bytemuck::cast_slice::<_, u8>(&word)),
            0,
        );
        // Bytes that match from the middle of a unit do not count.
        loop {
            start += finder.find(&bytes[start..])?;
            if start.is_multiple_of(2) {
                return Some(start / 2);
            }
            start += 1;
        }
    })
}

/// `StringCoding.hasNegatives`.
pub extern "C" fn has_negatives(t: &mut Thread, array: u64, from: i32, count: i32) -> i32 {
    view::<u8>(t, array, from, count).map_or(REFUSED, |bytes| (!bytes.is_ascii()).into())
}

/// `StringCoding.countPositives`.
pub extern "C" fn count_positives(t: &mut Thread, array: u64, from: i32, count: i32) -> i32 {
    let leading = |bytes| position(bytes, |byte: u8| !byte.is_ascii()).map_or(count, |at| at as i32);
    view::<u8>(t, array, from, count)
        .map_or(REFUSED, |bytes| if bytes.is_ascii() { count } else { leading(bytes) })
}

/// Copies units into UTF-16, as `StringLatin1.inflate` does.
pub extern "C" fn widen<Unit: Pod + Into<u16>>(
    t: &mut Thread,
    from: u64,
    from_index: i32,
    to: u64,
    to_index: i32,
    count: i32,
) -> i32 {
    let Some(source) = view::<Unit>(t, from, from_index, count).filter(|_| from != to) else {
        return REFUSED;
    };
    let copy =
        |target: &mut [u16]| target.iter_mut().zip(source).for_each(|(wide, &unit)| *wide = unit.into());
    write_wide(t, to, to_index, count, copy).map_or(REFUSED, |()| 0)
}

/// `StringUTF16.getChars`.
pub extern "C" fn copy_wide(t: &mut Thread, from: u64, start: i32, end: i32, to: u64, to_index: i32) -> i32 {
    widen::<u16>(t, from, start, to, to_index, end.saturating_sub(start))
}

/// Copies UTF-16 into bytes up to the first unit above `MAX`, and returns how many there were, as the encoders' loops do.
/// So does `StringUTF16.compress`. In older libraries that gives 0 unless all fit, but its callers only compare it with the count.
pub extern "C" fn narrow<const MAX: u16>(
    t: &mut Thread,
    from: u64,
    from_index: i32,
    to: u64,
    to_index: i32,
    count: i32,
) -> i32 {
    let Some(source) = view::<u16>(t, from, from_index, count).filter(|_| from != to) else { return REFUSED };
    let fitting = position(source, |unit| unit > MAX).map_or(count, |at| at as i32);
    let copy = |target: &mut [u8]| target.iter_mut().zip(source).for_each(|(byte, &unit)| *byte = unit as u8);
    write(t, to, to_index, fitting, copy).map_or(REFUSED, |()| fitting)
}
