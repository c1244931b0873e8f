//! What a slot holds, as distinct from the object that it means.
//!
//! ```text
//!  63      48 47                                0
//! +----------+-----------------------------------+
//! |  colour  |   the object's word, or 0         |   wide and coloured fields, and root slots
//! +----------+-----------------------------------+
//!                 | the object's word, or 0      |   narrow fields
//! ```
//!
//! Colours are as in Tene, Iyengar and Wolf, "C4: The Continuously Concurrent Compacting Collector" (ISMM 2011).

use super::{Address, Heap, ObjRef, RefWidth, Width};
use crate::{RootSlot, SetupError};

/// How a collector wants references kept in fields. See [`CollectorSpec::with_encoding`](crate::CollectorSpec).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// In 32 bits if the heap's size and `-XX:UseCompressedOops` allow, and otherwise in 64.
    #[default]
    Any,
    /// In 32 bits.
    Narrow,
    /// In 64 bits.
    Wide,
    /// In 64 bits, with the storing thread's [colour](crate::BarrierState::colour).
    Coloured,
}

impl Encoding {
    /// The width for `collector`, given the one that the options would choose.
    pub(crate) fn width(self, collector: &str, usual: RefWidth) -> Result<RefWidth, SetupError> {
        match (self, usual) {
            (Self::Narrow, RefWidth::Wide) => Err(SetupError::conflict(format!(
                "{collector} needs -XX:+UseCompressedOops and a heap below 32g"
            ))),
            (Self::Any | Self::Narrow, _) => Ok(usual),
            (Self::Wide | Self::Coloured, _) => Ok(RefWidth::Wide),
        }
    }
}

/// The bits of a field or a root slot. The object that they name may have moved since they were written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotBits(pub u64);

impl SlotBits {
    /// The position of the lowest colour bit.
    pub const COLOUR_SHIFT: u32 = 48;
    /// The bits that are the collector's.
    pub const COLOURS: u64 = u64::MAX << Self::COLOUR_SHIFT;

    /// A reference with no colour.
    #[inline(always)]
    pub const fn plain(object: Option<ObjRef>) -> Self {
        Self(ObjRef::encode(object))
    }

    /// The same reference with another colour, which is some of [`COLOURS`](Self::COLOURS).
    #[inline(always)]
    pub const fn with_colour(self, colour: u64) -> Self {
        Self(self.0 & !Self::COLOURS | colour)
    }

    /// The colour bits.
    #[inline(always)]
    pub const fn colour(self) -> u64 {
        self.0 & Self::COLOURS
    }

    /// The object named. A null may have a colour too.
    #[inline(always)]
    pub const fn object(self) -> Option<ObjRef> {
        ObjRef::decode(self.0 & !Self::COLOURS)
    }
}

/// A place that holds a reference, and that several threads may use.
#[derive(Clone, Copy, Debug)]
pub enum Slot<'a> {
    /// A field or an element.
    Field(Address),
    /// A root.
    Root(&'a RootSlot),
}

impl Slot<'_> {
    /// What the slot holds.
    #[inline(always)]
    pub fn bits<W: Width>(self, heap: Heap<'_, W>) -> SlotBits {
        match self {
            Self::Field(field) => heap.load_bits(field),
            Self::Root(root) => root.bits(),
        }
    }

    /// Replaces `seen` with `healed`, unless another thread has written the slot since. Returns whether it did.
    #[inline]
    pub fn heal<W: Width>(self, heap: Heap<'_, W>, seen: SlotBits, healed: SlotBits) -> bool {
        match self {
            Self::Field(field) => heap.compare_exchange_bits(field, seen, healed) == seen,
            Self::Root(root) => root.compare_exchange(seen, healed),
        }
    }
}
