//! Strings, which C always gets as copies.

use gclab_classfile::Name;

use super::exceptions::misuse;
use super::pointers::copy_for_c;
use super::{Buffer, Env, Object, Text};
use crate::thread::{Ref, Result, Thread};
use crate::vm::vm;

fn string_of(t: &mut Thread, string: Object) -> Result<Ref> {
    let string = string.non_null(t)?;
    if t.class_of(string) != vm().basics.string {
        misuse(t, &format!("a {} was passed as a jstring", t.class_of(string)));
    }
    Ok(string)
}

fn units(t: &mut Thread, string: Object) -> Result<Vec<u16>> {
    string_of(t, string).map(|string| t.utf16(string))
}

fn region(t: &mut Thread, string: Object, start: i32, count: i32) -> Result<Vec<u16>> {
    let string = string_of(t, string)?;
    let range = super::arrays::range(start, count, t.string_length(string));
    range
        .map(|range| t.utf16_range(string, range))
        .ok_or_else(|| t.throw("java/lang/StringIndexOutOfBoundsException", None))
}

pub extern "C" fn new(env: Env, units: Buffer<u16>, length: i32) -> Object {
    env.run(|t| {
        let length = t.array_length(length)?;
        // SAFETY: C passed that many units.
        t.new_string_utf16(unsafe { units.slice(length) })
    })
}

pub extern "C" fn new_utf(env: Env, text: Text) -> Object {
    env.run(|t| text.name().map(|text| t.new_string_from_name(text)).transpose())
}

pub extern "C" fn length(env: Env, string: Object) -> i32 {
    env.run(|t| string_of(t, string).map(|string| t.string_length(string) as i32))
}

pub extern "C" fn utf_length(env: Env, string: Object) -> i32 {
    utf_length_as_long(env, string).min(i32::MAX.into()) as i32
}

pub extern "C" fn utf_length_as_long(env: Env, string: Object) -> i64 {
    env.run(|t| Ok(Name::from_utf16(&units(t, string)?).as_bytes().len() as i64))
}

/// `GetStringChars` and `GetStringCritical`.
pub extern "C" fn chars(env: Env, string: Object, is_copy: Buffer<bool>) -> *mut u16 {
    env.run(|t| units(t, string).and_then(|units| copy_for_c(t, &units, &is_copy)))
}

pub extern "C" fn utf_chars(env: Env, string: Object, is_copy: Buffer<bool>) -> *mut u8 {
    env.run(|t| {
        units(t, string).and_then(|units| copy_for_c(t, Name::from_utf16(&units).as_bytes(), &is_copy))
    })
}

/// Releases what [`chars`] or [`utf_chars`] returned.
pub extern "C" fn release(_: Env, _string: Object, copy: Buffer<u8>) {
    // SAFETY: C hands back the copy that it was given.
    unsafe { copy.free() }
}

pub extern "C" fn get_region(env: Env, string: Object, start: i32, count: i32, into: Buffer<u16>) {
    // SAFETY: C passed room for the region.
    env.run(|t| region(t, string, start, count).map(|units| unsafe { into.fill(&units) }));
}

pub extern "C" fn get_utf_region(env: Env, string: Object, start: i32, count: i32, into: Buffer<u8>) {
    env.run(|t| {
        let text = Name::from_utf16(&region(t, string, start, count)?);
        if !into.is_null() {
            // SAFETY: C passed room for the region, and for the NUL that the JDK's libraries rely on.
            unsafe { into.fill(&[text.as_bytes(), &[0]].concat()) };
        }
        Ok(())
    });
}
