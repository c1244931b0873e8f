//! Measures against the heap's size, against a varied option, and against the pause goal.

use crate::report::groups::{Group, gathered, joined, value_order};
use crate::report::measures::{self as m, Measure};
use crate::report::plot::{Axis, Figure, Mark, Panel, Point, Scale, Style, Styles, Trace};
use crate::report::sections::Section;
use crate::text::{mb, ms};
use std::collections::BTreeSet;

const MEANS: &str = "Means over runs, with 95% intervals. A setup that never completed has no point.";
const GOAL: &str = "MaxGCPauseMillis";

/// A line for each label. `place` gives a group's label and its x, or `None` for a level line.
fn lines(
    section: &Section<'_>,
    measure: &Measure,
    place: impl Fn(&Group<'_>) -> (String, Option<f64>),
) -> Vec<Panel> {
    let placed = section.measured().filter_map(|group| {
        let (label, x) = place(group);
        Some((label, (group, x, group.estimate(measure)?)))
    });
    let (mut traces, mut styles) = (Vec::new(), Styles::default());
    for (label, members) in gathered(placed) {
        let mut points: Vec<_> =
            members.iter().map(|&(_, x, y)| Point::estimated(x.unwrap_or(0.0), y)).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        let (group, x, y) = members[0];
        if x.is_some() || y.mean > 0.0 {
            traces.push(Trace {
                label,
                style: styles.next(group),
                mark: if x.is_some() { Mark::Joined } else { Mark::Level },
                points,
            });
        }
    }
    let says_something = traces
        .iter()
        .any(|trace| trace.mark == Mark::Joined && trace.points.iter().any(|point| point.y > 0.0));
    if says_something { vec![traces.into()] } else { Vec::new() }
}

/// Zero belongs on an axis of times, unless they differ by so much that only a log scale shows them all.
fn axis(section: &Section<'_>, measure: &Measure) -> Axis {
    let collecting = section.measured().filter(|group| !group.is_baseline());
    let means = collecting.filter_map(|group| group.estimate(measure)).map(|estimate| estimate.mean);
    let (low, high) = means.fold((f64::INFINITY, 0f64), |(low, high), mean| (low.min(mean), high.max(mean)));
    Axis::new(measure.title, if low > 0.0 && high > 8.0 * low { Scale::Log } else { Scale::FromZero })
}

/// The name of a figure, and its title, for each measure.
fn measures(
    section: &Section<'_>,
    more: &[(&'static str, &'static Measure)],
) -> Vec<(&'static str, &'static Measure)> {
    let first = if section.is_timed() { ("Time", &m::WALL) } else { ("Latency", &m::LATENCY_P99) };
    [&[first, ("Time in pauses", &m::PAUSE_TOTAL), ("Longest pause", &m::PAUSE_MAX)], more].concat()
}

pub(super) fn against_heap(section: &Section<'_>) -> Vec<Figure> {
    let figure = |(what, measure): (&str, &Measure)| {
        let title = format!("{what} against heap size");
        let panels =
            lines(section, measure, |group| (group.series_with_options(""), group.setup.heap_bytes.map(mb)));
        Figure::new(
            &title,
            &title,
            MEANS,
            (Axis::new("Heap (MB)", Scale::Fitted), axis(section, measure)),
            panels,
        )
    };
    let more = [
        ("Time outside pauses", &m::OUTSIDE_PAUSES),
        ("CPU time", &m::CPU),
        ("Wall overhead", &m::WALL_OVERHEAD),
        ("CPU overhead", &m::CPU_OVERHEAD),
    ];
    measures(section, &more).into_iter().filter(|_| section.has_many_heaps).filter_map(figure).collect()
}

fn line_label(section: &Section<'_>, group: &Group<'_>, option: &str) -> String {
    let heap = if section.has_many_heaps && !group.is_baseline() { group.heap() } else { String::new() };
    joined(&[&group.series_with_options(option), &heap])
}

pub(super) fn against_option(section: &Section<'_>, option: &str) -> Vec<Figure> {
    let values: BTreeSet<_> = section
        .groups
        .iter()
        .filter_map(|group| group.option(option))
        .map(|value| value_order(&value))
        .collect();
    let values: Vec<String> = values.into_iter().map(|(_, value)| value).collect();
    let place = |group: &Group<'_>| {
        let index = group.option(option).and_then(|own| values.iter().position(|value| *value == own));
        (line_label(section, group, option), index.map(|index| index as f64))
    };
    let figure = |(what, measure): (&str, &Measure)| {
        let (title, x) = (
            format!("{what} against {option}"),
            Axis::new(&format!("-XX:{option}"), Scale::Names(values.clone())),
        );
        Figure::new(&title, &title, MEANS, (x, axis(section, measure)), lines(section, measure, place))
    };
    let more = [
        ("Allocation", &m::ALLOCATION),
        ("Promotion", &m::PROMOTION),
        ("Full collections", &m::FULL_PAUSES),
        ("Memory", &m::PEAK_MEMORY),
    ];
    measures(section, &more).into_iter().filter_map(figure).collect()
}

/// The pauses achieved against the one requested, where a goal was given.
pub(super) fn pause_goals(section: &Section<'_>) -> Option<Figure> {
    section.measured().find(|group| group.option(GOAL).is_some())?;
    let aiming = section
        .measured()
        .filter(|group| !group.pauses.is_empty())
        .filter_map(|group| Some((group.pause_goal_ms()?, group)));
    let (low, high) =
        aiming.clone().fold((f64::INFINITY, 0f64), |(low, high), (goal, _)| (low.min(goal), high.max(goal)));
    aiming.clone().next()?;
    let diagonal = [low / 1.2, high * 1.2].map(|goal| Point::new(goal, goal)).to_vec();
    let mut traces = vec![Trace {
        label: "The goal".to_owned(),
        style: Style::GUIDE,
        mark: Mark::Hairline,
        points: diagonal,
    }];
    let mut styles = Styles::default();
    for (label, mut members) in
        gathered(aiming.map(|(goal, group)| (line_label(section, group, GOAL), (goal, group))))
    {
        members.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (name, percent) in [("median", 50.0), ("p90", 90.0), ("longest", 100.0)] {
            let points = members.iter().filter_map(|&(goal, group)| {
                group
                    .pauses
                    .percentile(percent)
                    .filter(|found| !found.too_few)
                    .map(|found| Point::new(goal, ms(found.ns)))
            });
            traces.push(Trace {
                label: format!("{label}: {name}"),
                style: styles.next(members[0].1),
                mark: Mark::Joined,
                points: points.collect(),
            });
        }
    }
    Figure::new(
        "achieved-against-requested-pause",
        "Achieved against requested pause",
        "Points below the diagonal meet the goal. Pauses of every kind are pooled over the runs.",
        (
            Axis::new("Requested pause, -XX:MaxGCPauseMillis (ms)", Scale::Log),
            Axis::new("Achieved pause (ms)", Scale::Log),
        ),
        vec![traces.into()],
    )
}
