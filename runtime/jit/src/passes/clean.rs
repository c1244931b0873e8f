//! Removes phis that choose nothing, and instructions that nothing needs.

use super::Replacements;
use crate::order::Order;
use crate::{BlockId, End, Graph, Op, Value};

/// What each jump into `block` passes to its phi at `index`.
pub(super) fn phi_inputs<'a>(
    graph: &'a Graph,
    order: &'a Order,
    block: BlockId,
    index: usize,
) -> impl Iterator<Item = Value> + 'a {
    order.predecessors(block).iter().map(move |&from| graph[from].end.passed()[index])
}

fn replace_trivial_phis(graph: &Graph, order: &Order, replacements: &mut Replacements) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order.blocks {
            for (index, &phi) in graph[block].phis.iter().enumerate() {
                let inputs = phi_inputs(graph, order, block, index).map(|input| replacements.resolve(input));
                let mut others = inputs.filter(|&input| input != phi);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                drop(others);
                if let Some(only) = only.filter(|_| replacements.resolve(phi) == phi) {
                    replacements.replace(phi, only);
                    changed = true;
                }
            }
        }
    }
}

/// Which values an effect or a result depends on.
fn needed(graph: &Graph, order: &Order) -> Vec<bool> {
    let (mut work, mut phis) = (Vec::new(), rustc_hash::FxHashMap::default());
    for &block in &order.blocks {
        let has_effect = |value: &&Value| match graph[**value].op {
            op @ Op::Load(access) => access.volatile || op.is_raw_access(),
            op => !op.is_pure() && !matches!(op, Op::Parameter(_)),
        };
        work.extend(graph[block].body.iter().filter(has_effect));
        phis.extend(graph[block].phis.iter().enumerate().map(|(index, &phi)| (phi, (block, index))));
        if !matches!(graph[block].end, End::Jump(..)) {
            work.extend(graph[block].end.uses());
        }
    }
    let mut needed = vec![false; graph.size()];
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut needed[value.0 as usize], true) {
            work.extend(graph[value].uses());
            if let Some(&(block, index)) = phis.get(&value) {
                work.extend(phi_inputs(graph, order, block, index));
            }
        }
    }
    needed
}

pub(super) fn clean(graph: &mut Graph, mut replacements: Replacements) {
    let order = Order::of(graph);
    replace_trivial_phis(graph, &order, &mut replacements);
    let resolve = |value: &mut Value| *value = replacements.resolve(*value);
    for &block in &order.blocks {
        for index in 0..graph[block].body.len() {
            let value = graph[block].body[index];
            graph[value].uses_mut().for_each(resolve);
        }
        graph[block].end.for_each_use_mut(resolve);
    }

    let needed = needed(graph, &order);
    let is_needed = |value: &Value| needed[value.0 as usize];
    for &block in &order.blocks {
        let phis = graph[block].phis.clone();
        for &from in order.predecessors(block) {
            if let End::Jump(_, values) = &mut graph[from].end {
                let mut phis = phis.iter();
                values.retain(|_| phis.next().is_some_and(is_needed));
            }
        }
        graph[block].phis.retain(is_needed);
        graph[block].body.retain(is_needed);
    }
}
