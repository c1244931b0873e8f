//! The copy race: which of the threads that come to an object at once moves it.
//!
//! ```text
//!                  any thread sets the claim bit              the winner copies, then forwards the header
//!   unreached ------------------------------------> claimed ----------------------------------------------> moved
//!                                                      +--------------------------------------------------> stays
//!                                                             the winner sets the stay bit
//! ```
//!
//! The others wait for the verdict. So no copy is wasted, none reads an object that another thread writes, and a lack of
//! room or a pin is one more verdict. The two bits lie beside the heap, since mutators lock an object that stays with
//! plain stores to its header.

use gclab_core::Header;

use crate::sync::{AtomicU64, Ordering, wait_until};

/// One object's part in the race.
pub(crate) struct Race<'a> {
    pub(crate) header: &'a AtomicU64,
    pub(crate) claimed: &'a AtomicU64,
    pub(crate) stays: &'a AtomicU64,
    /// Its bit in those two cells.
    pub(crate) bit: u64,
}

/// What has become of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It has this forwarding header.
    Moved(Header),
    Stays,
}

impl Race<'_> {
    /// The verdict, if there is one yet. Any copy is then whole.
    #[inline(always)]
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        let header = Header(self.header.load(Ordering::Acquire));
        if header.is_forwarded() {
            return Some(Verdict::Moved(header));
        }
        (self.stays.load(Ordering::Acquire) & self.bit != 0).then_some(Verdict::Stays)
    }

    /// The verdict, and whether this thread gave it. The winner, and only it, has `decide` make any copy.
    #[inline(always)]
    pub(crate) fn run(&self, decide: impl FnOnce() -> Verdict) -> (Verdict, bool) {
        if let Some(verdict) = self.verdict() {
            return (verdict, false);
        }
        if self.claimed.fetch_or(self.bit, Ordering::Relaxed) & self.bit != 0 {
            return (self.await_verdict(), false);
        }
        let verdict = decide();
        match verdict {
            Verdict::Moved(header) => self.header.store(header.0, Ordering::Release),
            Verdict::Stays => _ = self.stays.fetch_or(self.bit, Ordering::Release),
        }
        (verdict, true)
    }

    #[cold]
    fn await_verdict(&self) -> Verdict {
        wait_until(|| self.verdict().is_some());
        self.verdict().expect("a verdict is final")
    }
}
