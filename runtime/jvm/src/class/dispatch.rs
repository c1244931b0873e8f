//! Finding the method that a call means, and the one that it runs (JVMS 5.4.3.3 to 5.4.6).

use std::sync::OnceLock;

use gclab_classfile::Name;

use super::method::key;
use super::{Class, Method, Selection};
use crate::meta::Meta;
use crate::thread::{INCOMPATIBLE_CHANGE, Result, Thread};

/// An interface that a class implements, with the methods selected so far, by [`Method::index`].
pub(super) struct Implemented {
    pub(super) interface: Meta<Class>,
    selected: OnceLock<Box<[OnceLock<Selection>]>>,
}

/// All the interfaces of a class: its superclass's, then each of its own followed by that one's.
pub(super) fn implemented(parent: Option<Meta<Class>>, own: &[Meta<Class>]) -> Box<[Implemented]> {
    let mut all: Vec<_> = parent.into_iter().flat_map(Meta::interfaces).collect();
    for interface in own.iter().flat_map(|&own| std::iter::once(own).chain(own.interfaces())) {
        if !all.contains(&interface) {
            all.push(interface);
        }
    }
    all.into_iter().map(|interface| Implemented { interface, selected: OnceLock::new() }).collect()
}

impl Method {
    pub(super) fn is_dispatched(&self) -> bool {
        !(self.flags.is_static() || self.flags.is_private() || self.is_constructor())
    }

    fn is_inherited_across_packages(&self) -> bool {
        self.flags.is_public() || self.flags.is_protected()
    }

    fn has_signature_of(&self, other: &Method) -> bool {
        self.key == other.key && self.name == other.name && self.descriptor == other.descriptor
    }
}

impl Class {
    /// The superinterfaces' methods with this signature that no other of them overrides.
    fn maximally_specific(&self, name: &Name, descriptor: &Name) -> Vec<Meta<Method>> {
        let key = key(name, descriptor);
        let declared =
            self.all_interfaces().filter_map(|interface| interface.declared_by_key(key, name, descriptor));
        let all: Vec<_> = declared.filter(|method| method.is_dispatched()).collect();
        let overridden = |method: &Method| {
            all.iter().any(|other| **other != *method && other.class.is_subtype_of(&method.class))
        };
        all.iter().copied().filter(|method| !overridden(method)).collect()
    }

    /// The selection for an interface method, if this class has made it before.
    #[inline(always)]
    pub fn selected(&self, resolved: &Method) -> Option<Meta<Method>> {
        self.selection(resolved)?.method
    }

    #[inline(always)]
    pub(super) fn selection(&self, resolved: &Method) -> Option<&Selection> {
        let implemented =
            self.implemented.iter().find(|implemented| implemented.interface == resolved.class)?;
        implemented.selected.get()?.get(usize::from(resolved.index))?.get()
    }

    /// What [`select`](Self::select) gives, if that takes no work. This class must be a subtype of the method's.
    #[inline]
    pub fn known_selection(&self, resolved: Meta<Method>) -> Option<Meta<Method>> {
        match resolved.virtual_index {
            Some(slot) => Some(self.vtable[slot as usize]),
            None if resolved.is_dispatched() => self.selected(&resolved),
            None => Some(resolved),
        }
    }

    fn select_default(&self, t: &mut Thread, resolved: Meta<Method>) -> Result<Meta<Method>> {
        let mut specific = self.maximally_specific(&resolved.name, &resolved.descriptor);
        specific.retain(|method| !method.flags.is_abstract());
        match specific[..] {
            [only] => Ok(only),
            [] => {
                let message = format!(
                    "Receiver class {self} does not define or inherit an implementation of the resolved method '{resolved}'."
                );
                Err(t.throw("java/lang/AbstractMethodError", &message))
            }
            _ => {
                let names: Vec<_> =
                    specific.iter().map(|method| format!("{}.{}", method.class.name, method.name)).collect();
                Err(t
                    .throw(INCOMPATIBLE_CHANGE, &format!("Conflicting default methods: {}", names.join(" "))))
            }
        }
    }

    /// Throws the error for an interface call on an instance of this class.
    pub fn does_not_implement(&self, t: &mut Thread, interface: &Class) -> crate::thread::Thrown {
        t.throw(
            INCOMPATIBLE_CHANGE,
            &format!("Class {self} does not implement the requested interface {interface}"),
        )
    }
}

impl Meta<Class> {
    /// Gives the class its methods, and builds the vtable.
    pub(super) fn install_methods(self, t: &mut Thread, mut methods: Vec<Method>) -> Result<()> {
        let inherited: &[Meta<Method>] = self.ancestors.last().map_or(&[], |parent| &parent.vtable);
        let mut length = inherited.len();
        let mut placements = Vec::new();
        for method in methods.iter_mut().filter(|method| method.is_dispatched() && !self.is_interface()) {
            for (slot, &old) in inherited.iter().enumerate() {
                // A method overrides through a slot if it can see any method that has ever held it.
                let holders =
                    || self.ancestors.iter().filter_map(|ancestor| ancestor.vtable.get()?.get(slot).copied());
                let visible = |old: Meta<Method>| {
                    old.is_inherited_across_packages() || old.class.shares_package_with(&self)
                };
                if !method.has_signature_of(&old) || !holders().any(visible) {
                    continue;
                }
                if old.flags.is_final() {
                    let message = format!(
                        "class {self} overrides final method {}.{}{}",
                        old.class, old.name, old.descriptor
                    );
                    return Err(t.throw(INCOMPATIBLE_CHANGE, &message));
                }
                placements.push((slot, method.index));
                if old.is_inherited_across_packages() == method.is_inherited_across_packages() {
                    method.virtual_index.get_or_insert(slot as u32);
                }
            }
            if method.virtual_index.is_none() {
                method.virtual_index = Some(length as u32);
                placements.push((length, method.index));
                length += 1;
            }
        }
        self.methods.set(methods.into());
        self.caches.set_methods(&self.methods);
        let mut vtable = Vec::with_capacity(length);
        vtable.extend(inherited);
        for (slot, index) in placements {
            let method = self.method_at(index.into());
            match vtable.get_mut(slot) {
                Some(entry) => *entry = method,
                None => vtable.push(method),
            }
        }
        self.vtable.set(vtable.into());
        self.caches
            .vtable
            .store(self.vtable.as_ptr().expose_provenance(), std::sync::atomic::Ordering::Relaxed);
        Ok(())
    }

    fn declared_by_key(self, key: u32, name: &Name, descriptor: &Name) -> Option<Meta<Method>> {
        self.each_method()
            .find(|method| method.key == key && method.name == name && method.descriptor == descriptor)
    }

    /// A method that this class itself declares.
    pub fn declared_method(self, name: &Name, descriptor: &Name) -> Option<Meta<Method>> {
        self.declared_by_key(key(name, descriptor), name, descriptor)
    }

    /// Method lookup, in a class or an interface. A signature-polymorphic method matches any descriptor.
    pub fn find_method(self, name: &Name, descriptor: &Name) -> Option<Meta<Method>> {
        let key = key(name, descriptor);
        let inheritable = |method: &Meta<Method>| match method.class {
            class if class == self => true,
            _ if self.is_interface() => method.flags.is_public() && !method.flags.is_static(),
            _ => !method.is_constructor(),
        };
        let polymorphic = |class: Meta<Class>| {
            let mut candidates = class.name.as_bytes().ends_with(b"Handle").then(|| class.each_method())?;
            candidates.find(|method| method.name == name && method.is_signature_polymorphic())
        };
        let declared =
            |class: Meta<Class>| class.declared_by_key(key, name, descriptor).or_else(|| polymorphic(class));
        self.lineage().find_map(declared).filter(inheritable).or_else(|| {
            let specific = self.maximally_specific(name, descriptor);
            specific.iter().find(|method| !method.flags.is_abstract()).or(specific.first()).copied()
        })
    }

    /// The method that a virtual or interface call to `resolved` runs on an instance of this class.
    pub fn select(self, t: &mut Thread, resolved: Meta<Method>) -> Result<Meta<Method>> {
        if let Some(selected) = self.known_selection(resolved) {
            return Ok(selected);
        }
        let Some(implemented) =
            self.implemented.iter().find(|implemented| implemented.interface == resolved.class)
        else {
            return Err(self.does_not_implement(t, &resolved.class));
        };
        let declared = self
            .lineage()
            .filter_map(|class| class.declared_by_key(resolved.key, &resolved.name, &resolved.descriptor));
        let method = match declared.into_iter().find(|method| method.is_dispatched()) {
            Some(method) if !method.flags.is_public() => {
                return Err(t.throw("java/lang/IllegalAccessError", &format!("'{method}'")));
            }
            Some(method) => method,
            None => self.select_default(t, resolved)?,
        };
        let table = implemented
            .selected
            .get_or_init(|| resolved.class.methods.iter().map(|_| OnceLock::new()).collect());
        table[usize::from(resolved.index)]
            .get_or_init(|| Selection { resolved: Some(resolved), method: Some(method) });
        Ok(method)
    }

    /// The method that `invokespecial` runs when its search starts in this class or interface.
    pub fn select_special(self, t: &mut Thread, resolved: Meta<Method>) -> Result<Meta<Method>> {
        let declared = self
            .lineage()
            .filter_map(|class| class.declared_by_key(resolved.key, &resolved.name, &resolved.descriptor));
        let usable = |method: &Meta<Method>| {
            !method.flags.is_static()
                && (method.class == self || !self.is_interface() || method.flags.is_public())
        };
        declared.into_iter().find(usable).map_or_else(|| self.select_default(t, resolved), Ok)
    }
}
