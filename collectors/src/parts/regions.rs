//! A heap as equal regions, each with a byte of flags and a part that is in use.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::{Address, ObjRef, RegionFlags, Span};

use super::BumpSpace;

/// The flags and the filled part of each region. A region's number is its address over its size. The flags mean what
/// the collector likes, but that a free region has none.
pub struct Regions {
    flags: RegionFlags,
    spaces: Box<[BumpSpace]>,
    pins: Box<[AtomicUsize]>,
    first: usize,
}

impl Regions {
    /// The whole regions of `heap`, all free. `region_bytes` is a power of two.
    pub fn new(heap: Span, region_bytes: usize) -> io::Result<Self> {
        let space = |region| BumpSpace::new(Span::sized(Address::new(region * region_bytes), region_bytes));
        Ok(Self {
            flags: RegionFlags::covering(heap, region_bytes.ilog2())?,
            spaces: (0..heap.end.offset() / region_bytes).map(space).collect(),
            pins: (0..heap.end.offset() / region_bytes).map(|_| AtomicUsize::new(0)).collect(),
            first: heap.start.offset() / region_bytes,
        })
    }

    /// The table of flags, for a barrier.
    #[inline(always)]
    pub fn flags(&self) -> &RegionFlags {
        &self.flags
    }

    /// The size of a region.
    pub fn bytes(&self) -> usize {
        1 << self.flags.shift()
    }

    /// Every region's number.
    pub fn all(&self) -> Range<usize> {
        self.first..self.spaces.len()
    }

    /// The region that holds `address`.
    #[inline(always)]
    pub fn of(&self, address: Address) -> usize {
        address.offset() >> self.flags.shift()
    }

    /// The regions that hold any of a span that is not empty.
    pub fn covering(&self, span: Span) -> Range<usize> {
        self.of(span.start)..self.of(span.end - 1) + 1
    }

    /// Whether a region has any of `flags`.
    #[inline(always)]
    pub fn has(&self, region: usize, flags: u8) -> bool {
        self.flags[region].load(Relaxed) & flags != 0
    }

    /// The regions that have any of `flags`.
    pub fn having(&self, flags: u8) -> impl Iterator<Item = usize> {
        self.all().filter(move |&region| self.has(region, flags))
    }

    /// Gives a region its flags, and fills it up to `top`.
    pub fn assign(&self, region: usize, flags: u8, top: Address) {
        self.spaces[region].reset(self.span(region), top);
        self.flags[region].store(flags, Relaxed);
    }

    /// Gives adjacent regions their flags, and fills them with one object of `bytes` bytes, which it returns.
    pub fn assign_run(&self, first: usize, flags: u8, bytes: usize) -> Span {
        let object = Span::sized(self.span(first).start, bytes);
        self.covering(object)
            .for_each(|region| self.assign(region, flags, object.end.min(self.span(region).end)));
        object
    }

    /// Sets or clears some of a region's flags, atomically.
    pub fn set_flag(&self, region: usize, flag: u8, on: bool) {
        let flags = &self.flags[region];
        _ = if on { flags.fetch_or(flag, Relaxed) } else { flags.fetch_and(!flag, Relaxed) };
    }

    /// Counts a [pin](gclab_core::Collector::pin) in the region where `object` starts.
    pub fn pin(&self, object: ObjRef) {
        self.pins[self.of(object.address())].fetch_add(1, Relaxed);
    }

    /// Ends a [`pin`](Self::pin).
    pub fn unpin(&self, object: ObjRef) {
        self.pins[self.of(object.address())].fetch_sub(1, Relaxed);
    }

    /// Whether a pinned object starts in a region.
    #[inline]
    pub fn is_pinned(&self, region: usize) -> bool {
        self.pins[region].load(Relaxed) != 0
    }

    /// A region, to allocate in.
    #[inline]
    pub fn space(&self, region: usize) -> &BumpSpace {
        &self.spaces[region]
    }

    /// All of a region.
    pub fn span(&self, region: usize) -> Span {
        self.spaces[region].span()
    }

    /// The part of a region that is in use.
    pub fn occupied(&self, region: usize) -> Span {
        self.spaces[region].occupied()
    }

    /// The bytes in use in some regions.
    pub fn used(&self, regions: impl IntoIterator<Item = usize>) -> usize {
        regions.into_iter().map(|region| self.spaces[region].used()).sum()
    }
}

/// The first `count` adjacent numbers among `regions`, which ascend or descend.
pub fn find_run(regions: impl IntoIterator<Item = usize>, count: usize) -> Option<Range<usize>> {
    let mut run = 0..0;
    regions.into_iter().find(|&region| {
        run = if region == run.end {
            run.start..region + 1
        } else if region + 1 == run.start {
            region..run.end
        } else {
            region..region + 1
        };
        run.len() == count
    })?;
    Some(run)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_found_from_either_end() {
        let free = [2, 4, 5, 7, 8, 9, 11, 12];
        assert_eq!([2, 3, 4].map(|count| find_run(free, count)), [Some(4..6), Some(7..10), None]);
        assert_eq!([2, 3].map(|count| find_run(free.into_iter().rev(), count)), [Some(11..13), Some(7..10)]);
    }
}
