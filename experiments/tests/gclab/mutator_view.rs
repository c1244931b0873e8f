//! The reported pauses are the ones that a program feels.

use gclab::measure::trace::{self, TraceWriter};
use gclab::profile::Span;
use gclab::runtime::platform::thread_cpu_time;
use gclab::runtime::{Runtime, Shape};
use std::sync::Arc;

/// A few allocations during which the collector ran, as the mutator timed them.
struct Felt {
    from_ns: u64,
    to_ns: u64,
    cpu_ns: u64,
}

#[test]
fn reported_pauses_agree_with_the_stalls_that_a_mutator_measures() {
    let registry = gclab::collectors::registry();
    let options = registry.options().with(["-Xms48m", "-Xmx48m"]).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let writer = Arc::new(TraceWriter::create(file.path()).unwrap());
    let runtime =
        Runtime::builder(registry.find("serial").unwrap(), &options).observer(writer).build().unwrap();
    let node = runtime.define(&Shape::record("Node", 1, 4)).unwrap();
    let table = runtime.define(&Shape::reference_array("Table")).unwrap();

    let mut mutator = runtime.attach();
    let (slots, now) = (300_000, || runtime.events().now().as_nanos() as u64);
    let table = mutator.allocate_array(table, slots).unwrap();
    let mut felt = Vec::new();
    let mut newest = mutator.allocate(node).unwrap();
    for batch in 0..30_000 {
        let (from_ns, cpu) = (now(), thread_cpu_time());
        let (witness, address) = (mutator.local(mutator.get(&newest)), mutator.get(&newest).raw());
        for index in 0..100 {
            newest = mutator.allocate(node).unwrap();
            mutator.store(mutator.get(&table), (batch * 100 + index) % slots, Some(mutator.get(&newest)));
        }
        let (cpu_ns, to_ns) = ((thread_cpu_time() - cpu).as_nanos() as u64, now());
        // The mutator knows of a collection, without asking, because a new object has moved.
        if mutator.get(&witness).raw() != address {
            felt.push(Felt { from_ns, to_ns, cpu_ns });
        }
    }
    drop((table, newest, mutator));
    runtime.finish();

    let (profile, account) = trace::read(file.path(), None).unwrap();
    let mut pauses: Vec<Span> = profile.lanes.values().flatten().copied().collect();
    pauses.sort_by_key(|pause| pause.0);
    assert!(account.mishaps.is_some() && pauses.len() >= 5);
    assert_eq!(pauses.len(), felt.len());
    for (&Span(start, length), felt) in pauses.iter().zip(&felt) {
        assert!(
            felt.from_ns <= start && start + length <= felt.to_ns,
            "a pause lies outside the stall that was felt"
        );
    }
    // Nor is work left out of them. The thread's CPU time does not grow when the machine is busy.
    let (reported, worked) = (profile.pause_total_ns(), felt.iter().map(|felt| felt.cpu_ns).sum::<u64>());
    println!(
        "reported {reported} ns, felt {} ns",
        felt.iter().map(|felt| felt.to_ns - felt.from_ns).sum::<u64>()
    );
    assert!(reported >= worked / 10 * 9, "{reported} of {worked} ns reported");
}
