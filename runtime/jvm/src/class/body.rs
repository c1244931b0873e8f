//! What a call runs.

use gclab_classfile::bytecode::Kind;

use crate::code::Code;
use crate::thread::{Registers, Result, Thread};

/// What runs when a method is called. It is worked out at the first call.
pub enum Body {
    Bytecode(Box<Code>),
    /// A function of the machine's own.
    Builtin(Builtin),
    /// A function of a native library.
    Jni,
    /// A jump to the method that a method handle names.
    Linker(Linker),
    Abstract,
    /// Bytecode beyond the translator's limits, and which.
    Refused(&'static str),
}

/// How a linker finds the method to go on to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Linker {
    /// The entry point of the form of the receiver, which is a method handle.
    Basic,
    /// The method that the last argument names.
    Static,
    /// The same, for a receiver that must not be null.
    Special,
    /// What the receiver's class selects for the method that the last argument names.
    Virtual,
    /// The same, for a method of an interface.
    Interface,
}

/// The arguments of a call that have not been taken yet.
pub struct Arguments(pub Registers);

impl Arguments {
    /// # Safety
    /// `registers` must be those of the innermost frame, whose method is the one being run.
    #[inline(always)]
    pub unsafe fn new(registers: Registers) -> Self {
        Self(registers)
    }

    #[inline(always)]
    pub fn take(&mut self, kind: Kind) -> Registers {
        let next = self.0.from(kind.slots());
        std::mem::replace(&mut self.0, next)
    }
}

/// A method's implementation. It returns what a register holds for the result.
pub type Builtin = &'static (dyn Fn(&mut Thread, Arguments) -> Result<u64> + Send + Sync);
