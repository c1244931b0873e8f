//! Where references are while the collector may move them.
//!
//! One that outlives a usual call *resides* in a register of the frame: it is stored once and loaded at each use.
//! Any other stays in the processor, and is saved only around a rare call, and on the slow path of a poll, allocation or lock.
//!
//! ```text
//! | parameters | residents | scratch for slow paths and deoptimisations | the next call's arguments |
//! ```

use rustc_hash::FxHashMap;

use super::sections::Sections;
use crate::loops::cold_blocks;
use crate::order::Order;
use crate::{End, Graph, Op, Type, Value};

/// A sorted set. Few references are live at once.
type Live = Vec<Value>;

pub(super) struct Plan {
    /// The references that each safepoint must keep.
    pub(super) live: FxHashMap<Value, Live>,
    pub(super) residents: FxHashMap<Value, u32>,
    pub(super) scratch: u32,
    pub(super) arguments: u32,
    /// The size of the frame.
    pub(super) registers: u32,
    pub(super) has_calls: bool,
    pub(super) sections: Sections,
    /// Whether each block seldom runs.
    pub(super) cold: Vec<bool>,
}

fn liveness(graph: &Graph, order: &Order) -> FxHashMap<Value, Live> {
    let add = |live: &mut Live, value: Value| {
        if graph[value].result == Type::Ref
            && !graph[value].op.floats()
            && let Err(at) = live.binary_search(&value)
        {
            live.insert(at, value);
        }
    };
    let remove = |live: &mut Live, value: Value| _ = live.binary_search(&value).map(|at| live.remove(at));
    let (mut entries, mut safepoints) = (vec![Live::new(); graph.blocks.len()], FxHashMap::default());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order.blocks.iter().rev() {
            let (mut live, end) = (Live::new(), &graph[block].end);
            let onward = end.successors().iter().flat_map(|next| &entries[next.0 as usize]).copied();
            onward.chain(end.uses()).for_each(|value| add(&mut live, value));
            for &value in graph[block].body.iter().rev() {
                let node = &graph[value];
                remove(&mut live, value);
                node.state.iter().flat_map(|state| state.values()).for_each(|value| add(&mut live, value));
                if node.op.is_safepoint() {
                    safepoints.insert(value, live.clone());
                }
                node.inputs.iter().for_each(|&input| add(&mut live, input));
            }
            graph[block].phis.iter().for_each(|&phi| remove(&mut live, phi));
            changed |= order.is_header(block) && entries[block.0 as usize] != live;
            entries[block.0 as usize] = live;
        }
    }
    safepoints
}

impl Plan {
    pub(super) fn of(graph: &Graph, order: &Order) -> Self {
        let (live, cold) = (liveness(graph, order), cold_blocks(graph, order));
        let (mut residents, mut next) = (FxHashMap::default(), graph.parameter_registers as u32);
        let (mut scratch, mut arguments, mut has_calls) = (0, 0, false);
        for &block in &order.blocks {
            if let end @ End::Deoptimize(_) = &graph[block].end {
                scratch = scratch.max(end.uses().count());
            }
            for &value in &graph[block].body {
                let (node, kept) = (&graph[value], live.get(&value).map_or(&[][..], Vec::as_slice));
                scratch = scratch.max(node.state.as_ref().map_or(0, |state| state.values().count()));
                if !matches!(node.op, Op::Call { .. }) {
                    scratch = scratch.max(kept.len());
                    continue;
                }
                has_calls = true;
                arguments = arguments
                    .max(node.inputs[1..].iter().map(|&input| graph[input].result.registers()).sum());
                if cold[block.0 as usize] {
                    scratch = scratch.max(kept.len());
                    continue;
                }
                for &reference in kept {
                    residents.entry(reference).or_insert_with(|| match graph[reference].op {
                        Op::Parameter(register) => register.into(),
                        _ => {
                            next += 1;
                            next - 1
                        }
                    });
                }
            }
        }
        let first_argument = next + scratch as u32;
        Self {
            live,
            residents,
            scratch: next,
            arguments: first_argument,
            registers: first_argument + arguments as u32,
            has_calls,
            cold,
            sections: Sections::of(graph, order),
        }
    }
}
