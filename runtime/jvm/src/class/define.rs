//! From the bytes of a class file to a class (JVMS 5.3.5).

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use gclab_classfile::bytecode::Element;
use gclab_classfile::descriptor::FieldType;
use gclab_classfile::{ClassFile, Flags, Name, Trust};
use gclab_core::{Level, Shape};

use super::layout::{FieldLayout, injected, strength_of};
use super::{Class, Field, Method, MethodId, Sort, dispatch, dotted};
use crate::late::Late;
use crate::loader::{Loader, Module};
use crate::meta::Meta;
use crate::thread::{Ref, Result, Thread};
use crate::vm::vm;

/// What makes a class hidden.
#[derive(Clone, Copy, Default)]
pub struct Hidden {
    /// The nest that it joins.
    pub nest_host: Option<Meta<Class>>,
    /// Whether it lives as long as its loader.
    pub strong: bool,
}

/// A class file, and where it is to go.
pub struct Definition<'a> {
    pub loader: Meta<Loader>,
    /// The name that the class must have or, for a hidden class, gets.
    pub name: Option<&'a Name>,
    pub bytes: Vec<u8>,
    /// Whether the JDK itself supplied the bytes.
    pub trusted: bool,
    pub protection_domain: Option<Ref>,
    pub hidden: Option<Hidden>,
    /// Where it came from, for the log.
    pub source: &'a str,
}

/// What tells one class from another before it has any members.
pub(super) struct Outline {
    pub(super) name: Box<Name>,
    pub(super) flags: Flags,
    pub(super) sort: Sort,
    pub(super) parent: Option<Meta<Class>>,
    pub(super) interfaces: Vec<Meta<Class>>,
    pub(super) loader: Meta<Loader>,
    pub(super) module: Meta<Module>,
    pub(super) unloadable: bool,
}

impl Outline {
    /// A class whose instances have the shape that `shape` makes from its name.
    pub(super) fn into_class(self, t: &mut Thread, shape: impl FnOnce(&str) -> Shape) -> Result<Class> {
        let Self { name, flags, sort, parent, interfaces, loader, module, unloadable } = self;
        let shape = shape(&dotted(&name));
        let shape = vm().runtime.define(&if unloadable { shape.unloadable() } else { shape });
        let shape =
            shape.map_err(|error| t.throw("java/lang/OutOfMemoryError", &format!("Metaspace: {error}")))?;
        let ancestors: Box<[_]> = parent
            .map_or_else(Box::default, |parent| parent.ancestors.iter().copied().chain([parent]).collect());
        Ok(Class {
            vtable: Late::new(),
            implemented: dispatch::implemented(parent, &interfaces),
            shape,
            caches: super::Caches::new(&sort, flags, &ancestors, shape),
            ancestors,
            flags,
            initialization: super::init::Initialization::new(!matches!(sort, Sort::Defined(_))),
            sort,
            name,
            interfaces: interfaces.into(),
            loader,
            module,
            hidden: false,
            is_weak_hidden: false,
            unloadable,
            trusted: true,
            has_finalizer: false,
            methods: Late::new(),
            fields: Late::new(),
            instance_layout: FieldLayout::default(),
            mirror_layout: FieldLayout::default(),
            mirror_shape: OnceLock::new(),
            metadata_bytes: size_of::<Class>(),
            constants: Default::default(),
            has_fixed_statics: Default::default(),
            nest_host: OnceLock::new(),
            array_class: OnceLock::new(),
            kept: AtomicUsize::new(0),
            owned: Default::default(),
            _bytes: Vec::new(),
        })
    }
}

/// A field before its class exists. It borrows from the bytes that the class is about to take over.
struct Slot {
    name: &'static Name,
    descriptor: &'static Name,
    flags: Flags,
    element: Element,
    offset: usize,
}

/// Lays out the declared and injected fields. Returns them, and the layouts of instances and the mirror.
fn lay_out(
    file: &ClassFile<'static>,
    parent: Option<&Class>,
    is_boot: bool,
) -> (Vec<Slot>, FieldLayout, FieldLayout) {
    let declared = file.fields.iter().map(|field| (field.name, field.descriptor, field.flags));
    let injected = injected(file.name)
        .filter(|(name, _)| is_boot && file.fields.iter().all(|field| field.name != *name));
    let injected =
        injected.map(|(name, descriptor)| (Name::new(name), Name::new(descriptor), Flags::PRIVATE));
    let slot = |(name, descriptor, flags)| {
        let element =
            FieldType::parse(descriptor).expect("descriptors are checked when a class is read").element();
        Slot { name, descriptor, flags, element, offset: 0 }
    };
    let mut slots: Vec<_> = declared.chain(injected).map(slot).collect();
    let place = |layout: &mut FieldLayout, slots: &mut [Slot], statics: bool| {
        let chosen = slots.iter_mut().filter(|slot| slot.flags.is_static() == statics);
        layout.place_all(chosen.map(|slot| (slot.element, &mut slot.offset)));
    };

    let mut instance = parent.map_or_else(FieldLayout::default, |parent| parent.instance_layout.clone());
    place(&mut instance, &mut slots, false);
    if let Some(strength) = strength_of(file.name.as_bytes()).filter(|_| is_boot) {
        instance.make_reference(
            strength,
            slots.iter().rfind(|slot| !slot.flags.is_static()).map(|slot| slot.offset),
        );
    }
    // The supertypes of `Class`, which come before it, have no static fields.
    let mut mirror = match vm().boot.loaded(Name::new("java/lang/Class")) {
        Some(class) => class.instance_layout.clone(),
        None => instance.clone(),
    };
    place(&mut mirror, &mut slots, true);
    (slots, instance, mirror)
}

fn has_finalizer(file: &ClassFile<'_>, parent: Option<&Class>) -> bool {
    let finalize =
        file.methods.iter().find(|m| m.name == "finalize" && m.descriptor == "()V" && !m.flags.is_static());
    match finalize {
        Some(finalize) => finalize.code.as_ref().is_none_or(|code| code.bytes.len() > 1),
        None => parent.is_some_and(|parent| parent.has_finalizer),
    }
}

/// The superclass, and the interfaces that a class names.
type Supertypes = (Option<Meta<Class>>, Vec<Meta<Class>>);

/// Loads the superclass and the interfaces.
fn supertypes(t: &mut Thread, loader: Meta<Loader>, file: &ClassFile<'_>) -> Result<Supertypes> {
    let key = (loader, Box::<Name>::from(file.name));
    if t.defining.contains(&key) {
        return Err(t.throw("java/lang/ClassCircularityError", &file.name.to_string()));
    }
    t.defining.push(key);
    let interfaces: Result<Vec<_>> = file.interfaces.iter().map(|name| loader.resolve(t, name)).collect();
    let both = interfaces.and_then(|interfaces| {
        Ok((file.super_name.map(|name| loader.resolve(t, name)).transpose()?, interfaces))
    });
    t.defining.pop();
    both
}

/// A name that no other class has, nor can have in source code.
fn hidden_name(name: &Name) -> Box<Name> {
    static NEXT: AtomicUsize = AtomicUsize::new(0x8_0000_0000);
    let suffix = format!("+{:#018x}", NEXT.fetch_add(1, Ordering::Relaxed));
    Name::from_bytes(&[name.as_bytes(), suffix.as_bytes()].concat()).into()
}

impl Class {
    /// Derives a class from its class file, and records it in its loader. Returns it with its mirror, which
    /// alone keeps a weak hidden class alive; there is none until `Class` itself is loaded.
    pub fn define(t: &mut Thread, definition: Definition<'_>) -> Result<(Meta<Class>, Option<Ref>)> {
        let Definition { loader, name, bytes, trusted, protection_domain, hidden, source } = definition;
        // SAFETY: the class takes over `bytes`, whose buffer never moves, and drops it after all that
        // borrows from it.
        let borrowed = unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
        let trust = if trusted && !vm().config.verify_jdk_classes { Trust::Jdk } else { Trust::Untrusted };
        let accepted = vm().release().class_files(vm().config.preview);
        let file = ClassFile::parse_within(borrowed, trust, accepted).map_err(|error| {
            let name = name.map_or_else(|| "<Unknown>".to_owned(), Name::to_string);
            t.throw(error.java_class(), &format!("{error} (class file {name})"))
        })?;
        let name = match (name, hidden) {
            (name, Some(_)) => hidden_name(name.unwrap_or(file.name)),
            (Some(name), None) if name != file.name => {
                return Err(t.throw(
                    "java/lang/NoClassDefFoundError",
                    &format!("{name} (wrong name: {})", file.name),
                ));
            }
            _ => file.name.into(),
        };
        if !loader.is_privileged() && name.as_bytes().starts_with(b"java/") {
            let message = format!("Prohibited package name: {}", dotted(name.package()));
            return Err(t.throw("java/lang/SecurityException", &message));
        }
        let (parent, interfaces) = supertypes(t, loader, &file)?;
        let members = file.methods.len() * (size_of::<Method>() + size_of::<gclab_classfile::Method<'_>>())
            + file.fields.len() * (size_of::<Field>() + size_of::<gclab_classfile::Field<'_>>());
        let metadata_bytes = size_of::<Class>() + size_of_val(&file) + bytes.len() + members;
        vm().metaspace.make_room(t, metadata_bytes)?;
        let (slots, instance_layout, mirror_layout) = lay_out(&file, parent.as_deref(), loader.is_boot());
        let has_finalizer = has_finalizer(&file, parent.as_deref());

        let outline = Outline {
            module: loader.module_of(name.package()),
            name,
            flags: file.flags,
            sort: Sort::Defined(Box::new(file)),
            parent,
            interfaces,
            loader,
            unloadable: vm().config.unload_classes
                && (!loader.permanent || hidden.is_some_and(|hidden| !hidden.strong)),
        };
        let class = outline.into_class(t, |name| Shape::with_fields(name, instance_layout.fields.clone()))?;
        class.check_supertypes(t).inspect_err(|_| vm().retire_shape(class.shape))?;
        if let Some(host) = hidden.and_then(|hidden| hidden.nest_host) {
            class.nest_host.get_or_init(|| host);
        }
        let class = Meta::allocate(Class {
            hidden: hidden.is_some(),
            is_weak_hidden: hidden.is_some_and(|hidden| !hidden.strong),
            trusted,
            has_finalizer,
            instance_layout,
            mirror_layout,
            metadata_bytes,
            _bytes: bytes,
            ..class
        });
        let mirror = class.add_members(t, slots).and_then(|()| class.create_mirror(t, protection_domain));
        vm().metaspace.admit(class);
        let mirror = mirror?;
        if let Some(host) = class.nest_host.get().filter(|host| host.unloadable) {
            class.keep(t, Some(host.mirror(t)))?;
        }
        let recorded = match (hidden, mirror) {
            (Some(hidden), Some(mirror)) if hidden.strong => loader.keep(t, mirror).map(|()| class)?,
            (Some(_), _) => class,
            (None, _) => loader.record_definition(t, class)?,
        };
        // Another thread may have defined `java.base` since the mirror was made, and missed this class.
        mirror.inspect(|_| class.attach_module(t));
        if recorded != class {
            return Ok((recorded, Some(recorded.mirror(t))));
        }
        vm().runtime.events().note("class,load", Level::Info, None, || format!("{class} source: {source}"));
        Ok((class, mirror))
    }
}

impl Meta<Class> {
    fn add_members(self, t: &mut Thread, slots: Vec<Slot>) -> Result<()> {
        let file = self.find_part(|class| match &class.sort {
            Sort::Defined(file) => Some(&**file),
            _ => None,
        });
        let file = file.expect("only a defined class has members");
        let field = |(index, Slot { name, descriptor, flags, element, offset })| {
            let [name, descriptor] = [name, descriptor].map(|text| self.part(|_| text));
            let file = file.find_part(|file| file.fields.as_slice().get(index));
            Field { class: self, name, descriptor, flags, element, offset, index: index as u16, file }
        };
        self.fields.set(slots.into_iter().enumerate().map(field).collect());
        let method = |(index, file): (usize, Meta<gclab_classfile::Method<'static>>)| {
            let mut method =
                Method::new(self, file.part(|file| file.name), file.part(|file| file.descriptor), file.flags);
            (method.index, method.file) = (index as u16, Some(file));
            method.id = MethodId::declared(&self, index as u16);
            method
        };
        self.install_methods(t, file.parts(|file| &file.methods).enumerate().map(method).collect())?;
        vm().bind_shape(self.shape, self);
        Ok(())
    }
}
