//! The checker against right and wrong collectors.

mod collectors;
mod faults;
mod log;
mod log_order;
mod verifier;
