//! Allocation, fields, references and events.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use gclab_core::{
    Event, Goal, MAX_ARRAY_LENGTH, Mutator, Observer, OutOfMemory, Runtime, Shape, Strength, Transition,
};
use gclab_runtime_tests::{add, cell_shape, new};

use crate::{as_another, everywhere, start, state};

fn define(m: &Mutator, shape: Shape) -> gclab_core::ShapeId {
    m.runtime().define(&shape).unwrap()
}

#[test]
fn misuse_panics_with_its_cause() {
    start(&[], |m, shape| {
        let (bytes, cell) = (define(m, Shape::data_array("Bytes", 1)), new(m, shape));
        let array = m.allocate_array(bytes, 3).unwrap();
        let foreign = as_another(m, |other| new(other, shape));
        let mut refuses = |cause: &str, misuse: &dyn Fn(&mut Mutator)| {
            let panic = catch_unwind(AssertUnwindSafe(|| misuse(m))).expect_err(cause);
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            assert!(text.unwrap().contains(cause), "{text:?}");
        };
        refuses("Cell has no reference 1", &|m| _ = m.load(m.get(&cell), 1));
        refuses("Cell has no data word 1", &|m| m.write(m.get(&cell), 1, 0));
        refuses("Bytes has no data word 3", &|m| _ = m.read(m.get(&array), 3));
        refuses("Bytes has no element", &|m| m.copy(m.get(&array), usize::MAX, m.get(&array), 0, 2));
        refuses("not an array", &|m| _ = m.length(m.get(&cell)));
        refuses("not that of an instance", &|m| _ = m.allocate(bytes));
        refuses("not that of an array", &|m| _ = m.allocate_array(shape, 1));
        refuses("not a reference object", &|m| _ = m.referent(m.get(&cell)));
        refuses("another mutator", &|m| m.lock(&foreign));
        refuses("not in a safe region", &|m| m.leave_safe_region());
        refuses("unlocked within", &|m| m.synchronized(&cell, |m| m.unlock(m.get(&cell)).unwrap()));
    });
}

#[test]
fn a_refused_allocation_leaves_the_heap_usable() {
    everywhere(|m, shape| {
        let words = define(m, Shape::data_array("Words", 8));
        assert_eq!(m.allocate_array(words, usize::MAX).err(), Some(OutOfMemory::ArrayTooLong));
        assert_eq!(m.allocate_array(words, MAX_ARRAY_LENGTH).err(), Some(OutOfMemory::HeapSpace));
        let kept: Vec<_> = std::iter::from_fn(|| m.allocate_array(words, 100_000).ok()).collect();
        assert!((20..42).contains(&kept.len()), "{}", kept.len());
        drop(kept);
        assert_eq!(m.allocate_array(words, 100_000).is_ok(), m.runtime().collects());
        let cell = new(m, shape);
        assert_eq!(add(m, &cell, 1), 1);
    });
}

#[test]
fn allocated_bytes_are_exact_with_any_buffers() {
    for option in ["-XX:+UseTLAB", "-XX:-UseTLAB", "-XX:TLABSize=1", "-XX:TLABSize=100", "-XX:TLABSize=1t"] {
        start(&[option], |m, shape| {
            for _ in 0..2 {
                (0..5000).for_each(|_| _ = new(m, shape));
                m.collect(Goal::Young);
            }
            assert_eq!(m.thread().allocated_bytes(), 10_000 * 24, "{option}");
        });
    }
}

#[test]
fn a_duplicate_has_the_fields_but_no_lock_or_hash() {
    everywhere(|m, shape| {
        let cell = new(m, shape);
        m.store(m.get(&cell), 0, Some(m.get(&cell)));
        add(m, &cell, 9);
        m.lock(&cell);
        m.identity_hash(&cell);
        let copy = m.duplicate(&cell).unwrap();
        assert_eq!((m.load(m.get(&copy), 0), add(m, &copy, 0)), (Some(m.get(&cell)), 9));
        assert_eq!((state(m, &copy), m.existing_hash(m.get(&copy))), (gclab_core::LockState::Biasable, None));
    });
}

#[test]
fn a_finalizer_comes_after_weak_references_and_before_phantoms_and_weak_handles() {
    everywhere(|m, shape| {
        let target = new(m, shape);
        let references = [Strength::Weak, Strength::Final, Strength::Phantom].map(|strength| {
            let reference = new(m, define(m, Shape::reference("Reference", strength, 0, 0)));
            m.set_referent(m.get(&reference), m.get(&target));
            reference
        });
        let handle = m.weak(m.get(&target));
        drop(target);
        for (due, is_cleared) in [(&references[..2], false), (&references[2..], true)] {
            m.collect(Goal::Full);
            let collects = m.runtime().collects();
            let pending: Vec<_> = std::iter::from_fn(|| m.take_pending()).collect();
            assert_eq!(pending, due.iter().filter(|_| collects).map(|due| m.get(due)).collect::<Vec<_>>());
            assert_eq!(handle.is_cleared(), is_cleared && collects);
            m.clear_referent(m.get(&references[1]));
        }
    });
}

#[derive(Default)]
struct Recorder(Mutex<Vec<String>>);

impl Observer for Recorder {
    fn observe(&self, event: &Event) {
        self.0.lock().unwrap().push(match event {
            Event::Start { collector, .. } => (*collector).to_owned(),
            Event::Pause(pause) => pause.reason.to_owned(),
            Event::Note(note) => format!("{} {}", note.tags, note.text),
            Event::Exit(summary) => format!("exit {}", summary.statistics.locks.count(Transition::Deflate)),
            _ => return,
        });
    }

    fn wants(&self, tags: &str, _: gclab_core::Level) -> bool {
        ["biasedlocking", "monitorinflation"].contains(&tags)
    }
}

#[test]
fn observers_see_locks_pauses_and_totals() {
    let (registry, recorder) = (gclab_collectors::registry(), Arc::new(Recorder::default()));
    let options = registry.options().with(["-Xmx8m", "-XX:+UseSerialGC"]).unwrap();
    let builder = Runtime::builder(registry.select(&options).unwrap(), &options);
    let runtime = builder.observer(recorder.clone()).build().unwrap();
    let mut m = runtime.attach();
    let shape = cell_shape(&m);
    let cell = new(&mut m, shape);
    m.synchronized(&cell, |m| m.identity_hash(&cell));
    m.explicit_collection();
    drop(m);
    let summary = runtime.finish();
    assert_eq!((summary.allocated_bytes, summary.statistics.pauses.len()), (24, 1));
    let expected = [
        "serial",
        "biasedlocking Revoked own bias: Cell@",
        "monitorinflation Inflated (hash): Cell@",
        "System.gc()",
        "monitorinflation Deflated 1 idle monitors, 0 in use",
        "exit 1",
    ];
    let seen = recorder.0.lock().unwrap();
    assert!(
        seen.len() == expected.len() && seen.iter().zip(expected).all(|(a, b)| a.starts_with(b)),
        "{seen:?}"
    );
}

#[test]
fn bad_options_are_refused_by_name() {
    let registry = gclab_collectors::registry();
    for (arguments, cause) in [
        ("-XX:+UseBiasedLoking", "Did you mean 'UseBiasedLocking'?"),
        ("-XX:UseTLAB=1", "Write -XX:+UseTLAB"),
        ("-XX:BiasedLockingDecayTime=0", "from 1 to"),
        ("-Xmx", "Invalid maximum heap size"),
        ("-Xmx9999999999t", "Invalid maximum heap size"),
        ("-Xmx1é", "Invalid maximum heap size"),
        ("-Xmx1k", "Too small"),
        ("-Xms9m -Xmx8m", "larger value than the maximum"),
        ("-XX:+UseSerialGC -XX:+UseParallelGC", "Multiple garbage collectors"),
        ("-XX:Collector=serail", "Did you mean 'serial'?"),
    ] {
        let options = registry.options().with(arguments.split(' '));
        let built =
            options.and_then(|options| Runtime::builder(registry.select(&options)?, &options).build());
        let refusal = built.err().expect(arguments).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
