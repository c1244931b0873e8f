//! Times single pauses over five heap shapes.
//!
//! `cargo bench -p gclab-collectors --bench pauses -- [WORKERS,…] [GRAPH,…] [OBJECTS]`
//!
//! One worker means Serial, and more mean Parallel. Each figure is a median, in milliseconds:
//!
//! - **young:** a young collection that an eighth as many objects survive.
//! - **moving:** a full collection in which every object moves.
//! - **settled:** another one straight after.
//! - **clean**, **fields**, **elements** and **all:** young collections beside an old array of nodes, after
//!   storing a new node nowhere, into 1% of the nodes, into 1% of the elements, and into every element.
//!
//! With 1 and 2 among the workers, a last table gives each phase's serial share over all graphs but the list.

mod cards;
mod graphs;
mod phases;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use gclab_core::{Goal, Mutator, Runtime};
use graphs::{Build, GRAPHS, Shapes};
use phases::{Phases, Recorder};

const ROUNDS: usize = 5;

fn time(mutator: &mut Mutator, goal: Goal) -> f64 {
    let start = Instant::now();
    mutator.collect(goal);
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn runtime(workers: usize, objects: usize, recorder: Arc<Recorder>) -> Runtime {
    let heap = objects * 256;
    let mut arguments = vec![format!("-Xms{heap}"), format!("-Xmx{heap}")];
    if workers > 1 {
        arguments
            .extend([format!("-XX:ParallelGCThreads={workers}"), "-XX:-UseAdaptiveSizePolicy".to_owned()]);
    }
    let registry = gclab_collectors::registry();
    let spec = registry.find(if workers > 1 { "parallel" } else { "serial" }).unwrap();
    Runtime::builder(spec, &registry.options().with(&arguments).unwrap()).observer(recorder).build().unwrap()
}

fn measure(workers: usize, build: Build, objects: usize) -> ([f64; 3], Phases) {
    let (recorder, mut phases) = (Arc::new(Recorder::default()), Phases::default());
    let runtime = runtime(workers, objects, recorder.clone());
    let (shapes, mutator) = (Shapes::define(&runtime), &mut runtime.attach());
    let (mut young, mut moving, mut settled) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..3 * ROUNDS {
        let _live = build(&shapes, mutator, objects / 8);
        young.push(phases.of("young", &recorder, || time(mutator, Goal::Young)));
    }
    for _ in 0..ROUNDS {
        let _live = build(&shapes, mutator, objects);
        moving.push(phases.of("full", &recorder, || time(mutator, Goal::Full)));
        settled.push(time(mutator, Goal::Full));
    }
    ([young, moving, settled].map(median), phases)
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let argument = |index: usize, default| arguments.get(index).map_or(default, String::as_str);
    let objects = argument(2, "4000000").parse().expect("the third argument is a number of objects");
    let workers = argument(0, "1,2,16").split(',').map(str::parse);
    let workers: Vec<usize> =
        workers.collect::<Result<_, _>>().expect("the first argument is numbers of workers");
    println!("{:8} {:>7} {:>8} {:>8} {:>8}", "graph", "workers", "young", "moving", "settled");
    let mut wide = BTreeMap::<usize, Vec<Phases>>::new();
    for name in argument(1, "trees,sparse,map,random,list").split(',') {
        let graph = GRAPHS
            .iter()
            .find(|graph| graph.0 == name)
            .expect("the graphs are trees, sparse, map, random and list");
        for &workers in &workers {
            let ([young, moving, settled], phases) = measure(workers, graph.1, objects);
            if name != "list" {
                wide.entry(workers).or_default().push(phases);
            }
            println!("{name:8} {workers:7} {young:8.2} {moving:8.1} {settled:8.1}");
        }
    }
    println!("\n{:>16} {:>8} {:>8} {:>8} {:>8}", "workers", "clean", "fields", "elements", "all");
    for &workers in &workers {
        let [clean, fields, elements, all] =
            cards::measure(&runtime(workers, objects, Arc::default()), objects);
        println!("{workers:16} {clean:8.3} {fields:8.2} {elements:8.2} {all:8.1}");
    }
    if let (Some(one), Some(two)) = (wide.get(&1), wide.get(&2)) {
        phases::print(one, two);
    }
}
