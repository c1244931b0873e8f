//! What compiled code reads of a class, at fixed offsets.

use crate::meta::Meta;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use gclab_classfile::Flags;
use gclab_core::ShapeId;

use super::{Class, Method, Sort};

/// The method that a class selects for an interface's.
#[repr(C)]
pub struct Selection {
    pub resolved: Option<Meta<Method>>,
    pub method: Option<Meta<Method>>,
}

static NO_SELECTION: Selection = Selection { resolved: None, method: None };

/// What a `Class` object tells of its class with no argument, as bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Traits(pub u32);

impl Traits {
    /// The modifiers that the class has in source code.
    pub const MODIFIERS: u32 = 0xffff;
    pub const ARRAY: u32 = 1 << 16;
    pub const INTERFACE: u32 = 1 << 17;
    pub const PRIMITIVE: u32 = 1 << 18;

    pub(super) fn of(sort: &Sort, flags: Flags) -> Self {
        let (modifiers, kind) = match sort {
            Sort::Array { component, .. } => {
                let visibility = Flags::PUBLIC | Flags::PROTECTED | Flags::PRIVATE;
                (component.modifiers() & visibility | Flags::ABSTRACT | Flags::FINAL, Self::ARRAY)
            }
            Sort::Defined(file) => {
                let declared = file.as_inner_class().map_or(flags, |nested| nested.flags(file.version));
                (declared, if flags.is_interface() { Self::INTERFACE } else { 0 })
            }
            Sort::Primitive(_) => (flags, Self::PRIMITIVE),
        };
        Self(u32::from(modifiers.bits() & !Flags::SUPER.bits()) | kind)
    }
}

/// Direct-mapped caches of answers about one class, which never change.
pub struct Caches {
    /// The address of the vtable's first entry.
    pub(super) vtable: AtomicUsize,
    /// The address of the first method that the class declares, and how many there are. Both are zero at first.
    methods: AtomicUsize,
    method_count: AtomicU32,
    /// The index of the shape of an array's component type.
    component: u32,
    traits: Traits,
    /// The indices of the shapes of its superclasses from `Object` down, of its own, and then zeroes (Cohen, "Type-Extension Type
    /// Tests Can Be Performed in Constant Time", TOPLAS 1991).
    display: [u32; Self::DISPLAYED],
    /// Twice the index of another class's shape, plus one if this is a subtype of it.
    supertypes: [AtomicU32; Self::SUPERTYPES],
    /// Addresses of [`Selection`]s.
    selections: [AtomicUsize; Self::SELECTIONS],
}

impl Caches {
    pub const SUPERTYPES: usize = 32;
    const DISPLAYED: usize = 12;
    const SELECTIONS: usize = 16;
    /// Offsets within a [`Class`].
    pub const VTABLE: usize = offset_of!(Class, caches.vtable);
    pub const METHODS: usize = offset_of!(Class, caches.methods);
    pub const METHOD_COUNT: usize = offset_of!(Class, caches.method_count);
    pub const COMPONENT: usize = offset_of!(Class, caches.component);
    pub const TRAITS: usize = offset_of!(Class, caches.traits);
    pub const FIRST_SUPERTYPE: usize = offset_of!(Class, caches.supertypes);

    pub(super) fn new(sort: &Sort, flags: Flags, ancestors: &[Meta<Class>], shape: ShapeId) -> Self {
        let mut lineage = ancestors.iter().map(|ancestor| ancestor.shape).chain([shape]);
        Self {
            vtable: AtomicUsize::new(0),
            methods: AtomicUsize::new(0),
            method_count: AtomicU32::new(0),
            component: if let Sort::Array { component, .. } = sort {
                component.shape.index() as u32
            } else {
                0
            },
            traits: Traits::of(sort, flags),
            display: std::array::from_fn(|_| lineage.next().map_or(0, |shape| shape.index() as u32)),
            supertypes: Default::default(),
            selections: std::array::from_fn(|_| {
                AtomicUsize::new(std::ptr::from_ref(&NO_SELECTION).expose_provenance())
            }),
        }
    }

    pub(super) fn set_methods(&self, methods: &[Method]) {
        self.methods.store(methods.as_ptr().expose_provenance(), Ordering::Relaxed);
        self.method_count.store(methods.len() as u32, Ordering::Release);
    }

    fn selection_index(resolved: &Method) -> usize {
        (resolved.class.shape.index() * 5 + usize::from(resolved.index)) % Self::SELECTIONS
    }

    /// Where a class may hold its selection for `resolved`.
    pub fn selection_offset(resolved: &Method) -> usize {
        offset_of!(Class, caches.selections) + Self::selection_index(resolved) * size_of::<usize>()
    }
}

impl Class {
    pub fn traits(&self) -> Traits {
        self.caches.traits
    }

    /// The modifiers that the class has in source code.
    pub fn modifiers(&self) -> Flags {
        Flags::from_bits((self.traits().0 & Traits::MODIFIERS) as u16)
    }

    /// Where just the subtypes of this class hold the index of its shape, if there is such a place.
    pub fn display_offset(&self) -> Option<usize> {
        let depth = self.ancestors.len();
        (!self.is_interface() && !self.is_array() && depth < Caches::DISPLAYED)
            .then(|| offset_of!(Class, caches.display) + depth * size_of::<u32>())
    }

    /// [`is_subtype_of`](Self::is_subtype_of), remembered for compiled code.
    pub fn cache_subtype(&self, other: &Class) -> bool {
        let (answer, index) = (self.is_subtype_of(other), other.shape.index());
        // An unloaded class's index may go to a new array class, which an old one can be a subtype of.
        if answer || !self.is_array() || !other.unloadable {
            self.caches.supertypes[index % Caches::SUPERTYPES]
                .store((index as u32) << 1 | u32::from(answer), Ordering::Relaxed);
        }
        answer
    }

    /// [`selected`](Self::selected), remembered for compiled code.
    pub fn cache_selection(&self, resolved: &Method) -> Option<Meta<Method>> {
        let selection = self.selection(resolved)?;
        let address = std::ptr::from_ref(selection).expose_provenance();
        self.caches.selections[Caches::selection_index(resolved)].store(address, Ordering::Release);
        selection.method
    }
}
