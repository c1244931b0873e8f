//! Increments, which ride on the young collection's trace.
//!
//! That trace starts from the roots and the logged fields, and goes on through just the objects that it finds young.
//! Those are the very edges that are new since the last pause, so each of them is one increment. A young object that no
//! such edge reaches was never counted, and dies for free.

use gclab_core::{Address, ObjRef, RootSet, WORD, World, with_width};

use super::Counts;
use super::trace::Trace;
use crate::parts::{EdgeCounter, ImmixSpace, Marks, Reach};

/// Counts the edges of a young collection.
pub(super) struct Increments<'a> {
    pub(super) counts: &'a Counts,
    pub(super) space: &'a ImmixSpace,
    /// Present while blocks are reserved for evacuation.
    pub(super) remembering: Option<&'a Trace>,
}

/// Counts one edge. A root's count lasts until the next pause, so its object is noted in `roots` for a decrement.
#[inline(always)]
fn count(counts: &Counts, roots: &mut Vec<ObjRef>, slot: Option<Address>, target: ObjRef, reach: Reach) {
    match reach {
        // The mark that the object has just been given is its first count.
        Reach::First => {}
        Reach::Again | Reach::Outside => counts.increment::<true>(target),
        // Counting cannot clear a weak handle, so it must not free the object.
        Reach::Weak => return counts.stick(target),
    }
    if slot.is_none() {
        roots.push(target);
    }
}

impl EdgeCounter for Increments<'_> {
    type Local = Vec<ObjRef>;

    #[inline(always)]
    fn reached(&self, roots: &mut Vec<ObjRef>, slot: Option<Address>, target: ObjRef, reach: Reach) {
        count(self.counts, roots, slot, target, reach);
        if reach != Reach::First
            && let (Some(trace), Some(slot)) = (self.remembering, slot)
        {
            trace.remember(self.space, slot, target.address());
        }
    }
}

/// Counts afresh the edges to the objects that are evacuated from reserved blocks. Their own fields have been counted
/// before, and so have the roots that lead elsewhere.
pub(super) struct Recounts<'a> {
    pub(super) counts: &'a Counts,
    pub(super) space: &'a ImmixSpace,
}

impl EdgeCounter for Recounts<'_> {
    type Local = Vec<ObjRef>;

    #[inline(always)]
    fn reached(&self, roots: &mut Vec<ObjRef>, slot: Option<Address>, target: ObjRef, reach: Reach) {
        // An object that has been marked in place looks as if it were outside the collection set.
        if reach != Reach::Outside || self.space.is_reserved(target.address()) {
            count(self.counts, roots, slot, target, reach);
        }
    }
}

/// Counts every edge of the heap afresh, after a full collection. That frees counts that were stuck. `seen` is a bitmap
/// to work in. Returns the objects of the roots.
pub(super) fn recount_all(
    world: &World<'_>,
    space: &ImmixSpace,
    counts: &Counts,
    seen: Marks<'_>,
) -> Vec<ObjRef> {
    let (_phase, heap, extent) = (world.phase("Recount"), world.heap(), space.extent());
    seen.clear(extent);
    let count = |target: ObjRef| {
        if !seen.claim::<false>(target, WORD) {
            counts.increment::<false>(target);
        }
    };
    with_width!(heap => for run in space.marks().runs(extent, true) {
        for (object, layout, _) in heap.walk_skipping(run, |at| at) {
            heap.for_each_slot(object, layout, #[inline(always)] |slot| heap.load(slot).into_iter().for_each(count));
        }
    });
    let mut roots = Vec::new();
    world.roots(RootSet::Strong).for_each(|root| roots.extend(root.get()));
    roots.iter().copied().for_each(count);
    roots
}
