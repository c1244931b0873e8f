//! The methods of `Unsafe` that become a few instructions. Var handles and buffers are built on them.

use gclab_classfile::Name;
use gclab_classfile::bytecode::Element;
use gclab_core::{Barriers, BeforeWrite, OnRead, REFERENT_OFFSET};
use gclab_jit::{Access, Alias, Binary, Cell, Op, Place, Type, Value, Writes};

use super::super::helpers;
use super::intrinsics::{Intrinsic, gives};
use super::{Builder, Reason, Result, Scope, Slot, cell_of};
use crate::class::{Class, Method};
use crate::meta::Meta;
use crate::vm::vm;

/// What a method does with one field or element.
enum Kind {
    Get,
    Put,
    Compare,
}

impl Kind {
    fn of(name: &[u8]) -> Option<Self> {
        [(&b"get"[..], Self::Get), (b"put", Self::Put), (b"compareAnd", Self::Compare)]
            .into_iter()
            .find_map(|(prefix, kind)| name.starts_with(prefix).then_some(kind))
    }
}

impl Builder<'_> {
    /// Deoptimises if a reference is to be read from a referent, which a concurrent marker must hear of.
    fn require_no_referent(&mut self, scope: &Scope<'_>, holder: Slot, offset: Value) {
        let is_first = self.with_constant(Binary::Equal, offset, REFERENT_OFFSET as u64);
        if !matches!(
            vm().runtime.barriers(),
            Barriers { before_write: BeforeWrite::Never, read: OnRead::Never, .. }
        ) && self.graph.constant_of(is_first) != Some(0)
        {
            let reference =
                vm().boot.loaded(Name::new("java/lang/ref/Reference")).expect("it is loaded at start-up");
            let [first, other] = self.fork(is_first);
            self.block = first;
            let is_reference = self.is_instance(holder, reference, false);
            self.require(scope, is_reference, false, Reason::Rare);
            self.join(self.block.into_iter().chain(other).map(|block| (block, None)).collect());
        }
    }

    /// Adds the instruction that `op` makes of an access, within the object that is the first of `inputs` or, if
    /// that is null, outside the heap. Returns its value, unless it has none.
    fn access_anywhere(
        &mut self,
        scope: &Scope<'_>,
        access: Access,
        op: fn(Access) -> Op,
        result: Type,
        inputs: &[Value],
    ) -> Option<Value> {
        // References are only ever in objects.
        let is_outside =
            if access.cell == Cell::Whole(Type::Ref) { self.graph.int(0) } else { self.is_zero(inputs[0]) };
        let [outside, within] = self.fork(is_outside);
        let mut paths = Vec::new();
        for (block, place) in [(within, Place::Computed), (outside, Place::Raw)] {
            let Some(block) = block else { continue };
            let state = (place == Place::Raw).then(|| self.state(scope, Reason::Rare));
            let value = self.graph.add(block, op(Access { place, ..access }), result, inputs, state);
            paths.push((block, (result != Type::Void).then_some(value.into())));
        }
        self.join(paths).map(|slot| slot.value)
    }

    pub(super) fn unsafe_access(
        &mut self,
        scope: &mut Scope<'_>,
        method: Meta<Method>,
        arguments: &[Slot],
    ) -> Result<Intrinsic> {
        let name = method.name.as_bytes();
        match (name, arguments) {
            (b"loadFence" | b"storeFence" | b"fullFence", _) => {
                return Ok(Some(self.effect(Op::Fence(name == b"fullFence"), &[])));
            }
            (b"allocateInstance", &[_, mirror]) => {
                let is_simple = |class: &Meta<Class>| {
                    class.is_initialized() && !class.flags.is_abstract() && *class != vm().basics.class
                };
                return Ok(self
                    .mirrored(mirror.value)
                    .filter(is_simple)
                    .and_then(|class| gives(self.allocate(scope, class, None))));
            }
            _ => {}
        }
        let is_builtin = matches!(method.known_body(), Some(crate::class::Body::Builtin(_)));
        let kind = Kind::of(name)
            .filter(|_| is_builtin && method.descriptor.as_bytes().starts_with(b"(Ljava/lang/Object;J"));
        let (&[_, holder, offset, ref operands @ ..], Some(kind)) = (arguments, kind) else {
            return Ok(None);
        };
        let Some(element) = method.arguments().nth(3).or(method.returns) else { return Ok(None) };
        let alias =
            if holder.exact.is_some_and(|class| class.is_array()) { Alias::Element } else { Alias::Any };
        let is_ordered = name.ends_with(b"Volatile") || name.ends_with(b"Acquire");
        let access = Access { cell: cell_of(element), place: Place::Computed, alias, volatile: is_ordered };
        let (object, offset, of) = (holder.value, offset.value, access.cell.loaded());
        if access.cell == Cell::Whole(Type::Ref) {
            self.require_nonzero(scope, object);
        }
        Ok(match (kind, operands) {
            (Kind::Get, []) => {
                if element == Element::Reference {
                    self.require_no_referent(scope, holder, offset);
                }
                let value = self
                    .access_anywhere(scope, access, Op::Load, of, &[object, offset])
                    .expect("a load has a value");
                let is_false = (element == Element::Boolean).then(|| self.is_zero(value));
                gives(is_false.map_or(value, |is_false| self.is_zero(is_false)))
            }
            (Kind::Put, [value]) => {
                // The fence after a release store keeps it from being dropped if the next overwrites it.
                let is_release = name.ends_with(b"Release");
                if is_release {
                    self.effect(Op::Fence(false), &[]);
                }
                let store = |access| Op::Store { access, fresh: false };
                self.access_anywhere(scope, access, store, Type::Void, &[object, value.value, offset]);
                if is_release {
                    self.effect(Op::Fence(false), &[]);
                }
                Some(None)
            }
            (Kind::Compare, [expected, value]) => {
                let held = match of {
                    Type::Ref if !matches!(vm().runtime.barriers().read, OnRead::Never) => self.add(
                        Op::Helper(helpers::compare_exchange as *const () as usize, Writes::Anything),
                        of,
                        &[object, offset, expected.value, value.value],
                    ),
                    _ => self
                        .access_anywhere(
                            scope,
                            access,
                            Op::CompareExchange,
                            of,
                            &[object, expected.value, value.value, offset],
                        )
                        .expect("it gives what was there"),
                };
                gives(if name.starts_with(b"compareAndSet") {
                    self.binary(Binary::Equal, held, expected.value)
                } else {
                    held
                })
            }
            _ => unreachable!("{method} has other parameters than its name says"),
        })
    }
}
