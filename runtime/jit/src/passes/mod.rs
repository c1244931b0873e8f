//! Optimisations that need to know about the heap. Arithmetic is left to Cranelift.

mod clean;
mod escape;
mod simplify;

use crate::{Graph, Optimizations, Value};

/// How many levels of objects within objects are eliminated.
const ESCAPE_ROUNDS: usize = 3;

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

/// Optimises a graph, and returns how many allocations it has lost.
pub(crate) fn optimize(graph: &mut Graph, optimizations: Optimizations) -> usize {
    let simplify = |graph: &mut Graph| {
        let replacements = simplify::simplify(graph);
        clean::clean(graph, replacements);
    };
    clean::clean(graph, Replacements::default());
    simplify(graph);
    let mut eliminated = 0;
    for _ in 0..ESCAPE_ROUNDS {
        let Some((count, replacements)) = escape::eliminate(graph, optimizations) else { break };
        eliminated += count;
        clean::clean(graph, replacements);
        simplify(graph);
    }
    eliminated
}
