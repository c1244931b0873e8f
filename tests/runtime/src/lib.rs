//! What the runtime's tests, its benchmark and its soak share.

use std::time::{Duration, Instant};

use gclab_core::{CollectorSpec, Global, Goal, Handle, Local, Mutator, Runtime, Shape, ShapeId};

/// Runs `work` on `threads` new mutators and `meanwhile` on this one, and waits for them all.
pub fn beside<T>(
    mutator: &mut Mutator,
    threads: usize,
    work: impl Fn(&mut Mutator, usize) + Sync,
    meanwhile: impl FnOnce(&mut Mutator) -> T,
) -> T {
    let (runtime, work) = (&mutator.runtime().clone(), &work);
    std::thread::scope(|scope| {
        let spawn = |index| {
            let builder = std::thread::Builder::new().stack_size(256 << 10);
            builder.spawn_scoped(scope, move || work(&mut runtime.attach(), index)).expect("a thread starts")
        };
        let others: Vec<_> = mutator.blocking(|| (0..threads).map(spawn).collect());
        let result = meanwhile(mutator);
        mutator.blocking(|| others.into_iter().for_each(|other| other.join().expect("no thread panics")));
        result
    })
}

/// Defines a shape with one reference and one data word.
pub fn cell_shape(mutator: &Mutator) -> ShapeId {
    mutator.runtime().define(&Shape::record("Cell", 1, 1)).expect("the shape is valid")
}

/// Allocates an object that there is room for.
pub fn new(mutator: &mut Mutator, shape: ShapeId) -> Local {
    mutator.allocate(shape).expect("the heap has room")
}

/// Allocates an object for several threads.
pub fn shared(mutator: &mut Mutator, shape: ShapeId) -> Global {
    let object = new(mutator, shape);
    mutator.global(mutator.get(&object))
}

/// Adds to an object's first data word, not atomically, and returns the sum.
#[inline]
pub fn add(mutator: &Mutator, cell: &impl Handle, amount: u64) -> u64 {
    let sum = mutator.read(mutator.get(cell), 0) + amount;
    mutator.write(mutator.get(cell), 0, sum);
    sum
}

/// Has 64 threads update a few counters under their locks while collections are forced, and panics if an
/// update or a hash is lost. Each round has new counters of a new shape, so that they begin young and
/// biasable. Returns the number of updates and the runtime.
pub fn soak(spec: &CollectorSpec, options: &[&str], time: Duration) -> (u64, Runtime) {
    const THREADS: usize = 64;
    const UPDATES: usize = 600;
    let runtime = Runtime::new(spec, &[&["-Xmx64m"], options].concat()).expect("the options are valid");
    let (mut main, start, mut updates) = (runtime.attach(), Instant::now(), 0);
    while updates == 0 || start.elapsed() < time {
        let shape = cell_shape(&main);
        let counters: Vec<_> =
            (0..4).map(|_| (shared(&mut main, shape), std::sync::OnceLock::new())).collect();
        let update = |m: &mut Mutator, thread: usize| {
            for turn in thread..thread + UPDATES {
                let (counter, hash) = &counters[turn % counters.len()];
                if turn % 97 == 96 {
                    let found = m.identity_hash(counter);
                    assert_eq!(*hash.get_or_init(|| found), found, "a hash has changed");
                }
                m.synchronized(counter, |m| {
                    let before = add(m, counter, 0);
                    match turn % 601 {
                        0 if thread.is_multiple_of(4) => {
                            m.collect(if thread == 32 { Goal::Full } else { Goal::Young })
                        }
                        0 => m.deflate_idle_monitors(),
                        7 | 300 => m.blocking(std::thread::yield_now),
                        _ => m.poll(),
                    }
                    m.synchronized(counter, |m| m.write(m.get(counter), 0, before + 1));
                    match turn % 151 {
                        0 => _ = m.wait(counter, Some(Duration::from_micros(50))).expect("the lock is held"),
                        1 => m.notify_all(counter).expect("the lock is held"),
                        _ => {}
                    }
                });
            }
        };
        beside(&mut main, THREADS, update, |m| m.collect(Goal::Cycle));
        let total: u64 = counters.iter().map(|(counter, _)| add(&main, counter, 0)).sum();
        assert_eq!(total, (THREADS * UPDATES) as u64, "updates were lost under {}", spec.name);
        updates += total;
    }
    (updates, runtime)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/architecture.md")]
struct ArchitecturePage;
