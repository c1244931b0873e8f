//! The translator's picture of a frame: what type each register has, and where each operand really is.

use gclab_classfile::bytecode::{Element, Kind, Shuffle};

use super::{Draft, MALFORMED, Result};
use crate::class::Method;
use crate::code::{NO_REGISTER, Opcode};

/// What a register holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    /// Nothing usable, as in the second half of a `long`.
    Dead,
    Value(Kind),
    /// A subroutine's return address, which exists only in the translator.
    Return(u16),
}

impl Slot {
    const REFERENCE: Self = Self::Value(Kind::Reference);

    pub(super) fn return_address(self) -> Option<u16> {
        if let Self::Return(bci) = self { Some(bci) } else { None }
    }
}

/// Where the value of a slot of the operand stack is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// In the slot's own register.
    Own,
    /// In a local, or lower on the stack.
    Register(u16),
    Constant(u64),
}

pub(super) fn element_of(kind: Kind) -> Element {
    match kind {
        Kind::Int => Element::Int,
        Kind::Long => Element::Long,
        Kind::Float => Element::Float,
        Kind::Double => Element::Double,
        Kind::Reference => Element::Reference,
    }
}

pub(super) struct Frame {
    locals: Vec<Slot>,
    stack: Vec<(Slot, Source)>,
    /// The register that holds what a synchronized method has locked.
    pub(super) monitor: u16,
    pub(super) registers: u16,
    /// The instructions of the block so far.
    pub(super) drafts: Vec<Draft>,
    /// Whether the last of them computes the top of the stack into its register `a`.
    last_is_result: bool,
    pub(super) bci: u16,
    pub(super) maps: Vec<u64>,
    /// The map of the locals alone.
    local_map: Vec<u64>,
}

impl Frame {
    /// The frame on entry to a method.
    pub(super) fn new(method: &Method, bytecode: &gclab_classfile::Code<'_>) -> Result<Self> {
        let count = usize::from(bytecode.max_locals) + usize::from(method.flags.is_synchronized());
        // Above the operand stack lie two registers to shuffle it with, which also have room for an exception.
        let registers = u16::try_from(count + usize::from(bytecode.max_stack) + 2);
        let registers = registers.map_err(|_| "its locals and operand stack together exceed 65,533 slots")?;
        let slots = |kind: Kind| [Slot::Value(kind), Slot::Dead].into_iter().take(kind.slots());
        let mut locals: Vec<_> = method.arguments().flat_map(|element| slots(element.kind())).collect();
        if locals.len() > bytecode.max_locals.into() {
            return Err(MALFORMED);
        }
        locals.resize(count, Slot::Dead);
        let local_map = vec![0; usize::from(registers).div_ceil(64)];
        let (stack, drafts, maps) = Default::default();
        Ok(Self {
            locals,
            stack,
            monitor: bytecode.max_locals,
            registers,
            drafts,
            last_is_result: false,
            bci: 0,
            maps,
            local_map,
        })
    }

    pub(super) fn first_operand(&self) -> u16 {
        self.locals.len() as u16
    }

    /// The types of the locals, and then of the stack.
    pub(super) fn types(&self) -> Vec<Slot> {
        self.locals.iter().copied().chain(self.stack.iter().map(|&(slot, _)| slot)).collect()
    }

    pub(super) fn types_in_handler(&self) -> Vec<Slot> {
        [&self.locals[..], &[Slot::REFERENCE]].concat()
    }

    pub(super) fn types_in_epilogue(&self) -> Vec<Slot> {
        [&vec![Slot::Dead; self.monitor.into()][..], &[Slot::REFERENCE; 2]].concat()
    }

    /// Starts a block whose entry has these [`types`](Self::types).
    pub(super) fn begin(&mut self, types: &[Slot]) {
        let (locals, stack) = types.split_at(self.locals.len());
        locals.iter().enumerate().for_each(|(register, &slot)| self.set_type(register, slot));
        self.stack.clear();
        self.stack.extend(stack.iter().map(|&slot| (slot, Source::Own)));
        (self.last_is_result, self.bci) = (false, 0);
    }

    fn set_type(&mut self, local: usize, slot: Slot) {
        self.locals[local] = slot;
        let (word, bit) = (&mut self.local_map[local / 64], local % 64);
        *word = *word & !(1 << bit) | u64::from(slot == Slot::REFERENCE) << bit;
    }

    pub(super) fn depth(&self) -> usize {
        self.stack.len()
    }

    /// The position on the stack of the operand `slots` from the top.
    pub(super) fn below(&self, slots: usize) -> Result<usize> {
        self.stack.len().checked_sub(slots).ok_or(MALFORMED)
    }

    pub(super) fn register(&self, position: usize) -> u16 {
        (self.locals.len() + position) as u16
    }

    /// What each register holds now.
    fn kinds(&self) -> Box<[Option<Kind>]> {
        let stack =
            self.stack.iter().map(|&(slot, source)| if source == Source::Own { slot } else { Slot::Dead });
        let kind = |slot| if let Slot::Value(kind) = slot { Some(kind) } else { None };
        self.locals.iter().copied().chain(stack).map(kind).collect()
    }

    /// Records which registers hold references now, sharing the last map if it is the same.
    fn map(&mut self) -> u32 {
        let (start, words) = (self.maps.len(), self.local_map.len());
        self.maps.extend(&self.local_map);
        for (position, _) in
            self.stack.iter().enumerate().filter(|&(_, &entry)| entry == (Slot::REFERENCE, Source::Own))
        {
            let register = self.locals.len() + position;
            self.maps[start + register / 64] |= 1 << (register % 64);
        }
        if start >= words && self.maps[start - words..start] == self.maps[start..] {
            self.maps.truncate(start);
        }
        (self.maps.len() - words) as u32
    }

    /// Adds an instruction. Its inputs must still be on the stack, so that its map has them.
    pub(super) fn emit(
        &mut self,
        opcode: Opcode,
        element: Element,
        registers: [u16; 3],
        operand: u64,
    ) -> &mut Draft {
        let kinds = (opcode == Opcode::Loop).then(|| self.kinds());
        let draft = Draft {
            opcode,
            element,
            registers,
            operand,
            target: None,
            bci: self.bci,
            map: self.map(),
            operands: None,
            kinds,
        };
        self.last_is_result = false;
        self.drafts.push_mut(draft)
    }

    /// Adds an instruction that copies a value, or makes the last instruction do that too.
    fn emit_copy(&mut self, slot: Slot, to: u16, from: Source, own: u16) {
        let Slot::Value(kind) = slot else { return };
        let from = match from {
            Source::Constant(bits) => {
                self.emit(Opcode::Const, element_of(kind), [to, NO_REGISTER, NO_REGISTER], bits);
                return;
            }
            Source::Register(register) => register,
            Source::Own => own,
        };
        match self.drafts.last_mut() {
            _ if from == to => {}
            Some(last) if last.opcode == Opcode::Move => {
                (last.opcode, last.registers[2], last.operand) = (Opcode::MoveTwo, to, from.into())
            }
            _ => _ = self.emit(Opcode::Move, element_of(kind), [to, from, NO_REGISTER], 0),
        }
    }

    /// Puts the operands in a range into their own registers.
    pub(super) fn spill(&mut self, positions: std::ops::Range<usize>) {
        for position in positions {
            let ((slot, source), own) = (self.stack[position], self.register(position));
            self.emit_copy(slot, own, source, own);
            self.stack[position].1 = Source::Own;
        }
    }

    /// A register that holds the operand at `position`.
    pub(super) fn operand(&mut self, position: usize) -> u16 {
        if let (_, Source::Register(register)) = self.stack[position] {
            return register;
        }
        self.spill(position..position + 1);
        self.register(position)
    }

    /// The operand at `position`, if it is a constant.
    pub(super) fn constant(&self, position: usize) -> Option<u64> {
        if let (_, Source::Constant(bits)) = self.stack[position] { Some(bits) } else { None }
    }

    pub(super) fn truncate(&mut self, depth: usize) {
        self.stack.truncate(depth);
    }

    fn push(&mut self, slot: Slot, source: Source) -> Result<()> {
        self.stack.push((slot, source));
        if matches!(slot, Slot::Value(kind) if kind.slots() == 2) {
            self.stack.push((Slot::Dead, Source::Own));
        }
        self.check_depth()
    }

    fn check_depth(&self) -> Result<()> {
        if self.locals.len() + self.stack.len() + 2 > self.registers.into() { Err(MALFORMED) } else { Ok(()) }
    }

    pub(super) fn push_constant(&mut self, kind: Kind, bits: u64) -> Result<()> {
        self.push(Slot::Value(kind), Source::Constant(bits))
    }

    pub(super) fn push_return_address(&mut self, bci: u16) -> Result<()> {
        self.push(Slot::Return(bci), Source::Own)
    }

    /// Replaces the operands from `position` up with what the last instruction computes, if anything.
    pub(super) fn conclude(&mut self, position: usize, result: Option<Kind>) -> Result<()> {
        self.truncate(position);
        self.last_is_result = result.is_some();
        result.map_or(Ok(()), |kind| self.push(Slot::Value(kind), Source::Own))
    }

    /// The last instruction, if it computed the operand at `position` and nothing has used that since.
    pub(super) fn producer(&mut self, position: usize) -> Option<&mut Draft> {
        let (own, is_own) = (self.register(position), self.stack[position].1 == Source::Own);
        self.drafts.last_mut().filter(|last| self.last_is_result && is_own && last.registers[0] == own)
    }

    fn check_local(&self, local: u16, slots: usize) -> Result<()> {
        if usize::from(local) + slots > self.monitor.into() { Err(MALFORMED) } else { Ok(()) }
    }

    pub(super) fn load(&mut self, kind: Kind, local: u16) -> Result<()> {
        self.check_local(local, kind.slots())?;
        self.push(Slot::Value(kind), Source::Register(local))
    }

    /// Spills the operands below `depth` that are still in `local`, which is about to change.
    pub(super) fn release(&mut self, local: u16, depth: usize) -> Result<()> {
        self.check_local(local, 1)?;
        for position in 0..depth {
            if self.stack[position].1 == Source::Register(local) {
                self.spill(position..position + 1);
            }
        }
        Ok(())
    }

    pub(super) fn store(&mut self, kind: Kind, local: u16) -> Result<()> {
        let position = self.below(kind.slots())?;
        let emitted = self.drafts.len();
        (0..kind.slots() as u16).try_for_each(|half| self.release(local.saturating_add(half), position))?;
        let ((slot, source), own, untouched) =
            (self.stack[position], self.register(position), self.drafts.len() == emitted);
        match self.producer(position) {
            Some(producer) if untouched => producer.registers[0] = local,
            _ => self.emit_copy(slot, local, source, own),
        }
        self.conclude(position, None)?;
        self.set_type(local.into(), slot);
        if kind.slots() == 2 {
            self.set_type(usize::from(local) + 1, Slot::Dead);
        }
        Ok(())
    }

    /// Marks the monitor's register as holding its object.
    pub(super) fn hold_monitor(&mut self) {
        self.set_type(self.monitor.into(), Slot::REFERENCE);
    }

    /// Takes the return address out of a local.
    pub(super) fn take_return_address(&mut self, local: u16) -> Result<u16> {
        let bci =
            self.locals.get(usize::from(local)).and_then(|slot| slot.return_address()).ok_or(MALFORMED)?;
        self.set_type(local.into(), Slot::Dead);
        Ok(bci)
    }

    pub(super) fn shuffle(&mut self, shuffle: Shuffle) -> Result<()> {
        let (count, under, keep) = match shuffle {
            Shuffle::Pop(count) => return self.below(count.into()).map(|depth| self.truncate(depth)),
            Shuffle::Dup { count, under } => (usize::from(count), usize::from(under), true),
            Shuffle::Swap => (1, 1, false),
        };
        let (bottom, top) = (self.below(count + under)?, self.depth());
        if under == 0 {
            for position in bottom..top {
                let (slot, source) = self.stack[position];
                self.stack.push((
                    slot,
                    if source == Source::Own { Source::Register(self.register(position)) } else { source },
                ));
            }
            return self.check_depth();
        }
        // Everything involved moves up by `count`, and then the topmost slots are copied to the bottom.
        self.spill(bottom..top);
        self.stack.resize(top + count, (Slot::Dead, Source::Own));
        let up = (bottom..top).rev().map(|from| (from, from + count));
        for (from, to) in up.chain((0..count).map(|offset| (top + offset, bottom + offset))) {
            let slot = self.stack[from].0;
            self.emit_copy(slot, self.register(to), Source::Own, self.register(from));
            self.stack[to].0 = slot;
        }
        self.truncate(if keep { top + count } else { top });
        self.check_depth()
    }
}
