//! Times single pauses over five heap shapes.
//!
//! `cargo bench -p gclab-collectors --bench pauses -- [COLLECTOR,…] [GRAPH,…] [OBJECTS]`
//!
//! A collector is a name, or a number of workers: one means Serial, and more mean Parallel. Each figure is a median, in milliseconds:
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

fn runtime(collector: &str, objects: usize, recorder: Arc<Recorder>) -> Runtime {
    let heap = objects * 256;
    let mut arguments = vec![format!("-Xms{heap}"), format!("-Xmx{heap}")];
    let name = match collector.parse::<usize>() {
        Ok(1) => "serial",
        Ok(workers) => {
            arguments.extend([
                format!("-XX:ParallelGCThreads={workers}"),
                "-XX:-UseAdaptiveSizePolicy".to_owned(),
            ]);
            "parallel"
        }
        Err(_) => collector,
    };
    let registry = gclab_collectors::registry();
    let spec = registry.find(name).unwrap_or_else(|error| panic!("{error}"));
    Runtime::builder(spec, &registry.options().with(&arguments).unwrap()).observer(recorder).build().unwrap()
}

fn measure(collector: &str, build: Build, objects: usize) -> ([f64; 3], Phases) {
    let (recorder, mut phases) = (Arc::new(Recorder::default()), Phases::default());
    let runtime = runtime(collector, objects, recorder.clone());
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
    let collectors: Vec<_> = argument(0, "1,2,16").split(',').collect();
    println!("{:8} {:>12} {:>8} {:>8} {:>8}", "graph", "collector", "young", "moving", "settled");
    let mut wide = BTreeMap::<&str, Vec<Phases>>::new();
    for name in argument(1, "trees,sparse,map,random,list").split(',') {
        let graph = GRAPHS
            .iter()
            .find(|graph| graph.0 == name)
            .expect("the graphs are trees, sparse, map, random and list");
        for &collector in &collectors {
            let ([young, moving, settled], phases) = measure(collector, graph.1, objects);
            if name != "list" {
                wide.entry(collector).or_default().push(phases);
            }
            println!("{name:8} {collector:>12} {young:8.2} {moving:8.1} {settled:8.1}");
        }
    }
    println!("\n{:>16} {:>8} {:>8} {:>8} {:>8}", "collector", "clean", "fields", "elements", "all");
    for &collector in &collectors {
        let [clean, fields, elements, all] =
            cards::measure(&runtime(collector, objects, Arc::default()), objects);
        println!("{collector:>16} {clean:8.3} {fields:8.2} {elements:8.2} {all:8.1}");
    }
    if let (Some(one), Some(two)) = (wide.get("1"), wide.get("2")) {
        phases::print(one, two);
    }
}
