//! Work stealing for a trace, as in Flood, Detlefs, Shavit and Zhang, "Parallel Garbage Collection for Shared Memory
//! Multiprocessors" (JVM 2001).
//!
//! A worker traces from its private [`Stack`], in batches. Between batches it keeps a packet of its oldest
//! entries on a deque, where others can steal it. Sharing packets and not entries keeps fences out of the
//! inner loop.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam::utils::{Backoff, CachePadded};
use crossbeam_deque::{Injector, Steal, Stealer, Worker as Deque};
use parking_lot::{Mutex, MutexGuard};

use super::{Entry, Gang, Stack, Worker};

/// The most units of work between two looks at the other workers.
const BATCH: usize = 1024;
/// A shorter stack is kept whole: it is probably following a list, which gains nothing from sharing.
const LEAST_TO_SHARE: usize = 4;
/// A short step takes a whole packet and gives most of it back, so its packets are small.
const VISIT_PACKET: usize = 256;
/// How often an idle worker looks for a packet before it leaves: for some tens of microseconds.
const PATIENCE: usize = 128;

type Packet = Vec<Entry>;

/// Runs a tracing loop as a function of its own, so that it has all the registers. Mark the closure
/// `#[inline(always)]`.
#[inline(never)]
pub(crate) fn batch(trace: impl FnOnce() -> usize) -> usize {
    gclab_core::platform::with_bit_instructions(trace)
}

/// Worker-local state. A *seat* is a worker's number, and whichever thread has the number has this.
pub struct Seat<S> {
    /// The entries that this worker will process next.
    pub stack: Stack,
    /// Whatever else the loop keeps for each worker.
    pub state: S,
    deque: Deque<Packet>,
}

/// The entries that a trace has yet to process, and a state of type `S` for each worker.
pub struct WorkList<S> {
    seats: Box<[CachePadded<Mutex<Seat<S>>>]>,
    stealers: Box<[Stealer<Packet>]>,
    /// Packets from threads that have no seat.
    injected: Injector<Packet>,
    queue_size: usize,
    /// Workers that hold work, and so may yet share some.
    busy: AtomicUsize,
    overflows: AtomicUsize,
}

impl<S: Send> WorkList<S> {
    /// An empty list for worker numbers below `seats`. A stack that passes `queue_size` entries shares its oldest.
    pub fn new(seats: usize, queue_size: usize, state: impl Fn() -> S) -> Self {
        let seat = |_| Seat { stack: Stack::default(), state: state(), deque: Deque::new_lifo() };
        let seats: Box<[_]> = (0..seats).map(seat).map(Mutex::new).map(CachePadded::new).collect();
        let stealers = seats.iter().map(|seat| seat.lock().deque.stealer()).collect();
        Self {
            seats,
            stealers,
            injected: Injector::new(),
            queue_size,
            busy: AtomicUsize::new(0),
            overflows: AtomicUsize::new(0),
        }
    }

    /// A seat's stack and state. Only seat 0 may be left with entries on its stack.
    pub fn seat(&self, seat: usize) -> MutexGuard<'_, Seat<S>> {
        self.seats[seat].lock()
    }

    /// Each seat in turn.
    pub fn seats(&self) -> impl Iterator<Item = MutexGuard<'_, Seat<S>>> {
        self.seats.iter().map(|seat| seat.lock())
    }

    /// Adds entries. Any thread may call this at any time.
    pub fn inject(&self, packet: Vec<Entry>) {
        if !packet.is_empty() {
            self.injected.push(packet);
        }
    }

    /// Lets `work` use a seat, and then offers all that is on its stack to any worker.
    pub fn visit<T>(&self, seat: usize, work: impl FnOnce(&mut Seat<S>) -> T) -> T {
        let mut seat = self.seat(seat);
        let result = work(&mut seat);
        let entries = seat.stack.len();
        self.share_in_packets(&mut seat, entries, VISIT_PACKET);
        result
    }

    /// Whether no entry waits and no worker is busy.
    pub fn is_empty(&self) -> bool {
        let idle = |seat: &Mutex<Seat<S>>| {
            seat.try_lock().is_some_and(|seat| seat.stack.is_empty() && seat.deque.is_empty())
        };
        self.injected.is_empty() && self.seats.iter().all(|seat| idle(seat))
    }

    /// Removes every entry, and returns each seat's from the oldest on. No worker may be running.
    pub fn take_all(&self) -> Vec<Entry> {
        self.take_packets().concat()
    }

    fn take_packets(&self) -> Vec<Packet> {
        self.visit(0, |_| ());
        std::iter::from_fn(|| self.steal(0)).collect()
    }

    /// Drops the entries that fail `keep`. No worker may be running.
    pub fn retain(&self, keep: impl Fn(Entry) -> bool) {
        for mut packet in self.take_packets() {
            packet.retain(|&entry| keep(entry));
            self.inject(packet);
        }
    }

    /// How often a stack has overflowed since the last call.
    pub fn take_overflows(&self) -> u64 {
        self.overflows.swap(0, Relaxed) as u64
    }

    /// Processes every entry. `batch` gets a seat, whether its worker [is alone](Worker::is_alone), and a
    /// budget; it returns the units of work that it did.
    pub fn drain(&self, gang: &Gang, batch: impl Fn(&mut Seat<S>, bool, usize) -> usize + Sync) {
        if self.is_empty() {
            return;
        }
        gang.run(|worker| {
            let mut seat = self.seat(worker.seat());
            loop {
                self.busy.fetch_add(1, Relaxed);
                while self.refill(worker.seat(), &mut seat) {
                    let units = batch(&mut seat, worker.is_alone(), BATCH.min(self.queue_size));
                    self.relieve(&mut seat);
                    if gang.size() > 1 {
                        self.offer(&mut seat);
                        worker.worked(units, !seat.deque.is_empty() || !self.injected.is_empty());
                    }
                }
                self.busy.fetch_sub(1, Relaxed);
                if !self.await_packet(worker) {
                    return;
                }
            }
        });
    }

    /// Processes entries for about `budget` units of work. Returns the units done: 0 if it found no entry.
    pub fn step(&self, number: usize, budget: usize, batch: impl Fn(&mut Seat<S>, usize) -> usize) -> usize {
        self.visit(number, |seat| {
            let mut done = 0;
            while done < budget && self.refill(number, seat) {
                done += batch(seat, (budget - done).min(self.queue_size)).max(1);
                self.relieve(seat);
            }
            done
        })
    }

    fn share(&self, seat: &mut Seat<S>, entries: usize) {
        self.share_in_packets(seat, entries, usize::MAX);
    }

    fn share_in_packets(&self, seat: &mut Seat<S>, entries: usize, most: usize) {
        seat.stack
            .take_oldest(entries, self.queue_size.div_ceil(2).min(most), |packet| seat.deque.push(packet));
    }

    /// Brings a stack that has overflowed back to half its size.
    fn relieve(&self, seat: &mut Seat<S>) {
        if seat.stack.len() > self.queue_size {
            self.overflows.fetch_add(1, Relaxed);
            self.share(seat, seat.stack.len() - self.queue_size / 2);
        }
    }

    /// Makes sure that there is a packet to steal, if the stack can spare one.
    fn offer(&self, seat: &mut Seat<S>) {
        if seat.deque.is_empty() && seat.stack.len() >= LEAST_TO_SHARE {
            self.share(seat, seat.stack.len() / 2);
        }
    }

    /// Gives an empty stack a packet, its own or another's. Returns whether the stack has entries.
    fn refill(&self, number: usize, seat: &mut Seat<S>) -> bool {
        if seat.stack.is_empty()
            && let Some(packet) = seat.deque.pop().or_else(|| self.steal(number))
        {
            seat.stack.extend(&packet);
        }
        seat.stack.trim();
        !seat.stack.is_empty()
    }

    fn steal(&self, thief: usize) -> Option<Packet> {
        let (before, after) = self.stealers.split_at(thief);
        let victims = || after.iter().chain(before).filter(|victim| !victim.is_empty());
        let attempt = || self.injected.steal().or_else(|| victims().map(Stealer::steal).collect());
        std::iter::repeat_with(attempt).find(|steal| !steal.is_retry()).and_then(Steal::success)
    }

    /// Waits a little for a packet to appear. Leaving early is always safe, since a worker empties its own
    /// deque before it leaves.
    fn await_packet(&self, worker: &Worker<'_>) -> bool {
        let backoff = Backoff::new();
        (0..PATIENCE).take_while(|_| !worker.is_alone() && self.busy.load(Relaxed) != 0).any(|_| {
            backoff.snooze();
            self.stealers.iter().any(|victim| !victim.is_empty())
        })
    }
}
