//! Incremental update: finding the references that marked objects have gained.
//!
//! The invariant, from the initial mark to the remark: if a marked object refers to an object that is neither
//! marked nor grey, then the slot's card is [`DIRTY`], or is set in the mod-union table.
//!
//! ```text
//!            store (mutator)          rescan (precleaner)
//!    clean ───────────────────▶ dirty ───────────────────▶ precleaned
//!      ▲                          │   ◀─────────────────        │
//!      │                          │     store (mutator)         │
//!      └──────────────────────────┴─────────────────────────────┘
//!          young collection, which sets the card in the mod-union table
//! ```
//!
//! To a young collection a precleaned card is as dirty as any.

use std::io;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use gclab_core::{Address, CARD, Cards, DIRTY, Heap, Layout, ObjRef, ShapeId, SideTable, Span};
use parking_lot::Mutex;

use super::Cms;
use crate::generational::OldGeneration;
use crate::parts::{Greys, Scope, dirty_runs, for_each_dirty_run};

const PRECLEANED: u8 = DIRTY + 1;

/// The unloadable classes that have a marked instance. Their anchors may be young, and no card leads to an
/// anchor, so the remark takes them as roots.
pub(super) struct Classes {
    is_listed: SideTable<AtomicU8>,
    listed: Mutex<Vec<ShapeId>>,
}

impl Classes {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { is_listed: SideTable::new(ShapeId::COUNT)?, listed: Mutex::default() })
    }

    /// Threads that race may list a class twice.
    #[inline]
    fn add(&self, shape: ShapeId) {
        if self.is_listed[shape.index()].load(Relaxed) == 0 {
            self.is_listed[shape.index()].store(1, Relaxed);
            self.listed.lock().push(shape);
        }
    }

    pub(super) fn take(&self) -> Vec<ShapeId> {
        let listed = std::mem::take(&mut *self.listed.lock());
        listed.iter().for_each(|shape| self.is_listed[shape.index()].store(0, Relaxed));
        listed
    }
}

/// What the concurrent marking covers. Young objects move, so it leaves the edges to them for later.
pub(super) struct OldOnly<'a> {
    heap: Heap<'a>,
    old: Span,
    modified: &'a [AtomicU8],
    classes: &'a Classes,
}

impl Scope for OldOnly<'_> {
    #[inline(always)]
    fn contains(&self, address: Address) -> bool {
        self.old.contains(address)
    }

    #[inline(always)]
    fn marked(&self, object: Span, layout: Layout) {
        if layout.is_unloadable() {
            self.classes.add(self.heap.header(ObjRef::at(object.start)).shape());
        }
    }

    #[inline(always)]
    fn edge(&self, slot: Address, target: Address) {
        if target >= self.old.end {
            self.modified[Cards::index(slot)].store(DIRTY, Relaxed);
        }
    }
}

impl Cms {
    pub(super) fn old_only<'a>(&'a self, heap: Heap<'a>) -> OldOnly<'a> {
        OldOnly { heap, old: self.old().reserved(), modified: &self.old().modified, classes: &self.classes }
    }

    /// Makes grey what the marked objects refer to, in the modified cards of `span`. Nobody may be tracing.
    /// Returns the number of cards and of objects.
    pub(super) fn rescan<S: Scope>(
        &self,
        heap: Heap<'_>,
        span: Span,
        greys: &mut Greys<'_, S>,
    ) -> (usize, usize) {
        let (cards, modified) = (self.generations.cards(), &self.old().modified);
        // A card is cleaned whole, and objects may have been added to the last since `span` was chosen.
        let span = Span::new(span.start, span.end.align_up(CARD));
        for card in dirty_runs(cards, span).flatten().filter(|&card| cards[card].load(Relaxed) == DIRTY) {
            // A store that this misses dirties the card again. If two mutators dirtied it, this synchronises
            // with only the later: the earlier one's slot is visible because the processor shows stores to
            // all others at once, as x86-64 and AArch64 do.
            cards[card].swap(PRECLEANED, Acquire);
            modified[card].store(DIRTY, Relaxed);
        }
        let (mut rescanned, mut objects) = (0, 0);
        for_each_dirty_run(
            heap,
            modified,
            span,
            #[inline(always)]
            |run, covered| {
                rescanned += run.len();
                modified.clear(run);
                self.old().objects(heap, self.marker().marks(), covered, &mut |object| {
                    greys.fields_within(object, covered);
                    objects += 1;
                });
            },
        );
        (rescanned, objects)
    }

    /// Checks the invariant, at moments when nothing is grey.
    pub(super) fn verify_incremental_update(
        &self,
        holder: ObjRef,
        slot: Address,
        target: ObjRef,
        heap: Heap<'_>,
    ) -> Result<(), String> {
        let marks = self.marker().marks();
        let is_hidden = self.old().marking.load(Relaxed)
            && marks.is_marked(holder)
            && !marks.is_marked(target)
            && self.generations.cards().of(slot).load(Relaxed) != DIRTY
            && self.old().modified.of(slot).load(Relaxed) == 0
            && !(heap.layout_of(holder).is_reference() && slot == heap.referent_slot(holder))
            && self.marker().is_drained();
        if is_hidden {
            return Err("it leads from a marked object to an unmarked one, but no card says so".to_owned());
        }
        Ok(())
    }
}
