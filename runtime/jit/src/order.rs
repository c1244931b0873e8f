//! The order of a graph's blocks, and which dominate which.

use crate::{BlockId, Graph};

/// The nodes that `entry` leads to, in reverse postorder: each before its successors, but for back edges.
pub fn reverse_postorder<S: Iterator<Item = usize>>(
    count: usize,
    entry: usize,
    successors: impl Fn(usize) -> S,
) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; count], Vec::new());
    let mut path = vec![(entry, successors(entry))];
    seen[entry] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&next| !std::mem::replace(&mut seen[next], true)) {
            Some(next) => path.push((next, successors(next))),
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

pub(crate) struct Order {
    /// The reachable blocks, in reverse postorder.
    pub(crate) blocks: Vec<BlockId>,
    /// Each block's position in `blocks`.
    ranks: Vec<usize>,
    predecessors: Vec<Vec<BlockId>>,
}

impl Order {
    pub(crate) fn of(graph: &Graph) -> Self {
        let successors =
            |block: usize| graph.blocks[block].end.successors().iter().rev().map(|next| next.0 as usize);
        let blocks: Vec<_> = reverse_postorder(graph.blocks.len(), 0, successors)
            .into_iter()
            .map(|block| BlockId(block as u32))
            .collect();
        let (mut ranks, mut predecessors) =
            (vec![usize::MAX; graph.blocks.len()], vec![Vec::new(); graph.blocks.len()]);
        for (rank, &block) in blocks.iter().enumerate() {
            ranks[block.0 as usize] = rank;
            graph[block].end.successors().iter().for_each(|next| predecessors[next.0 as usize].push(block));
        }
        Self { blocks, ranks, predecessors }
    }

    pub(crate) fn rank(&self, block: BlockId) -> usize {
        self.ranks[block.0 as usize]
    }

    /// Whether an edge closes a cycle.
    pub(crate) fn goes_back(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(from) >= self.rank(to)
    }

    /// Whether an edge that closes a cycle leads to a block.
    pub(crate) fn is_header(&self, block: BlockId) -> bool {
        self.predecessors(block).iter().any(|&from| self.goes_back(from, block))
    }

    /// The rank of the nearest block that dominates two, given [`dominators`](Self::dominators).
    pub(crate) fn meet(parents: &[usize], mut a: usize, mut b: usize) -> usize {
        while a != b {
            if a > b { a = parents[a] } else { b = parents[b] }
        }
        a
    }

    /// In order of rank.
    pub(crate) fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.0 as usize]
    }

    /// For each rank, the rank of the block's immediate dominator (Cooper, Harvey and Kennedy's iteration).
    pub(crate) fn dominators(&self) -> Vec<usize> {
        let mut parents = vec![usize::MAX; self.blocks.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (rank, &block) in self.blocks.iter().enumerate().skip(1) {
                let known = self
                    .predecessors(block)
                    .iter()
                    .map(|&from| self.rank(from))
                    .filter(|&from| parents[from] != usize::MAX);
                let common = known.reduce(|a, b| Self::meet(&parents, a, b));
                let common = common.expect("a reachable block has an earlier predecessor");
                changed |= std::mem::replace(&mut parents[rank], common) != common;
            }
        }
        parents
    }
}
