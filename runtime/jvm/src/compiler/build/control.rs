//! Following a method's control flow, and merging registers where paths meet.

use std::sync::atomic::Ordering::Relaxed;

use gclab_jit::{BlockId, End, Level, Op, Type, Value, reverse_postorder};
use rustc_hash::FxHashMap;

use super::{Abandoned, Builder, Reason, Registers, Result, Scope, Slot};
use crate::code::Opcode;
use crate::code::flow::{successors, writes};

/// Where control goes after an instruction.
pub(super) enum Next {
    /// To the next instruction, unless the path has ended.
    Following,
    /// From each block to its instruction.
    Edges(Vec<(BlockId, usize)>),
    Return(Option<Slot>),
}

/// The start of a loop, once it has been written.
struct Header {
    block: BlockId,
    registers: Registers,
    phis: Vec<(usize, Value)>,
}

impl Builder<'_> {
    fn go_to(&mut self, from: BlockId, to: BlockId, values: Vec<Value>) {
        self.graph[from].end = End::Jump(to, values);
    }

    /// Joins paths in a new block, which becomes the present one. A register gets a phi where they differ, or
    /// where `forced` says. Returns the registers, and which have which phis.
    fn merge(
        &mut self,
        paths: Vec<(BlockId, Registers)>,
        forced: impl Fn(usize) -> bool,
    ) -> (Registers, Vec<(usize, Value)>) {
        let (block, mut phis) = (self.graph.new_block(), Vec::new());
        let mut merged = paths[0].1.clone();
        for (register, merged) in merged.iter_mut().enumerate() {
            let Some(first) = *merged else { continue };
            let all = || paths.iter().map(|(_, registers)| registers[register]);
            let of = self.graph[first.value].result;
            let exact =
                first.exact.filter(|_| all().all(|slot| slot.is_some_and(|slot| slot.exact == first.exact)));
            *merged = if !all().all(|slot| slot.is_some_and(|slot| self.graph[slot.value].result == of)) {
                None
            } else if forced(register) || all().flatten().any(|slot| slot.value != first.value) {
                let value = self.graph.add_phi(block, of);
                phis.push((register, value));
                Some(Slot { value, exact: exact.filter(|_| !forced(register)) })
            } else {
                Some(Slot { exact, ..first })
            };
        }
        for (from, registers) in &paths {
            self.go_to(
                *from,
                block,
                phis.iter().filter_map(|&(register, _)| Some(registers[register]?.value)).collect(),
            );
        }
        self.block = Some(block);
        (merged, phis)
    }

    /// Joins paths that each give a result, or nothing.
    pub(super) fn join(&mut self, mut paths: Vec<(BlockId, Option<Slot>)>) -> Option<Slot> {
        if paths.len() > 1 {
            return self
                .merge(paths.into_iter().map(|(block, result)| (block, vec![result])).collect(), |_| false)
                .0[0];
        }
        let (block, result) = paths.pop().unzip();
        self.block = block;
        result.flatten()
    }

    /// Joins the paths into a loop in one block, which can take what the loop need not repeat.
    fn enter_loop(
        &mut self,
        scope: &mut Scope<'_>,
        paths: Vec<(BlockId, Registers)>,
    ) -> (BlockId, Registers) {
        // The first failure may have taught the profile something.
        const MOST_FAILED_HOISTS: u32 = 2;
        scope.registers = self.merge(paths, |_| false).0;
        if self.hoists_guards && scope.code.tier.failed_hoists.load(Relaxed) < MOST_FAILED_HOISTS {
            let state = self.state(scope, Reason::Hoisted);
            self.add_with(state, Op::LoopEntry, Type::Void, &[]);
        }
        (self.current(), std::mem::take(&mut scope.registers))
    }

    fn close_loop(&mut self, from: BlockId, registers: &Registers, header: &Header) -> Result<()> {
        let value = |slot: &Option<Slot>| slot.map(|slot| slot.value);
        let has_phi = |register| header.phis.iter().any(|&(known, _)| known == register);
        let mut fixed = header
            .registers
            .iter()
            .enumerate()
            .filter(|&(register, slot)| slot.is_some() && !has_phi(register));
        if fixed.any(|(register, slot)| value(slot) != value(&registers[register])) {
            return Err(Abandoned::IrregularLoop);
        }
        // The unused half of a `long` counts as live, and may hold anything.
        let passed = header.phis.iter().map(|&(register, phi)| {
            let of = self.graph[phi].result;
            value(&registers[register])
                .filter(|&value| self.graph[value].result == of)
                .unwrap_or_else(|| self.graph.constant(of, 0))
        });
        let passed = passed.collect();
        self.go_to(from, header.block, passed);
        Ok(())
    }

    /// Writes a method from its scope's instruction on. Returns the paths that return, each with its result.
    pub(super) fn interpret(&mut self, scope: &mut Scope<'_>) -> Result<Vec<(BlockId, Option<Slot>)>> {
        let code = scope.code;
        // Other threads go on resolving instructions, so it is settled here which have run.
        let has_run: Vec<_> = (0..code.ops.len())
            .map(|index| code.ops[index].opcode() != Opcode::Unresolved || scope.is_cast(index))
            .collect();
        let onward = |index: usize| if has_run[index] { successors(&code, index) } else { Vec::new() };
        let order = reverse_postorder(code.ops.len(), scope.index, |index| onward(index).into_iter());
        let mut ranks = vec![0; code.ops.len()];
        order.iter().enumerate().for_each(|(rank, &index)| ranks[index] = rank);
        // For each rank that starts a loop, the last rank that goes back to it.
        let mut latches = vec![None; order.len()];
        for (rank, &index) in order.iter().enumerate() {
            onward(index)
                .into_iter()
                .filter(|&next| ranks[next] <= rank)
                .for_each(|next| latches[ranks[next]] = Some(rank));
        }

        let mut pending: Vec<Vec<(BlockId, Registers)>> = vec![Vec::new(); order.len()];
        pending[0].push((self.current(), std::mem::take(&mut scope.registers)));
        let (mut headers, mut returns) = (FxHashMap::default(), Vec::new());
        for (rank, &index) in order.iter().enumerate() {
            let mut paths = std::mem::take(&mut pending[rank]);
            if paths.is_empty() {
                continue;
            }
            self.t.poll();
            scope.index = index;
            if let ([_], None) = (&paths[..], latches[rank]) {
                (self.block, scope.registers) =
                    paths.pop().map(|(block, registers)| (Some(block), registers)).expect("there is one");
            } else {
                let (live, mut written) = (
                    scope.flow.before(index),
                    vec![self.distrusts_loops && latches[rank].is_some(); code.registers.into()],
                );
                paths
                    .iter_mut()
                    .flat_map(|(_, registers)| registers.iter_mut().enumerate())
                    .filter(|&(register, _)| !live.contains(register))
                    .for_each(|(_, slot)| *slot = None);
                let (mut inside, mut last) = (rank, latches[rank]);
                while last.is_some_and(|last| inside <= last) {
                    writes(&code, order[inside]).for_each(|register| written[register] = true);
                    (last, inside) = (last.max(latches[inside]), inside + 1);
                }
                if latches[rank].is_some() {
                    paths = vec![self.enter_loop(scope, paths)];
                }
                let (registers, phis) = self.merge(paths, |register| written[register]);
                if latches[rank].is_some() {
                    headers
                        .insert(rank, Header { block: self.current(), registers: registers.clone(), phis });
                }
                scope.registers = registers;
            }

            let mut edges =
                match if has_run[index] { self.instruction(scope)? } else { self.never_run(scope) } {
                    Next::Following => {
                        self.block.take().map(|block| (block, index + 1)).into_iter().collect()
                    }
                    Next::Edges(edges) => edges,
                    Next::Return(result) => {
                        returns.push((self.finish(End::Return(None)), result));
                        continue;
                    }
                };
            while let Some((block, next)) = edges.pop() {
                let registers = if edges.is_empty() {
                    std::mem::take(&mut scope.registers)
                } else {
                    scope.registers.clone()
                };
                if ranks[next] > rank {
                    pending[ranks[next]].push((block, registers));
                } else {
                    self.close_loop(
                        block,
                        &registers,
                        headers.get(&ranks[next]).ok_or(Abandoned::IrregularLoop)?,
                    )?;
                }
            }
        }
        Ok(returns)
    }

    fn never_run(&mut self, scope: &Scope<'_>) -> Next {
        self.deoptimize(scope, Reason::Guess);
        Next::Following
    }

    /// Goes to `target` if `condition` has the given truth, and otherwise on.
    pub(super) fn branch(&mut self, scope: &Scope<'_>, condition: Value, truth: bool) -> Next {
        /// How often a branch must have gone one way for the other to be left out, and how seldom makes a way rare.
        const TRUSTED: u8 = 16;
        const RARE: u8 = 8;
        /// The counts of quick code are believed once there are this many.
        const MANY: u64 = 1000;
        let op = scope.op();
        let mut targets = [scope.index.wrapping_add_signed(op.distance()), scope.index + 1];
        let mut counts = op.branch_counts();
        let profile = scope.profile();
        let (mut quick_counts, mut counters) =
            (profile.edge_counts().map(u64::from), profile.edge_counters());
        if !truth {
            quick_counts.reverse();
            counters.reverse();
            targets.reverse();
            counts.reverse();
        }
        // What only the interpreter has seen was mostly part of the program's start.
        let only_way = match (counts, quick_counts) {
            ([TRUSTED..=u8::MAX, 0], [_, 0]) => Some(0),
            ([0, TRUSTED..=u8::MAX], [0, _]) => Some(1),
            (_, [MANY..=u64::MAX, 0]) if self.forgets_start => Some(0),
            (_, [0, MANY..=u64::MAX]) if self.forgets_start => Some(1),
            _ => None,
        };
        if let Some(way) = only_way.filter(|_| self.is_bold && self.graph.constant_of(condition).is_none()) {
            self.require(scope, condition, way == 0, Reason::Guess);
            return Next::Edges(vec![(self.current(), targets[way])]);
        }
        let blocks = self.fork(condition);
        if let [Some(if_true), Some(if_false)] = blocks {
            let total = quick_counts[0] + quick_counts[1];
            for (way, block) in [if_true, if_false].into_iter().enumerate() {
                self.graph[block].is_rare = match total {
                    MANY.. => quick_counts[way] * u64::from(u8::MAX) < total * u64::from(RARE),
                    _ => counts[way] < RARE && counts[1 - way] == u8::MAX,
                };
                if self.level == Level::Quick {
                    self.graph.add(block, Op::Count(counters[way]), Type::Void, &[], None);
                }
            }
        }
        Next::Edges(
            blocks.into_iter().zip(targets).filter_map(|(block, target)| Some((block?, target))).collect(),
        )
    }

    pub(super) fn jump(&mut self, scope: &Scope<'_>, polls: bool) -> Next {
        if polls {
            self.count_down(scope, 1, self.loop_countdown_end);
            let state = self.place(scope);
            self.add_with(state, Op::Poll, Type::Void, &[]);
        }
        Next::Edges(vec![(self.current(), successors(&scope.code, scope.index)[0])])
    }

    pub(super) fn switch(&mut self, scope: &Scope<'_>, key: Value, switch: &crate::code::Switch) -> Next {
        if let Some(key) = self.graph.constant_of(key) {
            return Next::Edges(vec![(self.current(), switch.target(key as i32))]);
        }
        let mut targets = successors(&scope.code, scope.index);
        targets.sort_by_key(|&target| target == switch.default as usize);
        let blocks: Vec<_> = targets.iter().map(|_| self.graph.new_block()).collect();
        let position: FxHashMap<_, _> =
            targets.iter().zip(0..).map(|(&target, position)| (target as u32, position)).collect();
        self.finish(End::Switch(
            key,
            switch.cases.iter().map(|(key, target)| (*key, position[target])).collect(),
            blocks.clone(),
        ));
        Next::Edges(blocks.into_iter().zip(targets).collect())
    }
}
