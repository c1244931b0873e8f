//! What a method keeps for the compiler: how hot it is, and its compiled code.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gclab_jit::Level;
use parking_lot::Mutex;

use super::flow::Flow;
use super::unit::Unit;

/// Where compiled code starts: at a loop's instruction, or else at the method's start.
pub type Start = Option<u32>;

/// The code for one start.
pub struct Version {
    pub start: Start,
    /// The highest level that has been asked for. If that has failed, it is not asked for again.
    pub requested: Level,
    pub unit: Option<Box<Unit>>,
}

/// One method's dealings with the compiler.
#[derive(Default)]
pub struct Tier {
    /// Calls, and turns of loops, in the interpreter since its code was last installed or retired.
    pub heat: AtomicU32,
    /// How often its quick code has counted down to the end.
    pub expiries: AtomicU32,
    pub retirements: AtomicU32,
    /// How many of those were of full code.
    pub full_retirements: AtomicU32,
    /// How much code has been retired for guards that were moved out of its loops.
    pub failed_hoists: AtomicU32,
    /// How many instructions its latest full compilation had.
    pub full_graph_size: AtomicU32,
    /// How often the interpreter has stayed out of a loop's code, on its way to [another's](Tier::awaits_other_loop).
    pub detours: AtomicU32,
    pub versions: Mutex<Vec<Version>>,
    pub flow: OnceLock<Flow>,
}

impl Tier {
    /// Notes a request. Returns false if it is not new.
    pub fn request(&self, start: Start, level: Level) -> bool {
        let mut versions = self.versions.lock();
        match versions.iter_mut().find(|version| version.start == start) {
            Some(version) if version.requested >= level => return false,
            Some(version) => version.requested = level,
            None => versions.push(Version { start, requested: level, unit: None }),
        }
        true
    }

    /// Forgets a request that has not been met, so that it can be made again.
    pub fn withdraw(&self, start: Start) {
        self.versions.lock().retain_mut(|version| {
            if let Some(unit) = version.unit.as_ref().filter(|_| version.start == start) {
                version.requested = unit.level;
            }
            version.start != start || version.unit.is_some()
        });
    }

    /// Whether a call that is at `start` had better go on to another loop, which has full code. That code covers the whole
    /// method, and loops mostly take turns, so one full compilation then serves them all.
    pub fn awaits_other_loop(&self, start: Start) -> bool {
        /// After this many, the other loop is taken to be over.
        const MOST_DETOURS: u32 = 16;
        let versions = self.versions.lock();
        let mut full =
            versions.iter().filter(|it| it.unit.as_ref().is_some_and(|unit| unit.level == Level::Full));
        start.is_some()
            && self.detours.load(Relaxed) < MOST_DETOURS
            && full.clone().all(|version| version.start != start)
            && full.any(|version| version.start.is_some())
    }

    /// What grows for as long as it runs in code that is to be replaced by `level`.
    pub fn activity(&self, level: Level) -> (u32, u32) {
        // Full code may be awaited in quick code or in the interpreter.
        (if level == Level::Quick { 0 } else { self.expiries.load(Relaxed) }, self.heat.load(Relaxed))
    }

    /// Makes the method wait, and longer each time, before it is compiled again.
    pub fn cool(&self, threshold: u32) {
        self.heat.store(threshold / 2, Relaxed);
        self.retirements.fetch_add(1, Relaxed);
    }
}
