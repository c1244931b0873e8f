//! Loading native libraries, and the plain locks that they use.

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

use parking_lot::RawMutex;
use parking_lot::lock_api::{GuardNoSend, RawMutex as _};

use crate::jni::{self, Env, Text};

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: Text, throw_on_failure: bool) -> *mut c_void {
    let path = OsStr::from_bytes(path.name_or_empty().as_bytes());
    jni::open_library(path).unwrap_or_else(|error| {
        if let Some(env) = Env::current().filter(|_| throw_on_failure) {
            let message = format!("{}: {error}", path.display());
            env.run(|t| Err::<(), _>(t.throw("java/lang/UnsatisfiedLinkError", &message)));
        }
        std::ptr::null_mut()
    })
}

/// `libjimage` inflates a compressed image with this.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    let path = crate::vm::vm().config.jdk.join("lib/libzip.so");
    jni::open_library(path.as_os_str()).unwrap_or(std::ptr::null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: C passes what `JVM_LoadLibrary` returned, once.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, name: Text) -> *mut c_void {
    // SAFETY: C passes the handle of an open library.
    unsafe { jni::find_symbol(library, name.get().unwrap_or_default()) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    jni::is_supported_version(version)
}

/// Paths need no conversion on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> *mut RawMutex {
    Box::into_raw(Box::new(RawMutex::INIT))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorDestroy(monitor: *mut RawMutex) {
    // SAFETY: C passes what `JVM_RawMonitorCreate` returned, once.
    drop(unsafe { Box::from_raw(monitor) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorEnter(monitor: *mut RawMutex) -> i32 {
    // SAFETY: C passes a live monitor.
    unsafe { &*monitor }.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: *mut RawMutex) {
    // SAFETY: C passes a live monitor that it has entered.
    unsafe { (*monitor).unlock(GuardNoSend::new()) }
}
