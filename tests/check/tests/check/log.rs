//! The log of real collections.

use std::collections::BTreeSet;
use std::sync::Arc;

use gclab_core::*;
use parking_lot::Mutex;

/// Keeps a list alive through young collections, a cycle and a full collection.
fn exercise(runtime: &Runtime) {
    let (node, mut mutator) = (runtime.define(&Shape::record("Node", 1, 6)).unwrap(), runtime.attach());
    let head = mutator.allocate(node).unwrap();
    for index in 0..60_000 {
        let new = mutator.allocate(node).unwrap();
        if index % 8 == 0 {
            mutator.store(mutator.get(&new), 0, Some(mutator.get(&head)));
            mutator.set(&head, mutator.get(&new));
        }
        if index % 20_000 == 19_999 {
            mutator.collect([Goal::Young, Goal::Cycle, Goal::Full][index / 20_000]);
            mutator.finish_cycle();
        }
    }
    drop((head, mutator));
    runtime.finish();
}

#[test]
fn the_runtime_writes_each_of_its_tag_sets() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = format!("-Xlog:gc*=debug,safepoint:{}:tags:filecount=0", file.path().display());
    let registry = gclab_collectors::registry();
    exercise(
        &Runtime::new(registry.find("serial").unwrap(), &["-Xmx8m", "-XX:+VerifyAfterGC", &log]).unwrap(),
    );
    let text = std::fs::read_to_string(file.path()).unwrap();
    let lines: Vec<_> = text.lines().map(|line| line[1..].split_once("] ").unwrap()).collect();
    for (tags, start) in [
        ("gc", "Using Serial"),
        ("gc,init", "Heap Max Capacity: 8M"),
        ("gc,start", "GC(0) Pause Young (System.gc())"),
        ("gc,tlab", "GC(0) TLAB totals: thrds: 1  refills: "),
        ("gc,heap", "GC(0) Heap before GC"),
        ("gc,phases", "GC(0) "),
        ("gc,verify", "GC(0) Verifying After GC ("),
        ("gc", "GC(0) Pause Young (System.gc()) 1M->0M(7M) "),
        ("gc,cpu", "GC(0) User="),
        ("safepoint", "Safepoint \"System.gc()\", Time since last: "),
        ("gc,heap,exit", " Tenured Gen "),
    ] {
        let found = lines.iter().any(|line| line.0.trim_end() == tags && line.1.starts_with(start));
        assert!(found, "no [{tags}] {start} in\n{text}");
    }
}

#[derive(Default)]
struct TagSets(Mutex<BTreeSet<String>>);

impl Observer for TagSets {
    fn observe(&self, event: &Event) {
        if let Event::Concurrent { tags, .. } = event {
            self.wants(tags, Level::Info);
        }
    }

    fn wants(&self, tags: &str, _: Level) -> bool {
        self.0.lock().insert(tags.to_owned());
        true
    }
}

/// Selecting an undeclared tag set would earn a false warning or an error.
#[test]
fn every_collector_declares_the_tag_sets_that_it_writes() {
    let registry = gclab_collectors::registry();
    for spec in registry.specs() {
        let (options, seen) = (registry.options().with(["-Xmx8m"]).unwrap(), Arc::new(TagSets::default()));
        exercise(&Runtime::builder(spec, &options).observer(seen.clone()).build().unwrap());
        let declared = |tags: &str| LOG_TAG_SETS.contains(&tags) || spec.log_tags.contains(&tags);
        let seen = seen.0.lock();
        assert!(seen.len() > 1 && seen.iter().all(|tags| declared(tags)), "{}: {seen:?}", spec.name);
    }
}
