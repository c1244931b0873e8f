//! Lazy decrements, which free mature objects while the mutators run.
//!
//! ```text
//! while object = stack.pop():
//!     if that was its last reference:
//!         push what each of its fields refers to
//!         clear its marks, and note its blocks
//! sweep the noted blocks again
//! ```
//!
//! An object that dies here was unreachable at the last pause, so no mutator can be looking at it.

use std::io;
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use gclab_core::{Address, Heap, HeapBits, ObjRef, POISON, Span, Width, World, with_width};

use super::Counts;
use crate::parts::{Entry, ImmixSpace, Lookahead, Next, Queue, Seat, WorkList, batch};

/// Sweeping a block again is about this many units of work.
const UNITS_PER_BLOCK: usize = 8;

/// What one worker has freed.
#[derive(Default)]
struct Freed {
    objects: u64,
    /// An address in each block that must be swept again.
    blocks: Vec<Address>,
}

/// The decrements that wait to be applied.
pub(super) struct Decrements {
    work: WorkList<Freed>,
    is_noted: HeapBits,
}

/// What applying them works on.
#[derive(Clone, Copy)]
pub(super) struct Counted<'a> {
    pub(super) space: &'a ImmixSpace,
    pub(super) counts: &'a Counts,
    /// See [`World::poisons`].
    pub(super) poisons: bool,
}

impl Decrements {
    pub(super) fn new(heap: Span, space: &ImmixSpace) -> io::Result<Self> {
        let work = WorkList::new(space.gang().size(), space.gang().queue_size(), Freed::default);
        Ok(Self { work, is_noted: HeapBits::covering(heap, space.block_bytes())? })
    }

    /// Adds a decrement for each object. The increments of the same pause have been applied.
    pub(super) fn add(&self, buffers: Vec<Vec<ObjRef>>) {
        for objects in buffers {
            self.work.inject(objects.into_iter().map(|object| Entry::single(object.address())).collect());
        }
    }

    /// Does about `budget` units of work on the one background thread. Returns how many: 0 if there is none left.
    pub(super) fn step(&self, heap: Heap<'_>, counted: Counted<'_>, budget: usize) -> usize {
        let done = self.work.step(0, budget, |seat, budget| self.batch::<false>(heap, counted, seat, budget));
        if done != 0 {
            return done;
        }
        let blocks = &mut self.work.seat(0).state.blocks;
        let some = blocks.drain(blocks.len().saturating_sub(budget.div_ceil(UNITS_PER_BLOCK))..);
        some.map(|block| self.resweep(counted, block)).count() * UNITS_PER_BLOCK
    }

    /// Does all that is left, in a pause.
    pub(super) fn finish(&self, world: &World<'_>, counted: Counted<'_>) {
        let (_phase, heap) = (world.phase("Finish Decrements"), world.heap());
        self.work.drain(counted.space.gang(), |seat, alone, budget| match alone {
            true => self.batch::<false>(heap, counted, seat, budget),
            false => self.batch::<true>(heap, counted, seat, budget),
        });
        for mut seat in self.work.seats() {
            let Freed { objects, blocks } = std::mem::take(&mut seat.state);
            world.count("objects freed by counting", objects);
            blocks.into_iter().for_each(|block| self.resweep(counted, block));
        }
    }

    /// Drops all that is left, before a full collection.
    pub(super) fn abandon(&self) {
        self.work.retain(|_| false);
        for mut seat in self.work.seats() {
            seat.state.blocks.drain(..).for_each(|block| _ = self.is_noted.remove(block));
        }
    }

    fn resweep(&self, counted: Counted<'_>, block: Address) {
        self.is_noted.remove(block);
        counted.space.resweep(block);
    }

    fn batch<const SHARED: bool>(
        &self,
        heap: Heap<'_>,
        counted: Counted<'_>,
        seat: &mut Seat<Freed>,
        budget: usize,
    ) -> usize {
        with_width!(heap => batch(#[inline(always)] || self.apply::<_, SHARED>(heap, counted, seat, budget)))
    }

    #[inline(always)]
    fn apply<W: Width, const SHARED: bool>(
        &self,
        heap: Heap<'_, W>,
        Counted { space, counts, poisons }: Counted<'_>,
        Seat { stack, state, .. }: &mut Seat<Freed>,
        budget: usize,
    ) -> usize {
        let (marks, block_bytes, mut queue) = (space.marks(), space.block_bytes(), Queue::default());
        let (mut lookahead, mut done) = (Lookahead::new(&mut queue), 0);
        let object_at = |address: Address| ObjRef::decode(address.word() as u64);
        while done < budget
            && let Some(Next::Object(_, object)) = lookahead.next(stack, heap.memory(), object_at, |_| ())
        {
            done += 1;
            if !counts.decrement::<SHARED>(object) {
                continue;
            }
            // An array is read at once and not in slices, since its memory may be reused as soon as it is unmarked.
            let layout = heap.layout_of(object);
            let dead = Span::sized(object.address(), heap.size(object, layout));
            heap.for_each_slot(
                object,
                layout,
                #[inline(always)]
                |slot| {
                    let target = heap.load(slot).map_or(Address::new(0), ObjRef::address);
                    stack.push_if(target.offset() != 0, Entry::single(target));
                },
            );
            if poisons {
                heap.memory().fill(dead, POISON);
            }
            fence(Release);
            marks.unmark::<SHARED>(dead);
            state.objects += 1;
            if !self.is_noted.contains(dead.start)
                || dead.start.align_down(block_bytes) + block_bytes < dead.end
            {
                self.note_blocks(dead, block_bytes, &mut state.blocks);
            }
            lookahead.traced(1, dead.start);
        }
        lookahead.put_back(stack);
        done
    }

    #[inline(never)]
    fn note_blocks(&self, dead: Span, block_bytes: usize, blocks: &mut Vec<Address>) {
        let starts = (dead.start.align_down(block_bytes).offset()..dead.end.offset()).step_by(block_bytes);
        blocks.extend(starts.map(Address::new).filter(|&block| self.is_noted.insert(block)));
    }
}
