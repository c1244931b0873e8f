//! Tracks which subroutines are active, and which local variables each has used (JVMS 4.10.2.5).
//!
//! A subroutine is verified once for all its callers. On return, a variable that it has not used gets
//! back the type that it had at the particular `jsr`.

use std::ops::Range;

use super::failure::{Result, ensure, reject};
use super::frame::Frame;
use super::types::Type;

#[derive(Clone)]
struct Call {
    entry: u16,
    /// By slot; those past the end are unused.
    used: Vec<bool>,
}

impl Call {
    fn mark(&mut self, slots: Range<usize>) {
        self.used.resize(self.used.len().max(slots.end), false);
        self.used[slots].fill(true);
    }
}

/// The subroutines that are active on every path to an instruction, outermost first.
#[derive(Clone, Default)]
pub(super) struct Subroutines(Vec<Call>);

impl Subroutines {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// The cost of copying or merging these, in slots.
    pub fn size(&self) -> usize {
        self.0.iter().map(|call| size_of::<Call>() + call.used.len()).sum()
    }

    fn position(&self, entry: u16) -> Option<usize> {
        self.0.iter().position(|call| call.entry == entry)
    }

    pub fn enter(&mut self, entry: u16) -> Result<()> {
        ensure!(self.position(entry).is_none(), "Recursive call to the subroutine at {entry}");
        self.0.push(Call { entry, used: Vec::new() });
        Ok(())
    }

    pub fn mark(&mut self, slots: Range<usize>) {
        self.0.iter_mut().for_each(|call| call.mark(slots.clone()));
    }

    /// Keeps the calls that are active in `other` too, with the uses of both. Says whether anything changed.
    pub fn merge(&mut self, other: &Subroutines) -> bool {
        let mut changed = false;
        let mut unmatched = &other.0[..];
        self.0.retain_mut(|call| {
            let Some(found) = unmatched.iter().position(|theirs| theirs.entry == call.entry) else {
                changed = true;
                return false;
            };
            let theirs = &unmatched[found].used;
            call.used.resize(call.used.len().max(theirs.len()), false);
            for (ours, _) in call.used.iter_mut().zip(theirs).filter(|(_, used)| **used) {
                changed |= !std::mem::replace(ours, true);
            }
            unmatched = &unmatched[found + 1..];
            true
        });
        changed
    }

    /// Leaves the subroutine at `entry`, and any inside it. Turns the `frame` at its `ret` into the frame
    /// after a `jsr` that had the `caller`'s local variables.
    pub fn leave(&mut self, entry: u16, frame: &mut Frame, caller: &Frame) -> Result<()> {
        let depth =
            self.position(entry).ok_or_else(|| reject!("Illegal return from the subroutine at {entry}"))?;
        let used = &self.0[depth].used;
        frame.locals.resize(frame.locals.len().max(caller.locals.len()), Type::Top);
        for (slot, local) in frame.locals.iter_mut().enumerate() {
            if used.get(slot) != Some(&true) {
                *local = caller.local(slot);
            }
        }
        self.0.truncate(depth);
        Ok(())
    }
}
