//! Puts a loop over vectors before a counted loop that works on arrays element by element. The original does the rest.
//!
//! ```text
//! for (; i < limit - 15; i += 16)       four vectors of four lanes, and a poll
//!     c[i..i+16] = a[i..i+16] * k;  sums += a[i..i+16]
//! sum += all the lanes of sums
//! for (; i < limit; i++)                as it was
//! ```
//!
//! The loop must have lost all its range checks. Floating-point sums keep their order, and so stay as they are.

use rustc_hash::FxHashMap;

use super::induction::{Affine, Bound, Region};
use crate::loops::Loop;
use crate::order::Order;
use crate::{Access, Binary, BlockId, Cell, End, Graph, Lane, Node, Op, Place, Type, Unary, Value};

const VECTOR_BYTES: u32 = 16;
/// How many vectors a turn takes.
const COPIES: u32 = 4;
/// The most instructions in a loop that is worth its copies.
const MOST_INSTRUCTIONS: usize = 40;

fn lane_of(cell: Cell) -> Option<Lane> {
    Some(match cell {
        Cell::Byte => Lane::Byte,
        Cell::Char | Cell::Short => Lane::Short,
        Cell::Whole(Type::Int) => Lane::Int,
        Cell::Whole(Type::Long) => Lane::Long,
        Cell::Whole(Type::Float) => Lane::Float,
        Cell::Whole(Type::Double) => Lane::Double,
        Cell::Whole(_) => return None,
    })
}

fn is_shift(op: Op) -> bool {
    matches!(op, Op::Binary(Binary::Shl | Binary::Shr | Binary::Ushr))
}

/// Whether lanes can compute `op`. Narrow ones hold only the low bits of an `Int`, which must not depend on the rest.
fn has_lanes(op: Op, lane: Lane) -> bool {
    use Binary::*;
    match (lane, op) {
        (_, Op::Binary(Add | Sub) | Op::Unary(Unary::Negate)) => true,
        (Lane::Float | Lane::Double, _) => {
            matches!(op, Op::Binary(Mul | Div) | Op::Unary(Unary::Abs | Unary::Sqrt))
        }
        (_, Op::Binary(And | Or | Xor)) | (Lane::Short | Lane::Int, Op::Binary(Mul)) => true,
        (Lane::Int, Op::Binary(Min | Max) | Op::Unary(Unary::Abs)) => true,
        (Lane::Int | Lane::Long, _) => is_shift(op),
        (_, Op::Unary(Unary::Narrow(cell))) => lane_of(cell) == Some(lane),
        _ => false,
    }
}

/// A phi that each turn combines with an operand, in an order that does not matter.
struct Reduction {
    phi: Value,
    operator: Binary,
    operand: Value,
    /// Whether it adds up an operand that is an `Int` in a `Long`.
    widens: bool,
}

impl Reduction {
    /// The lanes of its partial results, if its operand has `lane`.
    fn lane(&self, lane: Lane) -> Lane {
        if self.widens { Lane::Long } else { lane }
    }
}

/// A loop that can be vectorised.
struct Plan {
    bound: Bound,
    lane: Lane,
    reductions: Vec<Reduction>,
    /// The instructions to copy, in order.
    wide: Vec<Value>,
    /// The loads and stores among them, with their indices.
    accesses: Vec<(Value, Affine)>,
    poll: Option<Value>,
}

fn reduction(graph: &Graph, region: &Region<'_>, phi: Value) -> Option<Reduction> {
    use Binary::*;
    let next = &graph[region.inputs(graph, phi)?.1];
    let Op::Binary(operator @ (Add | And | Or | Xor | Min | Max)) = next.op else { return None };
    let operand = next.inputs[1 - next.inputs.iter().position(|&input| input == phi)?];
    let narrow = graph[operand].inputs.first().copied().filter(|&input| {
        (operator, graph[operand].op, graph[input].result) == (Add, Op::Unary(Unary::Convert), Type::Int)
    });
    let (operand, widens) = (narrow.unwrap_or(operand), narrow.is_some());
    matches!(next.result, Type::Int | Type::Long).then_some(Reduction { phi, operator, operand, widens })
}

fn plan(graph: &Graph, region: &Region<'_>) -> Option<Plan> {
    let cycle = region.cycle;
    let body: Vec<_> = cycle.body(graph).collect();
    if cycle.blocks != cycle.spine || cycle.latches.len() != 1 || body.len() > MOST_INSTRUCTIONS {
        return None;
    }
    let branching = cycle.blocks.iter().filter(|&&block| !matches!(graph[block].end, End::Jump(..)));
    let mut tests: Vec<_> = branching.map(|&block| region.exit_test(graph, block)).collect::<Option<_>>()?;
    let (mut work, mut poll) = (Vec::new(), None);
    for &value in &body {
        match graph[value].op {
            Op::Guard(truth) => tests.push((graph[value].inputs[0], truth)),
            Op::Store { .. } => work.push(value),
            Op::Poll => poll = Some(value),
            Op::Load(access) if !access.volatile && access.place != Place::Raw => {}
            op if op.is_pure() => {}
            _ => return None,
        }
    }
    let [(condition, truth)] = tests[..] else { return None };
    let bound = region.bound(graph, condition, truth).filter(|bound| bound.counter.step == 1)?;
    let others = graph[cycle.header()].phis.iter().filter(|&&phi| phi != bound.counter.phi);
    let reductions: Vec<_> = others.map(|&phi| reduction(graph, region, phi)).collect::<Option<_>>()?;
    let lane = match (reductions.first(), work.first().map(|&store| graph[store].op)) {
        (Some(first), _) => lane_of(Cell::Whole(graph[first.operand].result))?,
        (None, Some(Op::Store { access, .. })) => lane_of(access.cell)?,
        _ => return None,
    };
    if !reductions
        .iter()
        .all(|it| graph[it.operand].result == lane.scalar() && has_lanes(Op::Binary(it.operator), lane))
    {
        return None;
    }

    work.extend(reductions.iter().map(|reduction| reduction.operand));
    let (mut wide, mut accesses) = (Vec::new(), Vec::new());
    while let Some(value) = work.pop() {
        let Node { op, ref inputs, result, .. } = graph[value];
        if region.is_outside(value) || wide.contains(&value) {
            continue;
        }
        wide.push(value);
        match op {
            Op::Load(access) | Op::Store { access, .. } => {
                let is_plain = matches!(access.place, Place::Indexed { .. }) && !access.volatile;
                let index = region
                    .affine(graph, *inputs.last()?)
                    .filter(|it| it.variable.phi == bound.counter.phi)?;
                if !is_plain || lane_of(access.cell) != Some(lane) || !region.is_outside(inputs[0]) {
                    return None;
                }
                accesses.push((value, index));
                work.extend(&inputs[1..inputs.len() - 1]);
            }
            _ if !has_lanes(op, lane) || result != lane.scalar() => return None,
            _ if is_shift(op) => work.push(region.is_outside(inputs[1]).then_some(inputs[0])?),
            _ => work.extend(inputs),
        }
    }
    let wide = body.into_iter().filter(|value| wide.contains(value)).collect();
    (!accesses.is_empty()).then_some(Plan { bound, lane, reductions, wide, accesses, poll })
}

struct Writer<'g> {
    graph: &'g mut Graph,
    plan: &'g Plan,
    preheader: BlockId,
}

impl Writer<'_> {
    fn vector(&self) -> Type {
        Type::Vector(self.plan.lane)
    }

    fn splat(&mut self, scalar: Value, lane: Lane) -> Value {
        self.graph.add(self.preheader, Op::Unary(Unary::Splat), Type::Vector(lane), &[scalar], None)
    }

    /// The counter at which the vectors stop. It is the least `Int` if a store could reach another turn's element.
    fn stop(&mut self, elements: i32) -> Value {
        let (graph, block, Plan { bound, accesses, .. }) = (&mut *self.graph, self.preheader, self.plan);
        let (spare, least) = (graph.int(elements - 1), graph.int(i32::MIN + elements));
        let limit = graph.binary(block, Binary::Max, bound.limit, least);
        let mut stop = graph.binary(block, Binary::Sub, limit, spare);
        for (store, stored_at) in accesses {
            for (other, other_at) in accesses {
                if matches!(graph[*store].op, Op::Store { .. }) && stored_at.terms != other_at.terms {
                    let is_same =
                        graph.binary(block, Binary::Equal, graph[*store].inputs[0], graph[*other].inputs[0]);
                    let most = graph.int(i32::MAX);
                    let most = graph.binary(block, Binary::Add, most, is_same);
                    stop = graph.binary(block, Binary::Min, stop, most);
                }
            }
        }
        stop
    }

    /// Writes one copy of the loop's instructions into `block`, and returns the operands of the reductions.
    fn copy(&mut self, block: BlockId, counter: Value, number: u32) -> Vec<Value> {
        let (plan, mut copies) = (self.plan, FxHashMap::default());
        let wide = |writer: &mut Self, copies: &FxHashMap<_, _>, value| {
            copies.get(&value).copied().unwrap_or_else(|| writer.splat(value, plan.lane))
        };
        for &value in &plan.wide {
            let Node { mut op, mut inputs, result, .. } = self.graph[value].clone();
            let mut vectors = 0..if is_shift(op) { 1 } else { inputs.len() };
            if let Op::Load(access) | Op::Store { access, .. } = &mut op
                && let Place::Indexed { offset, shift } = access.place
                && let Some((_, Affine { terms, .. })) =
                    plan.accesses.iter().find(|(known, _)| *known == value)
            {
                let place = Place::Indexed { offset: offset + number * VECTOR_BYTES, shift };
                *access = Access { cell: Cell::Whole(self.vector()), place, ..*access };
                vectors = 1..inputs.len() - 1;
                inputs[vectors.end] = terms
                    .iter()
                    .fold(counter, |sum, &(operator, term)| self.graph.binary(block, operator, sum, term));
            }
            inputs[vectors].iter_mut().for_each(|input| *input = wide(self, &copies, *input));
            let copy = match op {
                Op::Unary(Unary::Narrow(_)) => inputs[0],
                _ => self.graph.add(
                    block,
                    op,
                    if result == Type::Void { result } else { self.vector() },
                    &inputs,
                    None,
                ),
            };
            copies.insert(value, copy);
        }
        let operand = |reduction: &Reduction| match wide(self, &copies, reduction.operand) {
            narrow if reduction.widens => self.graph.add(
                block,
                Op::Unary(Unary::WidenedSums),
                Type::Vector(Lane::Long),
                &[narrow],
                None,
            ),
            operand => operand,
        };
        plan.reductions.iter().map(operand).collect()
    }

    fn write(&mut self, original: BlockId) {
        let (plan, lanes) = (self.plan, VECTOR_BYTES / self.plan.lane.bytes());
        let (stop, step) = (self.stop((lanes * COPIES) as i32), self.graph.int((lanes * COPIES) as i32));
        let [header, body, exit] = std::array::from_fn(|_| self.graph.new_block());
        let mut passed = self.graph[self.preheader].end.passed().to_vec();
        let phis = self.graph[original].phis.clone();
        let place_of = |phi| phis.iter().position(|&known| known == phi).expect("it is the header's");

        let counter = self.graph.add_phi(header, Type::Int);
        let sums: Vec<_> = plan
            .reductions
            .iter()
            .map(|it| self.graph.add_phi(header, Type::Vector(it.lane(plan.lane))))
            .collect();
        let mut firsts = vec![plan.bound.counter.first];
        for reduction in &plan.reductions {
            // The other operators do not mind meeting the first value again.
            let neutral = match reduction.operator {
                Binary::Add | Binary::Xor => self.graph.constant(self.graph[reduction.phi].result, 0),
                _ => passed[place_of(reduction.phi)],
            };
            firsts.push(self.splat(neutral, reduction.lane(plan.lane)));
        }
        self.graph[self.preheader].end = End::Jump(header, firsts);
        let goes_on = self.graph.binary(header, Binary::Less, counter, stop);
        self.graph[header].end = End::Branch(goes_on, [body, exit]);

        let mut nexts = sums.clone();
        for number in 0..COPIES {
            let operands = self.copy(body, counter, number);
            for ((next, operand), reduction) in nexts.iter_mut().zip(operands).zip(&plan.reductions) {
                *next = self.graph.binary(body, reduction.operator, *next, operand);
            }
        }
        if let Some(poll) = plan.poll {
            let state = self.graph[poll].state.as_deref().cloned();
            self.graph.add(body, Op::Poll, Type::Void, &[], state);
        }
        nexts.insert(0, self.graph.binary(body, Binary::Add, counter, step));
        self.graph[body].end = End::Jump(header, nexts);

        passed[place_of(plan.bound.counter.phi)] = counter;
        for (reduction, sum) in plan.reductions.iter().zip(sums) {
            let total = &mut passed[place_of(reduction.phi)];
            let of = reduction.lane(plan.lane);
            for lane in 0..(VECTOR_BYTES / of.bytes()) as u8 {
                let part = self.graph.add(exit, Op::Unary(Unary::Lane(lane)), of.scalar(), &[sum], None);
                *total = self.graph.binary(exit, reduction.operator, *total, part);
            }
        }
        self.graph[exit].end = End::Jump(original, passed);
    }
}

/// Returns the headers of the loops that have gained vectors, and so make few turns.
pub(super) fn vectorize(graph: &mut Graph) -> Vec<BlockId> {
    let mut headers = Vec::new();
    for cycle in Loop::all(&Order::of(graph)) {
        let Some(region) = Region::of(graph, &cycle) else { continue };
        let Some(plan) = plan(graph, &region) else { continue };
        Writer { graph, plan: &plan, preheader: region.preheader }.write(cycle.header());
        headers.push(cycle.header());
    }
    headers
}
