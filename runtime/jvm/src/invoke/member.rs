//! `MemberName`: the JDK's reference to a field or method.
//!
//! A resolved one holds a method's number, or one more than a field's index, in a field that Java cannot
//! name. Its `clazz` is the member's class or a subtype, and so keeps the member alive.

use gclab_classfile::bytecode::Element;
use gclab_classfile::{Flags, HandleKind};
use gclab_core::Obj;

use crate::class::{Class, Field, Method, MethodId};
use crate::meta::Meta;
use crate::natives::ClassBuiltins;
use crate::reflect::{self, KnownRef};
use crate::thread::{Known, Ref, Result, Thread, Value};
use crate::vm::vm;

const MEMBER_NAME: &str = "java/lang/invoke/MemberName";
pub(super) static CLASS: KnownRef = Known::new(MEMBER_NAME, "clazz");
pub(super) static NAME: KnownRef = Known::new(MEMBER_NAME, "name");
pub(super) static TYPE: KnownRef = Known::new(MEMBER_NAME, "type");
static FLAGS: Known<i32> = Known::new(MEMBER_NAME, "flags");
pub(super) static TARGET: Known<i64> = Known::new(MEMBER_NAME, "vmindex");

/// A `ResolvedMethodName` is no more than a method's number, and the class that keeps it alive.
const RESOLVED: &str = "java/lang/invoke/ResolvedMethodName";
static RESOLVED_CLASS: KnownRef = Known::new(RESOLVED, "vmholder");
static RESOLVED_TARGET: Known<i64> = Known::new(RESOLVED, "vmindex");

/// The bits of `flags` above the modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const HIDDEN: i32 = 1 << 22;
const KIND_SHIFT: i32 = 24;

pub(super) fn register(natives: &mut ClassBuiltins) {
    let offset = |t: &mut Thread, member: Ref| resolved_field(t, member).map(|field| field.offset as i64);
    natives
        .add("init", init)
        .add("expand", expand)
        .add("objectFieldOffset", offset)
        .add("staticFieldOffset", offset)
        .add("staticFieldBase", |t: &mut Thread, member: Ref| {
            resolved_field(t, member).map(|field| field.class)
        })
        .add("getMemberVMInfo", describe);
}

/// How the member is to be used.
pub(super) fn kind(t: &Thread, member: Ref) -> Option<HandleKind> {
    HandleKind::from_number((t.field(member, &FLAGS) >> KIND_SHIFT & 0xf) as u8)
}

pub(super) fn is_field(t: &Thread, member: Ref) -> bool {
    t.field(member, &FLAGS) & IS_FIELD != 0
}

pub(super) fn is_resolved(t: &Thread, member: Ref) -> bool {
    t.field(member, &TARGET) != 0
}

/// The method of a member name that is not a field's, if it is resolved.
#[inline(always)]
pub(super) fn target(t: &Thread, member: Obj<'_>) -> Option<Meta<Method>> {
    MethodId(t.read_at(member, TARGET.offset())).method()
}

/// The method that a `MemberName` has been resolved to, if any.
pub fn method_named_by(t: &Thread, member: Ref) -> Option<Meta<Method>> {
    if is_field(t, member) { None } else { target(t, t.get(&member)) }
}

fn resolved_field(t: &mut Thread, member: Ref) -> Result<Meta<Field>> {
    let index = (t.field(member, &TARGET) as usize).checked_sub(1).filter(|_| is_field(t, member));
    let field = index.and_then(|index| {
        Class::of_mirror(t, t.field(member, &CLASS)?).find_part(|class| class.fields.get()?.get(index))
    });
    field.ok_or_else(|| t.throw("java/lang/InternalError", "the member name is not that of a resolved field"))
}

fn bind(t: &Thread, member: Ref, class: &Class, flags: i32, kind: HandleKind, target: u64) {
    t.set_field(member, &CLASS, Some(class.mirror(t)));
    t.set_field(member, &FLAGS, flags | (kind as i32) << KIND_SHIFT);
    t.set_field(member, &TARGET, target as i64);
}

pub(super) fn bind_field(t: &Thread, member: Ref, field: &Field, writes: bool) {
    let kind = match (field.flags.is_static(), writes) {
        (false, false) => HandleKind::GetField,
        (false, true) => HandleKind::PutField,
        (true, false) => HandleKind::GetStatic,
        (true, true) => HandleKind::PutStatic,
    };
    let trusted = if reflect::is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    bind(
        t,
        member,
        &field.class,
        i32::from(field.flags.bits()) | IS_FIELD | trusted,
        kind,
        u64::from(field.index) + 1,
    );
}

/// Binds a method that was found through `named`. Calls to it are dispatched if `dispatch` asks for that
/// and it can be overridden.
pub(super) fn bind_method(t: &Thread, member: Ref, named: Meta<Class>, method: Meta<Method>, dispatch: bool) {
    let (kind, class) = match method.class {
        class if method.flags.is_static() => (HandleKind::InvokeStatic, class),
        class if !dispatch || method.cannot_be_overridden() => (HandleKind::InvokeSpecial, class),
        class if !class.is_interface() => (HandleKind::InvokeVirtual, class),
        class if named.is_interface() => (HandleKind::InvokeInterface, class),
        // The JDK expects a virtual call to name a class, also when an interface declares the method.
        _ => (HandleKind::InvokeVirtual, named),
    };
    bind(t, member, &class, method_flags(&method), kind, method.id.0);
}

/// A method's modifiers, and the bits above them.
pub fn method_flags(method: &Method) -> i32 {
    let mut flags =
        i32::from(method.flags.bits()) | if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    if method.is_signature_polymorphic() {
        flags &= !i32::from(Flags::VARARGS.bits());
    }
    if reflect::is_caller_sensitive(method) {
        flags |= CALLER_SENSITIVE;
    }
    if vm().release().has_class_frames && method.is_hidden() {
        flags |= HIDDEN;
    }
    flags
}

/// A `ResolvedMethodName`.
pub fn new_resolved_method(t: &mut Thread, method: Meta<Method>) -> Result<Ref> {
    let class = t.boot_class(RESOLVED)?;
    let resolved = t.new_object(class)?;
    t.set_field(resolved, &RESOLVED_CLASS, Some(method.class.mirror(t)));
    t.set_field(resolved, &RESOLVED_TARGET, method.id.0 as i64);
    Ok(resolved)
}

/// The method of a `ResolvedMethodName`, if that is what `object` is.
pub fn resolved_method(t: &Thread, object: Ref) -> Option<Meta<Method>> {
    t.class_of(object).is_boot(RESOLVED).then(|| MethodId(t.field(object, &RESOLVED_TARGET) as u64))?.method()
}

/// Makes a blank `MemberName` stand for `method`.
pub fn name_method(t: &Thread, member: Ref, method: Meta<Method>) {
    bind_method(t, member, method.class, method, true);
}

/// Resolves a member name from a `Field`, `Method` or `Constructor`. The JDK itself deals with a
/// signature-polymorphic method, when it finds the name still blank.
fn init(t: &mut Thread, member: Ref, reflected: Ref) {
    if t.class_of(reflected).is_boot("java/lang/reflect/Field") {
        return bind_field(t, member, &reflect::field_of(t, reflected), false);
    }
    let method = reflect::method_of(t, reflected);
    if !method.is_signature_polymorphic() {
        name_method(t, member, method);
    }
}

/// Fills in the name and type of a resolved member, where they are missing.
fn expand(t: &mut Thread, member: Ref) -> Result<()> {
    let (name, descriptor) = match method_named_by(t, member) {
        Some(method) => (method.name, method.descriptor),
        None => resolved_field(t, member).map(|field| (field.name, field.descriptor))?,
    };
    for (field, text) in [(&NAME, name), (&TYPE, descriptor)] {
        if t.field(member, field).is_none() {
            let string = t.intern_name(&text)?;
            t.set_field(member, field, Some(string));
        }
    }
    Ok(())
}

/// What the JDK's assertions check: a field's offset and class, or a method's dispatch index and name.
fn describe(t: &mut Thread, member: Ref) -> Result<Ref> {
    let (index, holder) = match (method_named_by(t, member), kind(t, member)) {
        (Some(method), Some(HandleKind::InvokeVirtual | HandleKind::InvokeInterface)) => {
            (method.virtual_index.map_or(method.index.into(), i64::from), member)
        }
        (Some(_), _) => (-1, member),
        (None, _) => resolved_field(t, member).map(|field| (field.offset as i64, field.class.mirror(t)))?,
    };
    let index = t.boxed(Element::Long, Value::Long(index))?;
    reflect::object_array(t, &[index, Some(holder)])
}
