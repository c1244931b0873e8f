//! Pause against throughput, with the Pareto front.

use crate::report::groups::{Group, gathered, joined};
use crate::report::measures as m;
use crate::report::plot::{Axis, Figure, Mark, Point, Scale, Style, Styles, Trace};
use crate::report::sections::Section;
use crate::stats::{Estimate, pareto_front};

/// A group's place in the plot.
pub struct Candidate<'s, 'a> {
    pub group: &'s Group<'a>,
    throughput: Estimate,
    pause: Estimate,
}

/// Throughput in percent: of the fastest setup's, or of the time, where wall time says nothing.
fn throughput(section: &Section<'_>, group: &Group<'_>, fastest_ms: f64) -> Option<Estimate> {
    if section.is_timed() {
        let Estimate { mean, margin } = group.estimate(&m::WALL)?;
        let percent = 100.0 * fastest_ms / mean;
        Some(Estimate { mean: percent, margin: margin.map(|margin| percent * margin / mean) })
    } else {
        group.estimate(&m::PAUSE_SHARE).map(|paused| Estimate { mean: 100.0 - paused.mean, ..paused })
    }
}

fn placed<'s, 'a>(section: &'s Section<'a>) -> impl Iterator<Item = Candidate<'s, 'a>> {
    let fastest_ms = section
        .measured()
        .filter_map(|group| group.estimate(&m::WALL))
        .map(|wall| wall.mean)
        .fold(f64::INFINITY, f64::min);
    section.measured().filter_map(move |group| {
        Some(Candidate {
            group,
            throughput: throughput(section, group, fastest_ms)?,
            pause: group.estimate(&m::PAUSE_MAX)?,
        })
    })
}

/// The groups that paused. One that never collected has made no trade.
pub fn candidates<'s, 'a>(section: &'s Section<'a>) -> Vec<Candidate<'s, 'a>> {
    placed(section).filter(|candidate| candidate.pause.mean > 0.0).collect()
}

/// The candidates that no other beats on both counts, fastest first. One whose figures cannot be trusted
/// neither beats nor is beaten.
pub fn front<'c, 's, 'a>(
    section: &Section<'_>,
    candidates: &'c [Candidate<'s, 'a>],
) -> Vec<&'c Candidate<'s, 'a>> {
    let trusted: Vec<_> =
        candidates.iter().filter(|candidate| section.is_conclusive(candidate.group)).collect();
    let costs: Vec<_> =
        trusted.iter().map(|candidate| (-candidate.throughput.mean, candidate.pause.mean)).collect();
    pareto_front(&costs).into_iter().map(|index| trusted[index]).collect()
}

pub(super) fn figure(section: &Section<'_>) -> Option<Figure> {
    let candidates = candidates(section);
    if candidates.is_empty() || section.machine.is_none() && candidates.len() == 1 {
        return None;
    }
    let front =
        front(section, &candidates).into_iter().map(|best| Point::new(best.throughput.mean, best.pause.mean));
    let mut traces = vec![Trace {
        label: "Pareto front".to_owned(),
        style: Style::GUIDE,
        mark: Mark::Hairline,
        points: front.collect(),
    }];
    traces.retain(|front| !front.points.is_empty());
    let mut styles = Styles::default();
    for (label, members) in
        gathered(candidates.iter().map(|candidate| (candidate.group.series.clone(), candidate)))
    {
        let point = |&&Candidate { group, throughput, pause }: &&Candidate<'_, '_>| {
            let heap = if section.has_many_heaps { group.setup.heap.as_str() } else { "" };
            let values: Vec<&str> =
                [heap].into_iter().chain(group.varied.iter().map(|(_, value)| value.as_str())).collect();
            let note = if members.len() == 1 { group.series.clone() } else { joined(&values) };
            Point { x_margin: throughput.margin, note, ..Point::estimated(throughput.mean, pause) }
        };
        let points = members.iter().map(point).collect();
        traces.push(Trace { label, style: styles.next(members[0].group), mark: Mark::Scattered, points });
    }
    for Candidate { group, throughput, .. } in
        placed(section).filter(|candidate| candidate.pause.mean == 0.0 && section.is_timed())
    {
        let label =
            if group.is_baseline() { group.label.clone() } else { format!("{} (no pauses)", group.label) };
        traces.push(Trace {
            label,
            style: styles.next(group),
            mark: Mark::Upright,
            points: vec![Point::new(throughput.mean, 0.0)],
        });
    }
    let x = if section.is_timed() { "Throughput (% of the fastest)" } else { "Time outside pauses (%)" };
    Figure::new(
        "pause-against-throughput",
        "Pause against throughput",
        "Lower and further right is better. Each point is a mean over runs, with its 95% intervals.",
        (Axis::new(x, Scale::Fitted), Axis::new(m::PAUSE_MAX.title, Scale::Log)),
        vec![traces.into()],
    )
}
