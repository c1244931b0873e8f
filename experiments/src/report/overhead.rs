//! The lower-bound overhead of a run: its cost over what the program would cost if collection were free.

use crate::results::{Record, Status};
use crate::stats::{Cost, ideal_costs};

/// The wall and CPU time that a group's program would at most take if collection were free. Without one, each
/// of its runs is compared with itself less its collector's part.
#[derive(Clone, Copy, Default)]
pub(super) struct Ideal {
    wall: Option<f64>,
    cpu: Option<f64>,
}

/// Logs are of unrelated programs, a run that failed did less work, and a child's collector is not measured.
fn is_comparable(record: &Record) -> bool {
    record.status == Status::Ok && record.machine.is_some() && !record.ran_in_child()
}

/// A server's pauses overlap its idle time, so they cannot be taken out of its wall time.
fn wall_cost(record: &Record) -> Option<Cost> {
    let paused_ns = record.profile.with_pauses()?.pause_total_ns();
    let cost = Cost { total: record.wall_ns? as f64, collector: paused_ns as f64 };
    (is_comparable(record) && record.latencies.is_empty()).then_some(cost)
}

fn cpu_cost(record: &Record) -> Option<Cost> {
    let cost =
        Cost { total: record.cpu_ns? as f64, collector: record.profile.collector_cpu_ns.unwrap_or(0) as f64 };
    is_comparable(record).then_some(cost)
}

impl Ideal {
    /// The ideal for each of some groups, whose mutators must be alike.
    pub fn of(groups: &[&[&Record]]) -> Vec<Self> {
        let ideals = |cost: fn(&Record) -> Option<Cost>| {
            let costs = |runs: &&[&Record]| {
                runs.iter().filter(|run| !run.is_disturbed()).filter_map(|run| cost(run)).collect()
            };
            ideal_costs(&groups.iter().map(costs).collect::<Vec<_>>())
        };
        ideals(wall_cost).into_iter().zip(ideals(cpu_cost)).map(|(wall, cpu)| Self { wall, cpu }).collect()
    }

    pub fn wall_overhead(self, record: &Record) -> Option<f64> {
        wall_cost(record)?.overhead(self.wall)
    }

    pub fn cpu_overhead(self, record: &Record) -> Option<f64> {
        cpu_cost(record)?.overhead(self.cpu)
    }
}
