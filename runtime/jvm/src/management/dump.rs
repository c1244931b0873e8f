//! The thread dump that SIGQUIT prints.

use crate::thread::Thread;
use crate::vm::vm;

pub fn print_thread_dump(t: &mut Thread) {
    let peers = vm().threads.all();
    t.stop_the_world("Thread dump", |_| {
        for peer in peers {
            peer.stack
                .activations()
                .for_each(|frame| println!("\tat {}.{}", frame.method.class, frame.method.name));
            println!();
        }
    });
}
