//! Asking for collections, concurrent steps and stops.

use std::time::Duration;

use super::{Mutator, ThreadHandle};
use crate::{Cause, Demand, Goal, Level, Step, World};

impl Mutator {
    /// Runs a collection now.
    pub fn collect(&mut self, goal: Goal) {
        self.collect_with(Demand::new(goal, Cause::EXPLICIT));
    }

    /// Runs a collection now, with control over its cause and thoroughness.
    pub fn collect_with(&mut self, demand: Demand) {
        if self.runtime.collects() {
            self.collecting_stopper().pause(demand.cause.0, |stopped| stopped.collect(demand));
        } else {
            let text = || format!("GC request for \"{}\" is ignored", demand.cause.0);
            self.runtime.events().note("gc", Level::Info, None, text);
        }
    }

    /// What `System.gc()` does: a full collection, unless the options say otherwise.
    pub fn explicit_collection(&mut self) {
        let settings = &self.shared().settings;
        if settings.disable_explicit_gc {
        } else if settings.explicit_gc_is_concurrent {
            self.finish_cycle();
            self.collect(Goal::Cycle);
            self.finish_cycle();
        } else {
            self.collect(Goal::Full);
        }
    }

    /// Waits for the concurrent cycle that is under way, if any. With manual steps it takes them itself.
    pub fn finish_cycle(&mut self) {
        let started = self.runtime.cycles().started;
        while self.runtime.cycles().finished < started {
            if self.shared().settings.manual_steps {
                (0..self.runtime.background_threads()).for_each(|worker| _ = self.step(worker, 1024));
            } else {
                self.shared().assert_usable();
                self.blocking(|| std::thread::sleep(Duration::from_micros(500)));
            }
        }
    }

    /// Takes one concurrent step of about `budget` units as background thread `worker`, with the pause that
    /// it may ask for. The runtime must have [manual steps](crate::RuntimeBuilder::manual_steps).
    pub fn step(&mut self, worker: usize, budget: usize) -> Step {
        assert!(self.shared().settings.manual_steps, "background threads take this runtime's steps");
        crate::concurrent::step(self.shared(), &self.state, worker, budget)
    }

    /// Runs `work` while every other thread is stopped.
    pub fn stop_the_world<T>(&mut self, reason: &'static str, work: impl FnOnce(&World<'_>) -> T) -> T {
        self.inspect_stopped(reason, |world, _| work(world))
    }

    /// Like [`stop_the_world`](Self::stop_the_world), for work that reads objects through the barriers.
    pub fn inspect_stopped<T>(
        &mut self,
        reason: &'static str,
        work: impl FnOnce(&World<'_>, &Mutator) -> T,
    ) -> T {
        self.stopper().pause(reason, |stopped| work(&stopped.world, self))
    }

    /// Runs `work` while one thread is stopped, which may be blocked, gone or this one. The others run on,
    /// and no collection starts.
    pub fn handshake<T>(&mut self, other: &ThreadHandle, work: impl FnOnce(&Mutator) -> T) -> T {
        self.stopper().handshake(&other.0, || work(self))
    }
}
