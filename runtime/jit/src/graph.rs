//! The intermediate form: basic blocks of instructions in static single assignment.

use std::ops::{Index, IndexMut};

use gclab_core::{Layout, ShapeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::State;

/// An instruction, and the value that it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

/// A basic block. The first is the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub(crate) u32);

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
    /// No value.
    Void,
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
    /// At a `Long` address outside the heap, and the object is null. The access has a [`State`], and
    /// deoptimises if it faults, as it does in a mapped file that has been cut short.
    Raw,
}

/// A load or store in the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What is there.
    pub cell: Cell,
    /// Where it is.
    pub place: Place,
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
}

/// An operation on two values, by Java's rules. A divisor is never an integer zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the operators explain themselves")]
pub enum Binary {
    Add,
    Sub,
    Mul,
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

/// What an instruction does. Those with a [`State`] may reach a safepoint or deoptimise.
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
    /// Stores its third input if the number there is its second, atomically; gives what was there.
    CompareExchange(Access),
    /// Keeps other accesses on their side; if set, for the processor too.
    Fence(bool),
    /// Keeps its input alive until here.
    KeepAlive,
    /// Deoptimises unless its input has this truth.
    Guard(bool),
    /// A new instance, or an array whose length, which is not negative, is the input. Deoptimises if there is no room.
    New(ShapeId, Layout),
    /// Takes an object's monitor.
    Lock,
    /// Releases an object's monitor. Deoptimises if it is not held.
    Unlock,
    /// Stops if asked to.
    Poll,
    /// Calls this [`Helper`](crate::Helper) with up to five inputs. It may change the heap, and reaches no safepoint.
    Helper(usize),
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
        matches!(self, Self::New(..) | Self::Lock | Self::Poll | Self::Finish(_) | Self::Call { .. })
    }
}

pub(crate) type Inputs = SmallVec<Value, 3>;

/// An instruction.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it does.
    pub op: Op,
    /// The type of its value.
    pub result: Type,
    /// What it works on.
    pub inputs: Inputs,
    pub(crate) state: Option<Box<State>>,
}

impl Node {
    /// Its inputs, and the values of its state.
    pub(crate) fn uses(&self) -> impl Iterator<Item = Value> {
        self.inputs.iter().copied().chain(self.state.iter().flat_map(|state| state.values()))
    }
}

/// How a block ends.
#[derive(Clone, Debug)]
pub enum End {
    /// Goes on in a block, and gives its phis these values.
    Jump(BlockId, Vec<Value>),
    /// Goes to the first block if the condition is true. Nothing else leads to either.
    Branch(Value, [BlockId; 2]),
    /// Goes to the block whose index goes with the key, or else to the last. Nothing else leads to any.
    Switch(Value, Vec<(i32, u32)>, Vec<BlockId>),
    /// Returns.
    Return(Option<Value>),
    /// Deoptimises.
    Deoptimize(Box<State>),
}

impl End {
    pub(crate) fn successors(&self) -> &[BlockId] {
        match self {
            Self::Jump(block, _) => std::slice::from_ref(block),
            Self::Branch(_, blocks) => blocks,
            Self::Switch(.., blocks) => blocks,
            Self::Return(_) | Self::Deoptimize(_) => &[],
        }
    }

    pub(crate) fn uses(&self) -> impl Iterator<Item = Value> {
        let (values, state): (&[Value], _) = match self {
            Self::Jump(_, values) => (values, None),
            Self::Branch(value, _) | Self::Switch(value, ..) => (std::slice::from_ref(value), None),
            Self::Return(value) => (value.as_slice(), None),
            Self::Deoptimize(state) => (&[], Some(state)),
        };
        values.iter().copied().chain(state.into_iter().flat_map(|state| state.values()))
    }

    pub(crate) fn for_each_use_mut(&mut self, visit: impl FnMut(&mut Value)) {
        match self {
            Self::Jump(_, values) => values.iter_mut().for_each(visit),
            Self::Branch(value, _) | Self::Switch(value, ..) => std::iter::once(value).for_each(visit),
            Self::Return(value) => value.iter_mut().for_each(visit),
            Self::Deoptimize(state) => state.values_mut().for_each(visit),
        }
    }
}

/// A run of instructions.
#[derive(Clone, Debug)]
pub struct Block {
    pub(crate) phis: Vec<Value>,
    pub(crate) body: Vec<Value>,
    /// How it ends.
    pub end: End,
}

/// A method, with all that is inlined into it.
#[derive(Debug, Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    pub(crate) blocks: Vec<Block>,
    floating: FxHashMap<(Op, Type), Value>,
    /// A parameter that is never null.
    pub receiver: Option<Value>,
    /// How many registers are in use on entry.
    pub parameter_registers: usize,
    /// The bytes of stack that the interpreter needs to take over at any deoptimisation.
    pub deoptimization_bytes: usize,
    /// The address of the method, if the code is entered by calls, which the interpreter takes over when the
    /// stack is short or a stop is due. Code that is entered in a loop has none, and its caller checks.
    pub method: Option<usize>,
}

impl Index<Value> for Graph {
    type Output = Node;
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0 as usize]
    }
}

impl IndexMut<Value> for Graph {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.0 as usize]
    }
}

impl Index<BlockId> for Graph {
    type Output = Block;
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.0 as usize]
    }
}

impl IndexMut<BlockId> for Graph {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.0 as usize]
    }
}

impl Graph {
    /// How many instructions have been made.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The stack that the code needs if its frame takes `registers`.
    pub(crate) fn stack_bytes(&self, registers: usize) -> usize {
        (registers * size_of::<u64>()).max(self.deoptimization_bytes)
    }

    /// A block that returns, until it is given another end.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block { phis: Vec::new(), body: Vec::new(), end: End::Return(None) });
        BlockId(self.blocks.len() as u32 - 1)
    }

    fn new_node(&mut self, op: Op, result: Type, inputs: &[Value], state: Option<State>) -> Value {
        self.nodes.push(Node { op, result, inputs: inputs.into(), state: state.map(Box::new) });
        Value(self.nodes.len() as u32 - 1)
    }

    fn floating(&mut self, op: Op, result: Type) -> Value {
        let next = Value(self.nodes.len() as u32);
        let value = *self.floating.entry((op, result)).or_insert(next);
        if value == next { self.new_node(op, result, &[], None) } else { value }
    }

    /// A constant.
    pub fn constant(&mut self, result: Type, bits: u64) -> Value {
        let is_short = matches!(result, Type::Int | Type::Float);
        self.floating(Op::Constant(if is_short { bits & 0xffff_ffff } else { bits }), result)
    }

    /// An `Int` constant.
    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Type::Int, value as u64)
    }

    /// The object in the root slot at `address`. No other slot of this graph may hold the same one.
    pub fn root(&mut self, address: usize) -> Value {
        self.floating(Op::Root(address), Type::Ref)
    }

    /// The value of a constant; an `Int` is sign-extended.
    pub fn constant_of(&self, value: Value) -> Option<i64> {
        let Node { op: Op::Constant(bits), result, .. } = self[value] else { return None };
        Some(if result == Type::Int { (bits as i32).into() } else { bits as i64 })
    }

    /// Adds a phi to a block.
    pub fn add_phi(&mut self, block: BlockId, result: Type) -> Value {
        let phi = self.new_node(Op::Phi, result, &[], None);
        self[block].phis.push(phi);
        phi
    }

    /// Adds an instruction to a block, unless its value is known without it.
    pub fn add(
        &mut self,
        block: BlockId,
        op: Op,
        result: Type,
        inputs: &[Value],
        state: Option<State>,
    ) -> Value {
        if let Some(known) = self.fold(op, result, inputs) {
            return known;
        }
        let value = self.new_node(op, result, inputs, state);
        self.fix_index(value);
        self[block].body.push(value);
        value
    }
}
