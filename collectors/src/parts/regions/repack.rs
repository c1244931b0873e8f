//! The compaction of the last resort for a heap of regions, in which humongous objects slide too.
//!
//! The free regions are then one run at the top. If that is still too short for the waiting allocation, the unused
//! ends of regions are given up as well: objects are laid side by side across region boundaries, and those regions
//! are [joined](Packing::Joined). So an allocation fails only if less than two regions would be left beside it.

use gclab_core::{Address, Heap, Span};

use super::Regions;
use crate::parts::{Compaction, Marked};

/// What adjacent regions hold after [`repack`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// One region of ordinary objects.
    Ordinary,
    /// One humongous object.
    Humongous,
    /// Any objects, side by side. They cannot be evacuated region by region. Each later `repack` parts them again, as
    /// far as their garbage leaves room to.
    Joined,
}

/// Adjacent regions that [`repack`] has filled.
#[derive(Clone, Copy, Debug)]
pub struct PackedRun {
    /// The part of them that is in use, from the start of the first.
    pub filled: Span,
    /// What it holds.
    pub packing: Packing,
}

/// Live objects that the compactor moves together.
struct Group {
    /// Where the first of them is now. Nothing can slide up.
    start: Address,
    bytes: usize,
    /// What a region is if it starts with them.
    packing: Packing,
    /// If they are in a pinned region: the span that stays as it is.
    fixed: Option<Span>,
}

/// Compacts all of `regions` but the pinned ones, leaving room for an object of `pending_bytes` if that can be done.
/// Returns the runs that are now in use, in address order. The caller assigns the regions anew.
pub fn repack(heap: Heap<'_>, regions: &Regions, marked: Marked<'_>, pending_bytes: usize) -> Vec<PackedRun> {
    let (mut compaction, mut groups) = (Compaction::default(), Vec::new());
    // A collector may count several regions as one, in the space of the first.
    for mut rest in regions.all().map(|region| regions.occupied(region)) {
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split(regions.bytes().min(rest.len()));
            let is_pinned = regions.is_pinned(regions.of(part.start));
            let first = groups.len();
            groups.extend(
                marked.extents(&[part]).filter_map(|extent| group(heap, regions, &marked, extent, is_pinned)),
            );
            // An object that moves may reach into the start of a pinned region.
            let fixed = groups.get(first).and_then(|group: &Group| group.fixed);
            compaction
                .sources
                .push(fixed.map_or(part, |fixed| Span::new(part.start, marked.chunk_start(fixed.start))));
        }
    }
    let runs = choose_layout(regions, &groups, pending_bytes);
    compaction.fixed = groups.iter().filter_map(|group| group.fixed).collect();
    let mut fixed = compaction.fixed.iter().peekable();
    for run in &runs {
        let mut start = run.filled.start;
        while let Some(stays) = fixed.next_if(|stays| stays.start < run.filled.end) {
            compaction.destinations.push(Span::new(start, stays.start));
            start = stays.end;
        }
        compaction.destinations.push(Span::new(start, run.filled.end));
    }
    let filled = marked.compact(&compaction, |_| ());
    for (destination, filled) in compaction.destinations.iter().zip(filled) {
        heap.fill(Span::new(filled.end, destination.end));
    }
    runs
}

fn group(
    heap: Heap<'_>,
    regions: &Regions,
    marked: &Marked<'_>,
    extent: Span,
    is_pinned: bool,
) -> Option<Group> {
    let marks = marked.marks();
    let bytes = marks.live_bytes(extent);
    let mut largest = 0;
    if regions.is_humongous(bytes) {
        let objects = marks.runs(extent, true).flat_map(|run| heap.walk(run));
        largest = objects.map(|object| heap.size_of(object)).max()?;
    }
    let packing = if !regions.is_humongous(largest) {
        Packing::Ordinary
    } else if largest == bytes {
        Packing::Humongous
    } else {
        Packing::Joined
    };
    let fixed = is_pinned.then_some(extent);
    (bytes != 0).then(|| Group { start: marks.find(extent, true), bytes, packing, fixed })
}

/// The layout that joins the fewest regions and still has room for the allocation. If none has, joining is of no use.
fn choose_layout(regions: &Regions, groups: &[Group], pending_bytes: usize) -> Vec<PackedRun> {
    let needed = pending_bytes.max(1).next_multiple_of(regions.bytes());
    let end = regions.span(regions.all().end - 1).end;
    let has_room = |runs: &Vec<PackedRun>| runs.last().is_none_or(|last| last.filled.end + needed <= end);
    // The second leaves regions of small objects apart, since those waste no more than a chunk each.
    let gaps = [regions.bytes(), regions.bytes() / 64, 0];
    let mut layouts = gaps.into_iter().map(|largest_gap| lay_out(regions, groups, largest_gap));
    layouts.find(has_room).unwrap_or_else(|| lay_out(regions, groups, regions.bytes()))
}

/// Places the groups in order. One that cannot share the last region starts the next, unless that would leave more
/// than `largest_gap` bytes unused or move it up.
fn lay_out(regions: &Regions, groups: &[Group], largest_gap: usize) -> Vec<PackedRun> {
    let mut runs = Vec::<PackedRun>::new();
    for &Group { start, bytes, packing, fixed } in groups {
        if let Some(fixed) = fixed {
            place_fixed(regions, &mut runs, fixed, packing);
            continue;
        }
        let Some(last) = runs.last_mut() else {
            let bottom = regions.span(regions.all().start).start;
            runs.push(PackedRun { filled: Span::sized(bottom, bytes), packing });
            continue;
        };
        let next_region = last.filled.end.align_up(regions.bytes());
        let gap = next_region - last.filled.end;
        if packing == Packing::Ordinary && last.packing != Packing::Humongous && bytes <= gap {
            last.filled.end += bytes;
        } else if gap <= largest_gap && next_region <= start {
            runs.push(PackedRun { filled: Span::sized(next_region, bytes), packing });
        } else {
            last.filled.end += bytes;
            last.packing = Packing::Joined;
        }
    }
    runs
}

/// Extends the last run over a span that stays, if they share a region. Otherwise a new run starts with that region.
fn place_fixed(regions: &Regions, runs: &mut Vec<PackedRun>, fixed: Span, packing: Packing) {
    let region_start = fixed.start.align_down(regions.bytes());
    let shared = runs.pop_if(|last| last.filled.end > region_start);
    let filled = Span::new(shared.map_or(region_start, |last| last.filled.start), fixed.end);
    let packing = match (shared.map(|last| last.packing), packing) {
        (None | Some(Packing::Ordinary), Packing::Ordinary) if filled.len() <= regions.bytes() => {
            Packing::Ordinary
        }
        (None, Packing::Humongous) if filled == fixed => Packing::Humongous,
        _ => Packing::Joined,
    };
    runs.push(PackedRun { filled, packing });
}
