//! How one thread has spent its time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Status;
use crate::vm::vm;

/// The low bits of a Linux processor clock's ID say what it counts.
const CLOCK_KIND: libc::clockid_t = 3;
const USER_TIME: libc::clockid_t = 1;

/// How often a thread has stopped for one reason, and for how long while that was being timed.
#[derive(Default)]
pub struct Stops {
    count: AtomicU64,
    nanos: AtomicU64,
}

impl Stops {
    /// The count, and the milliseconds or -1.
    pub fn read(&self) -> [i64; 2] {
        let millis = Duration::from_nanos(self.nanos.load(Relaxed)).as_millis() as i64;
        [
            self.count.load(Relaxed) as i64,
            if vm().threads.times_contention.load(Relaxed) { millis } else { -1 },
        ]
    }

    pub fn reset_time(&self) {
        self.nanos.store(0, Relaxed);
    }
}

pub struct Tally {
    clock: libc::clockid_t,
    pub blocked: Stops,
    pub waited: Stops,
}

impl Tally {
    pub fn of_calling_thread() -> Self {
        let mut clock = 0;
        // SAFETY: the calling thread is alive.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        Self { clock, blocked: Stops::default(), waited: Stops::default() }
    }

    fn stops(&self, status: Status) -> &Stops {
        if matches!(status, Status::Blocked) { &self.blocked } else { &self.waited }
    }

    /// Counts a stop that is about to begin. The result is for [`end`](Self::end).
    pub fn begin(&self, status: Status) -> Option<Instant> {
        self.stops(status).count.fetch_add(1, Relaxed);
        vm().threads.times_contention.load(Relaxed).then(Instant::now)
    }

    pub fn end(&self, status: Status, began: Option<Instant>) {
        if let Some(began) = began {
            self.stops(status).nanos.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        }
    }

    /// The thread's processor time, unless it has ended.
    pub fn processor_time(&self, user_only: bool) -> Option<Duration> {
        let clock = if user_only { self.clock & !CLOCK_KIND | USER_TIME } else { self.clock };
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is valid for the write.
        let read = unsafe { libc::clock_gettime(clock, &mut time) } == 0;
        read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}
