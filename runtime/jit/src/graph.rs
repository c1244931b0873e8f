//! The intermediate form: basic blocks of instructions in static single assignment.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Binary, Op, State, Type};

/// An instruction, and the value that it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

/// A basic block. The first is the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub(crate) u32);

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

    pub(crate) fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.inputs.iter_mut().chain(self.state.iter_mut().flat_map(|state| state.values_mut()))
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
    /// Returns with this [status](crate::Outcome::status), a `Long` that is not zero.
    Throw(Value),
    /// Deoptimises.
    Deoptimize(Box<State>),
}

impl End {
    pub(crate) fn successors(&self) -> &[BlockId] {
        match self {
            Self::Jump(block, _) => std::slice::from_ref(block),
            Self::Branch(_, blocks) => blocks,
            Self::Switch(.., blocks) => blocks,
            Self::Return(_) | Self::Throw(_) | Self::Deoptimize(_) => &[],
        }
    }

    pub(crate) fn successors_mut(&mut self) -> &mut [BlockId] {
        match self {
            Self::Jump(block, _) => std::slice::from_mut(block),
            Self::Branch(_, blocks) => blocks,
            Self::Switch(.., blocks) => blocks,
            Self::Return(_) | Self::Throw(_) | Self::Deoptimize(_) => &mut [],
        }
    }

    pub(crate) fn passed_mut(&mut self) -> &mut Vec<Value> {
        let Self::Jump(_, values) = self else { unreachable!("only jumps lead to phis") };
        values
    }

    /// What a jump gives the phis of its target.
    pub(crate) fn passed(&self) -> &[Value] {
        let Self::Jump(_, values) = self else { unreachable!("only jumps lead to phis") };
        values
    }

    pub(crate) fn uses(&self) -> impl Iterator<Item = Value> {
        let (values, state): (&[Value], _) = match self {
            Self::Jump(_, values) => (values, None),
            Self::Branch(value, _) | Self::Switch(value, ..) | Self::Throw(value) => {
                (std::slice::from_ref(value), None)
            }
            Self::Return(value) => (value.as_slice(), None),
            Self::Deoptimize(state) => (&[], Some(state)),
        };
        values.iter().copied().chain(state.into_iter().flat_map(|state| state.values()))
    }

    pub(crate) fn for_each_use_mut(&mut self, visit: impl FnMut(&mut Value)) {
        match self {
            Self::Jump(_, values) => values.iter_mut().for_each(visit),
            Self::Branch(value, _) | Self::Switch(value, ..) | Self::Throw(value) => {
                std::iter::once(value).for_each(visit)
            }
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
    /// Whether the branch into it is seldom taken.
    pub is_rare: bool,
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
    /// Whether the code is entered by calls, which the interpreter takes over when the stack is short or a stop is due.
    /// Code that is entered in a loop leaves those checks to its caller.
    pub is_called: bool,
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
        self.blocks.push(Block {
            phis: Vec::new(),
            body: Vec::new(),
            is_rare: false,
            end: End::Return(None),
        });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Moves all but the first `length` instructions of a block, and its end, to a new block that follows it.
    pub(crate) fn split(&mut self, block: BlockId, length: usize) {
        let rest = self.new_block();
        self[rest].body = self[block].body.split_off(length);
        self[rest].end = std::mem::replace(&mut self[block].end, End::Jump(rest, Vec::new()));
    }

    /// Adds an instruction, to no block.
    pub(crate) fn push(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }

    fn new_node(&mut self, op: Op, result: Type, inputs: &[Value], state: Option<State>) -> Value {
        self.push(Node { op, result, inputs: inputs.into(), state: state.map(Box::new) })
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

    /// Adds an operation on two values to a block.
    pub fn binary(&mut self, block: BlockId, operator: Binary, a: Value, b: Value) -> Value {
        let is_test = matches!(operator, Binary::Equal | Binary::Less | Binary::Below | Binary::Order(_));
        self.add(block, Op::Binary(operator), if is_test { Type::Int } else { self[a].result }, &[a, b], None)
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
