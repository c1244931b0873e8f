//! Memory goes back to the operating system when a heap shrinks.
//!
//! It reads the resident size of the process, so it is the only test of its executable.

use gclab_core::{Goal, Mutator, PAGE, Runtime, Shape, Step};

const MB: usize = 1 << 20;
/// With this much, each mark bitmap takes 8 MB.
const LIVE: usize = 512 * MB;
const ARRAY: usize = 2000;

/// The resident bytes, but for those of files.
fn resident() -> usize {
    let text = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: Vec<usize> = text.split_whitespace().map(|field| field.parse().unwrap()).collect();
    (pages[1] - pages[2]) * PAGE
}

/// Collects, and does all the concurrent work that follows.
fn collect(runtime: &Runtime, mutator: &mut Mutator, goal: Goal) {
    mutator.collect(goal);
    mutator.finish_cycle();
    while runtime.background_threads() != 0 && mutator.step(0, 1 << 20) == Step::Worked {}
}

#[test]
fn a_heap_that_shrinks_gives_back_its_pages_and_its_side_tables() {
    for (collector, goal, more) in [
        ("serial", Goal::Full, "-XX:+PrefaultCopyRoom"),
        ("parallel", Goal::Full, "-XX:-UseAdaptiveSizePolicy"),
        ("cms", Goal::Full, "-XX:+PrefaultCopyRoom"),
        ("cms", Goal::Cycle, "-XX:MaxTenuringThreshold=0"),
        ("g1", Goal::Full, "-XX:+PrefaultCopyRoom"),
        ("g1", Goal::Cycle, "-XX:+PrefaultCopyRoom"),
    ] {
        let registry = gclab_collectors::registry();
        // Small pages make the count exact.
        let options =
            registry.options().with(["-Xms4m", "-Xmx2g", "-XX:-UseTransparentHugePages", more]).unwrap();
        let before = resident();
        let runtime =
            Runtime::builder(registry.find(collector).unwrap(), &options).manual_steps().build().unwrap();
        let [array, bytes] = [Shape::reference_array("array"), Shape::data_array("bytes", 1)]
            .map(|it| runtime.define(&it).unwrap());
        let mutator = &mut runtime.attach();

        let table = mutator.allocate_array(array, LIVE / ARRAY).unwrap();
        for index in 0..LIVE / ARRAY {
            let object = mutator.allocate_array(bytes, ARRAY).unwrap();
            mutator.store(mutator.get(&table), index, Some(mutator.get(&object)));
        }
        // Both kinds of marking touch their tables.
        collect(&runtime, mutator, Goal::Full);
        collect(&runtime, mutator, Goal::Cycle);
        assert!(resident() > before + LIVE);

        // The newest object lies at the top, where it stays unless the heap is compacted.
        let _newest = mutator.local(mutator.load(mutator.get(&table), LIVE / ARRAY - 1).unwrap());
        drop(table);
        for _ in 0..6 {
            mutator.allocate_array(bytes, ARRAY).unwrap();
            collect(&runtime, mutator, goal);
        }
        let (kept, capacity) = (resident().saturating_sub(before), runtime.usage().capacity());
        println!("{collector} {goal:?}: {}K resident, {}K of capacity", kept >> 10, capacity >> 10);
        // Memory goes back in huge pages, so up to one stays at each of three ends of spaces.
        assert!(capacity < 8 * MB && kept < 13 * MB, "{collector} after {goal:?}");
    }
}
