//! The instruction set, with short, wide and per-type forms folded together.

use super::Switch;

/// What a value is on the operand stack or in a local variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `int`, and every smaller integral type.
    Int,
    /// `long`.
    Long,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// A reference. [`Instruction::Store`] also stores a return address as this kind.
    Reference,
}

impl Kind {
    /// How many slots a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        if matches!(self, Kind::Long | Kind::Double) { 2 } else { 1 }
    }
}

/// What an array holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Element {
    /// `boolean`. Only [`Instruction::NewArray`] names it: loads and stores say `Byte`.
    Boolean,
    /// `byte`.
    Byte,
    /// `char`.
    Char,
    /// `short`.
    Short,
    /// `int`.
    Int,
    /// `long`.
    Long,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// References.
    Reference,
}

impl Element {
    /// What an element is once loaded.
    pub const fn kind(self) -> Kind {
        match self {
            Element::Long => Kind::Long,
            Element::Float => Kind::Float,
            Element::Double => Kind::Double,
            Element::Reference => Kind::Reference,
            _ => Kind::Int,
        }
    }
}

/// An operation on two numbers. The right operand of a shift is always an `int`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    /// `+`.
    Add,
    /// `-`.
    Sub,
    /// `*`.
    Mul,
    /// `/`.
    Div,
    /// `%`.
    Rem,
    /// `<<`.
    Shl,
    /// `>>`.
    Shr,
    /// `>>>`.
    Ushr,
    /// `&`.
    And,
    /// `|`.
    Or,
    /// `^`.
    Xor,
}

/// When a branch is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `==`.
    Eq,
    /// `!=`.
    Ne,
    /// `<`.
    Lt,
    /// `>=`.
    Ge,
    /// `>`.
    Gt,
    /// `<=`.
    Le,
}

/// A three-way comparison, which gives -1, 0 or 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `lcmp`.
    Long,
    /// `fcmpl`: NaN gives -1.
    FloatL,
    /// `fcmpg`: NaN gives 1.
    FloatG,
    /// `dcmpl`: NaN gives -1.
    DoubleL,
    /// `dcmpg`: NaN gives 1.
    DoubleG,
}

impl Comparison {
    /// The kind of both operands.
    pub const fn kind(self) -> Kind {
        match self {
            Comparison::Long => Kind::Long,
            Comparison::FloatL | Comparison::FloatG => Kind::Float,
            Comparison::DoubleL | Comparison::DoubleG => Kind::Double,
        }
    }
}

/// A rearrangement of the top of the stack. Depths are in slots, so a `long` counts twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shuffle {
    /// `pop` and `pop2`: drops this many slots.
    Pop(u8),
    /// The six `dup`s.
    Dup {
        /// How many slots are copied: 1 or 2.
        count: u8,
        /// How many further slots the copy is put beneath: 0, 1 or 2.
        under: u8,
    },
    /// `swap`.
    Swap,
}

/// How a call finds its method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    /// `invokevirtual`.
    Virtual,
    /// `invokespecial`.
    Special,
    /// `invokestatic`.
    Static,
    /// `invokeinterface`.
    Interface,
    /// `invokedynamic`.
    Dynamic,
}

/// One instruction. Its `u16`s are local variable slots, constant pool indices or absolute branch targets.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Instruction<'a> {
    /// Does nothing.
    Nop,
    /// Pushes `null`.
    ConstNull,
    /// `iconst`, `bipush` and `sipush`.
    ConstInt(i32),
    /// `lconst`.
    ConstLong(i64),
    /// `fconst`.
    ConstFloat(f32),
    /// `dconst`.
    ConstDouble(f64),
    /// `ldc` and `ldc_w`: pushes a one-slot constant.
    Ldc(u16),
    /// `ldc2_w`: pushes a two-slot constant.
    Ldc2(u16),
    /// Pushes a local variable.
    Load(Kind, u16),
    /// Pops into a local variable.
    Store(Kind, u16),
    /// `iinc`: adds to a local variable.
    Increment(u16, i16),
    /// Pops an array and an index, and pushes the element.
    ArrayLoad(Element),
    /// Pops an array, an index and a value.
    ArrayStore(Element),
    /// `pop`, `dup`, `swap` and their variants.
    Shuffle(Shuffle),
    /// Pops two numbers and pushes the result.
    Binary(Kind, Op),
    /// Negates a number.
    Negate(Kind),
    /// Converts from the first kind to the second.
    Convert(Kind, Kind),
    /// `i2b`, `i2c` and `i2s`.
    Narrow(Element),
    /// Pops two numbers and pushes their order.
    Compare(Comparison),
    /// Compares an `int` with zero, and branches.
    If(Condition, u16),
    /// Compares two `int`s, and branches.
    IfInts(Condition, u16),
    /// Compares two references by `Eq` or `Ne`, and branches.
    IfReferences(Condition, u16),
    /// Compares a reference with `null` by `Eq` or `Ne`, and branches.
    IfNull(Condition, u16),
    /// Branches.
    Goto(u16),
    /// Pushes the next instruction's address, and branches.
    Jsr(u16),
    /// Branches to the address in a local variable.
    Ret(u16),
    /// `tableswitch` and `lookupswitch`.
    Switch(Switch<'a>),
    /// Returns a value, or nothing.
    Return(Option<Kind>),
    /// Reads a static field.
    GetStatic(u16),
    /// Writes a static field.
    PutStatic(u16),
    /// Reads an instance field.
    GetField(u16),
    /// Writes an instance field.
    PutField(u16),
    /// Calls a method or a call site.
    Invoke(InvokeKind, u16),
    /// Allocates an object.
    New(u16),
    /// `newarray`: allocates an array of a primitive type.
    NewArray(Element),
    /// `anewarray`: allocates an array whose components have the given class.
    NewReferenceArray(u16),
    /// `multianewarray`: allocates an array of the given class, to this many dimensions.
    NewMultiArray(u16, u8),
    /// Pushes an array's length.
    ArrayLength,
    /// Throws an exception.
    Throw,
    /// Throws unless a reference has the given class.
    CheckCast(u16),
    /// Tests whether a reference has the given class.
    InstanceOf(u16),
    /// Locks an object.
    MonitorEnter,
    /// Unlocks an object.
    MonitorExit,
}

impl<'a> Instruction<'a> {
    /// Whether the next instruction can run directly after this one. After `Jsr` it is reached by a `Ret`.
    #[inline]
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
    }

    /// The targets that the instruction names, with repeats.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = u16> + use<'a> {
        use Instruction::*;
        let (first, switch) = match *self {
            If(_, to) | IfInts(_, to) | IfReferences(_, to) | IfNull(_, to) | Goto(to) | Jsr(to) => {
                (Some(to), None)
            }
            Switch(switch) => (Some(switch.default), Some(switch)),
            _ => (None, None),
        };
        first.into_iter().chain(switch.into_iter().flat_map(|switch| switch.cases().map(|(_, to)| to)))
    }
}
