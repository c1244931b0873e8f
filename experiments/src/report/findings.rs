//! What a section shows, in sentences. A difference is called one only if the intervals are apart.
//!
//! Collectors are compared only in the same heap and with the same options, and never by a disturbed run.

use super::figures::trade_off;
use super::groups::{Group, gathered, value_order};
use super::measures::{self as m, Measure};
use super::sections::Section;
use super::{alike, cautions, tables};
use crate::results::Status;
use crate::stats::Estimate;
use crate::text::{counted, ms, rounded};

/// No kind of finding takes more sentences than this; the tables have the rest.
const MOST_OF_A_KIND: usize = 6;

/// All but the section's alarms, which a report shows before anything else.
pub(super) fn of(section: &Section<'_>) -> Vec<String> {
    let kinds: [fn(&Section<'_>) -> Vec<String>; 14] = [
        failures,
        cautions::remarks,
        totals,
        speeds,
        longest_pauses,
        baseline,
        front,
        options,
        heaps,
        goals,
        fallbacks,
        super::inside::longest::findings,
        super::inside::counters::findings,
        unread,
    ];
    kinds.iter().flat_map(|kind| kind(section).into_iter().take(MOST_OF_A_KIND)).collect()
}

pub(super) fn quoted(group: &Group<'_>) -> String {
    format!("“{}”", group.label)
}

/// `a, b and c`, or `a, b, c, d and 7 more`.
pub(super) fn listed(mut items: Vec<String>) -> String {
    if items.len() > 6 {
        let more = items.split_off(5).len();
        items.push(format!("{more} more"));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

fn failures(section: &Section<'_>) -> Vec<String> {
    let sentence = |(status, verb): (Status, &str)| {
        let count = section.runs().filter(|record| record.status == status).count();
        let hit =
            section.groups.iter().filter(|group| group.runs.iter().any(|record| record.status == status));
        let (all, who) = (counted(section.runs().count() as u64, "run"), hit.map(quoted).collect());
        (count > 0).then(|| format!("{count} of {all} {verb}: {}.", listed(who)))
    };
    let kinds = [
        (Status::Failed, "failed"),
        (Status::OutOfMemory, "ran out of memory"),
        (Status::Timeout, "timed out"),
    ];
    kinds.into_iter().filter_map(sentence).collect()
}

/// The totals of each log, or of a setup that has nothing to be compared with.
fn totals(section: &Section<'_>) -> Vec<String> {
    section
        .conclusive()
        .filter(|_| section.machine.is_none() || section.measured().count() == 1)
        .map(super::totals::sentence)
        .collect()
}

/// The sets of groups that may be ranked: they are alike, they collect, and their figures can be trusted.
fn rivals<'s, 'a>(section: &'s Section<'a>) -> Vec<Vec<&'s Group<'a>>> {
    let mut sets = if section.machine.is_some() { alike::sets(section) } else { Vec::new() };
    for set in &mut sets {
        set.retain(|group| section.is_conclusive(group) && group.setup.collector != "epsilon");
    }
    sets
}

fn ranking(rivals: &[&Group<'_>], what: &str, measure: &Measure) -> Option<String> {
    let mut ranked: Vec<_> =
        rivals.iter().filter_map(|group| Some((&group.label, group.estimate(measure)?))).collect();
    ranked.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
    let (&(best, low), &(second, next), &(worst, high)) = (ranked.first()?, ranked.get(1)?, ranked.last()?);
    let has_intervals = low.margin.is_some() && next.margin.is_some();
    if ranked.len() == 2 && has_intervals && !low.differs_from(next) && high.mean > 0.0 {
        return Some(format!(
            "{what} is the same within the noise for “{best}” ({low} ms) and “{worst}” ({high} ms)."
        ));
    }
    let doubt = if !has_intervals {
        ", in single runs that give no interval,".to_owned()
    } else if low.differs_from(next) {
        String::new()
    } else {
        format!(", though within the noise of “{second}”,")
    };
    (high.mean > 0.0).then(|| {
        format!("{what} is lowest for “{best}” ({low} ms){doubt} and highest for “{worst}” ({high} ms).")
    })
}

fn speeds(section: &Section<'_>) -> Vec<String> {
    let (what, measure) = if section.is_timed() {
        ("Wall time", &m::WALL)
    } else {
        ("The 99th percentile of latency", &m::LATENCY_P99)
    };
    rivals(section).iter().filter_map(|set| ranking(set, what, measure)).collect()
}

fn longest_pauses(section: &Section<'_>) -> Vec<String> {
    rivals(section).iter().filter_map(|set| ranking(set, "A run's longest pause", &m::PAUSE_MAX)).collect()
}

/// Never collecting means always touching new memory, which can cost more than collecting does.
fn baseline<'a>(section: &Section<'a>) -> Vec<String> {
    let sentence = |group: &Group<'a>| {
        let is_peer = |other: &&Group<'a>| {
            let has_its_heap = group.is_baseline() || other.setup.heap_bytes == group.setup.heap_bytes;
            let has_its_vm = (&other.setup.vm, &other.setup.build) == (&group.setup.vm, &group.setup.build);
            other.setup.collector != "epsilon" && has_its_vm && has_its_heap && other.has_options_of(group)
        };
        let peers = section
            .conclusive()
            .filter(is_peer)
            .filter_map(|other| Some((other, other.estimate(&m::WALL)?.mean)));
        let (fastest, best) = peers.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let ratio = group.estimate(&m::WALL)?.mean / best;
        let memory = rounded(group.estimate(&m::PEAK_MEMORY)?.mean);
        Some(format!(
            "{} takes {ratio:.2}× the time of the fastest collector, {}, and touches {memory} MB of memory.",
            quoted(group),
            quoted(fastest)
        ))
    };
    section
        .conclusive()
        .filter(|group| group.setup.collector == "epsilon" && section.is_timed())
        .filter_map(sentence)
        .collect()
}

fn front(section: &Section<'_>) -> Vec<String> {
    let sentence = |set: Vec<&Group<'_>>| {
        let mut candidates = trade_off::candidates(section, trade_off::Trade::Pause);
        candidates.retain(|candidate| set.iter().any(|group| group.setup == candidate.group.setup));
        let front =
            trade_off::front(section, &candidates).into_iter().map(|candidate| quoted(candidate.group));
        (candidates.len() > 2)
            .then(|| format!("On the Pareto front of pause against throughput: {}.", listed(front.collect())))
    };
    rivals(section).into_iter().filter_map(sentence).take(MOST_OF_A_KIND).collect()
}

/// How the main measures change from one group to another.
fn change(section: &Section<'_>, from: &Group<'_>, to: &Group<'_>) -> String {
    let describe = |(what, measure): (&str, &Measure)| {
        let (before, after): (Estimate, Estimate) = (from.estimate(measure)?, to.estimate(measure)?);
        let doubt =
            if before.differs_from(after) || before.margin.is_none() { "" } else { " (within the noise)" };
        let (shown, [before, after]) =
            (before.mean + after.mean > 0.0, [before, after].map(|estimate| rounded(estimate.mean)));
        shown.then(|| format!("{what} goes from {before} to {after} ms{doubt}"))
    };
    let first = if section.is_timed() { ("wall time", &m::WALL) } else { ("p99 latency", &m::LATENCY_P99) };
    listed(
        [first, ("time in pauses", &m::PAUSE_TOTAL), ("the longest pause", &m::PAUSE_MAX)]
            .into_iter()
            .filter_map(describe)
            .collect(),
    )
}

fn options(section: &Section<'_>) -> Vec<String> {
    let mut sentences = Vec::new();
    for name in section.varied() {
        let valued = section.conclusive().filter_map(|group| Some((group.option(name)?, group)));
        for ((series, _), mut line) in
            gathered(valued.map(|(value, g)| ((g.series_with_options(name), g.setup.heap_bytes), (value, g))))
        {
            line.sort_by_key(|(value, _)| value_order(value));
            if let [(low, from), .., (high, to)] = &line[..] {
                let heap =
                    if section.has_many_heaps { format!(" in {}", from.heap()) } else { String::new() };
                sentences.push(format!(
                    "Under {series}{heap}, as {name} goes from {low} to {high}, {}.",
                    change(section, from, to)
                ));
            }
        }
    }
    sentences
}

fn heaps(section: &Section<'_>) -> Vec<String> {
    let sized = section.conclusive().filter(|group| group.setup.heap_bytes.is_some());
    let sentence = |(series, line): (String, Vec<&Group<'_>>)| {
        let [from, .., to] = line[..] else { return None };
        Some(format!(
            "Under {series}, as the heap grows from {} to {}, {}.",
            from.heap(),
            to.heap(),
            change(section, from, to)
        ))
    };
    gathered(sized.map(|group| (group.series_with_options(""), group)))
        .into_iter()
        .filter_map(sentence)
        .collect()
}

fn goals(section: &Section<'_>) -> Vec<String> {
    let asked = section
        .conclusive()
        .filter(|group| group.option("MaxGCPauseMillis").is_some() && !group.pauses.is_empty());
    let met = |group: &Group<'_>| {
        let goal = group.pause_goal_ms()?;
        let within: u64 =
            group.pauses.buckets().iter().filter(|bucket| ms(bucket.0) <= goal).map(|bucket| bucket.1).sum();
        Some((
            (group.series_with_options("MaxGCPauseMillis"), group.heap()),
            format!("{}% at {goal} ms", 100 * within / group.pauses.count()),
        ))
    };
    let sentence = |((series, heap), shares)| {
        format!("Pauses of {series} within the goal, in {heap}: {}.", listed(shares))
    };
    gathered(asked.filter_map(met)).into_iter().map(sentence).collect()
}

/// Full collections under collectors that exist to avoid them.
fn fallbacks(section: &Section<'_>) -> Vec<String> {
    let sentence = |group: &Group<'_>| {
        let mut full = tables::summed(group, tables::causes);
        full.retain(|what, _| what.starts_with("Full") && !what.contains("System.gc()"));
        let (count, ns) =
            full.values().fold((0, 0), |(count, ns), tally| (count + tally.count, ns + tally.total_ns));
        let (times, runs) = (counted(count, "full collection"), counted(group.completed.len() as u64, "run"));
        let share = || 100 * u128::from(ns) / u128::from(group.pauses.total_ns().max(1));
        (count > 0).then(|| {
            format!(
                "“{}” fell back on {times} in {runs}, which made {}% of its time in pauses.",
                group.label,
                share()
            )
        })
    };
    let concurrent =
        |group: &&Group<'_>| group.completed.iter().any(|record| !record.profile.concurrent.is_empty());
    section.conclusive().filter(concurrent).filter_map(sentence).collect()
}

fn unread(section: &Section<'_>) -> Vec<String> {
    let count: u64 = section.runs().map(|record| record.unread.count).sum();
    (count > 0)
        .then(|| format!("{} could not be read as part of a GC log.", counted(count, "line")))
        .into_iter()
        .collect()
}
