//! The checker against right and wrong collectors.

// The tutorial's crate would bring the whole JVM with it.
#[path = "../../../../docs/tutorial/baker/src/lib.rs"]
mod baker;
mod collectors;
mod faults;
mod log;
mod log_order;
mod parts;
mod verifier;
