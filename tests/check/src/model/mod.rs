//! What the heap should hold, as plain Rust data. Nothing here is ever freed or moved.

mod form;
mod reach;
mod weak_rules;

use std::fmt;
use std::ops::{Index, IndexMut};

pub(crate) use form::{Form, Plan};
use gclab_core::{ObjRef, ShapeId, Strength};
pub(crate) use reach::{Hold, Link, Root};
pub(crate) use weak_rules::Changes;

use crate::program::{Place, REGISTERS, THREADS, WEAK_HANDLES};

/// An object's number, in the order of allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Id(pub(crate) u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// A reference that may be null, for printing.
pub(crate) fn shown(value: Option<Id>) -> String {
    value.map_or("null".into(), |id| id.to_string())
}

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) form: Form,
    pub(crate) shape: ShapeId,
    pub(crate) plan: Plan,
    /// Where it was last seen in the heap.
    pub(crate) place: ObjRef,
    /// The number of elements, or 0.
    pub(crate) length: usize,
    pub(crate) fields: Vec<Option<Id>>,
    pub(crate) data: Vec<u8>,
    pub(crate) referent: Option<Id>,
    /// Whether this reference has been made pending, or sealed.
    pub(crate) enqueued: bool,
    /// The index of its class, if that can be unloaded.
    pub(crate) class: Option<usize>,
    pub(crate) hash: Option<u32>,
    /// Whether it has ever been locked or hashed.
    pub(crate) marked: bool,
}

impl Object {
    pub(crate) fn strength(&self) -> Option<Strength> {
        if let Form::Reference(strength) = self.form { Some(strength) } else { None }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.form)?;
        if self.form.is_array() { write!(f, "[{}]", self.length) } else { Ok(()) }
    }
}

/// An unloadable shape, and its anchor until that is collected.
pub(crate) struct Class {
    pub(crate) shape: ShapeId,
    pub(crate) anchor: Option<Id>,
}

/// One acquisition of a lock.
pub(crate) struct Lock {
    pub(crate) thread: usize,
    pub(crate) object: Id,
}

/// One pin of an object.
pub(crate) struct Pin {
    pub(crate) thread: usize,
    pub(crate) object: Id,
    /// Where the object must stay.
    pub(crate) place: ObjRef,
}

/// The way to an object: a register, then the index of each field to follow.
pub(crate) struct Route {
    pub(crate) register: usize,
    pub(crate) fields: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) objects: Vec<Object>,
    pub(crate) registers: [Option<Id>; REGISTERS],
    /// What the present step is working on.
    pub(crate) operands: Vec<Id>,
    pub(crate) locks: Vec<Lock>,
    pub(crate) pins: Vec<Pin>,
    /// What each frame of each thread holds, oldest first.
    pub(crate) frames: [Vec<Option<Id>>; THREADS],
    pub(crate) pending: Vec<Id>,
    /// The references that count as pending since a seal, and that have yet to join the queue.
    pub(crate) sealed: Vec<Id>,
    pub(crate) weak_handles: [Option<Id>; WEAK_HANDLES],
    pub(crate) classes: Vec<Class>,
}

/// The numbers below `count`, starting from `first` and wrapping round.
pub(crate) fn circling(first: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |offset| (first + offset) % count)
}

impl Model {
    /// The last suitable object along `place`, or else along the same route from the next register.
    pub(crate) fn find(&self, place: Place, suitable: impl Fn(&Object) -> bool) -> Option<Route> {
        circling(place.register, REGISTERS).find_map(|register| {
            let mut object = &self[self.registers[register]?];
            let (mut fields, mut found) = (Vec::new(), suitable(object).then_some(0));
            for turn in 0..u32::from(place.depth) {
                let mut choices = circling(place.route.rotate_right(turn).into(), object.fields.len());
                let Some((index, next)) = choices.find_map(|index| Some((index, object.fields[index]?)))
                else {
                    break;
                };
                fields.push(index);
                object = &self[next];
                found = suitable(object).then_some(fields.len()).or(found);
            }
            fields.truncate(found?);
            Some(Route { register, fields })
        })
    }
}

impl Index<Id> for Model {
    type Output = Object;

    fn index(&self, id: Id) -> &Object {
        &self.objects[id.0 as usize]
    }
}

impl IndexMut<Id> for Model {
    fn index_mut(&mut self, id: Id) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }
}
