//! Reading what is held weakly: referents, weak handles and anchors. Each read makes its object strongly
//! reachable again, which a concurrent marker must hear of.

use super::{Mutator, Obj};
use crate::{Address, ObjRef, REFERENT_OFFSET, ShapeId, Strength, Weak};

impl Mutator {
    #[inline]
    fn revive(&self, object: ObjRef) -> Obj<'_> {
        if self.is_marking() {
            self.barrier(|barrier| barrier.keep_alive(self.heap, object));
        }
        self.adopt(object)
    }

    #[inline]
    fn referent_slot(&self, reference: Obj<'_>) -> Address {
        assert!(self.heap.layout_of(reference.0).is_reference(), "the object is not a reference object");
        self.heap.referent_slot(reference.0)
    }

    /// Records that a soft reference is in use.
    #[inline]
    fn touch(&self, reference: Obj<'_>) {
        let layout = self.heap.layout_of(reference.0);
        if layout.strength() == Some(Strength::Soft) {
            self.write_at(reference, layout.state_offset(), self.runtime.soft_clock());
        }
    }

    /// Gives a new reference object its referent.
    pub fn set_referent(&self, reference: Obj<'_>, referent: Obj<'_>) {
        assert!(self.refers_to(reference, None), "the reference already has a referent");
        self.store_at(reference, REFERENT_OFFSET, Some(referent));
        self.touch(reference);
    }

    /// A reference object's referent, whatever its strength.
    #[inline]
    pub fn referent(&self, reference: Obj<'_>) -> Option<Obj<'_>> {
        let referent = self.load_slot(self.referent_slot(reference))?;
        self.touch(reference);
        Some(self.revive(referent))
    }

    /// Tests a referent without keeping it alive.
    pub fn refers_to(&self, reference: Obj<'_>, object: Option<Obj<'_>>) -> bool {
        self.load_slot(self.referent_slot(reference)) == object.map(Obj::raw)
    }

    /// Clears a referent without keeping it alive, and without making the reference pending.
    pub fn clear_referent(&self, reference: Obj<'_>) {
        self.heap.store(self.referent_slot(reference), None);
    }

    /// Takes the oldest of the references that collections have cleared or, if final, found due.
    pub fn take_pending(&self) -> Option<Obj<'_>> {
        self.shared().pending.pop().map(|reference| self.adopt(reference))
    }

    /// The pending references, oldest first, without taking them.
    pub fn pending(&self) -> Vec<Obj<'_>> {
        let mut references = Vec::new();
        self.shared().pending.for_each(|slot| references.extend(slot.get().map(|object| self.adopt(object))));
        references
    }

    /// Whether [`take_pending`](Self::take_pending) has anything to give.
    pub fn has_pending(&self) -> bool {
        !self.shared().pending.is_empty()
    }

    /// Waits until a reference is pending.
    pub fn wait_for_pending(&mut self) {
        let runtime = self.runtime.clone();
        self.blocking(|| runtime.shared.pending.wait());
    }

    /// A handle that does not keep its object alive.
    pub fn weak(&self, object: Obj<'_>) -> Weak {
        Weak::new(self, object.0)
    }

    /// The object of a weak handle, unless it has been collected.
    #[inline]
    pub fn upgrade(&self, weak: &Weak) -> Option<Obj<'_>> {
        assert!(weak.belongs_to(self), "the handle belongs to another heap");
        weak.slot().get().map(|object| self.revive(object))
    }

    /// Ties an object, such as a class's mirror, to a shape. The tie is a strong root unless the shape is
    /// [unloadable](crate::Shape::unloadable).
    pub fn set_anchor(&self, shape: ShapeId, anchor: Obj<'_>) {
        self.heap.entry(shape).anchor.set(Some(anchor.0));
    }

    /// The object tied to a shape, unless there is none or it has been collected.
    #[inline]
    pub fn anchor(&self, shape: ShapeId) -> Option<Obj<'_>> {
        self.heap.anchor(shape).map(|anchor| self.revive(anchor))
    }
}
