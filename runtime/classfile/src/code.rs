//! A method's body (JVMS 4.7.3) and its debugging tables.

use crate::bytecode::Instructions;
use crate::table::row;
use crate::{Name, Pool, Table};

/// The `Code` attribute. A position in it is a bytecode index, or bci.
#[derive(Debug, Clone, Default)]
pub struct Code<'a> {
    /// The operand stack's depth, in slots.
    pub max_stack: u16,
    /// The number of local variable slots, parameters included.
    pub max_locals: u16,
    /// The instructions: 1 to 65,535 bytes.
    pub bytes: &'a [u8],
    /// The exception handlers, in the order in which they are tried.
    pub handlers: Table<'a, Handler>,
    /// The body of `StackMapTable`.
    pub stack_map: Option<&'a [u8]>,
    /// The rows of every `LineNumberTable`, in no particular order.
    pub lines: Table<'a, LineNumber>,
    /// The rows of every `LocalVariableTable`.
    pub local_variables: Table<'a, LocalVariable>,
    /// The rows of every `LocalVariableTypeTable`, whose descriptors are generic signatures.
    pub local_variable_types: Table<'a, LocalVariable>,
}

impl<'a> Code<'a> {
    /// Decodes the instructions.
    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.bytes)
    }

    /// The source line of the instruction at `bci`.
    pub fn line_at(&self, bci: u16) -> Option<u16> {
        let exact = self.lines.iter().find(|row| row.start == bci);
        let before = || self.lines.iter().filter(|row| row.start < bci).max_by_key(|row| row.start);
        exact.or_else(before).map(|row| row.line)
    }

    /// The name that the source gives to local variable `slot` at `bci`.
    pub fn local_name(&self, pool: &Pool<'a>, slot: u16, bci: u16) -> Option<&'a Name> {
        let covers = |row: &LocalVariable| bci.checked_sub(row.start).is_some_and(|into| into < row.length);
        pool.utf8(self.local_variables.iter().find(|row| row.slot == slot && covers(row))?.name)
    }
}

row! {
    /// An exception handler.
    Handler {
        /// The first bci covered.
        start,
        /// The first bci past the covered range.
        end,
        /// The bci of the handler's code.
        target,
        /// The index of the class caught, or 0 for every class.
        catch_type,
    }
}

row! {
    /// Where the code of a source line starts.
    LineNumber {
        /// The bci.
        start,
        /// The line.
        line,
    }
}

row! {
    /// The scope of a local variable.
    LocalVariable {
        /// The first bci at which it has a value.
        start,
        /// For how many bytes of code it has one.
        length,
        /// The index of its name.
        name,
        /// The index of its descriptor.
        descriptor,
        /// Its slot.
        slot,
    }
}
