//! The heap grows and shrinks between `-Xms` and `-Xmx`.

use gclab_core::Goal;

use crate::support::{Lab, assert_countdown};

#[test]
fn the_heap_follows_the_live_data_up_and_down() {
    let lab = Lab::new("serial", &["-Xms1m", "-Xmx256m"]);
    let (mutator, capacity) = (&mut lab.runtime.attach(), || lab.runtime.usage().capacity());
    let first = capacity();
    assert!((900 << 10..=1 << 20).contains(&first));

    let (small, large) = (lab.countdown(mutator, 100), lab.countdown(mutator, 500_000));
    mutator.collect(Goal::Full);
    assert!((20_000_000..32_000_000).contains(&capacity()), "{}", capacity());
    assert!(lab.notes("gc,ergo").iter().any(|line| line.starts_with("Resize (too little is free): eden ")));

    drop(large);
    (0..4).for_each(|_| mutator.collect(Goal::Full));
    assert!(capacity().abs_diff(first) < 16 << 10, "{}", capacity());
    assert_countdown(mutator, &small, 100);
}

#[test]
fn eden_grows_only_while_the_throughput_goal_is_missed() {
    let eden_after_churn = |goal| {
        let lab = Lab::new("parallel", &["-Xms1m", "-Xmx24m", goal]);
        let mutator = &mut lab.runtime.attach();
        (0..2000).for_each(|_| drop(mutator.allocate_array(lab.bytes, 30_000).unwrap()));
        lab.runtime.usage().spaces[0].capacity
    };
    assert!(eden_after_churn("-XX:GCTimeRatio=1000000000") > 7 << 20);
    assert!(eden_after_churn("-XX:GCTimeRatio=0") < 400 << 10);
}
