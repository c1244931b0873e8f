//! The format checks of JVMS 4.8 that a trusted class is spared.
//!
//! Where HotSpot is more lenient than the specification with old class files, so is this module.

mod constants;
mod members;
mod modifiers;
mod names;

use std::hash::Hash;

use rustc_hash::FxHashSet;

pub(crate) use self::constants::pool;
use self::names::Grammar;
use crate::error::{Result, malformed, require};
use crate::{ClassFile, Constant, FormatError, InnerClass, Name, Version};

/// Checks everything but the constant pool, which [`pool`] has passed.
pub(crate) fn class(class: &ClassFile<'_>) -> Result<()> {
    modifiers::of_class(class.flags, class.version)?;
    supertypes(class)?;
    let grammar = &mut Grammar::new(class.version);
    members::fields(class, grammar)?;
    members::methods(class, grammar)?;
    for component in class.record.iter().flatten() {
        grammar.field(component.name, component.descriptor)?;
    }
    inner_classes(class).map_err(|error| error.within(format_args!("the InnerClasses attribute")))?;
    related_classes(class)?;
    bootstrap_methods(class)
}

/// The first item that equals an earlier one.
fn first_repeat<T: Hash + Eq + Copy>(mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
    if items.len() < 2 {
        return None;
    }
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
    items.find(|&item| !seen.insert(item))
}

fn supertypes(class: &ClassFile<'_>) -> Result<()> {
    for name in [class.name].iter().chain(&class.super_name).chain(&class.interfaces) {
        require!(!name.is_array(), "The array type {name} is declared or inherited from");
    }
    require!(
        class.super_name.is_none() == (class.name == Name::OBJECT),
        "Every class has a superclass, except java.lang.Object"
    );
    match class.super_name {
        Some(name) => require!(
            !class.flags.is_interface() || name == Name::OBJECT,
            "Interfaces must have java.lang.Object as superclass"
        ),
        None => require!(class.interfaces.is_empty(), "java.lang.Object cannot implement an interface"),
    }
    first_repeat(class.interfaces.iter()).map_or(Ok(()), |name| Err(malformed!("Duplicate interface {name}")))
}

fn inner_classes(class: &ClassFile<'_>) -> Result<()> {
    let (pool, version) = (&class.pool, class.version);
    for row in class.inner_classes.iter() {
        let name = pool.require_class(row.inner)?;
        if row.outer != 0 {
            require!(!pool.require_class(row.outer)?.is_array(), "The outer class of {name} is an array");
        }
        if row.simple_name != 0 {
            pool.require_utf8(row.simple_name)?;
        }
        require!(row.inner != row.outer, "{name} is its own outer class");
        if row.flags(version).is_module() {
            return Err(FormatError::Module);
        }
        modifiers::of_class(row.flags(version), version)?;
    }
    let rows =
        class.inner_classes.iter().map(|row| InnerClass { flag_bits: row.flags(version).bits(), ..row });
    require!(version.major < Version::JAVA_5 || first_repeat(rows).is_none(), "Duplicate entry");
    Ok(())
}

/// The enclosing class, the nest and the permitted subclasses.
fn related_classes(class: &ClassFile<'_>) -> Result<()> {
    let classes = |attribute: &str, indices: &mut dyn Iterator<Item = u16>| {
        for index in indices {
            class
                .pool
                .require_class(index)
                .map_err(|e| e.within(format_args!("the {attribute} attribute")))?;
        }
        Ok::<_, FormatError>(())
    };
    classes("NestHost", &mut class.nest_host.into_iter())?;
    classes("NestMembers", &mut class.nest_members.iter())?;
    if let Some(permitted) = &class.permitted_subclasses {
        require!(!class.flags.is_final(), "PermittedSubclasses attribute in a final class");
        classes("PermittedSubclasses", &mut permitted.iter())?;
    }
    if let Some(enclosing) = class.enclosing_method {
        classes("EnclosingMethod", &mut [enclosing.class].into_iter())?;
        let method = enclosing.method;
        require!(
            method == 0 || class.pool.name_and_type(method).is_some(),
            "Invalid method index {method} in the EnclosingMethod attribute"
        );
    }
    Ok(())
}

fn bootstrap_methods(class: &ClassFile<'_>) -> Result<()> {
    use Constant::*;
    let pool = &class.pool;
    for method in &class.bootstrap_methods {
        let handle = method.handle;
        require!(
            matches!(pool.get(handle), Some(MethodHandle(..))),
            "Bootstrap method {handle} is not a handle"
        );
        for argument in method.arguments.iter() {
            let loadable = pool.get(argument).is_some_and(|constant| {
                matches!(constant, Integer(_) | Float(_) | Long(_) | Double(_) | Class(_) | String(_))
                    || matches!(constant, MethodHandle(..) | MethodType(_) | Dynamic(_))
            });
            require!(loadable, "Bootstrap argument {argument} is not a loadable constant");
        }
    }
    for index in pool.indices() {
        if let Some(Dynamic(site) | InvokeDynamic(site)) = pool.get(index) {
            require!(
                usize::from(site.bootstrap) < class.bootstrap_methods.len(),
                "Constant {index} refers to the missing bootstrap method {}",
                site.bootstrap
            );
        }
    }
    Ok(())
}
