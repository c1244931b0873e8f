//! A runtime's monitors: inflation and deflation.
//!
//! Each changes two words, in this order:
//!
//! ```text
//!  inflate:  monitor  FREE -> owned, pinned     then header  lightweight -> heavyweight
//!  deflate:  monitor  idle -> FREE              then header  heavyweight -> unlocked
//! ```
//!
//! Deflation holds a mutex, which is never held over a safepoint. A thread whose header leads to a free monitor is
//! between its two steps, or behind the times. It passes through the mutex and reads the header again.

use super::Objects;
use super::mark::Mark;
use super::monitor::{Monitor, Pin};
use crate::sync::{Mutex, Ordering};
use crate::{ObjRef, RootSlot};

/// No inflation calls for a sweep while fewer monitors than this are in use.
const SWEEP_FLOOR: usize = 1024;

#[derive(Default)]
struct Pool {
    used: Vec<u32>,
    free: Vec<u32>,
    /// How many the latest sweep left in use.
    survivors: usize,
}

#[derive(Default)]
pub(crate) struct Monitors {
    all: boxcar::Vec<Monitor>,
    pool: Mutex<Pool>,
}

impl Monitors {
    #[inline]
    pub(crate) fn get(&self, index: u32) -> &Monitor {
        &self.all[index as usize]
    }

    /// Pins the monitor that `object`'s header named, or returns `None` if the header must be read again.
    pub(crate) fn pin(&self, objects: &impl Objects, index: u32, object: ObjRef) -> Option<Pin<'_>> {
        let pin = self.get(index).pin(objects, index, object);
        if pin.is_none() {
            drop(self.pool.lock());
        }
        pin
    }

    /// A monitor for an object whose lock `owner` holds.
    pub(super) fn tie(&self, objects: &impl Objects, object: ObjRef, owner: u32, hash: u32) -> Pin<'_> {
        let mut pool = self.pool.lock();
        let index = pool.free.pop().unwrap_or_else(|| {
            u32::try_from(self.all.push(Monitor::free()))
                .expect("at most 2^32 monitors can be in use at once")
        });
        pool.used.push(index);
        self.get(index).tie(objects, index, object, owner, hash)
    }

    /// Whether the monitors in use have doubled since the latest sweep, which then pays for the next.
    pub(super) fn is_sweep_due(&self) -> bool {
        let pool = self.pool.lock();
        pool.used.len() >= SWEEP_FLOOR.max(2 * pool.survivors)
    }

    /// Deflates the idle monitors, while other threads may run. Returns how many that was.
    pub(crate) fn sweep(&self, objects: &impl Objects) -> usize {
        self.sweep_part(objects, &mut 0, usize::MAX)
    }

    /// Like [`sweep`](Self::sweep), for up to `count` of those in use, from `position` on. It advances that.
    pub(crate) fn sweep_part(&self, objects: &impl Objects, position: &mut usize, count: usize) -> usize {
        let Pool { used, free, survivors } = &mut *self.pool.lock();
        let before = used.len();
        for _ in 0..count {
            let Some(&index) = used.get(*position) else {
                *survivors = used.len();
                break;
            };
            let Some((object, hash)) = self.get(index).untie(objects) else {
                *position += 1;
                continue;
            };
            let cell = objects.header(object);
            cell.store(Mark::Unlocked { hash }.onto(cell.load(Ordering::Relaxed)), Ordering::Release);
            free.push(used.swap_remove(*position));
        }
        before - used.len()
    }

    pub(crate) fn in_use(&self) -> usize {
        self.pool.lock().used.len()
    }

    /// The most that have been in use at once.
    pub(crate) fn peak(&self) -> usize {
        self.all.count()
    }

    /// A pause that takes these roots begins with a sweep. The monitors that it leaves are held or pinned by threads that have
    /// their objects as roots too, so these slots keep nothing alive.
    pub(crate) fn for_each_root(&self, mut visit: impl FnMut(&RootSlot)) {
        self.pool.lock().used.iter().for_each(|&index| visit(&self.get(index).object));
    }

    /// Visits the roots of the monitors with these numbers, in use or not.
    pub(crate) fn visit_roots(&self, numbers: std::ops::Range<usize>, visit: impl FnMut(&RootSlot)) {
        numbers.map_while(|number| self.all.get(number)).map(|monitor| &monitor.object).for_each(visit);
    }
}
