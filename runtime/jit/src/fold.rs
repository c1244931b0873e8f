//! What an instruction's inputs alone tell of its value.

use crate::{Access, Binary, Cell, Graph, Op, Place, Type, Unary, Value};

fn compute(operator: Binary, operands: Type, a: i64, b: i64) -> Option<i64> {
    let is_int = operands == Type::Int;
    let distance = (b & if is_int { 31 } else { 63 }) as u32;
    let unsigned = |value: i64| if is_int { u64::from(value as u32) } else { value as u64 };
    Some(match operator {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::MulHigh => ((i128::from(a) * i128::from(b)) >> if is_int { 32 } else { 64 }) as i64,
        Binary::Div => (b != 0).then(|| a.wrapping_div(b))?,
        Binary::Rem => (b != 0).then(|| a.wrapping_rem(b))?,
        Binary::Shl => a << distance,
        Binary::Shr => a >> distance,
        Binary::Ushr => (unsigned(a) >> distance) as i64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Order(_) => a.cmp(&b) as i64,
        Binary::Equal => (a == b).into(),
        Binary::Less => (a < b).into(),
        Binary::Below => (unsigned(a) < unsigned(b)).into(),
    })
}

impl Graph {
    /// Whether a reference names an object by the way that it is made.
    pub fn is_never_null(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Root(_) | Op::New(..) | Op::Box(..))
    }

    pub(crate) fn is_condition(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Binary(Binary::Equal | Binary::Less | Binary::Below) | Op::Holds(_))
    }

    fn fold_binary(&mut self, operator: Binary, result: Type, left: Value, right: Value) -> Option<Value> {
        let operands = self[left].result;
        if matches!(operands, Type::Float | Type::Double | Type::Vector(_)) {
            return None;
        }
        // Constants, root objects and new objects are distinct from one another.
        let is_distinct = |value: Value| matches!(self[value].op, Op::New(..)) || self[value].op.floats();
        let known = match (operator, self.constant_of(left), self.constant_of(right)) {
            (_, Some(a), Some(b)) => compute(operator, operands, a, b)?,
            (Binary::Equal, ..) if left == right => 1,
            (Binary::Equal, ..) if operands == Type::Ref && is_distinct(left) && is_distinct(right) => 0,
            (Binary::Equal, _, Some(0)) if self.receiver == Some(left) || self.is_never_null(left) => 0,
            (Binary::Less | Binary::Below, ..) if left == right => 0,
            (Binary::Less, _, Some(0)) if self[left].op == Op::Length => 0,
            (
                Binary::Add
                | Binary::Sub
                | Binary::Or
                | Binary::Xor
                | Binary::Shl
                | Binary::Shr
                | Binary::Ushr,
                _,
                Some(0),
            ) => {
                return Some(left);
            }
            (Binary::Less | Binary::Below, _, Some(limit))
                if self.greatest(left).is_some_and(|most| most < limit) =>
            {
                1
            }
            (Binary::Less, _, Some(0)) if self.greatest(left).is_some() => 0,
            (Binary::Ushr | Binary::Shr, _, Some(distance @ 1..31))
                if self.greatest(left).is_some_and(|most| most >> distance == 0) =>
            {
                0
            }
            (Binary::Mul | Binary::Div, _, Some(1)) => return Some(left),
            (Binary::And | Binary::Equal, _, Some(1)) if self.is_condition(left) => return Some(left),
            (Binary::And, Some(1), _) if self.is_condition(right) => return Some(right),
            (Binary::Or | Binary::Add, Some(0), _) => return Some(right),
            (Binary::Or, Some(1), _) if self.is_condition(right) => 1,
            (Binary::Or, _, Some(1)) if self.is_condition(left) => 1,
            _ => return None,
        };
        Some(self.constant(result, known as u64))
    }

    fn fold_selection(&self, result: Type, condition: Value, [a, b]: [Value; 2]) -> Option<Value> {
        match (self.constant_of(condition), self.constant_of(a), self.constant_of(b)) {
            (Some(truth), ..) => Some(if truth != 0 { a } else { b }),
            (_, Some(1), Some(0)) if result == Type::Int && self.is_condition(condition) => Some(condition),
            _ => (a == b).then_some(a),
        }
    }

    /// The greatest value of an integer, if the way that it is made keeps it from being negative.
    fn greatest(&self, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Binary(Binary::And) => self.constant_of(self[value].inputs[1]).filter(|&mask| mask >= 0),
            Op::Load(Access { cell: Cell::Char, .. }) => Some(u16::MAX.into()),
            Op::Unary(Unary::Narrow(Cell::Char)) => Some(u16::MAX.into()),
            _ => None,
        }
    }

    /// The value of an instruction, if it is a constant or one that exists.
    pub(crate) fn fold(&mut self, op: Op, result: Type, inputs: &[Value]) -> Option<Value> {
        let &first = inputs.first()?;
        let integer =
            self.constant_of(first).filter(|_| matches!(self[first].result, Type::Int | Type::Long));
        let known = match (op, self[first].op) {
            (Op::Binary(operator), _) => return self.fold_binary(operator, result, first, inputs[1]),
            (Op::Select, _) => return self.fold_selection(result, first, [inputs[1], inputs[2]]),
            (Op::Length, Op::New(..)) => return self[first].inputs.first().copied(),
            (Op::Shape, Op::New(shape, _) | Op::Box(shape, ..)) => shape.index() as i64,
            // A box of another type can get here on a path that never runs.
            (Op::Load(access), Op::Box(.., offset)) if access.place == Place::Fixed(offset) => {
                return Some(self[first].inputs[0]).filter(|&boxed| self[boxed].result == result);
            }
            (Op::Unary(Unary::Convert), _) if matches!(result, Type::Int | Type::Long) => integer?,
            (Op::Unary(Unary::Negate), _) => integer?.wrapping_neg(),
            (Op::Unary(Unary::Narrow(Cell::Char)), _)
                if self.greatest(first).is_some_and(|most| most <= 0xffff) =>
            {
                return Some(first);
            }
            (Op::Unary(Unary::Narrow(Cell::Byte)), _) => (integer? as i8).into(),
            (Op::Unary(Unary::Narrow(Cell::Char)), _) => (integer? as u16).into(),
            (Op::Unary(Unary::Narrow(Cell::Short)), _) => (integer? as i16).into(),
            (Op::Guard(truth), _) if (integer? != 0) == truth => 0,
            _ => return None,
        };
        Some(self.constant(result, known as u64))
    }

    /// Turns an access with a small constant index into one at a fixed offset.
    pub(crate) fn fix_index(&mut self, value: Value) {
        let index = self[value].inputs.last().and_then(|&index| self.constant_of(index));
        let node = &mut self[value];
        if let Op::Load(access) | Op::Store { access, .. } = &mut node.op
            && let (Place::Indexed { offset, shift }, Some(index @ 0..0x10_0000)) = (access.place, index)
        {
            access.place = Place::Fixed(offset + ((index as u32) << shift));
            node.inputs.pop();
        }
    }
}
