//! What is known of an object's class, and the tests for it.

use std::mem::offset_of;

use gclab_classfile::descriptor::FieldType;
use gclab_core::{MutatorLayout, ShapeId};
use gclab_jit::{Access, Alias, Binary, Cell, Op, Place, Type, Unary, Value};

use super::super::helpers;
use super::{Builder, Reason, Result, Scope, Slot};
use crate::class::{Caches, Class, Traits};
use crate::loader::Loader;
use crate::meta::Meta;
use crate::vm::vm;

impl Class {
    /// Whether every object of this type has this very class.
    pub(super) fn has_no_subtypes(&self) -> bool {
        self.innermost().flags.is_final()
    }
}

/// The class of every object of a type that a class of `loader` declares, if there is only one.
pub(super) fn only_class(loader: &Loader, declared: FieldType<'_>) -> Option<Meta<Class>> {
    let (dimensions, innermost) = declared.innermost();
    let class = match innermost.class_name() {
        Some(name) => loader.loaded(name).filter(|class| class.has_no_subtypes() && !class.is_interface())?,
        None if dimensions == 0 => return None,
        None => vm().primitives.class(Some(innermost.element())),
    };
    (0..dimensions).try_fold(class, |class, _| class.known_array())
}

impl Scope<'_> {
    /// Notes the parameters whose declared type is their exact class.
    pub(super) fn learn_parameters(&mut self) {
        let (method, mut register) = (self.method, 0);
        if !method.flags.is_static() {
            if method.class.has_no_subtypes() {
                self.learn(self.value(0), method.class);
            }
            register = 1;
        }
        for parameter in method.signature().parameters() {
            if self.slot(register).exact.is_none()
                && let Some(class) = only_class(&method.class.loader, parameter)
            {
                self.learn(self.value(register), class);
            }
            register += parameter.slots() as u16;
        }
    }
}

impl Builder<'_> {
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

    pub(super) fn class_with_shape(&mut self, shape: Value) -> Value {
        let table = self.address(vm().shape_classes().as_ptr().expose_provenance());
        let entry = self.entry(table, shape, size_of::<usize>());
        self.peek(entry, 0, Type::Long)
    }

    /// The address of an object's class. That of null is `void`, unless the class is known.
    pub(super) fn class_of(&mut self, object: Slot) -> Value {
        if let Some(class) = object.exact {
            return self.address(class.address());
        }
        let shape = self.add(Op::Shape, Type::Int, &[object.value]);
        self.class_with_shape(shape)
    }

    /// Whether one of the bits in `mask` is set in the number at `offset` in a class.
    fn has_bits(&mut self, class: Value, offset: usize, mask: u64) -> Value {
        let word = self.peek(class, offset / 4 * 4, Type::Int);
        let bits = self.with_constant(Binary::And, word, mask << (8 * (offset % 4)));
        let is_clear = self.is_zero(bits);
        self.is_zero(is_clear)
    }

    /// Whether an object that is not null needs finalizing.
    pub(super) fn has_finalizer(&mut self, object: Slot) -> Value {
        if let Some(class) = object.exact {
            return self.graph.int(class.has_finalizer.into());
        }
        let class = self.class_of(object);
        self.has_bits(class, offset_of!(Class, has_finalizer), 1)
    }

    /// The index of the shape of the class that a mirror stands for. The mirror is not null.
    fn mirrored_shape(&mut self, mirror: Value) -> Value {
        if let Some(class) = self.mirrored(mirror) {
            return self.graph.int(class.shape.index() as i32);
        }
        let place = Place::Fixed(Class::shape_offset() as u32);
        let access = Access { cell: Cell::Whole(Type::Int), place, alias: Alias::Field(0), volatile: false };
        self.add(Op::Load(access), Type::Int, &[mirror])
    }

    /// What a method of `Class` answers, if it is a question about types. Its receiver is not null.
    pub(super) fn ask_mirror(
        &mut self,
        scope: &mut Scope<'_>,
        name: &[u8],
        arguments: &[Slot],
    ) -> Option<Slot> {
        let (mirror, known) = (arguments[0].value, self.mirrored(arguments[0].value));
        let answer = match (name, known) {
            (b"cast", Some(class)) => {
                self.cast(scope, arguments[1], class);
                return Some(arguments[1]);
            }
            (b"isInstance", Some(class)) => self.is_instance(arguments[1], class, false),
            (b"isInstance", None) => {
                let (own, shape) =
                    (self.class_of(Slot::from(arguments[1].value)), self.mirrored_shape(mirror));
                let (is_subtype, is_null) = (self.is_subtype(own, shape), self.is_zero(arguments[1].value));
                let is_present = self.is_zero(is_null);
                self.binary(Binary::And, is_subtype, is_present)
            }
            (b"isAssignableFrom", Some(class)) if let Some(other) = self.mirrored(arguments[1].value) => {
                self.graph.int(other.is_subtype_of(&class).into())
            }
            (b"isAssignableFrom", _) => {
                let other = self.require_nonzero(scope, arguments[1].value);
                let (other, shape) = (self.mirrored_class(other), self.mirrored_shape(mirror));
                self.is_subtype(other, shape)
            }
            (b"isArray", _) => self.has_trait(mirror, Traits::ARRAY),
            (b"isInterface", _) => self.has_trait(mirror, Traits::INTERFACE),
            (b"isPrimitive", _) => self.has_trait(mirror, Traits::PRIMITIVE),
            (b"getModifiers", _) => self.traits(mirror, Traits::MODIFIERS),
            _ => return None,
        };
        Some(answer.into())
    }

    /// The address of the class that a mirror stands for.
    fn mirrored_class(&mut self, mirror: Value) -> Value {
        let shape = self.mirrored_shape(mirror);
        self.class_with_shape(shape)
    }

    /// The bits in `mask` of the [`Traits`] of a mirror's class.
    fn traits(&mut self, mirror: Value, mask: u32) -> Value {
        if let Some(class) = self.mirrored(mirror) {
            return self.graph.int((class.traits().0 & mask) as i32);
        }
        let class = self.mirrored_class(mirror);
        let traits = self.peek(class, Caches::TRAITS, Type::Int);
        self.with_constant(Binary::And, traits, mask.into())
    }

    fn has_trait(&mut self, mirror: Value, bit: u32) -> Value {
        let masked = self.traits(mirror, bit);
        let is_clear = self.is_zero(masked);
        self.is_zero(is_clear)
    }

    /// Whether an object is an array, which null is not unless its class is known.
    pub(super) fn is_array(&mut self, object: Slot) -> Value {
        let class = self.class_of(object);
        self.has_bits(class, Caches::TRAITS, Traits::ARRAY.into())
    }

    /// `Object.getClass`, of an object that is not null.
    pub(super) fn mirror_of(&mut self, object: Slot) -> Result<Slot> {
        if let Some(class) = object.exact {
            return self.mirror(class);
        }
        let class = self.class_of(object);
        let shape = self.peek(class, offset_of!(Class, shape), Type::Int);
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

    /// Whether an object is an instance of `class`, or else `if_null`.
    pub(super) fn is_instance(&mut self, object: Slot, class: Meta<Class>, if_null: bool) -> Value {
        let known = object
            .exact
            .map(|exact| exact.is_subtype_of(&class))
            .or((class == vm().basics.object).then_some(true));
        match known {
            Some(answer) if answer == if_null => self.graph.int(answer.into()),
            Some(answer) => {
                let is_null = self.is_zero(object.value);
                self.with_constant(Binary::Xor, is_null, answer.into())
            }
            None => {
                // Null has a header that can be read, with the shape of `void`. Mirrors have many shapes.
                let passes = if class.has_no_subtypes() && class != vm().basics.class {
                    self.has_shape_of(object.value, &class)
                } else {
                    let (own, shape) = (self.class_of(object), self.graph.int(class.shape.index() as i32));
                    match class.display_offset() {
                        Some(offset) => {
                            let ancestor = self.peek(own, offset, Type::Int);
                            self.binary(Binary::Equal, ancestor, shape)
                        }
                        None => self.is_subtype(own, shape),
                    }
                };
                if if_null { self.or_null(passes, object.value) } else { passes }
            }
        }
    }

    fn or_null(&mut self, condition: Value, object: Value) -> Value {
        let is_null = self.is_zero(object);
        self.binary(Binary::Or, condition, is_null)
    }

    /// Guesses that the object which the present instruction profiles has the only class that it has had, if `fits`
    /// accepts that. Returns the object, with what is known of it.
    pub(super) fn guess_class(
        &mut self,
        scope: &mut Scope<'_>,
        object: Slot,
        fits: impl FnOnce(&Class) -> bool,
    ) -> Result<Slot> {
        let (mut shapes, is_complete) = scope.profile().receivers();
        let (Some(shape), None, true, None) =
            (shapes.next(), shapes.next(), is_complete && self.is_bold, object.exact)
        else {
            return Ok(object);
        };
        let Some(class) = self.profiled_class(shape)?.filter(|&class| fits(&class)) else {
            return Ok(object);
        };
        let mut passes = self.has_shape_of(object.value, &class);
        if scope.profile().has_seen_null() {
            passes = self.or_null(passes, object.value);
        }
        self.require(scope, passes, true, Reason::Guess);
        scope.learn(object.value, class);
        Ok(Slot { exact: Some(class), ..object })
    }

    /// Writes the scope's present instruction, which is a cast.
    pub(super) fn check_cast(
        &mut self,
        scope: &mut Scope<'_>,
        object: Slot,
        class: Meta<Class>,
    ) -> Result<()> {
        let object = self.guess_class(scope, object, |seen| seen.is_subtype_of(&class))?;
        if object.exact.is_some() || !self.is_bold || scope.profile().has_seen_null() {
            self.cast(scope, object, class);
            return Ok(());
        }
        let passes = self.is_instance(object, class, false);
        self.require(scope, passes, true, Reason::Guess);
        Ok(())
    }

    /// Deoptimises unless an object is null or an instance of `class`.
    pub(super) fn cast(&mut self, scope: &mut Scope<'_>, object: Slot, class: Meta<Class>) {
        let passes = self.is_instance(object, class, true);
        self.require(scope, passes, true, Reason::Rare);
        if class.has_no_subtypes() {
            scope.learn(object.value, class);
        }
    }

    /// Deoptimises unless a reference array can hold a value.
    pub(super) fn check_store(&mut self, scope: &mut Scope<'_>, array: Slot, value: Slot) -> Result<()> {
        if self.graph.constant_of(value.value) == Some(0) {
            return Ok(());
        }
        let array = self.guess_class(scope, array, |_| true)?;
        let passes = match array.exact.and_then(|class| class.component()) {
            Some(component) => self.is_instance(value, component, true),
            None => {
                let (array, own) = (self.class_of(array), self.class_of(value));
                let component = self.peek(array, Caches::COMPONENT, Type::Int);
                let passes = self.is_subtype(own, component);
                self.or_null(passes, value.value)
            }
        };
        self.require(scope, passes, true, Reason::Rare);
        Ok(())
    }
}
