//! The names of the [counters](crate::Statistics::counter) that say whether a program did its work.

/// Allocations that failed for want of heap, whether or not the program then carried on.
pub const OUT_OF_MEMORY: &str = "heap exhaustions";
/// Threads that died of an uncaught exception. A virtual machine counts these.
pub const UNCAUGHT_EXCEPTIONS: &str = "uncaught exceptions";
