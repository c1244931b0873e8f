//! A breadth-first trace that examines each object before it reads it, and remembers the way there.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Address, Heap, ObjRef, POISON, RootSet, SlotBits, WORD, Width, World};

const POISON_WORD: u64 = u64::from_ne_bytes([POISON; WORD]);
/// How many links are shown at each end of a long path.
const PATH_ENDS: usize = 8;

/// What is asked of each reached object, and of each edge (holder, slot, target).
pub(super) struct Checks<'a> {
    pub(super) object: &'a dyn Fn(ObjRef) -> Result<(), String>,
    pub(super) edge: &'a dyn Fn(ObjRef, Address, ObjRef) -> Result<(), String>,
}

/// Where a reference was found.
#[derive(Clone, Copy)]
enum Source {
    Root {
        group: usize,
    },
    /// In `slot` of the object at this index of [`Trace::reached`].
    Field {
        holder: usize,
        slot: Address,
    },
}

pub(super) struct Trace<'a> {
    world: &'a World<'a>,
    heap: Heap<'a>,
    starts: &'a [AtomicU64],
    checks: Checks<'a>,
    reached: Vec<(ObjRef, Source)>,
    fault: Option<String>,
}

impl<'a> Trace<'a> {
    pub(super) fn new(world: &'a World<'a>, starts: &'a [AtomicU64], checks: Checks<'a>) -> Self {
        Self { world, heap: world.heap(), starts, checks, reached: Vec::new(), fault: None }
    }

    /// Returns the number of objects, or the fault nearest to a root.
    pub(super) fn run(mut self) -> Result<usize, String> {
        let (heap, roots) = (self.heap, self.world.roots(RootSet::All));
        for group in 0..roots.groups() {
            roots.visit_group(group, |slot| self.follow(Source::Root { group }, slot.bits()));
        }
        let mut holder = 0;
        while let (Some(&(object, _)), None) = (self.reached.get(holder), &self.fault) {
            heap.for_each_slot(object, heap.layout_of(object), |slot| {
                self.follow(Source::Field { holder, slot }, heap.load_bits(slot));
            });
            holder += 1;
        }
        // An overlap comes first, since it explains whatever else was found.
        let fault = self.find_overlap().or(self.fault.take());
        self.reached.iter().for_each(|(object, _)| self.starts[object.word() / 64].store(0, Relaxed));
        fault.map_or(Ok(self.reached.len()), Err)
    }

    fn follow(&mut self, source: Source, bits: SlotBits) {
        let (Some(named), None) = (bits.object(), &self.fault) else { return };
        let examined = self
            .resolve(bits)
            .map_err(|problem| (named, problem))
            .and_then(|target| self.examine_edge(source, target).map_err(|problem| (target, problem)));
        if let Err((target, problem)) = examined {
            self.fault = Some(self.describe(source, target, &problem));
        }
    }

    /// Where the collector says that the object named by `bits` now is.
    fn resolve(&self, bits: SlotBits) -> Result<ObjRef, String> {
        if [POISON_WORD, POISON_WORD >> 32].contains(&bits.0) {
            return Err("is poison: the field has been freed".into());
        }
        let words = self.heap.span().start.word()..self.heap.span().end.word();
        let inside = |object: Option<ObjRef>| object.filter(|object| words.contains(&object.word()));
        inside(bits.object()).ok_or("lies outside the heap")?;
        Ok(inside(self.world.shared.collector.resolve(self.heap, bits)).ok_or("resolves to no object")?)
    }

    fn examine_edge(&mut self, source: Source, target: ObjRef) -> Result<(), String> {
        let (cell, bit) = (&self.starts[target.word() / 64], 1 << (target.word() % 64));
        if cell.load(Relaxed) & bit == 0 {
            self.examine_header(target)?;
            (self.checks.object)(target)?;
            cell.store(cell.load(Relaxed) | bit, Relaxed);
            self.reached.push((target, source));
        }
        let Source::Field { holder, slot } = source else { return Ok(()) };
        (self.checks.edge)(self.reached[holder].0, slot, target)
            .map_err(|why| format!("is not remembered: {why}"))
    }

    fn examine_header(&self, object: ObjRef) -> Result<(), String> {
        let (header, layout) = (self.heap.header(object), self.heap.layout_of(object));
        Err(if header.0 == POISON_WORD {
            "has been freed".into()
        } else if !layout.is_defined() {
            format!("is no object: its first word is {:#x}", header.0)
        } else if header.shape().is_filler() {
            "has been overwritten by a filler".into()
        } else if header.is_forwarded() {
            format!("is a stale copy: {header:?} forwards it")
        } else if header.is_pinned() {
            "is still pinned".into()
        } else if object.address() + self.heap.size(object, layout) > self.heap.span().end {
            "runs past the end of the heap".into()
        } else {
            return self.world.shared.locks.verify(self.world.access(), object, header);
        })
    }

    fn find_overlap(&self) -> Option<String> {
        self.reached.iter().find_map(|&(object, source)| {
            let inner =
                self.first_start(object.word() + 1, object.word() + self.heap.size_of(object) / WORD)?;
            let &(inner, inner_source) = self.reached.iter().find(|(other, _)| other.word() == inner)?;
            let problem = format!("lies inside {}, reached by {}", self.name(object), self.path(source));
            Some(self.describe(inner_source, inner, &problem))
        })
    }

    /// The first word from `start` up to `end` at which a reached object starts.
    fn first_start(&self, start: usize, end: usize) -> Option<usize> {
        (start / 64..end.div_ceil(64)).find_map(|index| {
            let skipped = start.saturating_sub(index * 64);
            let bits = self.starts[index].load(Relaxed) >> skipped << skipped;
            Some(index * 64 + bits.trailing_zeros() as usize).filter(|&word| bits != 0 && word < end)
        })
    }

    fn describe(&self, source: Source, target: ObjRef, problem: &str) -> String {
        let parent = match source {
            Source::Root { .. } => self.link(source),
            Source::Field { holder, .. } => {
                format!("{} of {}", self.link(source), self.name(self.reached[holder].0))
            }
        };
        format!("{}, in {parent}, {problem}\n  path: {}", self.name(target), self.path(source))
    }

    /// An object's address, after the name of its shape if it has one.
    fn name(&self, object: ObjRef) -> String {
        let inside = object.word() < self.heap.span().end.word();
        let shape = inside.then(|| self.heap.shape_name(self.heap.header(object).shape())).flatten();
        format!("{}{object:?}", shape.unwrap_or_default())
    }

    fn link(&self, source: Source) -> String {
        let (holder, slot) = match source {
            Source::Root { group } => return self.world.roots(RootSet::All).describe_group(group),
            Source::Field { holder, slot } => (self.reached[holder].0, slot),
        };
        let (layout, offset) = (self.heap.layout_of(holder), slot - holder.address());
        if layout.is_array() {
            format!("element {}", (offset - layout.base_bytes()) / self.heap.width().bytes())
        } else if layout.is_reference() && slot == self.heap.referent_slot(holder) {
            "the referent".into()
        } else {
            format!("the field at offset {offset}")
        }
    }

    fn path(&self, last: Source) -> String {
        let back = |&source: &Source| match source {
            Source::Root { .. } => None,
            Source::Field { holder, .. } => Some(self.reached[holder].1),
        };
        let sources: Vec<_> = std::iter::successors(Some(last), back).collect();
        let hidden = PATH_ENDS..sources.len().saturating_sub(PATH_ENDS);
        let links = sources.iter().rev().enumerate().filter_map(|(depth, &source)| match source {
            _ if hidden.contains(&depth) => {
                (depth == hidden.start).then(|| format!("({} more)", hidden.len()))
            }
            Source::Root { .. } => Some(self.link(source)),
            Source::Field { holder, .. } => {
                Some(format!("{}, {}", self.name(self.reached[holder].0), self.link(source)))
            }
        });
        links.collect::<Vec<_>>().join(" -> ")
    }
}
