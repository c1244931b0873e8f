//! Pause or latency against throughput, with the Pareto front.

use crate::report::groups::{Group, gathered, joined};
use crate::report::measures as m;
use crate::report::plot::{Axis, Figure, Mark, Point, Scale, Style, Styles, Trace};
use crate::report::sections::Section;
use crate::stats::{Estimate, pareto_front};

/// What throughput is traded for.
#[derive(Clone, Copy, PartialEq)]
pub enum Trade {
    Pause,
    /// That of a server's requests. Their rate is fixed, so its throughput is that of a processor's second.
    Latency,
}

impl Trade {
    fn delay(self) -> &'static m::Measure {
        if self == Self::Pause { &m::PAUSE_MAX } else { &m::LATENCY_P999 }
    }

    /// The time whose inverse is the throughput, unless wall time says nothing and no other stands in.
    fn time(self, section: &Section<'_>) -> Option<&'static m::Measure> {
        if self == Self::Pause { section.is_timed().then_some(&m::WALL) } else { Some(&m::CPU) }
    }
}

/// A group's place in the plot.
pub struct Candidate<'s, 'a> {
    pub group: &'s Group<'a>,
    throughput: Estimate,
    delay: Estimate,
}

/// Throughput in percent: of the fastest setup's, or of the time, where wall time says nothing.
fn throughput(time: Option<&m::Measure>, group: &Group<'_>, fastest_ms: f64) -> Option<Estimate> {
    let Some(time) = time else {
        return group
            .estimate(&m::PAUSE_SHARE)
            .map(|paused| Estimate { mean: 100.0 - paused.mean, ..paused });
    };
    let Estimate { mean, margin } = group.estimate(time).filter(|time| time.mean > 0.0)?;
    let percent = 100.0 * fastest_ms / mean;
    Some(Estimate { mean: percent, margin: margin.map(|margin| percent * margin / mean) })
}

fn placed<'s, 'a>(section: &'s Section<'a>, trade: Trade) -> impl Iterator<Item = Candidate<'s, 'a>> {
    let time = trade.time(section);
    let times = section.measured().filter_map(|group| group.estimate(time?)).map(|time| time.mean);
    let fastest_ms = times.filter(|&ms| ms > 0.0).fold(f64::INFINITY, f64::min);
    section.measured().filter_map(move |group| {
        Some(Candidate {
            group,
            throughput: throughput(time, group, fastest_ms)?,
            delay: group.estimate(trade.delay())?,
        })
    })
}

/// The groups that had any delay. One that never collected has traded no pause.
pub fn candidates<'s, 'a>(section: &'s Section<'a>, trade: Trade) -> Vec<Candidate<'s, 'a>> {
    placed(section, trade).filter(|candidate| candidate.delay.mean > 0.0).collect()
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
        trusted.iter().map(|candidate| (-candidate.throughput.mean, candidate.delay.mean)).collect();
    pareto_front(&costs).into_iter().map(|index| trusted[index]).collect()
}

pub(super) fn figure(section: &Section<'_>, trade: Trade) -> Option<Figure> {
    let candidates = candidates(section, trade);
    if candidates.is_empty() || section.machine.is_none() && candidates.len() == 1 {
        return None;
    }
    let front =
        front(section, &candidates).into_iter().map(|best| Point::new(best.throughput.mean, best.delay.mean));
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
        let point = |&&Candidate { group, throughput, delay }: &&Candidate<'_, '_>| {
            let heap = if section.has_many_heaps { group.setup.heap.as_str() } else { "" };
            let values: Vec<&str> =
                [heap].into_iter().chain(group.varied.iter().map(|(_, value)| value.as_str())).collect();
            let note = if members.len() == 1 { group.series.clone() } else { joined(&values) };
            Point { x_margin: throughput.margin, note, ..Point::estimated(throughput.mean, delay) }
        };
        let points = members.iter().map(point).collect();
        traces.push(Trace { label, style: styles.next(members[0].group), mark: Mark::Scattered, points });
    }
    for Candidate { group, throughput, .. } in
        placed(section, trade).filter(|candidate| candidate.delay.mean == 0.0 && section.is_timed())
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
    let (name, title, x) = match (trade, section.is_timed()) {
        (Trade::Latency, _) => (
            "latency-against-throughput",
            "Latency against throughput",
            "Requests per second of CPU time (% of the most)",
        ),
        (Trade::Pause, is_timed) => (
            "pause-against-throughput",
            "Pause against throughput",
            if is_timed { "Throughput (% of the fastest)" } else { "Time outside pauses (%)" },
        ),
    };
    Figure::new(
        name,
        title,
        "Lower and further right is better. Each point is a mean over runs, with its 95% intervals.",
        (Axis::new(x, Scale::Fitted), Axis::new(trade.delay().title, Scale::Log)),
        vec![traces.into()],
    )
}
