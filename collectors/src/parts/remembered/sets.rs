//! The remembered sets of tenured regions: for each, the slots in other tenured regions that may refer into it.
//!
//! Only candidates for a mixed collection and humongous objects have one. An entry may be out of date in two
//! ways. Its slot may have been overwritten, which is harmless. Or the slot's region may have been freed, so
//! that the word is no slot any more: each entry carries the epoch in which it was made, and each region the
//! epoch in which it was last vacated, so such entries are never followed.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, Heap, RegionFlags};
use parking_lot::{Mutex, MutexGuard};

use crate::parts::Regions;

/// Slots are stored in 32 bits, as multiples of this from the base of their run.
const GRAIN: usize = 4;
/// The most slots of a run, which is also one worker's task in a pause.
const RUN_SLOTS: usize = 4096;
/// A humongous object with more referrers is left to marking.
const HUMONGOUS_SLOTS: usize = 64;

/// Entries that were made in one epoch.
pub(super) struct Run {
    epoch: u64,
    base: Address,
    offsets: Vec<u32>,
}

#[derive(Default)]
struct Set {
    runs: Vec<Run>,
    len: usize,
}

impl Set {
    #[inline]
    fn push(&mut self, epoch: u64, slot: Address) {
        let base = slot.align_down(GRAIN << u32::BITS);
        let offset = ((slot - base) / GRAIN) as u32;
        match self.runs.last_mut() {
            Some(run) if run.epoch == epoch && run.base == base && run.offsets.len() < RUN_SLOTS => {
                run.offsets.push(offset);
            }
            _ => self.runs.push(Run { epoch, base, offsets: vec![offset] }),
        }
        self.len += 1;
    }
}

pub(super) struct RegionSets {
    /// A region's set is the union of its parts in all shards, so that each thread can add to a shard of its own.
    shards: Box<[Mutex<Vec<Set>>]>,
    /// The number of pauses so far.
    epoch: AtomicU64,
    vacated_in: Box<[AtomicU64]>,
    /// The flag of a region in which a humongous object starts.
    humongous: u8,
}

/// The right to add entries.
pub(super) struct Writer<'a> {
    sets: &'a RegionSets,
    regions: &'a Regions,
    shard: MutexGuard<'a, Vec<Set>>,
    epoch: u64,
}

impl RegionSets {
    pub(super) fn new(regions: &Regions, humongous: u8, writers: usize) -> Self {
        Self {
            shards: (0..writers).map(|_| Mutex::default()).collect(),
            epoch: AtomicU64::new(0),
            vacated_in: (0..regions.all().end).map(|_| AtomicU64::new(0)).collect(),
            humongous,
        }
    }

    pub(super) fn writer<'a>(&'a self, regions: &'a Regions) -> Writer<'a> {
        let mut shard = self.shards.iter().find_map(Mutex::try_lock).unwrap_or_else(|| self.shards[0].lock());
        shard.resize_with(self.vacated_in.len(), Set::default);
        Writer { sets: self, regions, shard, epoch: self.epoch() }
    }

    pub(super) fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    /// A pause calls this after the last entry that it adds, and before the first region that it vacates.
    pub(super) fn next_epoch(&self) {
        self.epoch.fetch_add(1, Relaxed);
    }

    /// Makes stale all entries for slots in a region whose objects are gone.
    pub(super) fn vacate(&self, region: usize) {
        self.vacated_in[region].store(self.epoch(), Relaxed);
    }

    /// The entries of a region's set.
    pub(super) fn len(&self, region: usize) -> usize {
        self.shards.iter().map(|shard| shard.lock().get(region).map_or(0, |set| set.len)).sum()
    }

    /// Takes a region's set away.
    pub(super) fn take(&self, region: usize) -> Vec<Run> {
        let parts = self.shards.iter().filter_map(|shard| shard.lock().get_mut(region).map(std::mem::take));
        parts.flat_map(|set| set.runs).collect()
    }

    /// Whether any slot of a region's set passes `test`.
    pub(super) fn any(
        &self,
        regions: &Regions,
        region: usize,
        mut test: impl FnMut(Address) -> bool,
    ) -> bool {
        self.shards.iter().any(|shard| {
            let shard = shard.lock();
            let runs = shard.get(region).map_or(&[][..], |set| &set.runs);
            runs.iter().flat_map(|run| self.slots(regions, run)).any(&mut test)
        })
    }

    /// Those entries of a run that are still slots.
    #[inline]
    pub(super) fn slots(&self, regions: &Regions, run: &Run) -> impl Iterator<Item = Address> {
        let slots = run.offsets.iter().map(|&offset| run.base + offset as usize * GRAIN);
        slots.filter(|&slot| self.vacated_in[regions.of(slot)].load(Relaxed) <= run.epoch)
    }
}

impl Writer<'_> {
    /// Adds `slot` to the set of the region of `target`.
    #[inline]
    pub(super) fn add(&mut self, heap: Heap<'_>, slot: Address, target: Address) {
        let region = self.regions.of(target);
        let is_humongous = self.regions.has(region, self.sets.humongous);
        let set = &mut self.shard[region];
        set.push(self.epoch, slot);
        let most = if is_humongous { HUMONGOUS_SLOTS } else { self.regions.bytes() / GRAIN };
        if set.len > most {
            self.prune(heap, region, is_humongous);
        }
    }

    /// Called when a set has grown too large. A humongous object's is first rid of repeats and of what is out of date.
    /// If that does not help, the region is too popular to be worth collecting, and stops being tracked.
    #[cold]
    fn prune(&mut self, heap: Heap<'_>, region: usize, is_humongous: bool) {
        let regions = self.regions;
        let runs = std::mem::take(&mut self.shard[region]).runs;
        if is_humongous {
            // A mutator may store the reference back after this test. Its barrier then logs the slot again.
            let refers =
                |&slot: &Address| heap.load(slot).is_some_and(|it| regions.of(it.address()) == region);
            let mut slots: Vec<_> =
                runs.iter().flat_map(|run| self.sets.slots(regions, run)).filter(refers).collect();
            slots.sort_unstable();
            slots.dedup();
            if slots.len() <= HUMONGOUS_SLOTS / 2 {
                for slot in slots {
                    self.shard[region].push(self.epoch, slot);
                }
                return;
            }
        }
        // Threads that still see the flag add entries that nobody reads.
        regions.set_flag(region, RegionFlags::TARGET, false);
    }
}
