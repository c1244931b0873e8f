//! Steps on many fields or elements at once.

use super::{Machine, Outcome, wrapped};
use crate::model::Form;
use crate::program::{Field, Place, REGISTERS};

/// A shuffle of more pairs than this does not list them.
const TOLD_PAIRS: usize = 8;

impl Machine<'_> {
    pub(super) fn copy(&mut self, from: Field, to: Field, count: i16) -> Outcome {
        let source = self.find(from.holder, |object| object.form.is_array())?;
        let form = self.object(source).form;
        let target = self.find(to.holder, |object| object.form == form)?;
        let (source_length, target_length) = (self.object(source).length, self.object(target).length);
        let count = wrapped(count, source_length.min(target_length) + 1);
        let (from, to) =
            (wrapped(from.index, source_length - count + 1), wrapped(to.index, target_length - count + 1));
        let (source_id, target_id) = (self.id(source), self.id(target));
        self.say(|| format!("copy {count} elements from {source_id}[{from}] to {target_id}[{to}]"));

        self.threads.copy_polling(&self.operands[source.0], from, &self.operands[target.0], to, count);
        if let Form::Data { element_bytes: size } = form {
            let bytes = self.model[source_id].data[from * size..][..count * size].to_vec();
            self.model[target_id].data[to * size..][..count * size].copy_from_slice(&bytes);
        } else {
            let references = self.model[source_id].fields[from..][..count].to_vec();
            self.model[target_id].fields[to..][..count].copy_from_slice(&references);
        }
        // A collection in mid-copy is judged by the model after it. That is fair, since a copy revives nothing.
        Ok(self.catch_up()?)
    }

    pub(super) fn scatter(&mut self, place: Place, count: usize) -> Outcome {
        let array = self.find(place, |object| object.form == Form::References && object.length >= count)?;
        self.say(|| format!("spread {count} new objects from {} on over {}", self.next_id(), self.id(array)));
        let last = self.object(array).length - 1;
        for index in 0..count {
            let token = self.new_token()?;
            self.store(array, last - index * (last / count), Some(token));
        }
        Ok(())
    }

    /// This is how a mutator hides objects from a marker: it moves them from where the marker has yet to look
    /// to where it has been.
    pub(super) fn shuffle(&mut self, pairs: usize, pace: usize, seed: u8) -> Outcome {
        let mut rng = fastrand::Rng::with_seed(seed.into());
        self.say(|| format!("exchange {pairs} pairs of fields{}", self.pace_text(pace)));
        for worker in 0..pairs {
            self.step(worker, pace)?;
            let [near, far] = [3, 32].map(|depth| Field {
                holder: Place {
                    register: rng.usize(..REGISTERS),
                    depth: rng.u8(..depth),
                    route: rng.u16(..),
                },
                index: rng.i16(..),
            });
            let ((one, at_one), (other, at_other)) = (self.field(near)?, self.field(far)?);
            let (from_one, from_other) = (self.load(one, at_one)?, self.load(other, at_other)?);
            if pairs <= TOLD_PAIRS {
                self.say(|| format!("{}[{at_one}] with {}[{at_other}]", self.id(one), self.id(other)));
            }
            self.store(one, at_one, from_other);
            self.store(other, at_other, from_one);
            self.release(0);
        }
        Ok(())
    }

    pub(super) fn thin(&mut self, place: Place, stride: usize) -> Outcome {
        let array = self.find(place, |object| object.fields.iter().flatten().nth(stride).is_some())?;
        self.say(|| format!("set all but every {stride} of {}'s fields to null", self.id(array)));
        let dropped = (0..self.object(array).fields.len()).filter(|index| index % stride != 0);
        dropped.for_each(|index| self.store(array, index, None));
        Ok(())
    }
}
