//! The static constraints on an instruction's operands (JVMS 4.9.1), and the types that they denote.

use std::rc::Rc;

use super::Verifier;
use super::failure::{Failure, Result, ensure, reject};
use super::types::Type;
use crate::bytecode::{Instruction, InvokeKind, Kind, Switch};
use crate::descriptor::{FieldType, MethodDescriptor};
use crate::{Constant, MemberRef, Name, Version};

/// A method descriptor as verification types.
pub(super) struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
}

/// The operand of a field instruction.
pub(super) struct FieldOperand<'a> {
    pub member: MemberRef<'a>,
    pub value: Type,
}

/// The operand of an invoke instruction.
pub(super) struct CallOperand<'a> {
    /// `None` for a dynamic call site.
    pub member: Option<MemberRef<'a>>,
    pub signature: Rc<Signature>,
}

fn wrong_constant(index: u16, wanted: &str) -> Failure {
    reject!("Constant pool index {index} is not {wanted}")
}

fn bad_descriptor(descriptor: &Name) -> Failure {
    Failure::Malformed(format!("Illegal signature {descriptor:?}"))
}

impl<'a> Verifier<'_, 'a> {
    /// Checks the operands that are part of the code itself.
    #[inline]
    pub(super) fn check_immediates(&self, instruction: &Instruction<'_>) -> Result<()> {
        if let Some(slots) = local_slots(instruction) {
            ensure!(
                slots.end <= self.code.max_locals.into(),
                "Illegal local variable number {}",
                slots.start
            );
        } else if matches!(instruction, Instruction::Switch(_)) && self.class.version.major < Version::JAVA_7
        {
            let padding = &self.code.bytes[usize::from(self.bci) + 1..][..Switch::padding(self.bci)];
            ensure!(padding.iter().all(|&byte| byte == 0), "Nonzero padding byte in a switch");
        }
        Ok(())
    }

    /// Checks the constant that an instruction refers to, as executing it would.
    pub(super) fn check_constant(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        use Instruction::*;
        match *instruction {
            Ldc(index) => self.loadable(index, false).map(drop),
            Ldc2(index) => self.loadable(index, true).map(drop),
            GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) => {
                self.field_operand(index).map(drop)
            }
            Invoke(kind, index) => self.call_operand(kind, index).map(drop),
            CheckCast(index) | InstanceOf(index) => self.class_operand(index).map(drop),
            New(index) => self.instance_operand(index).map(drop),
            NewReferenceArray(index) => self.array_of_operand(index).map(drop),
            NewMultiArray(index, dimensions) => self.array_operand(index, dimensions).map(drop),
            _ => Ok(()),
        }
    }

    pub(super) fn class_type(&mut self, name: &'a Name) -> Result<Type> {
        self.shared.budget.spend(name.as_bytes().len())?;
        self.shared.lattice.type_of(FieldType::of_class(name))
    }

    fn field_type(&mut self, descriptor: &'a Name) -> Result<Type> {
        self.shared.budget.spend(descriptor.as_bytes().len())?;
        self.shared.lattice.type_of(FieldType::parse(descriptor).ok_or_else(|| bad_descriptor(descriptor))?)
    }

    pub(super) fn signature(&mut self, descriptor: &'a Name) -> Result<Signature> {
        self.shared.budget.spend(descriptor.as_bytes().len())?;
        let parsed = MethodDescriptor::parse(descriptor).ok_or_else(|| bad_descriptor(descriptor))?;
        self.shared.budget.keep(parsed.parameter_slots())?;
        let mut type_of = |declared| self.shared.lattice.type_of(declared);
        Ok(Signature {
            parameters: parsed.parameters().map(&mut type_of).collect::<Result<_>>()?,
            result: parsed.return_type().map(type_of).transpose()?,
        })
    }

    pub(super) fn class_operand(&mut self, index: u16) -> Result<Type> {
        self.class_type(self.class.pool.class_name(index).ok_or_else(|| wrong_constant(index, "a class"))?)
    }

    /// The operand of `new`.
    pub(super) fn instance_operand(&mut self, index: u16) -> Result<Type> {
        let class = self.class_operand(index)?;
        ensure!(class.dimensions() == 0, "Illegal new instruction: it names an array type");
        Ok(class)
    }

    /// What `anewarray` makes.
    pub(super) fn array_of_operand(&mut self, index: u16) -> Result<Type> {
        self.class_operand(index)?.array().ok_or_else(|| reject!("Array with too many dimensions"))
    }

    /// What `multianewarray` makes.
    pub(super) fn array_operand(&mut self, index: u16, dimensions: u8) -> Result<Type> {
        let array = self.class_operand(index)?;
        ensure!((1..=array.dimensions()).contains(&dimensions), "Illegal dimension count {dimensions}");
        Ok(array)
    }

    /// What `ldc` pushes, or `ldc2_w` if `wide`.
    pub(super) fn loadable(&mut self, index: u16, wide: bool) -> Result<Type> {
        let value = match self.class.pool.get(index) {
            Some(Constant::Integer(_)) => Type::Int,
            Some(Constant::Float(_)) => Type::Float,
            Some(Constant::Long(_)) => Type::Long,
            Some(Constant::Double(_)) => Type::Double,
            Some(Constant::String(_)) => Type::STRING,
            Some(Constant::Class(_)) if self.class.version.major >= Version::JAVA_5 => Type::CLASS,
            Some(Constant::MethodType(_)) => Type::METHOD_TYPE,
            Some(Constant::MethodHandle(..)) => Type::METHOD_HANDLE,
            Some(Constant::Dynamic(constant)) => self.field_type(constant.descriptor)?,
            _ => return Err(wrong_constant(index, "loadable")),
        };
        ensure!(value.is_wide() == wide, "Constant {index} has the wrong size for this instruction");
        Ok(value)
    }

    pub(super) fn field_operand(&mut self, index: u16) -> Result<FieldOperand<'a>> {
        let Some(Constant::Field(member)) = self.class.pool.get(index) else {
            return Err(wrong_constant(index, "a field"));
        };
        Ok(FieldOperand { member, value: self.field_type(member.descriptor)? })
    }

    pub(super) fn call_operand(&mut self, kind: InvokeKind, index: u16) -> Result<CallOperand<'a>> {
        use InvokeKind::*;
        let constant = self.class.pool.get(index);
        let (member, name, descriptor) = match (kind, constant) {
            (Dynamic, Some(Constant::InvokeDynamic(site))) => (None, site.name, site.descriptor),
            (Virtual | Special | Static, Some(Constant::Method(member)))
            | (Interface, Some(Constant::InterfaceMethod(member))) => {
                (Some(member), member.name, member.descriptor)
            }
            (Special | Static, Some(Constant::InterfaceMethod(member)))
                if self.class.version.major >= Version::JAVA_8 =>
            {
                (Some(member), member.name, member.descriptor)
            }
            _ => return Err(wrong_constant(index, "a method that this instruction can call")),
        };
        if name.as_bytes().starts_with(b"<") {
            ensure!(kind == Special && name == Name::INIT, "Illegal call to internal method {name}");
        } else if let (Special, Some(member)) = (kind, member) {
            self.check_super_call(member.class, matches!(constant, Some(Constant::InterfaceMethod(_))))?;
        }
        let signature = match self.shared.signatures[usize::from(index)].clone() {
            Some(known) => known,
            None => {
                let signature = Rc::new(self.signature(descriptor)?);
                self.shared.signatures[usize::from(index)].insert(signature).clone()
            }
        };
        self.shared.budget.spend(signature.parameters.len())?;
        if kind == Interface {
            let slots = 1 + signature.parameters.iter().flat_map(|each| each.slots()).count();
            let count = self.code.bytes[usize::from(self.bci) + 3];
            ensure!(usize::from(count) == slots, "Inconsistent args count operand in invokeinterface");
        }
        Ok(CallOperand { member, signature })
    }

    /// `invokespecial` reaches only the current class, its superclasses and its direct superinterfaces.
    fn check_super_call(&mut self, holder: &'a Name, is_interface: bool) -> Result<()> {
        let class = self.class;
        self.shared.budget.spend(class.interfaces.len())?;
        let legal = if holder == class.name || Some(holder) == class.super_name {
            true
        } else if self.infers() {
            self.shared.lattice.relations.is_inherited(holder)
        } else {
            let (this, holder_type) = (self.shared.lattice.this, self.class_type(holder)?);
            class.interfaces.contains(&holder)
                || self.shared.lattice.is_assignable(this, holder_type)? && !is_interface
        };
        ensure!(legal, "Bad invokespecial instruction: {holder} is no superclass or direct superinterface");
        Ok(())
    }
}

/// The local variable slots that an instruction reads or writes.
#[inline]
pub(super) fn local_slots(instruction: &Instruction<'_>) -> Option<std::ops::Range<usize>> {
    let (kind, slot) = match *instruction {
        Instruction::Load(kind, slot) | Instruction::Store(kind, slot) => (kind, slot),
        Instruction::Increment(slot, _) | Instruction::Ret(slot) => (Kind::Int, slot),
        _ => return None,
    };
    Some(slot.into()..usize::from(slot) + kind.slots())
}
