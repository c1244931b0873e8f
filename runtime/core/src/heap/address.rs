//! Positions in a heap. All are offsets from the heap's base, so one process can hold many heaps.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::{Add, AddAssign, Sub};

/// Bytes in a heap word. Objects start on word boundaries and their sizes are whole words.
pub const WORD: usize = 8;

/// A byte position in a heap.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(usize);

impl Address {
    /// The position `offset` bytes above the heap's base.
    #[inline(always)]
    pub const fn new(offset: usize) -> Self {
        Self(offset)
    }

    /// Bytes above the heap's base.
    #[inline(always)]
    pub const fn offset(self) -> usize {
        self.0
    }

    /// Words above the heap's base, rounded down.
    #[inline(always)]
    pub const fn word(self) -> usize {
        self.0 / WORD
    }

    /// Rounds down to a multiple of `alignment`, a power of two.
    #[inline(always)]
    pub const fn align_down(self, alignment: usize) -> Self {
        Self(self.0 & !(alignment - 1))
    }

    /// Rounds up to a multiple of `alignment`, a power of two.
    #[inline(always)]
    pub const fn align_up(self, alignment: usize) -> Self {
        Self(self.0 + alignment - 1).align_down(alignment)
    }
}

impl Add<usize> for Address {
    type Output = Self;
    #[inline(always)]
    fn add(self, bytes: usize) -> Self {
        Self(self.0 + bytes)
    }
}

impl AddAssign<usize> for Address {
    #[inline(always)]
    fn add_assign(&mut self, bytes: usize) {
        self.0 += bytes;
    }
}

impl Sub<usize> for Address {
    type Output = Self;
    #[inline(always)]
    fn sub(self, bytes: usize) -> Self {
        Self(self.0 - bytes)
    }
}

impl Sub for Address {
    type Output = usize;
    #[inline(always)]
    fn sub(self, lower: Self) -> usize {
        self.0 - lower.0
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// A reference to an object: the number of the word that holds its header. Null is `None`.
///
/// Fields hold this number in 32 or 64 bits, so following a reference is one scaled addressing mode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ObjRef(NonZeroUsize);

impl ObjRef {
    /// The object whose header is at `address`, which is never the heap's base.
    #[inline(always)]
    pub fn at(address: Address) -> Self {
        debug_assert!(address.0.is_multiple_of(WORD), "{address:?} is not on a word boundary");
        Self::decode(address.word() as u64).expect("no object lies at the heap's base")
    }

    /// The reference that a field holding `bits` means.
    #[inline(always)]
    pub const fn decode(bits: u64) -> Option<Self> {
        match NonZeroUsize::new(bits as usize) {
            Some(word) => Some(Self(word)),
            None => None,
        }
    }

    /// The bits that a field holds for `reference`.
    #[inline(always)]
    pub const fn encode(reference: Option<Self>) -> u64 {
        match reference {
            Some(object) => object.word() as u64,
            None => 0,
        }
    }

    /// The number of the header's word, which also indexes mark bitmaps.
    #[inline(always)]
    pub const fn word(self) -> usize {
        self.0.get()
    }

    /// The position of the header.
    #[inline(always)]
    pub const fn address(self) -> Address {
        Address(self.word().wrapping_mul(WORD))
    }
}

impl fmt::Debug for ObjRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{:?}", self.address())
    }
}

/// The bytes from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: Address,
    /// One past the last byte.
    pub end: Address,
}

impl Span {
    /// The span from `start` to `end`.
    #[inline(always)]
    pub const fn new(start: Address, end: Address) -> Self {
        Self { start, end }
    }

    /// The span of `bytes` bytes from `start`.
    #[inline(always)]
    pub const fn sized(start: Address, bytes: usize) -> Self {
        Self { start, end: Address(start.0 + bytes) }
    }

    /// The number of bytes.
    #[inline(always)]
    pub const fn len(self) -> usize {
        self.end.0 - self.start.0
    }

    /// Whether there are no bytes.
    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.end.0 <= self.start.0
    }

    /// Whether `address` lies inside.
    #[inline(always)]
    pub const fn contains(self, address: Address) -> bool {
        address.0.wrapping_sub(self.start.0) < self.len()
    }

    /// The first `bytes` bytes, and the rest.
    pub fn split(self, bytes: usize) -> (Self, Self) {
        assert!(bytes <= self.len(), "cannot split {self:?} after {bytes} bytes");
        (Self::sized(self.start, bytes), Self::new(self.start + bytes, self.end))
    }

    /// The bytes that lie in both spans.
    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        let start = self.start.max(other.start);
        Self::new(start, self.end.min(other.end).max(start))
    }
}
