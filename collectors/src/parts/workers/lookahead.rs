//! Hiding the time that it takes to fetch an object, with the FIFO prefetch queue of Cher, Hosking and Vijaykumar,
//! "Software Prefetching for Mark-Sweep Garbage Collection" (ASPLOS 2004).
//!
//! An object that lies near the previous one is probably in the cache, and is traced at once, which keeps
//! depth-first order. Any other waits in a short queue while it is fetched.

use gclab_core::platform::CACHE_LINE;
use gclab_core::{Address, Memory, ObjRef, Span};

use super::{Entry, Stack};

/// How many objects are fetched at once.
const DEPTH: usize = 16;
/// The bytes on either side of an object that count as near.
const NEAR: usize = 448;

/// Whether having read at `known` makes reading at `other` cheap.
#[inline(always)]
pub(crate) fn is_near(known: Address, other: Address) -> bool {
    other.offset().wrapping_sub(known.offset()).wrapping_add(NEAR) < 2 * NEAR
}

/// Entries that have left a [`Stack`], and are being fetched.
pub(crate) struct Lookahead<'q> {
    /// Borrowed, so that the counts can stay in registers.
    queue: &'q mut Queue,
    added: usize,
    taken: usize,
    /// The object that was traced last.
    latest: Address,
    /// The objects traced since one left the queue, itself included.
    traced_since_wait: usize,
}

/// Entries, each with the object that it led to.
pub(crate) type Queue = [(Entry, Option<ObjRef>); DEPTH];

/// What to trace next.
pub(crate) enum Next {
    /// The address of an entry, and the object that it leads to.
    Object(Address, ObjRef),
    Slice(Span),
}

impl<'q> Lookahead<'q> {
    #[inline(always)]
    pub(crate) fn new(queue: &'q mut Queue) -> Self {
        Self { queue, added: 0, taken: 0, latest: Address::new(0), traced_since_wait: 0 }
    }

    /// Notes that `objects` neighbours have been traced, ending with `latest`.
    #[inline(always)]
    pub(crate) fn traced(&mut self, objects: usize, latest: Address) {
        self.latest = latest;
        self.traced_since_wait += objects;
    }

    /// `object_of` says where an entry that is not a slice leads, unless it needs no tracing. `fetch_more` is told
    /// of each object that must wait.
    #[inline(always)]
    pub(crate) fn next(
        &mut self,
        stack: &mut Stack,
        memory: Memory<'_>,
        object_of: impl Fn(Address) -> Option<ObjRef>,
        fetch_more: impl Fn(ObjRef),
    ) -> Option<Next> {
        while self.added - self.taken < DEPTH
            && let Some(entry) = stack.pop()
        {
            if let Some(slice) = entry.as_slice() {
                return Some(Next::Slice(slice));
            }
            let Some(object) = object_of(entry.address()) else { continue };
            if is_near(self.latest, object.address()) {
                return Some(Next::Object(entry.address(), object));
            }
            let fetch =
                |offset| memory.prefetch(Address::new(object.address().offset().wrapping_add(offset)));
            fetch(0);
            fetch(CACHE_LINE / 2 - 1);
            // If the last distant object came with neighbours, this one probably does too.
            if self.traced_since_wait > 1 {
                for offset in [CACHE_LINE, 2 * CACHE_LINE] {
                    fetch(offset.wrapping_neg());
                    fetch(offset);
                }
            }
            fetch_more(object);
            self.queue[self.added % DEPTH] = (entry, Some(object));
            self.added += 1;
        }
        if self.taken == self.added {
            return None;
        }
        let (entry, object) = self.queue[self.taken % DEPTH];
        (self.taken, self.traced_since_wait) = (self.taken + 1, 0);
        Some(Next::Object(entry.address(), object?))
    }

    /// Returns the entries that are still waiting to the stack.
    #[inline(always)]
    pub(crate) fn put_back(self, stack: &mut Stack) {
        for index in (self.taken..self.added).rev() {
            stack.push_if(true, self.queue[index % DEPTH].0);
        }
    }
}
