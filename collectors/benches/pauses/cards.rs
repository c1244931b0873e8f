//! Young pauses whose cost lies in the old generation: an array of nodes, some of which are replaced.

use gclab_core::{Goal, Runtime, Shape};

use crate::{median, time};

/// The pause after no store, after stores into 1% of the nodes, into 1% of the array, and into all of it.
pub fn measure(runtime: &Runtime, length: usize) -> [f64; 4] {
    let (mutator, mut random) = (&mut runtime.attach(), fastrand::Rng::with_seed(1));
    let shapes = [Shape::reference_array("array"), Shape::record("node", 2, 1)];
    let [array, node] = shapes.map(|shape| runtime.define(&shape).unwrap());
    let array = mutator.allocate_array(array, length).unwrap();
    for index in 0..length {
        let new = mutator.allocate(node).unwrap();
        mutator.store(mutator.get(&array), index, Some(mutator.get(&new)));
    }
    [(0, false), (length / 100, true), (length / 100, false), (length, false)].map(|(stores, into_nodes)| {
        let round = |_| {
            mutator.collect(Goal::Full);
            for store in 0..stores {
                let index = if stores == length { store } else { random.usize(..length) };
                let new = mutator.allocate(node).unwrap();
                let (array, new) = (mutator.get(&array), Some(mutator.get(&new)));
                if into_nodes {
                    mutator.store(mutator.load(array, index).unwrap(), 0, new);
                } else {
                    mutator.store(array, index, new);
                }
            }
            time(mutator, Goal::Young)
        };
        median((0..5).map(round).collect())
    })
}
