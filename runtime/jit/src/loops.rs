//! The natural loops of a graph.

use rustc_hash::FxHashSet;

use crate::order::Order;
use crate::{BlockId, End, Graph, Value};

pub(crate) struct Loop {
    /// In order of rank, so the header is first.
    pub(crate) blocks: Vec<BlockId>,
    /// The blocks that every complete turn runs, in order.
    pub(crate) spine: Vec<BlockId>,
    /// The blocks that jump back to the header.
    pub(crate) latches: Vec<BlockId>,
    /// The one block that leads in from outside, if there is only one.
    pub(crate) preheader: Option<BlockId>,
}

impl Loop {
    /// Each loop comes before those around it. A cycle with two entries is no loop.
    pub(crate) fn all(order: &Order) -> Vec<Self> {
        let headers: Vec<_> = order.blocks.iter().rev().copied().filter(|&it| order.is_header(it)).collect();
        if headers.is_empty() {
            return Vec::new();
        }
        let dominators = order.dominators();
        headers.into_iter().filter_map(|header| Self::at(order, &dominators, header)).collect()
    }

    fn at(order: &Order, dominators: &[usize], header: BlockId) -> Option<Self> {
        let (latches, entries): (Vec<_>, Vec<_>) =
            order.predecessors(header).iter().partition(|&&from| order.goes_back(from, header));
        let (mut inside, mut work) = (FxHashSet::from_iter([header]), latches.clone());
        while let Some(block) = work.pop() {
            if order.rank(block) < order.rank(header) {
                return None;
            }
            if inside.insert(block) {
                work.extend(order.predecessors(block));
            }
        }
        let mut blocks = Vec::from_iter(inside);
        blocks.sort_unstable_by_key(|&block| order.rank(block));
        let last =
            latches.iter().map(|&latch| order.rank(latch)).reduce(|a, b| Order::meet(dominators, a, b))?;
        let upwards =
            std::iter::successors(Some(last), |&rank| (rank != order.rank(header)).then(|| dominators[rank]));
        let mut spine: Vec<_> = upwards.map(|rank| order.blocks[rank]).collect();
        spine.reverse();
        let preheader = if let [only] = entries[..] { Some(only) } else { None };
        Some(Self { blocks, spine, latches, preheader })
    }

    pub(crate) fn header(&self) -> BlockId {
        self.blocks[0]
    }

    pub(crate) fn is_innermost(&self, order: &Order) -> bool {
        !self.blocks[1..].iter().any(|&block| order.is_header(block))
    }

    /// Whether it seldom ends, and so makes many turns.
    pub(crate) fn is_long(&self, graph: &Graph) -> bool {
        let onward = self.spine.iter().flat_map(|&block| graph[block].end.successors());
        onward.filter(|next| !self.blocks.contains(next)).all(|&exit| graph[exit].is_rare)
    }

    /// The instructions of its blocks, in order.
    pub(crate) fn body<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| &graph[block].body).copied()
    }

    /// The values that it defines.
    pub(crate) fn values(&self, graph: &Graph) -> FxHashSet<Value> {
        self.blocks.iter().flat_map(|&block| &graph[block].phis).copied().chain(self.body(graph)).collect()
    }
}

/// Whether each block seldom runs.
pub(crate) fn cold_blocks(graph: &Graph, order: &Order) -> Vec<bool> {
    let (mut cold, mut depths) = (vec![false; graph.blocks.len()], vec![0; graph.blocks.len()]);
    Loop::all(order).iter().flat_map(|cycle| &cycle.blocks).for_each(|block| depths[block.0 as usize] += 1);
    for &block in &order.blocks[1..] {
        let mut from = order.predecessors(block).iter().filter(|&&from| !order.goes_back(from, block));
        // A long loop seldom ends, but always does.
        let is_rare_after = |from: usize| {
            let is_chosen = !matches!(graph.blocks[from].end, End::Jump(..));
            graph[block].is_rare && is_chosen && depths[from] == depths[block.0 as usize]
        };
        cold[block.0 as usize] = matches!(graph[block].end, End::Deoptimize(_) | End::Throw(_))
            || from.all(|from| cold[from.0 as usize] || is_rare_after(from.0 as usize));
    }
    cold
}
