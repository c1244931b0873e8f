//! Linked structures whose whole content follows from one number, so that they can be checked.

use crate::workloads::Params;
use anyhow::{Context, Result, ensure};
use gclab_core::{Local, Mutator, Obj, OutOfMemory, Runtime, Shape, ShapeId};

/// The words for the parameter `shape`.
pub const SHAPES: [&str; 4] = ["tree", "list", "graph", "array"];
/// The words for the parameter `sizes`.
pub const SIZES: [&str; 3] = ["fixed", "uniform", "heavy-tailed"];

const LEFT: usize = 0;
const RIGHT: usize = 1;
const PAYLOAD: usize = 2;
const NODE_BYTES: usize = 32;
const ARRAY_HEADER_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Linking {
    Tree,
    List,
    /// A list in which each node also points to a random other one.
    Graph,
    Array,
}

#[derive(Clone, Copy)]
enum Sizes {
    Fixed,
    Uniform,
    HeavyTailed,
}

/// Builds and checks structures of one shape.
#[derive(Clone, Copy)]
pub(super) struct Structures {
    linking: Linking,
    pub objects: usize,
    mean_words: usize,
    sizes: Sizes,
    node: ShapeId,
    words: ShapeId,
    pub references: ShapeId,
}

/// The number that node `index` of structure `id` carries. Its high bits serve as random ones.
fn stamp(id: u64, index: usize) -> u64 {
    let product = id.wrapping_add(index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

impl Structures {
    pub fn define(runtime: &Runtime, params: &Params) -> Result<Self> {
        Ok(Self {
            linking: params.choice(
                "shape",
                &SHAPES,
                [Linking::Tree, Linking::List, Linking::Graph, Linking::Array],
            ),
            objects: params.count("objects"),
            mean_words: params.count("size").div_ceil(8),
            sizes: params.choice("sizes", &SIZES, [Sizes::Fixed, Sizes::Uniform, Sizes::HeavyTailed]),
            node: runtime.define(&Shape::record("Node", 3, 1))?,
            words: runtime.define(&Shape::data_array("Payload", 8))?,
            references: runtime.define(&Shape::reference_array("Table"))?,
        })
    }

    /// The mean size of a structure, with 32-bit references.
    pub fn bytes(&self) -> usize {
        let payload = if self.mean_words == 0 { 0 } else { ARRAY_HEADER_BYTES + 8 * self.mean_words };
        self.objects * (NODE_BYTES + payload)
    }

    fn payload_words(&self, stamp: u64) -> usize {
        let (mean, uniform) = (self.mean_words as f64, ((stamp >> 32) + 1) as f64 / (1u64 << 32) as f64);
        let words = match self.sizes {
            Sizes::Fixed => mean,
            Sizes::Uniform => 2.0 * mean * uniform,
            // Pareto with shape 1.5, cut off at a thousand times the mean.
            Sizes::HeavyTailed => (mean / 3.0 / (uniform * uniform).cbrt()).min(1000.0 * mean),
        };
        ((words + 0.5) as usize).max(1)
    }

    /// The node that a graph's node with this stamp points to.
    fn neighbour(&self, stamp: u64) -> usize {
        (((stamp >> 32) * self.objects as u64) >> 32) as usize
    }

    fn node(&self, mutator: &mut Mutator, stamp: u64) -> Result<Local, OutOfMemory> {
        let node = mutator.allocate(self.node)?;
        mutator.write(mutator.get(&node), 0, stamp);
        if self.mean_words > 0 {
            let words = self.payload_words(stamp);
            let payload = mutator.allocate_array(self.words, words)?;
            let payload = mutator.get(&payload);
            mutator.write(payload, 0, stamp);
            mutator.write(payload, words - 1, stamp);
            mutator.store(mutator.get(&node), PAYLOAD, Some(payload));
        }
        Ok(node)
    }

    /// Builds structure `id`.
    pub fn build(&self, mutator: &mut Mutator, id: u64) -> Result<Local, OutOfMemory> {
        match self.linking {
            Linking::Tree => self.subtree(mutator, id, 0),
            Linking::List => {
                let last = self.node(mutator, stamp(id, self.objects - 1))?;
                (0..self.objects - 1).rev().try_fold(last, |next, index| {
                    let node = self.node(mutator, stamp(id, index))?;
                    mutator.store(mutator.get(&node), LEFT, Some(mutator.get(&next)));
                    Ok(node)
                })
            }
            Linking::Array => self.array(mutator, id),
            Linking::Graph => {
                let array = self.array(mutator, id)?;
                let at = |index| {
                    (index < self.objects).then(|| mutator.load(mutator.get(&array), index)).flatten()
                };
                let node = |index| at(index).expect("the array has just been filled");
                for index in 0..self.objects {
                    mutator.store(node(index), LEFT, at(index + 1));
                    mutator.store(node(index), RIGHT, at(self.neighbour(stamp(id, index))));
                }
                Ok(mutator.local(node(0)))
            }
        }
    }

    fn subtree(&self, mutator: &mut Mutator, id: u64, index: usize) -> Result<Local, OutOfMemory> {
        let node = self.node(mutator, stamp(id, index))?;
        for (field, child) in self.children(index) {
            let child = self.subtree(mutator, id, child)?;
            mutator.store(mutator.get(&node), field, Some(mutator.get(&child)));
        }
        Ok(node)
    }

    fn children(&self, index: usize) -> impl Iterator<Item = (usize, usize)> {
        [(LEFT, 2 * index + 1), (RIGHT, 2 * index + 2)].into_iter().filter(|&(_, child)| child < self.objects)
    }

    fn array(&self, mutator: &mut Mutator, id: u64) -> Result<Local, OutOfMemory> {
        let array = mutator.allocate_array(self.references, self.objects)?;
        for index in 0..self.objects {
            let node = self.node(mutator, stamp(id, index))?;
            mutator.store(mutator.get(&array), index, Some(mutator.get(&node)));
        }
        Ok(array)
    }

    /// Checks that `root` is structure `id`, object by object.
    pub fn check(&self, mutator: &Mutator, root: Option<Obj<'_>>, id: u64) -> Result<()> {
        match self.linking {
            Linking::Tree => self.check_subtree(mutator, root, id, 0),
            Linking::Array => {
                let array = root.context("a structure has been lost")?;
                (0..self.objects).try_for_each(|i| {
                    self.check_node(mutator, mutator.load(array, i), stamp(id, i)).map(drop)
                })
            }
            Linking::List | Linking::Graph => {
                let mut next = root;
                for stamp_here in (0..self.objects).map(|index| stamp(id, index)) {
                    let node = self.check_node(mutator, next, stamp_here)?;
                    if self.linking == Linking::Graph {
                        self.check_node(
                            mutator,
                            mutator.load(node, RIGHT),
                            stamp(id, self.neighbour(stamp_here)),
                        )?;
                    }
                    next = mutator.load(node, LEFT);
                }
                Ok(())
            }
        }
    }

    fn check_subtree(&self, mutator: &Mutator, node: Option<Obj<'_>>, id: u64, index: usize) -> Result<()> {
        let node = self.check_node(mutator, node, stamp(id, index))?;
        self.children(index)
            .try_for_each(|(field, child)| self.check_subtree(mutator, mutator.load(node, field), id, child))
    }

    fn check_node<'m>(&self, mutator: &Mutator, node: Option<Obj<'m>>, stamp: u64) -> Result<Obj<'m>> {
        let node = node.context("an object has been lost")?;
        ensure!(mutator.read(node, 0) == stamp, "an object has been damaged");
        if self.mean_words > 0 {
            let payload = mutator.load(node, PAYLOAD).context("an array has been lost")?;
            let ends = [0, mutator.length(payload) - 1].map(|index| mutator.read(payload, index));
            ensure!(ends == [stamp; 2], "an array has been damaged");
        }
        Ok(node)
    }
}
