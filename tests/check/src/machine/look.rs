//! Looking at one object of the heap, with no effect on it: nothing here runs a barrier.

use gclab_core::{Obj, ObjRef, POISON, SlotBits, WORD};

use super::Machine;
use crate::model::{Id, Link};

/// How many bytes of data are compared at a time.
const DATA_PIECE: usize = 512;

impl Machine<'_> {
    /// Where the collector says that the object in a slot is now.
    pub(super) fn resolve(&self, bits: SlotBits) -> Option<ObjRef> {
        let (named, span) = (bits.object()?, self.bench.runtime.heap().span());
        // A collector may index its tables by the address. A wild one is left for `recognize` to report.
        let is_in_heap = (span.start.word()..span.end.word()).contains(&named.word());
        if is_in_heap { self.bench.runtime.resolve(bits) } else { Some(named) }
    }

    /// Checks that what was `found` in `link` has the header and length of `id`, so that it is safe to read.
    pub(super) fn recognize(&self, link: Link, id: Id, found: Option<ObjRef>) -> Result<ObjRef, String> {
        let lost = |how: &str| self.model.blame(id, &format!("is lost: {link} is {how}"));
        let at = found.ok_or_else(|| lost("null"))?;
        let (heap, expected) = (self.bench.runtime.heap(), &self.model[id]);
        let starts = heap.span().start.word()..=(heap.span().end - expected.plan.bytes).word();
        let problem = if !starts.contains(&at.word()) {
            "outside the heap".into()
        } else if heap.header(at).0 == u64::from_ne_bytes([POISON; WORD]) {
            "which has been freed".into()
        } else if heap.header(at).shape() != expected.shape {
            let name = heap.shape_name(heap.header(at).shape()).filter(|name| !name.is_empty());
            format!("which holds {}", name.as_deref().unwrap_or("no object"))
        } else if heap.header(at).is_forwarded() || heap.header(at).is_pinned() {
            "which is still forwarded or pinned".into()
        } else if expected.form.is_array() && heap.length(at) != expected.length {
            format!("which has {} elements", heap.length(at))
        } else {
            return Ok(at);
        };
        Err(lost(&format!("{at:?}, {problem}")))
    }

    /// The to-space invariant: a running thread never holds the old place of an object, where its writes would be lost.
    pub(super) fn check_current(&self, link: Link, id: Id, held: Option<ObjRef>) -> Result<(), String> {
        match (held, self.resolve(SlotBits::plain(held))) {
            (Some(old), Some(new)) if old != new => Err(self
                .model
                .blame(id, &format!("is stale: the program has {old:?} from {link}, but it is at {new:?}"))),
            _ => Ok(()),
        }
    }

    /// Checks what the runtime has handed to the program as the object in `link`.
    pub(super) fn receive<'m>(&self, link: Link, id: Id, found: Option<Obj<'m>>) -> Result<Obj<'m>, String> {
        self.check_current(link, id, found.map(Obj::raw))?;
        self.recognize(link, id, found.map(Obj::raw))?;
        Ok(found.expect("null is not recognized"))
    }

    /// Checks the data of an object that has been recognized.
    pub(super) fn compare_data(&self, id: Id, object: ObjRef) -> Result<(), String> {
        let (expected, memory) = (&self.model[id], self.bench.runtime.heap().memory());
        let mut buffer = [0; DATA_PIECE];
        for (number, right) in expected.data.chunks(DATA_PIECE).enumerate() {
            let (start, found) = (number * DATA_PIECE, &mut buffer[..right.len()]);
            memory.read_bytes(object.address() + expected.plan.data_at + start, found);
            if found != right {
                let at = found.iter().zip(right).take_while(|(found, right)| found == right).count();
                let (byte, found, right) = (start + at, found[at], right[at]);
                let problem = format!(
                    "is damaged: at {object:?}, byte {byte} of its data is {found:#x}, not {right:#x}"
                );
                return Err(self.model.blame(id, &problem));
            }
        }
        Ok(())
    }
}
