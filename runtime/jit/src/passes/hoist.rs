//! Moves out of a loop what every turn would repeat: invariant computations, loads and guards, and the range checks of
//! induction variables.
//!
//! A guard that moves takes the state of the loop's [entry](Op::LoopEntry), so it may fail where the program would not
//! have. The interpreter then runs the loop, and the virtual machine can compile it again without that entry. This is
//! *loop predication*, as in Duboscq et al., "Speculation Without Regret" (PPPJ 2014).

use rustc_hash::FxHashSet;

use super::induction::{Affine, Bound, Region};
use crate::loops::{Loop, cold_blocks};
use crate::order::Order;
use crate::{Binary, BlockId, End, Graph, Op, State, Type, Unary, Value};

struct Hoister<'g, 'l> {
    graph: &'g mut Graph,
    region: Region<'l>,
    entry: Option<State>,
    /// The instructions of the loop that change memory.
    changes: Vec<Op>,
    /// What stays in the loop, and yet is the same in every turn.
    invariant: FxHashSet<Value>,
    /// The [sources](Self::sources) of invariant conditions that stay. What is read through one may be safe only after them.
    tested: FxHashSet<Value>,
    /// Whether such a condition has no source. What it guards may then have none either, as a constant divisor of zero has not.
    has_constant_test: bool,
    /// Whether the block at hand runs in a fair share of the turns.
    is_usual: bool,
    /// It holds from the instruction at hand to the end of the turn.
    bound: Option<Bound>,
}

impl Hoister<'_, '_> {
    /// The values that `from` are computed from by pure instructions.
    fn sources(&self, from: &[Value]) -> Vec<Value> {
        let (mut seen, mut work) = (FxHashSet::default(), from.to_vec());
        while let Some(value) = work.pop() {
            if seen.insert(value) && self.graph[value].op.is_pure() {
                work.extend(&self.graph[value].inputs);
            }
        }
        let is_source = |op: Op| !op.is_pure() && !matches!(op, Op::Constant(_));
        seen.into_iter().filter(|&value| is_source(self.graph[value].op)).collect()
    }

    fn is_untested(&self, values: &[Value]) -> bool {
        !self.has_constant_test && self.sources(values).iter().all(|source| !self.tested.contains(source))
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.region.is_outside(value) || self.invariant.contains(&value)
    }

    fn stays_tested(&mut self, condition: Value) {
        if self.is_invariant(condition) {
            let sources = self.sources(&[condition]);
            self.has_constant_test |= sources.is_empty();
            self.tested.extend(sources);
        }
    }

    /// Adds an instruction before the loop.
    fn binary(&mut self, operator: Binary, a: Value, b: Value) -> Value {
        self.graph.binary(self.region.preheader, operator, a, b)
    }

    fn long(&mut self, int: Value) -> Value {
        self.graph.add(self.region.preheader, Op::Unary(Unary::Convert), Type::Long, &[int], None)
    }

    fn with_constant(&mut self, operator: Binary, a: Value, constant: i64) -> Value {
        let constant = self.graph.constant(self.graph[a].result, constant as u64);
        self.binary(operator, a, constant)
    }

    /// The condition that a `Long` is within the range of an `Int`.
    fn fits(&mut self, long: Value) -> Value {
        let shifted = self.with_constant(Binary::Sub, long, i32::MIN.into());
        self.with_constant(Binary::Below, shifted, 1 << 32)
    }

    /// Guards before the loop that every turn would pass a guard on `condition`. A comparison of a value that moves one
    /// way and never wraps holds throughout if it holds at both ends.
    fn predicate(&mut self, condition: Value, truth: bool) -> Option<()> {
        let (Bound { counter, limit, is_inclusive }, node) = (self.bound?, &self.graph[condition]);
        let (Op::Binary(operator @ (Binary::Less | Binary::Below)), &[left, right]) =
            (node.op, &node.inputs[..])
        else {
            return None;
        };
        let is_left = self.region.is_outside(right);
        let (moving, fixed) = if is_left { (left, right) } else { (right, left) };
        let Affine { variable, terms } = self.region.affine(self.graph, moving)?;
        let is_monotonic = operator == Binary::Less || is_left && truth;
        let entry = self.entry.clone().filter(|_| is_monotonic && self.region.is_outside(fixed))?;

        // The number of turns after the first, which is negative if there is none.
        let (start, limit) = (self.long(counter.first), self.long(limit));
        let (from, to) = if counter.step > 0 { (start, limit) } else { (limit, start) };
        let distance = self.binary(Binary::Sub, to, from);
        let distance = self.with_constant(Binary::Sub, distance, (!is_inclusive).into());
        let turns = self.with_constant(Binary::Div, distance, counter.step.abs());

        let first = self.long(variable.first);
        let first = terms.into_iter().fold(first, |sum, (operator, term)| {
            let term = self.long(term);
            self.binary(operator, sum, term)
        });
        let growth = self.with_constant(Binary::Mul, turns, variable.step);
        let (last, fixed) = (self.binary(Binary::Add, first, growth), self.long(fixed));
        let mut conditions = Vec::new();
        for end in [first, last] {
            let holds =
                if is_left { self.binary(operator, end, fixed) } else { self.binary(operator, fixed, end) };
            conditions.extend([self.with_constant(Binary::Equal, holds, truth.into()), self.fits(end)]);
        }
        if is_inclusive || counter.step.abs() != 1 {
            // The counter must not wrap as it passes the limit.
            let beyond = self.with_constant(Binary::Add, limit, counter.step);
            conditions.push(self.fits(beyond));
        }
        let all = conditions.into_iter().reduce(|a, b| self.binary(Binary::And, a, b))?;
        let is_empty = self.with_constant(Binary::Less, distance, 0);
        let passes = self.binary(Binary::Or, is_empty, all);
        self.graph.add(self.region.preheader, Op::Guard(true), Type::Void, &[passes], Some(entry));
        Some(())
    }

    /// Returns whether the guard stays.
    fn guard(&mut self, guard: Value, truth: bool, is_on_spine: bool) -> bool {
        let condition = self.graph[guard].inputs[0];
        // Off the spine, a test that stays may be what keeps the guard from failing.
        if let Some(entry) = &self.entry
            && self.region.is_outside(condition)
            && (is_on_spine || self.is_usual && self.is_untested(&[condition]))
        {
            self.graph[guard].state = Some(entry.clone().into());
            self.graph[self.region.preheader].body.push(guard);
            return false;
        }
        if is_on_spine {
            if self.predicate(condition, truth).is_some() {
                return false;
            }
            self.bound = self.bound.or_else(|| self.region.bound(self.graph, condition, truth));
        }
        self.stays_tested(condition);
        true
    }

    /// Returns whether the instruction stays.
    fn instruction(&mut self, value: Value, is_on_spine: bool) -> bool {
        let node = &self.graph[value];
        let is_repeatable = match node.op {
            Op::Guard(truth) => return self.guard(value, truth, is_on_spine),
            Op::Load(access) => access.is_plain() && !self.changes.iter().any(|op| op.changes(access)),
            op => op.is_pure(),
        };
        if !is_repeatable || !node.inputs.iter().all(|&input| self.is_invariant(input)) {
            return true;
        }
        let is_safe = || match node.op {
            Op::Binary(operator) if !matches!(operator, Binary::Div | Binary::Rem) => true,
            Op::Unary(_) | Op::Shape => true,
            _ => self.is_untested(&node.inputs),
        };
        if !(self.is_usual && node.inputs.iter().all(|&input| self.region.is_outside(input)) && is_safe()) {
            self.invariant.insert(value);
            return true;
        }
        self.region.inside.remove(&value);
        self.graph[self.region.preheader].body.push(value);
        false
    }

    fn block(&mut self, block: BlockId, is_cold: bool) {
        let is_on_spine = self.region.cycle.spine.contains(&block);
        self.is_usual = is_on_spine || !is_cold;
        let mut body = std::mem::take(&mut self.graph[block].body);
        body.retain(|&value| self.instruction(value, is_on_spine));
        self.graph[block].body = body;
        if let End::Branch(condition, _) | End::Switch(condition, ..) = self.graph[block].end {
            self.stays_tested(condition);
        }
        if let Some((condition, truth)) = self.region.exit_test(self.graph, block).filter(|_| is_on_spine) {
            self.bound = self.bound.or_else(|| self.region.bound(self.graph, condition, truth));
        }
    }
}

pub(super) fn hoist(graph: &mut Graph) {
    let order = Order::of(graph);
    let cold = cold_blocks(graph, &order);
    for cycle in Loop::all(&order) {
        let Some(region) = Region::of(graph, &cycle) else { continue };
        let changes: Vec<_> =
            cycle.body(graph).map(|value| graph[value].op).filter(|op| op.changes_memory()).collect();
        // A value that outlives a call is reloaded from the frame, which gains little over loading it anew.
        if changes.iter().any(|op| matches!(op, Op::Call { .. })) && cycle.blocks.len() > 16 {
            continue;
        }
        let entry = region.entry(graph);
        let (invariant, tested, has_constant_test) = Default::default();
        let mut hoister = Hoister {
            graph,
            region,
            entry,
            changes,
            invariant,
            tested,
            has_constant_test,
            is_usual: true,
            bound: None,
        };
        cycle.blocks.iter().for_each(|&block| hoister.block(block, cold[block.0 as usize]));
    }
}
