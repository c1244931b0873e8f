//! Walks the heap and the model side by side from the roots. They must be the same graph with the same data,
//! except for weak links that have been cleared, which [`Model::accept`](crate::model::Model::accept) judges.
//!
//! The walk uses no keep-alive barrier, so it does not change what a concurrent marker finds.

use std::sync::atomic::Ordering;

use gclab_core::{Obj, ObjRef, POISON, REFERENT_OFFSET, WORD};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Machine;
use crate::model::{Changes, Form, Hold, Id, Link, Root};

struct Walk<'m> {
    machine: &'m Machine<'m>,
    /// By number: where each object has been found.
    places: Vec<Option<Obj<'m>>>,
    occupants: FxHashMap<ObjRef, Id>,
    unscanned: Vec<(Id, Obj<'m>)>,
    changes: Changes,
}

impl<'m> Walk<'m> {
    /// The heap has `found` in `link`, where the model has `expected`.
    fn follow(&mut self, link: Link, expected: Option<Id>, found: Option<Obj<'m>>) -> Result<(), String> {
        let model = &self.machine.model;
        let id = match (expected, found, link) {
            (None, None, _) => return Ok(()),
            (Some(id), None, _) if model.hold(link) != Hold::Strong => {
                self.changes.cleared.push((link, id));
                return Ok(());
            }
            (Some(id), ..) => id,
            (None, Some(found), Link::Field(holder, _) | Link::Referent(holder)) => {
                return Err(
                    model.blame(holder, &format!("is damaged: {link} is {:?}, not null", found.raw()))
                );
            }
            (None, Some(_), _) => unreachable!("only roots that hold something are followed"),
        };
        let place = &mut self.places[id.0 as usize];
        if place.is_some() && *place == found {
            return Ok(());
        }
        let object = self.machine.recognize(link, id, found)?;
        let at = object.raw();
        if let Some(other) = place.replace(object) {
            return Err(
                model.blame(id, &format!("is in two places: {link} is {at:?}, not {:?}", other.raw()))
            );
        }
        if let Some(other) = self.occupants.insert(at, id) {
            return Err(model.blame(id, &format!("is lost: {link} is {at:?}, which is {other}")));
        }
        self.unscanned.push((id, object));
        Ok(())
    }

    fn scan(&mut self) -> Result<(), String> {
        let (machine, mut data) = (self.machine, Vec::new());
        let (model, mutator) = (&machine.model, &*machine.threads);
        while let Some((id, object)) = self.unscanned.pop() {
            let expected = &model[id];
            data.resize(expected.data.len(), 0);
            mutator.heap().memory().read_bytes(object.raw().address() + expected.plan.data_at, &mut data);
            if data != expected.data {
                let at = data.iter().zip(&expected.data).take_while(|(found, right)| found == right).count();
                let (found, right) = (data[at], expected.data[at]);
                return Err(model
                    .blame(id, &format!("is damaged: byte {at} of its data is {found:#x}, not {right:#x}")));
            }
            if expected.marked {
                machine.compare_mark(id, object)?;
            }
            for (index, &field) in expected.fields.iter().enumerate() {
                let found = mutator.load_at(object, expected.plan.references_at + index * machine.width);
                if field.is_some() || found.is_some() {
                    self.follow(Link::Field(id, index), field, found)?;
                }
            }
            if expected.strength().is_some() {
                self.follow(Link::Referent(id), expected.referent, mutator.load_at(object, REFERENT_OFFSET))?;
            }
        }
        Ok(())
    }

    fn run(mut self) -> Result<Changes, String> {
        let (machine, model) = (self.machine, &self.machine.model);
        let pending = machine.pending();
        for (root, id) in model.roots() {
            let found = if let Root::Pending(index) = root {
                pending.get(index).copied()
            } else {
                machine.root(root)
            };
            self.follow(Link::Root(root), Some(id), found)?;
            self.scan()?;
        }
        // A collector may enqueue a reference that the program had dropped, so its stamp must say which it is.
        for (index, &reference) in pending.iter().enumerate().skip(model.pending.len()) {
            let id = Id(machine.threads.read_at(reference, Form::STAMP_OFFSET + size_of::<u32>()));
            if model.objects.get(id.0 as usize).is_none_or(|object| object.strength().is_none()) {
                return Err(format!(
                    "{:?} has been made pending, but is no reference object",
                    reference.raw()
                ));
            }
            self.changes.enqueued.push(id);
            self.follow(Link::Root(Root::Pending(index)), Some(id), Some(reference))?;
            self.scan()?;
        }
        Ok(self.changes)
    }
}

impl Machine<'_> {
    /// Compares the whole heap with the model.
    pub(crate) fn compare(&mut self) -> Result<(), String> {
        self.collections_seen = self.bench.collections.load(Ordering::Relaxed);
        let objects = self.model.objects.len();
        let (places, occupants) =
            (vec![None; objects], FxHashMap::with_capacity_and_hasher(objects, FxBuildHasher));
        let changes =
            Walk { machine: self, places, occupants, unscanned: Vec::new(), changes: Changes::default() }
                .run()?;
        self.model.accept(&changes)?;
        for &reference in &changes.enqueued {
            let strength = self.model[reference].strength().expect("the walk checked it");
            self.reached.add(&format!("{strength:?} references enqueued").to_lowercase(), 1);
        }
        for (link, _) in changes.cleared {
            match link {
                Link::Root(Root::Class(_)) => self.reached.add("classes unloaded", 1),
                Link::Root(_) => self.reached.add("weak handles cleared", 1),
                _ => {}
            }
        }
        Ok(())
    }

    /// This machine's part of the pending queue.
    pub(super) fn pending(&self) -> Vec<Obj<'_>> {
        let is_mine =
            |&reference: &Obj<'_>| self.threads.read_at::<u32>(reference, Form::STAMP_OFFSET) == self.number;
        self.threads
            .pending()
            .into_iter()
            .filter(|reference| self.bench.is_solitary() || is_mine(reference))
            .collect()
    }

    /// Checks that what was `found` in `link` has the header and length of `id`, so that it is safe to read.
    pub(super) fn recognize<'m>(
        &self,
        link: Link,
        id: Id,
        found: Option<Obj<'m>>,
    ) -> Result<Obj<'m>, String> {
        let lost = |how: &str| self.model.blame(id, &format!("is lost: {link} is {how}"));
        let object = found.ok_or_else(|| lost("null"))?;
        let (at, heap, expected) = (object.raw(), self.threads.heap(), &self.model[id]);
        let starts = heap.span().start.word()..=(heap.span().end - expected.plan.bytes).word();
        let problem = if !starts.contains(&at.word()) {
            "outside the heap".into()
        } else if heap.header(at).0 == u64::from_ne_bytes([POISON; WORD]) {
            "which has been freed".into()
        } else if heap.header(at).shape() != expected.shape {
            format!(
                "which holds {}",
                heap.shape_name(heap.header(at).shape())
                    .filter(|name| !name.is_empty())
                    .as_deref()
                    .unwrap_or("no object")
            )
        } else if heap.header(at).is_forwarded() || heap.header(at).is_pinned() {
            "which is still forwarded or pinned".into()
        } else if expected.form.is_array() && heap.length(at) != expected.length {
            format!("which has {} elements", heap.length(at))
        } else {
            return Ok(object);
        };
        Err(lost(&format!("{at:?}, {problem}")))
    }
}
