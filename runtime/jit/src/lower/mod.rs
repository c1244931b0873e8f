//! From a graph to Cranelift's instructions, and on to machine code.

mod allocation;
mod arithmetic;
mod backend;
mod barriers;
mod calls;
mod counters;
mod deoptimize;
mod heap;
mod locks;
mod ordering;
mod plan;
mod sections;

pub(crate) use backend::Backend;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Variable};
use plan::Plan;
use rustc_hash::FxHashMap;

use crate::order::Order;
use crate::platform::Assembled;
use crate::{BlockId, CompileError, End, Graph, Lane, Level, Machine, Op, Site, Type, Unary, Value};

const WORD: ir::Type = types::I64;
/// How many values a helper can take on a slow path, after the thread.
const SLOW_ARGUMENTS: usize = 3;
/// A few comparisons are predicted better than a jump through a table.
const MOST_COMPARED_CASES: usize = 8;

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(WORD); count];
    Signature { params: words(parameters), returns: words(results), call_conv: convention }
}

fn clif_type(of: Type) -> ir::Type {
    match of {
        Type::Int => types::I32,
        Type::Float => types::F32,
        Type::Double => types::F64,
        Type::Vector(Lane::Byte) => types::I8X16,
        Type::Vector(Lane::Short) => types::I16X8,
        Type::Vector(Lane::Int) => types::I32X4,
        Type::Vector(Lane::Long) => types::I64X2,
        Type::Vector(Lane::Float) => types::F32X4,
        Type::Vector(Lane::Double) => types::F64X2,
        Type::Long | Type::Ref | Type::Void => WORD,
    }
}

/// Machine code, its sites, and the registers that its frame takes.
type Lowered = (Assembled, Box<[Site]>, usize);

impl Backend {
    pub(crate) fn lower(
        &self,
        graph: &Graph,
        level: Level,
        machine: &Machine,
        owner: usize,
    ) -> Result<Lowered, CompileError> {
        let order = Order::of(graph);
        let plan = Plan::of(graph, &order);
        let (code, sites) = self.assemblers[level as usize].assemble(
            signature(CallConv::SystemV, 4, 2),
            |b, parameters| {
                let &[thread, registers, _, frame] = parameters else {
                    unreachable!("the signature has them")
                };
                let mut region = |user_id, name: &'static str| {
                    let region = b
                        .func
                        .dfg
                        .alias_regions
                        .insert(ir::AliasRegionData { user_id, description: name.into() });
                    MemFlagsData::new().with_notrap().with_alias_region(Some(region))
                };
                let (in_heap, in_frame) = (region(0, "heap"), region(1, "frame").with_aligned(true));
                let mut lowering = Lowering {
                    blocks: graph.blocks.iter().map(|_| b.create_block()).collect(),
                    b,
                    graph,
                    machine,
                    level,
                    plan: &plan,
                    owner,
                    trampoline: self.trampoline.address(),
                    thread,
                    registers,
                    frame,
                    in_heap,
                    in_frame,
                    values: vec![None; graph.size()],
                    movable: FxHashMap::default(),
                    signatures: FxHashMap::default(),
                    sites: Vec::new(),
                    section: None,
                    is_cold: false,
                    endings: deoptimize::Endings::default(),
                };
                lowering.function(&order);
                lowering.sites
            },
        )?;
        Ok((code, sites.into(), plan.registers as usize))
    }
}

struct Lowering<'a, 'b> {
    b: &'a mut FunctionBuilder<'b>,
    graph: &'a Graph,
    machine: &'a Machine,
    level: Level,
    plan: &'a Plan,
    owner: usize,
    trampoline: usize,
    thread: ir::Value,
    registers: ir::Value,
    frame: ir::Value,
    in_heap: MemFlagsData,
    in_frame: MemFlagsData,
    blocks: Vec<ir::Block>,
    values: Vec<Option<ir::Value>>,
    /// The references that slow paths save and reload.
    movable: FxHashMap<Value, Variable>,
    signatures: FxHashMap<(CallConv, usize, usize), ir::SigRef>,
    sites: Vec<Site>,
    /// The lock of the brief section that is being written. Its value is the mark that it has displaced.
    section: Option<Value>,
    /// Whether the block that is being written seldom runs.
    is_cold: bool,
    endings: deoptimize::Endings,
}

impl Lowering<'_, '_> {
    fn word(&mut self, bits: usize) -> ir::Value {
        self.b.ins().iconst(WORD, bits as i64)
    }

    fn add(&mut self, value: ir::Value, amount: i64) -> ir::Value {
        let amount = self.word(amount as usize);
        self.b.ins().iadd(value, amount)
    }

    fn mask(&mut self, value: ir::Value, bits: u64) -> ir::Value {
        let bits = self.word(bits as usize);
        self.b.ins().band(value, bits)
    }

    fn shift_left(&mut self, value: ir::Value, distance: u32) -> ir::Value {
        let distance = self.word(distance as usize);
        self.b.ins().ishl(value, distance)
    }

    fn shift_right(&mut self, value: ir::Value, distance: u32) -> ir::Value {
        let distance = self.word(distance as usize);
        self.b.ins().ushr(value, distance)
    }

    /// Loads from outside the heap and the frame.
    fn peek(&mut self, of: ir::Type, address: ir::Value, offset: usize) -> ir::Value {
        self.b.ins().load(of, MemFlagsData::trusted(), address, offset as i32)
    }

    fn poke(&mut self, address: ir::Value, offset: usize, value: ir::Value) {
        self.b.ins().store(MemFlagsData::trusted(), value, address, offset as i32);
    }

    /// A word of the thread that never changes.
    fn thread_constant(&mut self, offset: i32) -> ir::Value {
        self.b.ins().load(
            WORD,
            MemFlagsData::trusted().with_readonly(true).with_can_move(true),
            self.thread,
            offset,
        )
    }

    fn load_register(&mut self, of: Type, register: u32) -> ir::Value {
        self.b.ins().load(clif_type(of), self.in_frame, self.registers, register as i32 * 8)
    }

    fn store_register(&mut self, register: u32, value: ir::Value) {
        let bits = if self.b.func.dfg.value_type(value) == types::F64 { value } else { self.to_bits(value) };
        self.b.ins().store(self.in_frame, bits, self.registers, register as i32 * 8);
    }

    fn cold_block(&mut self) -> ir::Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    /// A block that runs about as often as the present one.
    fn next_block(&mut self) -> ir::Block {
        if self.is_cold { self.cold_block() } else { self.b.create_block() }
    }

    /// Branches to `elsewhere` if `condition` has the given truth, and otherwise goes on.
    fn leave_if(&mut self, condition: ir::Value, truth: bool, elsewhere: ir::Block) {
        let next = self.next_block();
        let (taken, not_taken) = if truth { (elsewhere, next) } else { (next, elsewhere) };
        self.b.ins().brif(condition, taken, &[], not_taken, &[]);
        self.b.switch_to_block(next);
    }

    fn jump(&mut self, block: ir::Block, values: &[ir::Value]) {
        let arguments: Vec<_> = values.iter().map(|&value| ir::BlockArg::Value(value)).collect();
        self.b.ins().jump(block, &arguments);
    }

    /// Ends a fast path that gave `fast`, writes the slow path that starts at `block`, and joins the two.
    fn rejoin(
        &mut self,
        fast: Option<ir::Value>,
        block: ir::Block,
        slow: impl FnOnce(&mut Self) -> Option<ir::Value>,
    ) -> Option<ir::Value> {
        let joined = self.next_block();
        let result =
            fast.map(|fast| self.b.func.dfg.value_type(fast)).map(|of| self.b.append_block_param(joined, of));
        self.jump(joined, fast.as_slice());
        self.b.switch_to_block(block);
        let slow = slow(self);
        self.jump(joined, slow.as_slice());
        self.b.switch_to_block(joined);
        result
    }

    fn get(&mut self, value: Value) -> ir::Value {
        let node = &self.graph[value];
        match node.op {
            Op::Constant(bits) => match node.result {
                Type::Float => self.b.ins().f32const(f32::from_bits(bits as u32)),
                Type::Double => self.b.ins().f64const(f64::from_bits(bits)),
                integer => self.b.ins().iconst(clif_type(integer), bits as i64),
            },
            Op::Root(address) => {
                let slot = self.word(address);
                self.load_root(slot)
            }
            _ => match (self.plan.residents.get(&value), self.movable.get(&value)) {
                (Some(&register), _) => self.load_register(Type::Ref, register),
                (None, Some(&variable)) => self.b.use_var(variable),
                (None, None) => self.values[value.0 as usize].expect("a definition comes before its uses"),
            },
        }
    }

    fn define(&mut self, value: Value, lowered: ir::Value) {
        match (self.plan.residents.get(&value), self.movable.get(&value)) {
            (Some(_), _) if matches!(self.graph[value].op, Op::Parameter(_)) => {}
            (Some(&register), _) => self.store_register(register, lowered),
            (None, Some(&variable)) => self.b.def_var(variable, lowered),
            (None, None) => self.values[value.0 as usize] = Some(lowered),
        }
    }

    fn function(&mut self, order: &Order) {
        for &reference in
            self.plan.live.values().flatten().filter(|value| !self.plan.residents.contains_key(value))
        {
            self.movable.entry(reference).or_insert_with(|| self.b.declare_var(WORD));
        }
        self.prologue();
        self.jump(self.blocks[0], &[]);
        for &id in &order.blocks {
            let (block, lowered) = (&self.graph[id], self.blocks[id.0 as usize]);
            let phis: Vec<_> = block
                .phis
                .iter()
                .map(|&phi| self.b.append_block_param(lowered, clif_type(self.graph[phi].result)))
                .collect();
            self.is_cold = self.plan.cold[id.0 as usize];
            if self.is_cold {
                self.b.set_cold_block(lowered);
            }
            self.b.switch_to_block(lowered);
            self.section = self.plan.sections.blocks.get(&id).copied();
            block.phis.iter().zip(phis).for_each(|(&phi, parameter)| self.define(phi, parameter));
            for &value in &block.body {
                let lowered = self.instruction(value);
                if self.graph[value].op.is_raw_access() {
                    self.deoptimize_if_faulted(value);
                }
                if let Some(lowered) = lowered {
                    self.define(value, lowered);
                }
            }
            self.end(&block.end);
        }
        self.write_endings();
    }

    fn instruction(&mut self, value: Value) -> Option<ir::Value> {
        let node = &self.graph[value];
        // A box reads its inputs on the paths that need them.
        let needed = if matches!(node.op, Op::Box(..)) { &[][..] } else { &node.inputs };
        let inputs: smallvec::SmallVec<_, 4> = needed.iter().map(|&input| self.get(input)).collect();
        match node.op {
            Op::Parameter(register) => return Some(self.load_register(node.result, register.into())),
            Op::Unary(Unary::Convert)
                if node.result == Type::Long && self.graph[node.inputs[0]].op == Op::Shape =>
            {
                return Some(self.resize(inputs[0], WORD));
            }
            Op::Unary(operator) => return Some(self.unary(operator, node.result, inputs[0])),
            Op::Binary(operator) => return Some(self.binary(operator, node, inputs[0], inputs[1])),
            Op::MultiplyAdd => return Some(self.b.ins().fma(inputs[0], inputs[1], inputs[2])),
            Op::CountDown(amount) => {
                let countdown = self.word(self.owner + self.machine.countdown_offset);
                return Some(self.count(countdown, -i32::from(amount)));
            }
            Op::Box(shape, layout, offset) => return Some(self.boxed(value, shape, layout, offset)),
            Op::Select => return Some(self.b.ins().select(inputs[0], inputs[1], inputs[2])),
            Op::Holds(offset) => return Some(self.holds(offset, &inputs)),
            Op::Length => return Some(self.length(inputs[0])),
            Op::Shape => return Some(self.shape(inputs[0])),
            Op::Peek(offset) => return Some(self.peek(clif_type(node.result), inputs[0], offset as usize)),
            Op::RootAt => return Some(self.load_root(inputs[0])),
            Op::OrAsk(helper) => return self.or_ask(helper, node.result, &inputs),
            Op::Thread => return Some(self.thread),
            Op::Load(access) => return Some(self.load(access, &inputs)),
            Op::CompareExchange(access) => return Some(self.compare_exchange(access, &inputs)),
            Op::New(shape, layout) => {
                return Some(self.allocate(value, shape, layout, inputs.first().copied()));
            }
            Op::Helper(helper, _) => return self.helper(helper, node.result, &inputs),
            Op::Call { catches } => return self.call(value, catches, &inputs),
            Op::Store { access, fresh } => {
                self.store(access, fresh, self.graph.constant_of(node.inputs[1]) == Some(0), &inputs)
            }
            Op::Count(address) => {
                let address = self.word(address);
                self.count(address, 1);
            }
            Op::Tally(table, entries) => self.tally(table, entries, inputs[0]),
            Op::Fence(full) => self.fence(full),
            Op::Guard(expected) => self.guard(value, expected, inputs[0]),
            Op::Lock => self.lock(value, inputs[0]),
            Op::Unlock => self.unlock(value, inputs[0]),
            Op::Poll => self.poll(value),
            Op::Finish(helper) => self.at_safepoint_if(inputs[0], value, helper),
            Op::KeepAlive | Op::LoopEntry => {}
            Op::Constant(_) | Op::Root(_) | Op::Phi => unreachable!("{node:?} is in no block's body"),
        }
        None
    }

    /// Finds a key among cases that are in order, by halving them.
    fn compare_cases(&mut self, key: ir::Value, cases: &[(i32, u32)], blocks: &[ir::Block]) {
        let compare = |lowering: &mut Self, condition, case: i32| {
            let case = lowering.b.ins().iconst(types::I32, i64::from(case as u32));
            lowering.b.ins().icmp(condition, key, case)
        };
        if cases.len() > 2 {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let (is_lower, elsewhere) = (compare(self, IntCC::SignedLessThan, upper[0].0), self.next_block());
            self.leave_if(is_lower, false, elsewhere);
            self.compare_cases(key, lower, blocks);
            self.b.switch_to_block(elsewhere);
            return self.compare_cases(key, upper, blocks);
        }
        for &(case, target) in cases {
            let is_equal = compare(self, IntCC::Equal, case);
            self.leave_if(is_equal, true, blocks[target as usize]);
        }
        self.jump(blocks[blocks.len() - 1], &[]);
    }

    fn end(&mut self, end: &End) {
        let block = |lowering: &Self, id: &BlockId| lowering.blocks[id.0 as usize];
        match end {
            End::Jump(target, values) => {
                let values: Vec<_> = values.iter().map(|&value| self.get(value)).collect();
                self.jump(block(self, target), &values);
            }
            End::Branch(condition, [taken, not_taken]) => {
                let (condition, taken, not_taken) =
                    (self.get(*condition), block(self, taken), block(self, not_taken));
                self.b.ins().brif(condition, taken, &[], not_taken, &[]);
            }
            End::Switch(key, cases, targets) if cases.len() <= MOST_COMPARED_CASES => {
                let (key, blocks) =
                    (self.get(*key), Vec::from_iter(targets.iter().map(|id| block(self, id))));
                self.compare_cases(key, cases, &blocks);
            }
            End::Switch(key, cases, targets) => {
                let mut switch = cranelift_frontend::Switch::new();
                cases.iter().for_each(|&(key, target)| {
                    switch.set_entry((key as u32).into(), block(self, &targets[target as usize]))
                });
                let (key, default) =
                    (self.get(*key), block(self, targets.last().expect("a switch has a default")));
                switch.emit(self.b, key, default);
            }
            End::Return(value) => {
                let (returned, value) = (self.word(0), value.map(|value| self.get(value)));
                let bits = value.map_or(returned, |value| self.to_bits(value));
                self.b.ins().return_(&[bits, returned]);
            }
            End::Throw(status) => {
                let status = self.get(*status);
                self.throw(status);
            }
            End::Deoptimize(state) => self.deoptimize(state),
        }
    }
}
