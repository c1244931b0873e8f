//! Verification by type inference (JVMS 4.10.2): a data-flow analysis over basic blocks.
//!
//! 1. Check the operands of every instruction, reachable or not, and find where blocks start.
//! 2. Take the first block whose entry state has changed, and execute it.
//! 3. Merge the state into each block that control can reach from there. Repeat from 2 until none changes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Verifier;
use super::failure::{Result, ensure, reject, undecodable};
use super::frame::Frame;
use super::operands::local_slots;
use super::subroutines::Subroutines;
use super::types::Type;
use crate::bytecode::{Instruction, Instructions, InvokeKind};

#[derive(Clone)]
struct State {
    frame: Frame,
    subroutines: Subroutines,
}

/// What is known of the calls to one subroutine.
#[derive(Default)]
struct Subroutine {
    /// The frame at each `jsr` reached so far, by the bci that it returns to.
    callers: BTreeMap<u16, Frame>,
    /// The bci of its one `ret`, and the state there.
    exit: Option<(u16, State)>,
}

#[derive(Default)]
struct Flow {
    /// By bci.
    starts_block: Vec<bool>,
    states: FxHashMap<u16, State>,
    changed: BTreeSet<u16>,
    subroutines: FxHashMap<u16, Subroutine>,
    /// Those active at the instruction in hand.
    active: Subroutines,
}

impl Verifier<'_, '_> {
    pub(super) fn infer_types(&mut self) -> Result<()> {
        let flow = &mut Flow { starts_block: self.find_blocks()?, ..Flow::default() };
        self.read_handlers()?;
        self.flow_to(flow, 0)?;
        while let Some(start) = flow.changed.pop_first() {
            let state = flow.states[&start].clone();
            self.resume(flow, state)?;
            self.run_block(flow, start)?;
        }
        Ok(())
    }

    fn find_blocks(&mut self) -> Result<Vec<bool>> {
        let mut starts_block = vec![false; self.code.bytes.len() + 1];
        let mut instructions = self.code.instructions();
        while let (bci, Some(decoded)) = (instructions.next_bci(), instructions.next()) {
            self.bci = bci;
            let (_, instruction) = decoded.map_err(undecodable)?;
            self.check_immediates(&instruction)?;
            self.check_constant(&instruction)?;
            for target in instruction.targets() {
                ensure!(
                    self.layout.at(target).starts_instruction,
                    "Illegal target of jump or branch: {target}"
                );
                starts_block[usize::from(target)] = true;
            }
        }
        for handler in self.code.handlers.iter() {
            if let Some(starts) = starts_block.get_mut(usize::from(handler.target)) {
                *starts = true;
            }
        }
        starts_block[self.code.bytes.len()] = true;
        Ok(starts_block)
    }

    fn resume(&mut self, flow: &mut Flow, state: State) -> Result<()> {
        (self.frame, flow.active, self.locals_changed) = (state.frame, state.subroutines, true);
        self.shared.budget.spend(self.frame.size() + flow.active.size())
    }

    fn snapshot(&mut self, active: &Subroutines) -> Result<State> {
        self.shared.budget.keep(self.frame.size() + active.size())?;
        Ok(State { frame: self.frame.clone(), subroutines: active.clone() })
    }

    fn run_block(&mut self, flow: &mut Flow, start: u16) -> Result<()> {
        let mut instructions = Instructions::at(self.code.bytes, start);
        while let Some(decoded) = instructions.next() {
            let instruction;
            (self.bci, instruction) = decoded.map_err(undecodable)?;
            let next = instructions.next_bci();
            self.shared.budget.keep(1)?;
            self.note_uses(flow, &instruction)?;
            self.execute_guarded(&instruction, |this, handler| this.flow_to(flow, handler))?;
            match instruction {
                Instruction::Jsr(entry) => return self.call_subroutine(flow, entry, next),
                Instruction::Ret(slot) => return self.return_from_subroutine(flow, slot),
                _ => instruction.targets().try_for_each(|target| self.flow_to(flow, target))?,
            }
            if !instruction.falls_through() {
                break;
            }
            if flow.starts_block[usize::from(next)] {
                return self.flow_to(flow, next);
            }
        }
        Ok(())
    }

    /// Tells the active subroutines which local variables the instruction uses.
    fn note_uses(&mut self, flow: &mut Flow, instruction: &Instruction<'_>) -> Result<()> {
        if flow.active.depth() == 0 {
            return Ok(());
        }
        if let Some(slots) = local_slots(instruction) {
            self.shared.budget.keep(flow.active.depth() * slots.end.div_ceil(size_of::<Type>()))?;
            flow.active.mark(slots);
            self.locals_changed = true;
        } else if matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
            // A constructor call rewrites the variables that hold its receiver.
            self.shared.budget.keep(flow.active.depth() * self.frame.locals.len())?;
            for (slot, _) in
                self.frame.locals.iter().enumerate().filter(|(_, local)| local.is_uninitialised())
            {
                flow.active.mark(slot..slot + 1);
            }
        }
        Ok(())
    }

    /// Merges the current state into that of the block at `target`.
    fn flow_to(&mut self, flow: &mut Flow, target: u16) -> Result<()> {
        ensure!(usize::from(target) < self.code.bytes.len(), "Control flow falls through code end");
        let changed = if let Some(known) = flow.states.get_mut(&target) {
            let searches = known.subroutines.depth() * flow.active.depth();
            self.shared.budget.spend(searches + known.frame.size())?;
            self.shared.budget.keep(flow.active.size() / size_of::<Type>())?;
            self.merge_into(&mut known.frame, target)? | known.subroutines.merge(&flow.active)
        } else {
            flow.states.insert(target, self.snapshot(&flow.active)?);
            true
        };
        if changed {
            flow.changed.insert(target);
        }
        Ok(())
    }

    /// Says whether `known` changed.
    fn merge_into(&mut self, known: &mut Frame, target: u16) -> Result<bool> {
        let (frame, lattice) = (&self.frame, &mut self.shared.lattice);
        ensure!(known.stack.len() == frame.stack.len(), "Inconsistent stack height at {target}");
        let mut changed = frame.this_uninitialised && !known.this_uninitialised;
        known.this_uninitialised |= frame.this_uninitialised;
        for (slot, &incoming) in known.stack.iter_mut().zip(&frame.stack) {
            let joined = lattice.join(*slot, incoming)?;
            ensure!(joined != Type::Top || *slot == Type::Top, "Mismatched stack types at {target}");
            changed |= std::mem::replace(slot, joined) != joined;
        }
        for (index, slot) in known.locals.iter_mut().enumerate() {
            let joined = lattice.join(*slot, frame.local(index))?;
            changed |= std::mem::replace(slot, joined) != joined;
        }
        Ok(changed)
    }

    /// An object under construction can neither enter nor leave a subroutine.
    fn forget_new_objects(&mut self) {
        let new_objects = self.frame.slots_mut().filter(|slot| matches!(slot, Type::Uninitialised(_)));
        new_objects.for_each(|slot| *slot = Type::Top);
    }

    fn call_subroutine(&mut self, flow: &mut Flow, entry: u16, next: u16) -> Result<()> {
        let caller = self.snapshot(&flow.active)?.frame;
        flow.subroutines.entry(entry).or_default().callers.insert(next, caller);
        self.forget_new_objects();
        flow.active.enter(entry)?;
        self.flow_to(flow, entry)?;
        self.return_to(flow, entry, next)
    }

    fn return_from_subroutine(&mut self, flow: &mut Flow, slot: u16) -> Result<()> {
        let Type::ReturnAddress(entry) = self.frame.local(slot.into()) else {
            return Err(reject!("Local variable {slot} does not contain a return address"));
        };
        self.forget_new_objects();
        let state = self.snapshot(&flow.active)?;
        let subroutine = flow.subroutines.entry(entry).or_default();
        let earlier = subroutine.exit.replace((self.bci, state));
        ensure!(
            earlier.is_none_or(|(ret, _)| ret == self.bci),
            "Multiple returns from the subroutine at {entry}"
        );
        let callers: Vec<u16> = subroutine.callers.keys().copied().collect();
        callers.into_iter().try_for_each(|next| self.return_to(flow, entry, next))
    }

    /// Carries the state at a subroutine's `ret`, if it has been reached, to the instruction after a `jsr`.
    fn return_to(&mut self, flow: &mut Flow, entry: u16, next: u16) -> Result<()> {
        let Subroutine { callers, exit: Some((_, exit)) } = &flow.subroutines[&entry] else { return Ok(()) };
        let mut state = exit.clone();
        self.shared.budget.spend(state.subroutines.size())?;
        state.subroutines.leave(entry, &mut state.frame, &callers[&next])?;
        self.resume(flow, state)?;
        self.flow_to(flow, next)
    }
}
