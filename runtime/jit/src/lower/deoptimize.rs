//! Leaving compiled code early: for the interpreter, or with an exception that nothing here handles.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, TrapCode, types};
use cranelift_codegen::isa::CallConv;
use rustc_hash::FxHashMap;

use super::{Lowering, WORD};
use crate::{Binary, CompiledFrame, Location, Op, Site, State, Type, Value, Virtual};

/// Marks the loads of the thread's fault flag. They never trap, but Cranelift lists their instructions.
pub(super) const FAULT_CHECK: TrapCode = TrapCode::unwrap_user(1);

/// Blocks that many places jump to, each made when it is first needed.
#[derive(Default)]
pub(super) struct Endings {
    /// Takes a site, and hands over to the interpreter.
    deoptimize: Option<ir::Block>,
    /// Takes a status, and returns it.
    throw: Option<ir::Block>,
    /// The deoptimisation that guards share, by the first of them.
    shared: FxHashMap<Value, ir::Block>,
}

impl Lowering<'_, '_> {
    fn ending(&mut self, which: impl Fn(&mut Endings) -> &mut Option<ir::Block>) -> ir::Block {
        if let Some(block) = *which(&mut self.endings) {
            return block;
        }
        let block = self.cold_block();
        self.b.append_block_param(block, WORD);
        *which(&mut self.endings).insert(block)
    }

    /// Returns `status` to the caller.
    pub(super) fn throw(&mut self, status: ir::Value) {
        let throw = self.ending(|endings| &mut endings.throw);
        self.jump(throw, &[status]);
    }

    /// Returns `status` to the caller unless it is zero.
    pub(super) fn throw_if(&mut self, status: ir::Value) {
        let (throw, next) = (self.ending(|endings| &mut endings.throw), self.next_block());
        self.b.ins().brif(status, throw, &[status.into()], next, &[]);
        self.b.switch_to_block(next);
    }

    /// Follows a raw access. If that has faulted, the signal's handler has skipped it and set the thread's flag.
    /// The interpreter then repeats the access and throws, so nothing uses a value that was never loaded.
    /// Most of these checks are later erased: see `platform::landings`.
    pub(super) fn deoptimize_if_faulted(&mut self, access: Value) {
        self.compiler_fence();
        let marked = MemFlagsData::trusted().with_trap_code(Some(FAULT_CHECK));
        let has_faulted = self.b.ins().load(types::I32, marked, self.thread, self.machine.thread.has_faulted);
        self.deoptimize_if(has_faulted, true, access);
    }

    pub(super) fn guard(&mut self, guard: Value, expected: bool, condition: ir::Value) {
        let node = &self.graph[self.graph[guard].inputs[0]];
        if !expected || node.op != Op::Binary(Binary::Or) {
            return self.deoptimize_if(condition, !expected, guard);
        }
        // The first of the two mostly settles it.
        let (first, undecided) = (self.get(node.inputs[0]), self.next_block());
        self.leave_if(first, false, undecided);
        self.rejoin(None, undecided, |lowering| {
            let second = lowering.get(node.inputs[1]);
            lowering.deoptimize_if(second, false, guard);
            None
        });
    }

    /// Deoptimises with the state of `instruction` if `condition` has the given truth.
    pub(super) fn deoptimize_if(&mut self, condition: ir::Value, truth: bool, instruction: Value) {
        let state =
            self.graph[instruction].state.as_ref().expect("an instruction that can deoptimise has a state");
        if let Some(&block) = state.leader.and_then(|leader| self.endings.shared.get(&leader)) {
            return self.leave_if(condition, truth, block);
        }
        let block = self.cold_block();
        self.leave_if(condition, truth, block);
        self.aside(block, |lowering| lowering.deoptimize(state));
        self.endings.shared.extend(state.leader.map(|leader| (leader, block)));
    }

    /// Puts the values of `state` where its site says, and hands over to the interpreter.
    pub(super) fn deoptimize(&mut self, state: &State) {
        self.record_section();
        let mut stored: Vec<Value> = Vec::new();
        let mut locate = |value: Value| {
            let node = &self.graph[value];
            match (node.op, state.object_index(value), self.plan.residents.get(&value)) {
                (Op::Constant(bits), ..) => Location::Constant(bits),
                (Op::Root(address), ..) => Location::Root(address),
                (_, Some(index), _) => Location::Virtual(index as u32),
                (.., Some(&register)) => Location::Reference(register),
                // A number that came as an argument is still where it came.
                (Op::Parameter(register), ..) if node.result != Type::Ref => {
                    Location::Number(register.into())
                }
                _ => {
                    let register =
                        self.plan.scratch + stored.iter().take_while(|&&other| other != value).count() as u32;
                    if !stored.contains(&value) {
                        stored.push(value);
                        let lowered = self.get(value);
                        self.store_register(register, lowered);
                    }
                    if node.result == Type::Ref {
                        Location::Reference(register)
                    } else {
                        Location::Number(register)
                    }
                }
            }
        };
        let registers = state.registers.iter().map(|&(register, value)| (register, locate(value))).collect();
        let object = |(_, object): &(Value, Virtual<Value>)| Virtual {
            fields: object
                .fields
                .iter()
                .map(|&(offset, cell, value)| (offset, cell, locate(value)))
                .collect(),
            shape: object.shape,
            length: object.length,
            locks: object.locks,
            is_box: object.is_box,
        };
        let objects = state.objects.iter().map(object).collect();
        let site =
            self.new_site(Site { position: state.position, references: Box::default(), registers, objects });
        let block = self.ending(|endings| &mut endings.deoptimize);
        self.jump(block, &[site]);
    }

    pub(super) fn write_endings(&mut self) {
        if let Some(throw) = self.endings.throw {
            self.b.switch_to_block(throw);
            let status = self.b.block_params(throw)[0];
            self.b.ins().return_(&[status, status]);
        }
        if let Some(block) = self.endings.deoptimize {
            self.b.switch_to_block(block);
            self.fill_frame();
            self.set_frame(offset_of!(CompiledFrame, site), self.b.block_params(block)[0]);
            let helper = self.word(self.machine.helpers.deoptimize);
            let outcome = self.call_address(CallConv::SystemV, helper, &[self.thread, self.frame], 2);
            self.b.ins().return_(&outcome);
        }
    }
}
