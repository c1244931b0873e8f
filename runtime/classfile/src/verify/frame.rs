//! The types in a method's frame, and checked access to them.

use super::Verifier;
use super::failure::{Failure, Result, ensure, reject};
use super::types::Type;

#[derive(Clone, Default)]
pub(super) struct Frame {
    /// The slots past the end hold `Top`.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// Whether this is a constructor that may not have called another one yet.
    pub this_uninitialised: bool,
}

impl Frame {
    #[inline]
    pub fn local(&self, slot: usize) -> Type {
        self.locals.get(slot).copied().unwrap_or(Type::Top)
    }

    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len()
    }

    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        self.locals.iter_mut().chain(&mut self.stack)
    }
}

impl Verifier<'_, '_> {
    #[inline]
    pub(super) fn push(&mut self, value: Type) -> Result<()> {
        self.frame.stack.push(value);
        if value.is_wide() {
            self.frame.stack.push(Type::Upper);
        }
        self.check_depth()
    }

    #[inline]
    pub(super) fn check_depth(&self) -> Result<()> {
        ensure!(self.frame.stack.len() <= self.code.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    /// Pops one value, of one or two slots.
    #[inline]
    pub(super) fn pop_any(&mut self) -> Result<Type> {
        let stack = &mut self.frame.stack;
        let value = stack.pop().and_then(|top| if top == Type::Upper { stack.pop() } else { Some(top) });
        value.ok_or_else(|| reject!("Operand stack underflow"))
    }

    /// Pops a value that is assignable to `expected`, and returns its own type.
    #[inline]
    pub(super) fn pop(&mut self, expected: Type) -> Result<Type> {
        let found = self.pop_any()?;
        self.expect(found, expected, "Bad type on operand stack")?;
        Ok(found)
    }

    /// Pops a value that passes `test`, which messages call `wanted`.
    pub(super) fn pop_where(&mut self, wanted: &str, test: impl FnOnce(Type) -> bool) -> Result<Type> {
        let found = self.pop_any()?;
        if test(found) { Ok(found) } else { Err(self.mismatch("Bad type on operand stack", found, wanted)) }
    }

    #[inline]
    pub(super) fn expect(&mut self, found: Type, expected: Type, problem: &str) -> Result<()> {
        if self.shared.lattice.is_assignable(found, expected)? {
            return Ok(());
        }
        Err(self.mismatch(problem, found, &self.shared.lattice.describe(expected)))
    }

    #[cold]
    pub(super) fn mismatch(&self, problem: &str, found: Type, wanted: &str) -> Failure {
        reject!("{problem}: {} is not assignable to {wanted}", self.shared.lattice.describe(found))
    }

    pub(super) fn set_local(&mut self, slot: u16, value: Type) -> Result<()> {
        let (first, locals) = (usize::from(slot), &mut self.frame.locals);
        let end = first + value.slots().count();
        if locals.len() < end {
            self.shared.budget.spend(end - locals.len())?;
            locals.resize(end, Type::Top);
        }
        for (place, part) in locals[first..].iter_mut().zip(value.slots()) {
            self.locals_changed |= std::mem::replace(place, part) != part;
        }
        if let Some(halved) = locals[..first].last_mut().filter(|before| before.is_wide()) {
            *halved = Type::Top;
        }
        Ok(())
    }
}
