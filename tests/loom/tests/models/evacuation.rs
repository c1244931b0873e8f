//! Workers race to move one object.

use std::rc::Rc;

use loom::cell::UnsafeCell;

use crate::forwarding::{install, read};
use crate::sync::AtomicU64;

const UNCLAIMED: u64 = 0;
const CONTENTS: u32 = 7;

/// Worker `n` copies into `copies[n - 1]`, and its verdict is `n`. Loom reports any access to a copy that is
/// not ordered after its making.
#[derive(Default)]
struct Object {
    header: AtomicU64,
    copies: [UnsafeCell<u32>; 3],
}

impl Object {
    /// Does what the evacuator does, and returns the winner.
    fn evacuate(&self, worker: u64) -> u64 {
        let mut winner = read(&self.header);
        if winner == UNCLAIMED {
            self.write(worker, CONTENTS);
            winner = install::<true>(&self.header, UNCLAIMED, worker).err().unwrap_or(worker);
            if winner != worker {
                // The loser uses the space again.
                self.write(worker, 0);
            }
        }
        // SAFETY: loom checks that no write races with this.
        assert_eq!(self.copies[winner as usize - 1].with(|copy| unsafe { *copy }), CONTENTS);
        winner
    }

    fn write(&self, worker: u64, contents: u32) {
        // SAFETY: loom checks that no access races with this.
        self.copies[worker as usize - 1].with_mut(|copy| unsafe { *copy = contents });
    }
}

#[test]
fn all_follow_one_copy_which_is_whole() {
    crate::explore(3, || {
        let object = Rc::new(Object::default());
        let others = [2, 3].map(|worker| {
            let object = object.clone();
            loom::thread::spawn(move || object.evacuate(worker))
        });
        let winner = object.evacuate(1);
        assert_eq!(others.map(|other| other.join().unwrap()), [winner; 2]);
    });
}
