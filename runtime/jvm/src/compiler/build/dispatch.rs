//! Virtual and interface calls. The code tests for the classes that are usual there, and looks up the method of any other
//! (Hölzle and Ungar, "Optimizing Dynamically-Dispatched Calls with Run-Time Type Feedback", PLDI 1994).

use std::mem::offset_of;

use gclab_core::ShapeId;
use gclab_jit::{Binary, BlockId, Level, Op, Type, Value};

use super::super::helpers;
use super::inlining::{LARGEST, TRIVIAL, size_of};
use super::{Builder, Reason, Result, Scope, Slot};
use crate::class::{Caches, Class, Method, Selection};
use crate::code::Receivers;
use crate::meta::Meta;

/// The least share of a call's receivers for which a class is tested, and the greatest that is rare.
const USUAL: f32 = 0.1;
const RARE: f32 = 0.03;

/// A call of `resolved`, whose receiver must also be a `named`.
#[derive(Clone, Copy)]
struct Site {
    resolved: Meta<Method>,
    named: Option<Meta<Class>>,
}

impl Site {
    /// What a class selects, if that is known and the call is right.
    fn target(self, class: Meta<Class>) -> Option<Meta<Method>> {
        let fits = class.is_subtype_of(&self.resolved.class)
            && self.named.is_none_or(|named| class.is_subtype_of(&named));
        fits.then(|| class.known_selection(self.resolved)).flatten()
    }
}

/// A class that a call has met.
#[derive(Clone, Copy)]
struct Case {
    class: Meta<Class>,
    method: Meta<Method>,
    /// Its share of the receivers, if quick code has counted them.
    share: Option<f32>,
}

impl Builder<'_> {
    /// The address of the method that a receiver's class selects.
    fn look_up(&mut self, scope: &Scope<'_>, resolved: Meta<Method>, receiver: Slot) -> Value {
        let class = self.class_of(receiver);
        if let Some(slot) = resolved.virtual_index {
            let vtable = self.peek(class, Caches::VTABLE, Type::Long);
            return self.peek(vtable, slot as usize * std::mem::size_of::<usize>(), Type::Long);
        }
        let selection = self.peek(class, Caches::selection_offset(&resolved), Type::Long);
        let (about, wanted) = (
            self.peek(selection, offset_of!(Selection, resolved), Type::Long),
            self.address(resolved.address()),
        );
        let (is_hit, cached) = (
            self.binary(Binary::Equal, about, wanted),
            self.peek(selection, offset_of!(Selection, method), Type::Long),
        );
        let method = self.add(
            Op::OrAsk(helpers::select as *const () as usize),
            Type::Long,
            &[is_hit, cached, class, wanted],
        );
        self.require_nonzero(scope, method)
    }

    /// The shapes of the present call's receivers with their shares, for full code. Quick code counts them instead.
    fn shares(&mut self, scope: &Scope<'_>, receiver: Value) -> Vec<(ShapeId, f32)> {
        let counts = scope.code.profile.receivers(scope.index);
        if self.level == Level::Full {
            return counts.shares();
        }
        let shape = self.add(Op::Shape, Type::Int, &[receiver]);
        self.add(Op::Tally(counts.address(), Receivers::ENTRIES), Type::Void, &[shape]);
        Vec::new()
    }

    fn case(&mut self, site: Site, shape: ShapeId, share: Option<f32>) -> Result<Option<Case>> {
        let class = self.profiled_class(shape)?;
        Ok(class.and_then(|class| Some(Case { class, method: site.target(class)?, share })))
    }

    /// The first classes that the interpreter has met, with the commonest first, and whether there were no others.
    fn first_cases(
        &mut self,
        scope: &Scope<'_>,
        site: Site,
        shares: &[(ShapeId, f32)],
    ) -> Result<(Vec<Case>, bool)> {
        let ((shapes, mut are_all), mut cases) = (scope.profile().receivers(), Vec::new());
        for shape in shapes {
            let share = shares.iter().find(|share| share.0 == shape).map_or(0.0, |share| share.1);
            let case = self.case(site, shape, (!shares.is_empty()).then_some(share))?;
            are_all &= case.is_some();
            cases.extend(case);
        }
        if matches!(cases[..], [first, second] if first.share < second.share) {
            cases.reverse();
        }
        Ok((cases, are_all))
    }

    /// The classes that quick code has met often enough for the size of their methods.
    fn usual_cases(&mut self, scope: &Scope<'_>, site: Site, shares: &[(ShapeId, f32)]) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for &(shape, share) in shares.iter().filter(|&&(_, share)| share >= USUAL) {
            cases.extend(self.case(site, shape, Some(share))?.filter(|case| {
                case.method.code().is_some_and(|code| size_of(code) as f32 <= share * LARGEST as f32)
                    && self.should_inline(scope, case.method)
            }));
        }
        Ok(cases)
    }

    /// Tests the receiver for each case in turn, and runs its method. Returns the paths that matched. The present block is left
    /// for any other class, unless the cases `are_all`.
    fn test_cases(
        &mut self,
        scope: &mut Scope<'_>,
        cases: &[Case],
        are_all: bool,
        arguments: &[Slot],
    ) -> Result<Vec<(BlockId, Option<Slot>)>> {
        // What one alternative learns of the registers does not hold in the next.
        let (registers, mut paths, mut share_left) = (scope.registers.clone(), Vec::new(), 1.0);
        for (index, &Case { class, method, share }) in cases.iter().enumerate() {
            if self.block.is_none() {
                break;
            }
            let has_shape = self.has_shape_of(arguments[0].value, &class);
            let [matched, rest] = if are_all && index + 1 == cases.len() {
                self.require(scope, has_shape, true, Reason::Guess);
                [self.block, None]
            } else {
                self.fork(has_shape)
            };
            share_left -= share.unwrap_or(0.0);
            matched.and(rest).iter().for_each(|&rest| self.graph[rest].is_rare = share_left < RARE);
            let arguments = [&[Slot { exact: Some(class), ..arguments[0] }], &arguments[1..]].concat();
            self.alternative(matched, &mut paths, |builder| builder.invoke(scope, method, arguments))?;
            (self.block, scope.registers) = (rest, registers.clone());
        }
        Ok(paths)
    }

    /// Runs a native method that has faster code for a known class of receiver, with tests for the usual ones.
    pub(super) fn specialize(
        &mut self,
        scope: &mut Scope<'_>,
        method: Meta<Method>,
        arguments: &[Slot],
    ) -> Result<Option<Slot>> {
        let mut cases = Vec::new();
        for (shape, share) in self.shares(scope, arguments[0].value).into_iter().filter(|it| it.1 >= USUAL) {
            cases.extend(self.profiled_class(shape)?.map(|class| Case { class, method, share: Some(share) }));
        }
        let (mut paths, target) =
            (self.test_cases(scope, &cases, false, arguments)?, self.address(method.address()));
        self.alternative(self.block, &mut paths, |builder| {
            Ok(builder.call_address(scope, target, &method, arguments))
        })?;
        Ok(self.join(paths))
    }

    /// Runs what the receiver selects for `resolved`. The receiver must also be a `named`.
    pub(super) fn dispatch(
        &mut self,
        scope: &mut Scope<'_>,
        resolved: Meta<Method>,
        named: Option<Meta<Class>>,
        arguments: Vec<Slot>,
    ) -> Result<Option<Slot>> {
        let (site, receiver) = (Site { resolved, named }, arguments[0]);
        if let Some(method) = receiver.exact.and_then(|class| site.target(class)) {
            self.require_nonzero(scope, receiver.value);
            return self.invoke(scope, method, arguments);
        }
        let is_polymorphic = scope.profile().receivers().0.count() > 1;
        let shares = if is_polymorphic { self.shares(scope, receiver.value) } else { Vec::new() };
        let (first, are_all) = self.first_cases(scope, site, &shares)?;
        let mut are_all = are_all && !first.is_empty();
        let cases = match shares[..] {
            [(shape, _)]
                if self.forgets_start
                    && let Some(only) = self.case(site, shape, Some(1.0))? =>
            {
                are_all = true;
                vec![only]
            }
            _ if are_all => first.clone(),
            _ => self.usual_cases(scope, site, &shares)?,
        };
        // Null fails every test of its shape, but would then count as a wrong guess.
        if !(are_all && self.is_bold) {
            self.require_nonzero(scope, receiver.value);
        }

        let mut paths = self.test_cases(scope, &cases, are_all, &arguments)?;
        // Many classes often inherit one small method.
        let inherited = match first[..] {
            [a, b] if a.method == b.method && cases.is_empty() => Some(a.method),
            _ => None,
        };
        self.alternative(self.block, &mut paths, |builder| {
            builder.call_selected(scope, site, inherited, arguments)
        })?;
        if let ([only], true) = (&cases[..], are_all) {
            scope.learn(receiver.value, only.class);
        }
        Ok(self.join(paths))
    }

    /// Runs what a receiver that is not null selects, which is often `likely`.
    fn call_selected(
        &mut self,
        scope: &mut Scope<'_>,
        Site { resolved, named }: Site,
        likely: Option<Meta<Method>>,
        arguments: Vec<Slot>,
    ) -> Result<Option<Slot>> {
        if let Some(named) = named {
            let passes = self.is_instance(arguments[0], named, false);
            self.require(scope, passes, true, Reason::Rare);
        }
        if resolved.cannot_be_overridden() {
            return self.invoke(scope, resolved, arguments);
        }
        let (selected, mut paths) = (self.look_up(scope, resolved, arguments[0]), Vec::new());
        if let Some(method) = likely.filter(|it| it.code().is_some_and(|code| size_of(code) <= 2 * TRIVIAL)) {
            let is_likely = self.with_constant(Binary::Equal, selected, method.address() as u64);
            let ([usual, rest], registers) = (self.fork(is_likely), scope.registers.clone());
            self.alternative(usual, &mut paths, |builder| builder.invoke(scope, method, arguments.clone()))?;
            (self.block, scope.registers) = (rest, registers);
        }
        self.alternative(self.block, &mut paths, |builder| {
            Ok(builder.call_address(scope, selected, &resolved, &arguments))
        })?;
        Ok(self.join(paths))
    }
}
