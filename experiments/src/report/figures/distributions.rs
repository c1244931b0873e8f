//! Percentile curves, histograms and mutator utilisation.

use super::{curves, small_panel};
use crate::report::groups::Group;
use crate::report::plot::{Axis, Figure, Mark, Point, Scale};
use crate::stats::{Distribution, Utilisation};
use crate::text::ms;

const POINTS_PER_NINE: f64 = 20.0;

/// Percentiles at even steps along the axis, up to the maximum, which stands at 1 − 1/n.
fn percentile_curve(samples: &Distribution) -> Vec<Point> {
    let nines = (samples.count() as f64).log10();
    let percents = (0..)
        .map(|step| f64::from(step) / POINTS_PER_NINE)
        .take_while(|&at| at < nines)
        .map(|at| 100.0 - 10f64.powf(2.0 - at));
    let mut points: Vec<_> = percents
        .filter_map(|percent| Some(Point::new(percent, ms(samples.percentile(percent)?.ns))))
        .collect();
    points.extend(
        (!samples.is_empty())
            .then(|| Point::new(100.0 - 100.0 / samples.count() as f64, ms(samples.max_ns()))),
    );
    points
}

fn percentiles(
    title: &str,
    y: &str,
    caption: &'static str,
    groups: &[&Group<'_>],
    samples: for<'g> fn(&'g Group<'_>) -> &'g Distribution,
) -> Option<Figure> {
    let axes = (Axis::new("Percentile (%)", Scale::Nines), Axis::new(y, Scale::Log));
    Figure::new(title, title, caption, axes, curves(groups, |group| percentile_curve(samples(group))))
}

pub(super) fn pause_percentiles(groups: &[&Group<'_>]) -> Option<Figure> {
    let caption =
        "Pauses of all runs together. A curve ends with the longest pause, where its samples run out.";
    percentiles("Pause percentiles", "Pause (ms)", caption, groups, |group| &group.pauses)
}

pub(super) fn latency_percentiles(groups: &[&Group<'_>]) -> Option<Figure> {
    let caption =
        "Requests of all runs together. A curve ends with the slowest request, where its samples run out.";
    percentiles("Latency percentiles", "Request latency (ms)", caption, groups, |group| &group.latencies)
}

pub(super) fn histograms(groups: &[&Group<'_>]) -> Option<Figure> {
    let panel = |group: &&Group<'_>| {
        let share = |count: u64| 100.0 * count as f64 / group.pauses.count() as f64;
        let bar = |(from, to, count)| Point {
            x_end: Some(to / 1e6),
            note: format!("{count} pauses"),
            ..Point::new(from / 1e6, share(count))
        };
        small_panel(group, Mark::Bars, group.pauses.log_bins(10).into_iter().map(bar).collect())
    };
    Figure::new(
        "Pause histogram",
        "Pause histogram",
        "Pauses of all runs together, in ten bins to a factor of ten.",
        (Axis::new("Pause (ms)", Scale::Log), Axis::new("Share of pauses (%)", Scale::FromZero)),
        groups.iter().map(panel).collect(),
    )
}

/// The MMU and the BMU figure.
pub(super) fn utilisation(groups: &[&Group<'_>]) -> [Option<Figure>; 2] {
    let figure = |name: &str, title: &str, caption, share: fn(&Utilisation) -> f64| {
        let curve = |group: &Group<'_>| {
            let points = group.typical_run().into_iter().flat_map(|record| &record.profile.utilisation);
            points.map(|point| Point::new(ms(point.window_ns), 100.0 * share(point))).collect()
        };
        let axes =
            (Axis::new("Window (ms)", Scale::Log), Axis::new(&format!("{title} (%)"), Scale::FromZero));
        Figure::new(name, title, caption, axes, curves(groups, curve))
    };
    [
        figure(
            "mmu",
            "Minimum mutator utilisation",
            "The least share of any window of this length that was free of pauses and stalls, in the run of median length. Higher and further left is better.",
            |point| point.mmu,
        ),
        figure(
            "bmu",
            "Bounded mutator utilisation",
            "The same for any window of this length or longer.",
            |point| point.bmu,
        ),
    ]
}
