//! Which generation an object is in, and what the log says of it.

use gclab_collectors::generational::Pairing;
use gclab_core::{Goal, PauseKind, SpaceRole};
use gclab_policies::generational::{AgeTable, Outcome, Tenuring};

use crate::support::Lab;

const TEN_AND_TEN: [&str; 4] = ["-Xms20m", "-Xmx20m", "-Xmn10m", "-XX:-UseTLAB"];

fn serial(more: &[&str]) -> Lab {
    Lab::new("serial", &[&TEN_AND_TEN, more].concat())
}

/// The number of the young collection that promotes a small object, if one of the first 20 does.
fn promoted_by(lab: &Lab) -> Option<usize> {
    let mutator = &mut lab.runtime.attach();
    let _node = mutator.allocate(lab.node).unwrap();
    (1..=20).find(|_| {
        mutator.collect(Goal::Young);
        lab.used(SpaceRole::Old) != 0
    })
}

#[test]
fn an_object_is_promoted_once_it_is_as_old_as_the_threshold() {
    assert_eq!(promoted_by(&serial(&[])), Some(3), "the second collection shows that nothing dies");
    assert_eq!(promoted_by(&serial(&["-XX:MaxTenuringThreshold=14"])), Some(3), "it is only a limit");
    assert_eq!(promoted_by(&serial(&["-XX:-TenureByMortality"])), Some(16));
    assert_eq!(promoted_by(&serial(&["-XX:+ClassicPolicies"])), Some(16));
    assert_eq!(promoted_by(&serial(&["-XX:+TenureByMortality", "-XX:+ClassicPolicies"])), Some(3));
    assert_eq!(promoted_by(&Lab::new("cms", &["-Xmx20m", "-XX:+ClassicPolicies"])), Some(7));
    assert_eq!(promoted_by(&serial(&["-XX:MaxTenuringThreshold=0"])), Some(1));
    assert_eq!(promoted_by(&serial(&["-XX:MaxTenuringThreshold=3", "-XX:-TenureByMortality"])), Some(4));
    assert_eq!(promoted_by(&serial(&["-XX:MaxTenuringThreshold=16"])), None);
    assert_eq!(promoted_by(&Lab::new("parallel", &["-Xmx20m", "-XX:InitialTenuringThreshold=2"])), Some(3));
}

#[test]
fn a_policy_from_another_crate_replaces_the_built_in_one() {
    struct Five;
    impl Tenuring for Five {
        fn threshold(&self) -> u8 {
            5
        }
        fn max_threshold(&self) -> u8 {
            5
        }
        fn record(&mut self, _: &Outcome, _: &AgeTable, _: usize) {}
    }
    let spec = Pairing::PARALLEL.spec_with(|policies| policies.tenuring = Box::new(Five));
    assert_eq!(promoted_by(&Lab::of(&spec, &TEN_AND_TEN)), Some(6));
}

#[test]
fn a_crowded_survivor_space_lowers_the_threshold_and_the_log_says_so() {
    let lab = serial(&[]);
    let mutator = &mut lab.runtime.attach();
    let _survivor = mutator.allocate_array(lab.bytes, (600 << 10) - 12).unwrap();
    mutator.collect(Goal::Young);
    let ages = [
        "Desired survivor size 524288 bytes, new threshold 1 (max threshold 15)",
        "Age table with threshold 1 (max threshold 15)",
        "- age   1:     614400 bytes,     614400 total",
    ];
    assert_eq!(lab.notes("gc,age"), ages);
    mutator.collect(Goal::Young);
    let heap = [
        "DefNew: 600K(9216K)->0K(9216K) Eden: 0K(8192K)->0K(8192K) From: 600K(1024K)->0K(1024K)",
        "Tenured: 0K(10240K)->600K(10240K)",
    ];
    assert!(lab.notes("gc,heap").windows(2).any(|lines| lines == heap), "{:#?}", lab.notes("gc,heap"));
}

#[test]
fn large_objects_are_pretenured() {
    let lab = serial(&["-XX:PretenureSizeThreshold=3m"]);
    let mutator = &mut lab.runtime.attach();
    let _objects = [2 << 20, 4 << 20].map(|bytes| mutator.allocate_array(lab.bytes, bytes - 12).unwrap());
    assert_eq!((lab.used(SpaceRole::Eden), lab.used(SpaceRole::Old)), (2 << 20, 4 << 20));
}

#[test]
fn half_of_eden_causes_a_collection_under_serial_and_is_born_old_under_parallel() {
    for (collector, eden_mb, old_mb) in [("serial", 4, 6), ("parallel", 6, 4)] {
        let lab = Lab::new(collector, &TEN_AND_TEN);
        let mutator = &mut lab.runtime.attach();
        let _objects = [2, 2, 2, 4].map(|mb| mutator.allocate_array(lab.bytes, (mb << 20) - 12).unwrap());
        assert_eq!((lab.used(SpaceRole::Eden), lab.used(SpaceRole::Old)), (eden_mb << 20, old_mb << 20));
    }
}

#[test]
fn a_young_collection_that_would_probably_fail_is_not_tried() {
    let lab = serial(&[]);
    let mutator = &mut lab.runtime.attach();
    for _ in 0..2 {
        let _objects = [(); 3].map(|()| mutator.allocate_array(lab.bytes, 2 << 20).unwrap());
        mutator.collect(Goal::Young);
    }
    let kinds: Vec<_> = lab.log.0.lock().iter().map(|collection| collection.kind).collect();
    assert_eq!((&*kinds, lab.counter("promotion failures")), (&[PauseKind::Young, PauseKind::Full][..], 0));
}

#[test]
fn young_collections_go_on_when_the_live_data_outgrows_the_old_generation() {
    let lab = Lab::new("serial", &["-Xms3m", "-Xmx3m"]);
    let mutator = &mut lab.runtime.attach();
    let _live = lab.countdown(mutator, 110_000);
    // The promotion guarantee learns from the first of these that nothing survives any more.
    mutator.collect(Goal::Full);
    (0..200).for_each(|_| drop(lab.countdown(mutator, 100)));
    lab.log.0.lock().clear();
    (0..1000).for_each(|_| drop(lab.countdown(mutator, 100)));
    let log = lab.log.0.lock();
    assert!(log.len() > 5 && log.iter().all(|collection| collection.kind == PauseKind::Young));
}
