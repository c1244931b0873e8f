//! The workers of a pause.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gclab_core::platform;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::job::{self, Worker};

/// The pausing thread, and helpers that are woken only once a phase has proved to be long.
#[derive(Clone, Debug)]
pub struct Gang {
    helpers: Option<Arc<ThreadPool>>,
    size: usize,
    queue_size: usize,
    wake_all: bool,
}

impl Gang {
    /// The pausing thread alone, whose stack overflows beyond `queue_size` entries.
    pub fn solo(queue_size: usize) -> Self {
        Self { helpers: None, size: 1, queue_size, wake_all: false }
    }

    /// Up to `size` workers. With `wake_all`, each phase starts with all of them.
    pub fn new(size: usize, queue_size: usize, wake_all: bool) -> io::Result<Self> {
        if size <= 1 {
            return Ok(Self::solo(queue_size));
        }
        let builder = ThreadPoolBuilder::new().num_threads(size - 1);
        let pool = builder.thread_name(|helper| format!("gc-worker-{}", helper + 1)).build();
        Ok(Self { helpers: Some(Arc::new(pool.map_err(io::Error::other)?)), size, queue_size, wake_all })
    }

    /// The most workers.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The entries that a worker's private stack holds before it overflows.
    pub fn queue_size(&self) -> usize {
        self.queue_size
    }

    /// The same threads, at most `size` at a time.
    pub fn limited_to(&self, size: usize) -> Self {
        Self { size: size.clamp(1, self.size), ..self.clone() }
    }

    /// No more workers than can run at once, for a phase in which they wait for each other.
    pub fn one_per_processor(&self) -> Self {
        self.limited_to(if self.wake_all { self.size } else { platform::processors() })
    }

    /// Runs `body` as seat 0, and again for each invitation that [`Worker::worked`] sends. A seat can be
    /// taken many times or never. Returns once no worker is in `body`.
    pub fn run(&self, body: impl Fn(&Worker<'_>) + Sync) {
        match &self.helpers {
            Some(pool) if self.size > 1 => job::run(pool, self.size, self.wake_all, &body),
            _ => body(&Worker::solo()),
        }
    }

    /// Runs `task` with each number below `tasks`, starting them in order. It returns how much work it did,
    /// in units of about one object.
    pub fn for_each(&self, tasks: usize, task: impl Fn(&Worker<'_>, usize) -> usize + Sync) {
        let next = AtomicUsize::new(0);
        self.run(|worker| {
            while let number = next.fetch_add(1, Relaxed)
                && number < tasks
            {
                worker.worked(task(worker, number), number + 2 < tasks);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    #[test]
    fn a_short_phase_wakes_nobody() {
        Gang::new(4, 64, false).unwrap().for_each(100, |worker, _| {
            assert!(worker.is_alone() && worker.seat() == 0);
            1
        });
    }

    #[test]
    fn each_task_runs_once_and_no_seat_is_shared() {
        for wake_all in [false, true] {
            let gang = Gang::new(5, 64, wake_all).unwrap();
            let seats = [const { AtomicBool::new(false) }; 5];
            for _ in 0..20 {
                let sum = AtomicUsize::new(0);
                gang.for_each(1000, |worker, number| {
                    assert!(!seats[worker.seat()].swap(true, Relaxed));
                    sum.fetch_add(number, Relaxed);
                    seats[worker.seat()].store(false, Relaxed);
                    1 << 20
                });
                assert_eq!(sum.into_inner(), 999 * 1000 / 2);
            }
        }
    }

    #[test]
    #[should_panic(expected = "planted")]
    fn a_panic_in_a_helper_ends_the_phase() {
        Gang::new(2, 64, false).unwrap().run(|worker| {
            assert!(worker.seat() == 0, "planted");
            worker.worked(1 << 20, true);
            worker.wait_until(|| false);
        });
    }
}
