//! The cost of each lock state, of allocation and of a stop. Cases take turns, and each gives its median.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::Instant;

use gclab_core::{Global, Mutator, Runtime};
use gclab_runtime_tests::{add, beside, cell_shape, shared};

const ROUNDS: usize = 7;
const TURNS: usize = 4_000_000;

type Case = (&'static str, fn(&mut Mutator) -> f64);

fn nanoseconds_each(turns: usize, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64 / turns as f64
}

/// The interpreter's path: a lock and an unlock of an object in a register.
fn uncontended(m: &mut Mutator, prepare: fn(&mut Mutator, &Global)) -> f64 {
    let shape = cell_shape(m);
    let cell = shared(m, shape);
    prepare(m, &cell);
    let object = m.get(&cell);
    nanoseconds_each(TURNS, || {
        for _ in 0..TURNS {
            assert!(m.try_lock_fast(object));
            black_box(());
            m.unlock(object).unwrap();
        }
    })
}

fn in_parallel(m: &mut Mutator, threads: usize, turn: impl Fn(&mut Mutator, usize) + Sync) -> f64 {
    let work = |m: &mut Mutator, _| (0..TURNS / threads).for_each(|index| turn(m, index));
    nanoseconds_each(TURNS, || beside(m, threads, work, |_| ()))
}

fn monitors<const OBJECTS: usize>(m: &mut Mutator, threads: usize) -> f64 {
    let shape = cell_shape(m);
    let cells = [(); OBJECTS].map(|()| shared(m, shape));
    in_parallel(m, threads, |m, index| {
        let cell = &cells[index % OBJECTS];
        m.lock(cell);
        add(m, cell, 1);
        m.unlock(m.get(cell)).unwrap();
        m.poll();
    })
}

fn mutexes<const OBJECTS: usize>(m: &mut Mutator, threads: usize) -> f64 {
    let shape = cell_shape(m);
    let cells = [(); OBJECTS].map(|()| parking_lot::Mutex::new(shared(m, shape)));
    in_parallel(m, threads, |m, index| {
        add(m, &*cells[index % OBJECTS].lock(), 1);
        m.poll();
    })
}

fn allocation(m: &mut Mutator) -> f64 {
    let shape = cell_shape(m);
    nanoseconds_each(TURNS, || (0..TURNS).for_each(|_| _ = black_box(m.allocate_unrooted(shape).unwrap())))
}

fn stop(m: &mut Mutator) -> f64 {
    let barrier = Barrier::new(1001);
    let meet = |m: &mut Mutator, times| m.blocking(|| (0..times).for_each(|_| _ = barrier.wait()));
    beside(
        m,
        1000,
        |m, _| meet(m, 2),
        |m| {
            meet(m, 1);
            m.sleep(std::time::Duration::from_millis(50));
            let time = nanoseconds_each(1, || m.stop_the_world("Benchmark", |_| ()));
            meet(m, 1);
            time
        },
    )
}

fn main() {
    let cases: [Case; 11] = [
        ("biased", |m| uncontended(m, |_, _| ())),
        ("lightweight", |m| uncontended(m, |m, cell| _ = m.identity_hash(cell))),
        ("monitor, uncontended", |m| {
            uncontended(m, |m, cell| _ = m.synchronized(cell, |m| m.identity_hash(cell)))
        }),
        ("2 threads, 1 monitor", |m| monitors::<1>(m, 2)),
        ("2 threads, 1 parking_lot::Mutex", |m| mutexes::<1>(m, 2)),
        ("4 threads, 2 monitors", |m| monitors::<2>(m, 4)),
        ("4 threads, 2 parking_lot::Mutex", |m| mutexes::<2>(m, 4)),
        ("16 threads, 1 monitor", |m| monitors::<1>(m, 16)),
        ("16 threads, 1 parking_lot::Mutex", |m| mutexes::<1>(m, 16)),
        ("allocation of 24 bytes", allocation),
        ("stop and resume 1,000 blocked threads", stop),
    ];
    let runtime = Runtime::new(gclab_collectors::registry().find("serial").unwrap(), &["-Xmx64m"]).unwrap();
    let mut mutator = runtime.attach();
    let rounds = [(); ROUNDS].map(|()| cases.map(|(_, case)| case(&mut mutator)));
    for (index, (name, _)) in cases.iter().enumerate() {
        let mut times = rounds.map(|round| round[index]);
        times.sort_by(f64::total_cmp);
        println!("{name:<40}{:>10.2} ns  ({:.2} to {:.2})", times[ROUNDS / 2], times[0], times[ROUNDS - 1]);
    }
}
