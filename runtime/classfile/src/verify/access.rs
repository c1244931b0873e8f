//! Instructions that use an object's members: fields, calls, constructors and the protected check.

use super::Verifier;
use super::failure::{Result, ensure, reject};
use super::operands::{CallOperand, FieldOperand};
use super::types::Type;
use crate::bytecode::{Instruction, Instructions, InvokeKind};
use crate::{MemberRef, Name};

impl<'a> Verifier<'_, 'a> {
    pub(super) fn get_field(&mut self, index: u16) -> Result<()> {
        let FieldOperand { member, value } = self.field_operand(index)?;
        self.pop_field_holder(&member)?;
        self.push(value)
    }

    pub(super) fn put_field(&mut self, index: u16) -> Result<()> {
        let FieldOperand { member, value } = self.field_operand(index)?;
        let stored = self.pop_any()?;
        ensure!(stored != Type::UninitialisedThis, "A putfield of uninitializedThis");
        self.expect(stored, value, "Bad type on operand stack")?;
        // A constructor may set its own class's fields before it calls `super`.
        if self.frame.stack.last() == Some(&Type::UninitialisedThis) && member.class == self.class.name {
            let fields = &self.class.fields;
            self.shared.budget.spend(fields.len())?;
            if fields.iter().any(|field| field.name == member.name && field.descriptor == member.descriptor) {
                return self.pop_any().map(drop);
            }
        }
        self.pop_field_holder(&member)
    }

    fn pop_field_holder(&mut self, field: &MemberRef<'a>) -> Result<()> {
        ensure!(self.infers() || !field.class.is_array(), "The array type {} has no fields", field.class);
        self.pop_receiver(field)
    }

    fn pop_receiver(&mut self, member: &MemberRef<'a>) -> Result<()> {
        let holder = self.class_type(member.class)?;
        let receiver = self.pop(holder)?;
        self.check_protected(member, receiver)
    }

    /// A protected member from another package may be used only on the current class's own instances
    /// (JVMS 4.10.1.8).
    fn check_protected(&mut self, member: &MemberRef<'a>, receiver: Type) -> Result<()> {
        const PROBLEM: &str = "Bad access to protected data";
        let lattice = &mut self.shared.lattice;
        let this = lattice.this;
        // Arrays make `clone` public.
        let clones_array =
            receiver.dimensions() > 0 && member.class == Name::OBJECT && member.name == "clone";
        if receiver == this || clones_array || !lattice.relations.is_protected(member)? {
            return Ok(());
        }
        // `Object` passes for an interface everywhere but here.
        if receiver == Type::OBJECT && !self.infers() {
            return Err(self.mismatch(PROBLEM, receiver, &self.class.name.to_string()));
        }
        self.expect(receiver, this, PROBLEM)
    }

    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Result<()> {
        let CallOperand { member, signature } = self.call_operand(kind, index)?;
        self.pop_all(&signature.parameters)?;
        match (kind, member) {
            (InvokeKind::Special, Some(member)) if member.name == Name::INIT => self.construct(&member)?,
            (InvokeKind::Special, _) => self.pop_all(&[self.shared.lattice.this])?,
            (InvokeKind::Virtual, Some(member)) => self.pop_receiver(&member)?,
            (InvokeKind::Interface, Some(member)) => {
                let interface = self.class_type(member.class)?;
                self.pop(interface)?;
            }
            _ => {}
        }
        signature.result.map_or(Ok(()), |result| self.push(result))
    }

    /// Calls a constructor, which initialises every copy of its receiver.
    fn construct(&mut self, constructor: &MemberRef<'a>) -> Result<()> {
        let (class, holder) = (self.class, constructor.class);
        let receiver = self.pop_where("an uninitialized object", Type::is_uninitialised)?;
        let initialised = if let Type::Uninitialised(bci) = receiver {
            let Some(Ok((_, Instruction::New(index)))) = Instructions::at(self.code.bytes, bci).next() else {
                return Err(reject!("Expecting a new instruction at bci {bci}"));
            };
            ensure!(class.pool.class_name(index) == Some(holder), "Call to wrong <init> method, of {holder}");
            let created = self.class_type(holder)?;
            self.check_protected(constructor, created)?;
            created
        } else {
            ensure!(
                holder == class.name || Some(holder) == class.super_name,
                "Bad <init> method call, of {holder}"
            );
            self.frame.this_uninitialised = false;
            self.shared.lattice.this
        };
        self.shared.budget.spend(self.frame.size())?;
        self.locals_changed |= receiver == Type::UninitialisedThis || self.frame.locals.contains(&receiver);
        self.frame.slots_mut().filter(|slot| **slot == receiver).for_each(|slot| *slot = initialised);
        Ok(())
    }

    /// Executes an instruction, showing `handler` each state in which it can throw.
    ///
    /// A constructor that throws leaves its receiver half built, so a handler must do without it: it has
    /// to accept the local variables from both before and after the call.
    #[inline]
    pub(super) fn execute_guarded(
        &mut self,
        instruction: &Instruction<'_>,
        mut handler: impl FnMut(&mut Self, u16) -> Result<()>,
    ) -> Result<()> {
        self.visit_handlers(&mut handler)?;
        self.execute(instruction)?;
        if matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
            self.visit_handlers(&mut handler)?;
        }
        Ok(())
    }
}
