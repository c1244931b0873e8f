//! The heap and the collector's phases over the course of one run.

use super::small_panel;
use crate::profile::Span;
use crate::report::groups::Group;
use crate::report::plot::{Axis, Figure, Mark, Panel, Point, Scale};
use crate::text::mb;

fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

pub(super) fn heap(groups: &[&Group<'_>]) -> Option<Figure> {
    let panel = |group: &&Group<'_>| {
        let samples = group.typical_run().into_iter().flat_map(|record| &record.profile.heap);
        let points = samples.flat_map(|sample| {
            [sample.before, sample.after].map(|bytes| Point::new(seconds(sample.at_ns), mb(bytes)))
        });
        small_panel(group, Mark::Hairline, points.collect())
    };
    Figure::new(
        "Heap over time",
        "Heap over time",
        "Occupancy before and after each collection, in the run of median length. Where collections crowd, their extremes are shown.",
        (Axis::new("Time (s)", Scale::FromZero), Axis::new("Heap in use (MB)", Scale::FromZero)),
        groups.iter().map(panel).collect(),
    )
}

pub(super) fn phases(groups: &[&Group<'_>]) -> Option<Figure> {
    let panel = |group: &&Group<'_>| {
        let profile = &group.typical_run()?.profile;
        // Lanes count upwards, so this puts the first thing to happen at the top.
        let mut lanes: Vec<_> = profile.lanes.iter().collect();
        lanes.sort_by_key(|(_, spans)| std::cmp::Reverse(spans.first().map(|span| span.0)));
        let bar = |lane: usize, &Span(start, length): &Span| Point {
            x_end: Some(seconds(start + length)),
            ..Point::new(seconds(start), lane as f64)
        };
        let points = lanes
            .iter()
            .enumerate()
            .flat_map(|(lane, (_, spans))| spans.iter().map(move |span| bar(lane, span)))
            .collect();
        let name = |name: &String| {
            if profile.pauses.contains_key(name) { format!("{name} pause") } else { name.clone() }
        };
        let y_scale = Some(Scale::Names(lanes.iter().map(|lane| name(lane.0)).collect()));
        Some(Panel { y_scale, ..small_panel(group, Mark::Spans, points) })
    };
    Figure::new(
        "Phases over time",
        "Phases over time",
        "Pauses, concurrent phases and stalls in the run of median length. Where they crowd, a bar is the total of several.",
        (Axis::new("Time (s)", Scale::FromZero), Axis::new("Phase", Scale::Fitted)),
        groups.iter().filter_map(panel).collect(),
    )
}
