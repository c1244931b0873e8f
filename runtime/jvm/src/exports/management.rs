//! The function table that the JDK's management libraries ask for when they load. The beans' methods are
//! built-ins, so C reaches only the version, or what the machine lacks.

use super::unsupported::refuse;

/// `JMM_VERSION` in JDK 17, the size of the table, and the position of `GetVersion` in it.
const VERSION: i32 = 0x2003_0000;
const FUNCTIONS: usize = 48;
const GET_VERSION: usize = 2;

type Function = extern "C" fn() -> usize;

extern "C" fn version() -> usize {
    VERSION as usize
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
extern "C" fn JVM_GetManagement(_version: i32) -> &'static [Function; FUNCTIONS] {
    &TABLE
}
