//! Handing the remembered slots of a collection set to the evacuator.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gclab_core::{Address, RegionFlags, Span, World};

use super::RememberedSets;
use crate::parts::{Evacuation, Evacuator};

/// The most heap whose young slots one worker takes at a time.
const STRIPE: usize = 1 << 20;
/// How many remembered slots are fetched at once.
const FETCHED: usize = 32;

/// What [`RememberedSets::scan`] did, for a pause predictor.
#[derive(Clone, Copy, Debug)]
pub struct Scanned {
    /// The remembered slots of the young regions.
    pub young_slots: usize,
    /// The remembered slots of the old regions.
    pub old_slots: usize,
    /// How long it took.
    pub time: Duration,
}

impl RememberedSets {
    /// Empties the sets of the young regions and of the `old` ones, and has `evacuator` note their slots. The epoch
    /// must have been closed.
    pub fn scan<P: Evacuation>(
        &self,
        world: &World<'_>,
        evacuator: &Evacuator<'_, P>,
        old: &[usize],
    ) -> Scanned {
        let phase = world.phase("Scan Remembered Sets");
        let regions = &*self.regions;
        let memory = world.heap().memory();
        let role = RegionFlags::SOURCE | self.roles.collected;
        let runs: Vec<_> = old.iter().flat_map(|&region| self.sets.take(region)).collect();
        let dirty = self.young.take_regions();
        let stripe = STRIPE.min(regions.bytes());
        let stripes = regions.bytes() / stripe;
        let (young_slots, old_slots) = (AtomicUsize::new(0), AtomicUsize::new(0));
        evacuator.scan(runs.len() + dirty.len() * stripes, |task, edges| {
            // Each slot waits in a ring while it is fetched. The ring starts with address 0, which is in no region.
            let mut ring = [Address::new(0); FETCHED];
            let mut turn = 0;
            let mut note = |slot| {
                memory.prefetch(slot);
                let fetched = std::mem::replace(&mut ring[turn % FETCHED], slot);
                turn += 1;
                // A slot in the collection set is found when its object is copied, if that is live.
                if regions.flags().at(fetched) & role == RegionFlags::SOURCE {
                    edges.slot(fetched);
                }
            };
            let (slots, total) = match task.checked_sub(runs.len()) {
                Some(task) => {
                    let start = regions.span(dirty[task / stripes]).start + task % stripes * stripe;
                    (self.young.drain(Span::sized(start, stripe), &mut note), &young_slots)
                }
                None => (self.sets.slots(regions, &runs[task]).map(&mut note).count(), &old_slots),
            };
            (0..FETCHED).for_each(|_| note(Address::new(0)));
            total.fetch_add(slots, Relaxed);
            1 + slots / 2
        });
        Scanned {
            young_slots: young_slots.into_inner(),
            old_slots: old_slots.into_inner(),
            time: phase.elapsed(),
        }
    }
}
