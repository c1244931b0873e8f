//! The form in which methods run: register instructions, each with a map of the live references.
//!
//! A method's registers are its local variables, then the object that a synchronized method has locked,
//! then its operand stack.

mod op;
mod translate;

pub use op::{AdapterSite, InterfaceSite, Op, Opcode, Place};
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
    /// Where its map starts in `Code::maps`.
    map: u32,
}

pub struct Code {
    pub ops: Box<[Op]>,
    /// The size of a frame.
    pub registers: u16,
    /// The bottom of the operand stack, where a handler finds its exception.
    pub first_operand: u16,
    /// For each instruction, the first that covers it and matches applies.
    pub handlers: Box<[Handler]>,
    pub switches: Box<[Switch]>,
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
