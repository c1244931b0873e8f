//! A pinned object stays in place, and holds up only the threads that need a collection.

use gclab_core::Goal;

use crate::{as_another, start, until};

#[test]
fn a_pin_holds_up_only_the_thread_that_collects() {
    start(&["-XX:+PoisonFreedMemory"], |m, shape| {
        let (runtime, object) = (m.runtime().clone(), m.allocate(shape).unwrap());
        let (place, pinned) = (m.get(&object).raw(), m.pin(&object).unwrap());
        std::thread::scope(|scope| {
            let collector = scope.spawn(|| runtime.attach().collect(Goal::Young));
            // Once the collector waits, a bystander is refused a pin, but can still allocate and stop the world.
            until(m, |m| {
                as_another(m, |bystander| {
                    let own = bystander.allocate(shape).unwrap();
                    bystander.stop_the_world("Test", |_| ());
                    bystander.pin(&own).is_none()
                })
            });
            assert!(m.pin(&object).is_some(), "pins nest");
            assert_eq!((m.get(&object).raw(), runtime.statistics().collections.len()), (place, 0));
            drop(pinned);
            m.blocking(|| collector.join().unwrap());
        });
        assert_ne!(m.get(&object).raw(), place);
        assert_eq!(runtime.statistics().stalls.len(), 1);
        assert!(m.pin(&object).is_some());
    });
}

#[test]
fn threads_that_collect_while_they_hold_pins_do_not_wait_for_each_other() {
    start(&[], |m, shape| {
        let (runtime, both_pinned) = (m.runtime().clone(), std::sync::Barrier::new(2));
        let pin_and_collect = || {
            let m = &mut runtime.attach();
            let object = m.allocate(shape).unwrap();
            let _pinned = m.pin(&object).unwrap();
            m.blocking(|| both_pinned.wait());
            m.collect(Goal::Young);
        };
        m.blocking(|| {
            std::thread::scope(|scope| _ = [scope.spawn(pin_and_collect), scope.spawn(pin_and_collect)])
        });
        assert_eq!(runtime.statistics().pauses.len(), 2);
    });
}
