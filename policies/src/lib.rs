//! The decisions of the collectors, which HotSpot calls ergonomics, as small pure types.
//!
//! A policy is told what happened and answers with what to do. It reads no clock and no heap, so a test
//! can feed it a made-up history. Collectors hold each one as a trait object, which a user's crate can
//! replace. Sizes are in bytes.

#![forbid(unsafe_code)]

pub mod average;
pub mod cms;
pub mod concurrent;
pub mod g1;
pub mod generational;
pub mod immix;
pub mod pacing;
pub mod soft;
