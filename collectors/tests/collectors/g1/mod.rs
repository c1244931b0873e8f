//! G1, with its concurrent steps taken by the test.

mod cycles;
mod humongous;
mod space;

use gclab_core::{Goal, Local, Mutator};

use crate::stepped::Stepped;

/// No cycle starts unasked, and one young collection tenures everything.
pub const BY_HAND: &[&str] =
    &["-XX:-G1UseAdaptiveIHOP", "-XX:InitiatingHeapOccupancyPercent=100", "-XX:MaxTenuringThreshold=0"];
const REGION: usize = 16 << 10;
const HEAP: &[&str] = &["-Xms4m", "-Xmx4m", "-XX:G1HeapRegionSize=16k"];

/// A tenured table that has lost three of every four nodes.
fn thinned_table(lab: &Stepped, mutator: &mut Mutator, length: usize) -> Local {
    let table = lab.table(mutator, length);
    mutator.collect(Goal::Young);
    (0..length)
        .filter(|index| index % 4 != 0)
        .for_each(|index| mutator.store(mutator.get(&table), index, None));
    table
}

fn assert_thinned(mutator: &Mutator, table: &Local) {
    let table = mutator.get(table);
    for index in (0..mutator.length(table)).step_by(4) {
        assert_eq!(mutator.read(mutator.load(table, index).unwrap(), 0), index as u64);
    }
}
