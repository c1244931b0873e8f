//! The biased and lightweight paths of locking, as [`LockLayout`] describes them.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use gclab_core::{Header, LockLayout};

use super::{Lowering, WORD};
use crate::Value;

impl Lowering<'_, '_> {
    fn leave_unless_equal(&mut self, a: ir::Value, b: ir::Value, elsewhere: ir::Block) {
        let equal = self.b.ins().icmp(IntCC::Equal, a, b);
        self.leave_if(equal, false, elsewhere);
    }

    fn leave_unless_in_state(&mut self, header: ir::Value, state: u64, elsewhere: ir::Block) {
        let (found, state) = (self.mask(header, LockLayout::STATE), self.word(state as usize));
        self.leave_unless_equal(found, state, elsewhere);
    }

    /// Replaces the mark in `header` atomically, or leaves.
    fn swap_mark(&mut self, object: ir::Value, header: ir::Value, mark: ir::Value, elsewhere: ir::Block) {
        let (rest, address) = (self.mask(header, !LockLayout::MARK), self.address(object));
        let new = self.b.ins().bor(rest, mark);
        let found = self.b.ins().atomic_cas(self.in_heap, address, header, new);
        self.leave_unless_equal(found, header, elsewhere);
    }

    pub(super) fn lock(&mut self, lock: Value, object: ir::Value) {
        let (me, slow, record) =
            (self.thread_constant(self.machine.thread.locks), self.cold_block(), self.b.create_block());
        let (top, last) = (self.peek(WORD, me, LockLayout::TOP), self.peek(WORD, me, LockLayout::LAST));
        let is_full = self.b.ins().icmp(IntCC::Equal, top, last);
        self.leave_if(is_full, true, slow);

        let (header, bias) = (self.header(object), self.peek(WORD, me, LockLayout::BIAS));
        let shape = self.shift_right(header, Header::SHAPE_SHIFT);
        let stride = self.word(LockLayout::PROTOTYPE_STRIDE);
        let entry = self.b.ins().imul(shape, stride);
        let prototype = self.add(entry, self.machine.prototypes as i64);
        let prototype = self.peek(WORD, prototype, 0);
        let mine = self.b.ins().bor(prototype, bias);
        let difference = self.b.ins().bxor(header, mine);
        let (difference, nothing, unbiased) =
            (self.mask(difference, LockLayout::MARK), self.word(0), self.b.create_block());
        self.b.ins().brif(difference, unbiased, &[], record, &[nothing.into()]);

        self.b.switch_to_block(unbiased);
        self.leave_unless_in_state(header, Header::UNLOCKED, slow);
        let (displaced, unhashed) =
            (self.mask(header, LockLayout::MARK), self.word(Header::UNLOCKED as usize));
        let (flip, hashed) =
            (self.word(LockLayout::BIAS_TO_LIGHTWEIGHT as usize), self.word(LockLayout::HASHED as usize));
        let has_hash = self.b.ins().icmp(IntCC::NotEqual, displaced, unhashed);
        let (owner, hashed) = (self.b.ins().bxor(bias, flip), self.b.ins().select(has_hash, hashed, nothing));
        let mark = self.b.ins().bor(owner, hashed);
        self.swap_mark(object, header, mark, slow);
        let count = self.peek(WORD, me, LockLayout::LIGHTWEIGHT_COUNT);
        let count = self.add(count, 1);
        self.poke(me, LockLayout::LIGHTWEIGHT_COUNT, count);
        self.jump(record, &[displaced]);

        let displaced = self.b.append_block_param(record, WORD);
        self.b.switch_to_block(record);
        let top = self.add(top, LockLayout::RECORD_BYTES as i64);
        self.poke(top, LockLayout::OBJECT, object);
        self.poke(top, LockLayout::DISPLACED, displaced);
        self.poke(me, LockLayout::TOP, top);
        self.rejoin(None, slow, |lowering| {
            lowering.ask_at(lock, lowering.machine.helpers.lock, &[object]);
            None
        });
    }

    pub(super) fn unlock(&mut self, unlock: Value, object: ir::Value) {
        let (me, slow, pop) =
            (self.thread_constant(self.machine.thread.locks), self.cold_block(), self.b.create_block());
        let top = self.peek(WORD, me, LockLayout::TOP);
        let newest = self.peek(WORD, top, LockLayout::OBJECT);
        self.leave_unless_equal(newest, object, slow);
        let displaced = self.peek(WORD, top, LockLayout::DISPLACED);
        self.leave_if(displaced, false, pop);
        let header = self.header(object);
        self.leave_unless_in_state(header, LockLayout::LIGHTWEIGHT, slow);
        self.swap_mark(object, header, displaced, slow);
        self.jump(pop, &[]);

        self.b.switch_to_block(pop);
        let top = self.add(top, -(LockLayout::RECORD_BYTES as i64));
        self.poke(me, LockLayout::TOP, top);
        self.rejoin(None, slow, |lowering| {
            let released = lowering.ask(lowering.machine.helpers.unlock, &[object]);
            lowering.exit_if(released, false, unlock);
            None
        });
    }
}
