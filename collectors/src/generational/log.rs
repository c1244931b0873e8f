//! What a generational collector writes to the log, in HotSpot's words.

use gclab_core::{Cause, Level, World};
use gclab_policies::generational::{AgeTable, Resize, Sizes, Tenuring};

/// What a collector calls things.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    /// The young generation, in the log.
    pub young: &'static str,
    /// The old generation, in the log.
    pub old: &'static str,
    /// The memory pools of eden, the survivor space and the old generation.
    pub pools: [&'static str; 3],
    /// The cause of a full collection that takes the place of a young one.
    pub full_instead_of_young: Cause,
}

/// The bytes used and the capacity of each space.
pub(super) struct Snapshot {
    pub(super) eden: (usize, usize),
    pub(super) from: (usize, usize),
    pub(super) old: (usize, usize),
}

impl Snapshot {
    fn young(&self) -> (usize, usize) {
        (self.eden.0 + self.from.0, self.eden.1 + self.from.1)
    }
}

pub(super) fn heap(world: &World<'_>, names: &Names, before: &Snapshot, after: &Snapshot) {
    let change = |name: &str, before: (usize, usize), after: (usize, usize)| {
        format!("{name}: {}K({}K)->{}K({}K)", before.0 >> 10, before.1 >> 10, after.0 >> 10, after.1 >> 10)
    };
    world.note("gc,heap", Level::Info, || {
        let young = change(names.young, before.young(), after.young());
        [young, change("Eden", before.eden, after.eden), change("From", before.from, after.from)].join(" ")
    });
    world.note("gc,heap", Level::Info, || change(names.old, before.old, after.old));
}

/// Logs a new tenuring threshold, and the age table that led to it.
pub fn ages(world: &World<'_>, tenuring: &dyn Tenuring, ages: &AgeTable, survivor_capacity: usize) {
    let threshold =
        || format!("threshold {} (max threshold {})", tenuring.threshold(), tenuring.max_threshold());
    world.note("gc,age", Level::Debug, || {
        format!(
            "Desired survivor size {} bytes, new {}",
            tenuring.desired_bytes(survivor_capacity),
            threshold()
        )
    });
    world.note("gc,age", Level::Trace, || format!("Age table with {}", threshold()));
    let mut total = 0;
    for (age, bytes) in ages.iter().enumerate().filter(|&(_, &bytes)| bytes != 0) {
        total += bytes;
        world.note("gc,age", Level::Trace, || format!("- age {age:3}: {bytes:10} bytes, {total:10} total"));
    }
}

pub(super) fn resize(before: Sizes, Resize { sizes, reason }: Resize) -> String {
    let change = |size: fn(Sizes) -> usize| format!("{}K->{}K", size(before) >> 10, size(sizes) >> 10);
    let (eden, survivor, old) = (change(|s| s.eden), change(|s| s.survivor), change(|s| s.old));
    format!("Resize ({reason}): eden {eden}, survivor {survivor}, old {old}")
}
