//! Copies of blocks, and the repair of static single assignment after them.
//!
//! A pass copies blocks and leads jumps to the copies, with no care for who uses their values. The repair then gives each
//! use the version that reaches it, with phis where versions meet (Braun et al., "Simple and Efficient Construction of
//! Static Single Assignment Form", CC 2013).

use rustc_hash::FxHashMap;

use crate::order::Order;
use crate::{Block, BlockId, End, Graph, Value};

/// A value's versions, each with the block that defines it. The first is the value itself.
type Versions = Vec<(BlockId, Value)>;

/// The copies that have been made since the last repair. None of them may be copied itself.
#[derive(Default)]
pub(super) struct Copies(FxHashMap<Value, Versions>);

impl Copies {
    fn block(&mut self, graph: &mut Graph, original: BlockId) -> BlockId {
        let (copy, mut renamed) = (graph.new_block(), FxHashMap::default());
        let Block { mut phis, mut body, is_rare, mut end } = graph[original].clone();
        for value in phis.iter_mut().chain(&mut body) {
            let mut node = graph[*value].clone();
            node.uses_mut().for_each(|used| *used = *renamed.get(used).unwrap_or(used));
            let new = graph.push(node);
            self.0.entry(*value).or_insert_with(|| vec![(original, *value)]).push((copy, new));
            renamed.insert(std::mem::replace(value, new), new);
        }
        end.for_each_use_mut(|used| *used = *renamed.get(used).unwrap_or(used));
        graph[copy] = Block { phis, body, is_rare, end };
        copy
    }

    /// Copies `blocks`, and returns the copies in the same order. An edge between two of them is copied too.
    pub(super) fn blocks(&mut self, graph: &mut Graph, blocks: &[BlockId]) -> Vec<BlockId> {
        let copies: Vec<_> = blocks.iter().map(|&block| self.block(graph, block)).collect();
        for &copy in &copies {
            for next in graph[copy].end.successors_mut() {
                *next = blocks.iter().position(|block| block == next).map_or(*next, |index| copies[index]);
            }
        }
        copies
    }

    /// Returns whether anything has been copied. Many of the new phis are trivial, and are left to `clean`.
    pub(super) fn repair(self, graph: &mut Graph) -> bool {
        if self.0.is_empty() {
            return false;
        }
        split_edges(graph);
        let mut repair = Repair { order: Order::of(graph), versions: self.0, entering: FxHashMap::default() };
        for block in repair.order.blocks.clone() {
            let body = graph[block].body.clone();
            let used = body.iter().flat_map(|&value| graph[value].uses()).chain(graph[block].end.uses());
            let used: Vec<_> = used.filter(|used| repair.versions.contains_key(used)).collect();
            if used.is_empty() {
                continue;
            }
            let reaching: FxHashMap<_, _> =
                used.into_iter().map(|used| (used, repair.within(graph, used, block))).collect();
            let rename = |used: &mut Value| *used = *reaching.get(used).unwrap_or(used);
            body.into_iter().for_each(|value| graph[value].uses_mut().for_each(rename));
            graph[block].end.for_each_use_mut(rename);
        }
        true
    }
}

/// Restores the rule that only jumps lead to a merge.
fn split_edges(graph: &mut Graph) {
    let order = Order::of(graph);
    for &block in &order.blocks {
        if matches!(graph[block].end, End::Jump(..)) {
            continue;
        }
        for (index, next) in graph[block].end.successors().to_vec().into_iter().enumerate() {
            if order.predecessors(next).len() > 1 {
                let edge = graph.new_block();
                graph[edge].is_rare = graph[next].is_rare;
                graph[edge].end = End::Jump(next, Vec::new());
                graph[block].end.successors_mut()[index] = edge;
            }
        }
    }
}

struct Repair {
    order: Order,
    versions: FxHashMap<Value, Versions>,
    /// The version of a value at the start of a block.
    entering: FxHashMap<(Value, BlockId), Value>,
}

impl Repair {
    /// The version of `value` that a block defines, or else the one that reaches it.
    fn within(&mut self, graph: &mut Graph, value: Value, mut block: BlockId) -> Value {
        loop {
            if let Some(&(_, version)) = self.versions[&value].iter().find(|version| version.0 == block) {
                return version;
            }
            match *self.order.predecessors(block) {
                [only] => block = only,
                _ => return self.merged(graph, value, block),
            }
        }
    }

    fn merged(&mut self, graph: &mut Graph, value: Value, merge: BlockId) -> Value {
        if let Some(&phi) = self.entering.get(&(value, merge)) {
            return phi;
        }
        let (phi, from) =
            (graph.add_phi(merge, graph[value].result), self.order.predecessors(merge).to_vec());
        assert!(!from.is_empty(), "every path to a use passes a definition");
        self.entering.insert((value, merge), phi);
        for from in from {
            let version = self.within(graph, value, from);
            graph[from].end.passed_mut().push(version);
        }
        phi
    }
}
