//! The lines about regions, in HotSpot's words.

use gclab_core::{Events, Level, World, log_size};

use super::G1;
use super::state::{RegionStates, State};

/// Tools multiply the counts of regions by this size, and expect it in megabytes.
pub(super) fn region_size(events: &Events, bytes: usize) {
    events.note("gc,init", Level::Info, None, || format!("Heap Region Size: {}", log_size(bytes)));
}

/// How many regions have each role.
pub(super) struct Census {
    eden: usize,
    survivor: usize,
    old: usize,
    humongous: usize,
}

impl Census {
    pub(super) fn of(g1: &G1) -> Self {
        let (old, pool) = (g1.regions.matching(|state| state.is(State::OLD)).count(), g1.pool.lock());
        Self { eden: pool.eden.len(), survivor: pool.survivors.len(), old, humongous: pool.tenured() - old }
    }

    /// Logs the counts before and after, with the limits of the young regions in brackets.
    pub(super) fn log_change(&self, world: &World<'_>, g1: &G1) {
        if !world.events().wants("gc,heap", Level::Info) {
            return;
        }
        let (after, most_survivors) = (Self::of(g1), g1.ergonomics.lock().tenuring().1);
        let most_eden = g1.pool.lock().limits.eden;
        for line in [
            format!("Eden regions: {}->{}({most_eden})", self.eden, after.eden),
            format!("Survivor regions: {}->{}({most_survivors})", self.survivor, after.survivor),
            format!("Old regions: {}->{}", self.old, after.old),
            format!("Humongous regions: {}->{}", self.humongous, after.humongous),
        ] {
            world.note("gc,heap", Level::Info, || line);
        }
    }
}
