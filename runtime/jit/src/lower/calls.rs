//! Entering compiled code, and its calls and safepoints.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use gclab_core::MutatorLayout;

use super::{Lowering, SLOW_ARGUMENTS, WORD, signature};
use crate::{CompiledFrame, Helper, Site, Type, Value};

impl Lowering<'_, '_> {
    pub(super) fn call_address(
        &mut self,
        convention: CallConv,
        address: ir::Value,
        arguments: &[ir::Value],
        results: usize,
    ) -> Vec<ir::Value> {
        let import = || self.b.import_signature(signature(convention, arguments.len(), results));
        let imported = *self.signatures.entry((convention, arguments.len(), results)).or_insert_with(import);
        let call = self.b.ins().call_indirect(imported, address, arguments);
        self.b.inst_results(call).to_vec()
    }

    fn with_thread(&mut self, values: &[ir::Value]) -> Vec<ir::Value> {
        std::iter::once(self.thread).chain(values.iter().map(|&value| self.to_bits(value))).collect()
    }

    pub(super) fn helper(&mut self, helper: Helper, result: Type, values: &[ir::Value]) -> Option<ir::Value> {
        let bits = if self.is_cold && values.len() <= SLOW_ARGUMENTS {
            self.ask(helper, values)
        } else {
            let (arguments, address) = (self.with_thread(values), self.word(helper));
            self.call_address(CallConv::SystemV, address, &arguments, 1)[0]
        };
        self.value_of(bits, result)
    }

    /// Calls a function through the trampoline, and returns its two results. An ordinary call in a cold block would
    /// cost the loop around it most of its registers.
    fn call_preserving(&mut self, function: ir::Value, values: &[ir::Value]) -> [ir::Value; 2] {
        let (scratch, trampoline) = (self.machine.thread.scratch as usize, self.word(self.trampoline));
        for (index, &value) in [function].iter().chain(values).enumerate() {
            let bits = self.to_bits(value);
            self.poke(self.thread, scratch + index * size_of::<u64>(), bits);
        }
        self.call_address(CallConv::PreserveAll, trampoline, &[self.thread], 0);
        [0, size_of::<u64>()].map(|offset| self.peek(WORD, self.thread, scratch + offset))
    }

    /// Calls a helper from a slow path, and returns its result's bits.
    pub(super) fn ask(&mut self, helper: Helper, values: &[ir::Value]) -> ir::Value {
        let helper = self.word(helper);
        self.call_preserving(helper, values)[0]
    }

    pub(super) fn or_ask(&mut self, helper: Helper, result: Type, inputs: &[ir::Value]) -> Option<ir::Value> {
        let slow = self.cold_block();
        self.leave_if(inputs[0], false, slow);
        self.rejoin(Some(inputs[1]), slow, |lowering| {
            let bits = lowering.ask(helper, &inputs[2..]);
            lowering.value_of(bits, result)
        })
    }

    pub(super) fn set_frame(&mut self, offset: usize, value: ir::Value) {
        self.poke(self.frame, offset, value);
    }

    pub(super) fn fill_frame(&mut self) {
        let owner = self.word(self.owner);
        self.set_frame(offset_of!(CompiledFrame, owner), owner);
        self.set_frame(offset_of!(CompiledFrame, registers), self.registers);
    }

    /// What a frame holds at a new site.
    pub(super) fn new_site(&mut self, site: Site) -> ir::Value {
        self.sites.push(site);
        self.word(2 * self.sites.len() - 1)
    }

    fn stop_requested(&mut self) -> ir::Value {
        let mutator = self.thread_constant(self.machine.thread.mutator);
        self.peek(types::I32, mutator, MutatorLayout::STOP)
    }

    /// Leaves the call to the interpreter if a stack is short or, in a method that could recurse, a stop is
    /// due. The interpreter then throws or stops as it always does.
    pub(super) fn prologue(&mut self) {
        if self.graph.is_called {
            let refuse = self.cold_block();
            let end = self.add(self.registers, self.graph.stack_bytes(self.plan.registers as usize) as i64);
            let is_short = self.b.ins().icmp(IntCC::UnsignedGreaterThan, end, self.frame);
            self.leave_if(is_short, true, refuse);
            if self.plan.has_calls {
                let (pointer, limit) = (
                    self.b.ins().get_stack_pointer(WORD),
                    self.thread_constant(self.machine.thread.native_stack_limit),
                );
                let is_short = self.b.ins().icmp(IntCC::UnsignedLessThan, pointer, limit);
                self.leave_if(is_short, true, refuse);
                let stop = self.stop_requested();
                self.leave_if(stop, true, refuse);
            }
            self.aside(refuse, |lowering| {
                let (helper, owner) =
                    (lowering.word(lowering.machine.helpers.refuse), lowering.word(lowering.owner));
                let outcome = lowering.call_address(
                    CallConv::SystemV,
                    helper,
                    &[lowering.thread, lowering.registers, owner, lowering.frame],
                    2,
                );
                lowering.b.ins().return_(&outcome);
            });
        }
        if self.plan.has_calls {
            self.fill_frame();
        }
    }

    /// Writes a block that does not come back, and then goes on in the present one, which must be empty.
    pub(super) fn aside(&mut self, block: ir::Block, write: impl FnOnce(&mut Self)) {
        let present = self.b.current_block().expect("a block is being written");
        self.b.switch_to_block(block);
        write(self);
        self.b.switch_to_block(present);
    }

    /// Tells the frame that it is at `safepoint`. Returns the references that it had to save, and where.
    fn publish(&mut self, safepoint: Value) -> Vec<(Value, u32)> {
        let (mut references, mut saved) = (Vec::new(), Vec::new());
        for &reference in &self.plan.live[&safepoint] {
            references.push(self.plan.residents.get(&reference).copied().unwrap_or_else(|| {
                let (register, value) = (self.plan.scratch + saved.len() as u32, self.get(reference));
                self.store_register(register, value);
                saved.push((reference, register));
                register
            }));
        }
        let position = self.graph[safepoint].state.as_ref().expect("a safepoint has a state").position;
        let site = self.new_site(Site { position, references: references.into(), ..Site::default() });
        self.set_frame(offset_of!(CompiledFrame, site), site);
        saved
    }

    /// Calls a helper that may move objects, from the slow path of `safepoint`.
    pub(super) fn ask_at(&mut self, safepoint: Value, helper: Helper, values: &[ir::Value]) -> ir::Value {
        if !self.plan.has_calls {
            self.fill_frame();
        }
        let saved = self.publish(safepoint);
        let result = self.ask(helper, &[&[self.frame], values].concat());
        self.reload(saved);
        result
    }

    fn reload(&mut self, saved: Vec<(Value, u32)>) {
        for (reference, register) in saved {
            let moved = self.load_register(Type::Ref, register);
            self.b.def_var(self.movable[&reference], moved);
        }
    }

    pub(super) fn poll(&mut self, poll: Value) {
        let stop = self.stop_requested();
        self.at_safepoint_if(stop, poll, self.machine.helpers.poll);
    }

    /// Calls `helper` at `safepoint` if `condition` is true, which is rare.
    pub(super) fn at_safepoint_if(&mut self, condition: ir::Value, safepoint: Value, helper: Helper) {
        let slow = self.cold_block();
        self.leave_if(condition, true, slow);
        self.rejoin(None, slow, |lowering| {
            lowering.ask_at(safepoint, helper, &[]);
            None
        });
    }

    pub(super) fn call(&mut self, call: Value, catches: bool, inputs: &[ir::Value]) -> Option<ir::Value> {
        let node = &self.graph[call];
        let mut register = self.plan.arguments;
        for (&argument, &value) in node.inputs.iter().zip(inputs).skip(1) {
            self.store_register(register, value);
            register += self.graph[argument].result.registers() as u32;
        }
        let saved = self.publish(call);
        let entry = self.peek(WORD, inputs[0], self.machine.entry_offset as usize);
        let registers = self.add(self.registers, i64::from(self.plan.arguments) * 8);
        let frame = self.add(self.frame, -(size_of::<CompiledFrame>() as i64));
        let outcome = if self.is_cold {
            self.call_preserving(entry, &[registers, inputs[0], frame]).into()
        } else {
            self.call_address(CallConv::SystemV, entry, &[self.thread, registers, inputs[0], frame], 2)
        };
        self.return_barrier();
        self.reload(saved);
        if catches {
            self.deoptimize_if(outcome[1], true, call);
        } else {
            self.throw_if(outcome[1]);
        }
        self.value_of(outcome[0], node.result)
    }
}
