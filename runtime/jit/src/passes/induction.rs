//! Induction variables, and the test that bounds a counted loop.

use rustc_hash::FxHashSet;

use crate::loops::Loop;
use crate::{Binary, BlockId, End, Graph, Op, State, Type, Value};

/// A phi of a loop's header that grows by a constant in each turn.
#[derive(Clone, Copy)]
pub(super) struct Induction {
    pub(super) phi: Value,
    pub(super) first: Value,
    pub(super) step: i64,
}

/// An induction variable, with invariant terms added or subtracted.
pub(super) struct Affine {
    pub(super) variable: Induction,
    pub(super) terms: Vec<(Binary, Value)>,
}

/// What a loop goes on for: that its counter has not passed an invariant limit.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub(super) counter: Induction,
    pub(super) limit: Value,
    /// Whether the counter may equal the limit.
    pub(super) is_inclusive: bool,
}

/// A loop with one way in, and the values that it defines.
pub(super) struct Region<'l> {
    pub(super) cycle: &'l Loop,
    pub(super) preheader: BlockId,
    pub(super) inside: FxHashSet<Value>,
}

impl<'l> Region<'l> {
    pub(super) fn of(graph: &Graph, cycle: &'l Loop) -> Option<Self> {
        Some(Self { cycle, preheader: cycle.preheader?, inside: cycle.values(graph) })
    }

    /// The state of the loop's [entry](Op::LoopEntry), if guards may move there.
    pub(super) fn entry(&self, graph: &Graph) -> Option<State> {
        let mut before = graph[self.preheader].body.iter().map(|&value| &graph[value]);
        before.rfind(|node| node.op == Op::LoopEntry)?.state.as_deref().cloned()
    }

    pub(super) fn is_outside(&self, value: Value) -> bool {
        !self.inside.contains(&value)
    }

    /// What a phi of the header is in the first turn and in the next, unless that depends on the way back.
    pub(super) fn inputs(&self, graph: &Graph, phi: Value) -> Option<(Value, Value)> {
        let index = graph[self.cycle.header()].phis.iter().position(|&known| known == phi)?;
        let passed = |&from: &BlockId| graph[from].end.passed()[index];
        let next = passed(&self.cycle.latches[0]);
        self.cycle.latches.iter().all(|latch| passed(latch) == next).then(|| (passed(&self.preheader), next))
    }

    fn induction(&self, graph: &Graph, phi: Value) -> Option<Induction> {
        let (first, mut next) = self.inputs(graph, phi).filter(|_| graph[phi].result == Type::Int)?;
        let mut step = 0;
        while next != phi {
            let Op::Binary(operator @ (Binary::Add | Binary::Sub)) = graph[next].op else { return None };
            let amount = graph.constant_of(graph[next].inputs[1])?;
            step += if operator == Binary::Add { amount } else { -amount };
            next = graph[next].inputs[0];
        }
        (step != 0 && step.abs() < 1 << 16).then_some(Induction { phi, first, step })
    }

    pub(super) fn affine(&self, graph: &Graph, mut value: Value) -> Option<Affine> {
        let mut terms = Vec::new();
        while let Op::Binary(operator @ (Binary::Add | Binary::Sub)) = graph[value].op {
            let (left, right) = (graph[value].inputs[0], graph[value].inputs[1]);
            let (rest, term) =
                if operator == Binary::Add && self.is_outside(left) { (right, left) } else { (left, right) };
            terms.push((operator, Some(term).filter(|&term| self.is_outside(term))?));
            value = rest;
        }
        Some(Affine { variable: self.induction(graph, value)?, terms })
    }

    /// The bound that a condition sets, if the loop goes on only while it has the given truth.
    pub(super) fn bound(&self, graph: &Graph, condition: Value, truth: bool) -> Option<Bound> {
        let (Op::Binary(Binary::Less), &[left, right]) = (graph[condition].op, &graph[condition].inputs[..])
        else {
            return None;
        };
        let is_left = self.is_outside(right);
        let (counter, limit) = if is_left { (left, right) } else { (right, left) };
        let counter = self.induction(graph, counter).filter(|_| self.is_outside(limit))?;
        ((counter.step > 0) == (is_left == truth)).then_some(Bound { counter, limit, is_inclusive: !truth })
    }

    /// The condition of the branch that ends a block, and the truth with which it stays, if the other leaves the loop.
    pub(super) fn exit_test(&self, graph: &Graph, block: BlockId) -> Option<(Value, bool)> {
        let End::Branch(condition, targets) = graph[block].end else { return None };
        let [if_true, if_false] = targets.map(|target| self.cycle.blocks.contains(&target));
        (if_true != if_false).then_some((condition, if_true))
    }
}
