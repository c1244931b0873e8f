//! gclab's measures as ratios to the best other VM's, over the cells that both completed.
//!
//! A cell is a workload, collector, heap and variant on one machine. The best other VM is chosen for
//! each cell and measure by itself, so gclab is compared with a peer better than any one of them.

use super::groups::{Group, Section, gathered};
use super::measures::{self as m, Measure};
use super::tables::Table;
use crate::text::ms;

/// Wall time says little about a collector unless the peer spends over this share of it in pauses.
const COLLECTOR_BOUND_PERCENT: f64 = 100.0 / 3.0;

/// A measure's name, and its value for a group.
type Compared = (&'static str, fn(&Group<'_>) -> Option<f64>);

const WALL_TIME: &str = "Wall time, where the peer pauses over a third of it";

const COMPARED: [Compared; 7] = [
    ("Time in pauses and stalls", |group| {
        Some(mean(group, &m::PAUSE_TOTAL)? + mean(group, &m::STALL_TOTAL)?)
    }),
    ("99th percentile pause", |group| group.pauses.percentile(99.0).map(|found| ms(found.ns))),
    ("Mean full pause", |group| {
        group.pauses_by_kind().get("Full").map(|full| ms(full.total_ns()) / full.count() as f64)
    }),
    ("Collector's CPU time", |group| mean(group, &m::COLLECTOR_CPU)),
    (WALL_TIME, |group| timed(group, &m::WALL)),
    ("Time outside pauses", |group| Some(timed(group, &m::WALL)? - mean(group, &m::PAUSE_TOTAL)?)),
    ("Peak memory", |group| mean(group, &m::PEAK_MEMORY)),
];

fn mean(group: &Group<'_>, measure: &Measure) -> Option<f64> {
    group.estimate(measure).map(|estimate| estimate.mean)
}

/// A server's schedule sets its wall time.
fn timed(group: &Group<'_>, measure: &Measure) -> Option<f64> {
    mean(group, measure).filter(|_| group.latencies.is_empty())
}

/// The other VMs' groups in the same cell as `own`, if they completed.
fn peers<'s, 'a>(section: &'s Section<'a>, own: &'s Group<'a>) -> impl Iterator<Item = &'s Group<'a>> {
    let cell = |group: &'s Group<'a>| (&group.setup.collector, group.setup.heap_bytes, &group.varied);
    section.measured().filter(move |other| !other.is_gclab() && cell(other) == cell(own))
}

fn ratio(section: &Section<'_>, own: &Group<'_>, (name, value): Compared) -> Option<f64> {
    let (best, peer) = peers(section, own)
        .filter_map(|peer| Some((value(peer)?, peer)))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    let counts = name != WALL_TIME || mean(peer, &m::PAUSE_SHARE)? > COLLECTOR_BOUND_PERCENT;
    Some(value(own)? / best).filter(|ratio| counts && ratio.is_normal())
}

/// One row for each set of workloads, collector and measure. It is empty without another VM.
pub(super) fn table(sections: &[Section<'_>]) -> Table {
    let mut table = Table::new(
        "Beside HotSpot",
        &["Machine", "Workloads", "Collector", "Measure", "Worst cell"],
        &["Cells", "Geometric mean", "Worst"],
    );
    let own = sections.iter().flat_map(|section| section.groups.iter().map(move |group| (section, group)));
    let own = own.filter(|(section, group)| group.is_gclab() && peers(section, group).next().is_some());
    let mut sets = gathered(own.map(|(section, group)| {
        ((&section.machine, group.runs[0].held_out, &group.series), (section, group))
    }));
    sets.sort_by_key(|((machine, held_out, _), _)| (*machine, *held_out));
    let many_machines = sets.iter().any(|set| set.0.0 != sets[0].0.0);
    let any_held_out = sets.iter().any(|set| set.0.1);
    for ((machine, held_out, series), cells) in sets {
        let host = machine.as_ref().filter(|_| many_machines).map_or("", |machine| &machine.host);
        let set = if held_out {
            "held out"
        } else if any_held_out {
            "main"
        } else {
            ""
        };
        let series = series.strip_prefix("gclab ").unwrap_or(series);
        let name =
            |(section, group): (&Section<'_>, &Group<'_>)| format!("{}, {}", section.title, group.setup.heap);
        let mut row = |measure: &str, cell: String, numbers: [String; 3]| {
            table.rows.push(
                [host, set, series, measure]
                    .map(String::from)
                    .into_iter()
                    .chain([cell])
                    .chain(numbers)
                    .collect(),
            );
        };
        for compared in COMPARED {
            let ratios: Vec<_> =
                cells.iter().filter_map(|&cell| Some((ratio(cell.0, cell.1, compared)?, cell))).collect();
            if let Some(&(worst, cell)) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
                let geometric =
                    (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
                row(
                    compared.0,
                    name(cell),
                    [ratios.len().to_string(), format!("{geometric:.2}"), format!("{worst:.2}")],
                );
            }
        }
        // These have no ratio, and leaving them unsaid would flatter gclab.
        let lost: Vec<_> = cells.iter().copied().filter(|(_, group)| group.completed.is_empty()).collect();
        if let Some(&first) = lost.first() {
            row(
                "Completed only by a peer",
                name(first),
                [lost.len().to_string(), String::new(), String::new()],
            );
        }
    }
    table.trimmed()
}

/// What the table's numbers are.
pub(super) const CAPTION: &str = "gclab's figure over the best other VM's with the same workload, collector and heap; \
    below 1 is better. HotSpot's pauses leave out the time to safepoint, and its CPU time the concurrent phases.";

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::groups::sections;
    use crate::results::{Machine, Record, Setup, Status};

    fn record(vm: &str, workload: &str, pause_ms: u64) -> Record {
        let setup = Setup {
            vm: vm.into(),
            collector: "serial".into(),
            workload: workload.into(),
            heap: "2x".into(),
            ..Setup::default()
        };
        let mut record = Record {
            setup,
            machine: Some(Machine::default()),
            wall_ns: Some(100_000_000),
            ..Record::default()
        };
        record.profile.pauses.insert("Full".into(), [pause_ms * 1_000_000].into_iter().collect());
        record.held_out = workload == "unseen";
        record
    }

    #[test]
    fn ratios_are_to_the_best_peer_of_each_cell() {
        let records = [
            record("gclab", "a", 5),
            record("17", "a", 40),
            record("25", "a", 60),
            record("gclab", "b", 20),
            record("17", "b", 30),
            record("25", "b", 10),
            Record { status: Status::OutOfMemory, ..record("gclab", "c", 1) },
            record("17", "c", 10),
            record("gclab", "unseen", 30),
            record("17", "unseen", 10),
        ];
        let rows: Vec<_> = table(&sections(&records, false)).rows.iter().map(|row| row.join("|")).collect();
        for expected in [
            "main|serial|Time in pauses and stalls|b, 2x|2|0.50|2.00",
            &format!("main|serial|{WALL_TIME}|a, 2x|1|1.00|1.00"),
            "main|serial|Completed only by a peer|c, 2x|1||",
            "held out|serial|Mean full pause|unseen, 2x|1|3.00|3.00",
        ] {
            assert!(rows.iter().any(|row| row == expected), "{expected} is not in {rows:#?}");
        }
    }
}
