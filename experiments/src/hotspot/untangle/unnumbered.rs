//! Divides a log whose collections have no numbers, as in JDK 8's format. Only its clock is left to go by.

use super::lives::Life;
use crate::hotspot::fact::Fact;
use crate::hotspot::figures::MILLISECOND_NS;
use std::collections::{BTreeSet, HashSet};

/// A pause that is late by fewer places than this has merely been overtaken.
const MOST_OVERTAKERS: usize = 4;

/// Stamps are rounded, and those of concurrent threads can stand in for a garbled one.
const OVERLAP_NS: u64 = 2 * MILLISECOND_NS;

/// The start and length of each pause.
fn pauses(facts: &[Fact<'_>]) -> BTreeSet<(u64, u64)> {
    facts.iter().filter_map(|fact| fact.time_ns().zip(fact.pause_ns())).collect()
}

/// Whether many pauses overlap, as those of one JVM never do. A garbled stamp can make a few seem to.
pub(super) fn pauses_overlap(facts: &[Fact<'_>]) -> bool {
    let pauses = pauses(facts);
    let pairs = pauses.iter().zip(pauses.iter().skip(1));
    pairs.filter(|&(&(start, ns), &(next_start, _))| start + ns > next_start + OVERLAP_NS).count()
        > pauses.len() / 50
}

/// Cuts where the clock starts again. Returns `None` if it jumps about, since then nothing shows whether
/// the lines are one JVM's.
pub(super) fn divide<'n>(block: &[Fact<'n>]) -> Option<Vec<Life<'n>>> {
    let mut seen = HashSet::new();
    let mut is_new_pause =
        |fact: &Fact<'n>| fact.pause_ns().is_some() && seen.insert((fact.stamp, fact.message));
    let times: Vec<(usize, u64)> = (0..block.len())
        .filter(|&index| is_new_pause(&block[index]))
        .filter_map(|index| Some((index, block[index].time_ns()?)))
        .collect();

    let (mut pieces, mut start) = (Vec::new(), 0);
    // The latest few times of the current piece.
    let mut latest = BTreeSet::new();
    for (place, &(index, time)) in times.iter().enumerate() {
        if latest.first().is_some_and(|&earliest| time < earliest) {
            let stays_behind = times.get(place + 1).is_none_or(|(_, next)| Some(next) < latest.last());
            if stays_behind {
                // The lines that lead up to this pause go with it.
                let previous = times[place - 1].0;
                let is_before = |at: &usize| block[*at].time_ns().is_some_and(|line| line <= time);
                let cut = (previous + 1..index).find(is_before).unwrap_or(index);
                pieces.push(block[start..cut].to_vec());
                start = cut;
                latest.clear();
            } else if latest.len() == MOST_OVERTAKERS {
                return None;
            }
        }
        latest.insert(time);
        if latest.len() > MOST_OVERTAKERS {
            latest.pop_first();
        }
    }
    pieces.push(block[start..].to_vec());
    (pieces.len() <= 2 || pieces.len() * MOST_OVERTAKERS <= times.len()).then_some(pieces)
}

/// Joins pieces that follow each other in time as closely as their own pauses do, such as rotated parts that
/// were put together newest first.
pub(super) fn join<'n>(pieces: impl Iterator<Item = Life<'n>>) -> Vec<Life<'n>> {
    struct Piece<'n> {
        place: usize,
        span: Option<(u64, u64)>,
        widest_gap: u64,
        has_banner: bool,
        facts: Life<'n>,
    }
    let measure = |(place, facts): (usize, Life<'n>)| {
        let starts: Vec<u64> = pauses(&facts).into_iter().map(|(start, _)| start).collect();
        let widest_gap = starts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        Piece {
            place,
            span: starts.first().copied().zip(starts.last().copied()),
            widest_gap,
            has_banner: facts.iter().any(Fact::is_banner),
            facts,
        }
    };
    let mut pieces: Vec<_> = pieces.enumerate().map(measure).collect();
    pieces.sort_by_key(|piece| piece.span);
    pieces.dedup_by(|next, kept| {
        let Some(((start, end), (next_start, next_end))) = kept.span.zip(next.span) else { return false };
        let gap = next_start.checked_sub(end).filter(|&gap| gap <= 2 * kept.widest_gap.max(next.widest_gap));
        let continues = gap.is_some() && !(kept.has_banner && next.has_banner);
        if continues {
            kept.facts.append(&mut next.facts);
            kept.span = Some((start, next_end));
            kept.has_banner |= next.has_banner;
        }
        continues
    });
    pieces.sort_by_key(|piece| piece.place);
    pieces.into_iter().map(|piece| piece.facts).collect()
}
