//! Optimisations that need to know about the heap, guards or loops. Arithmetic is left to Cranelift.

mod clean;
mod copies;
mod escape;
mod hoist;
mod induction;
mod memory;
mod select;
mod share;
mod simplify;
mod tails;
mod unroll;
mod unswitch;
mod vectorize;

use crate::{Gains, Graph, Level, Op, Optimizations, Value};

/// How many levels of objects within objects are eliminated.
const ESCAPE_ROUNDS: usize = 3;
/// How many merges in a row a path can be kept from.
const TAIL_ROUNDS: usize = 8;
/// Tails stop being copied once they have added this many instructions.
const MOST_IN_TAILS: usize = 400;
/// How many of a loop's branches are moved out of it.
const UNSWITCH_ROUNDS: usize = 2;

/// Values that stand for others, until [`clean`](clean::clean) rewrites their uses.
#[derive(Default)]
struct Replacements(rustc_hash::FxHashMap<Value, Value>);

impl Replacements {
    fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
            value = next;
        }
        value
    }

    fn replace(&mut self, value: Value, by: Value) {
        self.0.insert(value, by);
    }
}

fn simplify(graph: &mut Graph) {
    let replacements = simplify::simplify(graph);
    clean::clean(graph, replacements);
}

/// Runs a pass that changes the flow of control, and then makes use of what it has changed. Returns whether there was any.
fn reshape(graph: &mut Graph, pass: impl FnOnce(&mut Graph) -> bool) -> bool {
    let has_changed = pass(graph);
    if has_changed {
        clean::clean(graph, Replacements::default());
        simplify(graph);
    }
    has_changed
}

/// Returns how many loops have gained vectors.
fn optimize_loops(graph: &mut Graph, optimizations: Optimizations) -> usize {
    hoist::hoist(graph);
    for _ in 0..UNSWITCH_ROUNDS {
        if !reshape(graph, unswitch::unswitch) {
            break;
        }
        hoist::hoist(graph);
    }
    for block in &mut graph.blocks {
        block.body.retain(|value| graph.nodes[value.0 as usize].op != Op::LoopEntry);
    }
    simplify(graph);
    let vectorized = if optimizations.vectorize { vectorize::vectorize(graph) } else { Vec::new() };
    reshape(graph, |graph| unroll::unroll(graph, &vectorized));
    vectorized.len()
}

fn optimize_fully(graph: &mut Graph, optimizations: Optimizations) -> Gains {
    let (mut gains, most) = (Gains::default(), graph.size() + MOST_IN_TAILS);
    reshape(graph, select::select);
    for _ in 0..TAIL_ROUNDS {
        if !reshape(graph, |graph| tails::duplicate_tails(graph, most)) {
            break;
        }
    }
    for _ in 0..ESCAPE_ROUNDS {
        let Some((count, replacements)) = escape::eliminate(graph, optimizations) else { break };
        gains.eliminated_allocations += count;
        clean::clean(graph, replacements);
        simplify(graph);
    }
    if graph.nodes.iter().any(|node| matches!(node.op, Op::Poll | Op::LoopEntry)) {
        gains.vectorized_loops = optimize_loops(graph, optimizations);
    }
    gains
}

pub(crate) fn optimize(graph: &mut Graph, level: Level, optimizations: Optimizations) -> Gains {
    clean::clean(graph, Replacements::default());
    simplify(graph);
    let gains = if level == Level::Full { optimize_fully(graph, optimizations) } else { Gains::default() };
    share::share_states(graph);
    clean::clean(graph, Replacements::default());
    gains
}
