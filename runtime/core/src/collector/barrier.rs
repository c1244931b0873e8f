//! Barriers, described as data so that the Mutator API, the interpreter and a compiler can all inline
//! their [fast paths](super::fast_path). What the data cannot say goes into calls to a [`ThreadBarrier`].

use super::{Cards, HeapBits, RegionFlags, SlotSet};
use crate::{Address, Heap, ObjRef, RootSlot, Slot, SlotBits, Span, Strength};

/// When the load of a reference, from a field or a shared root, calls [`ThreadBarrier::read`].
#[derive(Clone, Debug, Default)]
pub enum OnRead {
    /// Never.
    #[default]
    Never,
    /// Whenever it is not null.
    Always,
    /// While [`BarrierState::forwarding`] is on, if its object's region has any of `flags`: the load-reference
    /// barrier of Shenandoah. The region of address 0, which stands for null, must not have them.
    InRegions {
        /// The table to look in.
        regions: RegionFlags,
        /// The bits to test.
        flags: u8,
    },
    /// If the slot has any bit of [`BarrierState::bad_to_read`]: the load barrier of ZGC.
    BadColour,
}

/// When the store of a reference into a field first calls [`ThreadBarrier::before_write`].
#[derive(Clone, Debug, Default)]
pub enum BeforeWrite {
    /// Never.
    #[default]
    Never,
    /// While [`BarrierState::marking`] is on: a snapshot-at-the-beginning (SATB) barrier.
    WhileMarking,
    /// The same, but only if the overwritten object's region has any of `flags`. The region of address 0, which stands
    /// for null, must not have them.
    WhileMarkingRegions {
        /// The table to look in.
        regions: RegionFlags,
        /// The bits to test.
        flags: u8,
    },
    /// Always. Marking counts as on too.
    Always,
    /// If the field has any bit of [`BarrierState::bad_to_write`]: the store barrier of ZGC.
    BadColour,
    /// If the field's bit is set: a field-logging barrier, whose slow path clears the bit.
    UnloggedField(HeapBits),
    /// If the bit for the start of the field's object is set: an object-logging barrier.
    UnloggedObject(HeapBits),
}

/// What follows the store of a reference into an object.
#[derive(Clone, Debug, Default)]
pub enum AfterWrite {
    /// Nothing.
    #[default]
    Nothing,
    /// The field's card is set to [`DIRTY`](crate::DIRTY), with release ordering.
    MarkCard(Cards),
    /// [`ThreadBarrier::after_write`] is called if the table [watches](RegionFlags::watches) edges from the
    /// field's region to the object's. No fence is needed.
    CrossRegion(RegionFlags),
    /// Like [`CrossRegion`](Self::CrossRegion), but an edge into a young region is recorded with no call.
    CrossRegionWithYoung {
        /// The table to look in.
        regions: RegionFlags,
        /// The bit that young regions have.
        young: u8,
        /// Takes the fields that have been given a young object.
        slots: SlotSet,
    },
    /// The field is recorded if its own region has any of `sources`, and its object's any of `targets`. New objects must
    /// lie in regions that have none of `sources`.
    ///
    /// It waits in a buffer of the thread, at most until a handshake or a pause that is not
    /// [brief](crate::Collector::is_brief). Whoever takes a field out of the set atomically, and then reads it, misses no
    /// store.
    RememberField {
        /// The table to look in.
        regions: RegionFlags,
        /// The bits of the regions whose fields are watched.
        sources: u8,
        /// The bits of the regions that they must not refer to unnoticed.
        targets: u8,
        /// Takes the fields.
        slots: SlotSet,
    },
    /// [`ThreadBarrier::after_write`] is called.
    Call,
    /// Stores are counted, and [`ThreadBarrier::sample_write`] is called for those that it chooses.
    Sample,
}

/// The barriers that a compiler may leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elisions {
    /// The barrier before a store into the thread's newest object, if no safepoint has come since it was
    /// allocated and it is no larger than [`LARGEST_NEWEST`](Self::LARGEST_NEWEST).
    pub before_write_to_newest: bool,
    /// The barrier after such a store.
    pub after_write_to_newest: bool,
    /// The barrier after a store of null.
    pub after_write_of_null: bool,
}

impl Elisions {
    /// The bytes of the largest object that counts as the newest.
    pub const LARGEST_NEWEST: usize = 1 << 10;

    /// Every one.
    pub const ALL: Self =
        Self { before_write_to_newest: true, after_write_to_newest: true, after_write_of_null: true };
}

/// The barriers that a collector needs.
#[derive(Clone, Debug, Default)]
pub struct Barriers {
    /// What precedes the store of a reference.
    pub before_write: BeforeWrite,
    /// What follows it.
    pub after_write: AfterWrite,
    /// What follows the load of a reference.
    pub read: OnRead,
    /// Whether the collector [scans roots concurrently](crate::World::begin_root_scan), so that each return
    /// must test the stack's watermark.
    pub stack_watermark: bool,
    /// What may be left out. `None` allows what is right for the usual purpose of each kind of barrier.
    pub elisions: Option<Elisions>,
    /// The state of every thread until a pause or a handshake changes it. A collector that uses colours needs one,
    /// since a reference that is stored without a colour passes every barrier.
    pub initial_state: BarrierState,
}

impl Barriers {
    /// What may be left out.
    #[inline]
    pub fn elisions(&self) -> Elisions {
        self.elisions.unwrap_or(Elisions {
            // What a new object held was never in the snapshot.
            before_write_to_newest: matches!(
                self.before_write,
                BeforeWrite::WhileMarking | BeforeWrite::WhileMarkingRegions { .. }
            ),
            after_write_to_newest: matches!(self.after_write, AfterWrite::RememberField { .. }),
            after_write_of_null: !matches!(self.after_write, AfterWrite::Call | AfterWrite::Sample),
        })
    }

    /// Whether fields and shared roots are written with [`BarrierState::colour`].
    #[inline(always)]
    pub fn uses_colours(&self) -> bool {
        matches!(self.read, OnRead::BadColour)
    }
}

/// What the fast paths read from their own thread. A pause or a [`Handshake`](crate::Handshake) changes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BarrierState {
    /// Turns on [`BeforeWrite::WhileMarking`] and [`ThreadBarrier::keep_alive`].
    pub marking: bool,
    /// Turns on [`OnRead::InRegions`].
    pub forwarding: bool,
    /// The colours that [`OnRead::BadColour`] traps. A slot with no colour, such as a new object's, passes.
    pub bad_to_read: u64,
    /// The colours that [`BeforeWrite::BadColour`] traps.
    pub bad_to_write: u64,
    /// The colour that stores give, nulls included.
    pub colour: u64,
}

/// The slow paths of one thread's barriers, with any buffers that they fill. None may wait for a
/// safepoint. Background threads have one too, since they scan roots through it.
pub trait ThreadBarrier: Send {
    /// `slot` of `holder`, which holds `old`, is about to be overwritten.
    fn before_write(&mut self, _heap: Heap<'_>, _holder: ObjRef, _slot: Address, _old: Option<ObjRef>) {}

    /// `new` has been stored into `slot` of `holder`.
    fn after_write(&mut self, _heap: Heap<'_>, _holder: ObjRef, _slot: Address, _new: Option<ObjRef>) {}

    /// Under [`AfterWrite::Sample`]: `new` has been stored into `holder`. Returns how many stores later the next call
    /// is to come, which is at least 1. A thread's first store is always reported.
    fn sample_write(&mut self, _heap: Heap<'_>, _holder: ObjRef, _new: Option<ObjRef>) -> u64 {
        u64::MAX
    }

    /// `bits` have been loaded from `slot`. Returns the reference that the mutator gets, and may
    /// [heal](Slot::heal) the slot.
    ///
    /// `strength` is `None` for a strong reference, and phantom for a weak handle or an anchor. The runtime never
    /// asks about an object that reference processing has given up, nor for a mere comparison.
    fn read(
        &mut self,
        _heap: Heap<'_>,
        _slot: Slot<'_>,
        bits: SlotBits,
        _strength: Option<Strength>,
    ) -> Option<ObjRef> {
        bits.object()
    }

    /// While marking is on: `object` has been read from a referent, a weak handle or an anchor, or is leaving a
    /// shared root. It must survive this cycle.
    fn keep_alive(&mut self, _heap: Heap<'_>, _object: ObjRef) {}

    /// A [concurrent scan of the roots](crate::World::begin_root_scan) has come to a strong root that is not null.
    /// Keeps its object alive, and heals it.
    fn shared_root(&mut self, heap: Heap<'_>, root: &RootSlot) {
        let bits = root.bits();
        if let Some(object) = self.read(heap, Slot::Root(root), bits, None) {
            if bits.object() != Some(object) {
                root.compare_exchange(bits, SlotBits::plain(Some(object)).with_colour(bits.colour()));
            }
            self.keep_alive(heap, object);
        }
    }

    /// Like [`shared_root`](Self::shared_root), for an anchor that only a
    /// [minor scan](crate::World::begin_minor_root_scan) takes for a root. It need not keep an old object alive.
    fn minor_root(&mut self, heap: Heap<'_>, root: &RootSlot) {
        self.shared_root(heap, root);
    }

    /// Like [`shared_root`](Self::shared_root), for a root of one thread. That has no colour, and has not been
    /// written since the scan began. Returns what it is to hold.
    fn thread_root(&mut self, heap: Heap<'_>, object: ObjRef) -> ObjRef {
        let root = RootSlot::new(Some(object));
        self.shared_root(heap, &root);
        root.get().expect("a strong root is never cleared")
    }

    /// The elements in `from` are about to be copied to `to`, in `holder`, while a barrier is on. It may do at once
    /// what [`read`](Self::read) and [`before_write`](Self::before_write) would do for each, and return true: all
    /// of `from` must then be healed. Otherwise they are copied one by one.
    fn before_copy(&mut self, _heap: Heap<'_>, _from: Span, _holder: ObjRef, _to: Span) -> bool {
        false
    }

    /// Hands buffered work to the collector. Called at the start of every pause and in every handshake, unless
    /// nothing else here has been called since, and when the thread detaches.
    fn flush(&mut self, _heap: Heap<'_>) {}
}

pub(super) struct NoCalls;

impl ThreadBarrier for NoCalls {}
