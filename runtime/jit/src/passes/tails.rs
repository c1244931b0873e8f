//! Tail duplication. Inlining merges paths that know more apart: a method returns a constant on one and its caller tests
//! the result, or it returns a new object on one and its caller only reads that. Such a path gets its own copy of the code
//! after the merge. What that gains is found first, by simulation, as in Leopoldseder et al., "Dominance-Based Duplication
//! Simulation" (CGO 2018).

use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::Copies;
use crate::loops::cold_blocks;
use crate::order::Order;
use crate::{Access, Binary, BlockId, End, Graph, Op, Place, Value};

/// The most instructions that are copied to decide a branch, and to keep an object from a merge.
const MOST_FOR_BRANCH: usize = 12;
const MOST_FOR_OBJECT: usize = 48;

/// How a value is used.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: usize,
    /// Whether one of them would keep escape analysis from removing an object.
    escapes: bool,
}

struct Duplicator<'g> {
    graph: &'g mut Graph,
    /// For each block that there was at the start, whether it starts a loop.
    is_header: Vec<bool>,
    uses: Vec<Uses>,
}

/// Blocks that follow one another.
struct Tail {
    blocks: Vec<BlockId>,
    /// How many instructions of the last one belong to it, unless all of that does.
    last_length: Option<usize>,
}

/// What is known along one path beyond a merge.
#[derive(Default)]
struct Simulation {
    simpler: FxHashMap<Value, Value>,
    /// The phis that are a new object on this path, and how many of their uses are yet to come.
    objects: Vec<Value>,
    awaited: usize,
}

impl Simulation {
    fn get(&self, value: Value) -> Value {
        self.simpler.get(&value).copied().unwrap_or(value)
    }

    fn meet(&mut self, used: impl Iterator<Item = Value>) {
        self.awaited = self.awaited.saturating_sub(used.filter(|used| self.objects.contains(used)).count());
    }
}

fn uses(graph: &Graph, order: &Order, is_header: &[bool]) -> Vec<Uses> {
    let mut uses = vec![Uses::default(); graph.size()];
    for block in order.blocks.iter().map(|&block| &graph[block]) {
        for node in block.body.iter().map(|&value| &graph[value]) {
            let is_harmless = match node.op {
                Op::Load(Access { place, .. }) | Op::Store { access: Access { place, .. }, .. } => {
                    matches!(place, Place::Fixed(_))
                }
                Op::Binary(Binary::Equal) => graph[node.inputs[1]].op.floats(),
                op => matches!(op, Op::Shape | Op::Length | Op::Lock | Op::Unlock | Op::KeepAlive),
            };
            node.inputs
                .iter()
                .skip(is_harmless.into())
                .for_each(|input| uses[input.0 as usize].escapes = true);
            node.uses().for_each(|used| uses[used.0 as usize].count += 1);
        }
        let escapes = match block.end {
            End::Jump(target, _) => is_header[target.0 as usize],
            End::Return(_) => true,
            _ => false,
        };
        for used in block.end.uses() {
            uses[used.0 as usize].count += 1;
            uses[used.0 as usize].escapes |= escapes;
        }
    }
    uses
}

impl Duplicator<'_> {
    fn uses(&self, value: Value) -> Uses {
        self.uses.get(value.0 as usize).copied().unwrap_or(Uses { count: 0, escapes: true })
    }

    /// Whether a block was there at the start, and starts no loop.
    fn is_plain(&self, block: BlockId) -> bool {
        self.is_header.get(block.0 as usize) == Some(&false)
    }

    /// Follows the jump that ends `from`. Returns its target, unless no copy of that could gain anything.
    fn enter(&self, from: BlockId, known: &mut Simulation) -> Option<BlockId> {
        let End::Jump(block, ref passed) = self.graph[from].end else { return None };
        known.meet(passed.iter().copied());
        for (&phi, &value) in self.graph[block].phis.iter().zip(passed) {
            let value = known.get(value);
            known.simpler.insert(phi, value);
            if matches!(self.graph[value].op, Op::New(..) | Op::Box(..))
                && !(self.uses(value).escapes || self.uses(phi).escapes)
            {
                known.objects.push(phi);
                known.awaited += self.uses(phi).count;
            }
        }
        self.is_plain(block).then_some(block)
    }

    /// The blocks after `from` of which its path should have a copy.
    fn tail(&mut self, mut from: BlockId) -> Option<Tail> {
        let (mut known, mut tail, mut size) = (Simulation::default(), Vec::new(), 0);
        loop {
            let block = self.enter(from, &mut known)?;
            tail.push(block);
            let most = if known.objects.is_empty() { MOST_FOR_BRANCH } else { MOST_FOR_OBJECT };
            for index in 0..self.graph[block].body.len() {
                let value = self.graph[block].body[index];
                let (op, result) = (self.graph[value].op, self.graph[value].result);
                size += 1;
                // A loop keeps its one way in, and its one counter.
                if size > most || matches!(op, Op::Poll | Op::LoopEntry) {
                    return None;
                }
                let inputs: Vec<_> = self.graph[value].inputs.iter().map(|&input| known.get(input)).collect();
                known.simpler.extend(self.graph.fold(op, result, &inputs).map(|simpler| (value, simpler)));
                known.meet(self.graph[value].uses());
                if !known.objects.is_empty() && known.awaited == 0 {
                    return Some(Tail { blocks: tail, last_length: Some(index + 1) });
                }
            }
            match self.graph[block].end {
                End::Branch(condition, _) => {
                    let is_decided = self.graph.constant_of(known.get(condition)).is_some();
                    let gains = is_decided || !known.objects.is_empty();
                    return gains.then_some(Tail { blocks: tail, last_length: None });
                }
                End::Jump(..) => from = block,
                _ => return (!known.objects.is_empty()).then_some(Tail { blocks: tail, last_length: None }),
            }
        }
    }
}

/// Gives some paths their own tails, until the graph has `most` instructions. Returns whether there were any.
pub(super) fn duplicate_tails(graph: &mut Graph, most: usize) -> bool {
    let order = Order::of(graph);
    let (cold, mut is_header) = (cold_blocks(graph, &order), vec![false; graph.blocks.len()]);
    order.blocks.iter().for_each(|&block| is_header[block.0 as usize] = order.is_header(block));
    let mut duplicator = Duplicator { uses: uses(graph, &order, &is_header), graph, is_header };
    let (mut copies, mut copied) = (Copies::default(), FxHashSet::default());
    for &merge in order.blocks.iter().filter(|&&block| order.predecessors(block).len() > 1) {
        for &from in order.predecessors(merge).iter().filter(|from| !cold[from.0 as usize]) {
            if duplicator.graph[merge].phis.is_empty() || duplicator.graph.size() >= most {
                break;
            }
            let Some(Tail { blocks, last_length }) = duplicator.tail(from) else { continue };
            let (graph, last) = (&mut *duplicator.graph, blocks[blocks.len() - 1]);
            // The versions of a block's values are known by that block, so it stays whole once it has a copy.
            if let Some(length) = last_length.filter(|_| !copied.contains(&last)) {
                graph.split(last, length);
            }
            let first = copies.blocks(graph, &blocks)[0];
            graph[from].end.successors_mut()[0] = first;
            copied.extend(blocks);
        }
    }
    copies.repair(graph)
}
