//! Turns bytes into instructions.

use super::{Comparison, Condition, Element, Instruction, InvokeKind, Kind, Op, Shuffle, Switch};
use crate::input::{Input, Truncated};

/// What is wrong with an instruction's encoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The opcode is unassigned, or cannot follow `wide`.
    #[error("Bad instruction {0:#04x}")]
    Opcode(u8),
    /// The operands run past the end of the code, or the instruction starts beyond the largest bci.
    #[error("Code stops in the middle of an instruction")]
    Truncated,
    /// A branch leaves the code.
    #[error("Branch target outside the code")]
    Target,
    /// A switch has a negative number of cases, or an empty range.
    #[error("Illegal number of cases in a switch")]
    SwitchSize,
    /// A `lookupswitch`'s keys do not increase.
    #[error("Unsorted keys in a lookupswitch")]
    SwitchOrder,
    /// `newarray` names no primitive type.
    #[error("Illegal primitive array type {0}")]
    ArrayType(u8),
    /// An operand byte that must be zero is not.
    #[error("A reserved operand byte is not zero")]
    Reserved,
}

impl Fault {
    /// Whether the fault leaves unknown where the next instruction starts.
    pub fn hides_length(self) -> bool {
        matches!(self, Fault::Opcode(_) | Fault::Truncated | Fault::SwitchSize)
    }
}

impl From<Truncated> for Fault {
    fn from(_: Truncated) -> Fault {
        Fault::Truncated
    }
}

/// An instruction that cannot be decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{fault} at bci {bci}")]
pub struct DecodeError {
    /// Where the instruction starts.
    pub bci: u16,
    /// What is wrong with it.
    pub fault: Fault,
}

/// The instructions of a method, each with its bci. An error that [`Fault::hides_length`] is the last item.
///
/// Branch targets lie within the code; only the verifier knows whether they start an instruction.
#[derive(Debug, Clone)]
pub struct Instructions<'a> {
    length: usize,
    rest: Input<'a>,
}

impl<'a> Instructions<'a> {
    /// Decodes from the start of `code`.
    pub fn new(code: &'a [u8]) -> Self {
        Instructions::at(code, 0)
    }

    /// Decodes from the instruction at `bci`.
    pub fn at(code: &'a [u8], bci: u16) -> Self {
        let code = &code[..code.len().min(u16::MAX.into())];
        Instructions { length: code.len(), rest: Input(code.get(bci.into()..).unwrap_or_default()) }
    }

    /// The bci of the instruction that comes next, or the code's length after the last.
    #[inline]
    pub fn next_bci(&self) -> u16 {
        (self.length - self.rest.0.len()) as u16
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<(u16, Instruction<'a>), DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let bci = self.next_bci();
        let opcode = self.rest.u8().ok()?;
        Some(match decode(opcode, &mut self.rest, bci, self.length) {
            Ok(instruction) => Ok((bci, instruction)),
            Err(fault) => {
                if fault.hides_length() {
                    self.rest.take_rest();
                }
                Err(DecodeError { bci, fault })
            }
        })
    }
}

/// The target of a branch by `offset` from `bci`, in code of `length` bytes.
#[inline]
pub(super) fn absolute(bci: u16, offset: i32, length: usize) -> Result<u16, Fault> {
    let target = u16::try_from(i64::from(bci) + i64::from(offset)).ok();
    target.filter(|&target| usize::from(target) < length).ok_or(Fault::Target)
}

// Families of opcodes run through these lists in order.
const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ARITHMETIC: [Op; 5] = [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem];
const BITWISE: [Op; 6] = [Op::Shl, Op::Shr, Op::Ushr, Op::And, Op::Or, Op::Xor];
const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Eq, Ne, Lt, Ge, Gt, Le]
};
const COMPARISONS: [Comparison; 5] = {
    use Comparison::*;
    [Long, FloatL, FloatG, DoubleL, DoubleG]
};
const ELEMENTS: [Element; 8] = {
    use Element::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
/// The operands of `newarray`, from 4 up.
const ARRAY_TYPES: [Element; 8] = {
    use Element::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};

#[inline]
fn decode<'a>(opcode: u8, input: &mut Input<'a>, bci: u16, length: usize) -> Result<Instruction<'a>, Fault> {
    use Instruction as I;
    let from = |first: u8| usize::from(opcode - first);
    let near = |input: &mut Input<'_>| absolute(bci, (input.u16()? as i16).into(), length);
    Ok(match opcode {
        0x00 => I::Nop,
        0x01 => I::ConstNull,
        0x02..=0x08 => I::ConstInt(from(0x02) as i32 - 1),
        0x09..=0x0a => I::ConstLong(from(0x09) as i64),
        0x0b..=0x0d => I::ConstFloat(from(0x0b) as f32),
        0x0e..=0x0f => I::ConstDouble(from(0x0e) as f64),
        0x10 => I::ConstInt((input.u8()? as i8).into()),
        0x11 => I::ConstInt((input.u16()? as i16).into()),
        0x12 => I::Ldc(input.u8()?.into()),
        0x13 => I::Ldc(input.u16()?),
        0x14 => I::Ldc2(input.u16()?),
        0x15..=0x19 => I::Load(KINDS[from(0x15)], input.u8()?.into()),
        0x1a..=0x2d => I::Load(KINDS[from(0x1a) / 4], from(0x1a) as u16 % 4),
        0x2e..=0x35 => I::ArrayLoad(ELEMENTS[from(0x2e)]),
        0x36..=0x3a => I::Store(KINDS[from(0x36)], input.u8()?.into()),
        0x3b..=0x4e => I::Store(KINDS[from(0x3b) / 4], from(0x3b) as u16 % 4),
        0x4f..=0x56 => I::ArrayStore(ELEMENTS[from(0x4f)]),
        0x57..=0x58 => I::Shuffle(Shuffle::Pop(from(0x57) as u8 + 1)),
        0x59..=0x5e => {
            I::Shuffle(Shuffle::Dup { count: from(0x59) as u8 / 3 + 1, under: from(0x59) as u8 % 3 })
        }
        0x5f => I::Shuffle(Shuffle::Swap),
        0x60..=0x73 => I::Binary(KINDS[from(0x60) % 4], ARITHMETIC[from(0x60) / 4]),
        0x74..=0x77 => I::Negate(KINDS[from(0x74)]),
        0x78..=0x83 => I::Binary(KINDS[from(0x78) % 2], BITWISE[from(0x78) / 2]),
        0x84 => I::Increment(input.u8()?.into(), (input.u8()? as i8).into()),
        0x85..=0x90 => {
            // Each numeric kind converts to the three others.
            let (source, other) = (from(0x85) / 3, from(0x85) % 3);
            I::Convert(KINDS[source], KINDS[other + usize::from(other >= source)])
        }
        0x91..=0x93 => I::Narrow([Element::Byte, Element::Char, Element::Short][from(0x91)]),
        0x94..=0x98 => I::Compare(COMPARISONS[from(0x94)]),
        0x99..=0x9e => I::If(CONDITIONS[from(0x99)], near(input)?),
        0x9f..=0xa4 => I::IfInts(CONDITIONS[from(0x9f)], near(input)?),
        0xa5..=0xa6 => I::IfReferences(CONDITIONS[from(0xa5)], near(input)?),
        0xa7 => I::Goto(near(input)?),
        0xa8 => I::Jsr(near(input)?),
        0xa9 => I::Ret(input.u8()?.into()),
        0xaa..=0xab => I::Switch(Switch::read(input, opcode == 0xaa, bci, length)?),
        0xac..=0xb1 => I::Return(KINDS.get(from(0xac)).copied()),
        0xb2 => I::GetStatic(input.u16()?),
        0xb3 => I::PutStatic(input.u16()?),
        0xb4 => I::GetField(input.u16()?),
        0xb5 => I::PutField(input.u16()?),
        0xb6 => I::Invoke(InvokeKind::Virtual, input.u16()?),
        0xb7 => I::Invoke(InvokeKind::Special, input.u16()?),
        0xb8 => I::Invoke(InvokeKind::Static, input.u16()?),
        0xb9..=0xba => match (opcode, input.u16()?, input.array()?) {
            (0xb9, index, [_count, 0]) => I::Invoke(InvokeKind::Interface, index),
            (0xba, index, [0, 0]) => I::Invoke(InvokeKind::Dynamic, index),
            _ => return Err(Fault::Reserved),
        },
        0xbb => I::New(input.u16()?),
        0xbc => {
            let code = input.u8()?;
            I::NewArray(*ARRAY_TYPES.get(usize::from(code.wrapping_sub(4))).ok_or(Fault::ArrayType(code))?)
        }
        0xbd => I::NewReferenceArray(input.u16()?),
        0xbe => I::ArrayLength,
        0xbf => I::Throw,
        0xc0 => I::CheckCast(input.u16()?),
        0xc1 => I::InstanceOf(input.u16()?),
        0xc2 => I::MonitorEnter,
        0xc3 => I::MonitorExit,
        0xc4 => wide(input)?,
        0xc5 => I::NewMultiArray(input.u16()?, input.u8()?),
        0xc6..=0xc7 => I::IfNull(CONDITIONS[from(0xc6)], near(input)?),
        0xc8 => I::Goto(absolute(bci, input.i32()?, length)?),
        0xc9 => I::Jsr(absolute(bci, input.i32()?, length)?),
        _ => return Err(Fault::Opcode(opcode)),
    })
}

fn wide<'a>(input: &mut Input<'a>) -> Result<Instruction<'a>, Fault> {
    let (opcode, slot) = (input.u8()?, input.u16()?);
    Ok(match opcode {
        0x15..=0x19 => Instruction::Load(KINDS[usize::from(opcode - 0x15)], slot),
        0x36..=0x3a => Instruction::Store(KINDS[usize::from(opcode - 0x36)], slot),
        0x84 => Instruction::Increment(slot, input.u16()? as i16),
        0xa9 => Instruction::Ret(slot),
        _ => return Err(Fault::Opcode(opcode)),
    })
}
