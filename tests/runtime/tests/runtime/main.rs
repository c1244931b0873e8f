//! The runtime core as a program uses it.

mod bias;
mod heap;
mod monitors;
mod pins;
mod scale;
mod tutorials;

use std::time::{Duration, Instant};

use gclab_core::{Handle, LockState, Mutator, Runtime, ShapeId, Transition};

fn start(options: &[&str], test: impl FnOnce(&mut Mutator, ShapeId)) {
    run(gclab_collectors::registry().find("serial").unwrap(), options, test);
}

fn run(spec: &gclab_core::CollectorSpec, options: &[&str], test: impl FnOnce(&mut Mutator, ShapeId)) {
    println!("{} {options:?}", spec.name);
    let mut mutator = Runtime::new(spec, &[&["-Xmx32m"], options].concat()).unwrap().attach();
    let shape = gclab_runtime_tests::cell_shape(&mutator);
    test(&mut mutator, shape);
}

/// Runs `test` under every collector, at both widths.
fn everywhere(test: impl Fn(&mut Mutator, ShapeId)) {
    for spec in gclab_collectors::registry().specs() {
        for width in ["-XX:+UseCompressedOops", "-XX:-UseCompressedOops"] {
            run(spec, &[width, "-XX:+PoisonFreedMemory", "-XX:+VerifyAfterGC"], &test);
        }
    }
}

fn state(m: &Mutator, object: &impl Handle) -> LockState {
    m.mark_word(m.get(object)).lock
}

fn count(m: &Mutator, transition: Transition) -> u64 {
    m.runtime().statistics().locks.count(transition)
}

fn until(m: &mut Mutator, ready: impl Fn(&mut Mutator) -> bool) {
    let start = Instant::now();
    while !ready(m) {
        assert!(start.elapsed() < Duration::from_secs(60), "the other threads never got there");
        m.sleep(Duration::from_micros(200));
    }
}

/// Runs `work` on a second mutator of this thread, while the first is in a safe region.
fn as_another<T>(m: &mut Mutator, work: impl FnOnce(&mut Mutator) -> T) -> T {
    let runtime = m.runtime().clone();
    m.blocking(|| work(&mut runtime.attach()))
}
