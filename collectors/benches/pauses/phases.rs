//! Each phase's serial share, from its times with one worker and with two.

use std::collections::BTreeMap;
use std::sync::Mutex;

use gclab_core::{Event, Observer};

use crate::median;

/// The milliseconds of each phase of each pause, in order.
#[derive(Default)]
pub struct Recorder(Mutex<Vec<(&'static str, f64)>>);

impl Observer for Recorder {
    fn observe(&self, event: &Event) {
        let Event::Pause(pause) = event else { return };
        let phases = pause.collections.iter().flat_map(|collection| &collection.phases);
        self.0.lock().unwrap().extend(phases.map(|phase| (phase.name, phase.duration.as_secs_f64() * 1e3)));
    }
}

/// The times of each phase, by the kind of pause and the phase's name.
#[derive(Default)]
pub struct Phases(BTreeMap<(&'static str, &'static str), Vec<f64>>);

impl Phases {
    /// Runs a pause, and keeps its phases.
    pub fn of<T>(&mut self, kind: &'static str, recorder: &Recorder, pause: impl FnOnce() -> T) -> T {
        recorder.0.lock().unwrap().clear();
        let result = pause();
        for (name, ms) in recorder.0.lock().unwrap().drain(..) {
            self.0.entry((kind, name)).or_default().push(ms);
        }
        result
    }
}

/// Prints the share that Amdahl's law gives for the sums over some graphs, and what it predicts for more cores.
pub fn print(one: &[Phases], two: &[Phases]) {
    println!(
        "\n{:37} {:>8} {:>8} {:>7} {:>8} {:>8}",
        "phase", "1 worker", "2", "serial", "16 cores", "64 cores"
    );
    for key in one[0].0.keys() {
        let sum = |graphs: &[Phases]| {
            graphs.iter().filter_map(|graph| graph.0.get(key)).cloned().map(median).sum::<f64>()
        };
        let (alone, shared) = (sum(one), sum(two));
        let serial = (2.0 * shared / alone - 1.0).clamp(0.0, 1.0);
        let [sixteen, sixty_four] = [16.0, 64.0].map(|cores| 1.0 / (serial + (1.0 - serial) / cores));
        let (name, percent) = (format!("{}: {}", key.0, key.1), 100.0 * serial);
        println!("{name:37} {alone:8.3} {shared:8.3} {percent:6.0}% {sixteen:7.1}× {sixty_four:7.1}×");
    }
}
