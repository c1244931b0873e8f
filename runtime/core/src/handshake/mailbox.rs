//! Who does a thread's part of a handshake, and who may touch which of its frames.
//!
//! ```text
//!              poster: Gate::post            owner: at a poll, or on leaving a safe region
//!   served ------------------------> due ------------------------------------------------> served
//!                                          proxy: while the owner is in a safe region
//! ```
//!
//! Whoever serves holds the mailbox's lock. Only the owner acknowledges mail, and only under that lock. So an owner
//! that wakes while a proxy is at work finds mail, and waits at the lock before it touches the heap.
//!
//! The *watermark* is the position of the newest frame that a scan has yet to reach, as in Österlund's JEP 376. The
//! owner uses the frames that are newer. The holder of the lock scans those that are not, and then raises it.

use crate::safepoint::Gate;
use crate::sync::{AtomicUsize, Mutex, Ordering};

/// The watermark of a stack that has been scanned whole.
const NONE: usize = usize::MAX;

#[repr(C)]
pub(crate) struct Mailbox {
    pub(crate) watermark: AtomicUsize,
    /// The number of the latest handshake that has been served.
    served: Mutex<u64>,
}

impl Mailbox {
    pub(crate) fn new() -> Self {
        Self { watermark: AtomicUsize::new(NONE), served: Mutex::new(0) }
    }

    /// The running owner reads its mail. `serve` takes the number of the latest handshake served, and returns the
    /// number of the latest one posted.
    pub(crate) fn serve_own(&self, gate: &Gate, serve: impl FnOnce(u64) -> u64) {
        let mut served = self.served.lock();
        gate.take_mail();
        *served = serve(*served);
    }

    /// Serves handshake `number` for an owner that is in a safe region. Returns whether it has been served by now.
    pub(crate) fn serve_as_proxy(&self, gate: &Gate, number: u64, serve: impl FnOnce(u64) -> u64) -> bool {
        let mut served = self.served.lock();
        if *served < number && gate.is_safe_with_mail() {
            *served = serve(*served);
        }
        *served >= number
    }

    /// Only for whoever is serving, and for [`scan`](Self::scan).
    pub(crate) fn set_watermark(&self, position: Option<usize>) {
        self.watermark.store(position.unwrap_or(NONE), Ordering::Release);
    }

    /// Whether the owner may use the frame at `position`.
    #[inline(always)]
    pub(crate) fn has_scanned(&self, position: usize) -> bool {
        position < self.watermark.load(Ordering::Acquire)
    }

    /// Has `scan` go on from the watermark, if there is one, and return the next. Returns whether there still is.
    pub(crate) fn scan(&self, scan: impl FnOnce(usize) -> Option<usize>) -> bool {
        let _lock = self.served.lock();
        let watermark = self.watermark.load(Ordering::Relaxed);
        let next = if watermark == NONE { None } else { scan(watermark) };
        self.set_watermark(next);
        next.is_some()
    }

    /// The owner is leaving for good: nothing is due from it any more.
    pub(crate) fn close(&self) {
        let mut served = self.served.lock();
        *served = u64::MAX;
        self.set_watermark(None);
    }
}
