//! The dense table from a header's shape index to its layout.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};

use super::{Atomics, GrowingTable, Header, Layout, RefWidth, Shape, ShapeError, ShapeId, WORD, Width};
use crate::RootSlot;

/// What hot paths read about a shape.
#[repr(C)]
pub(crate) struct Entry {
    info: AtomicU64,
    mask: AtomicU64,
    /// The header that new objects get.
    pub(crate) prototype: AtomicU64,
    pub(crate) anchor: RootSlot,
}

// SAFETY: four atomic words, with no padding.
unsafe impl Atomics for Entry {}

impl Entry {
    /// Whoever sees a header has synchronised with the definition of its shape, so no ordering is needed.
    #[inline(always)]
    pub(crate) fn layout(&self) -> Layout {
        Layout { info: self.info.load(Ordering::Relaxed), mask: self.mask.load(Ordering::Relaxed) }
    }
}

/// What only slow paths read.
#[derive(Default)]
struct Details {
    name: Arc<str>,
    far_references: Arc<[u32]>,
}

pub(crate) struct ShapeTable {
    entries: GrowingTable<Entry>,
    details: RwLock<Vec<Details>>,
    /// Retired indices, by the layout that they still have.
    spare: Mutex<HashMap<Layout, Vec<ShapeId>>>,
    width: RefWidth,
}

impl ShapeTable {
    pub(super) fn new(width: RefWidth) -> io::Result<Self> {
        let details = RwLock::new(vec![Details::default()]);
        let table =
            Self { entries: GrowingTable::new(ShapeId::COUNT)?, details, spare: Mutex::default(), width };
        for (id, shape) in [
            (ShapeId::FILLER_WORD, Shape::record("filler", 0, 0)),
            (ShapeId::FILLER_ARRAY, Shape::data_array("filler", WORD)),
            (ShapeId::UNFINISHED_ARRAY, Shape::data_array("unfinished array", width.bytes())),
        ] {
            assert_eq!(table.define(&shape), Ok(id));
        }
        Ok(table)
    }

    pub(crate) fn define(&self, shape: &Shape) -> Result<ShapeId, ShapeError> {
        let (layout, far) = shape.pack(self.width)?;
        let mut details = self.details.write();
        let id = match self.spare.lock().get_mut(&layout).and_then(Vec::pop) {
            Some(id) => id,
            None if details.len() == ShapeId::COUNT => {
                return Err(ShapeError {
                    name: shape.name.clone(),
                    problem: "a heap has at most 2^24 shapes",
                });
            }
            None => {
                details.push(Details::default());
                ShapeId::new(details.len() as u32 - 1)
            }
        };
        details[id.index()] = Details { name: shape.name.as_str().into(), far_references: far.into() };
        self.entries.grow_to(id.index() + 1);
        let entry = &self.entries[id.index()];
        entry.info.store(layout.info, Ordering::Relaxed);
        entry.mask.store(layout.mask, Ordering::Relaxed);
        entry.prototype.store(Header::new(id).0, Ordering::Relaxed);
        Ok(id)
    }

    /// Dead objects may keep the index for as long as a collector leaves them, so it is used again only for a
    /// shape that sizes and scans them alike.
    pub(crate) fn retire(&self, shape: ShapeId) {
        let layout = self.entries[shape.index()].layout();
        if !layout.has_far_references() {
            self.spare.lock().entry(layout).or_default().push(shape);
        }
    }

    /// The table at its full size, which lets a shape index skip the bounds check.
    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry; ShapeId::COUNT] {
        (*self.entries).try_into().expect("the table has an entry for every index")
    }

    /// The entries that have ever been defined.
    pub(crate) fn defined(&self) -> &[Entry] {
        &self.entries[..self.details.read().len()]
    }

    pub(super) fn name(&self, shape: ShapeId) -> Option<Arc<str>> {
        self.details.read().get(shape.index()).map(|details| details.name.clone())
    }

    pub(super) fn far_references(&self, shape: ShapeId) -> Arc<[u32]> {
        self.details.read()[shape.index()].far_references.clone()
    }
}
