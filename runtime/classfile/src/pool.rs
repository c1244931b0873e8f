//! The constant pool (JVMS 4.4).

use crate::error::{Result, malformed, require};
use crate::input::Input;
use crate::{Name, Version};

/// A constant, with the entries that it refers to already looked up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Constant<'a> {
    /// Text that other entries and attributes refer to.
    Utf8(&'a Name),
    /// An `int`, or a smaller integral type.
    Integer(i32),
    /// A `float`.
    Float(f32),
    /// A `long`. The next index is unusable.
    Long(i64),
    /// A `double`. The next index is unusable.
    Double(f64),
    /// An internal class name, or an array descriptor.
    Class(&'a Name),
    /// A string literal.
    String(&'a Name),
    /// A field.
    Field(MemberRef<'a>),
    /// A method of a class.
    Method(MemberRef<'a>),
    /// A method of an interface.
    InterfaceMethod(MemberRef<'a>),
    /// A name and a descriptor.
    NameAndType(&'a Name, &'a Name),
    /// A method handle, and the index of the field or method that it stands for.
    MethodHandle(HandleKind, u16),
    /// A method descriptor.
    MethodType(&'a Name),
    /// A constant that a bootstrap method computes.
    Dynamic(DynamicRef<'a>),
    /// A call site that a bootstrap method links.
    InvokeDynamic(DynamicRef<'a>),
}

/// A symbolic reference to a field or a method.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// The index of the class entry.
    pub class_index: u16,
    /// The name in that entry.
    pub class: &'a Name,
    /// The member's name.
    pub name: &'a Name,
    /// The member's descriptor.
    pub descriptor: &'a Name,
}

/// A dynamically computed constant or call site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index into [`ClassFile::bootstrap_methods`](crate::ClassFile::bootstrap_methods).
    pub bootstrap: u16,
    /// The name passed to the bootstrap method.
    pub name: &'a Name,
    /// A field descriptor for a constant, a method descriptor for a call site.
    pub descriptor: &'a Name,
}

/// What a method handle does. The values are the `REF_` numbers of JVMS 5.4.3.5.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum HandleKind {
    /// Reads an instance field.
    GetField = 1,
    /// Reads a static field.
    GetStatic,
    /// Writes an instance field.
    PutField,
    /// Writes a static field.
    PutStatic,
    /// Calls as `invokevirtual` does.
    InvokeVirtual,
    /// Calls as `invokestatic` does.
    InvokeStatic,
    /// Calls as `invokespecial` does.
    InvokeSpecial,
    /// Allocates an object and calls its constructor.
    NewInvokeSpecial,
    /// Calls as `invokeinterface` does.
    InvokeInterface,
}

impl HandleKind {
    /// The kind that has this `REF_` number.
    pub fn from_number(number: u8) -> Option<HandleKind> {
        use HandleKind::*;
        let fields = [GetField, GetStatic, PutField, PutStatic];
        let methods = [InvokeVirtual, InvokeStatic, InvokeSpecial, NewInvokeSpecial, InvokeInterface];
        fields.into_iter().chain(methods).find(|&kind| kind as u8 == number)
    }
}

mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// The offset recorded for index 0, and for the index after a `long` or `double`.
const UNUSABLE: u32 = u32::MAX;

/// A class's constants. Only the position of each is recorded; an entry is decoded on each access.
///
/// Every accessor gives `None` for an index that is out of range or holds another kind of entry.
#[derive(Clone, Default)]
pub struct Pool<'a> {
    bytes: &'a [u8],
    offsets: Vec<u32>,
    /// Whether there is an entry that only `module-info` may have.
    pub(crate) describes_module: bool,
}

impl<'a> Pool<'a> {
    pub(crate) fn read(input: &mut Input<'a>, version: Version) -> Result<Pool<'a>> {
        let count = usize::from(input.u16()?);
        require!(count > 0, "Illegal constant pool size 0");
        let bytes = input.0;
        require!(bytes.len() < UNUSABLE as usize, "Class file of 4 GiB or more");
        let mut offsets = Vec::with_capacity(count);
        let mut describes_module = false;
        offsets.push(UNUSABLE);
        while offsets.len() < count {
            offsets.push((bytes.len() - input.0.len()) as u32);
            let length = match input.u8()? {
                tag::UTF8 => input.u16()?.into(),
                tag::CLASS | tag::STRING => 2,
                tag::INTEGER | tag::FLOAT | tag::FIELD..=tag::NAME_AND_TYPE => 4,
                tag::LONG | tag::DOUBLE => {
                    offsets.push(UNUSABLE);
                    8
                }
                tag::METHOD_HANDLE if version.major >= Version::JAVA_7 => 3,
                tag::METHOD_TYPE if version.major >= Version::JAVA_7 => 2,
                tag::INVOKE_DYNAMIC if version.major >= Version::JAVA_7 => 4,
                tag::DYNAMIC if version.major >= Version::JAVA_11 => 4,
                tag::MODULE | tag::PACKAGE if version.major >= Version::JAVA_9 => {
                    describes_module = true;
                    2
                }
                tag => return Err(malformed!("Unknown constant tag {tag} for class file version {version}")),
            };
            input.take(length)?;
        }
        require!(offsets.len() == count, "The last constant is a long or double that lacks its second index");
        Ok(Pool { bytes, offsets, describes_module })
    }

    /// One more than the highest index: the class file's `constant_pool_count`.
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    /// The indices at which an entry starts.
    pub fn indices(&self) -> impl Iterator<Item = u16> {
        (0..self.count()).filter(|&index| self.offsets[usize::from(index)] != UNUSABLE)
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Input<'a>)> {
        let offset = *self.offsets.get(usize::from(index))?;
        let (&tag, body) = self.bytes.get(offset as usize..)?.split_first()?;
        Some((tag, Input(body)))
    }

    #[inline]
    fn body(&self, index: u16, expected: u8) -> Option<Input<'a>> {
        self.entry(index).and_then(|(tag, body)| (tag == expected).then_some(body))
    }

    /// The constant at `index`.
    pub fn get(&self, index: u16) -> Option<Constant<'a>> {
        let (tag, mut body) = self.entry(index)?;
        Some(match tag {
            tag::UTF8 => Constant::Utf8(self.utf8(index)?),
            tag::INTEGER => Constant::Integer(body.i32().ok()?),
            tag::FLOAT => Constant::Float(f32::from_be_bytes(body.array().ok()?)),
            tag::LONG => Constant::Long(i64::from_be_bytes(body.array().ok()?)),
            tag::DOUBLE => Constant::Double(f64::from_be_bytes(body.array().ok()?)),
            tag::CLASS => Constant::Class(self.next_utf8(&mut body)?),
            tag::STRING => Constant::String(self.next_utf8(&mut body)?),
            tag::FIELD => Constant::Field(self.member(index)?),
            tag::METHOD => Constant::Method(self.member(index)?),
            tag::INTERFACE_METHOD => Constant::InterfaceMethod(self.member(index)?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.name_and_type(index)?;
                Constant::NameAndType(name, descriptor)
            }
            tag::METHOD_HANDLE => {
                Constant::MethodHandle(HandleKind::from_number(body.u8().ok()?)?, body.u16().ok()?)
            }
            tag::METHOD_TYPE => Constant::MethodType(self.next_utf8(&mut body)?),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic(body)?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.dynamic(body)?),
            _ => return None,
        })
    }

    /// The text of a `Utf8` entry.
    #[inline]
    pub fn utf8(&self, index: u16) -> Option<&'a Name> {
        let mut body = self.body(index, tag::UTF8)?;
        let length = body.u16().ok()?;
        body.take(length.into()).ok().map(Name::from_bytes)
    }

    #[inline]
    fn next_utf8(&self, body: &mut Input<'_>) -> Option<&'a Name> {
        self.utf8(body.u16().ok()?)
    }

    /// The name in a `Class` entry.
    #[inline]
    pub fn class_name(&self, index: u16) -> Option<&'a Name> {
        self.next_utf8(&mut self.body(index, tag::CLASS)?)
    }

    /// The name and descriptor in a `NameAndType` entry.
    pub fn name_and_type(&self, index: u16) -> Option<(&'a Name, &'a Name)> {
        let mut body = self.body(index, tag::NAME_AND_TYPE)?;
        Some((self.next_utf8(&mut body)?, self.next_utf8(&mut body)?))
    }

    /// A field, method or interface method reference.
    pub fn member(&self, index: u16) -> Option<MemberRef<'a>> {
        let (tag::FIELD..=tag::INTERFACE_METHOD, mut body) = self.entry(index)? else { return None };
        let class_index = body.u16().ok()?;
        let (name, descriptor) = self.name_and_type(body.u16().ok()?)?;
        Some(MemberRef { class_index, class: self.class_name(class_index)?, name, descriptor })
    }

    fn dynamic(&self, mut body: Input<'_>) -> Option<DynamicRef<'a>> {
        let bootstrap = body.u16().ok()?;
        let (name, descriptor) = self.name_and_type(body.u16().ok()?)?;
        Some(DynamicRef { bootstrap, name, descriptor })
    }

    #[inline]
    pub(crate) fn require_utf8(&self, index: u16) -> Result<&'a Name> {
        self.utf8(index).ok_or_else(|| malformed!("Constant pool index {index} is not a Utf8 entry"))
    }

    #[inline]
    pub(crate) fn require_class(&self, index: u16) -> Result<&'a Name> {
        self.class_name(index).ok_or_else(|| malformed!("Constant pool index {index} is not a class"))
    }
}

impl std::fmt::Debug for Pool<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.indices().map(|index| (index, self.get(index)))).finish()
    }
}
