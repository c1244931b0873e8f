//! Pinning. A pinned object is a root, and must stay where it is.

use gclab_core::ObjRef;

use super::{Machine, Operand, Outcome, Stop};
use crate::model::{Id, Pin};
use crate::program::Place;

impl Machine<'_> {
    pub(super) fn pin(&mut self, place: Place) -> Outcome {
        let object = self.find(place, |_| true)?;
        let Some(pinned) = self.threads.pin_alone(&self.operands[object.0]) else {
            return self.pin_briefly(object);
        };
        let pin = Pin { thread: self.threads.turn, object: self.id(object), place: self.get(object).raw() };
        self.say(|| format!("pin {}", pin.object));
        self.reached.add("objects pinned", 1);
        self.model.pins.push(pin);
        self.pins.push(pinned);
        Ok(())
    }

    /// A pin in the GC locker holds up the other mutators' collections. They may be taking turns on this very thread,
    /// and would wait for ever. So it lasts only for a moment in a safe region, as in a call to native code.
    fn pin_briefly(&mut self, object: Operand) -> Outcome {
        let id = self.id(object);
        self.say(|| format!("pin {id} in the GC locker, and unpin it"));
        if let Some(pinned) = self.threads.pin(&self.operands[object.0]) {
            let place = self.get(object).raw();
            if !self.bench.is_solitary() {
                self.threads.blocking(std::thread::yield_now);
            }
            self.check_unmoved(id, place, self.get(object).raw())?;
            self.reached.add("objects pinned in the GC locker", 1);
            drop(pinned);
        }
        Ok(self.catch_up()?)
    }

    pub(super) fn check_unmoved(&self, id: Id, pinned_at: ObjRef, found: ObjRef) -> Result<(), String> {
        if found == pinned_at {
            return Ok(());
        }
        Err(self.model.blame(id, &format!("has moved while pinned, from {pinned_at:?} to {found:?}")))
    }

    pub(super) fn unpin(&mut self, index: usize) -> Outcome {
        let index = index.checked_rem(self.pins.len()).ok_or(Stop::Idle)?;
        let Pin { object, place, .. } = self.model.pins[index];
        self.say(|| format!("unpin {object}"));
        // A concurrent step may have moved it since the last comparison.
        if let Some(found) = self.resolve(self.pins[index].handle().bits()) {
            self.check_unmoved(object, place, found)?;
        }
        self.forget_pin(index);
        Ok(())
    }

    pub(super) fn drop_pins(&mut self, is_dropped: impl Fn(&Pin) -> bool) {
        while let Some(index) = self.model.pins.iter().position(&is_dropped) {
            self.forget_pin(index);
        }
    }

    fn forget_pin(&mut self, index: usize) {
        self.model.pins.remove(index);
        self.pins.remove(index);
    }
}
