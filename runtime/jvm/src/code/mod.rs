//! The form in which methods run: register instructions, each with a map of the live references.
//!
//! A method's registers are its local variables, then the object that a synchronized method has locked,
//! then its operand stack.

pub mod flow;
pub mod frequency;
#[expect(unsafe_code, reason = "operands hold addresses")]
mod op;
mod profile;
mod tier;
mod translate;
#[expect(unsafe_code, reason = "frames hold addresses")]
pub mod unit;

use gclab_classfile::bytecode::Kind;
pub use op::{AdapterSite, InterfaceSite, NO_REGISTER, Op, Opcode, Place};
pub use profile::{CallProfile, Profile, Receivers};
pub use tier::{Start, Tier, Version};
pub use translate::translate;

/// An exception handler, for the instructions in a range.
pub struct Handler {
    pub covers: std::ops::Range<u32>,
    /// The constant pool index of the class that it catches, or 0 for all.
    pub catch_type: u16,
    pub target: u32,
}

/// Where a switch goes, by instruction index.
pub struct Switch {
    /// Keys and targets, in order of key.
    pub cases: Box<[(i32, u32)]>,
    pub default: u32,
}

impl Switch {
    #[inline]
    pub fn target(&self, key: i32) -> usize {
        let dense =
            self.cases.first().and_then(|&(low, _)| self.cases.get(key.wrapping_sub(low) as u32 as usize));
        let found = dense.filter(|&&(known, _)| known == key);
        let found = found.or_else(|| {
            self.cases.binary_search_by_key(&key, |&(known, _)| known).ok().map(|at| &self.cases[at])
        });
        found.map_or(self.default, |&(_, target)| target) as usize
    }
}

/// What is known about an instruction, away from the hot path.
#[derive(Clone, Copy)]
struct Note {
    bci: u16,
    /// See [`Code::operand_count`]; all ones for none.
    operands: u16,
    /// Where its map starts in `Code::maps`.
    map: u32,
}

/// What each register holds, if anything.
type Kinds = Box<[Option<Kind>]>;

pub struct Code {
    pub ops: Box<[Op]>,
    /// The size of a frame.
    pub registers: u16,
    /// The bottom of the operand stack, where a handler finds its exception.
    pub first_operand: u16,
    /// For each instruction, the first that covers it and matches applies.
    pub handlers: Box<[Handler]>,
    pub switches: Box<[Switch]>,
    pub profile: Profile,
    pub tier: Tier,
    /// See [`Code::kinds_at_loop`].
    loops: Box<[(u32, Kinds)]>,
    notes: Box<[Note]>,
    /// Bit sets of registers, each of as many words as a frame needs.
    maps: Box<[u64]>,
}

impl Code {
    /// The index of one of this method's instructions.
    #[inline]
    pub fn index_of(&self, op: *const Op) -> usize {
        (op.addr() - self.ops.as_ptr().addr()) / size_of::<Op>()
    }

    /// The position of the bytecode that an instruction comes from.
    pub fn bci(&self, index: usize) -> u16 {
        self.notes[index].bci
    }

    /// For an instruction that takes a run of registers from `b`, as a call does, how many.
    pub fn operand_count(&self, index: usize) -> Option<u16> {
        Some(self.notes[index].operands).filter(|&count| count != u16::MAX)
    }

    /// What each register holds at a [`Opcode::Loop`].
    pub fn kinds_at_loop(&self, index: usize) -> &[Option<Kind>] {
        &self.loops[self.loops.partition_point(|(at, _)| (*at as usize) < index)].1
    }

    /// The handlers that cover an instruction, in the order that they are tried.
    pub fn handlers_at(&self, index: usize) -> impl Iterator<Item = &Handler> {
        let first = self.handlers.partition_point(|handler| handler.covers.end <= index as u32);
        self.handlers[first..].iter().take_while(move |handler| handler.covers.start <= index as u32)
    }

    /// Calls `visit` with each register that holds a reference just before an instruction runs.
    #[inline]
    pub fn for_each_reference(&self, index: usize, mut visit: impl FnMut(usize)) {
        let map = &self.maps[self.notes[index].map as usize..][..usize::from(self.registers).div_ceil(64)];
        for (word, &bits) in map.iter().enumerate() {
            let mut bits = bits;
            while bits != 0 {
                visit(word * 64 + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}
