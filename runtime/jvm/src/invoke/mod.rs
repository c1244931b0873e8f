//! `java.lang.invoke`.
use crate::{class::*, natives::Builtins, thread::*};
use gclab_classfile::{DynamicRef, HandleKind, Name};
pub struct Linked {
    pub method: &'static Method,
    pub appendix: Option<u32>,
}
#[derive(Clone, Copy)]
pub enum Linker {}
impl Linker {
    pub unsafe fn target(self, _: &mut Thread, _: &Method, _: Registers) -> Result<&'static Method> {
        match self {}
    }
}
pub fn register(_: &mut Builtins) {}
pub fn method_type(_: &mut Thread, _: &'static Class, _: &Name) -> Result<Ref> {
    unreachable!()
}
pub fn method_handle(_: &mut Thread, _: &'static Class, _: HandleKind, _: u16) -> Result<Ref> {
    unreachable!()
}
pub fn dynamic_constant(
    _: &mut Thread,
    _: &'static Class,
    _: u16,
    _: DynamicRef<'static>,
) -> Result<Option<Ref>> {
    unreachable!()
}
pub fn link_call_site(_: &mut Thread, _: &'static Class, _: u16) -> Result<Linked> {
    unreachable!()
}
pub fn link_polymorphic(
    _: &mut Thread,
    _: &'static Class,
    _: &'static Method,
    _: &'static Name,
) -> Result<Linked> {
    unreachable!()
}
