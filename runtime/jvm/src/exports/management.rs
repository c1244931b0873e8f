//! The function table that the JDK's management libraries ask for when they load. The beans' methods are
//! built-ins, so C reaches only the version, or what the machine lacks.

use std::sync::atomic::{AtomicI32, Ordering};

use super::unsupported::refuse;

/// The version of the interface that the libraries were built for.
static VERSION: AtomicI32 = AtomicI32::new(0);

/// The size of the table, and the position of `GetVersion` in it.
const FUNCTIONS: usize = 48;
const GET_VERSION: usize = 2;

type Function = extern "C" fn() -> usize;

extern "C" fn version() -> usize {
    VERSION.load(Ordering::Relaxed) as usize
}

extern "C" fn lacking() -> usize {
    refuse("HotSpot's internal management interface")
}

static TABLE: [Function; FUNCTIONS] = {
    let mut table = [lacking as Function; FUNCTIONS];
    table[GET_VERSION] = version;
    table
};

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> &'static [Function; FUNCTIONS] {
    VERSION.store(version, Ordering::Relaxed);
    &TABLE
}
