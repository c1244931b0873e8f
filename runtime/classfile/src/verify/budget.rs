//! Keeps the verifier's time linear in the size of a class, and its memory bounded.
//!
//! A method can have tens of thousands each of local variables, branches and handlers, and the rules
//! compare them all with each other. Every such loop is paid for in steps of about one slot compared.

use super::failure::{Result, ensure};
use crate::Code;

/// What every class may spend, however small it is.
const STEPS_PER_CLASS: usize = 1 << 25;
/// What each byte of a method adds.
const STEPS_PER_BYTE: usize = 1 << 12;
/// The most that one method may spend.
const STEPS_PER_METHOD: usize = 1 << 28;
/// The price of keeping a slot, which holds a method's frames to 128 MiB.
const STEPS_PER_KEPT_SLOT: usize = 16;

pub(super) struct Budget {
    steps: usize,
}

impl Budget {
    pub fn new() -> Budget {
        Budget { steps: STEPS_PER_CLASS }
    }

    pub fn allow_for(&mut self, code: &Code<'_>) {
        let tables = code.stack_map.map_or(0, <[u8]>::len) + code.handlers.len();
        let bytes = code.bytes.len() + tables;
        self.steps = STEPS_PER_METHOD.min(self.steps + bytes * STEPS_PER_BYTE);
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        ensure!(steps <= self.steps, "The method is too complex to verify");
        self.steps -= steps;
        Ok(())
    }

    pub fn keep(&mut self, slots: usize) -> Result<()> {
        self.spend(slots * STEPS_PER_KEPT_SLOT)
    }
}
