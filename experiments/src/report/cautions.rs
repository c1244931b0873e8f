//! Reasons not to trust a section's figures, in sentences.

use super::alike;
use super::findings::{listed, quoted};
use super::groups::{Group, gathered};
use super::sections::Section;
use crate::results::{Record, Status};
use crate::text::counted;
use std::collections::{BTreeMap, BTreeSet};

/// So much of a line of output is shown.
const SHOWN_CHARS: usize = 80;

/// Signs that the runs did not do the same work on the collectors named. A report opens with these, and ranks
/// nothing in a section that has one.
pub(super) fn alarms(section: &Section<'_>) -> Vec<String> {
    [different_results(section), different_answers(section), work_in_children(section)]
        .into_iter()
        .flatten()
        .collect()
}

/// What else a reader must know before the findings.
pub(super) fn remarks(section: &Section<'_>) -> Vec<String> {
    [earlier_program(section), disturbed(section), tried_again(section)].into_iter().flatten().collect()
}

fn ok_runs<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a Record> {
    group.runs.iter().copied().filter(|record| record.status == Status::Ok)
}

/// A built-in workload's result depends on its seed alone. That of a disturbed attempt counts too, since a race
/// is most likely to show in one.
fn different_results(section: &Section<'_>) -> Option<String> {
    let mut results = BTreeMap::<u64, BTreeSet<&String>>::new();
    for record in section.groups.iter().flat_map(ok_runs) {
        let earlier = record.earlier.iter().filter(|attempt| attempt.status == Status::Ok);
        results
            .entry(record.seed)
            .or_default()
            .extend(earlier.flat_map(|attempt| &attempt.result).chain(&record.result));
    }
    let seeds: Vec<_> =
        results.iter().filter(|(_, results)| results.len() > 1).map(|(seed, _)| seed.to_string()).collect();
    (!seeds.is_empty()).then(|| {
        format!(
            "Runs with seed {} computed different results, so some VM or collector is at fault. Nothing is ranked.",
            listed(seeds)
        )
    })
}

/// A user's program may print times, which differ by themselves. Its outputs are therefore compared only if
/// they repeat, or if there are no repeated runs to tell that by.
fn different_answers(section: &Section<'_>) -> Option<String> {
    let answers =
        |group: &Group<'_>| ok_runs(group).filter_map(|record| record.answer.clone()).collect::<Vec<_>>();
    let repeated: Vec<_> = section.groups.iter().map(answers).filter(|answers| answers.len() > 1).collect();
    let steady = repeated.iter().filter(|answers| answers.iter().all(|answer| *answer == answers[0])).count();
    // One steady group among many is chance: its times happened to agree.
    if 2 * steady < repeated.len() {
        return None;
    }
    let by_answer = alike::sets(section).into_iter().filter(|set| set.len() > 1).find_map(|set| {
        let runs = set.into_iter().flat_map(|group| ok_runs(group).map(move |record| (group, record)));
        let by_answer =
            gathered(runs.filter_map(|(group, record)| Some((record.answer.as_ref()?, (group, record)))));
        (by_answer.len() > 1).then_some(by_answer)
    })?;

    let outputs: Vec<&str> = by_answer.iter().map(|(_, runs)| &*runs[0].1.output).collect();
    let line = first_difference(&outputs);
    let part = |(_, runs): &(_, Vec<(&Group<'_>, &Record)>)| {
        let mut labels: Vec<_> = runs.iter().map(|(group, _)| quoted(group)).collect();
        labels.dedup();
        let what = match line.map(|line| runs[0].1.output.lines().nth(line)) {
            Some(Some(text)) => format!("`{}`", text.chars().take(SHOWN_CHARS).collect::<String>()),
            Some(None) => "nothing more".to_owned(),
            None => "an output of its own".to_owned(),
        };
        format!("{what} under {}", listed(labels))
    };
    let cause = if repeated.is_empty() {
        "Either one of them is at fault or the output changes by itself, which more runs would tell"
    } else {
        "One of them may be at fault"
    };
    Some(format!(
        "The outputs differ: the program printed {}. {cause}. Nothing is ranked; if the difference is harmless, \
         name the lines that matter with --expect-output or a plan's expect_output.",
        by_answer.iter().take(4).map(part).collect::<Vec<_>>().join("; ")
    ))
}

/// The index of the first line in which the outputs are not all the same, if the records have kept it.
fn first_difference(outputs: &[&str]) -> Option<usize> {
    let mut lines: Vec<_> = outputs.iter().map(|output| output.lines()).collect();
    for index in 0.. {
        let row: Vec<_> = lines.iter_mut().map(Iterator::next).collect();
        if row.iter().any(|line| *line != row[0]) {
            return Some(index);
        }
        row[0]?;
    }
    None
}

fn work_in_children(section: &Section<'_>) -> Option<String> {
    let runs = section.groups.iter().flat_map(ok_runs).filter(|record| record.ran_in_child());
    let percent = runs.filter_map(|record| record.child_cpu_percent).max()?;
    Some(format!(
        "The work ran in a child process, which used up to {percent}% of the CPU time. The heaps, collectors and \
         pauses here are the parent's, so nothing is ranked. Measure the child's own arguments, or turn forking off."
    ))
}

fn earlier_program(section: &Section<'_>) -> Option<String> {
    let last = section.last_started().filter(|_| section.is_of_earlier_program)?;
    // Records of format 1 have no hash of their program.
    let changed = if section.groups[0].setup.program.is_some() { "has changed" } else { "may have changed" };
    Some(format!("The program {changed} since these runs, the last of which started at {last}."))
}

fn disturbed(section: &Section<'_>) -> Option<String> {
    let is_hit = |record: &&Record| record.status == Status::Ok && record.is_disturbed();
    let hit: Vec<_> = section.runs().filter(is_hit).filter_map(|record| record.disturbance).collect();
    let worst = hit
        .iter()
        .max_by(|a, b| a.stopped_ns.cmp(&b.stopped_ns).then(a.percent().total_cmp(&b.percent())))?;
    let groups = section.groups.iter().filter(|group| group.runs.iter().any(is_hit));
    Some(format!(
        "{} of {} stayed disturbed, and no conclusion is drawn from a disturbed run: {}. In the worst, {worst}.",
        hit.len(),
        counted(section.runs().count() as u64, "run"),
        listed(groups.map(quoted).collect())
    ))
}

/// A crash that does not repeat is still a crash.
fn tried_again(section: &Section<'_>) -> Option<String> {
    let attempts = section.groups.iter().flat_map(|group| {
        ok_runs(group).flat_map(move |record| record.earlier.iter().map(move |attempt| (group, attempt)))
    });
    let causes = attempts
        .filter_map(|(group, attempt)| Some(format!("{} ({})", quoted(group), attempt.failure.as_ref()?)));
    let mut causes: Vec<_> = causes.collect();
    let count = counted(causes.len() as u64, "earlier attempt");
    causes.dedup();
    (!causes.is_empty())
        .then(|| format!("{count} went wrong, at runs that have completed since: {}.", listed(causes)))
}
