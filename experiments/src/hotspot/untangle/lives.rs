//! Divides facts among the starts of the JVM.
//!
//! A JVM numbers its collections from 0 without gaps, in the order of time. So facts are one JVM's if no
//! number is used twice and numbers rise with time, however they lie in the file. Otherwise the JVMs are told
//! apart by a hint or by their times of starting, or else they must follow one another.

use super::unnumbered;
use crate::hotspot::fact::Fact;
use crate::hotspot::order::{SLACK_NS, WIDEST_STEP};
use crate::profile::pause_kind;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The date less the uptime wanders by a few milliseconds. JVMs that started further apart than this differ in it.
const START_JITTER_NS: u64 = 50_000_000;

pub(super) type Life<'n> = Vec<Fact<'n>>;

pub(super) fn divide(mut facts: Life<'_>) -> Option<Vec<Life<'_>>> {
    drop_copied_banners(&mut facts);
    settle_banners(&mut facts);
    if is_numbered(&facts) && is_one_life(&facts) && is_gapless(&facts) {
        return Some(vec![facts]);
    }
    let lives =
        separate(&facts, |fact| Some(fact.hint)).or_else(|| by_start(&facts)).or_else(|| in_turn(&facts));
    lives.or_else(|| (is_numbered(&facts) && is_one_life(&facts)).then(|| vec![facts]))
}

/// A banner is a copy if an equal one has the same date, or has had no collection since.
fn drop_copied_banners(facts: &mut Life<'_>) {
    let (mut dated, mut recent) = (HashSet::new(), HashSet::new());
    facts.retain(|fact| {
        if fact.pause_ns().is_some() || fact.ordinal().is_some() {
            recent.clear();
        }
        let seen = if fact.stamp.epoch_ns.is_some() { &mut dated } else { &mut recent };
        !fact.is_banner() || seen.insert(*fact)
    });
}

/// Sorts out the few lines around each banner that have slipped past it: the first collections of the JVM
/// that it begins, and the last of the one before.
fn settle_banners(facts: &mut [Fact<'_>]) {
    const REACH: usize = 3;
    let (mut highest, mut settled) = (0, 0);
    for index in 0..facts.len() {
        if index < settled {
            continue;
        }
        highest = facts[index].id.map_or(highest, |id| id.max(highest));
        if !facts[index].is_banner() {
            continue;
        }
        let start = index.saturating_sub(REACH).max(settled);
        let end = facts.len().min(index + 1 + REACH);
        // After a short life, low numbers could be either's.
        if highest > 2 * (WIDEST_STEP + REACH as u64)
            && facts[start..end].iter().filter(|fact| fact.is_banner()).count() == 1
        {
            let side = |offset: usize, fact: &Fact<'_>| match fact.id {
                Some(id) if id <= REACH as u64 => Ordering::Greater,
                Some(id) if id.abs_diff(highest) <= WIDEST_STEP => Ordering::Less,
                _ => (start + offset).cmp(&index),
            };
            let mut window: Vec<_> = facts[start..end]
                .iter()
                .enumerate()
                .map(|(offset, fact)| (side(offset, fact), *fact))
                .collect();
            window.sort_by_key(|(side, _)| *side);
            facts[start..end].iter_mut().zip(window).for_each(|(slot, (_, fact))| *slot = fact);
            settled = end;
        }
        highest = 0;
    }
}

fn is_numbered(facts: &[Fact<'_>]) -> bool {
    facts.iter().any(|fact| fact.ordinal().is_some())
}

fn has_banner(facts: &[Fact<'_>]) -> bool {
    facts.iter().any(Fact::is_banner)
}

/// Whether one JVM could have written all of `facts`.
fn is_one_life(facts: &[Fact<'_>]) -> bool {
    if facts.iter().filter(|fact| fact.is_banner()).count() > 1 {
        return false;
    }
    if !is_numbered(facts) {
        return !unnumbered::pauses_overlap(facts);
    }
    let mut collections = BTreeMap::new();
    for fact in facts {
        let Some(id) = fact.ordinal() else { continue };
        let first = *collections.entry((id, pause_kind(fact.name))).or_insert(fact);
        if (first.stamp, first.message) != (fact.stamp, fact.message) {
            return false;
        }
    }
    // A wall clock can be set back, but an uptime cannot.
    let uptimes = || collections.values().filter_map(|fact| fact.stamp.uptime_ns);
    uptimes().zip(uptimes().skip(1)).all(|(earlier, later)| earlier <= later + SLACK_NS)
}

fn is_gapless(facts: &[Fact<'_>]) -> bool {
    let ids: BTreeSet<u64> =
        facts.iter().filter_map(|fact| fact.id.or(fact.is_banner().then_some(0))).collect();
    ids.iter().zip(ids.iter().skip(1)).all(|(low, high)| high - low <= WIDEST_STEP)
}

/// Groups the facts by `key`, if that makes each group a JVM. Those without a key go with their neighbour.
fn separate<'n>(facts: &[Fact<'n>], key: impl Fn(&Fact<'n>) -> Option<u64>) -> Option<Vec<Life<'n>>> {
    let (mut groups, mut indices) = (Vec::<Life<'n>>::new(), HashMap::new());
    let mut last_key = facts.iter().find_map(&key)?;
    if facts.iter().filter_map(&key).all(|key| key == last_key) {
        return None;
    }
    for fact in facts {
        last_key = key(fact).unwrap_or(last_key);
        let index = *indices.entry(last_key).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(*fact);
    }
    // If the key is a thread's number, the banner and the collections end up apart.
    let collects =
        |group: &Life<'_>| is_numbered(group) || group.iter().any(|fact| fact.pause_ns().is_some());
    if !groups.iter().all(collects) && !groups.iter().all(|group| has_banner(group)) {
        return None;
    }
    let mut lives = Vec::new();
    for group in groups {
        if is_one_life(&group) && is_gapless(&group) {
            lives.push(group);
        } else {
            lives.extend(in_turn(&group).filter(|lives| lives.iter().all(|life| is_gapless(life)))?);
        }
    }
    Some(lives)
}

/// Tells JVMs apart by when they started, in a log that has both dates and uptimes.
fn by_start<'n>(facts: &[Fact<'n>]) -> Option<Vec<Life<'n>>> {
    let starts: BTreeSet<u64> = facts.iter().filter_map(|fact| fact.stamp.start_epoch_ns()).collect();
    let later = starts.iter().zip(starts.iter().skip(1)).filter(|&(low, high)| high - low > START_JITTER_NS);
    let boundaries: Vec<u64> = later.map(|(_, &high)| high).collect();
    let lives = separate(facts, |fact| {
        let start = fact.stamp.start_epoch_ns()?;
        Some(boundaries.partition_point(|&boundary| boundary <= start) as u64)
    })?;
    // A step of the wall clock looks like another start, but the numbers go on.
    join(lives.into_iter().map(|life| (life, false)).collect(), true)
}

/// Divides facts whose JVMs follow one another, with or without their banners.
fn in_turn<'n>(facts: &[Fact<'n>]) -> Option<Vec<Life<'n>>> {
    let mut pieces = Vec::new();
    for block in facts.chunk_by(|_, next| !next.is_banner()) {
        if !is_numbered(block) {
            pieces.extend(unnumbered::divide(block)?.into_iter().map(|life| (life, false)));
        } else if is_one_life(block) && is_gapless(block) {
            pieces.push((block.to_vec(), false));
        } else {
            cut_at_breaks(block, &mut pieces);
        }
    }
    let lives = if is_numbered(facts) {
        join(pieces, false)?
    } else {
        unnumbered::join(pieces.into_iter().map(|(piece, _)| piece))
    };
    lives.iter().all(|life| is_one_life(life)).then_some(lives)
}

/// Cuts where the numbers jump. Each piece comes with whether they jumped forward, as when lines were lost.
fn cut_at_breaks<'n>(block: &[Fact<'n>], pieces: &mut Vec<(Life<'n>, bool)>) {
    let (mut start, mut jumped_forward) = (0, false);
    // The place and number of the last ordinal, and the highest number of any line up to it.
    let mut last = block[0].is_banner().then_some((0, 0, 0));
    for (index, fact) in block.iter().enumerate() {
        let Some(id) = fact.ordinal() else { continue };
        let Some((last_index, last_id, mut highest)) = last else {
            last = Some((index, id, id));
            continue;
        };
        // Between two ordinals, the first line that is nearer to the second begins its part.
        let distance = |line: &Fact<'_>, to: &Fact<'_>| Some(line.time_ns()?.abs_diff(to.time_ns()?));
        let is_nearer = |line: &Fact<'_>| {
            line.id == Some(id) || distance(line, fact) < distance(line, &block[last_index])
        };
        let cut = (last_index + 1..index).find(|&at| is_nearer(&block[at])).unwrap_or(index);
        highest = block[last_index..cut].iter().filter_map(|line| line.id).fold(highest, u64::max);
        let lowest =
            block[cut..=index].iter().filter_map(|line| line.id).filter(|&line| line > highest).min();
        let is_forward = lowest.is_some_and(|lowest| lowest > highest + WIDEST_STEP);
        let is_back = id + 1 < last_id || id < last_id && distance(fact, &block[last_index]) > Some(SLACK_NS);
        if is_forward || is_back {
            pieces.push((block[start..cut].to_vec(), jumped_forward));
            (start, jumped_forward, highest) = (cut, is_forward, id);
        }
        last = Some((index, id, highest.max(id)));
    }
    pieces.push((block[start..].to_vec(), jumped_forward));
}

/// What decides whether one piece continues another.
struct Extent {
    /// The lowest [ordinal](Fact::ordinal), and the highest number of any line.
    ids: Option<(u64, u64)>,
    uptimes: Option<(u64, u64)>,
    has_banner: bool,
}

impl Extent {
    fn of(piece: &[Fact<'_>]) -> Self {
        let uptimes =
            || piece.iter().filter(|fact| fact.ordinal().is_some()).filter_map(|fact| fact.stamp.uptime_ns);
        Self {
            ids: piece
                .iter()
                .filter_map(Fact::ordinal)
                .min()
                .zip(piece.iter().filter_map(|fact| fact.id).max()),
            uptimes: uptimes().min().zip(uptimes().max()),
            has_banner: has_banner(piece),
        }
    }

    fn may_follow(&self, earlier: &Self) -> bool {
        let is_later = self.uptimes.zip(earlier.uptimes).is_none_or(|((first, _), (_, last))| last <= first);
        is_later && !(self.has_banner && earlier.has_banner)
    }
}

/// Joins each piece to the one that it continues.
///
/// Unless the pieces `are_apart` for certain, a JVM that resumes after another's lines means that the two ran
/// side by side. Then the lines without numbers could be either's, and this gives up.
fn join(pieces: Vec<(Life<'_>, bool)>, are_apart: bool) -> Option<Vec<Life<'_>>> {
    let extents: Vec<_> = pieces.iter().map(|(piece, _)| Extent::of(piece)).collect();
    let mut by_last_id: BTreeSet<(u64, usize)> =
        extents.iter().enumerate().filter_map(|(index, extent)| Some((extent.ids?.1, index))).collect();
    let mut successors = vec![None; pieces.len()];
    let mut is_continuation = vec![false; pieces.len()];
    for (index, extent) in extents.iter().enumerate() {
        let Some((first, _)) = extent.ids.filter(|&(first, _)| first > 0) else { continue };
        let near = by_last_id
            .range((first.saturating_sub(WIDEST_STEP), 0)..=(first, usize::MAX))
            .rev()
            .take(MOST_CANDIDATES);
        let is_continued = |&&(_, other): &&(u64, usize)| {
            extents[other].ids.is_some_and(|(other_first, _)| other_first < first)
                && extent.may_follow(&extents[other])
        };
        let candidates: Vec<usize> = near.filter(is_continued).map(|&(_, other)| other).collect();
        let found = match candidates[..] {
            [only] => Some(only),
            _ => candidates.into_iter().find(|other| other + 1 == index),
        };
        if found.is_some_and(|other| other + 1 < index) && !are_apart {
            return None;
        }
        let jumped_forward = pieces[index].1;
        if let Some(other) =
            found.or_else(|| jumped_forward.then(|| index - 1)).filter(|&other| successors[other].is_none())
        {
            by_last_id.remove(&(extents[other].ids.map_or(0, |(_, last)| last), other));
            (successors[other], is_continuation[index]) = (Some(index), true);
        }
    }
    let mut pieces: Vec<_> = pieces.into_iter().map(|(piece, _)| piece).collect();
    let chain = |head: usize| {
        let links = std::iter::successors(Some(head), |&index| successors[index]);
        links.flat_map(|index| std::mem::take(&mut pieces[index])).collect()
    };
    let lives: Vec<Life<'_>> =
        (0..successors.len()).filter(|&index| !is_continuation[index]).map(chain).collect();
    // Pieces that continue each other in a ring have no head, and make no sense.
    pieces.iter().all(Vec::is_empty).then_some(lives)
}

/// Only so many pieces that end at about the right number are considered, which keeps the work linear.
const MOST_CANDIDATES: usize = 64;
