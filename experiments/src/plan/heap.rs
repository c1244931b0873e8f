//! Heap sizes as plans and `--heap` give them.

use crate::results::Setup;
use crate::text::{parse_number, parse_size, plain, size_option};
use anyhow::{Result, ensure};
use std::fmt;
use std::str::FromStr;

/// The size of a run's heap. It is fixed: `-Xms` equals `-Xmx`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heap {
    /// None was given: a built-in workload's usual heap, or else the VM's default.
    Usual,
    /// A number of bytes.
    Bytes(u64),
    /// A multiple of the workload's minimum heap.
    Times(f64),
    /// The smallest in which that VM and collector complete the workload.
    Minimum,
    /// As much as the machine can spare, for a collector that frees nothing.
    AsNeeded,
}

impl FromStr for Heap {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case(Setup::MINIMUM) {
            return Ok(Self::Minimum);
        }
        if let Some(factor) = text.trim().strip_suffix(['x', 'X', '×']) {
            let factor = parse_number(factor)?;
            ensure!((0.01..=10_000.0).contains(&factor), "the heap `{text}` is not between 0.01x and 10000x");
            return Ok(Self::Times(factor));
        }
        let (bytes, text) = (parse_size(text)?, text.trim());
        ensure!(
            bytes >= gclab_core::MIN_HEAP as u64,
            "the heap `{text}` is too small: the least is 64k. Write a size such as 256m, or a multiple of the minimum such as 2x"
        );
        ensure!(bytes <= gclab_core::MAX_HEAP as u64, "the heap `{text}` is too large: the most is 1t");
        Ok(Self::Bytes(bytes.next_multiple_of(1 << 10)))
    }
}

impl fmt::Display for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Usual => f.write_str("default"),
            Self::Bytes(bytes) => f.write_str(&size_option(bytes)),
            Self::Times(factor) => write!(f, "{}x", plain(factor)),
            Self::Minimum => f.write_str(Setup::MINIMUM),
            Self::AsNeeded => f.write_str(Setup::AS_NEEDED),
        }
    }
}
