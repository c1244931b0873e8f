//! Unrolling of small loops. Each copy keeps its tests, and only the last polls and jumps back.

use super::copies::Copies;
use crate::loops::{Loop, cold_blocks};
use crate::order::Order;
use crate::{BlockId, Graph, Op, Type};

/// The most instructions in all the copies of a loop, and the most copies.
const MOST_INSTRUCTIONS: usize = 64;
const MOST_COPIES: usize = 4;

/// Whether a loop does something beside which the cost of a turn does not matter, or has vectors and so is unrolled already.
fn spoils_unrolling(graph: &Graph, cycle: &Loop) -> bool {
    cycle.body(graph).map(|value| &graph[value]).any(|node| {
        matches!(node.op, Op::Helper(..) | Op::CompareExchange(_))
            || node.op.is_safepoint() && node.op != Op::Poll
            || matches!(node.result, Type::Vector(_))
    })
}

/// Leads the jumps among `blocks` that go to the first of them to `next` instead.
fn lead_on(graph: &mut Graph, blocks: &[BlockId], next: BlockId) {
    for &block in blocks {
        let successors = graph[block].end.successors_mut().iter_mut();
        successors.filter(|successor| **successor == blocks[0]).for_each(|successor| *successor = next);
    }
}

/// Unrolls the loops but those whose header is in `spared`. Returns whether there were any.
pub(super) fn unroll(graph: &mut Graph, spared: &[BlockId]) -> bool {
    let order = Order::of(graph);
    let (cold, mut copies) = (cold_blocks(graph, &order), Copies::default());
    for cycle in Loop::all(&order) {
        let (header, count) = (cycle.header(), MOST_INSTRUCTIONS / cycle.body(graph).count().max(1));
        if count < 2
            || cold[header.0 as usize]
            || spared.contains(&header)
            || !(cycle.is_innermost(&order) && cycle.is_long(graph))
            || spoils_unrolling(graph, &cycle)
        {
            continue;
        }
        let mut turns = vec![cycle.blocks.clone()];
        turns.extend((1..count.min(MOST_COPIES)).map(|_| copies.blocks(graph, &cycle.blocks)));
        for (index, turn) in turns.iter().enumerate() {
            lead_on(graph, turn, turns[(index + 1) % turns.len()][0]);
        }
        for block in turns[..turns.len() - 1].concat() {
            let Graph { blocks, nodes, .. } = graph;
            blocks[block.0 as usize].body.retain(|value| nodes[value.0 as usize].op != Op::Poll);
        }
    }
    copies.repair(graph)
}
