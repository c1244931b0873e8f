//! Helpers join a parallel phase at any moment, even after its end.

use std::rc::Rc;

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicUsize;
use loom::sync::atomic::Ordering::Relaxed;

use crate::termination::Termination;

struct Phase {
    termination: Termination,
    /// What each helper works on, which the owner takes back when the phase is over. Loom reports any access
    /// by a helper that is not ordered before that.
    borrowed: [UnsafeCell<bool>; 2],
    endings: AtomicUsize,
}

impl Phase {
    /// Marks a helper's work as done, and returns whether it was already.
    fn touch(&self, helper: usize) -> bool {
        // SAFETY: loom checks that no access races with this.
        self.borrowed[helper].with_mut(|done| unsafe { done.replace(true) })
    }

    fn leave(&self) {
        self.endings.fetch_add(self.termination.leave().into(), Relaxed);
    }
}

#[test]
fn a_phase_ends_once_and_after_all_its_work() {
    crate::explore(3, || {
        let (borrowed, endings) = Default::default();
        let phase = Rc::new(Phase { termination: Termination::new(), borrowed, endings });
        let helpers = [0, 1].map(|helper| {
            let phase = phase.clone();
            loom::thread::spawn(move || {
                let entered = phase.termination.enter();
                if entered {
                    phase.touch(helper);
                    phase.leave();
                }
                entered
            })
        });
        phase.leave();
        let seen = phase.termination.is_over().then(|| [0, 1].map(|helper| phase.touch(helper)));
        let entered = helpers.map(|helper| helper.join().unwrap());
        assert!(seen.is_none_or(|seen| seen == entered), "a helper worked after the end");
        assert!(phase.termination.is_over() && !phase.termination.enter());
        assert_eq!(phase.endings.load(Relaxed), 1);
    });
}
