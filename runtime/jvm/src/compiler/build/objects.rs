//! Constant objects, the fields of theirs that never change, and type tests.

use gclab_classfile::bytecode::Element;
use gclab_classfile::descriptor::FieldType;
use gclab_core::{MutatorLayout, ShapeId};
use gclab_jit::{Access, Binary, Op, Place as Where, Type, Unary, Value};

use super::super::helpers;
use super::instructions::element_access;
use super::{Abandoned, Builder, Constant, Reason, Result, Scope, Slot, cell_of, type_of};
use crate::class::{Caches, Class, Field};
use crate::code::Place;
use crate::thread::{self, Ref, element_offset};
use crate::vm::vm;

/// An object that is known as the code is compiled.
pub(super) struct Object {
    value: Value,
    handle: Ref,
    /// Whether it is an array whose elements change at most once, from zero.
    is_stable: bool,
}

/// The JDK's classes whose final fields nothing writes after construction.
const IMMUTABLE: [&str; 5] = [
    "java/lang/invoke/",
    "sun/invoke/",
    "java/util/concurrent/atomic/",
    "java/lang/Class",
    "java/lang/String",
];

/// Whether a field's value, once it is not zero, never changes.
fn is_stable(field: &Field) -> bool {
    let annotated = |file: &gclab_classfile::Field<'_>| {
        file.annotations.contains(field.class.pool(), "Ljdk/internal/vm/annotation/Stable;")
    };
    field.class.loader.is_privileged() && field.file.is_some_and(annotated)
}

/// Whether a field of an object that is already constant never changes.
fn is_fixed(field: &Field, holder: &Class) -> bool {
    let class = field.class;
    let Some(file) = class.file().filter(|_| field.flags.is_final()) else { return false };
    if field.flags.is_static() {
        return class.is_initialized() && class.has_strict_finals() && !class.is_boot("java/lang/System");
    }
    if class.is_boot("java/lang/invoke/CallSite") {
        return holder.lineage_has("java/lang/invoke/ConstantCallSite");
    }
    class.hidden
        || file.record.is_some()
        || class.loader.is_boot()
            && IMMUTABLE.iter().any(|prefix| class.name.as_bytes().starts_with(prefix.as_bytes()))
}

impl Class {
    fn lineage_has(&self, name: &str) -> bool {
        self.is_boot(name) || self.ancestors.iter().any(|ancestor| ancestor.is_boot(name))
    }

    /// Whether every object of this type has this very class.
    fn has_no_subtypes(&self) -> bool {
        self.innermost().flags.is_final()
    }
}

impl Builder<'_> {
    /// An object as a constant.
    pub(super) fn object(&mut self, handle: Ref) -> Result<Slot> {
        let t = &mut *self.t;
        let known = self.objects.iter().find(|known| t.same(Some(known.handle), Some(handle)));
        let value = match known {
            Some(known) => known.value,
            None => {
                let (slot, constant) = if self.root.class.unloadable {
                    self.root
                        .class
                        .keep(t, Some(handle))
                        .map_err(|_| (t.catch(), Abandoned::OutOfMemory).1)?;
                    let weak = t.weak(t.get(&handle));
                    (weak.root().address(), Constant::Followed(weak))
                } else {
                    let global = t.global(t.get(&handle));
                    (global.root().address(), Constant::Held(global))
                };
                self.constants.push(constant);
                self.objects.push_mut(Object { value: self.graph.root(slot), handle, is_stable: false }).value
            }
        };
        Ok(Slot { value, exact: Some(self.t.class_of(handle)) })
    }

    /// The object that a value is, if it is a constant.
    pub(super) fn handle_of(&self, value: Value) -> Option<Ref> {
        self.objects.iter().find(|object| object.value == value).map(|object| object.handle)
    }

    /// The class that a value stands for, if it is a constant mirror.
    pub(super) fn mirrored(&self, value: Value) -> Option<&'static Class> {
        self.handle_of(value)
            .filter(|&handle| self.t.class_of(handle) == vm().basics.class)
            .map(|mirror| Class::of_mirror(self.t, mirror))
    }

    pub(super) fn mirror(&mut self, class: &'static Class) -> Result<Slot> {
        self.object(class.mirror(self.t))
    }

    /// Keeps a class that the method's own class may not, for as long as the code.
    pub(super) fn retain(&mut self, class: &'static Class) -> Result<()> {
        if class.unloadable && class != self.root.class { self.mirror(class).map(drop) } else { Ok(()) }
    }

    /// The class of a shape that a profile names, if code may depend on it. A class that could be unloaded before
    /// this method's must not be kept alive by it.
    pub(super) fn profiled_class(&mut self, shape: ShapeId) -> Result<Option<&'static Class>> {
        let class = self.t.anchor(shape).and_then(|_| vm().class_of_shape(shape));
        let root = self.root.class;
        let class = class.filter(|&class| {
            !class.unloadable
                || class == root
                || class.loader == root.loader && !class.innermost().is_weak_hidden
        });
        class
            .filter(|&class| class != vm().basics.class)
            .map(|class| self.retain(class).map(|()| class))
            .transpose()
    }

    fn constant_value(&mut self, value: thread::Value, of: Type) -> Result<Slot> {
        match value {
            thread::Value::Ref(Some(handle)) => self.object(handle),
            other => Ok(self.graph.constant(of, other.bits()).into()),
        }
    }

    pub(super) fn kept(&mut self, place: Place) -> Result<Slot> {
        let class = vm().class_of_shape(place.shape).expect("the class is being compiled");
        self.constant_value(class.kept(self.t, place.position).into(), Type::Ref)
    }

    /// What a constant holds at `offset`, unless it is zero and so may still change.
    fn stable_value(&mut self, holder: Ref, offset: usize, element: Element) -> Result<Option<Slot>> {
        let value = self.t.load_value(holder, offset, element);
        let slot =
            (value.bits() != 0).then(|| self.constant_value(value, type_of(element.kind()))).transpose()?;
        if let Some(Slot { value, exact: Some(class) }) = slot {
            self.objects
                .iter_mut()
                .filter(|object| object.value == value)
                .for_each(|object| object.is_stable |= class.is_array());
        }
        Ok(slot)
    }

    pub(super) fn load_field(
        &mut self,
        holder: Value,
        offset: u32,
        element: Element,
        volatile: bool,
    ) -> Result<Slot> {
        if let Some(handle) = self.handle_of(holder) {
            let class = self.t.class_of(handle);
            let instance = class
                .lineage()
                .flat_map(|class| class.fields.iter())
                .filter(|field| !field.flags.is_static());
            let statics = self
                .mirrored(holder)
                .into_iter()
                .flat_map(|class| class.fields.iter())
                .filter(|field| field.flags.is_static());
            match instance
                .chain(statics)
                .find(|field| field.offset == offset as usize && field.element == element)
            {
                Some(field)
                    if is_stable(field)
                        && let Some(slot) = self.stable_value(handle, field.offset, element)? =>
                {
                    return Ok(slot);
                }
                Some(field) if is_fixed(field, class) && !is_stable(field) => {
                    return self.constant_value(
                        self.t.load_value(handle, field.offset, element),
                        type_of(element.kind()),
                    );
                }
                _ => {}
            }
        }
        let access = Access { cell: cell_of(element), place: Where::Fixed(offset), volatile };
        Ok(self.add(Op::Load(access), access.cell.loaded(), &[holder]).into())
    }

    pub(super) fn length(&mut self, array: Value) -> Value {
        match self.handle_of(array).filter(|&handle| self.t.class_of(handle).is_array()) {
            Some(handle) => self.graph.int(self.t.length_of(handle) as i32),
            None => self.add(Op::Length, Type::Int, &[array]),
        }
    }

    pub(super) fn load_element(&mut self, array: Value, index: Value, element: Element) -> Result<Slot> {
        let stable = self
            .objects
            .iter()
            .find(|object| object.value == array && object.is_stable)
            .map(|object| object.handle);
        if let Some(array) = stable
            .filter(|&array| self.t.class_of(array).array_element().map(cell_of) == Some(cell_of(element)))
            && let Some(index) = self
                .graph
                .constant_of(index)
                .filter(|index| (0..self.t.length_of(array) as i64).contains(index))
            && let Some(slot) = self.stable_value(array, element_offset(element, index as usize), element)?
        {
            return Ok(slot);
        }
        Ok(self.add(Op::Load(element_access(element)), type_of(element.kind()), &[array, index]).into())
    }

    /// Notes the parameters whose declared type is their exact class.
    pub(super) fn learn_parameters(&mut self, scope: &mut Scope<'_>) {
        let (method, loader) = (scope.method, scope.method.class.loader);
        let receiver = (!method.flags.is_static()).then_some((Some(method.class), 1));
        let declared = |parameter: FieldType<'_>| {
            (parameter.class_name().and_then(|name| loader.loaded(name)), parameter.slots() as u16)
        };
        let mut register = 0;
        for (class, slots) in receiver.into_iter().chain(method.signature().parameters().map(declared)) {
            class
                .filter(|class| class.has_no_subtypes() && !class.is_interface())
                .inspect(|class| scope.learn(scope.value(register), class));
            register += slots;
        }
        if receiver.is_some() {
            self.graph.receiver = Some(scope.value(0));
        }
    }

    pub(super) fn peek(&mut self, address: Value, offset: usize, of: Type) -> Value {
        self.add(Op::Peek(offset as i32), of, &[address])
    }

    /// The address of entry `index`, an `Int`, of a table whose entries take `stride` bytes.
    fn entry(&mut self, table: Value, index: Value, stride: usize) -> Value {
        let index = self.add(Op::Unary(Unary::Convert), Type::Long, &[index]);
        let offset = self.with_constant(Binary::Shl, index, stride.ilog2().into());
        self.binary(Binary::Add, table, offset)
    }

    pub(super) fn address(&mut self, address: usize) -> Value {
        self.graph.constant(Type::Long, address as u64)
    }

    /// The address of the class of an object that is not null.
    pub(super) fn class_of(&mut self, object: Slot) -> Value {
        if let Some(class) = object.exact {
            return self.address(class.address());
        }
        let (table, shape) = (
            self.address(vm().shape_classes().as_ptr().expose_provenance()),
            self.add(Op::Shape, Type::Int, &[object.value]),
        );
        let entry = self.entry(table, shape, size_of::<usize>());
        self.peek(entry, 0, Type::Long)
    }

    /// Whether an object that is not null needs finalizing.
    pub(super) fn has_finalizer(&mut self, object: Slot) -> Value {
        const OFFSET: usize = std::mem::offset_of!(Class, has_finalizer);
        if let Some(class) = object.exact {
            return self.graph.int(class.has_finalizer.into());
        }
        let class = self.class_of(object);
        let word = self.peek(class, OFFSET / 4 * 4, Type::Int);
        let flag = self.with_constant(Binary::Ushr, word, 8 * (OFFSET % 4) as u64);
        self.with_constant(Binary::And, flag, 1)
    }

    /// `Object.getClass`, of an object that is not null.
    pub(super) fn mirror_of(&mut self, object: Slot) -> Result<Slot> {
        if let Some(class) = object.exact {
            return self.mirror(class);
        }
        let class = self.class_of(object);
        let shape = self.peek(class, std::mem::offset_of!(Class, shape), Type::Int);
        let anchors = self.address(self.t.anchor_root(ShapeId::new(0)).address());
        let entry = self.entry(anchors, shape, MutatorLayout::ANCHOR_STRIDE);
        Ok(Slot { value: self.add(Op::RootAt, Type::Ref, &[entry]), exact: Some(vm().basics.class) })
    }

    pub(super) fn has_shape_of(&mut self, object: Value, class: &Class) -> Value {
        let shape = self.add(Op::Shape, Type::Int, &[object]);
        self.with_constant(Binary::Equal, shape, class.shape.index() as u64)
    }

    /// Whether the class at an address is a subtype of the one with a shape.
    fn is_subtype(&mut self, class: Value, shape: Value) -> Value {
        let way = self.with_constant(Binary::And, shape, Caches::SUPERTYPES as u64 - 1);
        let cached = match self.graph.constant_of(way) {
            Some(way) => {
                self.peek(class, Caches::FIRST_SUPERTYPE + way as usize * size_of::<u32>(), Type::Int)
            }
            None => {
                let entry = self.entry(class, way, size_of::<u32>());
                self.peek(entry, Caches::FIRST_SUPERTYPE, Type::Int)
            }
        };
        let about = self.with_constant(Binary::Ushr, cached, 1);
        let is_hit = self.binary(Binary::Equal, about, shape);
        let answer = self.add(
            Op::OrAsk(helpers::is_subtype as *const () as usize),
            Type::Int,
            &[is_hit, cached, class, shape],
        );
        self.with_constant(Binary::And, answer, 1)
    }

    /// `test` of an object, or `if_null`.
    fn unless_null(&mut self, object: Value, if_null: bool, test: impl FnOnce(&mut Self) -> Value) -> Value {
        let is_null = self.is_zero(object);
        let [null, present] = self.fork(is_null);
        let mut paths: Vec<_> =
            null.map(|block| (block, Some(self.graph.int(if_null.into()).into()))).into_iter().collect();
        if present.is_some() {
            self.block = present;
            let answer = test(self);
            paths.push((self.current(), Some(answer.into())));
        }
        self.join(paths).expect("each path has an answer").value
    }

    /// Whether an object is an instance of `class`, or else `if_null`.
    pub(super) fn is_instance(&mut self, object: Slot, class: &'static Class, if_null: bool) -> Value {
        let known = object
            .exact
            .map(|exact| exact.is_subtype_of(class))
            .or((class == vm().basics.object).then_some(true));
        match known {
            Some(answer) if answer == if_null => self.graph.int(answer.into()),
            Some(answer) => {
                let is_null = self.is_zero(object.value);
                self.with_constant(Binary::Xor, is_null, answer.into())
            }
            // Null has a header that can be read, with a shape that is no class's. Mirrors have many shapes.
            None if class.has_no_subtypes() && class != vm().basics.class => {
                let has_shape = self.has_shape_of(object.value, class);
                let is_null = if if_null { self.is_zero(object.value) } else { self.graph.int(0) };
                self.binary(Binary::Or, has_shape, is_null)
            }
            None => self.unless_null(object.value, if_null, |builder| {
                let (own, shape) = (builder.class_of(object), builder.graph.int(class.shape.index() as i32));
                builder.is_subtype(own, shape)
            }),
        }
    }

    /// Deoptimises unless an object is null or an instance of `class`.
    pub(super) fn cast(&mut self, scope: &mut Scope<'_>, object: Slot, class: &'static Class) {
        let passes = self.is_instance(object, class, true);
        self.require(scope, passes, true, Reason::Rare);
        if class.has_no_subtypes() {
            scope.learn(object.value, class);
        }
    }

    /// Deoptimises unless a reference array can hold a value.
    pub(super) fn check_store(&mut self, scope: &Scope<'_>, array: Slot, value: Slot) {
        let passes = match array.exact.and_then(Class::component) {
            Some(component) => self.is_instance(value, component, true),
            None => self.unless_null(value.value, true, |builder| {
                let (array, own) = (builder.class_of(array), builder.class_of(value));
                let component = builder.peek(array, Caches::COMPONENT, Type::Int);
                builder.is_subtype(own, component)
            }),
        };
        self.require(scope, passes, true, Reason::Rare);
    }
}
