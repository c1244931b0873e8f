//! The `jio_` family of `printf`.

use std::ffi::{c_char, c_int};

use libc::FILE;

use crate::jni::abi::{VaList, variadic};

unsafe extern "C" {
    fn vsnprintf(into: *mut c_char, room: usize, format: *const c_char, arguments: &mut VaList) -> c_int;
    fn vfprintf(file: *mut FILE, format: *const c_char, arguments: &mut VaList) -> c_int;
}

/// Like `vsnprintf`, but text that does not fit gives -1.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    into: *mut c_char,
    room: usize,
    format: *const c_char,
    arguments: &mut VaList,
) -> c_int {
    if room as isize <= 0 {
        return -1;
    }
    // SAFETY: C passes what `vsnprintf` takes.
    let length = unsafe { vsnprintf(into, room, format, arguments) };
    if (length as usize) < room { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut FILE, format: *const c_char, arguments: &mut VaList) -> c_int {
    // SAFETY: C passes what `vfprintf` takes.
    unsafe { vfprintf(file, format, arguments) }
}

variadic!(#[unsafe(no_mangle)] fn jio_snprintf(3, ...) => jio_vsnprintf);
variadic!(#[unsafe(no_mangle)] fn jio_fprintf(2, ...) => jio_vfprintf);
