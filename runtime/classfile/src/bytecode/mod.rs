//! Decodes a method's code into [`Instruction`]s (JVMS chapter 6).

mod decode;
mod instruction;
mod switch;

pub use decode::{DecodeError, Fault, Instructions};
pub use instruction::{Comparison, Condition, Element, Instruction, InvokeKind, Kind, Op, Shuffle};
pub use switch::Switch;
