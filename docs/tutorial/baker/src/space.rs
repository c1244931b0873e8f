//! The regions: which are free, which are condemned, and where objects and copies go.

use std::collections::BTreeSet;

use gclab_collectors::parts::{Regions, Relocation, find_run};
use gclab_core::*;
use parking_lot::Mutex;

/// A region holds small objects, which move, or a part of one large object, which never does.
pub const SMALL: u8 = 1;
pub const LARGE: u8 = 2;
/// It was in use at the flip. The read barrier tests this flag.
pub const CONDEMNED: u8 = 4;
/// It is condemned, but an object in it has been reached and stays.
pub const KEPT: u8 = 8;

pub struct Space {
    pub regions: Regions,
    pub pool: Mutex<Pool>,
}

#[derive(Default)]
pub struct Pool {
    pub free: BTreeSet<usize>,
    /// The regions that new objects and copies are going into.
    pub filling: [Option<usize>; 2],
    /// The regions in use, and as many again for copies of the small ones.
    pub promised: usize,
    /// A cycle is due once this many are promised.
    pub trigger: usize,
    pub cycles: Cycles,
}

impl Space {
    /// Finds memory for a mutator or for copies. Only copies may use what has been promised.
    pub fn take(&self, least: usize, wanted: usize, for_copies: bool) -> Option<Span> {
        let (regions, pool) = (&self.regions, &mut *self.pool.lock());
        let unpromised = regions.all().len().saturating_sub(pool.promised);
        if least > regions.bytes() / 2 {
            let count = least.div_ceil(regions.bytes());
            let run = find_run(pool.free.iter().rev().copied(), count).filter(|_| count <= unpromised)?;
            run.clone().for_each(|region| _ = pool.free.remove(&region));
            pool.promised += count;
            return Some(regions.assign_run(run.start, LARGE, least));
        }
        let filling = &mut pool.filling[usize::from(for_copies)];
        filling.and_then(|region| regions.space(region).allocate(least, wanted)).or_else(|| {
            let region = (for_copies || unpromised >= 2).then(|| pool.free.pop_first())??;
            pool.promised += if for_copies { 0 } else { 2 };
            regions.assign(region, SMALL, regions.span(region).start);
            regions.space(*filling.insert(region)).allocate(least, wanted)
        })
    }
}

impl Relocation for Space {
    fn is_condemned(&self, address: Address) -> bool {
        self.regions.flags().at(address) & CONDEMNED != 0
    }

    fn may_move(&self, object: Span) -> bool {
        let region = self.regions.of(object.start);
        self.regions.has(region, SMALL) && !self.regions.is_pinned(region)
    }

    fn allocate(&self, least: usize, wanted: usize) -> Option<Span> {
        self.take(least, wanted, true)
    }

    fn stayed(&self, object: Span) {
        self.regions.covering(object).for_each(|region| self.regions.set_flag(region, KEPT, true));
    }
}
