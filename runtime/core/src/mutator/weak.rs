//! Reading what is held weakly: referents, weak handles and anchors. Each read makes its object strongly
//! reachable again, unless reference processing has given it up.

use super::{Mutator, Obj};
use crate::{Address, REFERENT_OFFSET, ShapeId, SharedRoot, Slot, Strength, Weak};

impl Mutator {
    #[inline]
    fn referent_slot(&self, reference: Obj<'_>) -> (Address, Strength) {
        let strength = self.heap.layout_of(reference.0).strength();
        (self.heap.referent_slot(reference.0), strength.expect("the object is not a reference object"))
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
        let (slot, strength) = self.referent_slot(reference);
        let referent = self.access().load_weak(Slot::Field(slot), strength)?;
        self.touch(reference);
        Some(self.adopt(referent))
    }

    /// Tests a referent without keeping it alive.
    pub fn refers_to(&self, reference: Obj<'_>, object: Option<Obj<'_>>) -> bool {
        let (slot, strength) = self.referent_slot(reference);
        self.access().peek_weak(Slot::Field(slot), strength) == object.map(Obj::raw)
    }

    /// Clears a referent without keeping it alive, and without making the reference pending.
    pub fn clear_referent(&self, reference: Obj<'_>) {
        let (slot, strength) = self.referent_slot(reference);
        self.access().clear_referent(reference.0, slot, strength);
    }

    /// Takes the oldest of the references that collections have cleared or, if final, found due.
    pub fn take_pending(&self) -> Option<Obj<'_>> {
        self.shared().references.pending.pop(self.access()).map(|reference| self.adopt(reference))
    }

    /// Where the pending references are, oldest first, for a checker. This has no effect, so a collector that moves
    /// objects concurrently may have yet to move them.
    pub fn pending(&self) -> Vec<Obj<'_>> {
        let mut references = Vec::new();
        self.shared().references.pending.for_each(|slot| {
            references.extend(self.access().resolve(Slot::Root(slot)).map(|object| self.adopt(object)));
        });
        references
    }

    /// Whether [`take_pending`](Self::take_pending) has anything to give.
    pub fn has_pending(&self) -> bool {
        !self.shared().references.pending.is_empty()
    }

    /// Waits until a reference is pending.
    pub fn wait_for_pending(&mut self) {
        let runtime = self.runtime.clone();
        self.blocking(|| runtime.shared.references.pending.wait());
    }

    /// A handle that does not keep its object alive.
    pub fn weak(&self, object: Obj<'_>) -> Weak {
        Weak::new(self, object.0)
    }

    /// The object of a weak handle, unless it has been collected.
    #[inline]
    pub fn upgrade(&self, weak: &Weak) -> Option<Obj<'_>> {
        let object = self.access().load_weak(Slot::Root(weak.slot_for(self)), Strength::Phantom);
        object.map(|object| self.adopt(object))
    }

    /// Whether the object of a weak handle or an anchor has been collected, without keeping it alive. All the
    /// objects that a collection gives up are dead from one safepoint on.
    pub fn is_dead(&self, root: SharedRoot<'_>) -> bool {
        self.access().peek_weak(Slot::Root(root.0), Strength::Phantom).is_none()
    }

    /// Ties an object, such as a class's mirror, to a shape. The tie is a strong root unless the shape is
    /// [unloadable](crate::Shape::unloadable).
    pub fn set_anchor(&self, shape: ShapeId, anchor: Obj<'_>) {
        let root = self.heap.anchor_slot(shape);
        // Looking clears an anchor that has been given up, which the store would otherwise keep alive.
        self.is_dead(SharedRoot(root));
        self.access().store_root(root, Some(anchor.0));
    }

    /// The object tied to a shape, unless there is none or it has been collected.
    #[inline]
    pub fn anchor(&self, shape: ShapeId) -> Option<Obj<'_>> {
        let anchor = self.access().load_weak(Slot::Root(self.heap.anchor_slot(shape)), Strength::Phantom);
        anchor.map(|anchor| self.adopt(anchor))
    }

    /// The root that holds a shape's anchor. These lie [`ANCHOR_STRIDE`](crate::MutatorLayout::ANCHOR_STRIDE)
    /// bytes apart.
    #[inline]
    pub fn anchor_root(&self, shape: ShapeId) -> SharedRoot<'_> {
        SharedRoot(self.heap.anchor_slot(shape))
    }
}
