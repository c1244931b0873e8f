//! The space as a whole heap, from which mutators take holes for their buffers, and which they sweep as they need to.
//!
//! Nothing is promoted into it and no card is scanned, so only the marks say what is live.

use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Heap, Span};

use super::FreeListSpace;
use super::fit::Cache;
use super::fit::{RESERVE_FRACTION, ROOMY};
use super::holes::BLOCK;

impl FreeListSpace {
    /// Called once a marking is complete. The dead bytes count as free from now on, though none is listed yet.
    pub fn begin_lazy_sweep(&self) {
        self.begin_sweep();
        self.free.lock().is_reserve_open = false;
        self.released.store(self.taken(), Relaxed);
        self.taken.fetch_add(self.marker.marks().live_bytes(self.extent.occupied()), Relaxed);
    }

    /// Takes the best-fitting free span that has been swept, or its first `wanted` bytes. The wilderness is used only
    /// once the sweep is over, and beyond the capacity only if the space `may_grow`.
    #[inline]
    pub fn take_swept(
        &self,
        heap: Heap<'_>,
        cache: &mut Cache,
        (least, wanted): (usize, usize),
        may_grow: bool,
    ) -> Option<Span> {
        if wanted >= BLOCK
            && let Some(class) = cache.holes.stocked().best_fit(least)
        {
            let hole = cache.holes.pop(heap.memory(), class);
            cache.promoted += hole.len();
            return Some(hole);
        }
        let span = self.with_free(|free| {
            let listed = free.lists.take_hole(heap.memory(), &mut cache.holes, least);
            if let Some(span) = listed.or_else(|| free.lists.take_block(least)) {
                return Some(Self::trim(heap, free, &mut cache.holes, span, wanted));
            }
            // Survivors that small objects scatter over all the wilderness would leave no room for a larger one.
            let reserve =
                if least < ROOMY && !free.is_reserve_open { free.capacity / RESERVE_FRACTION } else { 0 };
            let is_within_capacity = self.wilderness(free.capacity).len() >= least + reserve;
            free.is_reserve_open |= may_grow && least < ROOMY && !is_within_capacity;
            let is_allowed = self.unswept.load().is_empty() && (may_grow || is_within_capacity);
            is_allowed.then(|| self.extent.allocate(least, wanted))?
        })?;
        // The holes that a thread takes from its own lists are counted here, with the next span that needs the lock.
        self.taken.fetch_add(std::mem::take(&mut cache.promoted) + span.len(), Relaxed);
        Some(span)
    }

    /// Whether some of the space awaits its sweep.
    pub fn has_unswept(&self) -> bool {
        !self.unswept.load().is_empty()
    }
}
