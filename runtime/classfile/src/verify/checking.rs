//! Verification by type checking (JVMS 4.10.1): one pass, in which every transfer of control must fit
//! the frame that the method declares for its target.

use super::Verifier;
use super::failure::{Result, ensure, reject, undecodable};
use super::stack_map::Declared;

impl Verifier<'_, '_> {
    pub(super) fn check_types(&mut self) -> Result<()> {
        self.read_handlers()?;
        self.check_variable_scopes()?;
        let frames = self.stack_map()?;
        let mut upcoming = frames.iter().peekable();
        let mut falls_in = true;
        let mut instructions = self.code.instructions();
        while let (bci, Some(decoded)) = (instructions.next_bci(), instructions.next()) {
            self.bci = bci;
            if let Some(declared) = upcoming.next_if(|frame| frame.bci == bci) {
                if falls_in {
                    self.check_fit(declared)?;
                }
                self.adopt(declared)?;
            } else {
                ensure!(falls_in, "Expecting a stack map frame");
            }
            let (_, instruction) = decoded.map_err(undecodable)?;
            self.check_immediates(&instruction)?;
            self.execute_guarded(&instruction, |this, handler| this.check_transfer(&frames, handler))?;
            for target in instruction.targets() {
                self.check_transfer(&frames, target)?;
            }
            falls_in = instruction.falls_through();
        }
        ensure!(!falls_in, "Control flow falls through code end");
        Ok(())
    }

    fn check_transfer(&mut self, frames: &[Declared], target: u16) -> Result<()> {
        let found = frames.binary_search_by_key(&target, |frame| frame.bci);
        self.check_fit(&frames[found.map_err(|_| reject!("Expecting a stack map frame at target {target}"))?])
    }

    fn check_fit(&mut self, declared: &Declared) -> Result<()> {
        let (frame, lattice, target) = (&self.frame, &mut self.shared.lattice, declared.bci);
        self.shared.budget.spend(declared.locals.len() + declared.stack.len())?;
        ensure!(
            frame.stack.len() == declared.stack.len(),
            "The stack size differs from the frame's at {target}"
        );
        let places =
            [("local", &frame.locals, &declared.locals[..]), ("stack", &frame.stack, &declared.stack)];
        for (place, current, wanted) in places {
            for (slot, &wanted) in wanted.iter().enumerate() {
                let found = current.get(slot).copied().unwrap_or(super::Type::Top);
                if !lattice.is_assignable(found, wanted)? {
                    let problem = format!("Inconsistent stack map frame at {target}, in {place} slot {slot}");
                    return Err(self.mismatch(&problem, found, &self.shared.lattice.describe(wanted)));
                }
            }
        }
        ensure!(
            declared.this_uninitialised || !frame.this_uninitialised,
            "The stack map frame at {target} forgets that this is uninitialized"
        );
        Ok(())
    }

    fn adopt(&mut self, declared: &Declared) -> Result<()> {
        declared.locals[..].clone_into(&mut self.frame.locals);
        self.frame.stack.clone_from(&declared.stack);
        self.frame.this_uninitialised = declared.this_uninitialised;
        self.locals_changed = true;
        self.shared.budget.spend(self.frame.size())
    }
}
