//! A runtime of one object, with the real safepoints, for the lock protocol to run in.

use std::rc::Rc;
use std::time::Duration;

use loom::cell::Cell;

use crate::protocol::bias::Remedy;
use crate::protocol::locker::Locker;
use crate::protocol::mark::Mark;
use crate::protocol::monitors::Monitors;
use crate::protocol::records::OwnRecords;
use crate::protocol::{Host, Objects, fast, slow};
use crate::safepoint::{Gate, Rendezvous};
use crate::sync::{AtomicU64, Mutex, Ordering};
use crate::{Header, ObjRef, RootSlot, ShapeId, Transition};

pub(crate) const OBJECT: ObjRef = ObjRef::decode(1).unwrap();

pub(crate) struct Scene {
    header: AtomicU64,
    prototype: AtomicU64,
    remedy: Remedy,
    monitors: Monitors,
    pub(crate) threads: Vec<(Locker, Gate)>,
    rendezvous: Rendezvous,
    stopper: Mutex<()>,
    /// Guarded by the object's lock. Loom fails a model in which two accesses are not ordered.
    pub(crate) field: Cell<u32>,
}

pub(crate) struct Thread {
    pub(crate) scene: Rc<Scene>,
    index: usize,
}

/// Runs each script as a thread, numbered from 1, on an object that starts with `mark`. Afterwards no lock
/// may be held and no monitor pinned, and `check` is given the field and the mark.
pub(crate) fn model(mark: Mark, remedy: Remedy, scripts: &'static [fn(&Thread)], check: fn(u32, Mark)) {
    crate::explore(if scripts.len() > 2 { 1 } else { 2 }, move || {
        let word = |mark: Mark| AtomicU64::new(mark.onto(Header::new(ShapeId::new(5)).0));
        let scene = Rc::new(Scene {
            header: word(mark),
            prototype: word(Mark::Biased { thread: 0, epoch: 1 }),
            remedy,
            monitors: Monitors::default(),
            threads: (1..).zip(scripts).map(|(n, _)| (Locker::new(n, n.into()), Gate::safe())).collect(),
            rendezvous: Rendezvous::new(),
            stopper: Mutex::new(()),
            field: Cell::new(0),
        });
        let runner = |index: usize| {
            let thread = Thread { scene: scene.clone(), index };
            move || {
                thread.scene.rendezvous.leave_safe(thread.gate());
                scripts[index](&thread);
                assert_eq!(thread.records().newest(), None);
                thread.scene.rendezvous.enter_safe(thread.gate());
            }
        };
        let others: Vec<_> = (1..scripts.len()).map(|index| loom::thread::spawn(runner(index))).collect();
        runner(0)();
        others.into_iter().for_each(|other| other.join().unwrap());
        Thread { scene: scene.clone(), index: 0 }.sweep();
        let mark = Mark::of(scene.header.load(Ordering::Relaxed));
        assert!(matches!(mark, Mark::Unlocked { .. } | Mark::Biased { .. }), "{mark:?}");
        check(scene.field.get(), mark);
    });
}

impl Thread {
    fn gate(&self) -> &Gate {
        &self.scene.threads[self.index].1
    }

    pub(crate) fn poll(&self) {
        if self.gate().is_stop_requested() {
            self.in_safe_region(|| ());
        }
    }

    pub(crate) fn locked(&self, work: impl FnOnce()) {
        assert!(fast::try_enter(self, OBJECT) || slow::enter(self, OBJECT, true));
        work();
        assert!(fast::exit(self, OBJECT));
    }

    pub(crate) fn add(&self, amount: u32) {
        self.scene.field.set(self.scene.field.get() + amount);
    }

    fn stopping<T>(&self, wanted: impl Fn(&Locker) -> bool, work: impl FnOnce() -> T) -> T {
        let Scene { threads, rendezvous, stopper, .. } = &*self.scene;
        let _right = self.in_safe_region(|| stopper.lock());
        let others = threads.iter().filter(|(locker, _)| locker.number != self.me().number && wanted(locker));
        let gates = others.map(|(_, gate)| gate);
        rendezvous.stop(gates.clone());
        let result = work();
        rendezvous.resume(gates);
        rendezvous.wake();
        result
    }
}

impl Objects for Thread {
    fn header(&self, _: ObjRef) -> &AtomicU64 {
        &self.scene.header
    }

    fn names(&self, root: &RootSlot, object: ObjRef) -> bool {
        root.get() == Some(object)
    }

    fn replace(&self, root: &RootSlot, object: Option<ObjRef>) -> Option<ObjRef> {
        let former = root.get();
        root.set(object);
        former
    }
}

impl Host for Thread {
    fn me(&self) -> &Locker {
        &self.scene.threads[self.index].0
    }

    fn records(&self) -> OwnRecords<'_> {
        // SAFETY: each index has one `Thread`.
        unsafe { self.me().records.own() }
    }

    fn monitors(&self) -> &Monitors {
        &self.scene.monitors
    }

    fn prototype(&self, _: ShapeId) -> &AtomicU64 {
        &self.scene.prototype
    }

    fn remedy(&self, _: ShapeId) -> Remedy {
        self.scene.remedy
    }

    fn revoked(&self, _: ShapeId, _: Remedy) {}

    fn log(&self, _: Transition, _: ObjRef, _: u32, _: Duration) {}

    fn sweep(&self) {
        self.monitors().sweep(self);
    }

    fn in_safe_region<T>(&self, work: impl FnOnce() -> T) -> T {
        self.scene.rendezvous.enter_safe(self.gate());
        let result = work();
        self.scene.rendezvous.leave_safe(self.gate());
        result
    }

    fn with_stopped<T>(&self, thread: u32, work: impl FnOnce(Option<&Locker>) -> T) -> T {
        let is_it = |locker: &Locker| locker.number == thread;
        self.stopping(is_it, || work(self.scene.threads.iter().map(|one| &one.0).find(|one| is_it(one))))
    }

    fn with_all_stopped<T>(&self, work: impl FnOnce(&[&Locker]) -> T) -> T {
        self.stopping(|_| true, || work(&self.scene.threads.iter().map(|one| &one.0).collect::<Vec<_>>()))
    }
}
