//! Making objects, one at a time and in bulk.

use gclab_core::{Local, Mutator, OutOfMemory, ShapeId, WORD};

use super::{Machine, Operand, Outcome, Stop};
use crate::model::{Form, Id, Object};
use crate::program::{Bulk, Kind, Length, Outline, Place, Share};

/// A bulk step makes about this many objects for each 256 KB of heap, and larger ones to fill more.
const NODES: usize = 128;
const MOST_NODES: usize = 2048;
/// Longer data repeats after this many bytes, which is quick to make. It is prime, so that a misplaced piece shows.
const DATA_PERIOD: usize = 4099;
/// How many allocations of a bulk step come between two concurrent steps.
const PACE_INTERVAL: usize = 8;

impl Machine<'_> {
    fn bytes(&self, Share(share): Share) -> usize {
        self.bench.portion() * share / 1024
    }

    pub(super) fn next_id(&self) -> Id {
        Id(self.model.objects.len() as u32)
    }

    /// Takes an allocation's result, once any collection that it caused has been checked.
    fn allocated(&mut self, result: Result<Local, OutOfMemory>, bytes: usize) -> Outcome<Local> {
        self.catch_up()?;
        result.map_err(|error| {
            self.say(|| "out of memory".into());
            self.check_exhaustion(error, bytes);
            Stop::Idle
        })
    }

    fn allocate_in_heap(&mut self, form: Form, shape: ShapeId, length: usize) -> Outcome<Local> {
        (self.heartbeat)();
        let result = if form.is_array() {
            self.threads.allocate_array(shape, length)
        } else {
            self.threads.allocate(shape)
        };
        self.allocated(result, form.plan(length, self.width).bytes)
    }

    fn add(&mut self, local: Local, object: Object) -> Operand {
        let id = self.next_id();
        if object.plan.bytes > Mutator::PIECE {
            self.reached.add("arrays allocated in pieces", 1);
        }
        self.model.objects.push(object);
        self.hold(local, id)
    }

    /// Allocates an object, which is an instance of `class` if that is given, and fills its data.
    pub(super) fn allocate(&mut self, form: Form, length: usize, class: Option<usize>) -> Outcome<Operand> {
        let shape = class.map_or_else(|| self.bench.shape(form), |class| self.model.classes[class].shape);
        let (local, plan) = (self.allocate_in_heap(form, shape, length)?, form.plan(length, self.width));
        let (fields, data) = (vec![None; plan.references], vec![0; plan.data_bytes]);
        let object = Object {
            form,
            shape,
            plan,
            place: self.threads.get(&local).raw(),
            length,
            fields,
            data,
            referent: None,
            enqueued: false,
            class,
            hash: None,
            marked: false,
        };
        let operand = self.add(local, object);
        self.compare_data(self.id(operand), self.get(operand).raw())?;
        self.fill(operand, self.id(operand).0.into());
        Ok(operand)
    }

    /// Gives an object data that no other has, or a reference object its stamp.
    fn fill(&mut self, operand: Operand, seed: u64) {
        let (id, object) = (self.id(operand), self.get(operand).raw());
        let Object { form, plan, data, .. } = &mut self.model[id];
        match form {
            Form::Reference(_) => *data = [self.number, id.0].map(u32::to_ne_bytes).concat(),
            _ => {
                let (first, rest) = data.split_at_mut(plan.data_bytes.min(DATA_PERIOD));
                fastrand::Rng::with_seed(seed).fill(first);
                rest.chunks_mut(DATA_PERIOD).for_each(|piece| piece.copy_from_slice(&first[..piece.len()]));
            }
        }
        self.threads.heap().memory().write_bytes(object.address() + plan.data_at, data);
    }

    pub(super) fn write(&mut self, place: Place) -> Outcome {
        let operand = self.find(place, |object| !object.data.is_empty() && object.strength().is_none())?;
        self.say(|| format!("change the data of {}", self.id(operand)));
        self.fill(operand, !u64::from(place.route));
        Ok(())
    }

    pub(super) fn new_object(&mut self, kind: Kind) -> Outcome<Operand> {
        let elements = |length, element_bytes: usize| match length {
            Length::Exactly(length) => length,
            Length::Filling(share) => self.bytes(share) / element_bytes,
        };
        let (form, length) = match kind {
            Kind::Record { references, words, data_first } => {
                (Form::Record { references, words, data_first }, 0)
            }
            Kind::References(length) => (Form::References, elements(length, self.width)),
            Kind::Data { element_bytes, length } => {
                (Form::Data { element_bytes }, elements(length, element_bytes))
            }
        };
        self.announce(form, length);
        self.allocate(form, length, None)
    }

    /// Allocates a small object that is only there to be found again.
    pub(super) fn new_token(&mut self) -> Outcome<Operand> {
        self.allocate(Form::record(1, 1), 0, None)
    }

    pub(super) fn announce(&self, form: Form, length: usize) {
        let length = || if form.is_array() { format!("[{length}]") } else { String::new() };
        self.say(|| format!("{} = new {form}{}", self.next_id(), length()));
    }

    pub(super) fn duplicate(&mut self, place: Place) -> Outcome<Operand> {
        let original = self.find(place, |object| object.strength().is_none())?;
        self.say(|| format!("{} = clone {}", self.next_id(), self.id(original)));
        let result = self.threads.duplicate(&self.operands[original.0]);
        let copy = self.allocated(result, self.object(original).plan.bytes)?;
        let place = self.threads.get(&copy).raw();
        Ok(self.add(copy, Object { place, hash: None, marked: false, ..self.object(original).clone() }))
    }

    /// The forms of a bulk step's objects, which come in several sizes so that free space fragments.
    fn nodes(&self, bulk: Bulk) -> Vec<Form> {
        let (bytes, mut forms, mut filled) = (self.bytes(bulk.share), Vec::new(), 0);
        let words = bytes / MOST_NODES.min(NODES * self.bench.portion().div_ceil(256 << 10)) / WORD;
        while filled < bytes {
            let form = Form::record(2, [words, words / 2, 1, 2 * words][forms.len() % 4]);
            filled += form.plan(0, self.width).bytes;
            forms.push(form);
        }
        forms
    }

    fn keep_pace(&mut self, bulk: Bulk, allocations: usize) -> Outcome {
        if bulk.pace == 0 || !allocations.is_multiple_of(PACE_INTERVAL) {
            return Ok(());
        }
        self.step(allocations / PACE_INTERVAL, bulk.pace)
    }

    pub(super) fn pace_text(&self, pace: usize) -> String {
        let paced = pace != 0 && self.bench.runtime.background_threads() != 0;
        if paced { format!(", among concurrent steps of {pace}") } else { String::new() }
    }

    pub(super) fn churn(&mut self, bulk: Bulk) -> Outcome {
        self.say(|| {
            format!("allocate {} bytes of garbage{}", self.bytes(bulk.share), self.pace_text(bulk.pace))
        });
        self.nodes(bulk).into_iter().enumerate().try_for_each(|(index, form)| {
            self.allocate_in_heap(form, self.bench.shape(form), 0)?;
            self.keep_pace(bulk, index)
        })
    }

    /// Builds as much of a structure as there is room for, and returns its top.
    pub(super) fn build(&mut self, outline: Outline, bulk: Bulk) -> Outcome<Operand> {
        let (forms, top) = (self.nodes(bulk), Operand(self.operands.len()));
        self.say(|| {
            let (nodes, bytes, pace) = (forms.len(), self.bytes(bulk.share), self.pace_text(bulk.pace));
            format!("{} = new {outline:?} of {nodes} nodes in {bytes} bytes{pace}", self.next_id())
        });
        if let Outline::Fan = outline {
            self.allocate(Form::References, forms.len(), None)?;
        }
        let node = |index: usize| Operand(top.0 + index);
        for (index, &form) in forms.iter().enumerate() {
            let new = match self.allocate(form, 0, None) {
                Err(Stop::Idle) if self.operands.len() > top.0 => break,
                new => Some(new?),
            };
            match outline {
                Outline::Fan => self.store(top, index, new),
                _ if index == 0 => {}
                Outline::List => self.store(node(index - 1), 0, new),
                Outline::Tree | Outline::Tangle => self.store(node((index - 1) / 2), (index - 1) % 2, new),
            }
            if let Outline::Tangle = outline {
                self.store(node(index), 1, Some(node(index * 7919 / 13 % (index + 1))));
            }
            self.keep_pace(bulk, index)?;
        }
        self.release(top.0 + 1);
        Ok(top)
    }
}
