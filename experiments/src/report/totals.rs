//! The totals of a group's pauses and stalls in a sentence, which also says what a log could not tell.

use super::groups::Group;
use super::measures::PAUSE_SHARE;
use crate::stats::Distribution;
use crate::text::{counted, ms, rounded};

pub(super) fn sentence(group: &Group<'_>) -> String {
    format!("{}: {}.{}", group.label, pauses(group), stalls(group))
}

fn pauses(group: &Group<'_>) -> String {
    const HOW_TO_LOG: &str = "-Xlog:gc* shows them";
    let unknown = group.completed.iter().filter(|record| record.profile.pauses_unknown).count();
    let known = group.completed.len() - unknown;
    if known == 0 {
        return format!("the pauses are unknown, since the log leaves them out ({HOW_TO_LOG})");
    }
    let runs = if group.completed.len() > 1 {
        format!(" in {}", counted(known as u64, "run"))
    } else {
        String::new()
    };
    let share = group.estimate(&PAUSE_SHARE).map(|share| format!(" ({}% of the time)", rounded(share.mean)));
    let mut text = format!(
        "{}{runs}, {:.3} ms in all{}; the longest took {:.3} ms",
        counted(group.pauses.count(), "pause"),
        ms(group.pauses.total_ns()),
        share.unwrap_or_default(),
        ms(group.pauses.max_ns()),
    );
    if unknown > 0 {
        text += &format!(". Those of {} are unknown ({HOW_TO_LOG})", counted(unknown as u64, "other run"));
    }
    text
}

fn stalls(group: &Group<'_>) -> String {
    let stalls = Distribution::merged(group.completed.iter().map(|record| &record.profile.stalls));
    let unknown = group.completed.iter().filter(|record| record.profile.stalls_unknown).count();
    let mut text = String::new();
    if !stalls.is_empty() {
        text += &format!(" {}, {:.3} ms in all.", counted(stalls.count(), "stall"), ms(stalls.total_ns()));
    }
    if unknown == group.completed.len() {
        text += " Its stalls are unknown (-Xlog:gc* shows them).";
    } else if unknown > 0 {
        text +=
            &format!(" The stalls of {} are unknown (-Xlog:gc* shows them).", counted(unknown as u64, "run"));
    }
    text
}
