//! The compaction of the last resort, in which every object slides, humongous ones too.
//!
//! The free regions are then one run at the top. If that is still too short for the waiting allocation, the unused
//! ends of regions are given up as well: objects are laid side by side across region boundaries, and those regions
//! are [joined](State::JOINED). So an allocation fails only if less than two regions would be left beside it.
//!
//! A joined run cannot be evacuated. A marking frees it once it is all dead, and each full collection parts it
//! again as far as its garbage leaves room to.

use gclab_core::{Address, Demand, Heap, Span, World};

use super::G1;
use super::regions::State;
use crate::parts::{Compaction, Marked};

/// Live objects that the compactor moves together.
struct Group {
    /// Where the first of them is now. Nothing can slide up.
    start: Address,
    bytes: usize,
    /// What a region is if it starts with them.
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// One region of ordinary objects.
    Old,
    /// One humongous object.
    Humongous,
    /// Any objects, side by side.
    Joined,
}

/// Adjacent regions, and the part of them that is filled.
struct Run {
    filled: Span,
    kind: Kind,
}

impl G1 {
    /// Compacts the whole heap. Returns the new state and the filled part of every region.
    pub(super) fn repack(&self, world: &World<'_>, marked: Marked<'_>, demand: Demand) -> Vec<(State, Span)> {
        let regions = self.regions();
        let sources: Vec<_> = regions.all().map(|region| regions.occupied(region)).collect();
        let group = |extent| self.group(world.heap(), &marked, extent);
        let groups: Vec<_> = marked.extents(&sources).filter_map(group).collect();
        let runs = self.choose_layout(&groups, demand);
        let destinations = runs.iter().map(|run| run.filled).collect();
        marked.compact(&Compaction { sources, destinations, ..Compaction::default() }, |_| ());

        let mut placed: Vec<_> = runs.iter().flat_map(|run| self.regions_of(run)).collect();
        let joined = placed.iter().filter(|(state, _)| state.has(State::JOINED)).count();
        world.count("regions joined", joined as u64);
        let free = regions.all().skip(placed.len());
        placed.extend(free.map(|region| (State::FREE, Span::sized(regions.span(region).start, 0))));
        placed
    }

    fn group(&self, heap: Heap<'_>, marked: &Marked<'_>, extent: Span) -> Option<Group> {
        let (marks, mut largest) = (marked.marks(), 0);
        let bytes = marks.live_bytes(extent);
        if self.is_humongous(bytes) {
            let objects = marks.runs(extent, true).flat_map(|run| heap.walk(run));
            largest = objects.map(|object| heap.size_of(object)).max()?;
        }
        let kind = if !self.is_humongous(largest) {
            Kind::Old
        } else if largest == bytes {
            Kind::Humongous
        } else {
            Kind::Joined
        };
        (bytes != 0).then(|| Group { start: marks.find(extent, true), bytes, kind })
    }

    /// The layout that joins the fewest regions and still has room for the allocation. If none has, joining is of
    /// no use.
    fn choose_layout(&self, groups: &[Group], demand: Demand) -> Vec<Run> {
        let regions = self.regions();
        let needed = demand.pending_bytes.max(1).next_multiple_of(regions.bytes());
        let end = regions.span(regions.all().end - 1).end;
        let has_room = |runs: &Vec<Run>| runs.last().is_none_or(|last| last.filled.end + needed <= end);
        // The second leaves regions of small objects apart, since those waste no more than a chunk each.
        let gaps = [regions.bytes(), regions.bytes() / 64, 0];
        let mut layouts = gaps.into_iter().map(|largest_gap| self.lay_out(groups, largest_gap));
        layouts.find(has_room).unwrap_or_else(|| self.lay_out(groups, regions.bytes()))
    }

    /// Places the groups in order. One that cannot share the last region starts the next, unless that would leave
    /// more than `largest_gap` bytes unused or move it up.
    fn lay_out(&self, groups: &[Group], largest_gap: usize) -> Vec<Run> {
        let (regions, mut runs) = (self.regions(), Vec::<Run>::new());
        for &Group { start, bytes, kind } in groups {
            let Some(last) = runs.last_mut() else {
                runs.push(Run { filled: Span::sized(regions.span(regions.all().start).start, bytes), kind });
                continue;
            };
            let next_region = last.filled.end.align_up(regions.bytes());
            let gap = next_region - last.filled.end;
            if kind == Kind::Old && last.kind != Kind::Humongous && bytes <= gap {
                last.filled.end += bytes;
            } else if gap <= largest_gap && next_region <= start {
                runs.push(Run { filled: Span::sized(next_region, bytes), kind });
            } else {
                last.filled.end += bytes;
                last.kind = Kind::Joined;
            }
        }
        runs
    }

    fn regions_of(&self, run: &Run) -> impl Iterator<Item = (State, Span)> {
        let regions = self.regions();
        let (first, last) = (regions.of(run.filled.start), regions.of(run.filled.end - 1));
        (first..=last).map(move |region| {
            let role = if region == first { State::HUMONGOUS } else { State::CONTINUED };
            let state = match run.kind {
                Kind::Old => State::OLD,
                Kind::Humongous => role,
                Kind::Joined => State(role.0 | State::JOINED),
            };
            (state, regions.span(region).intersect(run.filled))
        })
    }
}
