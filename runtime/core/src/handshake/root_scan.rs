//! Scanning the strong roots beside the mutators, through the collector's barrier.
//!
//! 1. A pause begins the scan, and only posts a handshake.
//! 2. Before a thread runs again, it or its proxy scans its handles, its locks and its newest frames.
//! 3. Older frames lie behind a watermark. A thread that returns to one scans a few more first.
//! 4. The collector's steps scan what is left of the stacks, and then the shared roots. Until then a thread reads
//!    those through the read barrier.

use super::{Handshake, HandshakeRequest, Progress};
use crate::access::Access;
use crate::thread::ThreadState;
use crate::{BarrierState, Concurrent, Mutator, RootSlot, ShapeId, SlotBits, World};

/// How many frames a thread scans for itself at a time, in a real run. With manual steps it scans one, so that
/// short tests meet watermarks.
const OWN_FRAMES: usize = 64;
/// About how many units of work a frame takes.
const UNITS_PER_FRAME: usize = 4;

/// What is left of a scan.
pub(crate) struct RootScan {
    handshake: Handshake,
    /// Whether the anchors of unloadable shapes are roots too.
    is_minor: bool,
    part: Part,
    /// How far that part has come.
    cursor: usize,
}

#[derive(Clone, Copy)]
enum Part {
    Threads,
    Stacks,
    Globals,
    Anchors,
    /// Idle monitors are deflated first, since the scan would keep their objects alive for good.
    IdleMonitors,
    Monitors,
    Pending,
}

impl Access<'_> {
    fn own_frames(self) -> usize {
        if self.shared.settings.manual_steps { 1 } else { OWN_FRAMES }
    }

    fn scan_shared_root(self, root: &RootSlot) {
        if root.get().is_some() {
            self.barrier(|barrier, heap| barrier.shared_root(heap, root));
        }
    }

    fn scan_thread_root(self, root: &RootSlot) {
        if let Some(object) = root.get() {
            let now = self.barrier(|barrier, heap| barrier.thread_root(heap, object));
            // A local handle can be dropped in a safe region.
            if now != object {
                root.compare_exchange(SlotBits::plain(Some(object)), SlotBits::plain(Some(now)));
            }
        }
    }

    /// Scans `frames` frames from position `from` on, and returns the position of the next.
    fn scan_frames(self, thread: &ThreadState, from: Option<usize>, frames: usize) -> Option<usize> {
        let running = &mut |shape: ShapeId| self.scan_shared_root(self.heap.anchor_slot(shape));
        thread.frames.get()?.visit_part(from, frames, &mut |root| self.scan_thread_root(root), running)
    }

    /// Step 2, for whoever is serving `thread`.
    pub(super) fn begin_thread_scan(self, thread: &ThreadState) {
        thread.visit_handles_and_locks(&mut |root| self.scan_thread_root(root));
        thread.mailbox.set_watermark(self.scan_frames(thread, None, self.own_frames()));
    }

    /// Scans some frames behind a thread's watermark, and returns whether any are left.
    fn raise_watermark(self, thread: &ThreadState, frames: usize) -> bool {
        thread.mailbox.scan(|watermark| self.scan_frames(thread, Some(watermark), frames))
    }

    /// Does about `budget` units of the scan that is under way, if any.
    pub(crate) fn scan_roots(self, budget: usize) -> Progress {
        let Some(mut scan) = self.shared.handshakes.root_scan.try_lock() else { return Progress::Waiting };
        let Some(RootScan { handshake, is_minor, part, cursor }) = &mut *scan else {
            return Progress::Finished;
        };
        let shared = self.shared;
        let piece = *cursor..cursor.saturating_add(budget);
        let next = match *part {
            Part::Threads => match self.advance_handshake(handshake, budget) {
                Progress::Finished => Some(Part::Stacks),
                progress => return progress,
            },
            Part::Stacks => {
                let (threads, frames) = (&handshake.threads[*cursor..], budget.div_ceil(UNITS_PER_FRAME));
                let is_shallow = |thread: &&ThreadState| thread.mailbox.has_scanned(usize::MAX - 1);
                *cursor += threads.iter().map(|thread| &**thread).take_while(is_shallow).count();
                match handshake.threads.get(*cursor) {
                    Some(thread) => {
                        self.raise_watermark(thread, frames);
                        None
                    }
                    None => Some(Part::Globals),
                }
            }
            Part::Globals if *cursor < shared.globals.chunks() => {
                shared.globals.visit_chunk(*cursor, |root| self.scan_shared_root(root));
                *cursor += 1;
                None
            }
            Part::Globals => {
                shared.globals.end_scan();
                Some(Part::Anchors)
            }
            Part::Anchors => {
                let shapes = shared.storage.shapes.defined();
                for entry in shapes.iter().take(piece.end).skip(piece.start) {
                    if !entry.layout().is_unloadable() {
                        self.scan_shared_root(&entry.anchor);
                    } else if *is_minor && entry.anchor.get().is_some() {
                        self.barrier(|barrier, heap| barrier.minor_root(heap, &entry.anchor));
                    }
                }
                *cursor = piece.end;
                (piece.end >= shapes.len()).then_some(Part::IdleMonitors)
            }
            Part::IdleMonitors => (!shared.locks.sweep_part(self, cursor, budget)).then_some(Part::Monitors),
            Part::Monitors => {
                *cursor = piece.end;
                (!shared.locks.visit_roots(piece, |root| self.scan_shared_root(root)))
                    .then_some(Part::Pending)
            }
            Part::Pending => {
                if !shared.references.pending.visit_part(cursor, budget, |root| self.scan_shared_root(root)) {
                    *scan = None;
                    return Progress::Finished;
                }
                None
            }
        };
        if let Some(next) = next {
            (*part, *cursor) = (next, 0);
        }
        Progress::Unfinished
    }
}

impl World<'_> {
    /// Begins a scan of the roots of [`RootSet::Marking`](crate::RootSet::Marking), which goes on after the pause.
    /// Before it runs again, each thread takes on `state` and gives up its buffer.
    ///
    /// Each root passes once through [`ThreadBarrier::shared_root`](crate::ThreadBarrier::shared_root) or
    /// `thread_root`, on any thread. A pause that is not [brief](crate::Collector::is_brief) finishes the scan first.
    pub fn begin_root_scan(&self, state: BarrierState) {
        self.begin_scan(state, false);
    }

    /// Like [`begin_root_scan`](Self::begin_root_scan), for the roots of [`RootSet::Strong`](crate::RootSet::Strong).
    /// A trace that leaves out old objects must start from those, since it does not follow their anchors.
    pub fn begin_minor_root_scan(&self, state: BarrierState) {
        self.begin_scan(state, true);
    }

    fn begin_scan(&self, state: BarrierState, is_minor: bool) {
        let handshakes = &self.shared.handshakes;
        assert!(self.shared.barriers.stack_watermark, "declare the stack watermark first");
        let mut scan = handshakes.root_scan.lock();
        assert!(scan.is_none(), "the last scan of the roots is not finished");
        self.shared.globals.begin_scan();
        let handshake = handshakes.post(HandshakeRequest { state: Some(state), retire_buffer: true }, true);
        *scan = Some(RootScan { handshake, is_minor, part: Part::Threads, cursor: 0 });
    }

    pub(crate) fn finish_root_scan(&self) {
        while self.access().scan_roots(usize::MAX) != Progress::Finished {}
    }
}

impl Concurrent<'_> {
    /// Does a bounded piece of the scan that [`World::begin_root_scan`] began. Once it is finished, barriers may
    /// still hold what they have found.
    pub fn scan_roots(&self) -> Progress {
        self.access().scan_roots(self.budget())
    }
}

impl Mutator {
    /// Makes sure that the frame at `position` has been scanned. A virtual machine calls this before it returns to
    /// a frame or unwinds into it. It reaches no safepoint.
    #[inline(always)]
    pub fn return_to(&self, position: usize) {
        if !self.state.mailbox.has_scanned(position) {
            self.scan_up_to(position);
        }
    }

    #[cold]
    #[inline(never)]
    fn scan_up_to(&self, position: usize) {
        let access = self.access();
        access.shared.events.stall("Stack Watermark", || {
            while !self.state.mailbox.has_scanned(position) {
                access.raise_watermark(&self.state, access.own_frames());
            }
        });
    }
}
