//! Handshakes and the stack watermark. Loom fails a model in which two accesses to a `Cell` are not ordered.

use std::iter::once;
use std::rc::Rc;

use loom::cell::Cell;

use crate::mailbox::Mailbox;
use crate::safepoint::{Gate, Rendezvous};
use crate::sync::{Mutex, wait_until};

/// One mutator, whose stack has three frames at positions 0, 1 and 2.
struct Scene {
    rendezvous: Rendezvous,
    gate: Gate,
    mailbox: Mailbox,
    latest: Mutex<u64>,
    /// What the mutator's barrier holds, and what has been taken from it.
    buffer: Cell<u32>,
    flushed: Cell<u32>,
    /// How often each frame has been scanned.
    frames: [Cell<u32>; 3],
}

impl Scene {
    fn post(&self) -> u64 {
        let mut latest = self.latest.lock();
        *latest += 1;
        self.gate.post();
        *latest
    }

    fn scan_frame(&self, position: usize) -> Option<usize> {
        self.frames[position].set(self.frames[position].get() + 1);
        Some(position + 1).filter(|&next| next < self.frames.len())
    }

    /// The first handshake begins a scan of the stack, and each flushes the barrier.
    fn serve(&self, served: u64) -> u64 {
        let latest = *self.latest.lock();
        if served < latest {
            self.flushed.set(self.flushed.get() + self.buffer.replace(0));
        }
        if served == 0 && latest != 0 {
            self.mailbox.set_watermark(self.scan_frame(0));
        }
        latest
    }

    fn finish(&self, number: u64) {
        wait_until(|| self.mailbox.serve_as_proxy(&self.gate, number, |served| self.serve(served)));
    }

    /// The mutator runs `work` between two safe regions.
    fn running(&self, work: impl FnOnce()) {
        if self.rendezvous.leave_safe(&self.gate) {
            self.mailbox.serve_own(&self.gate, |served| self.serve(served));
        }
        work();
        self.rendezvous.enter_safe(&self.gate);
    }

    fn fill_buffer(&self) {
        self.buffer.set(self.buffer.get() + 1);
    }
}

fn model(before: fn(&Scene), mutator: fn(&Scene), collector: fn(&Scene), after: fn(&Scene)) {
    crate::explore(3, move || {
        let scene = Rc::new(Scene {
            rendezvous: Rendezvous::new(),
            gate: Gate::safe(),
            mailbox: Mailbox::new(),
            latest: Mutex::new(0),
            buffer: Cell::new(0),
            flushed: Cell::new(0),
            frames: Default::default(),
        });
        before(&scene);
        let thread = loom::thread::spawn({
            let scene = scene.clone();
            move || mutator(&scene)
        });
        collector(&scene);
        thread.join().unwrap();
        after(&scene);
    });
}

#[test]
fn a_proxy_and_a_waking_owner_take_turns_and_no_handshake_is_lost() {
    model(
        |scene| scene.running(|| scene.fill_buffer()),
        |scene| (0..2).for_each(|_| scene.running(|| scene.fill_buffer())),
        |scene| (0..2).for_each(|_| scene.finish(scene.post())),
        |scene| {
            assert!(scene.flushed.get() >= 1, "what the barrier held before the handshake is still there");
            assert_eq!((scene.flushed.get() + scene.buffer.get(), scene.frames[0].get()), (3, 1));
        },
    );
}

#[test]
fn mail_that_is_posted_in_a_pause_is_read_before_the_thread_runs() {
    model(
        |_| (),
        |scene| scene.running(|| assert_eq!(u64::from(scene.frames[0].get()), *scene.latest.lock())),
        |scene| {
            scene.rendezvous.stop(once(&scene.gate));
            let number = scene.post();
            scene.rendezvous.resume(once(&scene.gate));
            scene.rendezvous.wake();
            scene.finish(number);
        },
        |scene| assert_eq!(scene.frames[0].get(), 1),
    );
}

#[test]
fn each_frame_is_scanned_once_and_before_its_owner_returns_to_it() {
    model(
        |scene| _ = scene.post(),
        |scene| {
            scene.running(|| {
                for (position, frame) in scene.frames.iter().enumerate() {
                    while !scene.mailbox.has_scanned(position) {
                        scene.mailbox.scan(|watermark| scene.scan_frame(watermark));
                    }
                    assert_eq!(frame.replace(10), 1);
                }
            })
        },
        |scene| {
            scene.finish(1);
            while scene.mailbox.scan(|watermark| scene.scan_frame(watermark)) {}
        },
        |scene| assert!(scene.frames.iter().all(|frame| frame.get() == 10)),
    );
}
