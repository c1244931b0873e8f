//! Where instructions start, and whether the tables that point into the code respect that.

use super::Verifier;
use super::failure::{Result, ensure_format, undecodable};
use super::types::Type;
use crate::bytecode::Instruction;

/// What is known about one bci.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub starts_instruction: bool,
    pub is_new: bool,
    /// Whether a handler's range starts here.
    pub enters_try: bool,
}

/// An exception handler, with the type that it catches.
#[derive(Clone)]
pub(super) struct Catch {
    pub covers: std::ops::Range<u16>,
    pub target: u16,
    pub exception: Type,
}

#[derive(Default)]
pub(super) struct Layout {
    positions: Vec<Position>,
    catches: Vec<Catch>,
}

impl Layout {
    #[inline]
    pub fn at(&self, bci: impl Into<usize>) -> Position {
        self.positions.get(bci.into()).copied().unwrap_or_default()
    }

    /// Whether a range of whole instructions runs from `start` up to `end`.
    fn is_range(&self, start: u16, end: usize) -> bool {
        self.at(start).starts_instruction && (end == self.positions.len() || self.at(end).starts_instruction)
    }
}

impl Verifier<'_, '_> {
    pub(super) fn lay_out(&mut self) -> Result<()> {
        let code = self.code;
        self.layout.positions = vec![Position::default(); code.bytes.len()];
        for decoded in code.instructions() {
            self.bci = decoded.map_or_else(|error| error.bci, |(bci, _)| bci);
            let position = &mut self.layout.positions[usize::from(self.bci)];
            position.starts_instruction = true;
            match decoded {
                Ok((_, instruction)) => position.is_new = matches!(instruction, Instruction::New(_)),
                Err(error) if error.fault.hides_length() => return Err(undecodable(error)),
                // Bad operands are reported in their turn, after any fault in the tables.
                Err(_) => {}
            }
        }
        Ok(())
    }

    pub(super) fn read_handlers(&mut self) -> Result<()> {
        for handler in self.code.handlers.iter() {
            self.bci = handler.target;
            ensure_format!(
                self.layout.is_range(handler.start, handler.end.into()),
                "Illegal exception table range"
            );
            // Inference would merge a handler at bci 0 with the method's entry.
            let is_entry = self.infers() && handler.target == 0;
            ensure_format!(
                self.layout.at(handler.target).starts_instruction && !is_entry,
                "Illegal exception table handler"
            );
            let exception = match handler.catch_type {
                0 => Type::THROWABLE,
                index => self.class_operand(index)?,
            };
            self.expect(exception, Type::THROWABLE, "Bad catch type")?;
            self.layout.positions[usize::from(handler.start)].enters_try = true;
            self.layout.catches.push(Catch {
                covers: handler.start..handler.end,
                target: handler.target,
                exception,
            });
        }
        Ok(())
    }

    pub(super) fn check_variable_scopes(&mut self) -> Result<()> {
        for variable in self.code.local_variables.iter() {
            self.bci = variable.start;
            let end = usize::from(variable.start) + usize::from(variable.length);
            ensure_format!(self.layout.is_range(variable.start, end), "Illegal local variable table range");
        }

        Ok(())
    }

    /// Shows the local variables to each handler that covers the instruction, unless all have seen them.
    #[inline]
    pub(super) fn visit_handlers(
        &mut self,
        mut visit: impl FnMut(&mut Self, u16) -> Result<()>,
    ) -> Result<()> {
        if !std::mem::take(&mut self.locals_changed) && !self.layout.at(self.bci).enters_try {
            return Ok(());
        }
        self.shared.budget.spend(self.layout.catches.len())?;
        for index in 0..self.layout.catches.len() {
            let Catch { covers, target, exception } = self.layout.catches[index].clone();
            if covers.contains(&self.bci) {
                let operands = std::mem::replace(&mut self.frame.stack, vec![exception]);
                self.shared.budget.keep(1)?;
                self.check_depth()?;
                visit(self, target)?;
                self.frame.stack = operands;
            }
        }
        Ok(())
    }
}
