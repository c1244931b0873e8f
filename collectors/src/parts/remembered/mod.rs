//! Remembered sets for a heap of regions, as in Detlefs, Flood, Heller and Printezis, "Garbage-First Garbage
//! Collection" (ISMM 2004), but of slots and not of cards.
//!
//! A pause that evacuates some regions must find the references into them from the rest. It needs to be told of those
//! that lead from a region flagged [`RegionFlags::SOURCE`] into another that is flagged [`RegionFlags::TARGET`]:
//!
//! | The target is | The post-write barrier | The slot is found in |
//! |---|---|---|
//! | Young | Sets the slot's bit | One bitmap for all young regions |
//! | Old or humongous | Logs the slot in the thread's [`SlotBuffer`] | The region's own set, after *refinement* |
//!
//! An old region has a set only while it is a candidate for evacuation. The references that were there before it
//! became one are found by [rebuilding](RememberedSets::rebuild).

mod refine;
mod scan;
mod sets;
mod young;

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, AfterWrite, Events, Heap, ObjRef, RegionFlags, Setup, Span, Waker, with_width};
use parking_lot::Mutex;
pub use refine::SlotBuffer;
pub use scan::Scanned;

use self::refine::SlotLog;
use self::sets::RegionSets;
use self::young::YoungSlots;
use super::{Backlog, Regions, Snapshot, Walk};

/// The collector's own region flags that remembered sets depend on.
#[derive(Clone, Copy, Debug)]
pub struct RegionRoles {
    /// The region is young, so every pause evacuates it.
    pub young: u8,
    /// A humongous object starts in the region. Its set is kept small, and only shows whether anything refers to it.
    pub humongous: u8,
    /// The region is in the collection set of this pause.
    pub collected: u8,
}

/// All the remembered sets of one heap.
pub struct RememberedSets {
    regions: Arc<Regions>,
    roles: RegionRoles,
    young: YoungSlots,
    log: SlotLog,
    sets: RegionSets,
    to_rebuild_from: Backlog,
    /// How many batches of rebuilding there have been.
    rebuilt: AtomicUsize,
    index: Mutex<Index>,
    events: Arc<Events>,
    waker: Waker,
}

/// For the verifier: the log and the sets, in a form that can be searched.
#[derive(Default)]
struct Index {
    /// The epoch, the slots ever logged and the batches rebuilt when it was made. Refinement only moves slots from the
    /// log to the sets, so nothing else makes it stale.
    made_at: Option<(u64, usize, usize)>,
    logged: HashSet<Address>,
    remembered: HashSet<(usize, Address)>,
}

impl RememberedSets {
    /// Empty sets, to which `writers` threads can add at once without waiting for each other.
    pub fn new(
        setup: &Setup<'_>,
        regions: Arc<Regions>,
        roles: RegionRoles,
        writers: usize,
    ) -> io::Result<Self> {
        Ok(Self {
            young: YoungSlots::new(setup.span, &regions)?,
            log: SlotLog::default(),
            sets: RegionSets::new(&regions, roles.humongous, writers),
            to_rebuild_from: Backlog::default(),
            rebuilt: AtomicUsize::new(0),
            index: Mutex::default(),
            events: setup.events.clone(),
            waker: setup.waker.clone(),
            regions,
            roles,
        })
    }

    /// The fast path of the post-write barrier. The slow path is [`SlotBuffer`].
    pub fn barrier(&self) -> AfterWrite {
        AfterWrite::CrossRegionWithYoung {
            regions: self.regions.flags().clone(),
            young: self.roles.young,
            slots: self.young.set().clone(),
        }
    }

    fn is_young(&self, address: Address) -> bool {
        self.regions.flags().at(address) & self.roles.young != 0
    }

    /// Does for a slot that a pause has written what the barrier does for a mutator. The slot lies in a source
    /// region. The caller passes `logged` to [`log`](Self::log) before the pause ends.
    #[inline(never)]
    pub fn remember(&self, logged: &mut Vec<Address>, slot: Address, target: Address) {
        if self.is_young(target) {
            self.young.insert(slot);
        } else if self.regions.flags().watches(slot, target) {
            logged.push(slot);
        }
    }

    /// Has the barrier log the references into a region from now on.
    pub fn start_tracking(&self, region: usize) {
        self.regions.set_flag(region, RegionFlags::TARGET, true);
    }

    /// Drops a region's set, and stops adding to it.
    pub fn stop_tracking(&self, region: usize) {
        self.regions.set_flag(region, RegionFlags::TARGET, false);
        self.sets.take(region);
    }

    /// Whether a region has a set. One whose set grows too large stops being tracked by itself.
    pub fn is_tracked(&self, region: usize) -> bool {
        self.regions.has(region, RegionFlags::TARGET)
    }

    /// The number of entries in a region's set.
    pub fn entries(&self, region: usize) -> usize {
        self.sets.len(region)
    }

    /// Whether any slot in the set of the region of `object` refers to it. The epoch must have been closed.
    pub fn refers_to(&self, heap: Heap<'_>, object: ObjRef) -> bool {
        let region = self.regions.of(object.address());
        self.sets.any(&self.regions, region, |slot| heap.load(slot) == Some(object))
    }

    /// Tells that a region's objects have died or moved, so the slots that it held are slots no more. The epoch must
    /// have been closed.
    pub fn vacate(&self, region: usize) {
        self.sets.vacate(region);
    }

    /// Forgets the references to young objects from a region that is about to be freed, and does not rebuild from it.
    pub fn forget_source(&self, region: usize) {
        self.young.drain(self.regions.span(region), |_| ());
        self.to_rebuild_from.retain(|walk| self.regions.of(walk.first) != region);
    }

    /// Forgets the references to young objects whose slot fails `keep`. The world must be stopped.
    pub fn retain_young(&self, keep: impl Fn(Address) -> bool) {
        self.young.retain(&self.regions, keep);
    }

    /// Forgets everything, because a compaction is about to move the slots. No old or humongous region is tracked
    /// afterwards, and the epoch is closed.
    pub fn clear(&self) {
        self.retain_young(|_| false);
        while self.log.pop(usize::MAX).is_some() {}
        self.sets.next_epoch();
        self.to_rebuild_from.set([]);
        for region in self.regions.having(RegionFlags::TARGET) {
            if !self.regions.has(region, self.roles.young) {
                self.stop_tracking(region);
            }
        }
    }

    /// Gives back the memory of the side tables for `span`, which is free regions.
    pub fn discard(&self, span: Span) {
        self.young.discard(span);
    }

    /// Sets out to find the references into the old regions that have just begun to be tracked. `sources` covers the
    /// objects that may hold any. What is promoted later has its references remembered as it is copied or written.
    pub fn begin_rebuild(&self, sources: Vec<Walk>) {
        self.to_rebuild_from.set(sources);
    }

    /// Whether rebuilding has nothing left to do. Outside a pause, this is only a hint.
    pub fn is_rebuilt(&self) -> bool {
        self.to_rebuild_from.is_empty()
    }

    /// Rebuilds from the objects that a finished marking found live, for about `budget` units of work. Returns how
    /// many it did. A mutator may change a slot just after it is read, and then the barrier logs it.
    pub fn rebuild(&self, heap: Heap<'_>, snapshot: &Snapshot, budget: usize) -> usize {
        let regions = &*self.regions;
        let role = RegionFlags::TARGET | self.roles.young | self.roles.humongous;
        self.rebuilt.fetch_add(1, Relaxed);
        self.to_rebuild_from.walk(budget, |walk| {
            let mut writer = self.sets.writer(regions);
            let source = regions.of(walk.span.start);
            let any_width = heap;
            with_width!(heap => snapshot.for_each_live_object(heap, walk, #[inline(always)] |object, layout| {
                heap.for_each_slot_within(object, layout, walk.span, #[inline(always)] |slot| {
                    let target = heap.load(slot).map_or(Address::new(0), ObjRef::address);
                    let is_old_and_tracked = regions.flags().at(target) & role == RegionFlags::TARGET;
                    if is_old_and_tracked & (regions.of(target) != source) {
                        writer.add(any_width, slot, target);
                    }
                });
            }))
        })
    }

    /// For [`Collector::verify_edge`](gclab_core::Collector::verify_edge): says what is wrong with how the reference
    /// from `slot` to `target` is remembered, if anything.
    pub fn verify(&self, slot: Address, target: Address) -> Result<(), String> {
        let regions = &*self.regions;
        if !regions.flags().watches(slot, target) {
            return Ok(());
        }
        if self.is_young(target) {
            if self.young.contains(slot) {
                return Ok(());
            }
            return Err("it leads from a tenured region to a young one, but its bit is clear".to_owned());
        }
        let region = regions.of(target);
        if !self.is_rebuilt() && !regions.has(region, self.roles.humongous) {
            return Ok(());
        }
        let mut index = self.index.lock();
        let now = Some((self.sets.epoch(), self.log.total(), self.rebuilt.load(Relaxed)));
        if index.made_at != now {
            *index =
                Index { made_at: now, logged: self.log.to_vec().into_iter().collect(), ..Index::default() };
            for region in regions.having(RegionFlags::TARGET) {
                self.sets.any(regions, region, |slot| {
                    index.remembered.insert((region, slot));
                    false
                });
            }
        }
        if index.logged.contains(&slot) || index.remembered.contains(&(region, slot)) {
            return Ok(());
        }
        Err(format!("it is neither logged nor in the remembered set of region {region}"))
    }
}
