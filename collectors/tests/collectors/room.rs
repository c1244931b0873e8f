//! No collector runs out of memory while there is room, wherever that room lies.

use gclab_collectors::registry;
use gclab_core::{Goal, Local, Mutator, OutOfMemory, PauseKind};

use crate::stepped::{Stepped, VERIFY, run_cycle};

const HEAP: usize = 2 << 20;
/// G1's regions in such a heap.
const REGION: usize = 8 << 10;
const ARRAY_HEADER: usize = 12;

/// Runs `test` under each collector that moves objects, with young generations of all kinds. It gets the bytes that
/// the collector may leave unused.
fn each_collector(test: impl Fn(&mut Shelf<'_>, usize)) {
    let shapes: [&[&str]; 5] = [
        &["-Xms2m"],
        &["-Xms64k", "-XX:-UseCompressedOops"],
        &["-Xmn1900k", "-XX:SurvivorRatio=1"],
        &["-Xmn16k"],
        &["-XX:+ClassicPolicies"],
    ];
    for spec in registry().specs().iter().filter(|spec| !["epsilon", "mark-sweep"].contains(&spec.name)) {
        // This limit is meant to give up on the last 2%.
        let has_limit = spec.flags.iter().any(|flag| flag.name == "UseGCOverheadLimit");
        let limit: &[_] = if has_limit { &["-XX:-UseGCOverheadLimit"] } else { &[] };
        let has_eden = spec.flags.iter().any(|flag| flag.name == "SurvivorRatio");
        // The others that have classic policies do not compact the whole heap under them.
        let shapes = &shapes[..if has_eden { 5 } else { 2 }];
        for &shape in shapes {
            let (lab, mut mutator) = Stepped::of(spec, &[&["-Xmx2m"], shape, limit]);
            let block = if spec.name == "g1" { REGION } else { lab.runtime.granularity().block_bytes };
            test(&mut Shelf::new(&lab, &mut mutator), 2 * block);
        }
    }
}

/// Byte arrays in a table. The first and last byte of each are its place in the table.
struct Shelf<'a> {
    lab: &'a Stepped,
    mutator: &'a mut Mutator,
    table: Local,
    count: usize,
}

impl<'a> Shelf<'a> {
    fn new(lab: &'a Stepped, mutator: &'a mut Mutator) -> Self {
        let table = mutator.allocate_array(lab.array, 3000).unwrap();
        Self { lab, mutator, table, count: 0 }
    }

    /// Adds an object of `bytes` bytes, header included.
    fn add(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let array = self.mutator.allocate_array(self.lab.bytes, bytes - ARRAY_HEADER)?;
        let array = self.mutator.get(&array);
        for index in [0, bytes - ARRAY_HEADER - 1] {
            self.mutator.write(array, index, self.count as u8 as u64);
        }
        self.mutator.store(self.mutator.get(&self.table), self.count, Some(array));
        self.count += 1;
        Ok(())
    }

    fn keep(&mut self, is_kept: impl Fn(usize) -> bool) {
        for index in (0..self.count).filter(|&index| !is_kept(index)) {
            self.mutator.store(self.mutator.get(&self.table), index, None);
        }
    }

    /// Checks the arrays, and returns what they and the table leave of the heap.
    fn free(&self) -> usize {
        let (mutator, table) = (&*self.mutator, self.mutator.get(&self.table));
        let mut live = mutator.heap().size_of(table.raw());
        for index in 0..self.count {
            let Some(array) = mutator.load(table, index) else { continue };
            let ends = [0, mutator.length(array) - 1].map(|end| mutator.read(array, end) as u8);
            assert_eq!(ends, [index as u8; 2]);
            live += mutator.heap().size_of(array.raw());
        }
        HEAP - live
    }
}

#[test]
fn objects_of_awkward_sizes_fill_the_heap() {
    // Each leaves up to half of a region, a survivor space or a free block unused.
    let mixed = [REGION / 2 + 8, 104, 3 * REGION + 8, 2000];
    for sizes in
        [&[REGION / 3 / 8 * 8 + 8][..], &[REGION / 2 + 8], &[REGION + 8], &[HEAP / 5 / 8 * 8], &mixed]
    {
        each_collector(|shelf, slack| {
            let refused = sizes.iter().cycle().find(|&&bytes| shelf.add(bytes).is_err()).unwrap();
            assert!(shelf.free() < refused + slack, "{refused} bytes are refused with {} free", shelf.free());
        });
    }
}

#[test]
fn one_array_takes_all_that_scattered_objects_leave_free() {
    for bytes in [1000, 2 * REGION - 64] {
        each_collector(|shelf, slack| {
            (0..HEAP * 7 / 10 / bytes).for_each(|_| shelf.add(bytes).unwrap());
            shelf.mutator.collect(Goal::Full);
            shelf.keep(|index| index % 4 == 0);
            // A collector that sweeps now has its free memory in holes.
            run_cycle(shelf.mutator);
            assert_eq!(shelf.add(shelf.free() + 8), Err(OutOfMemory::HeapSpace));
            assert_eq!(shelf.add(shelf.free() - slack), Ok(()));
            assert_eq!(shelf.free(), slack);
        });
    }
}

/// A G1 heap whose arrays lie across region boundaries.
fn joined<'a>(lab: &'a Stepped, mutator: &'a mut Mutator) -> Shelf<'a> {
    let mut shelf = Shelf::new(lab, mutator);
    while lab.counter("regions joined") == 0 {
        shelf.add(REGION / 2 + 8).unwrap();
    }
    shelf
}

#[test]
fn g1_marks_through_joined_regions_and_remembers_references_out_of_them() {
    let eager = ["-Xms2m", "-Xmx2m", "-XX:MaxTenuringThreshold=0", "-XX:G1HeapWastePercent=0"];
    let (lab, mut mutator) = Stepped::new("g1", &[&eager, VERIFY]);
    let mut tables = Vec::new();
    while lab.counter("regions joined") == 0 {
        tables.push(mutator.allocate_array(lab.array, REGION / 8).unwrap());
    }
    for (table, index) in tables.iter().flat_map(|table| (0..40).map(move |index| (table, index))) {
        lab.replace(&mut mutator, table, index);
    }
    mutator.collect(Goal::Young);
    // The dead tables refer to nodes whose regions are about to be reused.
    let tables: Vec<_> = tables.into_iter().step_by(3).collect();
    let fulls = lab.pauses(PauseKind::Full);
    for _ in 0..2 {
        run_cycle(&mut mutator);
        (0..8).for_each(|_| mutator.collect(Goal::Young));
    }
    assert!(lab.pauses(PauseKind::Mixed) > 0 && lab.pauses(PauseKind::Full) == fulls);
    for table in &tables {
        assert!(
            (0..40).all(
                |index| mutator.read(mutator.load(mutator.get(table), index).unwrap(), 0) == index as u64
            )
        );
    }
}

#[test]
fn g1_frees_joined_regions_in_a_cycle_once_they_are_dead() {
    let (lab, mut mutator) = Stepped::new("g1", &[&["-Xmx2m"], VERIFY]);
    drop(joined(&lab, &mut mutator));
    (0..2).for_each(|_| run_cycle(&mut mutator));
    assert_eq!(lab.runtime.usage().used(), 0);
}

#[test]
fn g1_parts_joined_regions_again_once_there_is_room() {
    let (lab, mut mutator) = Stepped::new("g1", &[&["-Xmx2m"], VERIFY]);
    let mut shelf = joined(&lab, &mut mutator);
    shelf.keep(|index| index % 4 == 3);
    let (before, free) = (lab.counter("regions joined"), shelf.free());
    shelf.mutator.collect(Goal::Full);
    assert_eq!((lab.counter("regions joined"), shelf.free()), (before, free));
}

#[test]
fn the_overhead_limit_forgets_a_tight_spot_that_the_program_got_out_of() {
    for collector in ["parallel", "cms"] {
        let (lab, mut mutator) = Stepped::new(collector, &[&["-Xms2m", "-Xmx2m", "-XX:GCTimeLimit=0"]]);
        for _ in 0..4 {
            let mut shelf = Shelf::new(&lab, &mut mutator);
            shelf.add(shelf.free() - HEAP / 100).unwrap();
            // Each takes more than half of what is left, so the second needs a full collection.
            (0..2).for_each(|_| drop(shelf.mutator.allocate_array(lab.bytes, HEAP / 110).unwrap()));
            drop(shelf);
            mutator.collect(Goal::Full);
        }
    }
}

#[test]
fn mark_sweep_keeps_room_for_a_large_object_beside_scattered_survivors() {
    let (lab, mut mutator) = Stepped::new("mark-sweep", &[&["-Xms2m", "-Xmx2m"]]);
    let mut shelf = Shelf::new(&lab, &mut mutator);
    for _ in 0..2900 {
        shelf.add(64).unwrap();
        (0..12).for_each(|_| drop(shelf.mutator.allocate_array(lab.bytes, 52).unwrap()));
    }
    assert!(lab.pauses(PauseKind::Full) > 0);
    assert_eq!(shelf.add(HEAP / 32), Ok(()));
}

#[test]
fn mark_sweep_fills_that_room_with_small_objects_after_one_more_collection() {
    let (lab, mut mutator) = Stepped::new("mark-sweep", &[&["-Xms2m", "-Xmx2m", "-XX:-UseTLAB"]]);
    let holder = lab.countdown(&mut mutator, 0);
    while lab.prepend(&mut mutator, &holder, 0).is_ok() {}
    assert!(lab.runtime.usage().used() > HEAP * 99 / 100 && lab.pauses(PauseKind::Full) <= 4);
}
