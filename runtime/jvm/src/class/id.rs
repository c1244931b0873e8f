//! The numbers by which heap objects name methods. Unlike an address, a wrong one leads to no wild access.

use gclab_core::ShapeId;

use super::{Class, Method};
use crate::meta::Meta;
use crate::vm::vm;

/// The instances of signature-polymorphic methods, which no class declares. They are never freed.
static LINKERS: boxcar::Vec<Method> = boxcar::Vec::new();

/// The shape of a method's class above its index there, or else one more than its index among the linkers.
/// Zero names nothing. Whoever keeps one must keep the class alive, since its shape may be used again.
#[derive(Clone, Copy, Default)]
pub struct MethodId(pub u64);

impl MethodId {
    pub const SHAPE_SHIFT: u32 = 32;

    pub(super) fn declared(class: &Class, index: u16) -> Self {
        Self((class.shape.index() as u64) << Self::SHAPE_SHIFT | u64::from(index))
    }

    /// Numbers a linker, and keeps it for good.
    pub(super) fn keep_linker(make: impl FnOnce(Self) -> Method) -> Meta<Method> {
        Meta::immortal(&LINKERS[LINKERS.push_with(|index| make(Self(index as u64 + 1)))])
    }

    #[inline(always)]
    pub fn method(self) -> Option<Meta<Method>> {
        match ((self.0 >> Self::SHAPE_SHIFT) as u32, self.0 as u32 as usize) {
            (0, number) => LINKERS.get(number.checked_sub(1)?).map(Meta::immortal),
            (shape, index) => {
                vm().class_of_shape(ShapeId::new(shape))?.find_part(|class| class.methods.get()?.get(index))
            }
        }
    }
}
