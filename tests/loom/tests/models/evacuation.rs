//! Workers race to move the same objects.

use std::rc::Rc;

use loom::cell::UnsafeCell;

use crate::claims::{Claims, Held, decide, read};
use crate::sync::AtomicU64;

const UNCLAIMED: u64 = 0;

/// A worker's verdict is its number. Loom reports any access to `room` that is not ordered after its writing.
#[derive(Default)]
struct Object {
    header: AtomicU64,
    /// The worker that found room for the copy.
    room: UnsafeCell<u64>,
}

/// Each object is a block, and they share one lock.
struct Heap {
    claims: Claims,
    objects: [Object; 2],
}

impl Heap {
    /// Does what the evacuator does to each object in turn, and returns the winners.
    fn evacuate(&self, worker: u64, order: [usize; 2]) -> [u64; 2] {
        let (mut held, mut winners) = (Held::NONE, [UNCLAIMED; 2]);
        for block in order {
            let Object { header, room } = &self.objects[block];
            if read(header) == UNCLAIMED && !held.is(block) {
                self.claims.enter(&mut held, block);
            }
            if read(header) == UNCLAIMED {
                // SAFETY: loom checks that no access races with this.
                room.with_mut(|room| unsafe { *room = worker });
                decide(header, worker);
            }
            winners[block] = read(header);
            // SAFETY: loom checks that no write races with this.
            assert_eq!(room.with(|room| unsafe { *room }), winners[block]);
        }
        self.claims.leave(&mut held);
        winners
    }
}

#[test]
fn each_object_has_one_copy_which_all_follow() {
    for order in [[0, 1], [1, 0]] {
        crate::explore(3, move || {
            let heap = Rc::new(Heap { claims: Claims::new(1), objects: Default::default() });
            let other = loom::thread::spawn({
                let heap = heap.clone();
                move || heap.evacuate(2, order)
            });
            assert_eq!(heap.evacuate(1, [0, 1]), other.join().unwrap());
        });
    }
}
