//! Steps on many elements at once.

use super::{Machine, Outcome, wrapped};
use crate::model::Form;
use crate::program::{Field, Place};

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

        self.threads.copy(self.get(source), from, self.get(target), to, count);
        if let Form::Data { element_bytes: size } = form {
            let bytes = self.model[source_id].data[from * size..][..count * size].to_vec();
            self.model[target_id].data[to * size..][..count * size].copy_from_slice(&bytes);
        } else {
            let references = self.model[source_id].fields[from..][..count].to_vec();
            self.model[target_id].fields[to..][..count].copy_from_slice(&references);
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
