//! From register instructions to a graph, by abstract interpretation, with callees inlined on the way.
//!
//! An instruction that is still unresolved has never run, so the code deoptimises there and what follows it is
//! not compiled. So it is with a branch that has only gone one way, and a cast that has met only one class.

mod calls;
mod control;
mod dispatch;
mod inlining;
mod instructions;
mod intrinsics;
mod kernels;
mod objects;
mod states;
mod strings;
mod types;
mod unsafe_access;

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use gclab_classfile::bytecode::{Element, Kind};
use gclab_jit::{Binary, BlockId, Cell, CompileError, End, Graph, Level, Op, State, Type, Value};
use rustc_hash::FxHashMap;

use super::{Compilation, TURNS_PER_CALL, code_of, recovery};
use crate::class::{Class, Method};
use crate::code::flow::Flow;
use crate::code::frequency::{frequencies, has_forks};
use crate::code::unit::{Constant, Position, Reason};
use crate::code::{CallProfile, Code};
use crate::meta::Meta;
use crate::thread::{Frame, Thread};

/// The largest method that is compiled, in instructions and in registers.
const MAX_INSTRUCTIONS: usize = 8000;
const MAX_REGISTERS: u16 = 1024;
/// Once a method's code has been retired this often, it keeps the paths and classes that it has not met. After twice
/// as often, its guards also stay in their loops.
const MOST_BOLD_RETIREMENTS: u32 = 6;

/// Why a graph was not finished.
enum Abandoned {
    /// A loop changes a register that it was thought not to, as one with two entries can.
    IrregularLoop,
    OutOfMemory,
}

type Result<T> = std::result::Result<T, Abandoned>;

/// What a register holds.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    value: Value,
    /// The class of the object, if it is not null.
    exact: Option<Meta<Class>>,
}

impl From<Value> for Slot {
    fn from(value: Value) -> Self {
        Self { value, exact: None }
    }
}

type Registers = Vec<Option<Slot>>;

/// A method that is being compiled or inlined, at one of its instructions.
struct Scope<'c> {
    method: Meta<Method>,
    code: Meta<Code>,
    flow: Meta<Flow>,
    finally_blocks: Vec<u32>,
    caller: Option<&'c Scope<'c>>,
    /// The position of the call that it is inlined at.
    call: Option<u32>,
    /// See [`Position::base`].
    base: u32,
    /// What its callers' registers hold.
    outer: Vec<(u32, Value)>,
    /// How often it runs for each call of the outermost method.
    frequency: f32,
    /// See [`frequencies`]. Only a full compilation has them.
    frequencies: Rc<[Option<f32>]>,
    index: usize,
    registers: Registers,
}

impl Scope<'_> {
    fn lineage(&self) -> impl Iterator<Item = &Scope<'_>> {
        std::iter::successors(Some(self), |scope| scope.caller)
    }

    /// Whether this method, or one that it is inlined into, has a handler around the present instruction.
    fn catches(&self) -> bool {
        self.lineage().any(|scope| scope.code.handlers_at(scope.index).next().is_some())
    }

    /// The present instruction.
    fn op(&self) -> Meta<crate::code::Op> {
        self.code.part(|code| &code.ops[self.index])
    }

    /// What the interpreter has seen at the present instruction.
    fn profile(&self) -> Meta<CallProfile> {
        self.code.part(|code| &code.profile.calls[self.index])
    }

    fn slot(&self, register: u16) -> Slot {
        self.registers[usize::from(register)].expect("a register that is read has been written")
    }

    fn value(&self, register: u16) -> Value {
        self.slot(register).value
    }

    fn set(&mut self, register: u16, slot: impl Into<Slot>) {
        self.registers[usize::from(register)] = Some(slot.into());
    }

    /// Notes the class of a value from here on.
    fn learn(&mut self, value: Value, class: Meta<Class>) {
        self.registers
            .iter_mut()
            .flatten()
            .filter(|slot| slot.value == value)
            .for_each(|slot| slot.exact = Some(class));
    }
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Int => Type::Int,
        Kind::Long => Type::Long,
        Kind::Float => Type::Float,
        Kind::Double => Type::Double,
        Kind::Reference => Type::Ref,
    }
}

fn cell_of(element: Element) -> Cell {
    match element {
        Element::Boolean | Element::Byte => Cell::Byte,
        Element::Char => Cell::Char,
        Element::Short => Cell::Short,
        whole => Cell::Whole(type_of(whole.kind())),
    }
}

struct Builder<'t> {
    t: &'t mut Thread,
    root: Meta<Method>,
    level: Level,
    inlines: bool,
    hoists_guards: bool,
    /// Whether it may guess that what has not happened at a branch, a cast or a call site will not.
    is_bold: bool,
    /// Whether it may guess that what has happened only before quick code ran will not happen again.
    forgets_start: bool,
    /// The countdown below which a loop of quick code deoptimises. A method that is entered at its start had
    /// rather do so there, and not leave the interpreter in the middle of a loop.
    loop_countdown_end: i32,
    /// Whether every live register gets a phi at a loop, and not only those that it writes.
    distrusts_loops: bool,
    graph: Graph,
    /// The block that is being written, unless every path has ended.
    block: Option<BlockId>,
    positions: Vec<Position>,
    position_ids: FxHashMap<Position, u32>,
    objects: Vec<objects::Object>,
    constants: Vec<Constant>,
    /// Those of [`Scope::frequencies`], for each method that has been inlined.
    frequencies: FxHashMap<Meta<Method>, Rc<[Option<f32>]>>,
}

/// A graph, the positions that its states name, and the objects that it has as constants.
type Built = (Graph, Box<[Position]>, Vec<Constant>);

/// Builds the graph of a method, from its start or from the loop at instruction `start`.
pub(super) fn build(
    t: &mut Thread,
    method: Meta<Method>,
    start: Option<u32>,
    level: Level,
    compilation: &Compilation,
) -> std::result::Result<Built, CompileError> {
    let refuse = |why: &str| Err(CompileError::Unsupported(why.to_owned()));
    let code = code_of(&method);
    if code.ops.len() > MAX_INSTRUCTIONS || code.registers > MAX_REGISTERS {
        return refuse("the method is too large");
    }
    let retirements = code.tier.retirements.load(Relaxed);
    for distrusts_loops in [false, true] {
        let (graph, positions, position_ids, objects, constants, frequencies) = Default::default();
        let mut builder = Builder {
            t,
            root: method,
            level,
            inlines: compilation.settings.inlines,
            hoists_guards: compilation.settings.hoists_guards
                && level == Level::Full
                && retirements < 2 * MOST_BOLD_RETIREMENTS,
            is_bold: retirements < MOST_BOLD_RETIREMENTS,
            forgets_start: level == Level::Full && code.tier.full_retirements.load(Relaxed) == 0,
            loop_countdown_end: if start.is_some() { 0 } else { -compilation.countdown() },
            distrusts_loops,
            graph,
            block: None,
            positions,
            position_ids,
            objects,
            constants,
            frequencies,
        };
        match builder.root(start) {
            Ok(()) => return Ok((builder.graph, builder.positions.into(), builder.constants)),
            Err(Abandoned::IrregularLoop) => {}
            Err(Abandoned::OutOfMemory) => return Err(CompileError::HeapFull),
        }
    }
    refuse("a loop is irregular")
}

impl Builder<'_> {
    fn scope<'c>(&mut self, method: Meta<Method>, caller: Option<&'c Scope<'c>>, base: u32) -> Scope<'c> {
        let code = method.part(code_of);
        let frames = 2 + caller.map_or(0, |caller| caller.lineage().count());
        let bytes = (base as usize + usize::from(code.registers) + 2) * size_of::<u64>()
            + frames * size_of::<Frame>();
        self.graph.deoptimization_bytes = self.graph.deoptimization_bytes.max(bytes);
        let (flow, registers) = (
            code.part(|code| code.tier.flow.get_or_init(|| Flow::of(code))),
            vec![None; code.registers.into()],
        );
        Scope {
            method,
            code,
            flow,
            finally_blocks: recovery::finally_blocks(&code),
            caller,
            call: None,
            base,
            outer: Vec::new(),
            frequency: 1.0,
            frequencies: Rc::clone(self.frequencies.entry(method).or_insert_with(|| match self.level {
                Level::Quick => Rc::default(),
                Level::Full => frequencies(&code).into(),
            })),
            index: 0,
            registers,
        }
    }

    fn root(&mut self, start: Option<u32>) -> Result<()> {
        let method = self.root;
        self.block = Some(self.graph.new_block());
        let mut scope = self.scope(method, None, 0);
        let kinds: Vec<_> = match start {
            Some(index) => scope.code.kinds_at_loop(index as usize).to_vec(),
            None => method
                .arguments()
                .flat_map(|element| [Some(element.kind()), None].into_iter().take(element.kind().slots()))
                .collect(),
        };
        for (register, kind) in (0..).zip(&kinds).filter_map(|(register, kind)| Some((register, (*kind)?))) {
            let parameter = self.add(Op::Parameter(register), type_of(kind), &[]);
            scope.set(register, parameter);
        }
        self.graph.parameter_registers = kinds.len();
        scope.index = start.unwrap_or(0) as usize;
        if start.is_none() {
            self.graph.is_called = true;
            self.graph.receiver = (!method.flags.is_static()).then(|| scope.value(0));
            scope.learn_parameters();
            self.count_down(&scope, TURNS_PER_CALL as u8, 0);
            self.count_entry(&scope);
        }
        for (block, result) in self.interpret(&mut scope)? {
            self.graph[block].end = End::Return(result.map(|slot| slot.value));
        }
        Ok(())
    }

    /// In quick code, counts some work, and deoptimises once the countdown is below `end`.
    fn count_down(&mut self, scope: &Scope<'_>, amount: u8, end: i32) {
        if self.level == Level::Quick {
            let left = self.add(Op::CountDown(amount), Type::Int, &[]);
            let has_ended = self.with_constant(Binary::Less, left, end as u64);
            self.require(scope, has_ended, false, Reason::Hot);
        }
    }

    /// In quick code, counts a call of the scope's method.
    fn count_entry(&mut self, scope: &Scope<'_>) {
        if self.level == Level::Quick && has_forks(&scope.code) {
            self.add(
                Op::Count(scope.code.profile.quick_entries.as_ptr().expose_provenance()),
                Type::Void,
                &[],
            );
        }
    }

    fn current(&self) -> BlockId {
        self.block.expect("a path is being written")
    }

    fn add(&mut self, op: Op, result: Type, inputs: &[Value]) -> Value {
        self.graph.add(self.current(), op, result, inputs, None)
    }

    fn add_with(&mut self, state: State, op: Op, result: Type, inputs: &[Value]) -> Value {
        self.graph.add(self.current(), op, result, inputs, Some(state))
    }

    fn binary(&mut self, operator: Binary, a: Value, b: Value) -> Value {
        self.graph.binary(self.current(), operator, a, b)
    }

    /// An operation whose right operand is a constant of the left one's type.
    fn with_constant(&mut self, operator: Binary, a: Value, bits: u64) -> Value {
        let constant = self.graph.constant(self.graph[a].result, bits);
        self.binary(operator, a, constant)
    }

    fn is_zero(&mut self, value: Value) -> Value {
        self.with_constant(Binary::Equal, value, 0)
    }

    /// Deoptimises unless `condition` has the given truth.
    fn require(&mut self, scope: &Scope<'_>, condition: Value, truth: bool, reason: Reason) {
        if self.graph.constant_of(condition).is_none_or(|constant| (constant != 0) != truth) {
            let state = self.state(scope, reason);
            self.add_with(state, Op::Guard(truth), Type::Void, &[condition]);
        }
    }

    /// Deoptimises if a reference is null, or a divisor zero.
    fn require_nonzero(&mut self, scope: &Scope<'_>, value: Value) -> Value {
        let is_zero = self.is_zero(value);
        self.require(scope, is_zero, false, Reason::Rare);
        value
    }

    /// Ends the path, and returns its last block.
    fn finish(&mut self, end: End) -> BlockId {
        let block = self.block.take().expect("a path is being written");
        self.graph[block].end = end;
        block
    }

    fn deoptimize(&mut self, scope: &Scope<'_>, reason: Reason) {
        let state = self.state(scope, reason);
        self.finish(End::Deoptimize(state.into()));
    }

    /// Ends the path with a branch. Returns the blocks for true and for false, where those can be reached.
    fn fork(&mut self, condition: Value) -> [Option<BlockId>; 2] {
        match self.graph.constant_of(condition) {
            Some(0) => [None, self.block.take()],
            Some(_) => [self.block.take(), None],
            None => {
                let blocks = [self.graph.new_block(), self.graph.new_block()];
                self.finish(End::Branch(condition, blocks));
                blocks.map(Some)
            }
        }
    }
}
