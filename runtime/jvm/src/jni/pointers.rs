//! Pointers that C passes in. Only C makes them, and the JNI specification says what it must point them at.

use std::ffi::{CStr, c_char};

use gclab_classfile::Name;

use crate::thread::{OUT_OF_MEMORY, Result, Thread};

/// A string that ends in NUL, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Option<&CStr> {
        // SAFETY: C passed a string, which lasts for the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// The string as modified UTF-8.
    pub fn name(&self) -> Option<&Name> {
        self.get().map(|text| Name::from_bytes(text.to_bytes()))
    }

    /// Like [`name`](Self::name), with null as the empty string.
    pub fn name_or_empty(&self) -> &Name {
        self.name().unwrap_or(Name::new(""))
    }
}

/// Room for as many values as the call's other arguments say.
#[repr(transparent)]
pub struct Buffer<T>(*mut T);

impl<T> Buffer<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// The specification must promise `count` values here.
    pub unsafe fn slice(&self, count: usize) -> &[T] {
        // SAFETY: by the caller's promise; C may pass null for none.
        if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, count) } }
    }

    /// # Safety
    /// The specification must promise room for `values` here.
    pub unsafe fn fill(&self, values: &[T]) {
        // SAFETY: by the caller's promise.
        unsafe { self.0.copy_from(values.as_ptr(), values.len()) }
    }

    /// Sets an out-parameter, unless C passed null for it.
    pub fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: a buffer has room for one value at least.
            unsafe { self.0.write(value) }
        }
    }

    /// Frees what [`copy_for_c`] returned.
    ///
    /// # Safety
    /// This must be such a copy, or null.
    pub unsafe fn free(self) {
        // SAFETY: by the caller's promise.
        unsafe { libc::free(self.0.cast()) }
    }
}

/// A copy of `values` that ends in a zero, for C to hand back to [`Buffer::free`].
pub fn copy_for_c<T: Copy>(t: &mut Thread, values: &[T], is_copy: &Buffer<bool>) -> Result<*mut T> {
    // SAFETY: `calloc` has no precondition.
    let copy = Buffer(unsafe { libc::calloc(values.len() + 1, size_of::<T>()) }.cast::<T>());
    if copy.is_null() {
        return Err(t.throw(OUT_OF_MEMORY, "C heap space"));
    }
    // SAFETY: the room was just allocated.
    unsafe { copy.fill(values) };
    is_copy.set(true);
    Ok(copy.0)
}
