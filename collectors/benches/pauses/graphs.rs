//! The heap shapes that are measured.

use gclab_core::{Local, Mutator, Runtime, Shape, ShapeId};

/// Builds a graph of about this many objects, and returns its root.
pub type Build = fn(&Shapes, &mut Mutator, usize) -> Local;

pub const GRAPHS: [(&str, Build); 5] = [
    ("trees", Shapes::trees),
    ("sparse", Shapes::sparse),
    ("map", Shapes::map),
    ("random", Shapes::random),
    ("list", Shapes::list),
];

/// Objects like Java's, with the same fields.
pub struct Shapes {
    pub node: ShapeId,
    entry: ShapeId,
    string: ShapeId,
    array: ShapeId,
    bytes: ShapeId,
}

fn link(mutator: &Mutator, from: &Local, field: usize, to: &Local) {
    mutator.store(mutator.get(from), field, Some(mutator.get(to)));
}

impl Shapes {
    pub fn define(runtime: &Runtime) -> Self {
        let define = |shape| runtime.define(&shape).unwrap();
        Self {
            node: define(Shape::record("node", 2, 1)),
            entry: define(Shape::record("entry", 3, 1)),
            string: define(Shape::record("string", 1, 1)),
            array: define(Shape::reference_array("array")),
            bytes: define(Shape::data_array("bytes", 1)),
        }
    }

    fn tree(&self, mutator: &mut Mutator, depth: u32, garbage: &mut impl FnMut() -> bool) -> Local {
        while garbage() {
            mutator.allocate(self.node).unwrap();
        }
        let node = mutator.allocate(self.node).unwrap();
        for field in 0..if depth > 1 { 2 } else { 0 } {
            let child = self.tree(mutator, depth - 1, garbage);
            link(mutator, &node, field, &child);
        }
        node
    }

    fn forest(&self, mutator: &mut Mutator, objects: usize, mut garbage: impl FnMut() -> bool) -> Local {
        let forest = mutator.allocate_array(self.array, objects >> 14).unwrap();
        for index in 0..objects >> 14 {
            let tree = self.tree(mutator, 14, &mut garbage);
            link(mutator, &forest, index, &tree);
        }
        forest
    }

    /// Binary trees of 16,383 nodes.
    fn trees(&self, mutator: &mut Mutator, objects: usize) -> Local {
        self.forest(mutator, objects, || false)
    }

    /// The same, with as many dead nodes strewn between them.
    fn sparse(&self, mutator: &mut Mutator, objects: usize) -> Local {
        let mut random = fastrand::Rng::with_seed(1);
        self.forest(mutator, objects, || random.bool())
    }

    /// A chained hash table whose entries each have a string, its bytes and a value.
    fn map(&self, mutator: &mut Mutator, objects: usize) -> Local {
        let (buckets, mut random) = ((objects / 3).next_power_of_two(), fastrand::Rng::with_seed(1));
        let table = mutator.allocate_array(self.array, buckets).unwrap();
        for _ in 0..objects / 4 {
            let bytes = mutator.allocate_array(self.bytes, random.usize(6..20)).unwrap();
            let [key, value, entry] =
                [self.string, self.node, self.entry].map(|shape| mutator.allocate(shape).unwrap());
            link(mutator, &key, 0, &bytes);
            link(mutator, &entry, 0, &key);
            link(mutator, &entry, 1, &value);
            let bucket = random.usize(..buckets);
            mutator.store(mutator.get(&entry), 2, mutator.load(mutator.get(&table), bucket));
            link(mutator, &table, bucket, &entry);
        }
        table
    }

    /// Nodes with two random edges each. A thousand of them are roots, which reach about 80% of the rest.
    fn random(&self, mutator: &mut Mutator, objects: usize) -> Local {
        let (count, mut random) = (objects / 4 * 5, fastrand::Rng::with_seed(1));
        let all = mutator.allocate_array(self.array, count).unwrap();
        for index in 0..count {
            let node = mutator.allocate(self.node).unwrap();
            link(mutator, &all, index, &node);
        }
        let roots = mutator.allocate_array(self.array, 1000).unwrap();
        let all = mutator.get(&all);
        for edge in 0..2 * count {
            mutator.store(
                mutator.load(all, edge / 2).unwrap(),
                edge % 2,
                mutator.load(all, random.usize(..count)),
            );
        }
        mutator.copy(all, 0, mutator.get(&roots), 0, 1000);
        roots
    }

    /// One singly linked list.
    fn list(&self, mutator: &mut Mutator, objects: usize) -> Local {
        let mut head = mutator.allocate(self.node).unwrap();
        for _ in 1..objects {
            let node = mutator.allocate(self.node).unwrap();
            link(mutator, &node, 0, &head);
            head = node;
        }
        head
    }
}
