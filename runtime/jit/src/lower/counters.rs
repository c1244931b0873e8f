//! What quick code counts. Threads that race here lose each other's counts, which does no harm.

use cranelift_codegen::ir::{self, InstBuilder, types};

use super::{Lowering, WORD};

impl Lowering<'_, '_> {
    /// Adds to the 32 bits at `address`, and returns the sum.
    pub(super) fn count(&mut self, address: ir::Value, amount: i32) -> ir::Value {
        let (count, amount) =
            (self.peek(types::I32, address, 0), self.b.ins().iconst(types::I32, i64::from(amount as u32)));
        let count = self.b.ins().iadd(count, amount);
        self.poke(address, 0, count);
        count
    }

    /// See [`Op::Tally`](crate::Op::Tally).
    pub(super) fn tally(&mut self, table: usize, entries: usize, key: ir::Value) {
        let wide = self.resize(key, WORD);
        let index = self.mask(wide, entries as u64 - 1);
        let offset = self.shift_left(index, size_of::<[u32; 2]>().ilog2());
        let entry = self.add(offset, table as i64);
        self.count(entry, 1);
        self.poke(entry, size_of::<u32>(), key);
    }
}
