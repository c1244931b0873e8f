//! The one-word object header.
//!
//! ```text
//!  63        40 39                     8    7    6   3    2     1  0
//! +------------+------------------------+------+-----+--------+-----+
//! |   shape    | hash, bias, lock owner |pinned| age | biased | tag |   tags 01, 00, 10
//! +------------+------------------------+------+-----+--------+-----+
//! |   shape    |           forwarding reference               | 1 1 |
//! +------------+----------------------------------------------+-----+
//! ```
//!
//! Nothing ever changes the shape, so any object can be sized. Locks displace only the payload and
//! never the age, so a collector reads and writes ages without knowing about locks.

use std::fmt;

use super::{ObjRef, ShapeId};

/// The greatest age that a header can hold.
pub const MAX_AGE: u8 = 15;

/// The value of an object's first word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Header(pub u64);

impl Header {
    /// The position of the shape.
    pub const SHAPE_SHIFT: u32 = 40;
    /// The position of the 32-bit payload.
    pub const PAYLOAD_SHIFT: u32 = 8;
    /// The bits of the tag.
    pub const TAG: u64 = 0b11;
    /// The tag of an object that is unlocked or biased.
    pub const UNLOCKED: u64 = 0b01;
    const FORWARDED: u64 = 0b11;
    const FORWARDING_SHIFT: u32 = 2;
    const MARK: u64 = (1 << Self::SHAPE_SHIFT) - 1;
    const AGE_SHIFT: u32 = 3;
    const AGE: u64 = (MAX_AGE as u64) << Self::AGE_SHIFT;
    const PINNED: u64 = 1 << 7;

    /// The most bytes that forwarding references can reach, which bounds the heap.
    pub const REACH: usize = super::WORD << (Self::SHAPE_SHIFT - Self::FORWARDING_SHIFT);

    /// An unlocked header with no hash and age 0.
    #[inline(always)]
    pub const fn new(shape: ShapeId) -> Self {
        Self((shape.index() as u64) << Self::SHAPE_SHIFT | Self::UNLOCKED)
    }

    /// The object's shape.
    #[inline(always)]
    pub const fn shape(self) -> ShapeId {
        ShapeId::new((self.0 >> Self::SHAPE_SHIFT) as u32)
    }

    /// Young collections survived. Meaningless once forwarded.
    #[inline(always)]
    pub const fn age(self) -> u8 {
        ((self.0 & Self::AGE) >> Self::AGE_SHIFT) as u8
    }

    /// This header one collection older, up to [`MAX_AGE`].
    #[inline(always)]
    pub const fn aged(self) -> Self {
        Self(self.0 + ((self.0 & Self::AGE != Self::AGE) as u64) * (1 << Self::AGE_SHIFT))
    }

    /// Whether the object has been copied.
    #[inline(always)]
    pub const fn is_forwarded(self) -> bool {
        self.0 & Self::TAG == Self::FORWARDED
    }

    /// Where the object has been copied to, if it has.
    #[inline(always)]
    pub const fn forwardee(self) -> Option<ObjRef> {
        if self.is_forwarded() {
            ObjRef::decode((self.0 & Self::MARK) >> Self::FORWARDING_SHIFT)
        } else {
            None
        }
    }

    /// The header to leave behind once the object is copied to `copy`.
    #[inline(always)]
    pub const fn forwarded_to(self, copy: ObjRef) -> Self {
        Self(self.0 & !Self::MARK | (copy.word() as u64) << Self::FORWARDING_SHIFT | Self::FORWARDED)
    }

    /// Whether an evacuation left the object in place. Meaningless once forwarded.
    #[inline(always)]
    pub const fn is_pinned(self) -> bool {
        self.0 & Self::PINNED != 0
    }

    /// This header with the pin set or cleared. Pinning keeps the lock and hash, unlike forwarding an
    /// object to itself; the collector clears it before the pause ends.
    #[inline(always)]
    pub const fn with_pinned(self, pinned: bool) -> Self {
        Self(if pinned { self.0 | Self::PINNED } else { self.0 & !Self::PINNED })
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Header(shape {}, mark {:#012x})", self.shape().index(), self.0 & Self::MARK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Address;

    #[test]
    fn ageing_saturates_and_touches_nothing_else() {
        let fresh = Header(Header::new(ShapeId::new(0xff_ffff)).0 | 0xffff_ffff << Header::PAYLOAD_SHIFT);
        let mut header = fresh;
        for round in 1..=20 {
            header = header.aged();
            assert_eq!(header.age(), round.min(MAX_AGE));
            assert_eq!(header.0 & !Header::AGE, fresh.0);
        }
    }

    #[test]
    fn forwarding_keeps_the_shape_across_the_whole_reach() {
        let far = ObjRef::at(Address::new(Header::REACH - 8));
        let header = Header::new(ShapeId::new(77)).aged();
        assert_eq!(header.forwardee(), None);
        assert_eq!(header.forwarded_to(far).forwardee(), Some(far));
        assert_eq!(header.forwarded_to(far).shape(), header.shape());
    }
}
