//! Checks each constant, and what it refers to (JVMS 4.4).

use super::names::Grammar;
use crate::error::{Result, malformed, require};
use crate::{Constant, HandleKind, Name, Pool, Version};

pub(crate) fn pool(pool: &Pool<'_>, version: Version) -> Result<()> {
    let grammar = &mut Grammar::new(version);
    pool.indices().try_for_each(|index| {
        constant(pool, index, version, grammar)
            .map_err(|error| error.within(format_args!("constant {index}")))
    })
}

fn is_method(descriptor: &Name) -> bool {
    descriptor.as_bytes().starts_with(b"(")
}

fn constant<'a>(pool: &Pool<'a>, index: u16, version: Version, grammar: &mut Grammar<'a>) -> Result<()> {
    use Constant::*;
    let constant = pool.get(index).ok_or_else(|| malformed!("A reference to the wrong kind of constant"))?;
    let needs = |method: bool, descriptor: &Name| {
        let kind = if method { "method" } else { "field" };
        require!(is_method(descriptor) == method, "{descriptor:?} is not a {kind} descriptor");
        Ok(())
    };
    match constant {
        Utf8(text) => require!(text.is_well_formed(version.major < Version::JAVA_4), "Illegal UTF8 string"),
        Integer(_) | Float(_) | Long(_) | Double(_) | String(_) => {}
        Class(name) => grammar.class(name)?,
        NameAndType(name, descriptor) if is_method(descriptor) => _ = grammar.method(name, descriptor)?,
        NameAndType(name, descriptor) => _ = grammar.field(name, descriptor)?,
        MethodType(descriptor) => _ = grammar.method_descriptor(descriptor)?,
        // The names and descriptors of these are checked with their NameAndType.
        Field(field) => return needs(false, field.descriptor),
        Dynamic(site) => return needs(false, site.descriptor),
        InvokeDynamic(site) => return needs(true, site.descriptor),
        InterfaceMethod(method) => return needs(true, method.descriptor),
        Method(method) => {
            require!(method.name != Name::CLINIT, "A reference to <clinit>");
            return needs(true, method.descriptor);
        }
        MethodHandle(kind, target) => require!(
            pool.get(target).is_some_and(|target| suits_handle(kind, target, version)),
            "A method handle of kind {kind:?} cannot refer to constant {target}"
        ),
    }
    Ok(())
}

fn suits_handle(kind: HandleKind, target: Constant<'_>, version: Version) -> bool {
    use HandleKind::*;
    match (kind, target) {
        (GetField | GetStatic | PutField | PutStatic, Constant::Field(_)) => true,
        (InvokeInterface, Constant::InterfaceMethod(_)) => true,
        (NewInvokeSpecial, Constant::Method(method)) => method.name == Name::INIT,
        (InvokeVirtual | InvokeStatic | InvokeSpecial, Constant::Method(method)) => method.name != Name::INIT,
        (InvokeStatic | InvokeSpecial, Constant::InterfaceMethod(method)) => {
            version.major >= Version::JAVA_8 && method.name != Name::INIT
        }
        _ => false,
    }
}
