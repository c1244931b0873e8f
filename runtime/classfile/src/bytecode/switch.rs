//! The operands of `tableswitch` and `lookupswitch`.

use super::decode::{Fault, absolute};
use crate::input::Input;

/// A multi-way branch on an `int`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Switch<'a> {
    /// The target for a key that has no case.
    pub default: u16,
    /// The first key of a `tableswitch`, whose keys are consecutive; `None` for a `lookupswitch`.
    pub low: Option<i32>,
    bci: u16,
    /// An offset for each case, after its key if there is no `low`.
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// The number of bytes between the opcode at `bci` and the aligned operands.
    pub(crate) fn padding(bci: u16) -> usize {
        usize::from(3 - bci % 4)
    }

    pub(super) fn read(
        input: &mut Input<'a>,
        is_table: bool,
        bci: u16,
        length: usize,
    ) -> Result<Self, Fault> {
        input.take(Switch::padding(bci))?;
        let default = input.i32()?;
        let (low, words) = if is_table {
            let (low, high) = (input.i32()?, input.i32()?);
            (Some(low), Some(i64::from(high) - i64::from(low) + 1).filter(|&cases| cases > 0))
        } else {
            (None, Some(2 * i64::from(input.i32()?)))
        };
        let bytes = words.and_then(|words| usize::try_from(4 * words).ok()).ok_or(Fault::SwitchSize)?;
        let words = input.take(bytes)?.as_chunks().0;
        let switch = Switch { default: absolute(bci, default, length)?, low, bci, words };
        for (_, offset) in switch.offsets() {
            absolute(bci, offset, length)?;
        }
        if switch.offsets().is_sorted_by(|a, b| a.0 < b.0) { Ok(switch) } else { Err(Fault::SwitchOrder) }
    }

    fn offsets(self) -> impl ExactSizeIterator<Item = (i32, i32)> + Clone {
        let width = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(width).enumerate().map(move |(position, case)| {
            let key = self.low.map_or(i32::from_be_bytes(case[0]), |low| low.wrapping_add(position as i32));
            (key, i32::from_be_bytes(case[width - 1]))
        })
    }

    /// Each key with its target, in increasing order of key.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u16)> + Clone {
        self.offsets().map(move |(key, offset)| (key, self.bci.wrapping_add(offset as u16)))
    }
}
