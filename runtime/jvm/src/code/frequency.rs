//! How often each instruction runs, from the branch counts of quick code.
//!
//! The interpreter sees only a method's first few hundred calls, and those of the class library are mostly made while
//! the machine starts. Quick code counts both ways of each branch for thirty times as long. As in Ball and Larus,
//! "Optimally Profiling and Tracing Programs" (TOPLAS 1994), the counts of the other edges follow from those.

use std::sync::atomic::Ordering::Relaxed;

use super::flow::successors;
use super::{Code, Opcode};

/// Fewer counted calls than this say less than the interpreter's profile does.
const FEW_ENTRIES: u32 = 256;

/// Whether the interpreter has seen the instruction at `index` branch both ways.
fn forks(code: &Code, index: usize) -> bool {
    let op = &code.ops[index];
    op.opcode().is_conditional() && !op.branch_counts().contains(&0)
}

/// Whether the branch at `index` has ever been taken, and whether it has ever not been.
fn ways_gone(code: &Code, index: usize) -> [bool; 2] {
    let (interpreted, quick) = (code.ops[index].branch_counts(), code.profile.calls[index].edge_counts());
    [0, 1].map(|way| interpreted[way] != 0 || quick[way] != 0)
}

/// Whether counting the method's calls could tell anything.
pub fn has_forks(code: &Code) -> bool {
    (0..code.ops.len()).any(|index| forks(code, index))
}

/// Starts the counts of a method anew, but for which ways have been taken. Its next quick code may count other branches.
pub fn forget_counts(code: &Code) {
    code.profile.quick_entries.store(0, Relaxed);
    let profiles = code.ops.iter().zip(&code.profile.calls);
    profiles
        .filter(|(op, _)| op.opcode().is_conditional())
        .for_each(|(_, profile)| profile.forget_edge_counts());
}

/// The runs of each instruction for each call of the method. It is `None` where the counts do not tell, as after a switch.
pub fn frequencies(code: &Code) -> Vec<Option<f32>> {
    let entries = code.profile.quick_entries.load(Relaxed);
    let mut runs = vec![None; code.ops.len()];
    if entries < FEW_ENTRIES {
        return runs;
    }
    let counts: Vec<_> = (0..code.ops.len())
        .map(|index| {
            let (op, counts) = (&code.ops[index], code.profile.calls[index].edge_counts());
            // A branch that has only gone one way may have become a guard, which no longer counts.
            (op.opcode().is_conditional() && counts != [0; 2] && ways_gone(code, index) == [true; 2])
                .then_some(counts)
        })
        .collect();
    // Each instruction has at most one successor that no counter watches, so its runs flow on to that one.
    let onward = |index: usize| match (code.ops[index].opcode(), &successors(code, index)[..]) {
        (Opcode::Switch, _) => None,
        (_, &[only]) => Some(only),
        (_, &[taken, next]) if counts[index].is_none() && !forks(code, index) => {
            Some(if ways_gone(code, index)[0] { taken } else { next })
        }
        _ => None,
    };
    let mut add = |index: usize, share: f32| *runs[index].get_or_insert(0.0) += share;
    add(0, 1.0);
    for (index, counts) in counts.iter().enumerate().filter_map(|(index, counts)| Some((index, (*counts)?))) {
        for (next, count) in successors(code, index).into_iter().zip(counts) {
            add(next, count as f32 / entries as f32);
        }
    }
    // A jump backwards has its runs only once all before it have theirs, so it takes a second pass. That ends at the loop's
    // test, whose ways are counted.
    let mut back = vec![None; runs.len()];
    for index in 0..runs.len() {
        if let Some((share, next)) = runs[index].zip(onward(index)) {
            *if next > index { &mut runs[next] } else { &mut back[next] }.get_or_insert(0.0) += share;
        }
    }
    for index in 0..runs.len() {
        let Some(share) = back[index] else { continue };
        *runs[index].get_or_insert(0.0) += share;
        if let Some(next) = onward(index).filter(|&next| next > index) {
            *back[next].get_or_insert(0.0) += share;
        }
    }
    runs
}
