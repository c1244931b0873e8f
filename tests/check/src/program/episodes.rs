//! The orders of steps that programs are made of. Episodes of several steps add those that chance would seldom find.

use proptest::prelude::*;

use super::Collect::*;
use super::Step;
use super::steps::{Steps, drop, *};

/// Steps in order: each family, and the least and most times that it comes.
pub(super) type Episode = Vec<(Steps, usize, usize)>;

/// How an ordinary program starts.
pub(super) fn opening() -> Episode {
    vec![(root(), 1, 4), (build(1..16), 0, 2)]
}

/// What it goes on with, each with its weight. Most are a single step.
pub(super) fn weighted() -> Vec<(usize, Episode)> {
    let singles = [
        (12, allocate()),
        (3, build(1..24)),
        (1, build(24..400)),
        (12, rewire()),
        (4, drop()),
        (2, duplicate()),
        (2, write()),
        (4, copy()),
        (1, thin()),
        (2, shuffle()),
        (2, churn()),
        (5, weaken()),
        (5, read_weakly()),
        (8, lock()),
        (3, threads()),
        (3, call()),
        (2, pin()),
        (4, young()),
        (1, full()),
        (1, collect(StartCycle)),
        (4, advance()),
    ];
    let racing = prop_oneof![
        6 => advance(), 8 => rewire(), 3 => shuffle(), 3 => read_weakly(), 2 => allocate(), 1 => copy(), 1 => drop(),
        1 => duplicate(), 2 => lock(), 1 => threads(), 1 => young(), 1 => call(), 1 => pin(),
    ];
    let pressure = prop_oneof![3 => build(60..200), 1 => thin(), 1 => young(), 1 => churn(), 1 => advance()];
    let (start, finish) = (collect(StartCycle), collect(FinishCycle));
    let episodes = [
        // The graph changes under a concurrent marker.
        vec![
            (full(), 0, 1),
            (weaken(), 0, 3),
            (start.clone(), 1, 1),
            (racing.boxed(), 3, 24),
            (finish.clone(), 0, 1),
        ],
        // The heap fills, perhaps in the middle of a cycle.
        vec![(start.clone(), 0, 1), (pressure.boxed(), 2, 8)],
        // Old objects die among live ones, and their space is won back.
        vec![
            (build(40..200), 1, 2),
            (full(), 1, 1),
            (thin(), 1, 3),
            (start.clone(), 1, 1),
            (finish.clone(), 1, 1),
            (prop_oneof![young(), rewire()].boxed(), 3, 8),
        ],
        // The old generation is nearly full, and then more survives than it has been led to expect.
        vec![
            (build(300..600), 1, 1),
            (full(), 1, 1),
            (young(), 1, 3),
            (lock(), 0, 3),
            (weaken(), 0, 2),
            (build(80..300), 1, 2),
            (young(), 1, 2),
        ],
        // Threads take turns with the same locks.
        vec![(prop_oneof![6 => lock(), 3 => threads(), 1 => young()].boxed(), 4, 20)],
        // A thread leaves a bias behind.
        vec![(visit(), 1, 1), (Just(Step::Detach).boxed(), 1, 1), (young(), 0, 1), (visit(), 1, 1)],
        // Threads return into frames that a scan of the roots has yet to reach.
        vec![
            (prop_oneof![2 => recurse(), 1 => threads()].boxed(), 1, 4),
            (start.clone(), 1, 1),
            (prop_oneof![3 => unwind(), 2 => advance(), 1 => call(), 1 => threads()].boxed(), 1, 8),
            (finish.clone(), 0, 1),
        ],
        // References are read while a collector clears them, in the small steps near the end of a cycle.
        vec![
            (weaken(), 2, 6),
            (drop(), 0, 3),
            (start, 1, 1),
            (collect(UntilPause), 1, 1),
            (prop_oneof![3 => read_weakly(), 1 => advance(), 1 => collect(UntilPause)].boxed(), 2, 8),
            (finish, 0, 1),
        ],
        // All that has died must go.
        vec![
            (prop_oneof![weaken(), drop(), Just(Step::DropAll)].boxed(), 1, 3),
            (prop_oneof![full(), collect(TwoCycles)].boxed(), 1, 1),
        ],
    ];
    let singles = singles.into_iter().map(|(weight, steps)| (weight, vec![(steps, 1, 1)]));
    singles.chain([2].into_iter().chain(std::iter::repeat(1)).zip(episodes)).collect()
}

/// A whole program for a large heap. It is short, since each collection and comparison takes milliseconds.
pub(super) fn large() -> Episode {
    let collection = prop_oneof![young(), full(), collect(StartCycle)].boxed();
    let change = prop_oneof![
        3 => copy_huge_array(), 2 => build(60..200), 1 => churn(), 1 => rewire(), 1 => weaken(), 1 => pin(), 1 => advance(),
    ];
    vec![
        (root(), 1, 2),
        (huge_array(), 1, 1),
        (scatter(), 1, 1),
        (collection.clone(), 1, 1),
        (change.boxed(), 1, 3),
        (scatter(), 0, 1),
        (collection, 1, 1),
        (collect(FinishCycle), 1, 1),
    ]
}

/// A whole program of hundreds of collections.
pub(super) fn long() -> Episode {
    vec![(root(), 2, 4), (build(1..8), 1, 1), (weaken(), 0, 2), (lock(), 0, 3), (endure(), 2, 2)]
}
