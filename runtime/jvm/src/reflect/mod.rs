//! Reflection.
use crate::{class::Field, natives::Builtins, thread::*};
pub fn register(_: &mut Builtins) {}
pub fn field_of(_: &Thread, _: Ref) -> &'static Field {
    unreachable!()
}
