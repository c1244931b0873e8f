//! Sorts the facts of one JVM, and drops those that are copies.

use super::lives::Life;
use crate::hotspot::fact::Fact;
use crate::hotspot::figures::MILLISECOND_NS;
use std::collections::{HashMap, HashSet};

/// A time, or a number if the log has no clock, and then a number to decide between equal times.
type Place = (u64, u64);

pub(super) fn tidy(facts: Life<'_>) -> Life<'_> {
    let numbers = by_number(&facts);
    let positions = if clock_is_sound(&facts) { by_time(&facts) } else { numbers.clone() };
    let mut placed: Vec<_> = positions.into_iter().zip(numbers).zip(facts).collect();
    // A pause's details come before it. What is left undecided stays as the file has it.
    placed.sort_by_key(|(place, fact)| (!fact.is_banner(), *place, fact.id.is_none() || !fact.is_detail()));

    let (mut tidied, mut copies) = (Vec::with_capacity(placed.len()), first_copies(&placed));
    for moment in placed.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        let start = tidied.len();
        keep_originals(moment, &mut copies, &mut tidied);
        nest_full_collections(&mut tidied[start..]);
    }
    tidied
}

/// Whether the log has a clock that was never set back.
fn clock_is_sound(facts: &[Fact<'_>]) -> bool {
    if facts.iter().any(|fact| fact.stamp.uptime_ns.is_some()) {
        return true;
    }
    let mut times: Vec<_> = facts.iter().filter_map(|fact| Some((fact.ordinal()?, fact.time_ns()))).collect();
    times.sort_unstable();
    // A young pause can end just after the full collection inside it, which has the next number.
    times.windows(3).all(|three| three[0].1 <= three[2].1)
        && facts.iter().any(|fact| fact.time_ns().is_some())
}

/// A fact without a time stays behind the one before it.
fn by_time(facts: &[Fact<'_>]) -> Vec<u64> {
    let mut position = 0;
    let place = |fact: &Fact<'_>| {
        position = fact.time_ns().unwrap_or(position);
        position
    };
    facts.iter().map(place).collect()
}

/// Each fact goes with its collection. The lines of a cycle stay behind the collection before them, and a
/// young pause that the file has right behind the next full collection stays with that.
fn by_number(facts: &[Fact<'_>]) -> Vec<u64> {
    let ordinals = || facts.iter().filter(|fact| fact.ordinal().is_some());
    let is_nested = |&(full, young): &(&Fact<'_>, &Fact<'_>)| {
        full.name.starts_with("Full")
            && young.id.map(|id| id + 1) == full.id
            && full.time_ns() <= young.time_ns()
    };
    let nested: HashSet<_> =
        ordinals().zip(ordinals().skip(1)).filter(is_nested).filter_map(|(_, young)| young.id).collect();
    let collections: HashSet<_> = facts.iter().filter_map(Fact::ordinal).collect();
    let mut last = 0;
    let place = |fact: &Fact<'_>| match fact.id {
        Some(id) if collections.contains(&id) => {
            last = id + u64::from(nested.contains(&id));
            last
        }
        id => id.map_or(last, |id| id.max(last)),
    };
    facts.iter().map(place).collect()
}

/// How many times the log holds the first fact that a JVM writes only once.
fn first_copies(placed: &[(Place, Fact<'_>)]) -> usize {
    let first = placed.iter().map(|(_, fact)| fact).find(|fact| fact.is_unique());
    first.map_or(1, |first| placed.iter().filter(|(_, fact)| unhinted(fact) == unhinted(first)).count())
}

/// Copies may have come by different routes, and so differ in their prefixes.
fn unhinted<'n>(fact: &Fact<'n>) -> Fact<'n> {
    Fact { hint: 0, ..*fact }
}

/// Keeps one of each unique fact of a moment. The others are taken to have as many `copies` as the nearest
/// unique one, since equal ones may also be distinct events.
fn keep_originals<'n>(moment: &[(Place, Fact<'n>)], copies: &mut usize, kept: &mut Life<'n>) {
    if let [(_, only)] = moment {
        *copies = if only.is_unique() { 1 } else { *copies };
        return kept.push(*only);
    }
    let mut counts = HashMap::<Fact<'n>, usize>::new();
    moment.iter().for_each(|(_, fact)| *counts.entry(unhinted(fact)).or_default() += 1);
    *copies =
        counts.iter().filter(|(fact, _)| fact.is_unique()).map(|(_, &count)| count).max().unwrap_or(*copies);
    for (fact, count) in &mut counts {
        // An export can end between a pause and its details, and so hold these more often than the pause.
        *count = if fact.is_unique() || fact.is_detail() { 1 } else { count.div_ceil(*copies) };
    }
    for (_, fact) in moment {
        if let Some(count @ 1..) = counts.get_mut(&unhinted(fact)) {
            *count -= 1;
            kept.push(*fact);
        }
    }
}

/// Puts a young pause behind a full collection that ended at the same moment and so ran inside it. Sorting
/// by number has put it in front.
fn nest_full_collections(moment: &mut [Fact<'_>]) {
    let is_pause = |fact: &Fact<'_>, kind| fact.pause_ns().is_some() && fact.name.starts_with(kind);
    let Some(full) = moment.iter().position(|fact| is_pause(fact, "Full")) else { return };
    let Some(young) = moment[..full].iter().rposition(|fact| is_pause(fact, "Young")) else { return };
    let (outer, inner) = (moment[young], moment[full]);
    let is_next = outer.id.is_some_and(|id| inner.id == Some(id + 1));
    if is_next && inner.pause_ns() > Some(MILLISECOND_NS) && inner.pause_ns() <= outer.pause_ns() {
        moment[young..=full].rotate_left(1);
    }
}
