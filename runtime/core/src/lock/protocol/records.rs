//! A thread's lock records: one for each acquisition that it has not released, oldest first.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::offset_of;

use parking_lot::Mutex;

use super::mark::Mark;
use crate::sync::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use crate::{ObjRef, RootSlot};

/// The displaced mark of an acquisition that changed nothing: a biased or a recursive one.
pub(crate) const NOTHING: u64 = 0;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Record {
    pub(crate) object: RootSlot,
    /// [`NOTHING`], the unlocked mark that a lightweight lock replaced, or the mark of the monitor that was
    /// entered. Of one object's records only the oldest has more than nothing.
    pub(crate) displaced: AtomicU64,
}

impl Record {
    #[inline(always)]
    fn set(&self, object: Option<ObjRef>, displaced: u64) {
        self.object.set(object);
        self.displaced.store(displaced, Relaxed);
    }
}

/// The safepoint protocol orders the accesses.
#[repr(C)]
pub(crate) struct Records {
    /// The newest record in `buffer`. The first is never used and names no object, so there always is one.
    top: AtomicPtr<Record>,
    /// The last record in `buffer`.
    last: AtomicPtr<Record>,
    buffer: Mutex<Vec<Record>>,
}

impl Records {
    pub(crate) const TOP_OFFSET: usize = offset_of!(Self, top);
    pub(crate) const LAST_OFFSET: usize = offset_of!(Self, last);
    const FIRST_CAPACITY: usize = 8;

    pub(crate) fn new() -> Self {
        let records =
            Self { top: AtomicPtr::default(), last: AtomicPtr::default(), buffer: Mutex::default() };
        records.resize(&mut records.buffer.lock(), Self::FIRST_CAPACITY, 0);
        records
    }

    fn resize(&self, buffer: &mut Vec<Record>, capacity: usize, depth: usize) {
        buffer.resize_with(capacity, Record::default);
        self.top.store(buffer.as_ptr().wrapping_add(depth).cast_mut(), Relaxed);
        self.last.store(buffer.as_ptr().wrapping_add(capacity - 1).cast_mut(), Relaxed);
    }

    fn depth(&self, buffer: &[Record]) -> usize {
        (self.top.load(Relaxed).addr() - buffer.as_ptr().addr()) / size_of::<Record>()
    }

    /// Shows the records to their owner or its stopper. Anyone else sees stale values.
    pub(crate) fn with<T>(&self, look: impl FnOnce(&[Record]) -> T) -> T {
        let buffer = self.buffer.lock();
        look(&buffer[1..=self.depth(&buffer)])
    }

    /// Shows the record of a lightweight lock on `object`, if there is one, and the hash that it has displaced or 0.
    pub(crate) fn with_displacing<T>(
        &self,
        object: ObjRef,
        look: impl FnOnce(&Record, u32) -> T,
    ) -> Option<T> {
        self.with(|records| {
            let mut own = records.iter().rev().filter(|record| record.object.get() == Some(object));
            let (record, hash) = own.find_map(|record| match Mark::of(record.displaced.load(Relaxed)) {
                Mark::Unlocked { hash } => Some((record, hash)),
                _ => None,
            })?;
            Some(look(record, hash))
        })
    }

    /// # Safety
    /// No other thread uses a result of this call meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn own(&self) -> OwnRecords<'_> {
        OwnRecords(self, PhantomData)
    }
}

/// The sole right to add and remove records.
#[derive(Clone, Copy)]
pub(crate) struct OwnRecords<'a>(&'a Records, PhantomData<&'a Cell<()>>);

impl OwnRecords<'_> {
    /// Pushes a record for `object` if there is room and `acquire`, which must leave the records alone, gives
    /// a displaced mark.
    #[inline(always)]
    pub(crate) fn push_if(self, object: ObjRef, acquire: impl FnOnce() -> Option<u64>) -> bool {
        let top = self.0.top.load(Relaxed);
        if top == self.0.last.load(Relaxed) {
            return false;
        }
        let Some(displaced) = acquire() else { return false };
        // SAFETY: `top` is not the buffer's last record, and only this thread could resize the buffer.
        unsafe { &*top.add(1) }.set(Some(object), displaced);
        self.0.top.store(top.wrapping_add(1), Relaxed);
        true
    }

    pub(crate) fn push(self, object: ObjRef, displaced: u64) {
        self.make_room();
        self.push_if(object, || Some(displaced));
    }

    /// Makes sure that one more record fits.
    pub(crate) fn make_room(self) {
        if self.0.top.load(Relaxed) == self.0.last.load(Relaxed) {
            let mut buffer = self.0.buffer.lock();
            let capacity = buffer.len();
            self.0.resize(&mut buffer, 2 * capacity, capacity - 1);
        }
    }

    /// The newest record's object.
    #[inline(always)]
    pub(crate) fn newest(self) -> Option<ObjRef> {
        // SAFETY: `top` always points into the buffer, which only this thread could resize.
        unsafe { &*self.0.top.load(Relaxed) }.object.get()
    }

    #[inline]
    pub(crate) fn contains(self, object: ObjRef) -> bool {
        self.newest() == Some(object)
            || self.0.with(|records| records.iter().rev().any(|record| record.object.get() == Some(object)))
    }

    /// Removes the newest record of `object`, and returns its displaced mark.
    #[inline(always)]
    pub(crate) fn remove(self, object: ObjRef) -> Option<u64> {
        let top = self.0.top.load(Relaxed);
        // SAFETY: as in `newest`.
        let record = unsafe { &*top };
        if record.object.get() != Some(object) {
            return self.remove_buried(object);
        }
        // A record that names an object is not the buffer's first.
        self.0.top.store(top.wrapping_sub(1), Relaxed);
        Some(record.displaced.load(Relaxed))
    }

    #[cold]
    #[inline(never)]
    fn remove_buried(self, object: ObjRef) -> Option<u64> {
        let mut buffer = self.0.buffer.lock();
        let (depth, capacity) = (self.0.depth(&buffer), buffer.len());
        let index = buffer[..=depth].iter().rposition(|record| record.object.get() == Some(object))?;
        let displaced = buffer[index].displaced.load(Relaxed);
        buffer[index..=depth].rotate_left(1);
        self.0.resize(&mut buffer, capacity, depth - 1);
        Some(displaced)
    }
}
