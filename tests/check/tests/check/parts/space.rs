//! A heap of lines, each of which is freed once no live object touches it.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use gclab_collectors::parts::Relocation;
use gclab_core::*;
use parking_lot::Mutex;

const USED: u8 = 1;
/// The line was in use when the trace began.
const CONDEMNED: u8 = 2;
/// The small objects that start in it are to be moved out.
const EVACUATED: u8 = 4;
/// An object that stays touches it.
const KEPT: u8 = 8;

const LINES_PER_BLOCK: usize = 8;

/// Lines grow with the heap, so that a sweep of a large one is quick.
pub fn granularity(setup: &Setup<'_>) -> Granularity {
    let line_bytes = (setup.span.len() / 1024).next_power_of_two().max(256);
    Granularity { line_bytes, block_bytes: LINES_PER_BLOCK * line_bytes }
}

pub struct Space {
    pub lines: Range<usize>,
    pub line_bytes: usize,
    flags: RegionFlags,
    /// The line at which the next search begins. Its lock is the right to take free lines.
    cursor: Mutex<usize>,
    pins: Mutex<Vec<Address>>,
}

impl Space {
    pub fn new(setup: &Setup<'_>) -> io::Result<Self> {
        let line_bytes = granularity(setup).line_bytes;
        let lines = setup.span.start.offset() / line_bytes..setup.span.end.offset() / line_bytes;
        let flags = RegionFlags::covering(setup.span, line_bytes.ilog2())?;
        Ok(Self { cursor: Mutex::new(lines.start), lines, line_bytes, flags, pins: Mutex::default() })
    }

    pub fn span(&self, line: usize) -> Span {
        Span::sized(Address::new(line * self.line_bytes), self.line_bytes)
    }

    fn is_free(&self, line: usize) -> bool {
        self.flags[line].load(Relaxed) == 0
    }

    /// Every line that is not free counts in full.
    pub fn usage(&self) -> Usage {
        let used = self.lines.clone().filter(|&line| !self.is_free(line)).count();
        Usage::single(used * self.line_bytes, self.lines.len() * self.line_bytes)
    }

    /// Condemns the lines in use, and has those of the blocks that `is_evacuated` chooses moved out.
    pub fn condemn(&self, is_evacuated: impl Fn(usize) -> bool) {
        for line in self.lines.clone().filter(|&line| !self.is_free(line)) {
            let evacuated = if is_evacuated(line / LINES_PER_BLOCK) { EVACUATED } else { 0 };
            self.flags[line].store(USED | CONDEMNED | evacuated, Relaxed);
        }
    }

    /// Ends a line's part in a trace. If it is to be free, `freed` hears of it before anyone can take it.
    pub fn sweep(&self, line: usize, freed: impl FnOnce(Span)) {
        let (_cursor, flags) = (self.cursor.lock(), self.flags[line].load(Relaxed));
        if flags & KEPT != 0 {
            self.flags[line].store(USED, Relaxed);
        } else if flags & CONDEMNED != 0 {
            freed(self.span(line));
            self.flags[line].store(0, Relaxed);
        }
    }

    pub fn pin(&self, object: ObjRef) {
        self.pins.lock().push(object.address());
    }

    pub fn unpin(&self, object: ObjRef) {
        let mut pins = self.pins.lock();
        let index = pins.iter().position(|&pin| pin == object.address()).expect("it was pinned");
        pins.swap_remove(index);
    }

    /// The first run of at least `least` free lines from `start` on, cut to `most`.
    fn find_hole(&self, mut start: usize, least: usize, most: usize) -> Option<Range<usize>> {
        while start < self.lines.end {
            let length = (start..self.lines.end).take(most).take_while(|&line| self.is_free(line)).count();
            if length >= least {
                return Some(start..start + length);
            }
            start += length + 1;
        }
        None
    }
}

impl Relocation for Space {
    fn is_condemned(&self, address: Address) -> bool {
        self.flags.at(address) & CONDEMNED != 0
    }

    fn may_move(&self, object: Span) -> bool {
        self.flags.at(object.start) & EVACUATED != 0
            && object.len() <= self.line_bytes
            && !self.pins.lock().contains(&object.start)
    }

    fn allocate(&self, least: usize, wanted: usize) -> Option<Span> {
        let mut cursor = self.cursor.lock();
        let find =
            |start| self.find_hole(start, least.div_ceil(self.line_bytes), wanted.div_ceil(self.line_bytes));
        let hole = find(*cursor).or_else(|| find(self.lines.start))?;
        self.flags[hole.clone()].iter().for_each(|flags| flags.store(USED, Relaxed));
        *cursor = hole.end;
        Some(Span::sized(self.span(hole.start).start, wanted.min(hole.len() * self.line_bytes)))
    }

    fn stayed(&self, object: Span) {
        let lines = object.start.offset() / self.line_bytes..object.end.offset().div_ceil(self.line_bytes);
        self.flags[lines].iter().for_each(|flags| _ = flags.fetch_or(KEPT, Relaxed));
    }
}
