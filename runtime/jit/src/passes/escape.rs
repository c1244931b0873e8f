//! Escape analysis, scalar replacement and lock elision.
//!
//! An object does not escape if it is only read, written and locked, at fixed offsets. Being in a
//! [`State`] does not count, because a deoptimisation can rebuild the object; so neither does escaping on a path
//! that has never run (Kotzmann and Mössenböck, "Escape Analysis in the Context of Dynamic Compilation and
//! Deoptimization", VEE 2005). Rebuilding can fail, though, so an object does escape where a state calls it
//! [essential](State::essential). An object that is stored only in an eliminated one is found in the next round.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Replacements;
use crate::order::Order;
use crate::{
    Access, BlockId, Cell, End, Graph, Op, Optimizations, Place, State, Type, Unary, Value, Virtual,
};

/// The longest array that is replaced by its elements.
const MAX_LENGTH: i64 = 32;

/// The objects that exist at one point, as far as they are followed.
type Objects = BTreeMap<Value, Virtual<Value>>;

/// The allocations that do not escape, each with the fields that are ever accessed set to zero.
fn candidates(graph: &mut Graph, order: &Order, locks: bool) -> Objects {
    let body: Vec<_> = order.blocks.iter().flat_map(|&block| &graph[block].body).copied().collect();
    let mut objects = Objects::new();
    for &value in &body {
        if let Op::Box(shape, _, offset) = graph[value].op {
            let boxed = graph[value].inputs[0];
            let fields = vec![(offset, Cell::Whole(graph[boxed].result), boxed)];
            objects.insert(value, Virtual { shape, length: None, fields, locks: 0, is_box: true });
        }
        let Op::New(shape, layout) = graph[value].op else { continue };
        // Only a reference object that the collector can find is cleared and enqueued. Its referent would
        // also be held strongly, as a field in every state.
        if layout.is_reference() {
            continue;
        }
        let length = match graph[value].inputs.first().map(|&length| graph.constant_of(length)) {
            None => None,
            Some(Some(length @ 0..=MAX_LENGTH)) => Some(length as u32),
            Some(_) => continue,
        };
        objects.insert(value, Virtual { shape, length, fields: Vec::new(), locks: 0, is_box: false });
    }
    for &value in &body {
        let (op, inputs) = (graph[value].op, graph[value].inputs.clone());
        let harmless = match (op, inputs.first().and_then(|first| objects.get_mut(first))) {
            // A box may be shared, and its value has been taken from it already.
            (_, Some(Virtual { is_box: true, .. })) => false,
            (Op::Load(access) | Op::Store { access, .. }, Some(object)) => match access {
                Access { place: Place::Fixed(offset), cell, .. } => {
                    match object.fields.iter().find(|field| field.0 == offset) {
                        Some(&(_, known, _)) => known == cell,
                        None => {
                            object.fields.push((offset, cell, graph.constant(cell.loaded(), 0)));
                            true
                        }
                    }
                }
                _ => false,
            },
            (Op::Lock | Op::Unlock, _) => locks,
            (op, _) => op == Op::KeepAlive,
        };
        inputs.iter().skip(harmless.into()).for_each(|input| _ = objects.remove(input));
    }
    for state in body.iter().filter_map(|&value| graph[value].state.as_ref()) {
        state.essential_values().for_each(|value| _ = objects.remove(&value));
    }
    for &block in &order.blocks {
        match &graph[block].end {
            End::Deoptimize(state) => state.essential_values().for_each(|value| _ = objects.remove(&value)),
            end => end.uses().for_each(|value| _ = objects.remove(&value)),
        }
    }
    objects
}

/// Drops the objects whose number of locks depends on the path, or goes below zero.
fn require_balanced_locks(graph: &Graph, order: &Order, objects: &mut Objects) {
    let mut entries: FxHashMap<BlockId, BTreeMap<Value, u32>> = FxHashMap::default();
    for &block in &order.blocks {
        let mut held = entries.entry(block).or_default().clone();
        for node in graph[block].body.iter().map(|&value| &graph[value]) {
            let Some(&object) = node.inputs.first().filter(|object| objects.contains_key(object)) else {
                continue;
            };
            match (node.op, held.get(&object)) {
                (Op::Lock, _) => *held.entry(object).or_default() += 1,
                (Op::Unlock, None) => _ = objects.remove(&object),
                (Op::Unlock, Some(1)) => _ = held.remove(&object),
                (Op::Unlock, Some(count)) => _ = held.insert(object, count - 1),
                _ => {}
            }
        }
        for &next in graph[block].end.successors() {
            let known = entries.entry(next).or_insert_with(|| held.clone());
            objects.retain(|object, _| known.get(object) == held.get(object));
        }
    }
}

/// Describes in `state` the objects that it refers to.
fn describe(state: &mut State, objects: &Objects, replacements: &Replacements) {
    state.values_mut().for_each(|value| *value = replacements.resolve(*value));
    let mentioned: Vec<_> = state.values().collect();
    for value in mentioned {
        if let Some(object) = objects.get(&value).filter(|_| state.object_index(value).is_none()) {
            state.objects.push((value, object.clone()));
        }
    }
}

struct Replacer<'g> {
    graph: &'g mut Graph,
    candidates: Objects,
    replacements: Replacements,
}

impl Replacer<'_> {
    /// Does to `objects` what an instruction would do to the heap, and leaves in `block` what is still needed.
    fn instruction(&mut self, block: BlockId, value: Value, objects: &mut Objects) {
        if let Some(new) = self.candidates.get(&value) {
            let mut new = new.clone();
            new.fields.iter_mut().for_each(|(.., field)| *field = self.replacements.resolve(*field));
            objects.insert(value, new);
            return;
        }
        let (op, inputs) = (self.graph[value].op, self.graph[value].inputs.clone());
        let Some(object) = inputs.first().and_then(|first| objects.get_mut(first)) else {
            if let Some(state) = &mut self.graph[value].state {
                describe(state, objects, &self.replacements);
            }
            self.graph[block].body.push(value);
            return;
        };
        let field = |access: Access| {
            let field = object.fields.iter().position(|&(offset, ..)| access.place == Place::Fixed(offset));
            field.expect("every field that is accessed was listed")
        };
        match op {
            Op::Load(access) => {
                let index = field(access);
                self.replacements.replace(value, object.fields[index].2);
            }
            Op::Store { access, .. } => {
                let (index, stored) = (field(access), self.replacements.resolve(inputs[1]));
                object.fields[index].2 = match access.cell {
                    Cell::Whole(_) => stored,
                    narrow => self.graph.add(
                        block,
                        Op::Unary(Unary::Narrow(narrow)),
                        narrow.loaded(),
                        &[stored],
                        None,
                    ),
                };
            }
            Op::Lock => object.locks += 1,
            Op::Unlock => object.locks -= 1,
            // The object would have kept alive all that it refers to.
            Op::KeepAlive => {
                for &(_, cell, field) in &object.fields {
                    if cell == Cell::Whole(Type::Ref) {
                        self.graph.add(block, Op::KeepAlive, Type::Void, &[field], None);
                    }
                }
            }
            _ => unreachable!("{op:?} lets an object escape"),
        }
    }
}

/// Replaces the objects that do not escape. Returns how many there were, unless there were none.
pub(super) fn eliminate(graph: &mut Graph, optimizations: Optimizations) -> Option<(usize, Replacements)> {
    let order = Order::of(graph);
    let mut candidates = candidates(graph, &order, optimizations.eliminate_locks);
    require_balanced_locks(graph, &order, &mut candidates);
    if !optimizations.eliminate_allocations {
        drop_locks(graph, &order, candidates);
        return None;
    }
    let count = Some(candidates.len()).filter(|&count| count != 0)?;

    // Where paths meet, every field of every object that exists on all of them gets a phi. Most are trivial.
    let dominators = order.dominators();
    let mut replacer = Replacer { graph, candidates, replacements: Replacements::default() };
    let (mut at_ends, mut merges): (Vec<Objects>, _) = (Vec::new(), Vec::new());
    for (rank, &block) in order.blocks.iter().enumerate() {
        let mut objects = at_ends.get(dominators[rank]).cloned().unwrap_or_default();
        if let [first, _, ..] = *order.predecessors(block) {
            for (value, object) in &mut objects {
                object.locks = at_ends[order.rank(first)][value].locks;
                object
                    .fields
                    .iter_mut()
                    .for_each(|(_, cell, field)| *field = replacer.graph.add_phi(block, cell.loaded()));
            }
            merges.push((block, objects.keys().copied().collect::<Vec<_>>()));
        }
        for value in std::mem::take(&mut replacer.graph[block].body) {
            replacer.instruction(block, value, &mut objects);
        }
        if let End::Deoptimize(state) = &mut replacer.graph[block].end {
            describe(state, &objects, &replacer.replacements);
        }
        at_ends.push(objects);
    }
    for (block, merged) in merges {
        for &from in order.predecessors(block) {
            replacer.graph[from].end.passed_mut().extend(
                merged
                    .iter()
                    .flat_map(|value| &at_ends[order.rank(from)][value].fields)
                    .map(|&(.., field)| field),
            );
        }
    }
    Some((count, replacer.replacements))
}

/// Drops the locks of objects that stay allocated, where no deoptimisation lies between a lock and its unlock.
fn drop_locks(graph: &mut Graph, order: &Order, candidates: Objects) {
    for &block in &order.blocks {
        let mut open: Option<(usize, Value)> = None;
        let mut dropped = Vec::new();
        for (index, node) in graph[block].body.iter().map(|&value| &graph[value]).enumerate() {
            match (node.op, open) {
                (Op::Lock, _) if candidates.contains_key(&node.inputs[0]) => {
                    open = Some((index, node.inputs[0]))
                }
                (Op::Unlock, Some((lock, object))) if object == node.inputs[0] => {
                    dropped.extend([graph[block].body[lock], graph[block].body[index]]);
                    open = None;
                }
                _ if node.state.is_some() => open = None,
                _ => {}
            }
        }
        graph[block].body.retain(|value| !dropped.contains(value));
    }
}
