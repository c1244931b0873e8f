//! Java values outside the interpreter's registers.

use gclab_classfile::bytecode::{Element, Kind};
use gclab_core::ObjRef;

use super::{Ref, Result, Thread};

/// A Java value. Types smaller than `int` are `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Ref(Option<Ref>),
}

macro_rules! from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            #[inline(always)]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
from!(bool => Int, i8 => Int, u16 => Int, i16 => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
from!(Ref => Ref, Option<Ref> => Ref);

impl From<()> for Value {
    #[inline(always)]
    fn from((): ()) -> Self {
        Self::Void
    }
}

impl Value {
    /// What a register holds for this value. For a reference it is good until the next safepoint.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => (value as u32).into(),
            Self::Long(value) => value as u64,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            Self::Ref(handle) => ObjRef::encode(handle.and_then(|handle| handle.slot().get())),
        }
    }

    /// The value of a register that holds a `kind`.
    #[inline(always)]
    pub fn from_bits(t: &Thread, kind: Option<Kind>, bits: u64) -> Self {
        match kind {
            None => Self::Void,
            Some(Kind::Int) => Self::Int(bits as i32),
            Some(Kind::Long) => Self::Long(bits as i64),
            Some(Kind::Float) => Self::Float(f32::from_bits(bits as u32)),
            Some(Kind::Double) => Self::Double(f64::from_bits(bits)),
            Some(Kind::Reference) => Self::Ref(ObjRef::decode(bits).map(|object| t.stack.new_handle(object))),
        }
    }

    /// How many registers it takes.
    pub fn slots(self) -> usize {
        if matches!(self, Self::Long(_) | Self::Double(_)) { 2 } else { 1 }
    }

    /// The value of a reference type.
    pub fn object(self) -> Option<Ref> {
        let Self::Ref(handle) = self else { panic!("{self:?} is not a reference") };
        handle
    }

    /// The value of a type that is `int` or smaller.
    pub fn int(self) -> i32 {
        let Self::Int(value) = self else { panic!("{self:?} is not an int") };
        value
    }
}

/// The class that boxes each primitive type, and the descriptor of its `valueOf`.
const BOXES: [(Element, &str, &str); 8] = [
    (Element::Int, "java/lang/Integer", "(I)Ljava/lang/Integer;"),
    (Element::Long, "java/lang/Long", "(J)Ljava/lang/Long;"),
    (Element::Boolean, "java/lang/Boolean", "(Z)Ljava/lang/Boolean;"),
    (Element::Double, "java/lang/Double", "(D)Ljava/lang/Double;"),
    (Element::Char, "java/lang/Character", "(C)Ljava/lang/Character;"),
    (Element::Float, "java/lang/Float", "(F)Ljava/lang/Float;"),
    (Element::Byte, "java/lang/Byte", "(B)Ljava/lang/Byte;"),
    (Element::Short, "java/lang/Short", "(S)Ljava/lang/Short;"),
];

impl Thread {
    /// Boxes a value that is stored as `element`. A reference stays as it is.
    pub fn boxed(&mut self, element: Element, value: Value) -> Result<Option<Ref>> {
        match BOXES.iter().find(|(boxes, ..)| *boxes == element) {
            Some((_, class, descriptor)) => {
                self.call_static(class, "valueOf", descriptor, &[value]).map(Value::object)
            }
            None => Ok(value.object()),
        }
    }

    /// What a box holds, if `object` is one.
    pub fn unbox(&self, object: Ref) -> Option<(Element, Value)> {
        let class = self.class_of(object);
        let &(element, ..) = BOXES.iter().find(|(_, name, _)| class.is_boot(name))?;
        let field = class.fields.iter().find(|field| !field.flags.is_static())?;
        Some((element, self.load_value(object, field.offset, element)))
    }
}
