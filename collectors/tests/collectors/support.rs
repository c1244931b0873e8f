//! A heap to test with, which poisons what it frees and keeps its log.

use std::sync::Arc;

use gclab_core::{
    Collection, CollectorSpec, Event, Level, Local, Mutator, Observer, OutOfMemory, Registry, Runtime,
    RuntimeBuilder, Shape, ShapeId, SpaceRole,
};
use parking_lot::Mutex;

/// The collectors that stop the world for both generations, with flags that make rare paths common.
pub const STRESSED: &[(&str, &[&str])] = &[
    ("serial", &[]),
    ("serial", &["-XX:-UseCompressedOops", "-XX:GCQueueSize=2"]),
    ("parnew", &["-XX:ParallelGCThreads=3", "-XX:+WakeAllGCWorkers", "-XX:GCQueueSize=4"]),
    ("parallel", &["-XX:ParallelGCThreads=2", "-XX:+WakeAllGCWorkers", "-XX:-UseCompressedOops"]),
    ("parallel", &["-XX:ParallelGCThreads=16", "-XX:GCQueueSize=8"]),
    ("scavenge-serial-old", &["-XX:ParallelGCThreads=2"]),
];

/// Keeps every collection, with all its notes.
#[derive(Default)]
pub struct Log(pub Mutex<Vec<Collection>>);

impl Observer for Log {
    fn observe(&self, event: &Event) {
        if let Event::Pause(pause) = event {
            self.0.lock().extend(pause.collections.iter().cloned());
        }
    }

    fn wants(&self, _: &str, _: Level) -> bool {
        true
    }
}

pub struct Lab {
    pub runtime: Runtime,
    pub log: Arc<Log>,
    /// Two references and a data word.
    pub node: ShapeId,
    pub array: ShapeId,
    pub bytes: ShapeId,
}

impl Lab {
    pub fn new(collector: &str, arguments: &[&str]) -> Self {
        Self::of(gclab_collectors::registry().find(collector).unwrap(), arguments)
    }

    pub fn of(spec: &CollectorSpec, arguments: &[&str]) -> Self {
        Self::built(spec, arguments, |builder| builder)
    }

    pub fn built(
        spec: &CollectorSpec,
        arguments: &[&str],
        adjust: impl FnOnce(RuntimeBuilder<'_>) -> RuntimeBuilder<'_>,
    ) -> Self {
        println!("{} {arguments:?}", spec.name);
        let options = Registry::default().with(spec.clone()).options();
        let options =
            options.with(["-XX:+PoisonFreedMemory"]).and_then(|options| options.with(arguments)).unwrap();
        let log = Arc::new(Log::default());
        let runtime = adjust(Runtime::builder(spec, &options)).observer(log.clone()).build().unwrap();
        assert_eq!(options.unread(), [""; 0]);
        let shapes =
            [Shape::record("node", 2, 1), Shape::reference_array("array"), Shape::data_array("bytes", 1)];
        let [node, array, bytes] = shapes.map(|shape| runtime.define(&shape).unwrap());
        Self { runtime, log, node, array, bytes }
    }

    /// Runs `test` on each of [`STRESSED`].
    pub fn each(arguments: &[&str], test: impl Fn(&Self, &mut Mutator)) {
        for (collector, flags) in STRESSED {
            let lab = Self::new(collector, &[flags, arguments].concat());
            test(&lab, &mut lab.runtime.attach());
        }
    }

    /// The bytes in use in the spaces with this role.
    pub fn used(&self, role: SpaceRole) -> usize {
        self.runtime.usage().spaces.iter().filter(|space| space.role == role).map(|space| space.used).sum()
    }

    /// The lines that have been logged with these tags.
    pub fn notes(&self, tags: &str) -> Vec<String> {
        let collections = self.log.0.lock();
        let notes = collections.iter().flat_map(|collection| &collection.notes);
        notes.filter(|note| note.tags == tags).map(|note| note.text.clone()).collect()
    }

    /// A one-element array that holds a list of `length` nodes. See [`assert_countdown`].
    pub fn countdown(&self, mutator: &mut Mutator, length: u64) -> Local {
        let holder = mutator.allocate_array(self.array, 1).unwrap();
        (0..length).for_each(|value| self.prepend(mutator, &holder, value).unwrap());
        holder
    }

    pub fn counter(&self, name: &str) -> u64 {
        self.runtime.statistics().counter(name)
    }

    /// Puts a node that holds `value` in front of the list in element 0 of `holder`.
    pub fn prepend(&self, mutator: &mut Mutator, holder: &Local, value: u64) -> Result<(), OutOfMemory> {
        let node = mutator.allocate(self.node)?;
        let (node, holder) = (mutator.get(&node), mutator.get(holder));
        mutator.write(node, 0, value);
        mutator.store(node, 0, mutator.load(holder, 0));
        mutator.store(holder, 0, Some(node));
        Ok(())
    }
}

/// Asserts that the list in element 0 of `holder` counts down from `length - 1` to 0.
pub fn assert_countdown(mutator: &Mutator, holder: &Local, length: u64) {
    let nodes = std::iter::successors(mutator.load(mutator.get(holder), 0), |&node| mutator.load(node, 0));
    assert!(nodes.map(|node| mutator.read(node, 0)).eq((0..length).rev()));
}
