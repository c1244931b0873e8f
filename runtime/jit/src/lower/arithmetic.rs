//! Numbers.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};

use super::{Lowering, WORD, clif_type};
use crate::{Binary, Cell, Node, Op, Type, Unary};

impl Lowering<'_, '_> {
    fn type_of(&self, value: ir::Value) -> ir::Type {
        self.b.func.dfg.value_type(value)
    }

    /// An integer at another width, extended with zeroes.
    pub(super) fn resize(&mut self, value: ir::Value, to: ir::Type) -> ir::Value {
        match self.type_of(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.b.ins().uextend(to, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.b.ins().ireduce(to, value),
        }
    }

    pub(super) fn reinterpret(&mut self, value: ir::Value, to: ir::Type) -> ir::Value {
        if self.type_of(value) == to { value } else { self.b.ins().bitcast(to, MemFlagsData::new(), value) }
    }

    /// A value as a register holds it.
    #[expect(clippy::wrong_self_convention, reason = "it converts its argument")]
    pub(super) fn to_bits(&mut self, value: ir::Value) -> ir::Value {
        let integer = self.reinterpret(value, self.type_of(value).as_int());
        self.resize(integer, WORD)
    }

    /// The value that a register with `bits` holds.
    pub(super) fn value_of(&mut self, bits: ir::Value, of: Type) -> Option<ir::Value> {
        let integer = self.resize(bits, clif_type(of).as_int());
        (of != Type::Void).then(|| self.reinterpret(integer, clif_type(of)))
    }

    /// The `Int` that a narrow cell with `bits` holds.
    pub(super) fn widen(&mut self, bits: ir::Value, cell: Cell) -> ir::Value {
        if cell == Cell::Char {
            self.b.ins().uextend(types::I32, bits)
        } else {
            self.b.ins().sextend(types::I32, bits)
        }
    }

    pub(super) fn unary(&mut self, operator: Unary, result: Type, value: ir::Value) -> ir::Value {
        let (from, to) = (self.type_of(value), clif_type(result));
        let ins = self.b.ins();
        let computed = match operator {
            Unary::Negate if from.lane_type().is_float() => ins.fneg(value),
            Unary::Negate => ins.ineg(value),
            Unary::Abs if from.lane_type().is_float() => ins.fabs(value),
            Unary::Abs => ins.iabs(value),
            Unary::Convert => match (from.is_float(), to.is_float(), from.bits() < to.bits()) {
                (false, false, true) => ins.sextend(to, value),
                (false, false, false) => ins.ireduce(to, value),
                (false, true, _) => ins.fcvt_from_sint(to, value),
                (true, false, _) => ins.fcvt_to_sint_sat(to, value),
                (true, true, true) => ins.fpromote(to, value),
                (true, true, false) => ins.fdemote(to, value),
            },
            Unary::Reinterpret => self.reinterpret(value, to),
            Unary::Narrow(cell) => {
                let bits = ins.ireduce(if cell == Cell::Byte { types::I8 } else { types::I16 }, value);
                self.widen(bits, cell)
            }
            Unary::Sqrt => ins.sqrt(value),
            Unary::Floor => ins.floor(value),
            Unary::Ceil => ins.ceil(value),
            Unary::Nearest => ins.nearest(value),
            Unary::CountOnes => ins.popcnt(value),
            Unary::LeadingZeros => ins.clz(value),
            Unary::TrailingZeros => ins.ctz(value),
            Unary::SwapBytes => ins.bswap(value),
            Unary::Splat => {
                let lane = self.resize(value, to.lane_type());
                self.b.ins().splat(to, lane)
            }
            Unary::WidenedSums => {
                let (low, high) = (ins.swiden_low(value), self.b.ins().swiden_high(value));
                self.b.ins().iadd(low, high)
            }
            Unary::Lane(lane) => ins.extractlane(value, lane),
        };
        self.resize(computed, to)
    }

    /// The processor traps on the one quotient that overflows, so a divisor of -1 is done by negation.
    fn divide(&mut self, node: &Node, dividend: ir::Value, divisor: ir::Value) -> ir::Value {
        if self.graph.constant_of(node.inputs[1]).is_some_and(|divisor| divisor != -1) {
            return self.b.ins().sdiv(dividend, divisor);
        }
        let of = self.type_of(divisor);
        let (one, slow) = (self.b.ins().iconst(of, 1), self.cold_block());
        let successor = self.b.ins().iadd(divisor, one);
        self.leave_if(successor, false, slow);
        let quotient = self.b.ins().sdiv(dividend, divisor);
        self.rejoin(Some(quotient), slow, |lowering| Some(lowering.b.ins().ineg(dividend)))
            .expect("both paths give one")
    }

    fn order(&mut self, unordered: i8, a: ir::Value, b: ir::Value) -> ir::Value {
        let (greater, less) = match (self.type_of(a).is_float(), unordered) {
            (false, _) => (
                self.b.ins().icmp(IntCC::SignedGreaterThan, a, b),
                self.b.ins().icmp(IntCC::SignedLessThan, a, b),
            ),
            (true, ..0) => (
                self.b.ins().fcmp(FloatCC::GreaterThan, a, b),
                self.b.ins().fcmp(FloatCC::UnorderedOrLessThan, a, b),
            ),
            (true, _) => (
                self.b.ins().fcmp(FloatCC::UnorderedOrGreaterThan, a, b),
                self.b.ins().fcmp(FloatCC::LessThan, a, b),
            ),
        };
        let difference = self.b.ins().isub(greater, less);
        self.b.ins().sextend(types::I32, difference)
    }

    /// A condition on the order of two floating-point numbers and zero, as one comparison.
    fn compare_floats(&mut self, operator: Binary, node: &Node) -> Option<ir::Value> {
        let zero = node.inputs.iter().position(|&input| self.graph.constant_of(input) == Some(0))?;
        let order = &self.graph[node.inputs[1 - zero]];
        let Op::Binary(Binary::Order(unordered)) = order.op else { return None };
        let condition = match (operator, zero, unordered) {
            _ if !clif_type(self.graph[order.inputs[0]].result).is_float() => return None,
            (Binary::Equal, ..) => FloatCC::Equal,
            (Binary::Less, 1, ..0) => FloatCC::UnorderedOrLessThan,
            (Binary::Less, 1, _) => FloatCC::LessThan,
            (Binary::Less, _, ..0) => FloatCC::GreaterThan,
            (Binary::Less, ..) => FloatCC::UnorderedOrGreaterThan,
            _ => return None,
        };
        let (a, b) = (self.get(order.inputs[0]), self.get(order.inputs[1]));
        Some(self.b.ins().fcmp(condition, a, b))
    }

    pub(super) fn binary(&mut self, operator: Binary, node: &Node, a: ir::Value, b: ir::Value) -> ir::Value {
        let (is_float, fused) = (self.type_of(a).lane_type().is_float(), self.compare_floats(operator, node));
        let ins = self.b.ins();
        let computed = fused.unwrap_or(a);
        let computed = match operator {
            _ if fused.is_some() => computed,
            Binary::Add if is_float => ins.fadd(a, b),
            Binary::Sub if is_float => ins.fsub(a, b),
            Binary::Mul if is_float => ins.fmul(a, b),
            Binary::Div if is_float => ins.fdiv(a, b),
            Binary::Min if is_float => ins.fmin(a, b),
            Binary::Max if is_float => ins.fmax(a, b),
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::MulHigh => ins.smulhi(a, b),
            Binary::Div => self.divide(node, a, b),
            Binary::Rem => ins.srem(a, b),
            Binary::Shl => ins.ishl(a, b),
            Binary::Shr => ins.sshr(a, b),
            Binary::Ushr => ins.ushr(a, b),
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Min => ins.smin(a, b),
            Binary::Max => ins.smax(a, b),
            Binary::Order(unordered) => self.order(unordered, a, b),
            Binary::Equal => ins.icmp(IntCC::Equal, a, b),
            Binary::Less => ins.icmp(IntCC::SignedLessThan, a, b),
            Binary::Below => ins.icmp(IntCC::UnsignedLessThan, a, b),
        };
        self.resize(computed, clif_type(node.result))
    }
}
