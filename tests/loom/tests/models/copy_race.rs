//! A mutator and a collector's thread come to the same condemned object.

use std::rc::Rc;

use gclab_core::{Header, ObjRef, ShapeId};
use loom::cell::Cell;

use crate::race::{Race, Verdict};
use crate::sync::{AtomicU64, Ordering};

const BIT: u64 = 1 << 5;
const FRESH: Header = Header::new(ShapeId::new(9));

/// Loom fails a model in which two accesses to a field are not ordered.
struct Heap {
    header: AtomicU64,
    claimed: AtomicU64,
    stays: AtomicU64,
    /// The object's one field in its old place, and in each thread's buffer.
    fields: [Cell<u32>; 3],
}

impl Heap {
    /// Returns the index of the place that the object ends up in, and whether this thread decided that.
    fn reach(&self, thread: usize, has_room: bool) -> (usize, bool) {
        let race = Race { header: &self.header, claimed: &self.claimed, stays: &self.stays, bit: BIT };
        let (verdict, is_first) = race.run(|| {
            if !has_room {
                return Verdict::Stays;
            }
            self.fields[thread].set(self.fields[0].get());
            Verdict::Moved(FRESH.forwarded_to(ObjRef::decode(thread as u64).unwrap()))
        });
        match verdict {
            Verdict::Moved(header) => (header.forwardee().unwrap().word(), is_first),
            Verdict::Stays => (0, is_first),
        }
    }
}

#[test]
fn both_get_one_place_and_no_write_is_lost() {
    for (mutator_has_room, collector_has_room) in [(true, true), (true, false), (false, true), (false, false)]
    {
        crate::explore(4, move || {
            let heap = Rc::new(Heap {
                header: AtomicU64::new(FRESH.0),
                claimed: AtomicU64::new(0),
                stays: AtomicU64::new(0),
                fields: [7, 0, 0].map(Cell::new),
            });
            let collector = loom::thread::spawn({
                let heap = heap.clone();
                move || heap.reach(2, collector_has_room)
            });
            let (place, is_first) = heap.reach(1, mutator_has_room);
            heap.fields[place].set(heap.fields[place].get() + 1);
            // An object that stays is locked with a plain store, as the owner of a lock does.
            let locked = FRESH.0 & !Header::TAG;
            if place == 0 {
                heap.header.store(locked, Ordering::Release);
            }
            assert_eq!(collector.join().unwrap(), (place, !is_first));
            assert_eq!(heap.fields[place].get(), 8);
            assert_eq!(heap.header.load(Ordering::Relaxed) == locked, place == 0);
        });
    }
}
