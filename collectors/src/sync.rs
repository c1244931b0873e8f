//! The atomics that lock-free protocols are written against.
//!
//! A protocol's file imports nothing else, so that a loom model can compile that same file beside a `sync`
//! module of its own.

pub(crate) use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
