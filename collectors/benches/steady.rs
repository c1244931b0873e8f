//! Runs a collector under a mutator that keeps replacing parts of two million live objects, as fast as the Rust
//! API allows, and prints how its pauses compare with the goal.
//!
//! `cargo bench -p gclab-collectors --bench steady -- SHAPE,… HEAP-MULTIPLE GOAL-MS,… [OPTION…]`
//!
//! The shapes are `trees`, `table`, `graph` and `queue`. The heap is a multiple of the live bytes.

use fastrand::Rng;
use gclab_core::{Local, Mutator, PauseKind, Runtime, Shape, ShapeId};

const OBJECTS: usize = 2_000_000;
/// How many times over the live objects are replaced.
const TURNOVERS: usize = 6;
/// The objects that die at once, for each that lasts.
const GARBAGE: usize = 3;
const NODE_BYTES: usize = 24;
const TREE_NODES: usize = 1023;

struct Program<'m> {
    mutator: &'m mut Mutator,
    node: ShapeId,
    table: Local,
    random: Rng,
}

/// A shape's name, the length of its table, the live bytes for each element, and how to replace one.
type Kind = (&'static str, usize, usize, fn(&mut Program<'_>, usize));

const KINDS: [Kind; 4] = [
    ("trees", OBJECTS / TREE_NODES, TREE_NODES * NODE_BYTES, |program, index| {
        let tree = program.tree(TREE_NODES);
        program.put(index, &tree);
    }),
    ("table", OBJECTS / 3, 3 * NODE_BYTES + 4, |program, index| {
        let entry = program.tree(3);
        program.put(index, &entry);
    }),
    ("graph", OBJECTS / 2, 2 * NODE_BYTES + 4, |program, index| program.rewire(index)),
    ("queue", OBJECTS, NODE_BYTES, |program, _| program.enqueue()),
];

impl Program<'_> {
    fn node(&mut self) -> Local {
        (0..GARBAGE).for_each(|_| _ = self.mutator.allocate_unrooted(self.node).unwrap());
        self.mutator.allocate(self.node).unwrap()
    }

    fn tree(&mut self, nodes: usize) -> Local {
        let root = self.node();
        for side in (0..2).filter(|_| nodes > 1) {
            let child = self.tree(nodes / 2);
            self.mutator.store(self.mutator.get(&root), side, Some(self.mutator.get(&child)));
        }
        root
    }

    fn put(&self, index: usize, object: &Local) {
        self.mutator.store(self.mutator.get(&self.table), index, Some(self.mutator.get(object)));
    }

    /// A new node points at two others at random. The one that it replaces lives on only as their target.
    fn rewire(&mut self, index: usize) {
        let (fresh, mutator) = (self.node(), &*self.mutator);
        let table = mutator.get(&self.table);
        for side in 0..2 {
            let other = mutator.load(table, self.random.usize(..mutator.length(table)));
            mutator.store(mutator.get(&fresh), side, other);
            mutator.load(table, index).into_iter().for_each(|old| mutator.store(old, side, None));
        }
        self.put(index, &fresh);
    }

    /// The table holds the head and the tail of a list. The head's data word counts up to the list's full length.
    fn enqueue(&mut self) {
        let (fresh, mutator) = (self.node(), &*self.mutator);
        let (table, fresh) = (mutator.get(&self.table), mutator.get(&fresh));
        let mut head = mutator.load(table, 0).unwrap_or(fresh);
        mutator.load(table, 1).into_iter().for_each(|tail| mutator.store(tail, 0, Some(fresh)));
        let length = mutator.read(head, 0);
        if length == OBJECTS as u64 {
            head = mutator.load(head, 0).unwrap();
        }
        mutator.write(head, 0, (length + 1).min(OBJECTS as u64));
        mutator.store(table, 0, Some(head));
        mutator.store(table, 1, Some(fresh));
    }
}

fn run((name, elements, element_bytes, replace): Kind, multiple: f64, goal: u64, extra: &[String]) {
    let heap = ((elements * element_bytes) as f64 * multiple) as usize;
    let arguments = [format!("-Xms{heap}"), format!("-Xmx{heap}"), format!("-XX:MaxGCPauseMillis={goal}")];
    let registry = gclab_collectors::registry();
    let options = registry.options().with(arguments.iter().chain(extra)).unwrap();
    let runtime = Runtime::builder(registry.select(&options).unwrap(), &options).build().unwrap();
    let shapes = [Shape::record("node", 2, 1), Shape::reference_array("table")];
    let [node, array] = shapes.map(|shape| runtime.define(&shape).unwrap());
    let mutator = &mut runtime.attach();
    let table = mutator.allocate_array(array, if name == "queue" { 2 } else { elements }).unwrap();
    let mut program = Program { mutator, node, table, random: Rng::with_seed(1) };
    (0..elements).for_each(|index| replace(&mut program, index));
    for _ in 0..TURNOVERS * elements {
        let index = program.random.usize(..elements);
        replace(&mut program, index);
    }

    let (statistics, wall) = (runtime.statistics(), runtime.events().now());
    let (pauses, millis) = (&statistics.pauses, |nanos: u64| nanos as f64 / 1e6);
    println!(
        "{name:6} {goal:5} {:7} {:7.1}% {:6.2} {:6.2} {:6.2} {:7} {:7} {:7} {:7} {:6} {:5}",
        pauses.len(),
        100.0 * pauses.quantile_below(goal * 1_000_000),
        millis(pauses.value_at_quantile(0.5)),
        millis(pauses.value_at_quantile(0.99)),
        millis(pauses.max()),
        statistics.pause_time.as_millis(),
        statistics.stall_time.as_millis(),
        (statistics.pause_cpu + statistics.concurrent_cpu).as_millis(),
        wall.as_millis(),
        runtime.cycles().finished,
        statistics.collections_of(PauseKind::Full),
    );
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let word = |index: usize, default| arguments.get(index).map_or(default, String::as_str);
    let multiple = word(1, "4").parse().expect("the heap multiple is a number");
    println!(
        "shape   goal  pauses   within    p50    p99    max  paused stalled  gc cpu    wall cycles  full"
    );
    for name in word(0, "trees,table,graph,queue").split(',') {
        let kind = *KINDS.iter().find(|kind| kind.0 == name).expect("shapes: trees, table, graph, queue");
        for goal in word(2, "5").split(',') {
            let goal = goal.parse().expect("a goal is a number of milliseconds");
            run(kind, multiple, goal, arguments.get(3..).unwrap_or_default());
        }
    }
}
