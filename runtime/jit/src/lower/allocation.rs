//! Allocation: a pointer bump in the thread's buffer, and a call when that is full.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use gclab_core::{LENGTH_OFFSET, Layout, LockLayout, MutatorLayout, ShapeId, Width};

use super::heap::REFERENCE_SHIFT;
use super::{Lowering, WORD};
use crate::{Access, Alias, Cell, Place, Type, Value};

impl Lowering<'_, '_> {
    pub(super) fn boxed(&mut self, boxing: Value, shape: ShapeId, layout: Layout, offset: u32) -> ir::Value {
        let [value, is_cached, cache, index] = self.graph[boxing].inputs[..] else {
            unreachable!("a box has four")
        };
        let access = |of, place| Access { cell: Cell::Whole(of), place, alias: Alias::Any, volatile: false };
        let (is_cached, cached) = (self.get(is_cached), self.next_block());
        self.leave_if(is_cached, true, cached);
        let new = self.allocate(boxing, shape, layout, None);
        let inputs = [new, self.get(value)];
        self.store(access(self.graph[value].result, Place::Fixed(offset)), true, false, &inputs);
        let object = self.rejoin(Some(new), cached, |lowering| {
            let (width, inputs) = (lowering.machine.width, [lowering.get(cache), lowering.get(index)]);
            let place =
                Place::Indexed { offset: width.elements_offset() as u32, shift: width.bytes().ilog2() as u8 };
            Some(lowering.load(access(Type::Ref, place), &inputs))
        });
        object.expect("both paths give one")
    }

    pub(super) fn allocate(
        &mut self,
        allocation: Value,
        shape: ShapeId,
        layout: Layout,
        length: Option<ir::Value>,
    ) -> ir::Value {
        let bytes = match length {
            None => self.word(layout.base_bytes()),
            Some(length) => {
                let length = self.resize(length, WORD);
                let elements = self.shift_left(length, layout.element_bytes().ilog2());
                let padded = self.add(elements, (layout.base_bytes() + gclab_core::WORD - 1) as i64);
                self.mask(padded, !(gclab_core::WORD as u64 - 1))
            }
        };
        let (mutator, slow) = (self.thread_constant(self.machine.thread.mutator), self.cold_block());
        let (start, limit) =
            (self.peek(WORD, mutator, MutatorLayout::CURSOR), self.peek(WORD, mutator, MutatorLayout::LIMIT));
        let end = self.b.ins().iadd(start, bytes);
        let is_full = self.b.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        self.leave_if(is_full, true, slow);
        self.poke(mutator, MutatorLayout::CURSOR, end);

        let prototype = self.word(self.machine.prototypes + shape.index() * LockLayout::PROTOTYPE_STRIDE);
        let (header, base) = (self.peek(WORD, prototype, 0), self.heap_base());
        let address = self.b.ins().iadd(base, start);
        length.map(|length| self.b.ins().store(self.in_heap, length, address, LENGTH_OFFSET as i32));
        self.b.ins().store(self.in_heap, header, address, 0);
        let object = self.shift_right(start, REFERENCE_SHIFT);
        let object = self.rejoin(Some(object), slow, |lowering| {
            let shape = lowering.word(shape.index());
            let object = lowering.ask_at(
                allocation,
                lowering.machine.helpers.allocate,
                &[shape, length.unwrap_or(shape)],
            );
            lowering.deoptimize_if(object, false, allocation);
            lowering.b.set_cold_block(lowering.b.current_block().expect("a block is being written"));
            Some(object)
        });
        object.expect("both paths give one")
    }
}
