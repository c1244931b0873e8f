//! Stacks as a virtual machine would have them, which a collector may scan a few frames at a time.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gclab_core::{Frames, RootSlot, ShapeId};

use super::{Machine, Operand, Outcome, Stop};
use crate::model::{Link, Root};
use crate::program::{FRAMES, REGISTERS};

/// One thread's stack. A frame is one slot.
pub(super) struct Stack {
    /// A slot for each register. Like a processor's registers they are in no frame, and are scanned with the newest.
    pub(super) registers: [RootSlot; REGISTERS],
    /// Oldest first.
    pub(super) frames: [RootSlot; FRAMES],
    /// How many frames are in use. The safepoint protocol orders the accesses.
    depth: AtomicUsize,
}

impl Default for Stack {
    fn default() -> Self {
        let frames = std::array::from_fn(|_| RootSlot::default());
        Self { registers: Default::default(), frames, depth: AtomicUsize::new(0) }
    }
}

/// The runtime's name for the newest frame of a stack that is `depth` deep. Positions grow with age.
fn position(depth: usize) -> usize {
    FRAMES - depth
}

impl Frames for Stack {
    fn visit(&self, slot: &mut dyn FnMut(&RootSlot), running: &mut dyn FnMut(ShapeId)) {
        self.visit_part(None, FRAMES, slot, running);
    }

    fn visit_part(
        &self,
        from: Option<usize>,
        frames: usize,
        slot: &mut dyn FnMut(&RootSlot),
        _: &mut dyn FnMut(ShapeId),
    ) -> Option<usize> {
        if from.is_none() {
            self.registers.iter().for_each(&mut *slot);
        }
        let depth = from.map_or_else(|| self.depth.load(Relaxed), |position| FRAMES - position);
        let left = depth.saturating_sub(frames);
        self.frames[left..depth].iter().rev().for_each(slot);
        (left != 0).then(|| position(left))
    }
}

impl Machine<'_> {
    fn stack(&self) -> &Stack {
        &self.threads.stacks[self.threads.turn]
    }

    fn depth(&self) -> usize {
        self.model.frames[self.threads.turn].len()
    }

    pub(super) fn push_frame(&mut self, value: Option<Operand>) -> Outcome {
        let (depth, id) = (self.depth(), value.map(|value| self.id(value)));
        self.stack().frames.get(depth).ok_or(Stop::Idle)?.set(value.map(|value| self.get(value).raw()));
        self.stack().depth.store(depth + 1, Relaxed);
        self.model.frames[self.threads.turn].push(id);
        Ok(())
    }

    pub(super) fn recurse(&mut self, frames: usize) -> Outcome {
        self.say(|| format!("push {frames} frames, with new objects from {} on", self.next_id()));
        (0..frames).try_for_each(|_| {
            let token = self.new_token()?;
            self.push_frame(Some(token))?;
            self.release(token.0);
            Ok(())
        })
    }

    /// Unwinds to the frame below the newest `frames - 1`, takes what it holds, and returns from it.
    pub(super) fn pop_frames(&mut self, frames: usize) -> Outcome<Option<Operand>> {
        if self.depth() == 0 {
            return Err(Stop::Idle);
        }
        let (thread, left) = (self.threads.turn, self.depth().saturating_sub(frames));
        self.say(|| format!("pop {} frames", self.depth() - left));
        self.truncate_stack(left + 1);
        let mut value = None;
        if let Some(id) = self.model.frames[thread][left] {
            let found = self.stack().frames[left].get().map(|object| self.threads.adopt(object));
            let object = self.receive(Link::Root(Root::Frame(thread, left)), id, found)?;
            value = Some(self.hold(self.threads.local(object), id));
        }
        self.truncate_stack(left);
        Ok(value)
    }

    /// Pops all but the oldest `depth` frames. Afterwards the watermark lies beyond the newest of those, so that no
    /// scan comes to a slot that the thread uses again.
    pub(super) fn truncate_stack(&mut self, depth: usize) {
        self.threads.return_to(position(depth));
        self.stack().depth.store(depth, Relaxed);
        self.model.frames[self.threads.turn].truncate(depth);
    }
}
