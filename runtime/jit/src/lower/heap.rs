//! Loads and stores, with the barriers that the collector describes.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData, TrapCode, types};
use gclab_core::{
    AfterWrite, BeforeWrite, CARD_SHIFT, DIRTY, Header, LENGTH_OFFSET, MutatorLayout, RefWidth, RegionFlags,
};

use super::{Lowering, WORD, clif_type};
use crate::{Access, Cell, Place, Type};

/// The base-2 logarithm of the bytes that a reference counts in.
pub(super) const REFERENCE_SHIFT: u32 = gclab_core::WORD.ilog2();
/// Marks the accesses that may fault, so that Cranelift lists their instructions.
pub(super) const RAW_FAULT: TrapCode = TrapCode::HEAP_OUT_OF_BOUNDS;

/// A place in an object.
#[derive(Clone, Copy)]
struct Field {
    object: ir::Value,
    /// The part of its offset that is computed, and the part that is constant.
    index: Option<ir::Value>,
    offset: i32,
    is_raw: bool,
}

impl Lowering<'_, '_> {
    /// The address of an object's header. It must not be kept across a safepoint.
    pub(super) fn address(&mut self, object: ir::Value) -> ir::Value {
        let (base, bytes) = (self.word(self.machine.heap_base), self.shift_left(object, REFERENCE_SHIFT));
        self.b.ins().iadd(base, bytes)
    }

    pub(super) fn header(&mut self, object: ir::Value) -> ir::Value {
        let address = self.address(object);
        self.b.ins().load(WORD, self.in_heap, address, 0)
    }

    pub(super) fn length(&mut self, array: ir::Value) -> ir::Value {
        let address = self.address(array);
        self.b.ins().load(types::I32, self.in_heap, address, LENGTH_OFFSET as i32)
    }

    pub(super) fn shape(&mut self, object: ir::Value) -> ir::Value {
        let header = self.header(object);
        let shape = self.shift_right(header, Header::SHAPE_SHIFT);
        self.resize(shape, types::I32)
    }

    fn field(&mut self, place: Place, inputs: &[ir::Value]) -> Field {
        let last = inputs[inputs.len() - 1];
        let (index, offset) = match place {
            Place::Fixed(offset) => (None, offset),
            Place::Computed | Place::Raw => (Some(last), 0),
            Place::Indexed { offset, shift } => {
                let index = self.resize(last, WORD);
                (Some(self.shift_left(index, shift.into())), offset)
            }
        };
        Field { object: inputs[0], index, offset: offset as i32, is_raw: place == Place::Raw }
    }

    fn flags(&self, field: Field) -> MemFlagsData {
        self.in_heap.with_trap_code(field.is_raw.then_some(RAW_FAULT))
    }

    fn plus_index(&mut self, base: ir::Value, field: Field) -> ir::Value {
        field.index.map_or(base, |index| self.b.ins().iadd(base, index))
    }

    /// A field's address, but for its constant offset.
    fn base(&mut self, field: Field) -> ir::Value {
        let base = if field.is_raw { self.word(0) } else { self.address(field.object) };
        self.plus_index(base, field)
    }

    fn exact_address(&mut self, field: Field) -> ir::Value {
        let base = self.base(field);
        self.add(base, field.offset.into())
    }

    fn whole_offset(&mut self, field: Field) -> ir::Value {
        let offset = self.word(field.offset as usize);
        self.plus_index(offset, field)
    }

    fn stored_type(&self, cell: Cell) -> ir::Type {
        match cell {
            Cell::Byte => types::I8,
            Cell::Char | Cell::Short => types::I16,
            Cell::Whole(Type::Ref) if self.machine.width == RefWidth::Narrow => types::I32,
            Cell::Whole(whole) => clif_type(whole),
        }
    }

    pub(super) fn load(&mut self, access: Access, inputs: &[ir::Value]) -> ir::Value {
        let (field, stored) = (self.field(access.place, inputs), self.stored_type(access.cell));
        if access.cell == Cell::Whole(Type::Ref) && self.machine.barriers.read {
            let offset = self.whole_offset(field);
            return self
                .helper(self.machine.helpers.load, Type::Ref, &[field.object, offset])
                .expect("a load has a value");
        }
        let flags = self.flags(field);
        let bits = if access.volatile {
            let address = self.exact_address(field);
            self.compiler_fence();
            let bits = self.b.ins().atomic_load(stored.as_int(), flags, address);
            self.reinterpret(bits, stored)
        } else {
            let base = self.base(field);
            match (access.cell, stored) {
                (Cell::Whole(Type::Ref), types::I32) => self.b.ins().uload32(flags, base, field.offset),
                _ => self.b.ins().load(stored, flags, base, field.offset),
            }
        };
        match access.cell {
            Cell::Whole(whole) => self.resize(bits, clif_type(whole)),
            narrow => self.widen(bits, narrow),
        }
    }

    fn write(&mut self, access: Access, field: Field, value: ir::Value) {
        let stored = self.stored_type(access.cell);
        let bits = self.resize(value, stored);
        let flags = self.flags(field);
        if access.volatile {
            let (address, bits) = (self.exact_address(field), self.reinterpret(bits, stored.as_int()));
            self.b.ins().atomic_rmw(stored.as_int(), flags, AtomicRmwOp::Xchg, address, bits);
        } else {
            let base = self.base(field);
            self.b.ins().store(flags, bits, base, field.offset);
        }
    }

    /// A field's distance from the heap's base.
    fn slot(&mut self, field: Field) -> ir::Value {
        let (object, offset) = (self.shift_left(field.object, REFERENCE_SHIFT), self.whole_offset(field));
        self.b.ins().iadd(object, offset)
    }

    fn after_write(&mut self, field: Field, value: ir::Value, is_null: bool) {
        let call = |lowering: &mut Self| {
            let offset = lowering.whole_offset(field);
            lowering.ask(lowering.machine.helpers.after_write, &[field.object, offset, value]);
            None
        };
        match &self.machine.barriers.after_write {
            AfterWrite::Call => _ = call(self),
            _ if is_null => {}
            AfterWrite::Nothing => {}
            AfterWrite::MarkCard(cards) => {
                let (slot, table) = (self.slot(field), self.word(cards.as_ptr().addr()));
                let index = self.shift_right(slot, CARD_SHIFT);
                let (card, dirty) =
                    (self.b.ins().iadd(table, index), self.b.ins().iconst(types::I8, i64::from(DIRTY)));
                self.compiler_fence();
                self.poke(card, 0, dirty);
            }
            AfterWrite::CrossRegion(regions) => {
                let (done, slow) = (self.b.create_block(), self.cold_block());
                let (slot, table) = (self.slot(field), self.word(regions.as_ptr().addr()));
                let source = self.shift_right(slot, regions.shift());
                let target = self.shift_right(value, regions.shift() - REFERENCE_SHIFT);
                let flagged = |lowering: &mut Self, region, flag: u8| {
                    let entry = lowering.b.ins().iadd(table, region);
                    let (flags, flag) = (
                        lowering.peek(types::I8, entry, 0),
                        lowering.b.ins().iconst(types::I8, i64::from(flag)),
                    );
                    lowering.b.ins().band(flags, flag)
                };
                let is_source = flagged(self, source, RegionFlags::SOURCE);
                self.leave_if(is_source, false, done);
                let crosses = self.b.ins().icmp(IntCC::NotEqual, source, target);
                self.leave_if(crosses, false, done);
                self.leave_if(value, false, done);
                let is_target = flagged(self, target, RegionFlags::TARGET);
                self.b.ins().brif(is_target, slow, &[], done, &[]);
                self.b.switch_to_block(done);
                self.rejoin(None, slow, call);
            }
        }
    }

    pub(super) fn store(&mut self, access: Access, fresh: bool, is_zero: bool, inputs: &[ir::Value]) {
        let (field, value) = (self.field(access.place, inputs), inputs[1]);
        if access.cell != Cell::Whole(Type::Ref) {
            return self.write(access, field, value);
        }
        let in_runtime = |lowering: &mut Self| {
            let offset = lowering.whole_offset(field);
            lowering.ask(lowering.machine.helpers.store, &[field.object, offset, value]);
            if access.volatile {
                lowering.fence(true);
            }
            None
        };
        let while_marking = match self.machine.barriers.before_write {
            BeforeWrite::Always => {
                in_runtime(self);
                return;
            }
            // What a new object held was never in the snapshot.
            BeforeWrite::WhileMarking if !fresh => Some(self.cold_block()),
            BeforeWrite::WhileMarking | BeforeWrite::Never => None,
        };
        if let Some(slow) = while_marking {
            let mutator = self.thread_constant(self.machine.thread.mutator);
            let marking = self.peek(types::I8, mutator, MutatorLayout::MARKING);
            self.leave_if(marking, true, slow);
        }
        self.write(access, field, value);
        self.after_write(field, value, is_zero);
        while_marking.map(|slow| self.rejoin(None, slow, in_runtime));
    }

    pub(super) fn compare_exchange(&mut self, access: Access, inputs: &[ir::Value]) -> ir::Value {
        let field = self.field(access.place, inputs);
        let address = self.exact_address(field);
        let flags = self.flags(field);
        self.b.ins().atomic_cas(flags, address, inputs[1], inputs[2])
    }
}
