//! Class loaders: which class a name means to whom (JVMS 5.3).

mod boot_path;
mod constraints;
mod directory;
#[expect(unsafe_code, reason = "it calls the JDK's C library")]
mod image;
mod module;

use std::ffi::CStr;
use std::sync::OnceLock;

pub use boot_path::BootPath;
pub use constraints::constrained_names;
use directory::Directory;
use gclab_classfile::Name;
use gclab_classfile::descriptor::FieldType;
use gclab_core::{Global, Weak};
pub use module::{Audience, Declaration, Module};
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::class::{Class, Definition, dotted};
use crate::meta::Meta;
use crate::thread::{Known, Ref, Result, Thread};
use crate::vm::vm;

const CLASS_LOADER: &str = "java/lang/ClassLoader";
/// A loader has the number of its unnamed module.
static LOADERS: Directory<Loader> = Directory::new(Known::new(CLASS_LOADER, "vmLoader"));
static KEPT: Known<Option<Ref>> = Known::new(CLASS_LOADER, "vmKept");
static UNNAMED_MODULE: Known<Option<Ref>> = Known::new(CLASS_LOADER, "unnamedModule");
static PARALLEL_LOCKS: Known<Option<Ref>> = Known::new(CLASS_LOADER, "parallelLockMap");
static PARENT: Known<Option<Ref>> = Known::new(CLASS_LOADER, "parent");

pub struct Loader {
    /// The `ClassLoader` object. The boot loader has none.
    object: Option<Weak>,
    /// Whether it is one of the JDK's three, which are never unloaded.
    pub permanent: bool,
    is_platform: bool,
    /// Whether it holds an accessor that reflection generated.
    pub reflective: bool,
    /// The classes that it has defined, or that others have defined at its request.
    classes: RwLock<FxHashMap<Meta<Name>, Meta<Class>>>,
    packages: RwLock<FxHashMap<Box<Name>, Meta<Module>>>,
    module_names: Mutex<FxHashSet<Meta<CStr>>>,
    constraints: constraints::Constraints,
    pub unnamed: Module,
    #[expect(clippy::vec_box, reason = "classes hold the modules' addresses")]
    modules: Mutex<Vec<Box<Module>>>,
    /// The boot loader's `java.base`, which has classes before Java defines it.
    base: OnceLock<Module>,
    /// What a permanent loader keeps alive.
    roots: Mutex<Vec<Global>>,
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        LOADERS.forget(self.unnamed.id);
    }
}

impl Loader {
    fn new(object: Option<Weak>, permanent: bool) -> Self {
        Self {
            object,
            permanent,
            is_platform: false,
            reflective: false,
            classes: RwLock::default(),
            packages: RwLock::default(),
            module_names: Mutex::default(),
            constraints: Default::default(),
            unnamed: Module::new(None),
            modules: Mutex::default(),
            base: OnceLock::new(),
            roots: Mutex::default(),
        }
    }

    pub fn boot() -> Self {
        Self::new(None, true)
    }

    /// The loader that a `ClassLoader` object, or null, stands for.
    pub fn of(t: &Thread, object: Option<Ref>) -> Meta<Loader> {
        static CREATING: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return vm().boot };
        let _creating = CREATING.lock();
        if let Some(known) = LOADERS.bound_to(t, object) {
            return known;
        }
        let class = t.class_of(object);
        let is_platform = class.is_boot("jdk/internal/loader/ClassLoaders$PlatformClassLoader");
        let permanent = is_platform || class.is_boot("jdk/internal/loader/ClassLoaders$AppClassLoader");
        let reflective = class.is_boot("jdk/internal/reflect/DelegatingClassLoader");
        let mut loader = Self::new(Some(t.weak(t.get(&object))), permanent || !vm().config.unload_classes);
        (loader.is_platform, loader.reflective) = (is_platform, reflective);
        let loader = Meta::allocate(loader);
        if loader.permanent {
            loader.roots.lock().push(t.global(t.get(&object)));
        } else {
            vm().metaspace.admit_loader(loader);
        }
        t.field(object, &UNNAMED_MODULE).inspect(|&module| loader.unnamed_module().bind(t, module));
        LOADERS.bind(t, object, loader.unnamed.id, loader);
        loader
    }

    pub fn is_boot(&self) -> bool {
        self.object.is_none()
    }

    /// Whether its object has been collected.
    pub fn is_dead(&self, t: &Thread) -> bool {
        self.object.as_ref().is_some_and(|object| t.is_dead(object.root()))
    }

    /// Whether it is the boot or the platform loader.
    pub fn is_privileged(&self) -> bool {
        self.is_boot() || self.is_platform
    }

    /// The `ClassLoader` object, or null.
    pub fn object(&self, t: &Thread) -> Option<Ref> {
        t.upgrade(self.object.as_ref()?).map(|object| t.handle(object))
    }

    fn parent(&self, t: &Thread) -> Meta<Self> {
        Self::of(t, self.object(t).and_then(|object| t.field(object, &PARENT)))
    }

    /// Whether this loader can keep the classes of `other` at no cost to a program. So it is if it keeps them anyway, as it does
    /// those of its ancestors, or if they are only accessors that reflection has made for such classes.
    pub fn may_keep(&self, t: &Thread, other: &Self) -> bool {
        other.permanent
            || self == other
            || other.reflective && self.may_keep(t, &other.parent(t))
            || !self.permanent && self.parent(t).may_keep(t, other)
    }

    /// Keeps an object alive for as long as this loader.
    pub fn keep(&self, t: &mut Thread, object: Ref) -> Result<()> {
        let Some(loader) = self.object(t).filter(|_| !self.permanent) else {
            self.roots.lock().push(t.global(t.get(&object)));
            return Ok(());
        };
        let link = t.new_array(&vm().basics.object_array, 2)?;
        t.set_element(link, 0, Some(object));
        let _writer = self.roots.lock();
        t.set_element(link, 1, t.field(loader, &KEPT));
        t.set_field(loader, &KEPT, Some(link));
        Ok(())
    }

    /// Makes `packages` belong to `module`, or says what this loader already has that is in the way.
    pub fn add_module(&self, module: Meta<Module>, packages: Vec<Box<Name>>) -> Option<String> {
        let classes = self.classes();
        let unnamed = classes.iter().filter(|class| *class.module == self.unnamed);
        let unnamed: FxHashSet<_> = unnamed.map(|class| class.name.package()).collect();
        let mut known = self.packages.write();
        for package in &packages {
            let owner = unnamed.contains(&**package).then_some(&self.unnamed);
            if let Some(owner) = known.get(package).map(|module| &**module).or(owner) {
                return Some(format!(
                    "Package {} for {module} is already in the loader's {owner}",
                    dotted(package)
                ));
            }
        }
        if !self.module_names.lock().insert(module.find_part(Module::name)?) {
            return Some(format!("The loader has already defined a {module}"));
        }
        known.extend(packages.into_iter().map(|package| (package, module)));
        None
    }

    /// The class that `name` has already come to mean.
    pub fn loaded(&self, name: &Name) -> Option<Meta<Class>> {
        self.classes.read().get(name).copied()
    }

    /// The classes that have a name here, whoever defined them.
    pub fn classes(&self) -> Vec<Meta<Class>> {
        self.classes.read().values().copied().collect()
    }

    /// Makes the name of `class` mean it, unless it has a meaning. Returns the meaning.
    fn record(&self, t: &mut Thread, class: Meta<Class>) -> Result<Meta<Class>> {
        if let Some(known) = self.loaded(&class.name) {
            return Ok(known);
        }
        if class.unloadable {
            t.scope(|t| self.keep(t, class.mirror(t)))?;
        }
        self.admit(t, &class, || {
            *self.classes.write().entry(class.part(|class| &*class.name)).or_insert(class)
        })
    }

    /// Records a class that this loader has just defined. Threads may race to load a boot class, and get
    /// the winner's.
    pub fn record_definition(&self, t: &mut Thread, class: Meta<Class>) -> Result<Meta<Class>> {
        let recorded = self.record(t, class)?;
        if recorded != class && !(self.is_boot() && class.trusted) {
            let parent = self.parent(t).describe(t);
            let (loader, sort) = (self.describe(t), if class.is_interface() { "interface" } else { "class" });
            let message = format!(
                "loader {loader} attempted duplicate {sort} definition for {class}. \
                 ({class} is in {} of loader {loader}, parent loader {parent})",
                recorded.module
            );
            return Err(t.throw("java/lang/LinkageError", &message));
        }
        Ok(recorded)
    }

    /// How error messages name this loader.
    pub fn describe(&self, t: &Thread) -> String {
        static NAME_AND_ID: Known<Option<Ref>> = Known::new(CLASS_LOADER, "nameAndId");
        let name = self.object(t).and_then(|object| t.field(object, &NAME_AND_ID));
        name.map_or_else(|| "'bootstrap'".to_owned(), |name| t.text(name))
    }

    /// Runs `work` holding the `ClassLoader`'s monitor, unless it is one that loads in parallel.
    pub fn exclusively<T>(&self, t: &mut Thread, work: impl FnOnce(&mut Thread) -> Result<T>) -> Result<T> {
        match self.object(t).filter(|&object| t.field(object, &PARALLEL_LOCKS).is_none()) {
            Some(object) => t.with_monitor(object, work),
            None => work(t),
        }
    }

    fn ask(&self, t: &mut Thread, object: Ref, name: &Name) -> Result<Option<Meta<Class>>> {
        let dots: Vec<u16> =
            name.units().map(|unit| if unit == u16::from(b'/') { u16::from(b'.') } else { unit }).collect();
        let argument = t.new_string_utf16(&dots)?;
        let mirror = t
            .call_virtual(object, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &[argument.into()])?
            .object();
        let class = mirror
            .map(|mirror| Class::of_mirror(t, mirror))
            .filter(|class| *class.name == *name && !class.is_primitive());
        class.map(|class| self.record(t, class)).transpose()
    }

    /// Asks any security manager whether `user` may name `class` through this loader.
    pub fn check_package_access(&self, t: &mut Thread, user: &Class, class: &Class) -> Result<()> {
        static MANAGER: Known<Option<Ref>> = Known::new("java/lang/System", "security");
        let (Some(loader), Some(domain)) = (self.object(t), user.protection_domain(t)) else { return Ok(()) };
        if !vm().release().has_security_manager {
            return Ok(());
        }
        let system = t.boot_class("java/lang/System")?.mirror(t);
        let is_own = |t: &Thread| t.same(Some(domain), class.protection_domain(t));
        if t.field(system, &MANAGER).is_none() || class.innermost().is_primitive() || is_own(t) {
            return Ok(());
        }
        let (name, descriptor) =
            (Name::new("checkPackageAccess"), "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V");
        let check = t.boot_class(CLASS_LOADER)?.link_method(t, None, name, Name::new(descriptor))?;
        t.call(check, &[loader.into(), class.innermost().mirror(t).into(), domain.into()]).map(drop)
    }
}

impl Meta<Loader> {
    /// Keeps a module for as long as this loader.
    #[expect(unsafe_code, reason = "the loader outlives the borrow")]
    pub fn own_module(self, module: Module) -> Meta<Module> {
        let mut modules = self.modules.lock();
        // SAFETY: the box is dropped only with the loader, and its content never moves.
        unsafe { self.owned(&**modules.push_mut(Box::new(module))) }
    }

    /// `java.base`, of the boot loader.
    pub fn base_module(self) -> Meta<Module> {
        let declaration = || Declaration {
            name: c"java.base".into(),
            version: OnceLock::new(),
            location: Some("jrt:/java.base".into()),
            open: false,
        };
        self.part(|loader| loader.base.get_or_init(|| Module::new(Some(declaration()))))
    }

    /// The module of the classes that are in no named one.
    pub fn unnamed_module(self) -> Meta<Module> {
        self.part(|loader| &loader.unnamed)
    }

    /// The module that this loader's classes in `package` belong to.
    pub fn module_of(self, package: &Name) -> Meta<Module> {
        let packages = self.packages.read();
        match packages.get(package) {
            Some(&module) => module,
            None if self.is_boot() && packages.is_empty() => self.base_module(),
            None => self.unnamed_module(),
        }
    }

    /// Loads the class or array class with an internal name. A `ClassLoader` that lacks it usually throws
    /// `ClassNotFoundException`; the boot loader gives `None`.
    pub fn load(self, t: &mut Thread, name: &Name) -> Result<Option<Meta<Class>>> {
        if name.is_array() {
            let Some(array) = FieldType::parse(name) else { return Ok(None) };
            let (dimensions, innermost) = array.innermost();
            let class = match innermost.class_name() {
                Some(name) => self.load(t, name)?,
                None => Some(vm().primitives.class(Some(innermost.element()))),
            };
            return class.map(|class| (0..dimensions).try_fold(class, |class, _| class.array(t))).transpose();
        }
        if let Some(class) = self.loaded(name) {
            return Ok(Some(class));
        }
        t.check_native_stack()?;
        t.scope(|t| match self.object(t) {
            None => self.load_from_boot_path(t, name),
            // What an accessor names is looked up in the reflected class's loader, and recorded there.
            Some(object) if self.reflective => Loader::of(t, t.field(object, &PARENT)).load(t, name),
            Some(object) => self.exclusively(t, |t| self.ask(t, object, name)),
        })
    }

    fn load_from_boot_path(self, t: &mut Thread, name: &Name) -> Result<Option<Meta<Class>>> {
        let module = self.module_of(name.package());
        let Some(found) = vm().boot_path.class_file(module.name(), name) else { return Ok(None) };
        let definition = Definition {
            loader: self,
            name: Some(name),
            bytes: found.bytes,
            trusted: found.is_from_image,
            protection_domain: None,
            hidden: None,
            source: &found.source,
        };
        match Class::define(t, definition) {
            // Another thread has defined the same class from outside the image.
            Err(_) if !found.is_from_image && self.loaded(name).is_some() => {
                t.catch();
                Ok(self.loaded(name))
            }
            defined => defined.map(|(class, _)| Some(class)),
        }
    }

    /// Like [`load`](Loader::load), as resolution does it: a missing class is a `NoClassDefFoundError`.
    pub fn resolve(self, t: &mut Thread, name: &Name) -> Result<Meta<Class>> {
        match self.load(t, name) {
            Ok(Some(class)) => return Ok(class),
            Err(thrown) if !t.pending_is("java/lang/ClassNotFoundException") => return Err(thrown),
            Err(_) => {}
            Ok(None) => {
                assert!(vm().preallocated.get().is_some(), "the JDK lacks {}", dotted(name));
                return Err(t.throw("java/lang/NoClassDefFoundError", &name.to_string()));
            }
        }
        Err(t.throw_with_pending_cause("java/lang/NoClassDefFoundError", &name.to_string()))
    }

    /// The class of a type in a descriptor, or of `void`.
    pub fn resolve_type(self, t: &mut Thread, field_type: Option<FieldType<'_>>) -> Result<Meta<Class>> {
        match field_type.and_then(FieldType::class_name) {
            Some(name) => self.resolve(t, name),
            None => Ok(vm().primitives.class(field_type.map(FieldType::element))),
        }
    }
}
