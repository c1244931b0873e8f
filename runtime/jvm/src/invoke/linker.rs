//! `invokeBasic` and the `linkTo` methods: calls that go on to the method that an argument names.

use std::sync::LazyLock;

use gclab_classfile::Name;
use gclab_classfile::bytecode::Kind;
use gclab_classfile::descriptor::{FieldType, MethodDescriptor};
use gclab_core::{Obj, ObjRef};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::member;
use crate::class::{Linker, Method};
use crate::meta::Meta;
use crate::reflect::KnownRef;
use crate::thread::{Registers, Result, Thread};

static FORM: KnownRef = KnownRef::new("java/lang/invoke/MethodHandle", "form");
static ENTRY: KnownRef = KnownRef::new("java/lang/invoke/LambdaForm", "vmentry");

impl Linker {
    /// The linker that a signature-polymorphic method is, unless the JDK links calls to it.
    pub(super) fn of(declared: &Method) -> Option<Self> {
        Some(match declared.name.as_bytes() {
            b"invokeBasic" => Self::Basic,
            b"linkToStatic" => Self::Static,
            b"linkToSpecial" => Self::Special,
            b"linkToVirtual" => Self::Virtual,
            b"linkToInterface" => Self::Interface,
            _ => return None,
        })
    }

    /// The instance of `declared` for calls with `descriptor`. Descriptors that erase alike share one.
    pub(super) fn instance(self, declared: Meta<Method>, descriptor: &Name) -> Meta<Method> {
        type Instances = FxHashMap<(Linker, Box<Name>), Meta<Method>>;
        static INSTANCES: LazyLock<Mutex<Instances>> = LazyLock::new(Mutex::default);
        *INSTANCES.lock().entry((self, erase(descriptor))).or_insert_with_key(|(_, erased)| {
            Method::linker(declared, Meta::immortal(Box::leak(erased.clone())), self)
        })
    }

    /// The method that this linker's method handle or `MemberName` names.
    #[inline(always)]
    pub fn named_by(self, t: &Thread, argument: Obj<'_>) -> Option<Meta<Method>> {
        if self == Self::Basic { entry_point(t, argument) } else { member::target(t, argument) }
    }

    /// The offsets of the references that lead from this linker's argument to a `MemberName`, and that of the
    /// [`MethodId`](crate::class::MethodId) in it.
    pub fn path_to_method(self) -> (Vec<usize>, usize) {
        let references = if self == Self::Basic { vec![FORM.offset(), ENTRY.offset()] } else { Vec::new() };
        (references, member::TARGET.offset())
    }

    /// The method that a call goes on to, with the same registers. It reaches no safepoint unless it throws.
    ///
    /// # Safety
    /// `registers` must hold the arguments of a call to `linker`, which is an instance of this.
    #[inline]
    pub unsafe fn target(
        self,
        t: &mut Thread,
        linker: &Method,
        registers: Registers,
    ) -> Result<Meta<Method>> {
        // SAFETY: the register is an argument, by the caller's promise. Only the JDK's own code can call a
        // linker, and it passes a reference wherever this reads one.
        let argument = |index: u16| ObjRef::decode(unsafe { registers.get(index) });
        let named = match self {
            Self::Basic => argument(0),
            _ => argument(linker.argument_slots - 1),
        };
        let named = named.and_then(|named| self.named_by(t, t.adopt(named)));
        let Some(named) = named else { return Err(t.throw_null_pointer()) };
        if matches!(self, Self::Basic | Self::Static) {
            return Ok(named);
        }
        let Some(receiver) = argument(0) else { return Err(t.throw_null_pointer()) };
        if self == Self::Special { Ok(named) } else { t.class_of_object(t.adopt(receiver)).select(t, named) }
    }
}

#[inline(always)]
fn entry_point(t: &Thread, handle: Obj<'_>) -> Option<Meta<Method>> {
    let form = t.load_at(handle, FORM.offset())?;
    member::target(t, t.load_at(form, ENTRY.offset())?)
}

/// A descriptor with `Object` for every reference type, and `int` for every smaller one.
fn erase(descriptor: &Name) -> Box<Name> {
    let basic = |field_type: FieldType<'_>| match field_type.kind() {
        Kind::Int => "I",
        Kind::Long => "J",
        Kind::Float => "F",
        Kind::Double => "D",
        Kind::Reference => "Ljava/lang/Object;",
    };
    let parsed = MethodDescriptor::parse(descriptor).expect("the descriptor has been checked");
    let parameters: String = parsed.parameters().map(basic).collect();
    Name::encode(&format!("({parameters}){}", parsed.return_type().map_or("V", basic)))
}
