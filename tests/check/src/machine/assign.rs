//! Getting a reference from somewhere, and putting it somewhere else.

use gclab_core::{Mutator, Obj, Strength};

use super::{Machine, Operand, Outcome, Stop, wrapped};
use crate::model::{Class, Form, Id, Link, Object, Root, circling, shown};
use crate::program::{Field, Place, Rooting, Source, Target, WEAK_HANDLES};

/// The form of the instances of unloadable classes.
const INSTANCE: Form = Form::record(1, 1);

impl Machine<'_> {
    pub(super) fn assign(&mut self, source: &Source, target: Target) -> Outcome {
        let value = self.evaluate(source)?;
        let id = value.map(|value| self.id(value));
        match target {
            Target::Register(register, rooting) => {
                let how = match rooting {
                    Rooting::Local => "",
                    Rooting::Global => " (global)",
                    Rooting::Frame => " (in a frame)",
                };
                self.say(|| format!("r{register} = {}{how}", shown(id)));
                self.set_register(register, value, rooting);
            }
            Target::Field(field) => {
                let (holder, index) = self.field(field)?;
                self.say(|| format!("{}[{index}] = {}", self.id(holder), shown(id)));
                self.store(holder, index, value);
            }
            Target::Swap { field, succeeds } => self.swap(field, succeeds, value)?,
            Target::WeakHandle(handle) => {
                self.say(|| format!("weak{handle} = {}", shown(id)));
                self.weak_handles[handle] = value.map(|value| self.threads.weak(self.get(value)));
                self.model.weak_handles[handle] = id;
            }
            Target::Class => {
                let anchor = self.get(value.ok_or(Stop::Idle)?);
                self.say(|| format!("class{} = {}", self.model.classes.len(), shown(id)));
                let shape = self.bench.runtime.define(&INSTANCE.shape(self.width).unloadable());
                let shape = shape.expect("every form is well made");
                self.threads.set_anchor(shape, anchor);
                self.model.classes.push(Class { shape, anchor: id });
            }
            Target::Frame => {
                self.say(|| format!("push a frame with {}", shown(id)));
                self.push_frame(value)?;
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, source: &Source) -> Outcome<Option<Operand>> {
        Ok(Some(match *source {
            Source::Null => return Ok(None),
            Source::New(kind) => self.new_object(kind)?,
            Source::Structure(outline, bulk) => self.build(outline, bulk)?,
            Source::Object(place) => self.find(place, |_| true)?,
            Source::Take(field) => self.take(field)?,
            Source::Clone(place) => self.duplicate(place)?,
            Source::Reference(strength, ref referent) => {
                self.new_reference(Strength::ALL[strength], referent)?
            }
            Source::Referent(place) => {
                // As in Java, a phantom reference gives nothing, and a final one only to its finalizer.
                // One that a seal has cleared must give null, although its field may not be null yet.
                let readable = |object: &Object| match object.strength() {
                    Some(Strength::Soft | Strength::Weak) => object.referent.is_some() || object.enqueued,
                    _ => object.referent.is_some() && object.enqueued,
                };
                let reference = self.find(place, readable)?;
                let (link, id) = (Link::Referent(self.id(reference)), self.object(reference).referent);
                self.read(link, id, |this, mutator| mutator.referent(this.get(reference)))?
            }
            Source::Pending => self.take_pending()?,
            Source::WeakHandle(first) => {
                let handle =
                    circling(first, WEAK_HANDLES).find(|&index| self.model.weak_handles[index].is_some());
                let handle = handle.ok_or(Stop::Idle)?;
                let (link, id) = (Link::Root(Root::WeakHandle(handle)), self.model.weak_handles[handle]);
                self.read(link, id, |this, mutator| mutator.upgrade(this.weak_handles[handle].as_ref()?))?
            }
            Source::Return(frames) => return self.pop_frames(frames),
            Source::Anchor(first) => self.look_up_class(first)?.1,
            Source::Instance(first) => {
                let (class, _) = self.look_up_class(first)?;
                self.announce(INSTANCE, 0);
                self.say(|| format!("it is of class{class}"));
                self.allocate(INSTANCE, 0, Some(class))?
            }
        }))
    }

    /// Holds the object that `load` gives, which the model has as `id` in `link`.
    fn read(
        &mut self,
        link: Link,
        id: Option<Id>,
        load: impl for<'m> FnOnce(&'m Self, &'m Mutator) -> Option<Obj<'m>>,
    ) -> Outcome<Operand> {
        let Some(id) = id else {
            self.say(|| format!("read null from {link}"));
            let resurrected =
                |object: Obj<'_>| format!("{link} should be empty, but gives {:?}", object.raw());
            return Err(load(self, &self.threads).map_or(Stop::Idle, |object| resurrected(object).into()));
        };
        self.say(|| format!("read {id} from {link}"));
        let object = self.receive(link, id, load(self, &self.threads))?;
        Ok(self.hold(self.threads.local(object), id))
    }

    fn take_pending(&mut self) -> Outcome<Operand> {
        if !self.model.sealed.is_empty() {
            // Sealed references join the queue in steps, in an order that only a comparison can tell.
            self.compare()?;
            if self.model.pending.is_empty() {
                return Err(Stop::Idle);
            }
        }
        let (link, id) = (Link::Root(Root::Pending(0)), self.model.pending.first().copied());
        // In a shared heap, another machine's reference may be first.
        let taken = self.bench.take_pending(&self.threads, self.number).ok_or(Stop::Idle)?.raw();
        let operand = self.read(link, id, |_, mutator| Some(mutator.adopt(taken)))?;
        self.model.pending.remove(0);
        Ok(operand)
    }

    fn look_up_class(&mut self, first: usize) -> Outcome<(usize, Operand)> {
        let classes = &self.model.classes;
        let class = circling(first, classes.len())
            .find(|&class| classes[class].anchor.is_some())
            .ok_or(Stop::Idle)?;
        let Class { shape, anchor } = classes[class];
        Ok((class, self.read(Link::Root(Root::Class(class)), anchor, |_, mutator| mutator.anchor(shape))?))
    }

    fn new_reference(&mut self, strength: Strength, referent: &Source) -> Outcome<Operand> {
        let referent = self.evaluate(referent)?.ok_or(Stop::Idle)?;
        self.announce(Form::Reference(strength), 0);
        let reference = self.allocate(Form::Reference(strength), 0, None)?;
        let (id, target) = (self.id(reference), self.id(referent));
        self.say(|| format!("{id}.referent = {target}"));
        self.threads.set_referent(self.get(reference), self.get(referent));
        self.model[id].referent = Some(target);
        Ok(reference)
    }

    pub(super) fn clear_referent(&mut self, place: Place) -> Outcome {
        // A due final reference is strong, so Java clears it with an ordinary store.
        let reference = self.find(place, |object| object.referent.is_some() && !object.enqueued)?;
        let id = self.id(reference);
        self.say(|| format!("clear {id}.referent"));
        self.threads.clear_referent(self.get(reference));
        self.model[id].referent = None;
        Ok(())
    }

    pub(super) fn field(&mut self, field: Field) -> Outcome<(Operand, usize)> {
        let holder = self.find(field.holder, |object| !object.fields.is_empty())?;
        Ok((holder, wrapped(field.index, self.object(holder).fields.len())))
    }

    pub(super) fn load(&mut self, holder: Operand, index: usize) -> Outcome<Option<Operand>> {
        let loaded = self.load_field(self.id(holder), self.get(holder), index)?;
        let loaded = loaded.map(|(id, object)| (self.threads.local(object), id));
        Ok(loaded.map(|(local, id)| self.hold(local, id)))
    }

    fn take(&mut self, field: Field) -> Outcome<Operand> {
        let holder = self.find(field.holder, |object| object.fields.iter().any(Option::is_some))?;
        let fields = &self.object(holder).fields;
        let index =
            circling(wrapped(field.index, fields.len()), fields.len()).find(|&index| fields[index].is_some());
        let index = index.expect("the holder was chosen for having a child");
        let value = self.load(holder, index)?.ok_or(Stop::Idle)?;
        self.say(|| format!("take {} out of {}[{index}]", self.id(value), self.id(holder)));
        self.store(holder, index, None);
        Ok(value)
    }

    fn swap(&mut self, field: Field, succeeds: bool, value: Option<Operand>) -> Outcome {
        let (holder, index) = self.field(field)?;
        let held = self.load(holder, index)?;
        let expected = if succeeds { held } else { held.xor(Some(holder)) };
        let [held_id, expected_id, value_id] = [held, expected, value].map(|operand| Some(self.id(operand?)));
        let id = self.id(holder);
        self.say(|| format!("swap {id}[{index}] from {} to {}", shown(expected_id), shown(value_id)));
        let [held, expected, value] = [held, expected, value].map(|operand| Some(self.get(operand?)));
        if self.threads.compare_exchange_at(self.get(holder), self.offset(id, index), expected, value) != held
        {
            return Err(self
                .model
                .blame(id, &format!("gave the wrong value to a swap of field {index}"))
                .into());
        }
        self.model[id].fields[index] = if succeeds { value_id } else { held_id };
        Ok(())
    }
}
