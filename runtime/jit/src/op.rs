//! The instructions of a graph, and the types of their values.

use gclab_core::{Layout, ShapeId};

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// 32 bits. A condition is 0 or 1.
    Int,
    /// 64 bits, or an address outside the heap.
    Long,
    /// Single precision.
    Float,
    /// Double precision.
    Double,
    /// A reference, or null.
    Ref,
    /// 128 bits of numbers. No state holds one.
    Vector(Lane),
    /// No value.
    Void,
}

/// One of the numbers in a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are Java's types")]
pub enum Lane {
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
}

impl Lane {
    pub(crate) fn bytes(self) -> u32 {
        match self {
            Self::Byte => 1,
            Self::Short => 2,
            Self::Int | Self::Float => 4,
            Self::Long | Self::Double => 8,
        }
    }

    /// The type that one is computed in by itself.
    pub(crate) fn scalar(self) -> Type {
        match self {
            Self::Byte | Self::Short | Self::Int => Type::Int,
            Self::Long => Type::Long,
            Self::Float => Type::Float,
            Self::Double => Type::Double,
        }
    }
}

impl Type {
    /// How many registers an argument of this type takes.
    pub fn registers(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// How a value is stored in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// 8 bits, signed.
    Byte,
    /// 16 bits, unsigned.
    Char,
    /// 16 bits, signed.
    Short,
    /// A whole value of a type.
    Whole(Type),
}

impl Cell {
    /// The type of what is loaded.
    pub fn loaded(self) -> Type {
        if let Self::Whole(whole) = self { whole } else { Type::Int }
    }
}

/// Where in an object an access goes. The object is its first input, and any index its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// At this offset.
    Fixed(u32),
    /// At `offset` plus an `Int` index, which is not negative, times 2 to the power `shift`.
    Indexed {
        /// Where element 0 is.
        offset: u32,
        /// The base-2 logarithm of an element's size.
        shift: u8,
    },
    /// At a `Long` offset.
    Computed,
    /// At a `Long` address outside the heap, and the object is null. The access has a [`State`](crate::State), and
    /// deoptimises if it faults, as it does in a mapped file that has been cut short.
    Raw,
}

/// Which accesses can be to the same place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    /// Those to a field with this number.
    Field(u32),
    /// Those to the elements of arrays of the same type.
    Element,
    /// All.
    Any,
}

/// What a [`Helper`](crate::Helper) may change in the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Writes {
    /// Nothing.
    Nothing,
    /// The elements of arrays.
    Elements,
    /// Anything, and it orders accesses as a volatile one does.
    Anything,
}

/// A load or store in the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What is there.
    pub cell: Cell,
    /// Where it is.
    pub place: Place,
    /// What else can be there.
    pub alias: Alias,
    /// Whether it is sequentially consistent.
    pub volatile: bool,
}

/// An operation on one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Negation.
    Negate,
    /// Conversion to the result's type, by Java's rules.
    Convert,
    /// The same bits as another type.
    Reinterpret,
    /// What storing and then loading an `Int` leaves of it.
    Narrow(Cell),
    /// The absolute value.
    Abs,
    /// The square root.
    Sqrt,
    /// Rounding down.
    Floor,
    /// Rounding up.
    Ceil,
    /// Rounding to the nearest, ties to even.
    Nearest,
    /// The number of set bits.
    CountOnes,
    /// The number of leading zero bits.
    LeadingZeros,
    /// The number of trailing zero bits.
    TrailingZeros,
    /// The bytes in reverse order.
    SwapBytes,
    /// A vector with the number in every lane.
    Splat,
    /// The sums of a vector's two halves, in lanes of twice the width.
    WidenedSums,
    /// This lane of a vector.
    Lane(u8),
}

/// An operation on two values, by Java's rules. A divisor is never an integer zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the operators explain themselves")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The upper half of the signed product.
    MulHigh,
    Div,
    /// For integers only.
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
    Min,
    Max,
    /// -1, 0 or 1, or the given value if either is NaN.
    Order(i8),
    /// The condition `==`, on integers or references.
    Equal,
    /// The condition `<`, on integers.
    Less,
    /// The condition `<`, on integers taken as unsigned.
    Below,
}

/// What an instruction does. Those with a [`State`](crate::State) may reach a safepoint or deoptimise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits; an `Int` has zeroes above. It belongs to no block.
    Constant(u64),
    /// The object in the root slot at this address, which is never null. It belongs to no block.
    Root(usize),
    /// What this register holds on entry.
    Parameter(u16),
    /// What the jump into its block passes.
    Phi,
    /// See [`Unary`].
    Unary(Unary),
    /// See [`Binary`].
    Binary(Binary),
    /// The product of two inputs plus a third, rounded once.
    MultiplyAdd,
    /// The second input if the first is true, and otherwise the third.
    Select,
    /// An array's length.
    Length,
    /// The index of an object's shape.
    Shape,
    /// Reads outside the heap, at the input plus an offset, something that is as good whenever it is read.
    Peek(i32),
    /// The object in the shared root whose address is the input. It is the same object whenever it is read.
    RootAt,
    /// The second input if the first is true, and otherwise what this [`Helper`](crate::Helper) makes of
    /// the rest. Its answer depends on nothing else.
    OrAsk(usize),
    /// The running thread's address.
    Thread,
    /// Loads from an object that is not null.
    Load(Access),
    /// Stores its second input, with the barriers. `fresh` is set if the object was allocated since the last safepoint.
    Store {
        /// Where and what.
        access: Access,
        /// Whether no collector has seen the object yet.
        fresh: bool,
    },
    /// Whether the field at this offset of the first input holds the very bits of the second, a reference. If not, it
    /// may still hold another name for that object.
    Holds(u32),
    /// Stores its third input if what is there is its second, atomically; gives what was there. For a reference, the
    /// collector must have no read barrier.
    CompareExchange(Access),
    /// Keeps other accesses on their side; if set, for the processor too.
    Fence(bool),
    /// Keeps its input alive until here.
    KeepAlive,
    /// Deoptimises unless its input has this truth.
    Guard(bool),
    /// A new instance, or an array whose length, which is not negative, is the input. Deoptimises if there is no room.
    New(ShapeId, Layout),
    /// An instance whose field at this offset holds the first input. If the second is true, it is the element of the
    /// third at the fourth. Otherwise it is new, as by [`New`](Self::New).
    Box(ShapeId, Layout, u32),
    /// Subtracts this from the code's [countdown](crate::Machine::countdown_offset), and gives what is left.
    CountDown(u8),
    /// Adds one to the 32 bits at this address, outside the heap.
    Count(usize),
    /// Counts its input, an `Int`, in the table at this address, outside the heap. The table has this many entries, a power of
    /// two, and the input's low bits choose one. Each has a count and the latest input, of 32 bits each.
    Tally(usize, usize),
    /// Ends the block before a loop. Guards that leave the loop take its state.
    LoopEntry,
    /// Takes an object's monitor.
    Lock,
    /// Releases an object's monitor. Deoptimises if it is not held.
    Unlock,
    /// Stops if asked to.
    Poll,
    /// Calls this [`Helper`](crate::Helper) with the inputs. It reaches no safepoint.
    Helper(usize, Writes),
    /// If its input is true, calls this [`Helper`](crate::Helper) with the frame: to do, between polls, what the
    /// helper before it found too long.
    Finish(usize),
    /// Calls the method whose address is the first input, with the rest as arguments. If that throws, this
    /// deoptimises where `catches` is set, and otherwise throws too.
    Call {
        /// Whether any frame of the state has a handler.
        catches: bool,
    },
}

impl Op {
    /// Whether equal inputs always give the same value, with no other effect.
    pub(crate) fn is_pure(self) -> bool {
        matches!(
            self,
            Self::Unary(_)
                | Self::Binary(_)
                | Self::MultiplyAdd
                | Self::Select
                | Self::Length
                | Self::Shape
                | Self::Peek(_)
                | Self::RootAt
                | Self::OrAsk(_)
                | Self::Thread
        )
    }

    /// Whether it has no block, and is made anew at each use.
    pub(crate) fn floats(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Root(_))
    }

    /// Whether it is an access outside the heap.
    pub(crate) fn is_raw_access(self) -> bool {
        match self {
            Self::Load(access) | Self::Store { access, .. } | Self::CompareExchange(access) => {
                access.place == Place::Raw
            }
            _ => false,
        }
    }

    pub(crate) fn is_safepoint(self) -> bool {
        matches!(
            self,
            Self::New(..) | Self::Box(..) | Self::Lock | Self::Poll | Self::Finish(_) | Self::Call { .. }
        )
    }
}
