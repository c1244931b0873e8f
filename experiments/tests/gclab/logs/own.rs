//! gclab's own log says what its events say.

use super::*;
use gclab::runtime::{Event, Goal, Observer, Runtime, Shape};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::Duration;

/// The duration of each collection or other stop of the world, and of each stall.
#[derive(Default)]
struct Durations(Mutex<[Vec<Duration>; 2]>);

impl Observer for Durations {
    fn observe(&self, event: &Event) {
        let [pauses, stalls] = &mut *self.0.lock();
        match event {
            Event::Pause(pause) if pause.collections.is_empty() => pauses.push(pause.duration),
            Event::Pause(pause) => {
                pauses.extend(pause.collections.iter().map(|collection| collection.duration))
            }
            Event::Stall { duration, .. } => stalls.push(*duration),
            _ => {}
        }
    }
}

fn exercise(runtime: &Runtime) {
    let (node, mut mutator) = (runtime.define(&Shape::record("Node", 1, 30)).unwrap(), runtime.attach());
    let table: Vec<_> = (0..15_000).map(|_| mutator.allocate(node).unwrap()).collect();
    for index in 0..150_000 {
        let new = mutator.allocate(node).unwrap();
        mutator.set(&table[index * 7919 % table.len()], mutator.get(&new));
    }
    mutator.collect(Goal::Full);
    mutator.stop_the_world("BulkRevokeBias", |_| ());
    runtime.events().stall("Test", || ());
}

#[test]
fn the_log_holds_every_pause_and_stall() {
    let registry = gclab::collectors::registry();
    for spec in registry.specs().iter().filter(|spec| spec.name != "epsilon") {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["plain.log", "full.log"].map(|name| folder.path().join(name));
        // As in HotSpot, ZGC's pauses are phases of its collections.
        let plain = if spec.name == "zgc" { "gc,gc+phases" } else { "gc" };
        let logs = [
            format!("-Xlog:{plain}:{}", paths[0].display()),
            format!("-Xlog:all=debug:{}", paths[1].display()),
        ];
        let options = registry.options().with(["-Xmx12m", &logs[0], &logs[1]]).unwrap();
        let durations = Arc::new(Durations::default());
        exercise(&Runtime::builder(spec, &options).observer(durations.clone()).build().unwrap());

        for path in paths {
            let LoggedRun { profile, unread, .. } = only_run(&std::fs::read_to_string(path).unwrap());
            assert_eq!((profile.pauses["BulkRevokeBias"].count(), unread.count), (1, 0), "{}", spec.name);
            for (logged, events) in [profile.all_pauses(), profile.stalls].iter().zip(&*durations.0.lock()) {
                let error_ns = logged.total_ns().abs_diff(events.iter().sum::<Duration>().as_nanos() as u64);
                assert_eq!(logged.count(), events.len() as u64, "{}", spec.name);
                // Each line is rounded to a microsecond.
                assert!(error_ns <= 500 * logged.count(), "{}: off by {error_ns} ns", spec.name);
            }
        }
    }
}

#[test]
fn a_log_of_the_first_release_keeps_its_totals() {
    let LoggedRun { profile, unread, .. } = only_run(&sample("gclab-0.1-cms.log"));
    assert_eq!((profile.pause_count(), profile.pause_total_ns(), unread.count), (34, 86_756_000, 0));
    assert_eq!((profile.stalls.count(), profile.stalls.total_ns()), (1, 838_000));
}
