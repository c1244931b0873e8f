//! Calls whose target is known, or is named by a method handle.

use gclab_classfile::Name;
use gclab_classfile::bytecode::{Element, Instruction};
use gclab_jit::{Access, Alias, Binary, BlockId, Cell, Op, Place, Type, Unary, Value};

use super::super::helpers;
use super::instructions::element_access;
use super::types::only_class;
use super::{Builder, Result, Scope, Slot, type_of};
use crate::class::{Body, Caches, Class, Linker, Method, MethodId, Resolved};
use crate::code::Opcode;
use crate::meta::Meta;
use crate::vm::vm;

impl Scope<'_> {
    /// The arguments of the present call, for a method that takes `elements`.
    fn arguments(&self, elements: impl Iterator<Item = Element>) -> Vec<Slot> {
        let op = self.op();
        let mut register = op.b;
        let next = |element: Element| {
            let slot = self.slot(if register == op.b { op.c } else { register });
            register += element.kind().slots() as u16;
            slot
        };
        elements.map(next).collect()
    }
}

impl Builder<'_> {
    /// Writes the scope's present instruction, which is a call.
    pub(super) fn call(&mut self, scope: &mut Scope<'_>, opcode: Opcode) -> Result<()> {
        let op = scope.op();
        let result = match opcode {
            Opcode::CallAdapter => {
                let site = op.adapter_site();
                let mut arguments =
                    scope.arguments(site.method.arguments().take(site.method.arguments().count() - 1));
                if site.has_receiver {
                    self.require_nonzero(scope, arguments[0].value);
                }
                arguments.push(self.kept(site.appendix)?);
                self.invoke(scope, site.method, arguments)?
            }
            Opcode::CallInterface => {
                let site = op.interface_site();
                self.dispatch(scope, site.method, site.named, scope.arguments(site.method.arguments()))?
            }
            Opcode::CallVirtual => {
                let Instruction::Invoke(_, index) = scope.method.source_of(scope.index) else {
                    unreachable!("it is a call")
                };
                let Some(Resolved::Method(method)) = scope.method.class.resolved(index) else {
                    unreachable!("it has been resolved")
                };
                self.dispatch(scope, method, None, scope.arguments(method.arguments()))?
            }
            _ => {
                let method = op.callee();
                let arguments = scope.arguments(method.arguments());
                if opcode == Opcode::CallSpecial {
                    self.require_nonzero(scope, arguments[0].value);
                }
                self.invoke(scope, method, arguments)?
            }
        };
        scope.registers[usize::from(op.a())] = result;
        Ok(())
    }

    /// Calls the method at address `target`, which takes and returns what `like` does.
    pub(super) fn call_address(
        &mut self,
        scope: &Scope<'_>,
        target: Value,
        like: &Method,
        arguments: &[Slot],
    ) -> Option<Slot> {
        let catches = scope.catches();
        let state = if catches { self.state_if_thrown(scope) } else { self.place(scope) };
        let inputs: Vec<_> = std::iter::once(target).chain(arguments.iter().map(|slot| slot.value)).collect();
        let result = like.returns.map(|element| type_of(element.kind()));
        let value = self.add_with(state, Op::Call { catches }, result.unwrap_or(Type::Void), &inputs);
        let exact =
            like.signature().return_type().and_then(|declared| only_class(&like.class.loader, declared));
        result.map(|_| Slot { value, exact })
    }

    /// Runs exactly `method`. The path may end in it.
    pub(super) fn invoke(
        &mut self,
        scope: &mut Scope<'_>,
        method: Meta<Method>,
        mut arguments: Vec<Slot>,
    ) -> Result<Option<Slot>> {
        if let Some(result) = self.intrinsic(scope, method, &arguments)? {
            return Ok(result);
        }
        if let Some(&Body::Linker(linker)) = method.known_body()
            && let Some(handle) =
                self.handle_of(arguments[if linker == Linker::Basic { 0 } else { arguments.len() - 1 }].value)
            && let Some(target) = linker.named_by(self.t, self.t.get(&handle))
        {
            self.retain(target.class)?;
            arguments.truncate(arguments.len() - usize::from(linker != Linker::Basic));
            let kinds = target.arguments().map(|element| type_of(element.kind()));
            assert!(
                kinds.eq(arguments.iter().map(|slot| self.graph[slot.value].result)),
                "{method} cannot go on to {target}"
            );
            if matches!(linker, Linker::Virtual | Linker::Interface) {
                return self.dispatch(scope, target, None, arguments);
            }
            if linker == Linker::Special {
                self.require_nonzero(scope, arguments[0].value);
            }
            return self.invoke(scope, target, arguments);
        }
        if let Some(&Body::Linker(linker @ (Linker::Basic | Linker::Static | Linker::Special))) =
            method.known_body()
        {
            let naming = if linker == Linker::Basic { arguments.first().copied() } else { arguments.pop() };
            let target = self.named_method(scope, linker, naming.expect("a linker has that argument").value);
            if linker == Linker::Special {
                self.require_nonzero(scope, arguments[0].value);
            }
            return Ok(self.call_address(scope, target, &method, &arguments));
        }
        if self.should_inline(scope, method) {
            return self.inline(scope, method, arguments);
        }
        let target = self.address(method.address());
        Ok(self.call_address(scope, target, &method, &arguments))
    }

    /// The address of the method that a linker's method handle or `MemberName` names.
    fn named_method(&mut self, scope: &Scope<'_>, linker: Linker, naming: Value) -> Value {
        let load = |builder: &mut Self, object, offset: usize, of| {
            let place = Place::Fixed(offset as u32);
            let access = Access { cell: Cell::Whole(of), place, alias: Alias::Any, volatile: false };
            builder.require_nonzero(scope, object);
            builder.add(Op::Load(access), of, &[object])
        };
        let (references, id_offset) = linker.path_to_method();
        let member =
            references.into_iter().fold(naming, |object, offset| load(self, object, offset, Type::Ref));
        let id = load(self, member, id_offset, Type::Long);

        // The id of a linker has the shape of null, whose class declares no method.
        let shape = self.with_constant(Binary::Ushr, id, MethodId::SHAPE_SHIFT.into());
        let [shape, index] = [shape, id].map(|half| self.add(Op::Unary(Unary::Convert), Type::Int, &[half]));
        let class = self.class_with_shape(shape);
        let (count, first) = (
            self.peek(class, Caches::METHOD_COUNT, Type::Int),
            self.peek(class, Caches::METHODS, Type::Long),
        );
        let is_declared = self.binary(Binary::Below, index, count);
        let index = self.add(Op::Unary(Unary::Convert), Type::Long, &[index]);
        let offset = self.with_constant(Binary::Mul, index, size_of::<Method>() as u64);
        let declared = self.binary(Binary::Add, first, offset);
        let ask = Op::OrAsk(helpers::method_with_id as *const () as usize);
        let method = self.add(ask, Type::Long, &[is_declared, declared, id]);
        self.require_nonzero(scope, method)
    }

    /// Runs `write` in `block`, if that can be reached, and notes where the path ends up.
    pub(super) fn alternative(
        &mut self,
        block: Option<BlockId>,
        paths: &mut Vec<(BlockId, Option<Slot>)>,
        write: impl FnOnce(&mut Self) -> Result<Option<Slot>>,
    ) -> Result<()> {
        self.block = block;
        let result = block.map(|_| write(self)).transpose()?.flatten();
        paths.extend(self.block.take().map(|block| (block, result)));
        Ok(())
    }

    /// Writes an allocation that needs the runtime, as a call to the JDK's own method for it.
    pub(super) fn allocate_multi_array(&mut self, scope: &mut Scope<'_>, class: Meta<Class>) -> Result<()> {
        let op = scope.op();
        let count = scope.code.operand_count(scope.index).expect("the instruction has lengths");
        let length = self.graph.int(count.into());
        let lengths = self.allocate(scope, vm().primitives.array(Element::Int), Some(length));
        for position in 0..count {
            let index = self.graph.int(position.into());
            self.store(element_access(Element::Int), &[lengths.value, scope.value(op.b + position), index]);
        }
        let element =
            (0..count).fold(class, |class, _| class.component().expect("the class has those dimensions"));
        let arguments = [self.mirror(element)?, lengths];
        let (name, descriptor) = ("multiNewArray", "(Ljava/lang/Class;[I)Ljava/lang/Object;");
        let method = vm()
            .boot
            .loaded(Name::new("java/lang/reflect/Array"))
            .and_then(|holder| holder.declared_method(Name::new(name), Name::new(descriptor)));
        let method = method.expect("the class is initialised at start-up");
        let target = self.address(method.address());
        let object = self.call_address(scope, target, &method, &arguments).expect("it returns the object");
        scope.set(op.a(), Slot { exact: Some(class), ..object });
        Ok(())
    }
}
