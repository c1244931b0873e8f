//! One walk down the dominator tree, which uses what is known at each point to remove repeated
//! computations, checks that cannot fail, branches that go one way, repeated loads and idle barriers.

use gclab_core::{Elisions, Layout};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Replacements;
use super::clean::phi_inputs;
use crate::graph::Inputs;
use crate::loops::Loop;
use crate::order::Order;
use crate::{Access, Binary, BlockId, Cell, End, Graph, Op, Place, Type, Value};

/// The most loads that are remembered along a path.
const REMEMBERED: usize = 24;

/// What is known of the heap at a point.
#[derive(Clone, Default)]
struct Heap {
    /// What each place holds, by its object and index.
    contents: Vec<(Access, Value, Option<Value>, Value)>,
    /// The object allocated at the latest safepoint.
    fresh: Option<Value>,
}

impl Heap {
    /// Keeps what holds on another path too.
    fn meet(&mut self, other: &Self) {
        self.contents.retain(|known| other.contents.contains(known));
        self.fresh = self.fresh.filter(|_| self.fresh == other.fresh);
    }

    fn pass(&mut self, op: Op) {
        if op.changes_memory() {
            self.contents.retain(|&(access, ..)| !op.changes(access));
        }
    }
}

struct Simplifier<'g> {
    graph: &'g mut Graph,
    order: Order,
    replacements: Replacements,
    /// Whether each block dominates the one being visited. What was learnt in any other no longer holds.
    on_path: Vec<bool>,
    computed: FxHashMap<(Op, Type, Inputs), (Value, BlockId)>,
    truths: FxHashMap<Value, (bool, BlockId)>,
    /// For each value, a block from which on it is less than something, and so can grow by one.
    bounded: FxHashMap<Value, BlockId>,
    /// Additions of one that cannot overflow.
    increments: FxHashSet<Value>,
    /// Bounds checks that fail only if their index is negative.
    lower_checks: Vec<(BlockId, Value, Value)>,
    phis: FxHashMap<Value, (BlockId, usize)>,
    /// For each reference, a block from which on it has a known shape, and so is not null.
    shaped: FxHashMap<Value, BlockId>,
    /// For each loop's header, the instructions of the loop that change memory.
    loop_changes: FxHashMap<BlockId, Vec<Op>>,
    /// The heap at the end of each block that has been visited.
    heaps: Vec<Option<Heap>>,
}

impl Simplifier<'_> {
    fn holds(&self, block: BlockId) -> bool {
        self.on_path[block.0 as usize]
    }

    fn truth(&self, condition: Value) -> Option<bool> {
        let learnt =
            self.truths.get(&condition).filter(|&&(_, block)| self.holds(block)).map(|&(truth, _)| truth);
        self.graph.constant_of(condition).map(|constant| constant != 0).or(learnt)
    }

    fn learn(&mut self, condition: Value, truth: bool, block: BlockId) {
        if self.truth(condition).is_none() {
            self.truths.insert(condition, (truth, block));
        }
        let node = &self.graph[condition];
        if truth && node.op == Op::Binary(Binary::Less) && !self.is_bounded(node.inputs[0]) {
            self.bounded.insert(node.inputs[0], block);
        }
        if truth
            && node.op == Op::Binary(Binary::Equal)
            && self.graph[node.inputs[0]].op == Op::Shape
            && self.graph.constant_of(node.inputs[1]).is_some_and(|shape| shape != 0)
        {
            self.shaped.insert(self.graph[node.inputs[0]].inputs[0], block);
        }
    }

    /// A condition without the negations around it, and the truth that it must have for the whole to have `truth`.
    fn unnegated(&self, condition: Value, truth: bool) -> (Value, bool) {
        match (self.graph[condition].op, &self.graph[condition].inputs[..]) {
            (Op::Binary(Binary::Equal), &[inner, zero])
                if self.graph.is_condition(inner) && self.graph.constant_of(zero) == Some(0) =>
            {
                self.unnegated(inner, !truth)
            }
            _ => (condition, truth),
        }
    }

    fn is_bounded(&self, value: Value) -> bool {
        self.bounded.get(&value).is_some_and(|&block| self.holds(block))
    }

    fn earlier(&self, key: &(Op, Type, Inputs)) -> Option<Value> {
        self.computed.get(key).filter(|&&(_, block)| self.holds(block)).map(|&(value, _)| value)
    }

    /// Whether an `Int` is never negative, supposing that the phis in `assumed` are not.
    fn is_natural(&self, value: Value, assumed: &mut Vec<Value>) -> bool {
        let value = self.replacements.resolve(value);
        let node = &self.graph[value];
        let constant = |index: usize| self.graph.constant_of(self.replacements.resolve(node.inputs[index]));
        match node.op {
            Op::Constant(_) => self.graph.constant_of(value) >= Some(0),
            Op::Length | Op::Load(Access { cell: Cell::Char, .. }) => true,
            Op::Binary(Binary::And) => constant(1) >= Some(0),
            Op::Binary(Binary::Ushr) => constant(1).is_some_and(|distance| distance & 31 != 0),
            Op::Binary(Binary::Add) => {
                self.increments.contains(&value) && self.is_natural(node.inputs[0], assumed)
            }
            Op::Phi if assumed.contains(&value) => true,
            Op::Phi if assumed.len() < 8 => self.phis.get(&value).is_some_and(|&(block, index)| {
                assumed.push(value);
                // A jump that replaced a branch passes no phis, so the predecessors are as they were.
                phi_inputs(self.graph, &self.order, block, index).all(|input| self.is_natural(input, assumed))
            }),
            _ => false,
        }
    }

    /// Returns whether the guard is still needed.
    fn guard(&mut self, block: BlockId, guard: Value, expected: bool) -> bool {
        let (condition, expected) = self.unnegated(self.graph[guard].inputs[0], expected);
        self.graph[guard].op = Op::Guard(expected);
        self.graph[guard].inputs[0] = condition;
        if self.truth(condition) == Some(expected) {
            return false;
        }
        let node = &self.graph[condition];
        if expected && node.op == Op::Binary(Binary::Below) && self.graph[node.inputs[0]].result == Type::Int
        {
            let less = self.earlier(&(Op::Binary(Binary::Less), Type::Int, node.inputs.clone()));
            if less.and_then(|less| self.truth(less)) == Some(true) {
                self.lower_checks.push((block, guard, node.inputs[0]));
            }
        }
        self.learn(condition, expected, block);
        true
    }

    /// The value that an access gives, if it is a load that has been done before.
    fn access(&mut self, value: Value, heap: &mut Heap) -> Option<Value> {
        let node = &mut self.graph[value];
        let (access, stored) = match &mut node.op {
            Op::Load(access) => (*access, None),
            Op::Store { access, fresh } => {
                *fresh = heap.fresh == Some(node.inputs[0]);
                (*access, Some(node.inputs[1]))
            }
            _ => unreachable!("only loads and stores are accesses"),
        };
        let (object, index) = (
            node.inputs[0],
            node.inputs.last().copied().filter(|_| !matches!(access.place, Place::Fixed(_))),
        );
        let is_same = |known: &&(Access, _, _, _)| (known.0, known.1, known.2) == (access, object, index);
        if let (Some(&(.., known)), None) = (heap.contents.iter().find(is_same), stored) {
            return Some(known);
        }
        heap.pass(node.op);
        // A narrow store changes its value.
        let is_typed = access.is_plain();
        if is_typed && (stored.is_none() || matches!(access.cell, Cell::Whole(_))) {
            if heap.contents.len() == REMEMBERED {
                heap.contents.remove(0);
            }
            heap.contents.push((access, object, index, stored.unwrap_or(value)));
        }
        None
    }

    /// Returns whether the instruction is still needed.
    fn instruction(&mut self, block: BlockId, value: Value, heap: &mut Heap) -> bool {
        self.graph[value].inputs.iter_mut().for_each(|input| *input = self.replacements.resolve(*input));
        self.graph.fix_index(value);
        let node = &self.graph[value];
        let key = (node.op, node.result, node.inputs.clone());
        let known = match key.0 {
            Op::Guard(expected) => return self.guard(block, value, expected),
            Op::Load(_) | Op::Store { .. } => {
                self.graph.fold(key.0, key.1, &key.2).or_else(|| self.access(value, heap))
            }
            Op::Binary(Binary::Equal)
                if self.graph.constant_of(key.2[1]) == Some(0)
                    && self.shaped.get(&key.2[0]).is_some_and(|&block| self.holds(block)) =>
            {
                Some(self.graph.int(0))
            }
            op if op.is_pure() => {
                let known = self.graph.fold(op, key.1, &key.2).or_else(|| self.earlier(&key));
                let truth = known.filter(|&it| self.graph.is_condition(it)).and_then(|it| self.truth(it));
                truth.map(|truth| self.graph.int(truth.into())).or(known)
            }
            op => {
                heap.pass(op);
                None
            }
        };
        if let Some(known) = known {
            self.replacements.replace(value, known);
            return false;
        }
        if key.0.is_safepoint() {
            let length = key.2.first().map_or(Some(0), |&length| self.graph.constant_of(length));
            let is_small = |layout: Layout| {
                let bytes = |length| layout.base_bytes() + length as u32 as usize * layout.element_bytes();
                length.is_some_and(|length| bytes(length) <= Elisions::LARGEST_NEWEST)
            };
            heap.fresh = matches!(key.0, Op::New(_, layout) if is_small(layout)).then_some(value);
        }
        if key.0 == Op::Binary(Binary::Add)
            && self.graph.constant_of(key.2[1]) == Some(1)
            && self.is_bounded(key.2[0])
        {
            self.increments.insert(value);
        }
        if key.0.is_pure() {
            self.computed.insert(key, (value, block));
        }
        true
    }

    /// What holds on every path into a block. The walk has visited them all, but for those that close a cycle.
    fn heap_before(&self, block: BlockId) -> Option<Heap> {
        let changes = self.loop_changes.get(&block);
        let from = self.order.predecessors(block).iter();
        let mut from = from.filter(|&&from| changes.is_none() || !self.order.goes_back(from, block));
        let mut heap = self.heaps[from.next()?.0 as usize].clone()?;
        for from in from {
            heap.meet(self.heaps[from.0 as usize].as_ref()?);
        }
        if let Some(changes) = changes {
            changes.iter().for_each(|&op| heap.pass(op));
            heap.fresh = None;
        }
        Some(heap)
    }

    fn block(&mut self, block: BlockId) {
        let mut heap = self.heap_before(block).unwrap_or_default();
        if let [only] = *self.order.predecessors(block)
            && let End::Branch(condition, [taken, _]) = self.graph[only].end
        {
            self.learn(condition, taken == block, block);
        }
        self.phis
            .extend(self.graph[block].phis.iter().enumerate().map(|(index, &phi)| (phi, (block, index))));
        let mut body = std::mem::take(&mut self.graph[block].body);
        body.retain(|&value| self.instruction(block, value, &mut heap));
        self.graph[block].body = body;
        self.heaps[block.0 as usize] = Some(heap);

        self.graph[block].end.for_each_use_mut(|value| *value = self.replacements.resolve(*value));
        if let End::Branch(condition, blocks) = self.graph[block].end {
            let (condition, is_plain) = self.unnegated(condition, true);
            let blocks = if is_plain { blocks } else { [blocks[1], blocks[0]] };
            self.graph[block].end = match self.truth(condition) {
                Some(truth) => End::Jump(blocks[usize::from(!truth)], Vec::new()),
                None => End::Branch(condition, blocks),
            };
        }
    }
}

pub(super) fn simplify(graph: &mut Graph) -> Replacements {
    let order = Order::of(graph);
    let mut children = vec![Vec::new(); order.blocks.len()];
    order.dominators().into_iter().enumerate().skip(1).for_each(|(rank, parent)| children[parent].push(rank));
    let changes = |cycle: &Loop| {
        let ops = cycle.body(graph).map(|value| graph[value].op);
        (cycle.header(), ops.filter(|op| op.changes_memory()).collect())
    };
    let mut simplifier = Simplifier {
        loop_changes: Loop::all(&order).iter().map(changes).collect(),
        heaps: vec![None; graph.blocks.len()],
        shaped: FxHashMap::default(),
        on_path: vec![false; graph.blocks.len()],
        graph,
        order,
        replacements: Replacements::default(),
        computed: FxHashMap::default(),
        truths: FxHashMap::default(),
        bounded: FxHashMap::default(),
        increments: FxHashSet::default(),
        lower_checks: Vec::new(),
        phis: FxHashMap::default(),
    };
    // A block comes up as it is entered, and again as it is left.
    let mut work = vec![(0, true)];
    while let Some((rank, is_entered)) = work.pop() {
        let block = simplifier.order.blocks[rank];
        simplifier.on_path[block.0 as usize] = is_entered;
        if is_entered {
            simplifier.block(block);
            work.push((rank, false));
            work.extend(children[rank].iter().rev().map(|&child| (child, true)));
        }
    }
    // Only now is every loop's increment known.
    for (block, guard, index) in std::mem::take(&mut simplifier.lower_checks) {
        if simplifier.is_natural(index, &mut Vec::new()) {
            simplifier.graph[block].body.retain(|&value| value != guard);
        }
    }
    simplifier.replacements
}
