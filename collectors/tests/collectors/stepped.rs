//! A concurrent collector whose steps are taken by the test.

use std::ops::Deref;
use std::sync::Arc;

use gclab_core::{
    CollectorSpec, Event, Goal, Level, Local, Mutator, Observer, PauseKind, Shape, ShapeId, Step, Strength,
};
use parking_lot::Mutex;

use crate::support::Lab;

pub const VERIFY: &[&str] = &["-XX:+VerifyBeforeGC", "-XX:+VerifyDuringGC", "-XX:+VerifyAfterGC"];
pub const NODE_BYTES: usize = 24;

/// The tags and text of each line of the log, without sizes and times for pauses and phases.
#[derive(Default)]
struct Lines(Mutex<Vec<(&'static str, String)>>);

impl Observer for Lines {
    fn observe(&self, event: &Event) {
        let mut lines = self.0.lock();
        match event {
            Event::Pause(pause) => {
                for collection in &pause.collections {
                    lines.extend(collection.notes.iter().map(|note| (note.tags, note.text.clone())));
                    lines.push(("gc", format!("GC({}) Pause {}", collection.id, collection.title)));
                }
            }
            Event::Concurrent { id, name, duration, .. } => {
                lines.push(("gc", format!("GC({id}) {name}{}", duration.map_or("", |_| " ends"))));
            }
            Event::Note(note) => lines.push((note.tags, note.text.clone())),
            _ => {}
        }
    }

    fn wants(&self, _: &str, _: Level) -> bool {
        true
    }
}

pub struct Stepped {
    lab: Lab,
    lines: Arc<Lines>,
    pub weak: ShapeId,
}

impl Deref for Stepped {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.lab
    }
}

impl Stepped {
    pub fn new(collector: &str, arguments: &[&[&str]]) -> (Self, Mutator) {
        Self::of(gclab_collectors::registry().find(collector).unwrap(), arguments)
    }

    pub fn of(spec: &CollectorSpec, arguments: &[&[&str]]) -> (Self, Mutator) {
        let lines = Arc::new(Lines::default());
        let lab =
            Lab::built(spec, &arguments.concat(), |builder| builder.manual_steps().observer(lines.clone()));
        let weak = lab.runtime.define(&Shape::reference("weak", Strength::Weak, 0, 0)).unwrap();
        let mutator = lab.runtime.attach();
        (Self { lab, lines, weak }, mutator)
    }

    pub fn lines(&self, tags: &str) -> Vec<String> {
        self.lines.0.lock().iter().filter(|line| line.0 == tags).map(|line| line.1.clone()).collect()
    }

    pub fn pauses(&self, kind: PauseKind) -> u64 {
        self.runtime.statistics().collections_of(kind)
    }

    pub fn node(&self, mutator: &mut Mutator, value: u64) -> Local {
        let node = mutator.allocate(self.node).unwrap();
        mutator.write(mutator.get(&node), 0, value);
        node
    }

    /// An array of `length` nodes, each of which holds its index.
    pub fn table(&self, mutator: &mut Mutator, length: usize) -> Local {
        let table = mutator.allocate_array(self.array, length).unwrap();
        (0..length).for_each(|index| self.replace(mutator, &table, index));
        table
    }

    pub fn replace(&self, mutator: &mut Mutator, table: &Local, index: usize) {
        let node = self.node(mutator, index as u64);
        mutator.store(mutator.get(table), index, Some(mutator.get(&node)));
    }

    /// Takes at most `steps` of the smallest steps, and returns whether the remark is still to come.
    pub fn step_towards_remark(&self, mutator: &mut Mutator, steps: usize) -> bool {
        (0..steps).all(|_| mutator.step(0, 1) != Step::Pause)
    }

    /// Steps until the log shows the end of a concurrent phase.
    pub fn step_past(&self, mutator: &mut Mutator, phase: &str) {
        let ending = format!("Concurrent {phase} ends");
        let endings = || self.lines("gc").iter().filter(|line| line.ends_with(&ending)).count();
        let before = endings();
        assert!((0..100_000).any(|_| (mutator.step(0, 64), endings() > before).1), "no end of {phase}");
    }
}

pub fn run_cycle(mutator: &mut Mutator) {
    mutator.collect(Goal::Cycle);
    mutator.finish_cycle();
}

/// Asserts that each element of a [`Stepped::table`] holds its index.
pub fn assert_table(mutator: &Mutator, table: &Local) {
    let table = mutator.get(table);
    for index in 0..mutator.length(table) {
        assert_eq!(mutator.read(mutator.load(table, index).unwrap(), 0), index as u64);
    }
}
