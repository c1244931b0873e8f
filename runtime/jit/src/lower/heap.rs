//! Loads and stores.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData, TrapCode, types};
use gclab_core::{Header, LENGTH_OFFSET, RefWidth};

use super::barriers::Target;
use super::{Lowering, WORD, clif_type};
use crate::{Access, Alias, Cell, Level, Place, Type};

/// The base-2 logarithm of the bytes that a reference counts in.
pub(super) const REFERENCE_SHIFT: u32 = gclab_core::WORD.ilog2();
/// Marks the accesses that may fault, so that Cranelift lists their instructions.
pub(super) const RAW_FAULT: TrapCode = TrapCode::HEAP_OUT_OF_BOUNDS;

/// A place in an object.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) object: ir::Value,
    /// The part of its offset that is computed, and the part that is constant.
    index: Option<ir::Value>,
    offset: i32,
    is_raw: bool,
}

impl Lowering<'_, '_> {
    /// Cranelift makes a constant anew in each block, but keeps what it has loaded. It does neither for quick code.
    pub(super) fn heap_base(&mut self) -> ir::Value {
        match self.level {
            Level::Full => self.thread_constant(self.machine.thread.heap_base),
            Level::Quick => self.word(self.machine.heap_base),
        }
    }

    /// The address of an object's header. It must not be kept across a safepoint.
    pub(super) fn address(&mut self, object: ir::Value) -> ir::Value {
        let (base, bytes) = (self.heap_base(), self.shift_left(object, REFERENCE_SHIFT));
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

    pub(super) fn whole_offset(&mut self, field: Field) -> ir::Value {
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
        let field = self.field(access.place, inputs);
        let bits = self.read(access, field);
        if access.cell != Cell::Whole(Type::Ref) {
            return bits;
        }
        self.machine.barriers.after_load(&mut self.barrier(Target::Field(field)), bits)
    }

    /// What a field holds, with no barrier.
    pub(super) fn read(&mut self, access: Access, field: Field) -> ir::Value {
        let stored = self.stored_type(access.cell);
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

    pub(super) fn store(&mut self, access: Access, fresh: bool, is_zero: bool, inputs: &[ir::Value]) {
        let (field, value) = (self.field(access.place, inputs), inputs[1]);
        if access.cell != Cell::Whole(Type::Ref) {
            return self.write(access, field, value);
        }
        let (barriers, target) = (&self.machine.barriers, Target::Field(field));
        let elisions = barriers.elisions();
        if !(fresh && elisions.before_write_to_newest) {
            barriers.before_store(&mut self.barrier(target));
        }
        let bits = barriers.encode(&mut self.barrier(target), value);
        self.write(access, field, bits);
        if !(is_zero && elisions.after_write_of_null || fresh && elisions.after_write_to_newest) {
            barriers.after_store(&mut self.barrier(target), value);
        }
    }

    pub(super) fn compare_exchange(&mut self, access: Access, inputs: &[ir::Value]) -> ir::Value {
        let field = self.field(access.place, inputs);
        let (address, flags, stored) =
            (self.exact_address(field), self.flags(field), self.stored_type(access.cell));
        let (barriers, is_reference) = (&self.machine.barriers, access.cell == Cell::Whole(Type::Ref));
        if is_reference {
            barriers.before_store(&mut self.barrier(Target::Field(field)));
        }
        let [expected, value] = [inputs[1], inputs[2]].map(|input| self.resize(input, stored));
        let found = self.b.ins().atomic_cas(flags, address, expected, value);
        if is_reference {
            let (has_stored, failed) = (self.b.ins().icmp(IntCC::Equal, found, expected), self.cold_block());
            self.leave_if(has_stored, false, failed);
            barriers.after_store(&mut self.barrier(Target::Field(field)), inputs[2]);
            self.rejoin(None, failed, |_| None);
        }
        self.resize(found, clif_type(access.cell.loaded()))
    }

    pub(super) fn holds(&mut self, offset: u32, inputs: &[ir::Value]) -> ir::Value {
        let access = Access {
            cell: Cell::Whole(Type::Ref),
            place: Place::Fixed(offset),
            alias: Alias::Any,
            volatile: false,
        };
        let field = self.field(access.place, inputs);
        let bits = self.read(access, field);
        let holds = self.b.ins().icmp(IntCC::Equal, bits, inputs[1]);
        self.resize(holds, types::I32)
    }
}
