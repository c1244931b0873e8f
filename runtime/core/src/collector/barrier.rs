//! Barriers, described as data so that the Mutator API, the interpreter and a compiler can all inline
//! their fast paths. What the data cannot say goes into calls to a [`ThreadBarrier`].

use std::io;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Address, Heap, ObjRef, SideTable, Span};

/// The base-2 logarithm of [`CARD`].
pub const CARD_SHIFT: u32 = 9;
/// The bytes of heap that one card covers.
pub const CARD: usize = 1 << CARD_SHIFT;
/// What [`AfterWrite::MarkCard`] writes. A clean card is zero.
pub const DIRTY: u8 = 1;

/// One byte for each [`CARD`] bytes of heap. Clones share the table.
#[derive(Clone, Debug)]
pub struct Cards(Arc<SideTable<AtomicU8>>);

impl Cards {
    /// Clean cards for a heap.
    pub fn covering(heap: Span) -> io::Result<Self> {
        Ok(Self(Arc::new(SideTable::new(heap.end.offset().div_ceil(CARD))?)))
    }

    /// The number of the card that covers `address`.
    #[inline(always)]
    pub fn index(address: Address) -> usize {
        address.offset() >> CARD_SHIFT
    }

    /// The numbers of the cards that cover any of `span`.
    #[inline(always)]
    pub fn range(span: Span) -> std::ops::Range<usize> {
        if span.is_empty() { 0..0 } else { Self::index(span.start)..Self::index(span.end - 1) + 1 }
    }

    /// The heap that a card covers.
    #[inline(always)]
    pub fn span(index: usize) -> Span {
        Span::sized(Address::new(index << CARD_SHIFT), CARD)
    }

    /// The card that covers `address`.
    #[inline(always)]
    pub fn of(&self, address: Address) -> &AtomicU8 {
        &self.0[Self::index(address)]
    }
}

impl Deref for Cards {
    type Target = SideTable<AtomicU8>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// One byte for each region of a heap, indexed by `address >> shift`. Clones share the table.
///
/// The barrier reads two of the bits, with no ordering, and the rest are the collector's. So a collector sets
/// those two in a pause, or before it hands out any of the region.
#[derive(Clone, Debug)]
pub struct RegionFlags {
    table: Arc<SideTable<AtomicU8>>,
    shift: u32,
}

impl RegionFlags {
    /// References out of this region are watched.
    pub const SOURCE: u8 = 1;
    /// References into this region are watched.
    pub const TARGET: u8 = 2;

    /// Clear flags for a heap whose regions have a size and alignment of `1 << shift` bytes.
    pub fn covering(heap: Span, shift: u32) -> io::Result<Self> {
        Ok(Self { table: Arc::new(SideTable::new(heap.end.offset().div_ceil(1 << shift))?), shift })
    }

    /// The base-2 logarithm of a region's size.
    #[inline(always)]
    pub fn shift(&self) -> u32 {
        self.shift
    }

    /// The flags of the region that holds `address`.
    #[inline(always)]
    pub fn at(&self, address: Address) -> u8 {
        self.table[address.offset() >> self.shift].load(Relaxed)
    }

    /// Whether a reference in `slot` to `target` leads from a [`SOURCE`](Self::SOURCE) into another region,
    /// which is a [`TARGET`](Self::TARGET).
    #[inline(always)]
    pub fn watches(&self, slot: Address, target: Address) -> bool {
        (slot.offset() ^ target.offset()) >> self.shift != 0
            && self.at(slot) & Self::SOURCE != 0
            && self.at(target) & Self::TARGET != 0
    }
}

impl Deref for RegionFlags {
    type Target = [AtomicU8];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

/// When [`ThreadBarrier::before_write`] and [`ThreadBarrier::keep_alive`] are called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BeforeWrite {
    /// Never.
    #[default]
    Never,
    /// While [`World::set_marking`](crate::World::set_marking) has them on: a snapshot barrier.
    WhileMarking,
    /// Always.
    Always,
}

/// What follows the store of a reference into an object.
#[derive(Clone, Debug, Default)]
pub enum AfterWrite {
    /// Nothing.
    #[default]
    Nothing,
    /// The field's card is set to [`DIRTY`], with release ordering.
    MarkCard(Cards),
    /// [`ThreadBarrier::after_write`] is called if the reference is not null, and the table
    /// [watches](RegionFlags::watches) edges from the field's region to the object's. No fence is needed.
    CrossRegion(RegionFlags),
    /// [`ThreadBarrier::after_write`] is called.
    Call,
}

/// The barriers that a collector needs.
#[derive(Clone, Debug, Default)]
pub struct Barriers {
    /// What precedes the store of a reference.
    pub before_write: BeforeWrite,
    /// What follows it.
    pub after_write: AfterWrite,
    /// Whether each load of a reference from an object calls [`ThreadBarrier::read`].
    pub read: bool,
}

/// The slow paths of one thread's barriers, with any buffers that they fill. None may wait for a
/// safepoint.
pub trait ThreadBarrier: Send {
    /// `slot` of `holder`, which holds `old`, is about to be overwritten.
    fn before_write(&mut self, _heap: Heap<'_>, _holder: ObjRef, _slot: Address, _old: Option<ObjRef>) {}

    /// `new` has been stored into `slot` of `holder`.
    fn after_write(&mut self, _heap: Heap<'_>, _holder: ObjRef, _slot: Address, _new: Option<ObjRef>) {}

    /// `value` has been loaded from `slot`. Returns the reference that the mutator gets.
    fn read(&mut self, _heap: Heap<'_>, _slot: Address, value: ObjRef) -> ObjRef {
        value
    }

    /// `object` has been read from a referent, a weak handle or an anchor, so it is strongly reachable now.
    fn keep_alive(&mut self, _heap: Heap<'_>, _object: ObjRef) {}

    /// Hands buffered work to the collector. Called at the start of every pause, and when the thread
    /// detaches.
    fn flush(&mut self, _heap: Heap<'_>) {}
}

pub(super) struct NoCalls;

impl ThreadBarrier for NoCalls {}
