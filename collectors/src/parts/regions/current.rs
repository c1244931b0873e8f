//! Bump allocation in one region after another.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use gclab_core::Span;
use parking_lot::Mutex;

use super::Regions;

/// The region that threads are filling with one kind of object. They take a lock only to replace it.
#[derive(Debug, Default)]
pub struct AllocationRegion {
    /// The region's number plus one, or 0.
    current: AtomicUsize,
    replacing: Mutex<()>,
}

impl AllocationRegion {
    /// The region, if there is one.
    pub fn get(&self) -> Option<usize> {
        self.current.load(Acquire).checked_sub(1)
    }

    /// Changes the region, while nobody allocates.
    pub fn set(&self, region: Option<usize>) {
        self.current.store(region.map_or(0, |region| region + 1), Release);
    }

    /// Takes from `least` to `wanted` bytes. If the region is too full for that, `next` finds an empty one.
    pub fn allocate(
        &self,
        regions: &Regions,
        least: usize,
        wanted: usize,
        next: impl FnOnce() -> Option<usize>,
    ) -> Option<Span> {
        let bump = || regions.space(self.get()?).allocate(least, wanted);
        if let Some(span) = bump() {
            return Some(span);
        }
        let _replacing = self.replacing.lock();
        // Another thread may have replaced the region while this one waited for the lock.
        if let Some(span) = bump() {
            return Some(span);
        }
        let region = next()?;
        // Allocating before others can see the region makes sure that this request fits.
        let span = regions.space(region).allocate(least, wanted);
        self.set(Some(region));
        span
    }
}
