//! How many bytes a reference takes in a field.

/// A reference width. Hot loops are generic over it and run with [`Narrow`] or [`Wide`]; other code
/// uses [`RefWidth`], which decides at run time.
pub trait Width: Copy + Send + Sync + 'static {
    /// 4 or 8.
    fn bytes(self) -> usize;

    /// Where a reference array's first element lies.
    #[inline(always)]
    fn elements_offset(self) -> usize {
        super::elements_offset(self.bytes())
    }
}

/// 32-bit references, known at compile time.
#[derive(Clone, Copy, Debug)]
pub struct Narrow;

/// 64-bit references, known at compile time.
#[derive(Clone, Copy, Debug)]
pub struct Wide;

/// The width of a heap's references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefWidth {
    /// 32 bits, which reach 32 GB.
    Narrow = 4,
    /// 64 bits.
    Wide = 8,
}

impl Width for Narrow {
    #[inline(always)]
    fn bytes(self) -> usize {
        4
    }
}

impl Width for Wide {
    #[inline(always)]
    fn bytes(self) -> usize {
        8
    }
}

impl Width for RefWidth {
    #[inline(always)]
    fn bytes(self) -> usize {
        self as usize
    }
}

/// Evaluates an expression with `$heap` rebound to a heap whose width is known at compile time.
///
/// ```
/// use gclab_core::{Heap, Width, with_width};
/// fn hot_loop<W: Width>(heap: Heap<'_, W>) {}
/// fn entry(heap: Heap<'_>) {
///     with_width!(heap => hot_loop(heap))
/// }
/// ```
#[macro_export]
macro_rules! with_width {
    ($heap:ident => $body:expr) => {
        match $heap.width() {
            $crate::RefWidth::Narrow => {
                let $heap = $heap.with_width($crate::Narrow);
                $body
            }
            $crate::RefWidth::Wide => {
                let $heap = $heap.with_width($crate::Wide);
                $body
            }
        }
    };
}
