//! Collectors that prove the boundary between collector and mutator. Each loses objects or panics if the runtime, the
//! interpreter or the compiler leaves out the mechanism that it is for.
//!
//! | Name | Depends on |
//! |---|---|
//! | `baker` | A load barrier by region, the stack watermark, and pins. It is the tutorial's |
//! | `assisted` | Mutators that take every step, and allocators that hear of retired buffers |
//! | `restarting` | The stack watermark alone, at every return |
//! | `field-logging`, `object-logging` | A bit for each field or object, and the hook for ranges |
//! | The same with `-eliding` | The same, where the compiler leaves out the barrier for the newest object |
//! | `observed` | Barriers that are all calls |
//! | `probe-…` | Nothing: they never collect, and only run a barrier and count its calls |

mod assisted;
mod logging;
mod observed;
mod probe;
mod restarting;
mod wrapper;

use gclab_core::CollectorSpec;
pub use probe::calls_logged;

/// Those that free memory, other than `baker`.
pub fn collecting() -> Vec<CollectorSpec> {
    [assisted::spec()].into_iter().chain(logging::specs()).chain([observed::spec()]).collect()
}

/// All that are not built in.
pub fn specs() -> Vec<CollectorSpec> {
    collecting().into_iter().chain(probe::specs()).chain([baker::spec(), restarting::spec()]).collect()
}
