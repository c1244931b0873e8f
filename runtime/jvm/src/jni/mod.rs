//! The Java Native Interface.
use crate::{class::Method, natives::Builtins, thread::*};
pub struct Environment;
impl Environment {
    pub fn new() -> Self {
        Self
    }
}
pub fn register(_: &mut Builtins) {}
pub unsafe fn call(t: &mut Thread, method: &'static Method, _: Registers) -> Result<u64> {
    Err(t.throw("java/lang/UnsatisfiedLinkError", &method.to_string()))
}
