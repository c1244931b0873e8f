//! Constant objects, and loads, some of which give constants.

use gclab_classfile::bytecode::Element;
use gclab_classfile::descriptor::FieldType;
use gclab_core::ShapeId;
use gclab_jit::{Access, Alias, Binary, Op, Place as Where, Type, Value};

use super::instructions::element_access;
use super::types::only_class;
use super::{Abandoned, Builder, Constant, Reason, Result, Scope, Slot, cell_of, type_of};
use crate::class::{Class, Field};
use crate::code::Place;
use crate::meta::Meta;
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
    field.class.loader.is_privileged() && field.file().is_some_and(annotated)
}

/// Whether a field of an object that is already constant never changes.
fn is_fixed(field: &Field, holder: &Class) -> bool {
    let class = field.class;
    let Some(file) = class.file().filter(|_| field.flags.is_final()) else { return false };
    if field.flags.is_static() {
        return class.is_initialized() && class.has_fixed_statics() && !class.is_boot("java/lang/System");
    }
    if class.is_boot("java/lang/invoke/CallSite") {
        return holder.lineage_has("java/lang/invoke/ConstantCallSite");
    }
    class.hidden
        || file.record.is_some()
        || class.loader.is_boot()
            && IMMUTABLE.iter().any(|prefix| class.name.as_bytes().starts_with(prefix.as_bytes()))
}

pub(super) fn field_access(field: &Field) -> Access {
    Access {
        cell: cell_of(field.element),
        place: Where::Fixed(field.offset as u32),
        // Fields that share a number only hinder each other's optimisation.
        alias: Alias::Field((std::ptr::from_ref(field).addr() / align_of::<Field>()) as u32),
        volatile: field.flags.is_volatile(),
    }
}

impl Class {
    fn lineage_has(&self, name: &str) -> bool {
        self.is_boot(name) || self.ancestors.iter().any(|ancestor| ancestor.is_boot(name))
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
    pub(super) fn mirrored(&self, value: Value) -> Option<Meta<Class>> {
        self.handle_of(value)
            .filter(|&handle| self.t.class_of(handle) == vm().basics.class)
            .map(|mirror| Class::of_mirror(self.t, mirror))
    }

    pub(super) fn mirror(&mut self, class: Meta<Class>) -> Result<Slot> {
        self.object(class.mirror(self.t))
    }

    /// Keeps a class that the method's own class may not, for as long as the code.
    pub(super) fn retain(&mut self, class: Meta<Class>) -> Result<()> {
        if class.unloadable && class != self.root.class { self.mirror(class).map(drop) } else { Ok(()) }
    }

    /// The class of a shape that a profile names, if code may depend on it. A class that could be unloaded before
    /// this method's must not be kept alive by it.
    pub(super) fn profiled_class(&mut self, shape: ShapeId) -> Result<Option<Meta<Class>>> {
        let class = self.t.anchor(shape).and_then(|_| vm().class_of_shape(shape));
        let root = self.root.class;
        let class = class.filter(|&class| {
            !class.unloadable
                || class == root
                || !class.innermost().is_weak_hidden && root.loader.may_keep(self.t, &class.loader)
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

    /// Loads a field of `holder`, which is not null, and is the mirror if the field is static.
    pub(super) fn load_field(&mut self, scope: &Scope<'_>, holder: Value, field: &Field) -> Result<Slot> {
        let (element, constant) = (field.element, self.handle_of(holder));
        // On a path that never runs, a constant may be of any class.
        let constant =
            constant.filter(|&it| field.flags.is_static() || self.t.class_of(it).is_subtype_of(&field.class));
        if let Some(handle) = constant {
            if is_stable(field) {
                if let Some(slot) = self.stable_value(handle, field.offset, element)? {
                    return Ok(slot);
                }
            } else if is_fixed(field, &self.t.class_of(handle)) {
                return self.constant_value(
                    self.t.load_value(handle, field.offset, element),
                    type_of(element.kind()),
                );
            }
        }
        let access = field_access(field);
        let value = self.add(Op::Load(access), access.cell.loaded(), &[holder]);
        if let Some(site) =
            constant.filter(|_| self.is_bold && field.class.is_boot("java/lang/invoke/CallSite"))
            && field.name == "target"
        {
            // A language's runtime seldom links a call anew, and a constant method handle can be inlined.
            let target = self.constant_value(self.t.load_value(site, field.offset, element), Type::Ref)?;
            let is_unchanged = self.binary(Binary::Equal, value, target.value);
            self.require(scope, is_unchanged, true, Reason::Guess);
            return Ok(target);
        }
        let declared = FieldType::parse(&field.descriptor).filter(|_| element == Element::Reference);
        Ok(Slot { value, exact: declared.and_then(|declared| only_class(&field.class.loader, declared)) })
    }

    pub(super) fn length(&mut self, array: Value) -> Value {
        match self.handle_of(array).filter(|&handle| self.t.class_of(handle).is_array()) {
            Some(handle) => self.graph.int(self.t.length_of(handle) as i32),
            None => self.add(Op::Length, Type::Int, &[array]),
        }
    }

    pub(super) fn load_element(&mut self, array: Slot, index: Value, element: Element) -> Result<Slot> {
        let exact = array
            .exact
            .and_then(|class| class.component())
            .filter(|it| it.has_no_subtypes() && !it.is_primitive());
        let array = array.value;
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
        Ok(Slot {
            value: self.add(Op::Load(element_access(element)), type_of(element.kind()), &[array, index]),
            exact,
        })
    }
}
