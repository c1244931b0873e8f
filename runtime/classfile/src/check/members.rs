//! Checks fields and methods, and the tables that go with a method's code.

use rustc_hash::FxHashSet;

use super::names::Grammar;
use super::{first_repeat, modifiers};
use crate::bytecode::Kind;
use crate::descriptor::FieldType;
use crate::error::{Result, malformed, require};
use crate::{ClassFile, Code, Constant, Field, LocalVariable, Method, Name, Version};

/// The most slots that a method's parameters and receiver may take.
const MAX_ARGUMENT_SLOTS: usize = 255;

pub(super) fn fields<'a>(class: &ClassFile<'a>, grammar: &mut Grammar<'a>) -> Result<()> {
    for each in &class.fields {
        field(each, class, grammar).map_err(|error| error.within(format_args!("field {}", each.name)))?;
    }
    distinct("field", class.fields.iter().map(|field| (field.name, field.descriptor)))
}

pub(super) fn methods<'a>(class: &ClassFile<'a>, grammar: &mut Grammar<'a>) -> Result<()> {
    for each in &class.methods {
        method(each, class, grammar)
            .map_err(|error| error.within(format_args!("method {}{}", each.name, each.descriptor)))?;
    }
    distinct("method", class.methods.iter().map(|method| (method.name, method.descriptor)))
}

fn distinct<'a>(kind: &str, members: impl ExactSizeIterator<Item = (&'a Name, &'a Name)>) -> Result<()> {
    first_repeat(members).map_or(Ok(()), |(name, descriptor)| {
        Err(malformed!("Duplicate {kind} name {name:?} with signature {descriptor:?}"))
    })
}

fn field<'a>(field: &Field<'a>, class: &ClassFile<'a>, grammar: &mut Grammar<'a>) -> Result<()> {
    modifiers::of_field(field.flags, class)?;
    let declared = grammar.field(field.name, field.descriptor)?;
    let Some(index) = field.constant_value else { return Ok(()) };
    let suits = match class.pool.get(index) {
        Some(Constant::Integer(_)) => declared.kind() == Kind::Int,
        Some(Constant::Long(_)) => declared == FieldType::Long,
        Some(Constant::Float(_)) => declared == FieldType::Float,
        Some(Constant::Double(_)) => declared == FieldType::Double,
        Some(Constant::String(_)) => field.descriptor == "Ljava/lang/String;",
        _ => false,
    };
    require!(suits, "Constant {index} is not a value of type {}", field.descriptor);
    Ok(())
}

fn method<'a>(method: &Method<'a>, class: &ClassFile<'a>, grammar: &mut Grammar<'a>) -> Result<()> {
    modifiers::of_method(method, class)?;
    require!(method.name != Name::INIT || !class.flags.is_interface(), "An interface has a constructor");
    let parameters = grammar.method(method.name, method.descriptor)?.parameter_slots();
    let arguments = parameters + usize::from(!method.flags.is_static());
    require!(arguments <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
    for index in method.exceptions.iter() {
        class.pool.require_class(index).map_err(|e| e.within(format_args!("the Exceptions attribute")))?;
    }
    let bodiless = method.flags.is_abstract() || method.flags.is_native();
    let Some(code) = &method.code else {
        require!(bodiless, "Absent Code attribute in a method that is not native or abstract");
        return Ok(());
    };
    require!(!bodiless, "Code attribute in a native or abstract method");
    require!(arguments <= code.max_locals.into(), "Arguments can't fit into locals");
    let length = code.bytes.len() as u16;
    for handler in code.handlers.iter() {
        require!(handler.start < handler.end && handler.end <= length, "Illegal exception table range");
        require!(handler.target < length, "Illegal exception table handler");
        if handler.catch_type != 0 {
            class.pool.require_class(handler.catch_type)?;
        }
    }
    require!(code.lines.iter().all(|row| row.start < length), "Invalid pc in LineNumberTable");
    local_variables(code, class, grammar)
        .map_err(|error| error.within(format_args!("a local variable table")))
}

fn local_variables<'a>(code: &Code<'a>, class: &ClassFile<'a>, grammar: &mut Grammar<'a>) -> Result<()> {
    let (plain, generic) = (&code.local_variables, &code.local_variable_types);
    // HotSpot reads generic signatures only to attach them to the plain rows.
    if plain.is_empty() {
        return Ok(());
    }
    for (row, is_plain) in plain.iter().map(|row| (row, true)).chain(generic.iter().map(|row| (row, false))) {
        let (start, length) = (usize::from(row.start), usize::from(row.length));
        require!(
            start < code.bytes.len() && start + length <= code.bytes.len(),
            "Invalid range {start}+{length}"
        );
        let (name, descriptor) =
            (class.pool.require_utf8(row.name)?, class.pool.require_utf8(row.descriptor)?);
        let slots = if is_plain { grammar.field(name, descriptor)?.slots() } else { 1 };
        require!(usize::from(row.slot) + slots <= code.max_locals.into(), "Invalid slot {}", row.slot);
    }
    if class.version.major >= Version::JAVA_5 {
        let identity = |row: LocalVariable| (row.start, row.length, row.name, row.slot);
        let mut unmatched: FxHashSet<_> = plain.iter().map(identity).collect();
        require!(unmatched.len() == plain.len(), "Duplicate variable");
        require!(
            generic.iter().all(|row| unmatched.remove(&identity(row))),
            "A generic signature that is repeated or belongs to no variable"
        );
    }
    Ok(())
}
