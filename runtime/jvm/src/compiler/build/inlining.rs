//! Which callees are compiled into their callers.

use std::sync::atomic::Ordering::Relaxed;

use gclab_jit::Level;

use super::{Builder, Reason, Result, Scope, Slot};
use crate::class::{Hint, Method};
use crate::code::{CallProfile, Code, Opcode};
use crate::meta::Meta;

/// A callee of this many instructions is no larger than its call.
pub(super) const TRIVIAL: usize = 6;
const SMALL: usize = 40;
/// How many calls of one method may lie within one another in a graph. One that calls itself twice makes half as many real calls
/// for each.
const RECURSIONS: usize = 2;
const SMALL_RECURSIONS: usize = 3;
/// The largest callee that is inlined at all, but for those that the JDK asks for.
pub(super) const LARGEST: usize = 140;
/// The size of graph, and the depth, from which nothing at all is inlined.
const HARD_BUDGET: usize = 9000;
const HARD_MAX_DEPTH: usize = 60;

struct Limits {
    /// The largest callee that is inlined where the call runs on at least a share of the outermost method's calls.
    size_by_frequency: &'static [(f32, usize)],
    /// The size of graph, and the depth, from which only trivial callees are inlined. Calls in loops get twice the size.
    budget: usize,
    depth: usize,
}

const QUICK: Limits = Limits { size_by_frequency: &[(0.3, 12)], budget: 400, depth: 5 };
const FULL: Limits =
    Limits { size_by_frequency: &[(0.25, LARGEST), (SELDOM, SMALL), (0.004, 14)], budget: 1500, depth: 14 };
/// A callee whose own full graph was larger than this gains too little from being compiled again.
const LARGE_GRAPH: u32 = 900;
const SELDOM: f32 = 0.03;
const IN_LOOP: f32 = 4.0;

/// The instructions of a method that have run, at a guess: an unresolved one is seldom alone.
pub(super) fn size_of(code: &Code) -> usize {
    let unresolved = code.ops.iter().filter(|op| op.opcode() == Opcode::Unresolved).count();
    code.ops.len().saturating_sub(2 * unresolved).max(code.ops.len() / 3)
}

impl Scope<'_> {
    /// How often the present call runs for each call of its own method.
    fn own_call_frequency(&self) -> f32 {
        if let Some(&Some(counted)) = self.frequencies.get(self.index) {
            return counted;
        }
        let entries = self.code.profile.entries.load(Relaxed).clamp(1, CallProfile::MAX_COUNT);
        self.profile().count() as f32 / entries as f32
    }

    /// The same for each call of the outermost method.
    fn call_frequency(&self) -> f32 {
        self.frequency * self.own_call_frequency()
    }
}

impl Builder<'_> {
    pub(super) fn should_inline(&self, scope: &Scope<'_>, method: Meta<Method>) -> bool {
        let Some(code) = method.code().filter(|_| self.inlines) else { return false };
        let (depth, size, graph) = (scope.lineage().count(), size_of(code), self.graph.size());
        if depth >= HARD_MAX_DEPTH
            || graph + code.ops.len() >= HARD_BUDGET
            || code.registers > 128
            || method.has_hint(Hint::DontInline)
        {
            return false;
        }
        if method.has_hint(Hint::ForceInline) || method.has_hint(Hint::LambdaForm) {
            return true;
        }
        let limits = if self.level == Level::Full { FULL } else { QUICK };
        let visible_depth = scope.lineage().filter(|scope| !scope.method.class.hidden).count();
        let recursions = scope.lineage().filter(|scope| scope.method == method).count();
        // A hot loop around it does not make a call worthwhile that has run only as the program started.
        let own = scope.own_call_frequency();
        let frequency = if own < SELDOM { own } else { scope.call_frequency() };
        let has_room = graph < limits.budget * if frequency >= IN_LOOP { 2 } else { 1 }
            && visible_depth < limits.depth
            && code.tier.full_graph_size.load(Relaxed) < LARGE_GRAPH;
        let limit = limits.size_by_frequency.iter().find(|&&(least, _)| has_room && frequency >= least);
        let is_small = self.level == Level::Full && size <= SMALL && graph < limits.budget / 3;
        recursions < (if is_small { SMALL_RECURSIONS } else { RECURSIONS })
            && size <= limit.map_or(TRIVIAL, |&(_, limit)| limit)
    }

    pub(super) fn inline(
        &mut self,
        scope: &Scope<'_>,
        method: Meta<Method>,
        arguments: Vec<Slot>,
    ) -> Result<Option<Slot>> {
        let mut callee =
            self.scope(method, Some(scope), scope.base + u32::from(scope.code.ops[scope.index].b));
        callee.call = Some(self.position(scope, Reason::Thrown));
        callee.outer = scope.values(&scope.flow.across(&scope.code, scope.index));
        callee.frequency = scope.call_frequency();
        let mut register = 0;
        for slot in arguments {
            callee.set(register, slot);
            register += self.graph[slot.value].result.registers() as u16;
        }
        callee.learn_parameters();
        self.count_entry(&callee);
        let returns = self.interpret(&mut callee)?;
        Ok(self.join(returns))
    }
}
