//! Walks the heap and the model side by side from the roots. They must be the same graph with the same data,
//! except for weak links that have been cleared, which [`Model::accept`](crate::model::Model::accept) judges.
//!
//! The walk runs no barrier. One would mark, move or heal all that it came to, and leave nothing for the program's
//! steps to race with. It reads each slot's bits, and asks the collector where their object is.

use gclab_core::{Mutator, Obj, ObjRef, REFERENT_OFFSET, SharedRoot, SlotBits, Strength, with_width};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Machine;
use super::bench::Epoch;
use super::threads::Register;
use crate::model::{Changes, Form, Hold, Id, Link, Root};

/// What a walk has found.
pub(super) struct Sighting {
    pub(super) epoch: Epoch,
    /// By number: where each object is, if the walk came to it.
    pub(super) places: Vec<Option<ObjRef>>,
    pub(super) changes: Changes,
}

pub(super) struct Walk<'m> {
    machine: &'m Machine<'m>,
    mutator: &'m Mutator,
    /// This machine's part of the pending queue.
    pending: Vec<ObjRef>,
    /// Its references that a seal has given up, and that had yet to join the queue.
    sealed: Vec<ObjRef>,
    occupants: FxHashMap<ObjRef, Id>,
    unscanned: Vec<(Id, ObjRef)>,
    sighting: Sighting,
}

impl<'m> Walk<'m> {
    pub(super) fn run(machine: &'m Machine<'m>, mutator: &'m Mutator) -> Result<Sighting, String> {
        let (bench, model) = (machine.bench, &machine.model);
        let is_mine = |&reference: &Obj<'_>| {
            bench.is_solitary() || mutator.read_at::<u32>(reference, Form::STAMP_OFFSET) == machine.number
        };
        let mine = |references: Vec<Obj<'_>>| references.into_iter().filter(is_mine).map(Obj::raw).collect();
        // A background thread moves references from the sealed ones to the queue, and then ends its cycle. In this
        // order none is missed, and none seems to outlast its cycle.
        let (epoch, cycles) = (bench.epoch(), bench.runtime.cycles());
        let sealed = mine(mutator.nearly_pending());
        let pending = mine(mutator.pending());

        let mut walk = Self {
            machine,
            mutator,
            pending,
            sealed,
            occupants: FxHashMap::with_capacity_and_hasher(model.objects.len(), FxBuildHasher),
            unscanned: Vec::new(),
            sighting: Sighting {
                epoch,
                places: vec![None; model.objects.len()],
                changes: Changes::default(),
            },
        };
        for (root, id) in model.roots() {
            walk.follow_root(root, id)?;
            walk.scan()?;
        }
        walk.follow_new_references(cycles.finished < cycles.started)?;
        Ok(walk.sighting)
    }

    fn follow_root(&mut self, root: Root, id: Id) -> Result<(), String> {
        let (machine, model, turn) = (self.machine, &self.machine.model, self.machine.threads.turn);
        let weakly =
            |root: SharedRoot<'_>| if self.mutator.is_dead(root) { SlotBits::default() } else { root.bits() };
        // The second part says whether the running thread may use the slot as it is, with no barrier.
        let (bits, is_in_hand) = match root {
            Root::Register(register) => {
                let owner = machine.registers[register].as_ref().and_then(Register::owner);
                (machine.register_bits(register), owner == Some(turn))
            }
            Root::Operand(index) => (machine.operands[index].bits(), true),
            Root::Pin(index) => (machine.pins[index].handle().bits(), model.pins[index].thread == turn),
            Root::Frame(thread, depth) => {
                let is_newest = thread == turn && depth + 1 == model.frames[thread].len();
                (machine.threads.stacks[thread].frames[depth].bits(), is_newest)
            }
            Root::Lock(index) => (weakly(machine.locked[index].root()), false),
            Root::WeakHandle(index) => (
                machine.weak_handles[index].as_ref().map_or(SlotBits::default(), |weak| weakly(weak.root())),
                false,
            ),
            Root::Class(class) => (weakly(self.mutator.anchor_root(model.classes[class].shape)), false),
            Root::Pending(index) => {
                return self.follow(Link::Root(root), Some(id), self.pending.get(index).copied());
            }
            // Only its stamp says where such a reference is.
            Root::Sealed(_) => return Ok(()),
        };
        let found = machine.resolve(bits);
        if let (Root::Pin(index), Some(found)) = (root, found) {
            machine.check_unmoved(id, model.pins[index].place, found)?;
        }
        if is_in_hand {
            machine.check_current(Link::Root(root), id, bits.object())?;
        }
        self.follow(Link::Root(root), Some(id), found)
    }

    /// Follows the references that the model does not have in its queue: those that have joined it, and the sealed.
    fn follow_new_references(&mut self, is_in_cycle: bool) -> Result<(), String> {
        let model = &self.machine.model;
        let mut awaited = model.sealed.clone();
        let mut take_awaited = |id| awaited.extract_if(.., |&mut other| other == id).count() != 0;
        for index in model.pending.len()..self.pending.len() {
            let id = self.follow_stamped(Root::Pending(index), self.pending[index])?;
            self.sighting.changes.arrived.push(id);
            if !take_awaited(id) {
                self.sighting.changes.enqueued.push(id);
            }
        }
        for index in 0..self.sealed.len() {
            let id = self.follow_stamped(Root::Sealed(index), self.sealed[index])?;
            if !is_in_cycle {
                return Err(model.blame(id, "was sealed, but its cycle has ended without making it pending"));
            }
            // A reference that was discovered twice is listed twice, and is still listed once it is pending.
            let enqueued = &mut self.sighting.changes.enqueued;
            if !take_awaited(id) && !model[id].enqueued && !enqueued.contains(&id) {
                enqueued.push(id);
            }
        }
        awaited.first().map_or(Ok(()), |&id| Err(model.blame(id, "was sealed, but will not become pending")))
    }

    /// A collector may enqueue a reference that the program had dropped, so its stamp must say which it is.
    fn follow_stamped(&mut self, root: Root, reference: ObjRef) -> Result<Id, String> {
        let id =
            Id(self.mutator.read_at(self.mutator.adopt(reference), Form::STAMP_OFFSET + size_of::<u32>()));
        if self.machine.model.objects.get(id.0 as usize).is_none_or(|object| object.strength().is_none()) {
            return Err(format!("{reference:?} has been made pending, but is no reference object"));
        }
        self.follow(Link::Root(root), Some(id), Some(reference))?;
        self.scan()?;
        Ok(id)
    }

    /// The heap has `found` in `link`, where the model has `expected`.
    fn follow(&mut self, link: Link, expected: Option<Id>, found: Option<ObjRef>) -> Result<(), String> {
        let model = &self.machine.model;
        let id = match (expected, found, link) {
            (None, None, _) => return Ok(()),
            (Some(id), None, _) if model.hold(link) != Hold::Strong => {
                self.sighting.changes.cleared.push((link, id));
                return Ok(());
            }
            (Some(id), ..) => id,
            (None, Some(found), Link::Field(holder, _) | Link::Referent(holder)) => {
                return Err(model.blame(holder, &format!("is damaged: {link} is {found:?}, not null")));
            }
            (None, Some(_), _) => unreachable!("only roots that hold something are followed"),
        };
        let place = &mut self.sighting.places[id.0 as usize];
        if place.is_some() && *place == found {
            return Ok(());
        }
        let at = self.machine.recognize(link, id, found)?;
        if let Some(other) = place.replace(at) {
            return Err(model.blame(id, &format!("is in two places: {link} is {at:?}, not {other:?}")));
        }
        if let Some(other) = self.occupants.insert(at, id) {
            return Err(model.blame(id, &format!("is lost: {link} is {at:?}, which is {other}")));
        }
        self.unscanned.push((id, at));
        Ok(())
    }

    fn scan(&mut self) -> Result<(), String> {
        let machine = self.machine;
        while let Some((id, object)) = self.unscanned.pop() {
            let (expected, heap) = (&machine.model[id], self.mutator.heap());
            machine.compare_data(id, object)?;
            if expected.marked {
                machine.compare_mark(self.mutator, id, self.mutator.adopt(object))?;
            }
            let first = object.address() + expected.plan.references_at;
            with_width!(heap => {
                for (index, &field) in expected.fields.iter().enumerate() {
                    let bits = heap.load_bits(first + index * machine.width);
                    if field.is_some() || bits.object().is_some() {
                        self.follow(Link::Field(id, index), field, machine.resolve(bits))?;
                    }
                }
            });
            if expected.strength().is_some() {
                self.follow(Link::Referent(id), expected.referent, self.referent(id, object)?)?;
            }
        }
        Ok(())
    }

    /// A reference's referent, which counts as null once the reference is sealed.
    ///
    /// [`Mutator::refers_to`] alone would not do. Until finalizers have revived what they will, it calls cleared the
    /// references that only their objects hold. No program can ask about those yet, and they may well stay.
    fn referent(&self, id: Id, reference: ObjRef) -> Result<Option<ObjRef>, String> {
        let (model, mutator) = (&self.machine.model, self.mutator);
        if model[id].strength() == Some(Strength::Final) || !self.sealed.contains(&reference) {
            return Ok(self.machine.resolve(mutator.heap().load_bits(reference.address() + REFERENT_OFFSET)));
        }
        if mutator.refers_to(mutator.adopt(reference), None) {
            Ok(None)
        } else {
            Err(model.blame(id, "is sealed, but does not read as cleared"))
        }
    }
}
