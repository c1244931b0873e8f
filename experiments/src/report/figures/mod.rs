//! The figures of a section. One that the results give no data for is left out.

mod distributions;
mod timelines;
pub(super) mod trade_off;
mod trends;

use super::groups::{Group, gathered, unique_slug};
use super::inside;
use super::plot::{Figure, Mark, Panel, Point, Styles, Trace};
use super::sections::Section;
use std::collections::BTreeSet;
use trade_off::Trade;

/// More curves than this cannot be told apart, so they are spread over several galleries.
const MOST_CURVES: usize = 16;

/// Figures under headings: first those of the whole section, then those of each heap size.
pub(super) fn galleries(section: &Section<'_>) -> Vec<(String, Vec<Figure>)> {
    let mut overview: Vec<Figure> = [Trade::Pause, Trade::Latency]
        .into_iter()
        .filter_map(|trade| trade_off::figure(section, trade))
        .collect();
    overview.extend(trends::against_heap(section));
    overview.extend(trends::pause_goals(section));
    overview.extend(section.varied().into_iter().flat_map(|option| trends::against_option(section, option)));

    let (baselines, collecting): (Vec<_>, Vec<_>) = section.measured().partition(|group| group.is_baseline());
    let mut by_heap = gathered(collecting.into_iter().map(|group| (group.setup.heap_bytes, group)));
    by_heap.sort_by_key(|(bytes, _)| *bytes);
    let mut parts: Vec<&[&Group<'_>]> =
        by_heap.iter().flat_map(|(_, groups)| groups.chunks(MOST_CURVES)).collect();
    if parts.is_empty() {
        parts.push(&[]);
    }
    let mut galleries = vec![("Overview".to_owned(), overview)];
    for groups in &parts {
        let heap = groups.first().filter(|_| section.has_many_heaps).map(|group| group.heap());
        // Without collections, latency shows what is left of the noise; the other plots would be empty.
        let with_baselines = [groups, &baselines[..]].concat();
        let mut figures = vec![
            distributions::latency_percentiles(&with_baselines),
            distributions::pause_percentiles(groups),
        ];
        figures.extend(distributions::utilisation(groups));
        figures.extend([
            distributions::histograms(groups),
            timelines::heap(if groups.is_empty() { &baselines } else { groups }),
        ]);
        figures.extend([timelines::phases(groups), inside::phases::figure(groups)]);
        let mut figures: Vec<Figure> = figures.into_iter().flatten().collect();
        figures.extend(inside::gauges::figures(groups));
        if let Some(heap) = &heap {
            figures.iter_mut().for_each(|figure| figure.name = format!("{} {heap}", figure.name));
        }
        if parts.len() == 1 {
            galleries[0].1.extend(figures);
        } else {
            galleries.push((
                heap.map_or_else(|| "Pauses".to_owned(), |heap| format!("Pauses in a heap of {heap}")),
                figures,
            ));
        }
    }
    let mut taken = BTreeSet::new();
    for figure in galleries.iter_mut().flat_map(|gallery| &mut gallery.1) {
        figure.name = unique_slug(&figure.name, &mut taken);
    }
    galleries
}

/// One panel with a curve for each group.
pub(super) fn curves(groups: &[&Group<'_>], points: impl Fn(&Group<'_>) -> Vec<Point>) -> Vec<Panel> {
    let mut styles = Styles::default();
    let trace = |group: &&Group<'_>| Trace {
        label: group.series_with_options(""),
        style: styles.next(group),
        mark: Mark::Curve,
        points: points(group),
    };
    vec![groups.iter().map(trace).collect::<Vec<_>>().into()]
}

/// A panel of its own for one group.
fn small_panel(group: &Group<'_>, mark: Mark, points: Vec<Point>) -> Panel {
    let title = group.series_with_options("");
    let trace = Trace { label: title.clone(), style: Styles::default().next(group), mark, points };
    Panel { title, y_scale: None, traces: vec![trace] }
}
