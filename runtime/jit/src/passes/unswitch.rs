//! Loop unswitching: a loop with a branch that goes the same way in every turn gets a copy for each way.

use super::copies::Copies;
use super::induction::Region;
use crate::loops::{Loop, cold_blocks};
use crate::order::Order;
use crate::{End, Graph, Op, Type};

/// The most instructions in a loop that is worth a copy.
const MOST_INSTRUCTIONS: usize = 160;

/// Returns whether any loop has been copied. The branches in the loops are left to `simplify`.
pub(super) fn unswitch(graph: &mut Graph) -> bool {
    let order = Order::of(graph);
    let (cold, mut copies) = (cold_blocks(graph, &order), Copies::default());
    let loops = Loop::all(&order);
    let chosen = loops.iter().filter(|cycle| cycle.is_innermost(&order) && !cold[cycle.header().0 as usize]);
    let chosen: Vec<_> = chosen
        .filter(|cycle| cycle.body(graph).count() <= MOST_INSTRUCTIONS && cycle.is_long(graph))
        .filter_map(|cycle| {
            let region = Region::of(graph, cycle)?;
            let mut usual = cycle.blocks.iter().filter(|block| !cold[block.0 as usize]);
            let condition = usual.find_map(|&block| match graph[block].end {
                End::Branch(condition, _) if region.exit_test(graph, block).is_none() => {
                    Some(condition).filter(|&condition| region.is_outside(condition))
                }
                _ => None,
            })?;
            Some((cycle, region.preheader, region.entry(graph), condition))
        })
        .collect();
    for (cycle, preheader, state, condition) in chosen {
        let headers = [cycle.header(), copies.blocks(graph, &cycle.blocks)[0]];
        let ways = headers.map(|header| {
            let way = graph.new_block();
            graph[way].end = End::Jump(header, graph[preheader].end.passed().to_vec());
            if state.is_some() {
                graph.add(way, Op::LoopEntry, Type::Void, &[], state.clone());
            }
            way
        });
        graph[preheader].end = End::Branch(condition, ways);
    }
    copies.repair(graph)
}
