//! Random graphs that change under many collections, compared with a model.

use fastrand::Rng;
use gclab_core::{Goal, Local, Mutator, PauseKind};

use crate::support::Lab;

const ROOTS: usize = 200;

/// The fields of each object, by number. Object 0 is the table of roots.
struct Churn<'a> {
    lab: &'a Lab,
    table: Local,
    model: Vec<Vec<Option<usize>>>,
    random: Rng,
}

impl Churn<'_> {
    fn allocate(&mut self, mutator: &mut Mutator) {
        let large = if self.random.u8(..) == 0 { 40 } else { 1 };
        let (object, fields) = match (self.random.u8(..10), self.random.usize(1..60) * large) {
            (0, length) => (mutator.allocate_array(self.lab.array, length), length),
            (1, length) => (mutator.allocate_array(self.lab.bytes, 3 * length), 0),
            _ => (mutator.allocate(self.lab.node), 2),
        };
        let (object, root) = (mutator.get(&object.unwrap()), self.random.usize(..ROOTS));
        if mutator.shape(object) != self.lab.array {
            mutator.write(object, 0, self.model.len() as u64);
        }
        mutator.store(mutator.get(&self.table), root, Some(object));
        self.model[0][root] = Some(self.model.len());
        self.model.push(vec![None; fields]);
    }

    fn link(&mut self, mutator: &Mutator) {
        let (from, to, table) =
            (self.random.usize(..ROOTS), self.random.usize(..ROOTS), mutator.get(&self.table));
        if let Some(number) = self.model[0][from].filter(|&number| !self.model[number].is_empty()) {
            let field = self.random.usize(..self.model[number].len());
            mutator.store(mutator.load(table, from).unwrap(), field, mutator.load(table, to));
            self.model[number][field] = self.model[0][to];
        }
    }

    fn compare(&self, mutator: &Mutator) {
        let (mut places, mut open) = (vec![None; self.model.len()], vec![(0, mutator.get(&self.table))]);
        while let Some((number, object)) = open.pop() {
            if let Some(place) = places[number].replace(object.raw()) {
                assert_eq!(place, object.raw(), "object {number} has two copies");
                continue;
            }
            if mutator.shape(object) != self.lab.array {
                assert_eq!(mutator.read(object, 0) as u8, number as u8);
            }
            for (field, &expected) in self.model[number].iter().enumerate() {
                let found = mutator.load(object, field);
                assert_eq!(found.is_some(), expected.is_some());
                open.extend(expected.zip(found));
            }
        }
    }
}

fn churn(arguments: &[&str], seed: u64) {
    Lab::each(&[arguments, &["-XX:+VerifyAfterGC"]].concat(), |lab, mutator| {
        let table = mutator.allocate_array(lab.array, ROOTS).unwrap();
        let mut churn = Churn { lab, table, model: vec![vec![None; ROOTS]], random: Rng::with_seed(seed) };
        for step in 1..=40_000 {
            churn.allocate(mutator);
            if step % 4 != 0 {
                churn.link(mutator);
            }
            if step % 9000 == 0 {
                mutator.collect(Goal::Full);
            }
            if step % 500 == 0 {
                churn.compare(mutator);
            }
        }
        assert!(lab.runtime.statistics().collections_of(PauseKind::Young) > 5);
    });
}

#[test]
fn a_graph_survives_in_a_small_heap() {
    churn(&["-Xmx160k"], 1);
}

#[test]
fn a_graph_survives_while_the_heap_grows() {
    churn(&["-Xms64k", "-Xmx1m", "-XX:MaxTenuringThreshold=2"], 2);
}

#[test]
fn a_graph_survives_pretenuring_without_buffers() {
    churn(&["-Xmx256k", "-XX:-UseTLAB", "-XX:PretenureSizeThreshold=100", "-XX:MarkSweepDeadRatio=50"], 3);
}
